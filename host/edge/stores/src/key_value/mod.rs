//! The job store on a key-value store that has no atomic operations.
//!
//! A job is a head, a [`ledger`] and [`bundle`]s of records. Anyone may write the head, which has
//! the definition and the marks of the job's owner. The rest is written only in a [`turn`], and a
//! request that finds the turn taken gets no work.

mod bundle;
mod gate;
mod ledger;
mod turn;
mod values;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use async_lock::Mutex;
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use sitesheaf_engine::Fatal;
use sitesheaf_engine::shared::{
    Definition, Entry, Holder, JobStore, Lease, Record, Status, mark, millis,
};

use self::ledger::Ledger;
use self::turn::{Turn, stored_ledger};
pub use self::values::Values;
use self::values::{key, now_ms};

/// Hosted stores take values of up to a megabyte.
const MAX_VALUE_BYTES: usize = 1_000_000;

#[derive(Serialize, Deserialize)]
struct Head {
    name: String,
    definition: Definition,
    created_ms: u64,
    updated_ms: u64,
    marks: BTreeMap<String, String>,
}

enum Standing {
    Mine(Box<Turn>),
    /// Another request had the turn, or has taken it. This one never asks again: a page whose links
    /// were dropped must not be recorded as done.
    Refused,
}

#[derive(PartialEq)]
enum Write {
    Now,
    WhenDue,
    WithTheNext,
}

pub struct KeyValueJobs {
    values: Arc<Values>,
    standings: Mutex<HashMap<String, Standing>>,
}

fn job_key(job: &str) -> String {
    key("job", job)
}

fn head_key(job: &str) -> String {
    job_key(job) + "-head"
}

fn set(map: &mut BTreeMap<String, String>, name: &str, value: Option<&str>) {
    match value {
        Some(value) => map.insert(name.into(), value.into()),
        None => map.remove(name),
    };
}

impl KeyValueJobs {
    pub fn new(values: Arc<Values>) -> Self {
        Self { values, standings: Mutex::default() }
    }

    pub async fn close(&self) -> Result<(), Fatal> {
        let mut ended = Ok(());
        for (_, standing) in self.standings.lock().await.drain() {
            if let Standing::Mine(turn) = standing {
                ended = ended.and(turn.end(&self.values).await);
            }
        }
        ended
    }

    async fn head(&self, job: &str) -> Result<Option<Head>, Fatal> {
        self.values.get(&head_key(job)).await
    }

    async fn ask_for_turn(&self, job: &str) -> Result<Standing, Fatal> {
        let turn = Turn::take(&self.values, &job_key(job)).await?;
        Ok(turn.map_or(Standing::Refused, |turn| Standing::Mine(turn.into())))
    }

    /// Gives nothing unless the job is there and the turn is this request's.
    async fn change<T>(
        &self,
        job: &str,
        write: Write,
        change: impl FnOnce(&mut Turn) -> T,
    ) -> Result<Option<T>, Fatal> {
        let mut standings = self.standings.lock().await;
        if !standings.contains_key(job) && self.head(job).await?.is_some() {
            standings.insert(job.into(), self.ask_for_turn(job).await?);
        }
        let Some(Standing::Mine(turn)) = standings.get_mut(job) else { return Ok(None) };
        turn.is_changed = true;
        let outcome = change(turn);
        let writes = write == Write::Now || write == Write::WhenDue && turn.is_due();
        if writes && !turn.write(&self.values).await? {
            standings.insert(job.into(), Standing::Refused);
            return Ok(None);
        }
        Ok(Some(outcome))
    }

    /// Reads this request's own ledger, after writing it if `writes` says so; or else the stored one.
    async fn read<T>(
        &self,
        job: &str,
        writes: fn(&Turn) -> bool,
        read: impl FnOnce(&mut Ledger) -> T,
    ) -> Result<T, Fatal> {
        let mut standings = self.standings.lock().await;
        if let Some(Standing::Mine(turn)) = standings.get_mut(job) {
            if !writes(turn) || turn.write(&self.values).await? {
                return Ok(read(&mut turn.ledger));
            }
            standings.insert(job.into(), Standing::Refused);
        }
        Ok(read(&mut stored_ledger(&self.values, &job_key(job)).await?))
    }

