//! What one simulation is to do, and what is to go wrong in it.

use std::time::Duration;

use fastrand::Rng;
use sitesheaf_engine::FetchSettings;
use sitesheaf_engine::crawl::{Bounds, Crawl, Strategy};

use crate::clock::ms;
use crate::web::{Web, host_of};

#[derive(Clone, Debug)]
pub struct Plan {
    pub seed: u64,
    pub web: Web,
    /// A list's URLs, or a crawl's seed.
    pub listed: Vec<String>,
    pub crawl: Option<Crawl>,
    pub settings: FetchSettings,
    pub mode: Mode,
    pub lease: Duration,
    /// Makes each shift a slice of this length, as at the edge.
    pub slice: Option<Duration>,
    /// How long the first process is on its own.
    pub head_start: Duration,
    /// Of a hundred requests, how many go wrong.
    pub network_faults: u8,
    /// What befalls whichever worker takes each of these steps.
    pub mishaps: Vec<(u64, Mishap)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// The job loop itself, with a `LocalPacer`, on a list in memory.
    Local,
    /// Shifts on the SQL store, which is also their pacer.
    Shared { workers: usize },
}

#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    Crash,
    /// It is asked to stop, and may tidy up.
    Stop,
    Freeze(Duration),
    /// The next write to the sink stores only half of its pages.
    SinkFails,
    /// The next statement fails, before or after it takes effect.
    StoreFails {
        takes_effect: bool,
    },
}

impl Plan {
    /// A list with the default settings, in which nothing goes wrong.
    pub fn calm(web: Web, listed: Vec<String>, mode: Mode) -> Self {
        Self {
            seed: 0,
            web,
            listed,
            crawl: None,
            settings: FetchSettings::default(),
            mode,
            lease: ms(15_000),
            slice: None,
            head_start: Duration::ZERO,
            network_faults: 0,
            mishaps: Vec::new(),
        }
    }

    pub fn random(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let size = rng.usize(2..50);
        let (web, mut listed) = Web::random(rng, size);
        let shared = Mode::Shared { workers: rng.usize(1..=3) };
        let mode = if rng.u8(..4) == 0 { Mode::Local } else { shared };
        let crawl = (mode != Mode::Local && rng.u8(..3) > 0).then(|| random_crawl(rng));
        if crawl.is_some() {
            listed.truncate(1);
        } else {
            listed.retain(|url| url.ends_with("p0") || rng.u8(..5) > 0);
            rng.shuffle(&mut listed);
        }
        let settings = FetchSettings {
            concurrency: [1, 2, 4, 8, 32][rng.usize(..5)],
            delay_ms: [0, 0, 30, 120][rng.usize(..4)],
            timeout_ms: 3_000,
            retries: rng.u32(..=3),
            autothrottle: rng.u8(..8) == 0,
            autothrottle_max_ms: 500,
            ..FetchSettings::default()
        };
        let mishap_count = if rng.u8(..3) == 0 { 0 } else { rng.usize(1..=6) };
        let mishap = |_| (rng.u64(..size as u64 * 20), random_mishap(rng));
        Self {
            seed,
            crawl,
            settings,
            lease: ms(1_500),
            mishaps: (0..mishap_count).map(mishap).collect(),
            network_faults: [0, 5, 15, 30][rng.usize(..4)],
            slice: (rng.u8(..5) == 0).then(|| ms(rng.u64(..500))),
            ..Self::calm(web, listed, mode)
        }
    }

    pub fn in_scope(&self, url: &str) -> bool {
        self.crawl.as_ref().is_none_or(|crawl| {
            !crawl.bounds.sites.is_empty() || host_of(url) == host_of(&self.listed[0])
        })
    }
}

fn random_crawl(rng: &mut Rng) -> Crawl {
    let sites = if rng.bool() { vec!["*.test".into()] } else { Vec::new() };
    Crawl {
        max_depth: rng.bool().then(|| rng.u32(..5)),
        max_pages: rng.bool().then(|| rng.u64(1..15)),
        bounds: Bounds { sites, ..Bounds::default() },
        strategy: [Strategy::Bfs, Strategy::Dfs, Strategy::BestFirst][rng.usize(..3)],
        keywords: vec!["p1".into()],
    }
}

fn random_mishap(rng: &mut Rng) -> Mishap {
    match rng.u8(..6) {
        0 => Mishap::Crash,
        1 => Mishap::Stop,
        2 => Mishap::SinkFails,
        3 => Mishap::StoreFails { takes_effect: rng.bool() },
        _ => Mishap::Freeze(ms(rng.u64(100..5_000))),
    }
}
