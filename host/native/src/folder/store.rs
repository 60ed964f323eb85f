//! A running job's frontier and sink: page files, and SQLite for what is done.

use std::path::Path;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use rusqlite::{Connection, OptionalExtension};
use sitesheaf_engine::seam::{Event, Frontier, Room, Sink, Task, Watcher};
use sitesheaf_engine::{Fatal, Outcome, address, lock};
use url::Url;

use super::pages::{self, Writer};
use super::state::{self, Sql};

/// The queue is rebuilt for each run, so a lease needs no record: whatever has no result is waiting.
const QUEUE: &str = "
    CREATE TEMP TABLE queue (host TEXT, number INTEGER, url TEXT, PRIMARY KEY (host, number)) WITHOUT ROWID;
    PRAGMA temp.journal_mode = MEMORY; PRAGMA temp.cache_size = -16384;
    -- A duplicate is settled for as long as its original is saved.
    DELETE FROM failures WHERE error NOT LIKE 'duplicate of %' OR NOT EXISTS (
        SELECT 1 FROM urls JOIN pages USING (number) WHERE url = substr(error, 14));
    INSERT INTO queue
        SELECT substr(rest, 1, instr(rest, '/') - 1), number, url
        FROM (SELECT number, url, substr(url, instr(url, '//') + 2) AS rest FROM urls)
        WHERE number NOT IN (SELECT number FROM pages) AND number NOT IN (SELECT number FROM failures);
";

pub struct Store(Arc<Inner>);

struct Inner {
    db: Arc<Mutex<Connection>>,
    files: Writer,
    watcher: Arc<dyn Watcher>,
    tally: Mutex<Tally>,
}

struct Tally {
    selected: u64,
    saved: u64,
    failed: u64,
    /// Hosts take turns, starting after this one.
    last_host: String,
}

impl Store {
    pub fn new(
        folder: &Path,
        db: Arc<Mutex<Connection>>,
        watcher: Arc<dyn Watcher>,
    ) -> Result<Self, Fatal> {
        let files = Writer::new(folder);
        let tally = Mutex::new(requeue(&lock(&db), &files).sql()?);
        let inner = Inner { db, files, watcher, tally };
        inner.report();
        Ok(Self(Arc::new(inner)))
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Inner) -> Result<T, Fatal> + Send + 'static,
    ) -> Result<T, Fatal> {
        let inner = self.0.clone();
        let done = tokio::task::spawn_blocking(move || work(&inner)).await;
        done.map_err(|error| Fatal::Other(format!("storing failed: {error}")))?
    }
}

/// Forgets failures and pages whose file is gone, and queues every URL that then has no result.
fn requeue(db: &Connection, files: &Writer) -> rusqlite::Result<Tally> {
    let mut query = db.prepare("SELECT number, file FROM pages")?;
    let gone = query.query_map([], |row| {
        let present = files.has_content(row.get_ref(1)?.as_str()?);
        if present { Ok(None) } else { row.get(0).map(Some) }
    })?;
    let gone: Vec<i64> = gone.filter_map(Result::transpose).collect::<Result<_, _>>()?;
    let change = db.unchecked_transaction()?;
    for number in gone {
        change.prepare_cached("DELETE FROM pages WHERE number = ?")?.execute([number])?;
    }
    change.commit()?;
    db.execute_batch(QUEUE)?;
    Ok(Tally {
        selected: state::selected(db)?,
        saved: state::count(db, "SELECT count(*) FROM pages")?,
        failed: state::count(db, "SELECT count(*) FROM failures")?,
        last_host: String::new(),
    })
}

impl Inner {
    fn report(&self) {
        let Tally { selected, saved, failed, .. } = *lock(&self.tally);
        self.watcher.notice(Event::Progress { selected, saved, failed });
    }

