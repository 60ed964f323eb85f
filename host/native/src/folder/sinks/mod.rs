//! Files outside the folder that get each result once.
//!
//! They are fed from the state's log of changes, and the state holds how far each has come. After a
//! kill, a text file skips what it already has; in a database, writing again is harmless.

mod moved;
mod remote;
mod sqlite;
mod text;

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use sitesheaf_engine::Fatal;

pub use self::moved::follow_folder;
pub use self::remote::Remote;
pub use self::text::Table;
use super::files::Files;
use super::state::{Json, Sql, execute};
use super::views::relink;
use crate::Job;
use crate::stream::{Feed, PageResult as Item};

/// Each page's latest change, up to the first page that still waits for its template, if Markdown is wanted.
const UNFED: &str = "
    SELECT max(seq), url, number, change, title, changes.file, json
    FROM changes JOIN urls USING (number) LEFT JOIN pages USING (number) LEFT JOIN records USING (number)
    WHERE seq > ?1 AND seq < (SELECT coalesce(min(seq), 1e18) FROM changes JOIN uncut USING (number) WHERE seq > ?1 AND waits AND ?2)
    GROUP BY number ORDER BY 1";

trait Target: Send {
    fn put(&mut self, item: Item) -> Result<(), Fatal>;
    /// Makes what was put last, and gives the length of the file up to there.
    fn flush(&mut self) -> Result<u64, Fatal>;
}

impl Target for Feed {
    fn put(&mut self, item: Item) -> Result<(), Fatal> {
        self.send_blocking(item);
        Ok(())
    }

    fn flush(&mut self) -> Result<u64, Fatal> {
        Ok(0)
    }
}

struct Fed {
    /// Empty for a stream's reader, whose progress is not kept.
    key: String,
    seq: i64,
    target: Box<dyn Target>,
}

pub struct Sinks {
    fed: Vec<Fed>,
    /// Those of the job's records, if it has any.
    pub fields: Option<Vec<String>>,
}

/// The length noted for a database, which only a deleted or emptied one falls short of.
const ANY_DATABASE: u64 = 1;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    JsonLines,
    Csv,
    Sqlite,
}

/// The file that a user means by a sink's name or `sqlite:` URL.
pub fn sink_path(text: &str) -> Result<PathBuf, Fatal> {
    let path = ["sqlite://", "sqlite:", "file://"]
        .iter()
        .find_map(|scheme| text.strip_prefix(scheme))
        .unwrap_or(text);
    if let Some((scheme, _)) = path.split_once("://") {
        return Err(Fatal::Usage(format!(
            "{scheme}:// sinks are not supported: name a .jsonl, .csv or .sqlite file"
        )));
    }
    format_of(path.as_ref())?;
    std::path::absolute(path).map_err(|error| crate::file_error(path.as_ref(), error))
}

fn format_of(path: &Path) -> Result<Format, Fatal> {
    match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
        "jsonl" | "ndjson" => Ok(Format::JsonLines),
        "csv" => Ok(Format::Csv),
        "sqlite" | "sqlite3" | "db" => Ok(Format::Sqlite),
        _ => Err(Fatal::Usage(format!(
            "{}: a sink's name must end in .jsonl, .csv or .sqlite",
            path.display()
        ))),
    }
}

/// Notes a sink that the job has been given before, elsewhere. A text file was then `start` bytes long.
pub fn expect(db: &Connection, path: &Path, start: u64) -> Result<(), Fatal> {
    let length = if format_of(path)? == Format::Sqlite { ANY_DATABASE } else { start };
    let add = "INSERT OR IGNORE INTO sinks SELECT ?, seq, ? FROM reported";
    execute(db, add, (&*path.to_string_lossy(), length as i64))
}

