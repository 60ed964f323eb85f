BEGIN TRANSACTION;
CREATE TABLE sheaf_format (version INTEGER PRIMARY KEY);
INSERT INTO "sheaf_format" VALUES(1);
CREATE TABLE sheaf_jobs (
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
INSERT INTO "sheaf_jobs" VALUES('api:288f4b4b-e4fb-45d3-ba12-23099242ca0a',NULL,0,1799088658638,1799088658701,4,2,0,'{"about":"batch http://127.0.0.1:11111/p/0","listed":"","cancelled":""}',NULL,0);
CREATE TABLE sheaf_paces (host TEXT PRIMARY KEY, turn INTEGER NOT NULL, paused INTEGER NOT NULL);
CREATE TABLE sheaf_queue (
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
INSERT INTO "sheaf_queue" VALUES('api:288f4b4b-e4fb-45d3-ba12-23099242ca0a',3,'http://127.0.0.1:11111/p/2',0,0,0,NULL,0);
INSERT INTO "sheaf_queue" VALUES('api:288f4b4b-e4fb-45d3-ba12-23099242ca0a',4,'http://127.0.0.1:11111/p/3',0,0,0,NULL,0);
CREATE TABLE sheaf_ready (unused INTEGER);
CREATE TABLE sheaf_records (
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
INSERT INTO "sheaf_records" VALUES('api:288f4b4b-e4fb-45d3-ba12-23099242ca0a',1,1,1,'http://127.0.0.1:11111/p/0',1799088658667,301,'{"markdown":"# Page /p/0\n\nThis is the page called Page /p/0, and it says enough to be worth keeping.\n","metadata":{"sourceURL":"http://127.0.0.1:11111/p/0","url":"http://127.0.0.1:11111/p/0","statusCode":200,"fetchMs":2,"contentType":"text/html; charset=utf-8","language":"en","title":"Page /p/0"}}');
INSERT INTO "sheaf_records" VALUES('api:288f4b4b-e4fb-45d3-ba12-23099242ca0a',1,2,2,'http://127.0.0.1:11111/p/1',1799088658667,301,'{"markdown":"# Page /p/1\n\nThis is the page called Page /p/1, and it says enough to be worth keeping.\n","metadata":{"sourceURL":"http://127.0.0.1:11111/p/1","url":"http://127.0.0.1:11111/p/1","statusCode":200,"fetchMs":2,"contentType":"text/html; charset=utf-8","language":"en","title":"Page /p/1"}}');
CREATE TABLE sheaf_seen (job TEXT, url TEXT, number INTEGER NOT NULL, PRIMARY KEY (job, url)) WITHOUT ROWID;
INSERT INTO "sheaf_seen" VALUES('api:288f4b4b-e4fb-45d3-ba12-23099242ca0a','http://127.0.0.1:11111/p/0',1);
INSERT INTO "sheaf_seen" VALUES('api:288f4b4b-e4fb-45d3-ba12-23099242ca0a','http://127.0.0.1:11111/p/1',2);
INSERT INTO "sheaf_seen" VALUES('api:288f4b4b-e4fb-45d3-ba12-23099242ca0a','http://127.0.0.1:11111/p/2',3);
INSERT INTO "sheaf_seen" VALUES('api:288f4b4b-e4fb-45d3-ba12-23099242ca0a','http://127.0.0.1:11111/p/3',4);
CREATE TABLE sheaf_specs (job TEXT PRIMARY KEY, spec TEXT NOT NULL);
INSERT INTO "sheaf_specs" VALUES('api:288f4b4b-e4fb-45d3-ba12-23099242ca0a','{"crawl":null,"digest":"8d5ce1eb17667552bea0ee6e0c657eff","max_concurrency":null,"options":{"actions":null,"excludeTags":null,"formats":null,"headers":null,"includeTags":null,"onlyMainContent":null,"skipTlsVerification":null,"timeout":null,"waitFor":null},"url":"http://127.0.0.1:11111/p/0"}');
CREATE TABLE sheaf_values (job TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (job, key));
CREATE INDEX sheaf_queue_order ON sheaf_queue (job, until, rank, number);
CREATE VIEW sheaf_create (job, spec, max_pages, by_levels, now) AS SELECT 0, 0, 0, 0, 0;
CREATE TRIGGER sheaf_on_create INSTEAD OF INSERT ON sheaf_create
WHEN NOT EXISTS (SELECT 1 FROM sheaf_jobs WHERE job = NEW.job) BEGIN
    INSERT INTO sheaf_specs VALUES (NEW.job, NEW.spec);
    INSERT INTO sheaf_jobs (job, max_pages, by_levels, created, updated) VALUES (NEW.job, NEW.max_pages, NEW.by_levels, NEW.now, NEW.now);
END;
CREATE VIEW sheaf_admit (job, url, depth, rank) AS SELECT 0, 0, 0, 0;
CREATE TRIGGER sheaf_on_admit INSTEAD OF INSERT ON sheaf_admit
WHEN NOT EXISTS (SELECT 1 FROM sheaf_seen WHERE job = NEW.job AND url = NEW.url) BEGIN
    UPDATE sheaf_jobs SET admitted = admitted + 1 WHERE job = NEW.job;
    INSERT INTO sheaf_seen SELECT job, NEW.url, admitted FROM sheaf_jobs WHERE job = NEW.job;
    INSERT INTO sheaf_queue (job, number, url, depth, rank)
        SELECT job, admitted, NEW.url, NEW.depth, NEW.rank FROM sheaf_jobs WHERE job = NEW.job;
END;
CREATE VIEW sheaf_complete (job, number, url, is_saved, at, bytes, body) AS SELECT 0, 0, 0, 0, 0, 0, 0;
CREATE TRIGGER sheaf_on_complete INSTEAD OF INSERT ON sheaf_complete
WHEN EXISTS (SELECT 1 FROM sheaf_queue WHERE job = NEW.job AND number = NEW.number) BEGIN
    DELETE FROM sheaf_queue WHERE job = NEW.job AND number = NEW.number;
    UPDATE sheaf_jobs SET saved = saved + NEW.is_saved, failed = failed + 1 - NEW.is_saved, updated = max(updated, NEW.at) WHERE job = NEW.job;
    INSERT INTO sheaf_records
        SELECT job, NEW.is_saved, iif(NEW.is_saved, saved, failed), NEW.number, NEW.url, NEW.at, NEW.bytes, NEW.body
        FROM sheaf_jobs WHERE job = NEW.job;
END;
CREATE TRIGGER sheaf_on_delete AFTER DELETE ON sheaf_jobs BEGIN
    DELETE FROM sheaf_specs WHERE job = OLD.job;
    DELETE FROM sheaf_seen WHERE job = OLD.job;
    DELETE FROM sheaf_queue WHERE job = OLD.job;
    DELETE FROM sheaf_records WHERE job = OLD.job;
    DELETE FROM sheaf_values WHERE job = OLD.job;
END;
COMMIT;