    async fn status_of(&self, head: Head) -> Result<Status, Fatal> {
        let Head { name, definition, created_ms, updated_ms, mut marks } = head;
        // Once its work is over, a request tells its caller of no result that is not stored.
        let is_idle = |turn: &Turn| turn.ledger.workers(now_ms()).is_empty();
        self.read(&name, is_idle, |ledger| {
            marks.extend(ledger.marks.clone());
            Status {
                name: name.clone(),
                created_ms,
                updated_ms: updated_ms.max(ledger.updated_ms),
                max_pages: definition.max_pages,
                admitted: ledger.admitted(),
                leased: ledger.leased(),
                saved: ledger.saved,
                failed: ledger.failed,
                marks,
            }
        })
        .await
    }
}

#[async_trait(?Send)]
impl JobStore for KeyValueJobs {
    async fn create(&self, job: &str, definition: &Definition) -> Result<Definition, Fatal> {
        if let Some(earlier) = self.definition(job).await? {
            return Ok(earlier);
        }
        // Taken before others can see the job, since its maker may have URLs to admit.
        let standing = self.ask_for_turn(job).await?;
        self.standings.lock().await.insert(job.into(), standing);
        if let Some(earlier) = self.definition(job).await? {
            return Ok(earlier);
        }
        let (name, now, marks) = (job.into(), now_ms(), BTreeMap::new());
        let head =
            Head { name, definition: definition.clone(), created_ms: now, updated_ms: now, marks };
        self.values.set(&head_key(job), &head).await.map(|()| head.definition)
    }

    async fn definition(&self, job: &str) -> Result<Option<Definition>, Fatal> {
        Ok(self.head(job).await?.map(|head| head.definition))
    }

    async fn status(&self, job: &str) -> Result<Option<Status>, Fatal> {
        let Some(head) = self.head(job).await? else { return Ok(None) };
        self.status_of(head).await.map(Some)
    }

    async fn jobs(&self) -> Result<Vec<Status>, Fatal> {
        let is_head = |key: &str| key.starts_with("sheaf1-job-") && key.ends_with("-head");
        let mut all = Vec::new();
        for key in self.values.keys(is_head).await? {
            if let Some(head) = self.values.get(&key).await? {
                all.push(self.status_of(head).await?);
            }
        }
        Ok(all)
    }

    async fn mark(&self, job: &str, name: &str, value: Option<&str>) -> Result<(), Fatal> {
        // These speak of the ledger's URLs, and must stand or fall with them.
        if [mark::LISTED, mark::ROOT, mark::WARNING].iter().any(|it| name.starts_with(it)) {
            let write = if name == mark::LISTED { Write::Now } else { Write::WithTheNext };
            return self
                .change(job, write, |turn| set(&mut turn.ledger.marks, name, value))
                .await
                .map(drop);
        }
        let Some(mut head) = self.head(job).await? else { return Ok(()) };
        set(&mut head.marks, name, value);
        self.values.set(&head_key(job), &Head { updated_ms: now_ms(), ..head }).await
    }

    /// The turn goes first, which stops a worker, and the head last, so that a deletion that is cut
    /// short can be made again.
    async fn delete(&self, job: &str) -> Result<(), Fatal> {
        self.standings.lock().await.remove(job);
        let (prefix, head) = (job_key(job), head_key(job));
        self.values.delete(&format!("{prefix}-turn")).await?;
        for key in self.values.keys(|key| key.starts_with(&prefix) && key != head).await? {
            self.values.delete(&key).await?;
        }
        self.values.delete(&head).await
    }

    async fn admit(&self, job: &str, entries: &[Entry]) -> Result<(), Fatal> {
        let admitted = self.change(job, Write::WithTheNext, |turn| turn.ledger.admit(entries));
        let is_unlisted = |status: Status| !status.marks.contains_key(mark::LISTED);
        // Whoever has the turn finds a page's links again, but cannot know a batch's URLs.
        if admitted.await?.is_none() && self.status(job).await?.is_some_and(is_unlisted) {
            return Err(Fatal::Other(
                "another request is listing this job's URLs: try again".into(),
            ));
        }
        Ok(())
    }

