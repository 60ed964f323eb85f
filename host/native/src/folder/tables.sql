CREATE TABLE job (id INTEGER PRIMARY KEY CHECK (id = 1), json TEXT NOT NULL);

-- `number` is the line in urls.txt. `wanted` says that the present round selected the URL.
CREATE TABLE urls (number INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, wanted INTEGER NOT NULL DEFAULT 1);

CREATE TABLE pages (
    number INTEGER PRIMARY KEY REFERENCES urls,
    -- Empty when the job writes no Markdown.
    file TEXT NOT NULL,
    html_bytes INTEGER NOT NULL,
    markdown_bytes INTEGER NOT NULL,
    fetch_ms INTEGER NOT NULL,
    title TEXT NOT NULL,
    description TEXT,
    -- Where it was redirected to, if anywhere.
    final_url TEXT,
    -- XXH3 of the content, without front matter or relative links.
    digest INTEGER NOT NULL,
    -- 0: up to date. 1: a rerun has yet to check it. 2: its file is lost.
    due INTEGER NOT NULL
);
CREATE INDEX redirected ON pages (final_url) WHERE final_url IS NOT NULL;
CREATE TABLE records (number INTEGER PRIMARY KEY REFERENCES urls, json TEXT NOT NULL);
-- A page of an earlier round can have a row here too, and keep its file.
CREATE TABLE failures (number INTEGER PRIMARY KEY REFERENCES urls, error TEXT NOT NULL);

CREATE VIEW saved AS SELECT * FROM pages WHERE due < 2 AND number NOT IN (SELECT number FROM failures);
CREATE VIEW open AS SELECT number, url FROM urls LEFT JOIN pages USING (number)
    WHERE wanted AND due IS NOT 0 AND number NOT IN (SELECT number FROM failures);

-- File names in the tree layout.
CREATE TABLE tree (number INTEGER PRIMARY KEY REFERENCES urls, file TEXT NOT NULL, folded TEXT NOT NULL UNIQUE);

CREATE TABLE templates (host TEXT PRIMARY KEY, hashes TEXT NOT NULL);
-- Pages that were saved before their host had a template. `waits` says that it may still get one in this run.
CREATE TABLE uncut (number INTEGER PRIMARY KEY REFERENCES urls, host TEXT NOT NULL, blocks TEXT NOT NULL, waits INTEGER NOT NULL);
CREATE INDEX uncut_by_host ON uncut (host);

-- What a crawl has found in the present round. `taken` says that the URL is in `urls`.
CREATE TABLE found (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL UNIQUE,
    depth INTEGER NOT NULL,
    score INTEGER NOT NULL,
    taken INTEGER NOT NULL DEFAULT 0
);
-- Ids in `found`, as little-endian 64-bit integers.
CREATE TABLE links (id INTEGER PRIMARY KEY REFERENCES found, targets BLOB NOT NULL);
CREATE TABLE traps (kind TEXT, host TEXT, example TEXT NOT NULL, prunes INTEGER NOT NULL, PRIMARY KEY (kind, host));

-- Every page that was new, changed or removed, in every round.
CREATE TABLE changes (seq INTEGER PRIMARY KEY, number INTEGER NOT NULL REFERENCES urls, change TEXT NOT NULL, file TEXT NOT NULL);
-- The last change before the present round.
CREATE TABLE reported (seq INTEGER NOT NULL);
INSERT INTO reported VALUES (0);
-- The last change that each sink has, and its length then.
CREATE TABLE sinks (path TEXT PRIMARY KEY, seq INTEGER NOT NULL, length INTEGER NOT NULL);
