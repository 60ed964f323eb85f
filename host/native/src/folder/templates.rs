//! Each host's template: learning it once, and keeping it.
//!
//! Nothing waits for a template. A page that comes before it is saved whole, with a note of its
//! blocks, and its file is cut once the template is frozen. So a slow page holds up no other, a stop
//! loses nothing, and the end result does not depend on timing.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension};
use sitesheaf_engine::page::Block;
use sitesheaf_engine::publish::front_matter;
use sitesheaf_engine::publish::template::{MIN_SAMPLE, SAMPLE, Template};
use sitesheaf_engine::{Fatal, address};

use super::files::Files;
use super::graph::Graph;
use super::pages::digest;
use super::state::{Json, Sql, execute};
use super::views::relink;

/// A crawl that is not breadth-first may come to its sample last. It waits for this many pages.
const MOST_UNCUT: i64 = 2_000;

pub fn frozen(db: &Connection, host: &str) -> rusqlite::Result<Option<Template>> {
    let mut query = db.prepare_cached("SELECT hashes FROM templates WHERE host = ?")?;
    Ok(query.query_row([host], |row| row.get(0)).optional()?.map(|Json(template)| template))
}

pub fn note_uncut(db: &Connection, host: &str, number: i64, blocks: &[Block]) -> Result<(), Fatal> {
    execute(db, "REPLACE INTO uncut VALUES (?, ?, ?, 1)", (number, host, Json(blocks)))
}

/// Freezes a host's template if its sample is settled: its first saved pages, with no earlier URL
/// still open.
pub fn settle(
    db: &Connection,
    files: &Files,
    host: &str,
    first_open: Option<i64>,
) -> Result<(), Fatal> {
    let query = "SELECT number FROM uncut WHERE host = ? AND number < ? ORDER BY number LIMIT ?";
    let mut query = db.prepare_cached(query).sql()?;
    let rows =
        query.query_map((host, first_open.unwrap_or(i64::MAX), SAMPLE as i64), |row| row.get(0));
    let sample: Vec<i64> = rows.and_then(Iterator::collect).sql()?;
    match (sample.len(), first_open) {
        (SAMPLE, _) | (MIN_SAMPLE.., None) => freeze(db, files, host, &sample),
        // Too few for now, but resuming may mend failures or raise a limit.
        (1.., None) => execute(db, "UPDATE uncut SET waits = 0 WHERE host = ?", [host]),
        _ => Ok(()),
    }
}

/// A crawl's numbers depend on timing, so its samples follow the links instead.
pub fn settle_crawl(db: &Connection, files: &Files, finished: bool) -> Result<(), Fatal> {
    let mut samples: HashMap<_, _> =
        hosts_with(db, SAMPLE as i64)?.into_iter().map(|host| (host, Vec::new())).collect();
    let mut unfilled = samples.len();
    let query = "SELECT number, number IN (SELECT number FROM uncut) FROM urls
        WHERE url = ? AND wanted AND NOT EXISTS (SELECT 1 FROM open WHERE open.number = urls.number)";
    let mut settled = db.prepare_cached(query).sql()?;
    let walked = Graph::walk(db, |url| {
        let Some((number, is_uncut)) = settled.query_row([url], |row| row.try_into()).optional()?
        else {
            return Ok(finished);
        };
        if let Some(sample) =
            samples.get_mut(address::host(url)).filter(|it| is_uncut && it.len() < SAMPLE)
        {
            sample.push(number);
            unfilled -= usize::from(sample.len() == SAMPLE);
        }
        Ok(unfilled > 0)
    });
    walked.sql()?;
    for (host, sample) in samples.iter().filter(|(_, sample)| sample.len() == SAMPLE) {
        freeze(db, files, host, sample)?;
    }
    hosts_with(db, MOST_UNCUT)?.iter().try_for_each(|host| settle(db, files, host, None))
}

/// Once every URL has its result.
pub fn settle_rest(db: &Connection, files: &Files) -> Result<(), Fatal> {
    hosts_with(db, 1)?.iter().try_for_each(|host| settle(db, files, host, None))
}

fn hosts_with(db: &Connection, uncut_pages: i64) -> Result<Vec<String>, Fatal> {
    let mut query =
        db.prepare_cached("SELECT host FROM uncut GROUP BY host HAVING count(*) >= ?").sql()?;
    query.query_map([uncut_pages], |row| row.get(0)).and_then(Iterator::collect).sql()
}

fn freeze(db: &Connection, files: &Files, host: &str, sample: &[i64]) -> Result<(), Fatal> {
    let mut blocks = db.prepare_cached("SELECT blocks FROM uncut WHERE number = ?").sql()?;
    let mut blocks_of =
        |number| blocks.query_row([number], |row| row.get(0)).map(|Json(blocks)| blocks).sql();
    let template =
        Template::learn(&sample.iter().map(|it| blocks_of(*it)).collect::<Result<Vec<_>, _>>()?);
    if !template.is_empty() {
        let mut uncut = db
            .prepare_cached(
                "SELECT number, file FROM uncut JOIN pages USING (number) WHERE host = ?",
            )
            .sql()?;
        for row in uncut.query_map([host], |row| <(i64, String)>::try_from(row)).sql()? {
            let (number, name) = row.sql()?;
            cut_file(db, files, &template, (number, &name), &blocks_of(number)?)?;
        }
    }
    execute(db, "INSERT INTO templates VALUES (?, ?)", (host, Json(&template)))?;
    execute(db, "DELETE FROM uncut WHERE host = ?", [host])
}

/// A file of another length was cut by a run that was then killed, or is the user's work.
fn cut_file(
    db: &Connection,
    files: &Files,
    template: &Template,
    (number, name): (i64, &str),
    blocks: &[Block],
) -> Result<(), Fatal> {
    let Some(file) = files.read(name)? else { return Ok(()) };
    let (front, content) = front_matter::split(&file);
    let content = &*relink::absolute(db, name, content)?;
    let is_whole = blocks.last().is_some_and(|last| last.end as usize == content.len());
    let cut = if is_whole { template.cut(content, blocks) } else { content.into() };
    if cut != content {
        files.write(name, &[front, &cut].concat())?;
    }
    let row = ((front.len() + cut.len()) as i64, digest(&cut), number);
    execute(db, "UPDATE pages SET markdown_bytes = ?, digest = ? WHERE number = ?", row)
}
