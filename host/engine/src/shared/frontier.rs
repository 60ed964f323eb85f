//! The frontier of a shared job: the leases that this worker holds in the store.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use url::Url;

use super::backlog::Backlog;
use super::links::Links;
use super::{Lease, Phase, Record, Shift, mark};
use crate::seam::{Frontier, Owner, Room, Sink, Task};
use crate::{Failure, Fatal, Outcome, lock};

/// A page whose lease has lapsed this often may be what kills its workers. A worker visits such pages
/// one at a time, so that the blame falls on the right one.
const SUSPECT_LAPSES: u32 = 2;
const MAX_TRIES_AS_SUSPECT: u32 = 3;
/// A slice begins with this many leases, and takes one more for each result, since it must end soon
/// even on a host that allows one request a second.
const FIRST_OF_SLICE: usize = 8;
/// How many leases on slow or paused hosts a worker looks past, for each of its slots.
const STUCK_PER_SLOT: usize = 32;

pub struct Leases<'a> {
    shift: &'a Shift<'a>,
    links: Option<Mutex<Links<'a>>>,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    leases: BTreeMap<u64, Lease>,
    backlog: Backlog,
    suspects: VecDeque<u64>,
    suspect_in_flight: Option<u64>,
    completed: usize,
    last_batch: usize,
}

impl<'a> Leases<'a> {
    pub fn new(shift: &'a Shift<'a>, links: Option<Mutex<Links<'a>>>) -> Self {
        Self { shift, links, held: Mutex::default() }
    }

    pub fn completed(&self) -> usize {
        lock(&self.held).completed
    }

    pub async fn renew(&self) -> Result<(), Fatal> {
        let Shift { store, job, holder, .. } = *self.shift;
        let indexes: Vec<_> = lock(&self.held).leases.keys().copied().collect();
        if indexes.is_empty() { Ok(()) } else { store.renew(job, holder, &indexes).await }
    }

    /// Gives back what a stop cut short.
    pub async fn release(&self) -> Result<(), Fatal> {
        let Shift { store, job, holder, duties, .. } = *self.shift;
        let Held { mut leases, suspect_in_flight, .. } = std::mem::take(&mut *lock(&self.held));
        leases.retain(|_, lease| !lease.url.parse().is_ok_and(|url| duties.blames(&url)));
        if let Some(index) = suspect_in_flight.filter(|it| leases.contains_key(it)) {
            self.count_try(index, -1).await?;
        }
        let indexes: Vec<_> = leases.into_keys().collect();
        if indexes.is_empty() { Ok(()) } else { store.release(job, holder.worker, &indexes).await }
    }

    /// Enough to keep the requests going until the next exchange, and no more, so that other workers
    /// have work too.
    fn wanted(&self, room: &Room) -> usize {
        let (held, concurrency) = (lock(&self.held), self.shift.client.settings.concurrency);
        let now = self.shift.client.network.clock.now();
        let window = match self.shift.last_lease {
            Some(last) if now > last && held.completed > 0 => 0,
            Some(_) => concurrency.min(FIRST_OF_SLICE + held.completed),
            None if concurrency == 1 => 1,
            None => {
                let stuck = held.backlog.stuck(now).min(STUCK_PER_SLOT * concurrency);
                concurrency + concurrency / 4 + 3 * held.last_batch + stuck
            }
        };
        window.saturating_sub(held.leases.len() - held.suspects.len()).min(room.total())
    }

    async fn count_try(&self, index: u64, change: i32) -> Result<u32, Fatal> {
        let (&Shift { store, job, .. }, key) = (self.shift, format!("tries {index}"));
        let tries: u32 = store.get(job, &key).await?.and_then(|it| it.parse().ok()).unwrap_or(0);
        let tries = tries.saturating_add_signed(change);
        store.put(job, &key, Some(&tries.to_string())).await.map(|()| tries)
    }

    async fn next_suspect(&self) -> Result<Option<Lease>, Fatal> {
        loop {
            let lease = {
                let held = &mut *lock(&self.held);
                let is_free = held.suspect_in_flight.is_none();
                let Some(index) = held.suspects.pop_front_if(|_| is_free) else { return Ok(None) };
                held.suspect_in_flight = Some(index);
                held.leases[&index].clone()
            };
            if self.count_try(lease.index, 1).await? <= MAX_TRIES_AS_SUSPECT {
                return Ok(Some(lease));
            }
            self.fail(lease, Failure::Abandoned).await?;
        }
    }