    async fn seen(&self, job: &str, url: &str, claim: Option<u64>) -> Result<Option<u64>, Fatal> {
        if claim.is_none() {
            return self.read(job, |_| false, |ledger| ledger.seen(url, None)).await;
        }
        Ok(self
            .change(job, Write::WithTheNext, |turn| turn.ledger.seen(url, claim))
            .await?
            .flatten())
    }

    async fn lease(
        &self,
        job: &str,
        holder: Holder<'_>,
        count: usize,
    ) -> Result<Vec<Lease>, Fatal> {
        let Some(terms) = self.definition(job).await? else { return Ok(Vec::new()) };
        let lease = |turn: &mut Turn| turn.ledger.lease(&terms, holder, count, now_ms());
        Ok(self.change(job, Write::WhenDue, lease).await?.unwrap_or_default())
    }

    async fn renew(&self, job: &str, holder: Holder<'_>, indexes: &[u64]) -> Result<(), Fatal> {
        let end = Some(now_ms() + millis(holder.length));
        self.change(job, Write::Now, |turn| turn.ledger.extend(holder.worker, indexes, end))
            .await
            .map(drop)
    }

    async fn release(&self, job: &str, worker: &str, indexes: &[u64]) -> Result<(), Fatal> {
        self.change(job, Write::Now, |turn| turn.ledger.extend(worker, indexes, None))
            .await
            .map(drop)
    }

    async fn complete(&self, job: &str, records: &[Record]) -> Result<(), Fatal> {
        let complete = |turn: &mut Turn| {
            turn.records.extend(records.iter().filter(|it| turn.ledger.complete(it)).cloned());
        };
        self.change(job, Write::WhenDue, complete).await.map(drop)
    }

    async fn records(
        &self,
        job: &str,
        are_saved: bool,
        mut skip: u64,
        count: usize,
        bytes: usize,
    ) -> Result<Vec<Record>, Fatal> {
        let (mut found, mut size) = (Vec::new(), 0);
        for bundle in self.read(job, |_| true, |ledger| ledger.bundles.clone()).await? {
            if found.len() >= count || size >= bytes {
                break;
            }
            if skip < bundle.count(are_saved) {
                let records = bundle.read(&self.values, &job_key(job)).await?.into_iter();
                for record in records.filter(|it| it.is_saved == are_saved).skip(skip as usize) {
                    if found.len() < count && size < bytes {
                        size += record.body.len();
                        found.push(record);
                    }
                }
            }
            skip = skip.saturating_sub(bundle.count(are_saved));
        }
        Ok(found)
    }

    async fn workers(&self, job: &str) -> Result<Vec<(String, u64)>, Fatal> {
        self.read(job, |_| false, |ledger| ledger.workers(now_ms())).await
    }

    async fn hold(&self, job: &str, holder: Holder<'_>) -> Result<bool, Fatal> {
        let held = self.change(job, Write::WhenDue, |turn| turn.ledger.hold(holder, now_ms()));
        Ok(held.await?.unwrap_or(false))
    }

    async fn get(&self, job: &str, name: &str) -> Result<Option<String>, Fatal> {
        if job.is_empty() {
            let bytes = self.values.bytes(&key("value", name)).await?;
            return bytes.map(String::from_utf8).transpose().map_err(values::damaged);
        }
        self.read(job, |_| false, |ledger| ledger.values.get(name).cloned()).await
    }

    async fn put(&self, job: &str, name: &str, value: Option<&str>) -> Result<(), Fatal> {
        match (job, value) {
            ("", Some(value)) => self.values.set_bytes(&key("value", name), value.as_bytes()).await,
            ("", None) => self.values.delete(&key("value", name)).await,
            _ => self
                .change(job, Write::Now, |turn| set(&mut turn.ledger.values, name, value))
                .await
                .map(drop),
        }
    }

    fn max_body_bytes(&self) -> usize {
        900 << 10
    }
}
