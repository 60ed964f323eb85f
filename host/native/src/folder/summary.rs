//! A job's totals, as `summary.json` and `sheaf status` give them.

use std::collections::BTreeMap;

use rusqlite::Connection;
use serde::Serialize;
use sitesheaf_engine::Failure;

use super::state;
use crate::Job;

/// `selected` is the sum of `saved`, `failed`, `duplicates` and `pending`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub selected: u64,
    pub saved: u64,
    pub failed: u64,
    pub duplicates: u64,
    pub pending: u64,
    /// Sitemaps, feeds and lists that could not be read to their end.
    pub unread_sitemaps: usize,
    pub html_bytes: u64,
    pub markdown_bytes: u64,
    pub concurrency: usize,
    /// Over all runs that were not killed.
    pub elapsed_secs: f64,
    pub failures_by_reason: BTreeMap<String, u64>,
    /// Whether this run was asked to stop before the end.
    #[serde(skip)]
    pub stopped: bool,
}

impl Summary {
    pub(super) fn read(db: &Connection, job: &Job) -> rusqlite::Result<Self> {
        let mut failures_by_reason = BTreeMap::<String, u64>::new();
        let mut query = db.prepare("SELECT error FROM failures")?;
        for error in query.query_map([], |row| row.get::<_, String>(0))? {
            *failures_by_reason.entry(Failure::reason_of(&error?).into()).or_default() += 1;
        }
        let duplicates = failures_by_reason.remove(Failure::DUPLICATE).unwrap_or(0);
        let failed = failures_by_reason.values().sum();
        let selected = state::selected(db)?;
        let total = |of| state::count(db, &format!("SELECT coalesce(sum({of}), 0) FROM pages"));
        let saved = total("1")?;
        Ok(Self {
            selected,
            saved,
            failed,
            duplicates,
            pending: selected.saturating_sub(saved + failed + duplicates),
            unread_sitemaps: job.record.unread_sitemaps,
            html_bytes: total("html_bytes")?,
            markdown_bytes: total("markdown_bytes")?,
            concurrency: job.fetch.concurrency,
            elapsed_secs: job.record.elapsed_ms as f64 / 1000.0,
            failures_by_reason,
            stopped: false,
        })
    }
}
