//! A host's delay under `--autothrottle`: it follows the latency, doubles on a block, and recovers.

use std::time::Duration;

const FIRST_DELAY: Duration = Duration::from_millis(250);
const LEAST_AFTER_BLOCK: Duration = Duration::from_millis(10);
/// Each success in a row closes this much more of the gap to the latency than the one before, up to
/// half. So the delay stays for a while near what a block taught, and still comes down from any height.
const RECOVERY_STEP: f64 = 0.015;

pub(crate) struct Throttle {
    delay: Duration,
    successes: u32,
    last_doubled: Duration,
}

impl Default for Throttle {
    fn default() -> Self {
        Self { delay: FIRST_DELAY, successes: 20, last_doubled: Duration::ZERO }
    }
}

impl Throttle {
    pub fn delay(&self, cap: Duration) -> Duration {
        self.delay.min(cap)
    }

    pub fn succeeded(&mut self, latency: Duration) {
        self.successes = self.successes.saturating_add(1);
        self.delay = match self.delay.checked_sub(latency) {
            Some(excess) => {
                self.delay - excess.mul_f64((f64::from(self.successes) * RECOVERY_STEP).min(0.5))
            }
            None => (self.delay + latency) / 2,
        };
    }

    /// Requests that were already in flight tell of the old delay, and do not double it again.
    pub fn blocked(&mut self, sent: Duration, now: Duration, floor: Duration, cap: Duration) {
        if sent >= self.last_doubled {
            self.delay = (self.delay.max(floor) * 2).max(LEAST_AFTER_BLOCK).min(cap);
            (self.successes, self.last_doubled) = (0, now);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_delay_follows_latency_doubles_to_the_cap_and_recovers() {
        let ms = Duration::from_millis;
        let mut throttle = Throttle::default();
        (0..40).for_each(|_| throttle.succeeded(ms(400)));
        assert_eq!(throttle.delay(ms(3000)).as_millis(), 399);
        throttle.blocked(ms(1), ms(5), ms(0), ms(3000));
        throttle.blocked(ms(2), ms(6), ms(0), ms(3000));
        assert_eq!(throttle.delay(ms(3000)).as_millis(), 799);
        (10..20).for_each(|at| throttle.blocked(ms(at), ms(at), ms(0), ms(3000)));
        assert_eq!(throttle.delay(ms(9000)), ms(3000));
        (0..40).for_each(|_| throttle.succeeded(ms(20)));
        assert_eq!(throttle.delay(ms(3000)).as_millis(), 20);
    }
}
