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

/// How many requests a site has served, and how many it has turned away with 429.
#[derive(Clone, Copy, Default)]
pub(crate) struct Answers {
    pub served: u64,
    pub too_fast: u64,
}

impl Site {
    pub fn count(&self, served: bool, too_fast: bool) -> Answers {
        let mut answers = lock(&self.answers);
        answers.served += u64::from(served);
        answers.too_fast += u64::from(too_fast);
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
