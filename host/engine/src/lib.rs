//! Sitesheaf's job loop, with no I/O of its own.
//!
//! A host supplies what stands behind the [`seam`]s. [`sources`] turns sitemaps and lists into URLs,
//! [`run`] takes each URL from the frontier to the sink, and both fetch through one [`Client`], which
//! owns robots.txt, pacing, retries and redirects.

pub mod address;
mod client;
pub mod coding;
mod cookies;
pub mod crawl;
mod credentials;
mod failure;
mod hosts;
mod pace;
pub mod page;
pub mod publish;
pub mod rank;
pub mod render;
pub mod robots;
mod run;
pub mod seam;
mod settings;
pub mod shared;
pub mod sources;
mod throttle;
mod visit;
mod wit;

pub use client::{Allowance, Budget, Client, Relayed, back_off};
pub use cookies::{CookieFileError, Cookies};
pub use credentials::{Credentials, Portable};
pub use failure::{Failure, Fatal, Verdict};
pub use pace::LocalPacer;
pub use run::{Ending, Pipeline, Work, run};
pub use settings::{FetchSettings, MAX_PAGE_BYTES, Selection};
pub use visit::{Outcome, Saved, fetch_page, probe};

/// Locks a mutex whose data is valid at every step, so a panic elsewhere need not spread.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
