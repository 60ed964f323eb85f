//! A job's one changing document, and the names of the rows that hang from it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sitesheaf_engine::Fatal;
use sitesheaf_engine::shared::{Definition, Entry, Holder, Lease, Status, millis};

use crate::documents::json;
use crate::text::Text;
use crate::{Row, digest};

/// With a step's rows and the marks, this keeps the head under 2 MB.
const MAX_LEASE_BYTES: usize = 700_000;
/// Cosmos DB gives a part 20 GB, which this many of the largest bodies do not fill.
const BODIES_IN_A_PART: u64 = 1_024;

#[derive(Serialize, Deserialize)]
pub struct Head {
    /// The part that has its rows. A later job of the same name has another, out of reach of
    /// anything that this one's workers still write.
    pub part: String,
    pub spec: Text,
    pub by_levels: bool,
    /// All but `leased`, which is counted from the leases.
    pub status: Status,
    /// The ranks that have URLs waiting.
    pub lines: BTreeMap<i64, Line>,
    pub leases: BTreeMap<u64, Held>,
    /// The first so many failures were queued again. Their rows stay, and no longer count.
    #[serde(default)]
    pub retried: u64,
    pub lister: Option<(String, u64)>,
    /// Rows that are committed, and may not have been written.
    pub owed: Vec<Row>,
    /// The job is gone, and some of its rows may not be.
    pub is_deleted: bool,
}

/// A rank is leased in the order of its indexes, so one index says which of its URLs are waiting.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Line {
    pub after: u64,
    pub waiting: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Held {
    pub url: String,
    pub depth: u32,
    pub rank: i64,
    /// None once it is released.
    pub worker: Option<String>,
    pub until: u64,
    pub lapses: u32,
}

/// The row of a URL that is admitted, or is an alias.
#[derive(Serialize, Deserialize)]
pub struct Seen {
    pub index: u64,
    pub url: String,
    pub depth: u32,
}

/// The row of a record.
#[derive(Serialize, Deserialize)]
pub struct Filed {
    pub index: u64,
    pub url: String,
    pub at_ms: u64,
    pub bytes: usize,
    pub body: Text,
}

impl Head {
    pub fn new(job: &str, definition: &Definition, part: String, spec: Text, now: u64) -> Self {
        let &Definition { max_pages, by_levels, .. } = definition;
        let (name, created_ms, updated_ms) = (job.into(), now, now);
        Self {
            part,
            spec,
            by_levels,
            status: Status { name, created_ms, updated_ms, max_pages, ..Status::default() },
            lines: BTreeMap::new(),
            leases: BTreeMap::new(),
            retried: 0,
            lister: None,
            owed: Vec::new(),
            is_deleted: false,
        }
    }

    pub fn into_status(self) -> Status {
        Status { leased: self.leases.len() as u64, ..self.status }
    }

    pub fn body_part(&self, index: u64) -> String {
        format!("{}-{}", self.part, index / BODIES_IN_A_PART)
    }

    pub fn parts(&self) -> Vec<String> {
        let firsts = (0..=self.status.admitted).step_by(BODIES_IN_A_PART as usize);
        firsts.map(|index| self.body_part(index)).chain([self.part.clone()]).collect()
    }

    fn owe(&mut self, key: String, sort: String, value: &impl Serialize) -> Result<(), Fatal> {
        self.owed.push(Row { part: self.part.clone(), key, sort, text: json(value)? });
        Ok(())
    }

    pub fn admit(&mut self, Entry { url, depth, rank }: &Entry) -> Result<(), Fatal> {
        let after = self.status.admitted;
        self.lines.entry(*rank).or_insert(Line { after, waiting: 0 }).waiting += 1;
        self.status.admitted += 1;
        let seen = Seen { index: after + 1, url: url.clone(), depth: *depth };
        self.owe(url_key(url), in_line(*rank, seen.index), &seen)
    }

    pub fn alias(&mut self, url: &str, index: u64) -> Result<(), Fatal> {
        self.owe(url_key(url), String::new(), &Seen { index, url: url.into(), depth: 0 })
    }

    /// Does nothing if the URL has a record, since it then has no lease.
    pub fn file(&mut self, is_saved: bool, filed: &Filed) -> Result<(), Fatal> {
        if self.leases.remove(&filed.index).is_none() {
            return Ok(());
        }
        self.status.updated_ms = self.status.updated_ms.max(filed.at_ms);
        let count = if is_saved { &mut self.status.saved } else { &mut self.status.failed };
        *count += 1;
        let place = self.in_records(is_saved, self.count(is_saved));
        self.owe(place.clone(), place, filed)
    }

