//! What the workers of one simulation share, and the history that the checks read.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use fastrand::Rng;
use sitesheaf_engine::lock;
use sitesheaf_engine::seam::Clock;
use sitesheaf_engine::shared::Record;

use crate::clock::{FakeClock, ms};
use crate::plan::Plan;

/// One process, from its start to its end. A worker that is started again has a new one.
pub type Life = usize;

pub struct World {
    pub plan: Plan,
    pub clock: FakeClock,
    rng: Mutex<Rng>,
    history: Mutex<History>,
    pub faults: Mutex<Faults>,
}

/// Failures that wait for the next write or statement.
#[derive(Default)]
pub struct Faults {
    pub sink: bool,
    /// Whether the statement takes effect all the same.
    pub store: Option<bool>,
}

#[derive(Debug, Default, PartialEq)]
pub struct History {
    pub requests: Vec<Sent>,
    pub pauses: Vec<Pause>,
    /// When a process was frozen, or ended before the job did.
    pub outages: Vec<(Life, RangeInclusive<Duration>)>,
    /// The content that the sink holds for each URL.
    pub sink: BTreeMap<String, String>,
    /// The URL of each outcome that the sink was given.
    pub written: Vec<String>,
    /// Every result that was acknowledged.
    pub records: Vec<Record>,
    pub steps: u64,
}

#[derive(Debug, PartialEq)]
pub struct Sent {
    pub life: Life,
    pub url: String,
    pub at: Duration,
    /// The requests that its process had open, with this one.
    pub in_flight: usize,
    /// Whether the URL's true answer arrived in full.
    pub is_answered: bool,
}

/// A `Retry-After`, from when a worker heard it.
#[derive(Debug, PartialEq)]
pub struct Pause {
    pub life: Life,
    pub host: String,
    pub from: Duration,
    pub until: Duration,
}

impl World {
    pub fn new(plan: Plan) -> Arc<Self> {
        let rng = Mutex::new(Rng::with_seed(!plan.seed));
        let (clock, history, faults) = Default::default();
        Arc::new(Self { plan, clock, rng, history, faults })
    }

    pub fn history(&self) -> MutexGuard<'_, History> {
        lock(&self.history)
    }

    pub fn pick(&self, range: RangeInclusive<u64>) -> u64 {
        lock(&self.rng).u64(range)
    }

    pub async fn linger(&self, millis: RangeInclusive<u64>) {
        self.clock.sleep(ms(self.pick(millis))).await;
    }
}
