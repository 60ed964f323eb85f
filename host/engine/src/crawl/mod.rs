//! The rules of a crawl: where it may go, in what order, and where it must give up.
//! A frontier applies them to the links of each page that it acknowledges.

mod calendar;
mod collapse;
mod repetition;
mod scope;
mod traps;

use serde::{Deserialize, Serialize};

pub use self::collapse::has_collapsed;
pub use self::scope::{Scope, file_ending};
pub use self::traps::{Judge, Trap, Traps};
use crate::page::Link;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Crawl {
    /// Links on the shortest path from a seed.
    pub max_depth: Option<u32>,
    /// Saved pages.
    pub max_pages: Option<u64>,
    pub bounds: Bounds,
    pub strategy: Strategy,
    pub keywords: Vec<String>,
}

/// Which links are followed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bounds {
    /// Regular expressions, searched for in the whole URL.
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    /// Hosts to crawl besides the seeds'. `*.example.com` covers subdomains, and `*` every host.
    pub sites: Vec<String>,
    pub follow_traps: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    #[default]
    Bfs,
    Dfs,
    #[serde(alias = "bestfirst", alias = "best_first")]
    BestFirst,
}

impl Crawl {
    /// How many keywords a link has in its URL, and how many in its text.
    pub fn score(&self, link: &Link) -> u32 {
        if self.strategy != Strategy::BestFirst {
            return 0;
        }
        let url = percent_encoding::percent_decode_str(&link.url).decode_utf8_lossy();
        let places = [url.to_lowercase(), link.text.to_lowercase()];
        let hits = |keyword: String| places.iter().filter(|place| place.contains(&keyword)).count();
        self.keywords.iter().map(|keyword| hits(keyword.to_lowercase()) as u32).sum()
    }

    /// The lowest rank is fetched first, and among equals the one found first.
    pub fn rank(&self, depth: u32, score: u32) -> i64 {
        match self.strategy {
            Strategy::Dfs => -i64::from(depth),
            Strategy::Bfs | Strategy::BestFirst => i64::from(depth) - (i64::from(score) << 32),
        }
    }
}
