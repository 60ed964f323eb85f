//! A job's totals, as `summary.json` and `sheaf status` give them.

use std::collections::BTreeMap;

use rusqlite::Connection;
use serde::Serialize;
use sitesheaf_engine::Failure;

use super::ledger::CHANGES;
use crate::Job;
use crate::folder::state;

/// `selected` is the sum of `saved`, `failed`, `duplicates`, `delisted` and `pending`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub selected: u64,
    pub saved: u64,
    pub failed: u64,
    pub duplicates: u64,
    /// URLs of earlier runs that the sources no longer list.
    pub delisted: u64,
    pub pending: u64,
    /// Sitemaps, feeds and lists that could not be read to their end.
    pub unread_sitemaps: usize,
    pub html_bytes: u64,
    pub markdown_bytes: u64,
    pub concurrency: usize,
    /// Over all runs that were not killed.
    pub elapsed_secs: f64,
    pub failures_by_reason: BTreeMap<String, u64>,
    /// Each kind of trap that a crawl met on a site, with an example.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub traps: Vec<String>,
    /// When tracking changes, how many pages are `new`, `changed` and `removed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<BTreeMap<String, u64>>,
    /// Whether this run was asked to stop before the end.
    #[serde(skip)]
    pub stopped: bool,
}

impl Summary {
    pub(in crate::folder) fn read(db: &Connection, job: &Job) -> rusqlite::Result<Self> {
        let mut failures_by_reason = BTreeMap::<String, u64>::new();
        for error in db
            .prepare("SELECT error FROM failures")?
            .query_map([], |row| row.get::<_, String>(0))?
        {
            *failures_by_reason.entry(Failure::reason_of(&error?).into()).or_default() += 1;
        }
        let duplicates = failures_by_reason.remove(Failure::DUPLICATE).unwrap_or(0);
        let delisted = failures_by_reason.remove(&Failure::Delisted.to_string()).unwrap_or(0);
        let failed = failures_by_reason.values().sum();
        let selected = state::selected(db)?;
        let totals = "SELECT count(*), total(html_bytes), total(markdown_bytes) FROM saved
            WHERE due = 0 OR number IN (SELECT number FROM urls WHERE NOT wanted)";
        let (saved, html_bytes, markdown_bytes): (i64, f64, f64) =
            db.query_row(totals, [], |row| row.try_into())?;
        let mut traps = db.prepare("SELECT kind || ', such as ' || example FROM traps")?;
        Ok(Self {
            selected,
            saved: saved as u64,
            failed,
            duplicates,
            delisted,
            pending: selected.saturating_sub(saved as u64 + failed + duplicates + delisted),
            unread_sitemaps: job.record.unread_sitemaps,
            html_bytes: html_bytes as u64,
            markdown_bytes: markdown_bytes as u64,
            concurrency: job.fetch.concurrency,
            elapsed_secs: job.record.elapsed_ms as f64 / 1000.0,
            failures_by_reason,
            traps: traps.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?,
            changes: job.track_changes.then(|| count_changes(db)).transpose()?,
            stopped: false,
        })
    }
}

fn count_changes(db: &Connection) -> rusqlite::Result<BTreeMap<String, u64>> {
    let count = |kind: &str| {
        state::count(db, &format!("SELECT count(*) FROM ({CHANGES}) WHERE change = '{kind}'"))
    };
    ["new", "changed", "removed"].into_iter().map(|kind| Ok((kind.into(), count(kind)?))).collect()
}
