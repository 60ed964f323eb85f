//! A server's clock, as far as its replies have shown it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use sitesheaf_engine::shared::millis;

/// This machine's clock, moved no further than the replies demand. So machines that are set right
/// agree more closely than a server that tells only whole seconds could make them.
#[derive(Debug, Default)]
pub struct ServerClock {
    offset: AtomicI64,
    observed_at: AtomicU64,
}

impl ServerClock {
    /// Takes in that the server's clock showed `time` at most `doubt` ago.
    pub fn observe(&self, time: SystemTime, doubt: Duration) {
        let local = since_epoch(SystemTime::now());
        let least = since_epoch(time) as i64 - local as i64;
        let most = least + millis(doubt) as i64 + 1;
        self.offset.store(self.offset.load(Relaxed).clamp(least, most), Relaxed);
        self.observed_at.store(local, Relaxed);
    }

    /// Whether time has passed since the last observation, or this machine's clock has been set.
    pub fn is_stale(&self) -> bool {
        since_epoch(SystemTime::now()).abs_diff(self.observed_at.load(Relaxed)) > 1_000
    }

    /// Milliseconds since the Unix epoch.
    pub fn now(&self) -> u64 {
        since_epoch(SystemTime::now()).saturating_add_signed(self.offset.load(Relaxed))
    }
}

fn since_epoch(time: SystemTime) -> u64 {
    millis(time.duration_since(UNIX_EPOCH).unwrap_or_default())
}
