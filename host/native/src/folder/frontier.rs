//! Which URL comes next, and whose page a redirect leads to: for a list of URLs, and for a crawl.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, Result};
use sitesheaf_engine::crawl::Scope;
use sitesheaf_engine::seam::{Event, Owner, Room, Task};
use sitesheaf_engine::{Failure, Outcome};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::graph::Graph;
use super::queue::{NUMBERED, Queue};
use super::{rounds, state};
use crate::{Job, Kind};

pub struct Frontier {
    pub queue: Queue,
    pub graph: Option<Graph>,
    /// Whether a URL that redirects to another of the job is its duplicate.
    merges: bool,
    /// Redirects that were not followed, by the hashes of their URLs.
    shortcuts: HashMap<u64, u64>,
    /// URLs that this round has numbered, and how many of them have each result.
    wanted: u64,
    pub saved: u64,
    failed: u64,
    last_number: i64,
    /// Lines that `urls.txt` does not have yet.
    pub new_lines: String,
}

impl Frontier {
    pub fn open(db: &Connection, job: &Job, scope: Option<Scope>) -> Result<Self> {
        let mut queue = Queue::build(db)?;
        let crawl = job.crawl().zip(scope);
        let graph = crawl
            .map(|(crawl, scope)| Graph::open(db, &mut queue, crawl.clone(), scope))
            .transpose()?;
        let count = |rows| state::count(db, &format!("SELECT count(*) FROM urls {rows} wanted"));
        Ok(Self {
            queue,
            graph,
            merges: matches!(job.kind, Kind::Bulk | Kind::Crawl(_)),
            shortcuts: HashMap::new(),
            wanted: count("WHERE")?,
            saved: count("JOIN saved USING (number) WHERE due = 0 AND")?,
            failed: count("JOIN failures USING (number) WHERE")?,
            last_number: state::selected(db)? as i64,
            new_lines: String::new(),
        })
    }

    fn max_pages(&self) -> u64 {
        self.graph.as_ref().and_then(|graph| graph.crawl.max_pages).unwrap_or(u64::MAX)
    }

    pub fn progress(&self) -> Event {
        let Self { saved, failed, .. } = *self;
        Event::Progress {
            selected: (saved + self.queue.open()).min(self.max_pages()) + failed,
            saved,
            failed,
        }
    }

    /// A URL that may yet be saved counts against the page limit, which makes the limit exact.
    pub fn lease(&mut self, db: &Connection, room: &Room) -> Result<Vec<Task>> {
        let unnumbered = self.max_pages().saturating_sub(self.wanted - self.failed);
        let entries = self.queue.pop(db, room, unnumbered)?.into_iter();
        let tasks = entries.map(|entry| match entry.rank {
            NUMBERED => Ok(self.queue.lease(entry.id, entry.url)),
            _ => Graph::take(db, entry.id).and_then(|()| self.number(db, entry.url)),
        });
        tasks.collect()
    }

    fn number(&mut self, db: &Connection, url: Url) -> Result<Task> {
        let (number, _) = rounds::want(db, url.as_str())?;
        self.wanted += 1;
        if number > self.last_number {
            self.last_number = number;
            self.new_lines.extend([url.as_str(), "\n"]);
        }
        Ok(self.queue.lease(number, url))
    }

    pub fn acknowledge(&mut self, db: &Connection, outcome: &Outcome) -> Result<()> {
        self.queue.release(&outcome.task);
        *if outcome.result.is_ok() { &mut self.saved } else { &mut self.failed } += 1;
        self.graph.as_mut().map_or(Ok(()), |graph| graph.expand(db, &mut self.queue, outcome))
    }

    pub fn refusal(
        &mut self,
        db: &Connection,
        task: &Task,
        to: &Url,
        for_good: bool,
    ) -> Result<Option<Failure>> {
        let to = self.spelling(to);
        if let Some(graph) = &self.graph
            && !graph.may_redirect(db, &task.url, &to)?
        {
            return Ok(Some(Failure::OutOfScope(to.into())));
        }
        if !for_good || !self.has(db, &to)? {
            return Ok(None);
        }
        // In a ring of redirects, the last one must be followed to find that it has no end.
        let [own, target] = [&task.url, &to].map(|url| xxh3_64(url.as_str().as_bytes()));
        if std::iter::successors(Some(target), |at| self.shortcuts.get(at).copied())
            .any(|at| at == own)
        {
            return Ok(None);
        }
        self.shortcuts.insert(own, target);
        Ok(Some(Failure::Duplicate(to.into())))
    }

    pub fn owner(
        &mut self,
        db: &Connection,
        task: &Task,
        hops: &[Url],
        fruitful: bool,
    ) -> Result<Owner> {
        for (nth, hop) in hops.iter().rev().enumerate() {
            let hop = self.spelling(hop);
            if hop == task.url {
                break;
            }
            if self.has(db, &hop)? {
                return Ok(Owner::Other(hop));
            }
            if let Some(graph) = self.graph.as_mut().filter(|_| fruitful && nth == 0) {
                graph.adopt(db, &mut self.queue, &task.url, &hop)?;
                return self.number(db, hop).map(Owner::Adopted);
            }
        }
        Ok(Owner::Task)
    }

    fn spelling(&self, url: &Url) -> Url {
        let mut url = url.clone();
        if let Some(graph) = &self.graph {
            graph.scope.clean(&mut url);
        }
        url
    }

    fn has(&self, db: &Connection, url: &Url) -> Result<bool> {
        Ok(self.merges && number_of(db, url)?.is_some())
    }
}

/// The number of a URL that this round has taken up.
pub fn number_of(db: &Connection, url: &Url) -> Result<Option<u64>> {
    let mut query = db.prepare_cached("SELECT number FROM urls WHERE url = ? AND wanted")?;
    query.query_row([url], |row| row.get(0)).map(i64::unsigned_abs).optional()
}
