//! A running job's frontier and sink: page files, and SQLite for what is done.
//!
//! Writing a batch begins a transaction and acknowledging it commits, so a page counts as done only
//! together with everything that follows from it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use rusqlite::Connection;
use sitesheaf_engine::crawl::Scope;
use sitesheaf_engine::seam::{self, Event, Owner, Room, Sink, Task, Watcher};
use sitesheaf_engine::{Ending, Failure, Fatal, Outcome, address, lock};
use url::Url;

use super::files::Files;
use super::frontier::{self, Frontier};
use super::sinks::Sinks;
use super::state::{Sql, count};
use super::timeline::Timeline;
use super::views::{digests, ledger, relink};
use super::{URL_LIST, names, pages, rounds, templates};
use crate::{Job, Layout};

const SINK_INTERVAL: Duration = Duration::from_secs(1);

/// The hosts whose templates have turned out to be empty.
type PlainHosts = Arc<Mutex<HashSet<String>>>;

pub struct Store {
    db: Arc<Mutex<Connection>>,
    run: Arc<Mutex<Run>>,
    plain_hosts: PlainHosts,
}

struct Run {
    job: Job,
    files: Files,
    frontier: Frontier,
    sinks: Sinks,
    sinks_fed: Instant,
    timeline: Timeline,
    plain_hosts: PlainHosts,
    /// The count of saved pages at which a crawl next looks for its templates' samples.
    next_sampling: u64,
    /// Pages that had records before this run, and now have none.
    emptied: u64,
    watcher: Arc<dyn Watcher>,
}

impl Store {
    pub fn new(
        shared: Arc<Mutex<Connection>>,
        files: Files,
        job: Job,
        scope: Option<Scope>,
        sinks: Sinks,
        watcher: Arc<dyn Watcher>,
    ) -> Result<Self, Fatal> {
        let db = lock(&shared);
        let frontier = atomically(&db, || {
            rounds::reopen(&db, &files, &job).sql()?;
            names::assign(&db, &job).sql()
        });
        let frontier = frontier.and_then(|()| Frontier::open(&db, &job, scope).sql())?;
        ledger::write_urls(&files, &db)?;
        drop(db);
        watcher.notice(frontier.progress());
        let plain_hosts = PlainHosts::default();
        let run = Run {
            plain_hosts: plain_hosts.clone(),
            job,
            files,
            frontier,
            sinks,
            sinks_fed: Instant::now(),
            timeline: Timeline::begin(),
            next_sampling: 0,
            emptied: 0,
            watcher,
        };
        Ok(Self { db: shared, run: Arc::new(Mutex::new(run)), plain_hosts })
    }

