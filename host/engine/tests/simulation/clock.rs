//! Time that passes only when every worker is waiting.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use sitesheaf_engine::lock;
use sitesheaf_engine::seam::{BoxFuture, Clock};

/// The time since the Unix epoch at which every simulation begins.
pub const START: Duration = Duration::from_secs(1_800_000_000);

pub const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

#[derive(Clone, Default)]
pub struct FakeClock(Arc<Mutex<Timers>>);

#[derive(Default)]
struct Timers {
    elapsed: Duration,
    made: u64,
    waiting: BTreeMap<(Duration, u64), Waker>,
}

impl FakeClock {
    pub fn elapsed(&self) -> Duration {
        lock(&self.0).elapsed
    }

    /// Moves on to the next timer, and wakes it. Gives false if there is none.
    pub fn advance(&self) -> bool {
        let mut timers = lock(&self.0);
        let Some(((due, _), waker)) = timers.waiting.pop_first() else { return false };
        timers.elapsed = timers.elapsed.max(due);
        drop(timers);
        waker.wake();
        true
    }
}

impl Clock for FakeClock {
    fn now(&self) -> Duration {
        START + self.elapsed()
    }

    fn sleep(&self, length: Duration) -> BoxFuture<'static, ()> {
        let mut timers = lock(&self.0);
        timers.made += 1;
        let key = (timers.elapsed + length, timers.made);
        Box::pin(Sleep { clock: self.clone(), key, has_yielded: false })
    }
}

/// Even a sleep of no length yields once, so that it is a step at which a worker can crash.
struct Sleep {
    clock: FakeClock,
    key: (Duration, u64),
    has_yielded: bool,
}

impl Future for Sleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let has_yielded = std::mem::replace(&mut self.has_yielded, true);
        let mut timers = lock(&self.clock.0);
        if has_yielded && timers.elapsed >= self.key.0 {
            return Poll::Ready(());
        }
        let _replaced = timers.waiting.insert(self.key, context.waker().clone());
        drop(timers);
        Poll::Pending
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        let _waker = lock(&self.clock.0).waiting.remove(&self.key);
    }
}