    pub fn count(&self, is_saved: bool) -> u64 {
        if is_saved { self.status.saved } else { self.status.failed }
    }

    pub fn in_records(&self, is_saved: bool, place: u64) -> String {
        match is_saved {
            true => format!("saved-{place:016x}"),
            false => format!("failed-{:016x}", self.retried + place),
        }
    }

    /// Queues the first failures again. A line cannot go back to an index, so they get one of their own.
    pub fn retry(&mut self, failures: &[Filed]) -> Result<(), Fatal> {
        let (rank, waiting) = (i64::MIN.strict_add_unsigned(self.retried), failures.len() as u64);
        self.lines.insert(rank, Line { after: 0, waiting });
        self.status.failed -= waiting;
        self.retried += waiting;
        failures.iter().try_for_each(|Filed { index, url, .. }| {
            let seen = Seen { index: *index, url: url.clone(), depth: Lease::DEPTH_UNKNOWN };
            self.owe(in_line(rank, *index), in_line(rank, *index), &seen)
        })
    }

    /// Hands over leases that ran out or were released.
    pub fn lease_again(&mut self, holder: Holder<'_>, now: u64, count: usize) -> Vec<Lease> {
        let mut free: Vec<_> = self.leases.iter_mut().filter(|(_, it)| it.until <= now).collect();
        free.sort_by_key(|(index, held)| (held.rank, **index));
        free.into_iter().take(count).map(|(index, held)| held.grant(*index, holder, now)).collect()
    }

    /// The line to lease from next, and how many of its URLs may go.
    pub fn next_line(&self, wanted: usize) -> Option<(i64, Line, usize)> {
        let (&rank, &line) = self.lines.first_key_value()?;
        if self.by_levels && self.leases.values().any(|held| held.rank < rank) {
            return None;
        }
        let taken = self.status.saved + self.leases.len() as u64;
        let room = self.status.max_pages.map_or(u64::MAX, |most| most.saturating_sub(taken));
        let count = line.waiting.min(room).min(wanted as u64) as usize;
        (count > 0 && self.lease_bytes() < MAX_LEASE_BYTES).then_some((rank, line, count))
    }

    /// Leases the URLs at the front of a line, as far as the head has room.
    pub fn lease_anew(
        &mut self,
        rank: i64,
        front: Vec<Seen>,
        holder: Holder<'_>,
        now: u64,
    ) -> Vec<Lease> {
        let (mut leases, mut bytes) = (Vec::new(), self.lease_bytes());
        for Seen { index, url, depth } in front {
            let Some(line) = self.lines.get_mut(&rank).filter(|_| bytes < MAX_LEASE_BYTES) else {
                break;
            };
            *line = Line { after: index, waiting: line.waiting - 1 };
            let mut held = Held { url, depth, rank, worker: None, until: 0, lapses: 0 };
            leases.push(held.grant(index, holder, now));
            bytes += held.bytes();
            self.leases.insert(index, held);
        }
        self.lines.retain(|_, line| line.waiting > 0);
        leases
    }

    fn lease_bytes(&self) -> usize {
        self.leases.values().map(Held::bytes).sum()
    }

    /// Sets the end of those leases that are the worker's, or releases them. Says if there were any.
    pub fn reschedule(&mut self, worker: &str, indexes: &[u64], until: Option<u64>) -> bool {
        let mut is_changed = false;
        for index in indexes {
            let held = self.leases.get_mut(index);
            if let Some(held) = held.filter(|it| it.worker.as_deref() == Some(worker)) {
                held.until = until.unwrap_or(0);
                held.worker.take_if(|_| until.is_none());
                is_changed = true;
            }
        }
        is_changed
    }
}

impl Held {
    fn grant(&mut self, index: u64, holder: Holder<'_>, now: u64) -> Lease {
        self.lapses += u32::from(self.worker.replace(holder.worker.into()).is_some());
        self.until = now + millis(holder.length);
        Lease { index, url: self.url.clone(), depth: self.depth, lapses: self.lapses }
    }

    /// About its size in the head.
    fn bytes(&self) -> usize {
        self.url.len() + self.worker.as_ref().map_or(0, String::len) + 120
    }
}

pub fn url_key(url: &str) -> String {
    format!("url-{}", digest(&[url]))
}

pub fn in_line(rank: i64, index: u64) -> String {
    format!("line-{rank:016x}-{index:016x}")
}
