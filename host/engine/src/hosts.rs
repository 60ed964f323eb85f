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

/// How many requests a site has served, and how many it has turned away as too fast.
#[derive(Clone, Copy, Default)]
pub(crate) struct Answers {
    pub served: u64,
    pub too_fast: u64,
    /// When it last served one, and how many it has turned away since.
    last_served: Option<Duration>,
    in_a_row: u64,
    /// Whether it has served again after a wave of refusals.
    has_reopened: bool,
}

impl Answers {
    /// Whether the site is limiting its rate, and so has nothing against the page that last saw `before`.
    pub fn is_limiting(&self, before: &Self, now: Duration) -> bool {
        let takes_turns = self.served > before.served && self.too_fast > before.too_fast + 1;
        let may_reopen = self.last_served.is_some_and(|at| now < at + LONGEST_CLOSURE);
        takes_turns || may_reopen && (self.has_reopened || self.in_a_row >= WAVE)
    }
}

impl Site {
    pub fn count(&self, served: bool, too_fast: bool, now: Duration) -> Answers {
        let mut answers = lock(&self.answers);
        if served {
            answers.has_reopened |= answers.in_a_row >= WAVE;
            (answers.served, answers.last_served, answers.in_a_row) =
                (answers.served + 1, Some(now), 0);
        } else if too_fast {
            (answers.too_fast, answers.in_a_row) = (answers.too_fast + 1, answers.in_a_row + 1);
        }
        *answers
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
