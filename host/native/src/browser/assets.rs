//! The scripts and style sheets that a site's pages share, so that each is asked for once.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use http::StatusCode;
use http::header::{CACHE_CONTROL, SET_COOKIE};
use sitesheaf_engine::{Relayed, lock};
use url::Url;

use super::requests::text;

const KEPT_BYTES: usize = 64 << 20;
const KEPT_TIME: Duration = Duration::from_secs(300);

/// By client and URL.
#[derive(Default)]
pub struct Assets(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    answers: HashMap<(u64, Url), (Relayed, Instant)>,
    bytes: usize,
}

impl Assets {
    pub fn get(&self, key: &(u64, Url)) -> Option<Relayed> {
        lock(&self.0)
            .answers
            .get(key)
            .filter(|(_, since)| since.elapsed() < KEPT_TIME)
            .map(|(it, _)| it.clone())
    }

    pub fn offer(&self, key: (u64, Url), answer: &Relayed) {
        let rules = text(&answer.headers, CACHE_CONTROL);
        let is_personal =
            ["no-store", "no-cache", "max-age=0"].iter().any(|rule| rules.contains(rule));
        if answer.status == StatusCode::OK
            && !is_personal
            && !answer.headers.contains_key(SET_COOKIE)
        {
            let mut kept = lock(&self.0);
            if kept.bytes + answer.body.len() > KEPT_BYTES {
                *kept = Kept::default();
            }
            kept.bytes += answer.body.len() + 4096;
            kept.answers.insert(key, (answer.clone(), Instant::now()));
        }
    }
}
