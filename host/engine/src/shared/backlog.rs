//! Which of a worker's leases are stuck behind slow or paused hosts.
//!
//! A store leases in one order over all hosts, so such leases pile up until they are all that a worker
//! holds. It then has to lease past them to find work for the other hosts.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::time::Duration;

use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crate::address;

/// A host lags while one of its leases is this old.
const LAG: Duration = Duration::from_secs(1);
/// How far back to look for a sign that the queue holds other hosts.
const RECENT: usize = 64;

#[derive(Default)]
pub struct Backlog {
    /// For each index, the hash of its host, and when its visit began.
    visits: BTreeMap<u64, (u64, Duration)>,
    recent_hosts: VecDeque<u64>,
}

impl Backlog {
    pub fn begin(&mut self, index: u64, url: &Url, now: Duration) {
        let host = xxh3_64(address::host(url).as_bytes());
        self.visits.insert(index, (host, now));
        self.recent_hosts.truncate(RECENT - 1);
        self.recent_hosts.push_front(host);
    }

    pub fn end(&mut self, index: u64) {
        self.visits.remove(&index);
    }

    /// How many leases to look past: those of lagging hosts, but for one each, which is a slot's work.
    /// None if the queue has lately given only such hosts, since their pages are better left to other
    /// workers.
    pub fn stuck(&self, now: Duration) -> usize {
        let old = self.visits.values().filter(|(_, since)| *since + LAG <= now);
        let lagging: HashSet<_> = old.map(|(host, _)| host).collect();
        if self.recent_hosts.iter().all(|host| lagging.contains(host)) {
            return 0;
        }
        self.visits.values().filter(|(host, _)| lagging.contains(host)).count() - lagging.len()
    }
}