impl Sinks {
    /// `fields` are those of the job's records, if it has any.
    pub fn open(
        db: &Connection,
        paths: &[PathBuf],
        fields: Option<&[String]>,
        (feed, remotes): (Option<Feed>, Vec<Remote>),
    ) -> Result<Self, Fatal> {
        let round_start: i64 =
            db.query_row("SELECT seq FROM reported", [], |row| row.get(0)).sql()?;
        let open = |path: &PathBuf| {
            let key = path.to_string_lossy().into_owned();
            let known =
                db.query_row("SELECT seq, length FROM sinks WHERE path = ?", [&key], |row| {
                    row.try_into()
                });
            let size = path.metadata().map_or(0, |file| file.len() as i64);
            let (seq, length) = match known.optional().sql()? {
                Some((seq, length)) if size >= length => (seq, length),
                // A database holds the present state, so one that was deleted is filled again.
                Some(_) if format_of(path)? == Format::Sqlite => (0, 0),
                // It is new, or the user has taken away what it held.
                _ => (round_start, size),
            };
            if let Some(folder) = path.parent() {
                std::fs::create_dir_all(folder)
                    .map_err(|error| crate::file_error(folder, error))?;
            }
            let columns = Columns(fields.map(Vec::from));
            let mut target: Box<dyn Target> = match format_of(path)? {
                Format::Sqlite => Box::new(sqlite::Database::open(path, columns)?),
                format => Box::new(text::TextFile::open(
                    path,
                    length as u64,
                    (format == Format::Csv).then_some(columns),
                )?),
            };
            execute(
                db,
                "REPLACE INTO sinks VALUES (?, ?, ?)",
                (&key, seq, target.flush()? as i64),
            )?;
            Ok(Fed { key, seq, target })
        };
        let reader =
            feed.map(|it| Ok(Fed { key: String::new(), seq: round_start, target: Box::new(it) }));
        let remotes = remotes.into_iter().map(|remote| {
            execute(
                db,
                "INSERT OR IGNORE INTO sinks VALUES (?, ?, 0)",
                (&remote.key, round_start),
            )?;
            let seq = db
                .query_row("SELECT seq FROM sinks WHERE path = ?", [&remote.key], |row| row.get(0))
                .sql()?;
            Ok(Fed { key: remote.key.clone(), seq, target: Box::new(remote) })
        });
        let fed = paths.iter().map(open).chain(remotes).chain(reader).collect::<Result<_, _>>()?;
        Ok(Self { fed, fields: fields.map(Vec::from) })
    }

    pub fn has_reader(&self) -> bool {
        self.fed.iter().any(|fed| fed.key.is_empty())
    }

    pub fn feed(&mut self, db: &Connection, files: &Files, job: &Job) -> Result<(), Fatal> {
        for Fed { key, seq: fed, target } in &mut self.fed {
            let mut unfed = db.prepare_cached(UNFED).sql()?;
            for row in
                unfed.query_map((*fed, job.extract.schema.is_none()), |row| row.try_into()).sql()?
            {
                let (seq, url, index, change, title, file, data): (
                    _,
                    _,
                    _,
                    String,
                    _,
                    String,
                    Option<Json<_>>,
                ) = row.sql()?;
                let wants_markdown =
                    job.extract.schema.is_none() && change != "removed" && !file.is_empty();
                let markdown =
                    if wants_markdown { relink::portable(db, files, &file)? } else { None };
                target.put(Item {
                    url,
                    index,
                    change,
                    title,
                    markdown,
                    data: data.map(|Json(data)| data),
                    error: None,
                })?;
                *fed = seq;
            }
            execute(
                db,
                "UPDATE sinks SET seq = ?, length = ? WHERE path = ?",
                (*fed, target.flush()? as i64, &*key),
            )?;
        }
        Ok(())
    }
}

/// A table of results: a row for each record when there are fields, else for each page.
struct Columns(Option<Vec<String>>);

impl Columns {
    fn names(&self) -> Vec<String> {
        self.names_after(&["url", "change"])
    }

    /// A field keeps its name, and our own column gives way.
    fn names_after(&self, lead: &[&str]) -> Vec<String> {
        let Some(fields) = &self.0 else {
            return lead.iter().chain(&["title", "markdown"]).map(|it| it.to_string()).collect();
        };
        let own = |&name: &&str| {
            let taken = fields.iter().any(|field| field.eq_ignore_ascii_case(name));
            if taken { format!("page_{name}") } else { name.into() }
        };
        lead.iter().map(own).chain(fields.iter().cloned()).collect()
    }

    /// A page that had records and now has none gets one row of nulls, which says so.
    fn rows(&self, item: &Item) -> Vec<Vec<Value>> {
        let lead = [item.url.as_str(), &item.change].map(Value::from);
        if self.0.is_none() {
            // A batch has its text as data.
            let data = || serde_json::from_str(item.data.as_ref()?.get()).ok();
            let text = item.markdown.clone().map(Value::from).or_else(data).unwrap_or_default();
            return vec![[lead, [item.title.clone().into(), text]].concat()];
        }
        self.record_rows(&lead, item.data.as_deref(), usize::from(item.change != "new"))
    }

    /// Each record's fields after the `lead` cells, with rows of nulls to make up the `least`.
    fn record_rows(
        &self,
        lead: &[Value],
        data: Option<&RawValue>,
        least: usize,
    ) -> Vec<Vec<Value>> {
        let records = data.and_then(|data| serde_json::from_str(data.get()).ok());
        let mut records: Vec<Map<String, Value>> = records.unwrap_or_default();
        records.resize_with(records.len().max(least), Map::new);
        let row = |mut record: Map<_, _>| {
            let fields =
                self.0.iter().flatten().map(|name| record.remove(name).unwrap_or_default());
            lead.iter().cloned().chain(fields).collect()
        };
        records.into_iter().map(row).collect()
    }
}

/// A value as the text of one cell. Lists and objects are JSON.
fn cell(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}
