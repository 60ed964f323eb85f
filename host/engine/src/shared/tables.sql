CREATE TABLE IF NOT EXISTS sheaf_format (version INTEGER PRIMARY KEY);

INSERT INTO sheaf_format SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM sheaf_format);

CREATE TABLE IF NOT EXISTS sheaf_jobs (
    job TEXT PRIMARY KEY,
    max_pages INTEGER,
    by_levels INTEGER NOT NULL,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    admitted INTEGER NOT NULL DEFAULT 0,
    saved INTEGER NOT NULL DEFAULT 0,
    failed INTEGER NOT NULL DEFAULT 0,
    marks TEXT NOT NULL DEFAULT '{}',
    lister TEXT,
    lister_until INTEGER NOT NULL DEFAULT 0
);

-- Apart from the counters, whose every change would write a long spec again.
CREATE TABLE IF NOT EXISTS sheaf_specs (job TEXT PRIMARY KEY, spec TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS sheaf_seen (job TEXT, url TEXT, number INTEGER NOT NULL, PRIMARY KEY (job, url)) WITHOUT ROWID;

-- `until` is null for a URL that was never leased, and `worker` for one that was released.
CREATE TABLE IF NOT EXISTS sheaf_queue (
    job TEXT,
    number INTEGER,
    url TEXT NOT NULL,
    depth INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    until INTEGER,
    worker TEXT,
    lapses INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (job, number)
) WITHOUT ROWID;

CREATE INDEX IF NOT EXISTS sheaf_queue_order ON sheaf_queue (job, until, rank, number);

-- `place` counts the saved pages and the failures apart, from 1.
CREATE TABLE IF NOT EXISTS sheaf_records (
    job TEXT NOT NULL,
    is_saved INTEGER NOT NULL,
    place INTEGER NOT NULL,
    number INTEGER NOT NULL,
    url TEXT NOT NULL,
    at INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (job, is_saved, place)
);

CREATE TABLE IF NOT EXISTS sheaf_values (job TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (job, key));

CREATE TABLE IF NOT EXISTS sheaf_paces (host TEXT PRIMARY KEY, turn INTEGER NOT NULL, paused INTEGER NOT NULL);

-- Not every host has transactions. A step of several writes is one insert into a view, and its trigger.
CREATE VIEW IF NOT EXISTS sheaf_create (job, spec, max_pages, by_levels, now) AS SELECT 0, 0, 0, 0, 0;

CREATE TRIGGER IF NOT EXISTS sheaf_on_create INSTEAD OF INSERT ON sheaf_create
WHEN NOT EXISTS (SELECT 1 FROM sheaf_jobs WHERE job = NEW.job) BEGIN
    INSERT INTO sheaf_specs VALUES (NEW.job, NEW.spec);
    INSERT INTO sheaf_jobs (job, max_pages, by_levels, created, updated) VALUES (NEW.job, NEW.max_pages, NEW.by_levels, NEW.now, NEW.now);
END;

CREATE VIEW IF NOT EXISTS sheaf_admit (job, url, depth, rank) AS SELECT 0, 0, 0, 0;

CREATE TRIGGER IF NOT EXISTS sheaf_on_admit INSTEAD OF INSERT ON sheaf_admit
WHEN NOT EXISTS (SELECT 1 FROM sheaf_seen WHERE job = NEW.job AND url = NEW.url) BEGIN
    UPDATE sheaf_jobs SET admitted = admitted + 1 WHERE job = NEW.job;
    INSERT INTO sheaf_seen SELECT job, NEW.url, admitted FROM sheaf_jobs WHERE job = NEW.job;
    INSERT INTO sheaf_queue (job, number, url, depth, rank)
        SELECT job, admitted, NEW.url, NEW.depth, NEW.rank FROM sheaf_jobs WHERE job = NEW.job;
END;

CREATE VIEW IF NOT EXISTS sheaf_complete (job, number, url, is_saved, at, bytes, body) AS SELECT 0, 0, 0, 0, 0, 0, 0;

CREATE TRIGGER IF NOT EXISTS sheaf_on_complete INSTEAD OF INSERT ON sheaf_complete
WHEN EXISTS (SELECT 1 FROM sheaf_queue WHERE job = NEW.job AND number = NEW.number) BEGIN
    DELETE FROM sheaf_queue WHERE job = NEW.job AND number = NEW.number;
    UPDATE sheaf_jobs SET saved = saved + NEW.is_saved, failed = failed + 1 - NEW.is_saved, updated = max(updated, NEW.at) WHERE job = NEW.job;
    INSERT INTO sheaf_records
        SELECT job, NEW.is_saved, iif(NEW.is_saved, saved, failed), NEW.number, NEW.url, NEW.at, NEW.bytes, NEW.body
        FROM sheaf_jobs WHERE job = NEW.job;
END;

CREATE VIEW IF NOT EXISTS sheaf_retry (job, depth) AS SELECT 0, 0;

CREATE TRIGGER IF NOT EXISTS sheaf_on_retry INSTEAD OF INSERT ON sheaf_retry BEGIN
    INSERT INTO sheaf_queue (job, number, url, depth, rank)
        SELECT job, number, url, NEW.depth, 0 FROM sheaf_records WHERE job = NEW.job AND is_saved = 0;
    DELETE FROM sheaf_records WHERE job = NEW.job AND is_saved = 0;
    UPDATE sheaf_jobs SET failed = 0 WHERE job = NEW.job;
END;

CREATE TRIGGER IF NOT EXISTS sheaf_on_delete AFTER DELETE ON sheaf_jobs BEGIN
    DELETE FROM sheaf_specs WHERE job = OLD.job;
    DELETE FROM sheaf_seen WHERE job = OLD.job;
    DELETE FROM sheaf_queue WHERE job = OLD.job;
    DELETE FROM sheaf_records WHERE job = OLD.job;
    DELETE FROM sheaf_values WHERE job = OLD.job;
END;

CREATE TABLE IF NOT EXISTS sheaf_ready_2 (unused INTEGER);