    async fn fail(&self, lease: Lease, failure: Failure) -> Result<(), Fatal> {
        self.complete(&[self.record(lease.index, lease.url, Err(failure))]).await
    }

    fn record(&self, index: u64, url: String, packed: Result<String, Failure>) -> Record {
        let most = self.shift.store.max_body_bytes();
        let packed = packed.and_then(|it| {
            if it.len() > most { Err(Failure::TooLargeToStore(most)) } else { Ok(it) }
        });
        let at_ms = self.shift.client.network.clock.now().as_millis() as u64;
        Record {
            index,
            url,
            is_saved: packed.is_ok(),
            body: packed.unwrap_or_else(|it| it.to_string()),
            at_ms,
        }
    }

    async fn complete(&self, records: &[Record]) -> Result<(), Fatal> {
        self.shift.store.complete(self.shift.job, records).await?;
        let held = &mut *lock(&self.held);
        for record in records {
            held.leases.remove(&record.index);
            held.backlog.end(record.index);
            held.suspect_in_flight.take_if(|index| *index == record.index);
        }
        (held.completed, held.last_batch) = (held.completed + records.len(), records.len());
        Ok(())
    }

    fn max_depth(&self) -> Option<u32> {
        self.shift.rules.crawl.as_ref()?.max_depth
    }

    fn depth(&self, task: &Task) -> u32 {
        lock(&self.held).leases.get(&task.index).map_or(0, |it| it.depth)
    }

    /// Where depth is limited, a failure that is tried again must be as deep as before.
    async fn keep_depth_of_failure(&self, task: &Task) -> Result<(), Fatal> {
        let (Shift { store, job, .. }, depth) = (self.shift, self.depth(task));
        if self.max_depth().is_none_or(|most| depth >= most) {
            return Ok(());
        }
        store.put(job, &format!("depth {}", task.index), Some(&depth.to_string())).await
    }

    async fn depth_of_failure(&self, index: u64) -> Result<u32, Fatal> {
        let Some(most) = self.max_depth() else { return Ok(0) };
        let kept = self.shift.store.get(self.shift.job, &format!("depth {index}")).await?;
        Ok(kept.and_then(|it| it.parse().ok()).unwrap_or(most))
    }

    fn is_seed(&self, task: &Task) -> bool {
        task.index <= self.shift.rules.seeds.len() as u64
    }

    fn spelling(&self, url: &Url) -> Url {
        self.links.as_ref().map_or_else(|| url.clone(), |links| lock(links).spelling(url))
    }
}

