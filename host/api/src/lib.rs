//! Sitesheaf's HTTP API: Firecrawl's v2 routes and some of our own, with no I/O of its own.
//!
//! A host builds an [`Api`] from the engine's seams, passes each request's head to [`Api::screen`],
//! and then the whole request to [`Api::handle`]. Each route is also a typed method.

// Seams are shared through `Arc` on every target, and WASI has one thread.
#![cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]

mod actions;
mod changes;
mod document;
mod error;
mod guard;
mod jobs;
mod map;
mod openapi;
mod order;
mod routes;
mod scrape;
mod tools;
pub mod types;
pub mod web;

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use async_lock::{Mutex, Semaphore};
use sitesheaf_engine::Client;
use sitesheaf_engine::seam::{Fetcher, Movable, Parser, Sharable};
use sitesheaf_engine::shared::JobStore;

pub use self::error::ApiError;
pub use self::routes::RouteName;

/// What the operator decides, beside the client's own settings.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The bearer key. Without one, only a loopback host's own pages and programs are served.
    pub key: Option<String>,
    pub limits: Limits,
    /// For a host that cannot work in the background. It also serves nobody without a key.
    pub slices: Option<Slices>,
    /// For hosts that may meet in one store by chance: the settings that decide what is
    /// fetched, and how. A host works only on jobs that were started or resumed under its own.
    pub operator: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Limits {
    pub body_bytes: usize,
    pub pages_a_job: u64,
    pub jobs_at_once: usize,
    /// Requests that fetch or parse.
    pub requests_at_once: usize,
    /// How long a job is kept after its last result.
    pub keep: Duration,
    /// The most of a job's results in one answer.
    pub answer_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            body_bytes: 32 << 20,
            pages_a_job: 100_000,
            jobs_at_once: 16,
            requests_at_once: 1024,
            keep: Duration::from_secs(24 * 60 * 60),
            answer_bytes: 10 << 20,
        }
    }
}

/// Status polls and `/sheaf/advance` each take a job a little further.
#[derive(Clone, Copy, Debug)]
pub struct Slices {
    /// A slice starts no page after this long.
    pub starts_within: Duration,
    /// Any request's work ends after this long.
    pub ends_within: Duration,
}

/// Hears that a job has become ready to work on.
pub trait Foreman: Movable + Sharable {
    fn job_is_ready(&self);
}

/// What a host supplies.
pub struct Parts {
    /// Each caller gets a fork of it.
    pub client: Client,
    pub parser: Arc<dyn Parser>,
    pub store: Arc<dyn JobStore>,
    /// A fetcher that verifies no certificate, if the operator lets callers ask for that.
    pub unverified: Option<Arc<dyn Fetcher>>,
    pub foreman: Option<Arc<dyn Foreman>>,
}

pub struct Api {
    config: Config,
    parts: Parts,
    places: Semaphore,
    /// Held from counting the running jobs until there is one more.
    starting: Mutex<()>,
}

impl Api {
    pub fn new(config: Config, parts: Parts) -> Self {
        let places = Semaphore::new(config.limits.requests_at_once);
        Self { config, parts, places, starting: Mutex::new(()) }
    }

    pub fn limits(&self) -> &Limits {
        &self.config.limits
    }

    fn now(&self) -> Duration {
        self.parts.client.network().clock.now()
    }
}

/// RFC 3339, from milliseconds since the epoch.
fn timestamp(millis: u64) -> String {
    const LAST: u64 = 253_402_300_799_000;
    humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(millis.min(LAST)))
        .to_string()
}
