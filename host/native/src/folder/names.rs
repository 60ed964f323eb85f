//! Which file each URL gets.

use rusqlite::{Connection, Result};
use sitesheaf_engine::address;
use sitesheaf_engine::publish::paths;
use url::Url;

use crate::{Job, Layout};

pub fn of(db: &Connection, job: &Job, number: i64) -> Result<String> {
    match job.output.layout {
        Layout::Flat => Ok(format!("{number:05}.md")),
        Layout::Tree => db
            .prepare_cached("SELECT file FROM tree WHERE number = ?")?
            .query_row([number], |row| row.get(0)),
    }
}

/// The host of every selected URL or seed, if they have just one.
pub fn only_host(db: &Connection) -> Result<Option<String>> {
    let mut query = db.prepare("SELECT url FROM urls UNION ALL SELECT url FROM found")?;
    let mut only = None;
    for url in query.query_map([], |row| row.get::<_, Url>(0))? {
        let url = url?;
        if only.get_or_insert_with(|| address::host(&url).to_owned()) != address::host(&url) {
            return Ok(None);
        }
    }
    Ok(only)
}

/// Names the URLs that were added since the last call. Going in their order, and not in the order
/// of their fetches, settles a clash the same way in every run.
pub fn assign(db: &Connection, job: &Job) -> Result<()> {
    if job.output.layout == Layout::Flat {
        return Ok(());
    }
    let mut unnamed = db.prepare_cached(
        "SELECT number, url FROM urls WHERE number > (SELECT coalesce(max(number), 0) FROM tree) ORDER BY number",
    )?;
    let mut insert = db.prepare_cached("INSERT OR IGNORE INTO tree VALUES (?, ?, ?)")?;
    for row in unnamed.query_map([], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, Url>(1)?)))? {
        let (number, url) = row?;
        for name in paths::candidates(&url, job.record.root_host.as_deref()) {
            if insert.execute((number, &name, paths::fold(&name)))? == 1 {
                break;
            }
        }
    }
    Ok(())
}