    fn lease(&self, room: &Room) -> rusqlite::Result<Vec<Task>> {
        let db = lock(&self.db);
        let mut tally = lock(&self.tally);
        let mut next_host = db.prepare_cached("SELECT host FROM queue WHERE host > ? LIMIT 1")?;
        let mut first =
            db.prepare_cached("SELECT number, url FROM queue WHERE host = ? LIMIT ?")?;
        let mut remove = db.prepare_cached("DELETE FROM queue WHERE host = ? AND number <= ?")?;
        let began_after = tally.last_host.clone();
        let (mut tasks, mut wrapped) = (Vec::new(), false);
        while tasks.len() < room.total() {
            let host = next_host.query_row([&tally.last_host], |row| row.get(0)).optional()?;
            let Some(host): Option<String> = host.filter(|it| !wrapped || *it <= began_after)
            else {
                if std::mem::replace(&mut wrapped, true) {
                    break;
                }
                tally.last_host.clear();
                continue;
            };
            let wanted = room.for_host(&host).min(room.total() - tasks.len()) as i64;
            let rows = first.query_map((&host, wanted), |row| {
                Ok(Task { index: row.get::<_, i64>(0)? as u64, url: row.get(1)? })
            })?;
            let leased: Vec<Task> = rows.collect::<Result<_, _>>()?;
            if let Some(last) = leased.last() {
                debug_assert_eq!(address::host(&last.url), host);
                remove.execute((&host, last.index as i64))?;
            }
            tasks.extend(leased);
            tally.last_host = host;
        }
        Ok(tasks)
    }

    fn acknowledge(&self, outcomes: &[Outcome]) -> rusqlite::Result<()> {
        let db = lock(&self.db);
        let change = db.unchecked_transaction()?;
        let mut save = db.prepare_cached("REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?)")?;
        let mut fail = db.prepare_cached("REPLACE INTO failures VALUES (?, ?)")?;
        for Outcome { task, result } in outcomes {
            let number = task.index as i64;
            match result {
                Ok(saved) => save.execute((
                    number,
                    pages::name(task.index),
                    saved.html_bytes as i64,
                    saved.page.content.len() as i64,
                    saved.fetch_ms as i64,
                    &saved.page.title,
                ))?,
                Err(failure) => fail.execute((number, failure.to_string()))?,
            };
        }
        change.commit()?;
        let saved = outcomes.iter().filter(|outcome| outcome.result.is_ok()).count();
        let mut tally = lock(&self.tally);
        tally.saved += saved as u64;
        tally.failed += (outcomes.len() - saved) as u64;
        drop(tally);
        self.report();
        Ok(())
    }

    fn last_listed(&self, hops: Vec<Url>) -> rusqlite::Result<Option<Url>> {
        let db = lock(&self.db);
        let mut listed = db.prepare_cached("SELECT 1 FROM urls WHERE url = ?")?;
        for hop in hops.into_iter().rev() {
            if listed.exists([&hop])? {
                return Ok(Some(hop));
            }
        }
        Ok(None)
    }
}

#[async_trait]
impl Frontier for Store {
    async fn lease(&self, room: Room) -> Result<Vec<Task>, Fatal> {
        self.blocking(move |inner| inner.lease(&room).sql()).await
    }

    async fn owner(&self, _: &Task, hops: &[Url]) -> Result<Option<Url>, Fatal> {
        let hops = hops.to_vec();
        self.blocking(|inner| inner.last_listed(hops).sql()).await
    }

    async fn acknowledge(&self, outcomes: Arc<[Outcome]>) -> Result<(), Fatal> {
        self.blocking(move |inner| inner.acknowledge(&outcomes).sql()).await
    }
}

#[async_trait]
impl Sink for Store {
    async fn write(&self, outcomes: Arc<[Outcome]>) -> Result<(), Fatal> {
        self.blocking(move |inner| {
            outcomes.iter().try_for_each(|Outcome { task, result }| match result {
                Ok(saved) => inner.files.write(&pages::name(task.index), &saved.page.content),
                // A run that was killed may have written it without recording it.
                Err(_) => inner.files.remove(&pages::name(task.index)),
            })
        })
        .await
    }
}
