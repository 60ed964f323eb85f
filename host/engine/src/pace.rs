//! The pacer of a job that runs in one process.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;

use crate::lock;
use crate::seam::{Clock, Pacer};

pub struct LocalPacer {
    clock: Arc<dyn Clock>,
    hosts: Mutex<HashMap<String, Pace>>,
}

#[derive(Default)]
struct Pace {
    last_turn: Duration,
    paused_until: Duration,
}

impl LocalPacer {
    pub fn new(clock: Arc<dyn Clock>) -> Self {
        Self { clock, hosts: Mutex::default() }
    }
}

#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
impl Pacer for LocalPacer {
    async fn claim(&self, host: &str, gap: Duration) -> Duration {
        let now = self.clock.now();
        let mut hosts = lock(&self.hosts);
        let Some(pace) = hosts.get_mut(host) else {
            hosts.insert(host.into(), Pace { last_turn: now, ..Pace::default() });
            return Duration::ZERO;
        };
        let wait = pace.last_turn.saturating_add(gap).max(pace.paused_until).saturating_sub(now);
        if wait.is_zero() {
            pace.last_turn = now;
        }
        wait
    }

    async fn pause(&self, host: &str, length: Duration) {
        let mut hosts = lock(&self.hosts);
        let pace = hosts.entry(host.into()).or_default();
        pace.paused_until = pace.paused_until.max(self.clock.now().saturating_add(length));
    }
}
