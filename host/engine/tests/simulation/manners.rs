//! Checks on the requests: what the sites would have seen.

use std::collections::HashMap;
use std::time::Duration;

use crate::clock::ms;
use crate::plan::{Mode, Plan};
use crate::store::ONE_WAY_MS;
use crate::web::{Robots, host_of};
use crate::world::{History, Life, Sent};

/// A process that is stopped gives up its requests, and then makes a few calls to the store.
const WINDING_UP: Duration = ms(12 * ONE_WAY_MS);

pub fn check(plan: &Plan, history: &History) {
    let manners = Manners { plan, history };
    history.requests.iter().for_each(|request| manners.is_allowed(request));
    manners.rates_are_kept();
    manners.pauses_are_kept();
}

struct Manners<'a> {
    plan: &'a Plan,
    history: &'a History,
}

impl Manners<'_> {
    fn is_allowed(&self, request: &Sent) {
        let Self { plan, .. } = self;
        assert!(
            request.in_flight <= plan.settings.concurrency,
            "over the concurrency: {request:?}"
        );
        assert!(plan.in_scope(&request.url), "out of scope: {request:?}");
        let is_allowed = is_for_robots(request) || plan.web.ban(&request.url).is_none();
        assert!(is_allowed, "against robots.txt: {request:?}");
    }

    /// A worker cannot know the `Crawl-delay` when it asks for robots.txt.
    fn rates_are_kept(&self) {
        let (mut last_request, mut last_page) = (HashMap::new(), HashMap::new());
        for request in self.punctual_requests() {
            let host = host_of(&request.url);
            let keep = |gap, last: Option<&Sent>| {
                let Some(last) = last.filter(|it| self.share_pacer(it.life, request.life)) else {
                    return;
                };
                let is_kept = request.at + self.slack() >= last.at + gap;
                assert!(is_kept, "under {gap:?} apart: {last:?} and {request:?}");
            };
            keep(ms(self.plan.settings.delay_ms), last_request.insert(host, request));
            if let Robots::Rules { crawl_delay } = self.plan.web.hosts[host].robots
                && !is_for_robots(request)
            {
                keep(crawl_delay, last_page.insert(host, request));
            }
        }
    }

    fn pauses_are_kept(&self) {
        for pause in self.history.pauses.iter().filter(|it| !self.is_upset(it.life, it.from)) {
            let early = self.punctual_requests().find(|request| {
                host_of(&request.url) == pause.host
                    && self.share_pacer(pause.life, request.life)
                    && request.at > pause.from + self.slack()
                    && request.at + self.slack() < pause.until
            });
            assert!(early.is_none(), "during {pause:?}: {early:?}");
        }
    }

    /// A process that freezes between its turn and its request sends that request late.
    fn punctual_requests(&self) -> impl Iterator<Item = &Sent> {
        self.history.requests.iter().filter(|it| !self.is_upset(it.life, it.at))
    }

    /// Whether an outage may have come between this moment and the pacer.
    fn is_upset(&self, life: Life, at: Duration) -> bool {
        let is_near = |edge: &Duration| edge.abs_diff(at) <= WINDING_UP;
        let mut outages = self.history.outages.iter().filter(|(whose, _)| *whose == life);
        outages.any(|(_, span)| is_near(span.start()) || is_near(span.end()))
    }

    fn share_pacer(&self, one: Life, other: Life) -> bool {
        one == other || self.plan.mode != Mode::Local
    }

    /// A shared pacer's word is as old as a round trip to the store, and counts whole milliseconds.
    fn slack(&self) -> Duration {
        if self.plan.mode == Mode::Local { Duration::ZERO } else { ms(2 * ONE_WAY_MS) }
    }
}

fn is_for_robots(request: &Sent) -> bool {
    request.url.ends_with("/robots.txt")
}
