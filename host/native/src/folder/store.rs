//! A running job's frontier and sink: page files, and SQLite for what is done.
//!
//! Writing a batch begins a transaction and acknowledging it commits, so a page counts as done only
//! together with everything that follows from it.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use rusqlite::Connection;
use sitesheaf_engine::publish::front_matter;
use sitesheaf_engine::publish::template::Template;
use sitesheaf_engine::seam::{Event, Frontier, Room, Sink, Task, Watcher};
use sitesheaf_engine::{Fatal, Outcome, Saved, address, lock};
use url::Url;

use super::files::Files;
use super::queue::Queue;
use super::state::{self, Sql};
use super::{names, templates};
use crate::Job;

pub struct Store {
    db: Arc<Mutex<Connection>>,
    run: Arc<Mutex<Run>>,
}

struct Run {
    job: Job,
    files: Files,
    queue: Queue,
    watcher: Arc<dyn Watcher>,
    selected: u64,
    saved: u64,
    failed: u64,
}

impl Store {
    pub fn new(
        db: Arc<Mutex<Connection>>,
        files: Files,
        job: Job,
        watcher: Arc<dyn Watcher>,
    ) -> Result<Self, Fatal> {
        let run = Run::begin(&lock(&db), files, job, watcher).sql()?;
        run.report();
        Ok(Self { db, run: Arc::new(Mutex::new(run)) })
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Run, &Connection) -> Result<T, Fatal> + Send + 'static,
    ) -> Result<T, Fatal> {
        let (run, db) = (self.run.clone(), self.db.clone());
        let done = tokio::task::spawn_blocking(move || work(&mut lock(&run), &lock(&db))).await;
        done.map_err(|error| Fatal::Other(format!("storing failed: {error}")))?
    }
}

impl Run {
    /// Forgets failures and pages whose file is gone, and queues every URL that then has no result.
    fn begin(
        db: &Connection,
        files: Files,
        job: Job,
        watcher: Arc<dyn Watcher>,
    ) -> rusqlite::Result<Self> {
        let change = db.unchecked_transaction()?;
        let mut query = db.prepare("SELECT number, file FROM pages")?;
        for page in
            query.query_map([], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?)))?
        {
            let (number, file) = page?;
            if !files.has_content(&file) {
                db.prepare_cached("DELETE FROM pages WHERE number = ?")?.execute([number])?;
            }
        }
        // A duplicate is settled for as long as its original is saved.
        db.execute_batch(
            "DELETE FROM failures WHERE error NOT LIKE 'duplicate of %' OR NOT EXISTS (
                 SELECT 1 FROM urls JOIN pages USING (number) WHERE url = substr(error, 14))",
        )?;
        names::assign(db, &job)?;
        change.commit()?;
        Ok(Self {
            queue: Queue::build(db)?,
            selected: state::selected(db)?,
            saved: state::count(db, "SELECT count(*) FROM pages")?,
            failed: state::count(db, "SELECT count(*) FROM failures")?,
            job,
            files,
            watcher,
        })
    }

    fn report(&self) {
        let Self { selected, saved, failed, .. } = *self;
        self.watcher.notice(Event::Progress { selected, saved, failed });
    }

    fn write(&mut self, db: &Connection, outcomes: &[Outcome]) -> Result<(), Fatal> {
        db.execute_batch("BEGIN").sql()?;
        let mut known = HashMap::new();
        for Outcome { task, result } in outcomes {
            let (number, host) = (task.index as i64, address::host(&task.url));
            let name = names::of(db, &self.job, number).sql()?;
            match result {
                Ok(saved) => {
                    if !known.contains_key(host) {
                        known.insert(host, templates::frozen(db, host).sql()?);
                    }
                    self.save(db, task, saved, &name, known[host].as_ref())?;
                    self.saved += 1;
                }
                Err(failure) => {
                    // A run that was killed may have written it without recording it.
                    self.files.remove(&name)?;
                    let mut insert =
                        db.prepare_cached("REPLACE INTO failures VALUES (?, ?)").sql()?;
                    insert.execute((number, failure.to_string())).sql()?;
                    self.failed += 1;
                }
            }
        }
        Ok(())
    }

    fn save(
        &self,
        db: &Connection,
        task: &Task,
        saved: &Saved,
        name: &str,
        template: Option<&Template>,
    ) -> Result<(), Fatal> {
        let (number, page) = (task.index as i64, &saved.page);
        let mut content = match template {
            Some(template) => template.cut(&page.content, &page.blocks),
            None => page.content.as_str().into(),
        };
        if template.is_none() && !page.blocks.is_empty() {
            templates::note_uncut(db, address::host(&task.url), number, &page.blocks).sql()?;
        }
        if self.job.output.front_matter {
            content = (front_matter::write(Some(&task.url), page) + &content).into();
        }
        self.files.write(name, &content)?;
        let row = (
            number,
            name,
            saved.html_bytes as i64,
            content.len() as i64,
            saved.fetch_ms as i64,
            &page.title,
            page.metadata.as_ref().and_then(|metadata| metadata.description.as_ref()),
            Some(&saved.url).filter(|url| **url != task.url),
        );
        db.prepare_cached("REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?, ?, ?)")
            .sql()?
            .execute(row)
            .sql()
            .map(drop)
    }

    fn acknowledge(&mut self, db: &Connection, outcomes: &[Outcome]) -> Result<(), Fatal> {
        outcomes.iter().for_each(|outcome| self.queue.release(&outcome.task));
        for host in outcomes.iter().map(|it| address::host(&it.task.url)).collect::<BTreeSet<_>>() {
            templates::settle(db, &self.files, host, self.queue.first_open(db, host).sql()?)?;
        }
        db.execute_batch("COMMIT").sql()?;
        self.report();
        Ok(())
    }
}

fn last_listed(db: &Connection, hops: Vec<Url>) -> rusqlite::Result<Option<Url>> {
    let mut listed = db.prepare_cached("SELECT 1 FROM urls WHERE url = ?")?;
    for hop in hops.into_iter().rev() {
        if listed.exists([&hop])? {
            return Ok(Some(hop));
        }
    }
    Ok(None)
}

#[async_trait]
impl Frontier for Store {
    async fn lease(&self, room: Room) -> Result<Vec<Task>, Fatal> {
        self.blocking(move |run, db| run.queue.lease(db, &room).sql()).await
    }

    async fn owner(&self, _: &Task, hops: &[Url]) -> Result<Option<Url>, Fatal> {
        let hops = hops.to_vec();
        self.blocking(|_, db| last_listed(db, hops).sql()).await
    }

    async fn acknowledge(&self, outcomes: Arc<[Outcome]>) -> Result<(), Fatal> {
        self.blocking(move |run, db| run.acknowledge(db, &outcomes)).await
    }
}

#[async_trait]
impl Sink for Store {
    async fn write(&self, outcomes: Arc<[Outcome]>) -> Result<(), Fatal> {
        self.blocking(move |run, db| run.write(db, &outcomes)).await
    }
}
