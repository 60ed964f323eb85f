//! A request's time on the network, which leaves out its wait for memory.

use std::time::Duration;

use async_lock::Mutex;

use crate::seam::Clock;

pub(super) struct Stopwatch<'a> {
    clock: &'a dyn Clock,
    /// Locked while the watch stands still, and then moved on by as long.
    start: Mutex<Duration>,
}

impl<'a> Stopwatch<'a> {
    pub fn start(clock: &'a dyn Clock) -> Self {
        Self { clock, start: Mutex::new(clock.now()) }
    }

    pub async fn elapsed(&self) -> Duration {
        let start = *self.start.lock().await;
        self.clock.now().saturating_sub(start)
    }

    pub async fn stop_for(&self, wait: impl Future<Output = ()>) {
        let (mut start, since) = (self.start.lock().await, self.clock.now());
        wait.await;
        *start += self.clock.now() - since;
    }

    /// Resolves when the watch shows this much.
    pub async fn reach(&self, limit: Duration) {
        let mut left = limit;
        while !left.is_zero() {
            self.clock.sleep(left).await;
            left = limit.saturating_sub(self.elapsed().await);
        }
    }
}
