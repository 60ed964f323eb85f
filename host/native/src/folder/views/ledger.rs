//! The files that account for a job. They are views of the state, written again by each run.

use std::borrow::Cow;
use std::io::{self, Write};

use rusqlite::Connection;
use rusqlite::types::ValueRef;
use sitesheaf_engine::Fatal;

use super::summary::Summary;
use crate::Job;
use crate::folder::URL_LIST;
use crate::folder::files::Files;

const MANIFEST: &str = r#"
    SELECT number AS "index", url, file, 200 AS status, html_bytes, markdown_bytes, fetch_ms, title
    FROM saved JOIN urls USING (number) ORDER BY number"#;
const FAILURES: &str = r#"SELECT number AS "index", url, error FROM failures JOIN urls USING (number) ORDER BY number"#;

/// Each page's last change in this round. One that was new in it is still new.
pub const CHANGES: &str = "
    SELECT url, iif(first.change = 'new', 'new', last.change) AS change, last.file FROM (
        SELECT number, min(seq) AS earliest, max(seq) AS latest FROM changes
        WHERE seq > (SELECT seq FROM reported) GROUP BY number
    ) AS span JOIN urls USING (number) JOIN changes AS first ON first.seq = earliest JOIN changes AS last ON last.seq = latest
    WHERE NOT (first.change = 'new' AND last.change = 'removed') ORDER BY span.number";

pub fn write_urls(files: &Files, db: &Connection) -> Result<(), Fatal> {
    files.write_with(URL_LIST, |out| {
        let mut query =
            db.prepare("SELECT url FROM urls ORDER BY number").map_err(io::Error::other)?;
        for url in query.query_map([], |row| row.get::<_, String>(0)).map_err(io::Error::other)? {
            writeln!(out, "{}", url.map_err(io::Error::other)?)?;
        }
        Ok(())
    })
}

pub fn write_results(
    files: &Files,
    db: &Connection,
    job: &Job,
    summary: &Summary,
) -> Result<(), Fatal> {
    files.write_with("manifest.csv", |file| write_csv(db, MANIFEST, file))?;
    files.write_with("failures.csv", |file| write_csv(db, FAILURES, file))?;
    if job.track_changes {
        files.write_with("changes.csv", |file| write_csv(db, CHANGES, file))?;
    }
    files.write_with("summary.json", |file| {
        file.write_all((serde_json::to_string_pretty(summary)? + "\n").as_bytes())
    })
}

fn write_csv(db: &Connection, query: &str, out: impl Write) -> io::Result<()> {
    let unwrap_io = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    let mut csv = csv::WriterBuilder::new().buffer_capacity(64 << 10).from_writer(out);
    let mut query = db.prepare(query).map_err(io::Error::other)?;
    let columns = query.column_count();
    csv.write_record(query.column_names()).map_err(unwrap_io)?;
    let mut rows = query.raw_query();
    while let Some(row) = rows.next().map_err(io::Error::other)? {
        let cells = (0..columns).map(|column| match row.get_ref_unwrap(column) {
            ValueRef::Integer(number) => number.to_string().into_bytes().into(),
            ValueRef::Text(text) => as_text(text),
            _ => Cow::default(),
        });
        csv.write_record(cells).map_err(unwrap_io)?;
    }
    csv.flush()
}

/// A spreadsheet runs a cell that starts like a formula, and shows one behind an apostrophe.
pub fn as_text(cell: &[u8]) -> Cow<'_, [u8]> {
    // A signed amount or a telephone number can call nothing.
    let is_number = || {
        matches!(cell[0], b'+' | b'-')
            && cell[1..].iter().all(|byte| b"0123456789 .,%()-$".contains(byte) || !byte.is_ascii())
    };
    match cell.first() {
        Some(b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r') if !is_number() => {
            [b"'", cell].concat().into()
        }
        _ => cell.into(),
    }
}
