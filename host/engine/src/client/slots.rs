//! The requests that may be in flight, shared out among hosts.
//!
//! A slot cannot be taken back, so under first come, first served a slow host ends up with them all.
//! Here any host may queue for one slot. It gets more only within an even share among the hosts that are
//! ready to send, and only while some stay free for hosts that have work and are waiting for their turn.

use std::collections::HashMap;
use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use async_lock::{Semaphore, SemaphoreGuardArc};
use xxhash_rust::xxh3::xxh3_64;

use crate::lock;

/// At most one slot in this many is kept free.
const SLOTS_PER_SPARE: usize = 4;

pub(crate) struct Slots {
    free: Arc<Semaphore>,
    shares: Arc<Mutex<Shares>>,
}

#[derive(Default)]
struct Shares {
    size: usize,
    hosts_with_work: usize,
    /// By the hash of the name, which needs no allocation.
    hosts: HashMap<u64, Host>,
    /// Requests that are on the network, or in the queue for a slot.
    held: usize,
    holding_hosts: usize,
    eager_hosts: usize,
    /// Requests whose hosts have all that they may have for now.
    held_back: Vec<(u64, Waker)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Host {
    held: usize,
    wanting: usize,
    resting: usize,
}

impl Host {
    /// Whether it would send a request now if it had a slot.
    fn is_eager(self) -> bool {
        self.wanting > 0 && self.resting == 0
    }
}

type Counter = fn(&mut Host) -> &mut usize;

/// Adds one to a counter of a host's, until it is dropped.
pub(crate) struct Tally {
    shares: Arc<Mutex<Shares>>,
    host: u64,
    counter: Counter,
}

/// A request that has yet to be sent.
pub(crate) struct Want<'a> {
    slots: &'a Slots,
    tally: Tally,
}

/// What a job has said of its hosts. It holds until this is dropped.
pub(crate) struct Forecast<'a>(&'a Slots);

impl Slots {
    pub fn new(size: usize) -> Self {
        let shares = Arc::new(Mutex::new(Shares { size, ..Shares::default() }));
        Self { free: Arc::new(Semaphore::new(size)), shares }
    }

    pub fn forecast(&self) -> Forecast<'_> {
        Forecast(self)
    }

    pub fn want(&self, host: &str) -> Want<'_> {
        Want { slots: self, tally: self.tally(xxh3_64(host.as_bytes()), |it| &mut it.wanting) }
    }

    /// A slot for work that does not wait on any host.
    pub async fn take_unshared(&self) -> SemaphoreGuardArc {
        self.free.acquire_arc().await
    }

    fn tally(&self, host: u64, counter: Counter) -> Tally {
        lock(&self.shares).change(host, |it| *counter(it) += 1);
        Tally { shares: self.shares.clone(), host, counter }
    }
}

impl Want<'_> {
    /// The slot counts towards the host's share for as long as the tally is kept.
    pub async fn slot(&self) -> (SemaphoreGuardArc, Tally) {
        let host = self.tally.host;
        poll_fn(|context| lock(&self.slots.shares).poll_room(host, context.waker())).await;
        let share = self.slots.tally(host, |it| &mut it.held);
        (self.slots.free.acquire_arc().await, share)
    }

    /// Leaves the host's share to others while it waits for its turn.
    pub fn rest(&self) -> Tally {
        self.slots.tally(self.tally.host, |it| &mut it.resting)
    }
}

impl Forecast<'_> {
    pub fn set_hosts_with_work(&self, count: usize) {
        let mut shares = lock(&self.0.shares);
        shares.hosts_with_work = count;
        shares.wake();
    }
}

impl Drop for Forecast<'_> {
    fn drop(&mut self) {
        self.set_hosts_with_work(0);
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        lock(&self.shares).change(self.host, |it| *(self.counter)(it) -= 1);
    }
}

impl Shares {
    fn has_room(&self, host: u64) -> bool {
        let held = self.hosts.get(&host).map_or(0, |it| it.held);
        let without_slot = self.hosts_with_work.saturating_sub(self.holding_hosts);
        let spare = without_slot.min(self.size / SLOTS_PER_SPARE);
        held == 0 || held * self.eager_hosts < self.size && self.held + spare < self.size
    }

    fn poll_room(&mut self, host: u64, waker: &Waker) -> Poll<()> {
        if self.has_room(host) {
            return Poll::Ready(());
        }
        if !self.held_back.iter().any(|(other, it)| *other == host && it.will_wake(waker)) {
            self.held_back.push((host, waker.clone()));
        }
        Poll::Pending
    }

    fn change(&mut self, key: u64, change: impl FnOnce(&mut Host)) {
        let host = self.hosts.entry(key).or_default();
        let before = *host;
        change(host);
        let after = *host;
        if after == Host::default() {
            self.hosts.remove(&key);
        }
        let recount = |total: &mut usize, part: fn(Host) -> usize| {
            *total = *total + part(after) - part(before);
        };
        recount(&mut self.held, |it| it.held);
        recount(&mut self.holding_hosts, |it| (it.held > 0).into());
        recount(&mut self.eager_hosts, |it| it.is_eager().into());
        if after.held < before.held || before.is_eager() && !after.is_eager() {
            self.wake();
        }
    }

    fn wake(&mut self) {
        let mut held_back = std::mem::take(&mut self.held_back);
        held_back.extract_if(.., |(host, _)| self.has_room(*host)).for_each(|(_, it)| it.wake());
        self.held_back = held_back;
    }
}
