//! What the client remembers about each origin.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_lock::OnceCell;
use url::Url;

use crate::client::Turnstile;
use crate::robots::Robots;
use crate::throttle::Throttle;
use crate::{Failure, address, lock};

/// Idle origins are forgotten past this many, so a list of a million sites needs no more memory.
const REMEMBERED: usize = 20_000;
/// This many refusals in a row are the site's doing, and not that of a page or two.
const WAVE: u64 = 5;
/// A site that has served nothing for this long is not just limiting its rate.
const LONGEST_CLOSURE: Duration = Duration::from_secs(15);
/// The same for one that has turned away a wave of different pages, as a limit by the minute does.
const LONGEST_WINDOW: Duration = Duration::from_secs(65);
const FRESH: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(crate) struct Site {
    pub robots: OnceCell<Result<Robots, Failure>>,
    /// Held while waiting for a turn, so each site has one request in the queue for a slot.
    pub turnstile: Turnstile,
    pub throttle: Mutex<Throttle>,
    pub answers: Mutex<Answers>,
    /// The end of the latest wait that the site asked for, for those who are behind in the line.
    pub paused_until: Mutex<Duration>,
}

/// What a request says about a site's rate limit.
#[derive(Clone, Copy)]
pub(crate) enum Reception {
    Served,
    TooFast { is_first_try: bool },
    Failed,
}

/// How many requests a site has served, and how many it has turned away as too fast.
#[derive(Clone, Copy, Default)]
pub(crate) struct Answers {
    pub served: u64,
    too_fast: u64,
    /// When it last served one, and how many requests and pages it has turned away since.
    last_served: Option<Duration>,
    in_a_row: u64,
    pages_in_a_row: u64,
    /// Whether it has served again after a wave of refusals.
    has_reopened: bool,
    /// Whether it has served a wave of requests and then turned away a wave of pages.
    has_window: bool,
}

impl Answers {
    pub fn count(&mut self, reception: Reception, now: Duration) -> Self {
        match reception {
            Reception::Served => {
                self.has_reopened |= self.in_a_row >= WAVE;
                self.served += 1;
                (self.last_served, self.in_a_row, self.pages_in_a_row) = (Some(now), 0, 0);
            }
            Reception::TooFast { is_first_try } => {
                self.too_fast += 1;
                self.in_a_row += 1;
                self.pages_in_a_row += u64::from(is_first_try);
                self.has_window |= self.served.min(self.pages_in_a_row) >= WAVE;
            }
            Reception::Failed => {}
        }
        *self
    }

    /// Whether the site is limiting its rate, and so has nothing against the page that last saw `before`.
    pub fn is_limiting(&self, before: &Self, now: Duration) -> bool {
        let takes_turns = self.served > before.served && self.too_fast > before.too_fast + 1;
        let patience = if self.has_window { LONGEST_WINDOW } else { LONGEST_CLOSURE };
        let may_reopen = self.last_served.is_some_and(|at| now < at + patience);
        takes_turns || may_reopen && (self.has_reopened || self.in_a_row >= WAVE)
    }
}

#[derive(Default)]
pub(crate) struct Sites(Mutex<HashMap<String, (Arc<Site>, Duration)>>);

impl Sites {
    /// A client that serves many callers gives the time, and then starts afresh with an origin whose
    /// robots.txt is old or could not be had.
    pub fn of(&self, url: &Url, now: Option<Duration>) -> Arc<Site> {
        let origin = address::origin(url);
        let mut sites = lock(&self.0);
        if let Some((site, since)) = sites.get(origin)
            && now.is_none_or(|now| {
                now < *since + FRESH && site.robots.get().is_none_or(Result::is_ok)
            })
        {
            return site.clone();
        }
        if sites.len() >= REMEMBERED {
            sites.retain(|_, (site, _)| Arc::strong_count(site) > 1);
        }
        let site = Arc::<Site>::default();
        sites.insert(origin.into(), (site.clone(), now.unwrap_or_default()));
        site
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_by_the_minute_is_waited_out_and_a_page_that_is_always_refused_is_not() {
        let is_limiting = |served: u32, pages: u32, secs: u64| {
            let mut answers = Answers::default();
            let refusals = (0..32).map(|at| Reception::TooFast { is_first_try: at < pages });
            for reception in (0..served).map(|_| Reception::Served).chain(refusals) {
                answers.count(reception, Duration::ZERO);
            }
            answers.is_limiting(&answers, Duration::from_secs(secs))
        };
        assert!(is_limiting(60, 32, 60) && is_limiting(60, 2, 10));
        assert!(!is_limiting(60, 32, 70) && !is_limiting(60, 2, 20) && !is_limiting(1, 32, 20));
    }
}