    /// After a finished run, makes what needs all the pages. After any, brings the sinks up to date.
    pub async fn end(&self, ending: Ending) -> Result<Ending, Fatal> {
        self.blocking(move |run, db| run.end(db, ending)).await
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

/// A savepoint, since a batch may be under way. After an error the job ends, and closing rolls back.
fn atomically<T>(db: &Connection, work: impl FnOnce() -> Result<T, Fatal>) -> Result<T, Fatal> {
    db.execute_batch("SAVEPOINT step").sql()?;
    let value = work()?;
    db.execute_batch("RELEASE step").sql().map(|()| value)
}

impl Run {
    fn end(&mut self, db: &Connection, ending: Ending) -> Result<Ending, Fatal> {
        let Self { job, files, sinks, frontier, .. } = self;
        self.timeline.flush(files);
        if ending == Ending::Finished {
            let kept = atomically(db, || {
                if frontier.graph.is_some() {
                    templates::settle_crawl(db, files, true)?;
                }
                templates::settle_rest(db, files)?;
                if !job.track_changes {
                    return Ok(0);
                }
                rounds::remove_moved(db, files)?;
                rounds::remove_absent(db, files, job)
            })?;
            if kept > 0 {
                self.watcher.notice(Event::Note(format!(
                    "Earlier pages that this run did not reach: {kept}. They are kept, since a limit, a \
                     failure or a changed seed may have hidden them."
                )));
            }
            if job.output.layout == Layout::Tree {
                relink::all_pages(db, files)?;
            }
            digests::write(db, files, job, sinks.fields.as_deref())?;
            let any = "SELECT EXISTS (SELECT 1 FROM records WHERE json != '[]')";
            if job.extract.schema.is_some() && frontier.saved > 0 && count(db, any).sql()? == 0 {
                let text = "the schema found no record on any page: check its `base_selector`";
                self.watcher.notice(Event::Warning(text.into()));
            } else if self.emptied > 0 {
                self.watcher.notice(Event::Warning(format!(
                    "pages that had records and now have none: {}. If their markup has changed, mend the schema",
                    self.emptied
                )));
            }
        }
        sinks.feed(db, files, job).map(|()| ending)
    }

    fn write(&mut self, db: &Connection, outcomes: &[Outcome]) -> Result<(), Fatal> {
        db.execute_batch("BEGIN").sql()?;
        let mut known = HashMap::new();
        for Outcome { task, result, .. } in outcomes {
            let host = address::host(&task.url);
            if !known.contains_key(host) {
                let template = templates::frozen(db, host).sql()?;
                if template.as_ref().is_some_and(|it| it.is_empty()) {
                    lock(&self.plain_hosts).insert(host.into());
                }
                known.insert(host, template);
            }
            match result {
                Ok(saved) => {
                    let template = known[host].as_ref();
                    if pages::save(db, &self.files, &self.job, (task, saved), template)? {
                        self.emptied += 1;
                    }
                }
                Err(failure) => {
                    pages::fail(db, &self.files, &self.job, task.index as i64, failure)?
                }
            }
        }
        Ok(())
    }

    fn acknowledge(&mut self, db: &Connection, outcomes: &[Outcome]) -> Result<(), Fatal> {
        let Self { frontier, files, watcher, .. } = self;
        outcomes.iter().try_for_each(|outcome| frontier.acknowledge(db, outcome)).sql()?;
        if let Some(graph) = &mut frontier.graph {
            graph.warnings.drain(..).for_each(|text| watcher.notice(Event::Warning(text)));
            if frontier.saved >= self.next_sampling {
                self.next_sampling = frontier.saved + (frontier.saved / 4).clamp(8, 2_000);
                templates::settle_crawl(db, files, false)?;
            }
        } else {
            for host in
                outcomes.iter().map(|it| address::host(&it.task.url)).collect::<BTreeSet<_>>()
            {
                templates::settle(db, files, host, frontier.queue.first_open(db, host).sql()?)?;
            }
        }
        db.execute_batch("COMMIT").sql()?;
        self.timeline.count(files, outcomes);
        watcher.notice(frontier.progress());
        if self.sinks.has_reader() || self.sinks_fed.elapsed() >= SINK_INTERVAL {
            self.sinks.feed(db, files, &self.job)?;
            self.sinks_fed = Instant::now();
        }
        Ok(())
    }

    /// Runs a step of the frontier that may give URLs their numbers.
    fn numbering<T>(
        &mut self,
        db: &Connection,
        step: impl FnOnce(&mut Frontier) -> rusqlite::Result<T>,
    ) -> Result<T, Fatal> {
        let value = atomically(db, || {
            let value = step(&mut self.frontier).sql()?;
            names::assign(db, &self.job).sql().map(|()| value)
        })?;
        let lines = std::mem::take(&mut self.frontier.new_lines);
        if !lines.is_empty() {
            self.files.append(URL_LIST, &lines)?;
        }
        Ok(value)
    }
}

#[async_trait]
impl seam::Frontier for Store {
    async fn lease(&self, room: Room) -> Result<Vec<Task>, Fatal> {
        self.blocking(move |run, db| run.numbering(db, |frontier| frontier.lease(db, &room))).await
    }

    fn is_plain(&self, task: &Task) -> bool {
        lock(&self.plain_hosts).contains(address::host(&task.url))
    }

    async fn refusal(
        &self,
        task: &Task,
        to: &Url,
        for_good: bool,
    ) -> Result<Option<Failure>, Fatal> {
        let (task, to) = (task.clone(), to.clone());
        self.blocking(move |run, db| run.frontier.refusal(db, &task, &to, for_good).sql()).await
    }

    async fn owner(&self, task: &Task, hops: &[Url], fruitful: bool) -> Result<Owner, Fatal> {
        let (task, hops) = (task.clone(), hops.to_vec());
        self.blocking(move |run, db| {
            run.numbering(db, |frontier| frontier.owner(db, &task, &hops, fruitful))
        })
        .await
    }

    async fn index_of(&self, url: &Url) -> Result<Option<u64>, Fatal> {
        let url = url.clone();
        self.blocking(move |_, db| frontier::number_of(db, &url).sql()).await
    }

    async fn earlier_title(&self, url: &Url) -> Result<Option<String>, Fatal> {
        let url = url.clone();
        self.blocking(move |_, db| pages::earlier_title(db, &url)).await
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
