//! What a back end promises to a shared job.

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::Fatal;
use crate::seam::{Movable, Sharable};

/// The names of the marks that say how far a job has come.
pub mod mark {
    /// Every URL that the sources list has been admitted.
    pub const LISTED: &str = "listed";
    pub const CANCELLED: &str = "cancelled";
    /// The job cannot go on. The value says why.
    pub const FAILED: &str = "failed";
    /// Starts a mark whose value the job's owner should read.
    pub const WARNING: &str = "warning ";
    /// Starts a mark whose value is a URL that a seed redirected to.
    pub const ROOT: &str = "root ";
}

/// A time as stores keep it: capped, so that a sum of two is exact even as a float.
pub fn millis(time: Duration) -> u64 {
    time.as_millis().min(1 << 52) as u64
}

/// The refusal of a store that a later sheaf wrote.
pub fn later_format(found: u64, known: u64) -> Fatal {
    Fatal::Other(format!(
        "the job store has format version {found}, and this sheaf reads version {known}: upgrade sheaf"
    ))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// What the job is to do. Only its owner reads this.
    pub spec: String,
    /// Saved pages and leases together never pass this.
    pub max_pages: Option<u64>,
    /// A URL is leased only while none of a lower rank is waiting or leased.
    pub by_levels: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub name: String,
    pub created_ms: u64,
    /// When it was made or marked, or last got a record.
    pub updated_ms: u64,
    pub max_pages: Option<u64>,
    pub admitted: u64,
    /// URLs that have been leased and have no record, whether or not the lease still holds.
    pub leased: u64,
    pub saved: u64,
    pub failed: u64,
    pub marks: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Running,
    Finished,
    Cancelled,
    Failed,
}

impl Status {
    /// The URLs that the job still means to visit.
    pub fn pending(&self) -> u64 {
        let open = self.admitted.saturating_sub(self.saved + self.failed);
        open.min(self.max_pages.map_or(u64::MAX, |most| most.saturating_sub(self.saved)))
    }

    pub fn phase(&self) -> Phase {
        let has = |mark| self.marks.contains_key(mark);
        match () {
            () if has(mark::FAILED) => Phase::Failed,
            () if has(mark::CANCELLED) => Phase::Cancelled,
            () if has(mark::LISTED) && self.pending() == 0 => Phase::Finished,
            () => Phase::Running,
        }
    }

    /// The values of the marks whose names start so.
    pub fn marked<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.marks.iter().filter(move |(name, _)| name.starts_with(prefix)).map(|(_, it)| &**it)
    }
}

/// A URL on its way into the queue. The lowest rank is leased first, and then the lowest index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub url: String,
    pub depth: u32,
    pub rank: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    /// Its place in the order of admission, from 1.
    pub index: u64,
    pub url: String,
    pub depth: u32,
    /// How often a lease on it has run out.
    pub lapses: u32,
}

impl Lease {
    /// The depth of a URL that [`JobStore::retry`] queued, since records have none.
    pub const DEPTH_UNKNOWN: u32 = u32::MAX;
}

#[derive(Clone, Copy, Debug)]
pub struct Holder<'a> {
    pub worker: &'a str,
    pub length: Duration,
}

/// A URL's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub index: u64,
    pub url: String,
    pub is_saved: bool,
    /// The page as the job's owner packed it, or the failure's text.
    pub body: String,
    pub at_ms: u64,
}

/// Each call is atomic, and making one twice is harmless. A job that is not there has nothing to
/// give, and takes nothing. A store that cannot be reached fails with [`Fatal::Away`].
/// [`conformance`](super::conformance) holds a back end to all this.
#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
pub trait JobStore: Movable + Sharable {
    /// Gives the definition that the job now has, which is an earlier one if the name was taken.
    async fn create(&self, job: &str, definition: &Definition) -> Result<Definition, Fatal>;
    async fn definition(&self, job: &str) -> Result<Option<Definition>, Fatal>;
    async fn status(&self, job: &str) -> Result<Option<Status>, Fatal>;
    /// Every job, in any order.
    async fn jobs(&self) -> Result<Vec<Status>, Fatal>;
    /// Sets or clears one of the few short texts that come with each status.
    async fn mark(&self, job: &str, name: &str, value: Option<&str>) -> Result<(), Fatal>;
    /// Removes the job with all that it holds.
    async fn delete(&self, job: &str) -> Result<(), Fatal>;

    /// Queues the URLs that the job has never seen, and numbers them in order.
    async fn admit(&self, job: &str, entries: &[Entry]) -> Result<(), Fatal>;
    /// The index that a URL is seen under. With `claim`, an unseen URL first becomes that index's
    /// alias, and is never admitted.
    async fn seen(&self, job: &str, url: &str, claim: Option<u64>) -> Result<Option<u64>, Fatal>;
    /// Up to `count` URLs: first those whose lease ran out or was released, then waiting ones.
    async fn lease(&self, job: &str, holder: Holder<'_>, count: usize)
    -> Result<Vec<Lease>, Fatal>;
    /// Extends the leases that are still the holder's.
    async fn renew(&self, job: &str, holder: Holder<'_>, indexes: &[u64]) -> Result<(), Fatal>;
    /// Gives back the leases that are still the worker's. That is no lapse.
    async fn release(&self, job: &str, worker: &str, indexes: &[u64]) -> Result<(), Fatal>;
    /// Stores results and ends their leases, whoever holds them. A URL keeps its first record.
    async fn complete(&self, job: &str, records: &[Record]) -> Result<(), Fatal>;
    /// The saved pages or the failures, in the order of their completion, after the first `skip`. It
    /// stops at `count`, or with the record that brings the bodies to `bytes`.
    async fn records(
        &self,
        job: &str,
        are_saved: bool,
        skip: u64,
        count: usize,
        bytes: usize,
    ) -> Result<Vec<Record>, Fatal>;
    /// Up to `count` of the URLs that have no record, with indexes above `after`, by index. Only
    /// exporting an unfinished job needs it.
    async fn unfinished(
        &self,
        _job: &str,
        _after: u64,
        _count: usize,
    ) -> Result<Vec<(u64, String)>, Fatal> {
        Ok(Vec::new())
    }
    /// Forgets the failures, and queues their URLs again under the same indexes. It may be atomic for only
    /// some at a time. Only resuming a job needs it.
    async fn retry(&self, _job: &str) -> Result<(), Fatal> {
        Err(Fatal::Other("this store cannot try failures again".into()))
    }
    /// Each worker that holds leases now, and how many.
    async fn workers(&self, job: &str) -> Result<Vec<(String, u64)>, Fatal>;

    /// Takes or extends the job's one lease on listing. Says whether it is now the holder's.
    async fn hold(&self, job: &str, holder: Holder<'_>) -> Result<bool, Fatal>;
    /// A value of the job's, or under the name `""`, one that outlives every job.
    async fn get(&self, job: &str, key: &str) -> Result<Option<String>, Fatal>;
    async fn put(&self, job: &str, key: &str, value: Option<&str>) -> Result<(), Fatal>;

    /// Queues URLs that a source lists, in steps that each take the store a moment.
    async fn admit_listed(&self, job: &str, urls: &[String]) -> Result<(), Fatal> {
        for urls in urls.chunks(1_000) {
            let entry = |url: &String| Entry { url: url.clone(), depth: 0, rank: 0 };
            self.admit(job, &urls.iter().map(entry).collect::<Vec<_>>()).await?;
        }
        Ok(())
    }

    /// The largest body that a record can have.
    fn max_body_bytes(&self) -> usize {
        256 << 20
    }
}
