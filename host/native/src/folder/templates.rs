//! Each host's template: learning it once, and keeping it.
//!
//! Nothing waits for a template. A page that comes before it is saved whole, with a note of its
//! blocks, and its file is cut once the template is frozen. So a slow page holds up no other, a stop
//! loses nothing, and the end result does not depend on timing.

use rusqlite::{Connection, OptionalExtension};
use sitesheaf_engine::Fatal;
use sitesheaf_engine::page::Block;
use sitesheaf_engine::publish::front_matter;
use sitesheaf_engine::publish::template::{SAMPLE, Template};

use super::files::Files;
use super::state::{Json, Sql};

pub fn frozen(db: &Connection, host: &str) -> rusqlite::Result<Option<Template>> {
    let mut query = db.prepare_cached("SELECT hashes FROM templates WHERE host = ?")?;
    Ok(query.query_row([host], |row| row.get(0)).optional()?.map(|Json(template)| template))
}

pub fn note_uncut(
    db: &Connection,
    host: &str,
    number: i64,
    blocks: &[Block],
) -> rusqlite::Result<()> {
    db.prepare_cached("REPLACE INTO uncut VALUES (?, ?, ?)")?
        .execute((number, host, Json(blocks)))
        .map(drop)
}

/// Freezes a host's template if its sample is settled: its first saved pages, with no earlier URL
/// still open.
pub fn settle(
    db: &Connection,
    files: &Files,
    host: &str,
    first_open: Option<i64>,
) -> Result<(), Fatal> {
    let sample = || {
        let mut query = db.prepare_cached(
            "SELECT number FROM uncut JOIN pages USING (number) WHERE host = ? AND number < ? ORDER BY number LIMIT ?",
        )?;
        let rows = query
            .query_map((host, first_open.unwrap_or(i64::MAX), SAMPLE as i64), |row| row.get(0))?;
        rows.collect::<Result<Vec<i64>, _>>()
    };
    let sample = sample().sql()?;
    if sample.len() == SAMPLE || first_open.is_none() && !sample.is_empty() {
        freeze(db, files, host, &sample)?;
    }
    Ok(())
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
        for row in
            uncut.query_map([host], |row| Ok((row.get(0)?, row.get::<_, String>(1)?))).sql()?
        {
            let (number, name) = row.sql()?;
            cut_file(db, files, &template, (number, &name), &blocks_of(number)?)?;
        }
    }
    db.prepare_cached("INSERT INTO templates VALUES (?, ?)")
        .and_then(|mut it| it.execute((host, Json(&template))))
        .sql()?;
    db.prepare_cached("DELETE FROM uncut WHERE host = ?")
        .and_then(|mut it| it.execute([host]))
        .sql()
        .map(drop)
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
    let is_whole = blocks.last().is_some_and(|last| last.end as usize == content.len());
    let cut = if is_whole { template.cut(content, blocks) } else { content.into() };
    if cut != content {
        files.write(name, &[front, &cut].concat())?;
    }
    let mut update =
        db.prepare_cached("UPDATE pages SET markdown_bytes = ? WHERE number = ?").sql()?;
    update.execute(((front.len() + cut.len()) as i64, number)).sql().map(drop)
}