#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
impl Frontier for Leases<'_> {
    async fn lease(&self, room: Room) -> Result<Vec<Task>, Fatal> {
        let Shift { store, job, holder, .. } = *self.shift;
        let mut leases = Vec::new();
        if let count @ 1.. = self.wanted(&room) {
            leases = store.lease(job, holder, count).await?;
        }
        for lease in leases.iter_mut().filter(|it| it.depth == Lease::DEPTH_UNKNOWN) {
            lease.depth = self.depth_of_failure(lease.index).await?;
        }
        // A lease that lapsed while this worker was frozen can come back to it.
        leases.retain(|lease| lock(&self.held).leases.insert(lease.index, lease.clone()).is_none());
        if !leases.is_empty() && (self.links.is_some() || self.shift.last_lease.is_some()) {
            // Read after leasing, so that it has the roots that these URLs came from.
            let status = self.shift.status().await?;
            if status.phase() != Phase::Running {
                return Ok(Vec::new());
            }
            self.links.iter().for_each(|links| lock(links).learn(&status));
        }
        let suspects =
            leases.extract_if(.., |lease| lease.lapses >= SUSPECT_LAPSES).map(|it| it.index);
        lock(&self.held).suspects.extend(suspects);
        leases.extend(self.next_suspect().await?);
        let mut tasks = Vec::new();
        for lease in leases {
            match lease.url.parse() {
                Ok(url) => tasks.push(Task::new(lease.index, url)),
                Err(error) => {
                    self.fail(lease, Failure::Unreadable(format!("not a URL: {error}"))).await?
                }
            }
        }
        let (now, held) = (self.shift.client.network.clock.now(), &mut *lock(&self.held));
        tasks.iter().for_each(|task| held.backlog.begin(task.index, &task.url, now));
        Ok(tasks)
    }

    async fn refusal(&self, task: &Task, to: &Url, _: bool) -> Result<Option<Failure>, Fatal> {
        let to = self.spelling(to);
        let is_out = self.links.as_ref().is_some_and(|links| !lock(links).holds(&to))
            || self.shift.duties.forbids(&to);
        Ok((is_out && to != task.url && !self.is_seed(task))
            .then(|| Failure::OutOfScope(to.into())))
    }

    /// A crawl's page that is new under its last URL stays with the task, and that URL becomes its alias.
    async fn owner(&self, task: &Task, hops: &[Url], fruitful: bool) -> Result<Owner, Fatal> {
        let Shift { store, job, rules, .. } = *self.shift;
        for (nth, hop) in hops.iter().rev().enumerate().filter(|_| rules.merges) {
            let hop = self.spelling(hop);
            let (claims, mut is_root) =
                (self.links.as_ref().filter(|_| fruitful && nth == 0), false);
            if let Some(links) = claims.filter(|_| self.is_seed(task))
                && (task.index == 1 || !lock(links).holds(&hop))
            {
                store
                    .mark(job, &format!("{}{}", mark::ROOT, task.index), Some(hop.as_str()))
                    .await?;
                lock(links).widen(hop.clone());
                is_root = true;
            }
            let seen = store.seen(job, hop.as_str(), claims.map(|_| task.index)).await?;
            // After the claim, or the page would be listed again under its new URL.
            if is_root {
                self.shift.duties.landed(self.shift, &hop).await?;
            }
            match seen {
                Some(index) if index == task.index => break,
                Some(_) => return Ok(Owner::Other(hop)),
                None => {}
            }
        }
        Ok(Owner::Task)
    }

    /// Links go in before results, so the job never looks finished too soon.
    async fn acknowledge(&self, outcomes: Arc<[Outcome]>) -> Result<(), Fatal> {
        let Shift { store, job, duties, .. } = *self.shift;
        if let Some(links) = &self.links {
            let follow = |it: &Outcome| lock(links).follow(it, self.depth(&it.task) + 1);
            let entries: Vec<_> = outcomes.iter().flat_map(follow).collect();
            if !entries.is_empty() {
                store.admit(job, &entries).await?;
            }
            let warnings = std::mem::take(&mut lock(links).warnings);
            for (subject, text) in warnings {
                self.shift.warn(&subject, &text).await?;
            }
        }
        let mut records = Vec::with_capacity(outcomes.len());
        for Outcome { task, result, links } in outcomes.iter() {
            let packed = match result {
                Ok(saved) => duties.pack(task, saved, links).await?,
                Err(gone @ Failure::Status(status @ (404 | 410))) => {
                    duties.pack_gone(task, *status).await?.ok_or_else(|| gone.clone())
                }
                Err(failure) => Err(failure.clone()),
            };
            if packed.is_err() {
                self.keep_depth_of_failure(task).await?;
            }
            records.push(self.record(task.index, task.url.to_string(), packed));
        }
        self.complete(&records).await
    }

    async fn index_of(&self, url: &Url) -> Result<Option<u64>, Fatal> {
        let Shift { store, job, .. } = *self.shift;
        if self.links.is_some() { store.seen(job, url.as_str(), None).await } else { Ok(None) }
    }

    async fn earlier_title(&self, url: &Url) -> Result<Option<String>, Fatal> {
        self.shift.duties.earlier_title(url).await
    }

    fn look_again(&self) -> Option<Duration> {
        Some(Duration::from_millis(100))
    }
}

/// For a job with no other sink. Its results are stored as they are acknowledged.
#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
impl Sink for Leases<'_> {
    async fn write(&self, _: Arc<[Outcome]>) -> Result<(), Fatal> {
        Ok(())
    }
}
