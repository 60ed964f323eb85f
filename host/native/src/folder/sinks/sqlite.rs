//! The SQLite sink. It holds the present state of each page, in `pages` or, with a schema, `records`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, params_from_iter};
use sitesheaf_engine::Fatal;

use super::{ANY_DATABASE, Columns, Item, Target, cell};

/// How long to wait for another program that has the file locked.
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Database {
    path: PathBuf,
    db: Connection,
    columns: Columns,
    delete: String,
    insert: String,
}

impl Database {
    pub fn open(path: &Path, columns: Columns) -> Result<Self, Fatal> {
        let table = if columns.0.is_some() { "records" } else { "pages" };
        let names: Vec<_> = columns
            .names()
            .iter()
            .map(|name| format!("\"{}\"", name.replace('"', "\"\"")))
            .collect();
        let (url, places) = (&names[0], vec!["?"; names.len()].join(", "));
        let delete = format!("DELETE FROM {table} WHERE {url} = ?");
        let insert = format!("INSERT INTO {table} ({}) VALUES ({places})", names.join(", "));
        let open = || {
            let is_new = !path.exists();
            let db = Connection::open(path)?;
            db.busy_timeout(PATIENCE)?;
            // With a log, a reader of the results never holds up the job.
            if is_new {
                db.execute_batch("PRAGMA journal_mode = WAL")?;
            }
            db.execute(
                &format!("CREATE TABLE IF NOT EXISTS {table} ({} TEXT)", names.join(" TEXT, ")),
                [],
            )?;
            add_columns(&db, table, &names)?;
            // Fails now if the table is someone else's.
            db.prepare_cached(&insert)?;
            db.execute(
                &format!("CREATE INDEX IF NOT EXISTS {table}_by_url ON {table} ({url})"),
                [],
            )?;
            Ok(db)
        };
        let db = open().map_err(|error| failed(path, &error))?;
        Ok(Self { path: path.into(), db, columns, delete, insert })
    }

    fn replace(&self, item: &Item) -> rusqlite::Result<()> {
        if self.db.is_autocommit() {
            self.db.execute_batch("BEGIN IMMEDIATE")?;
        }
        self.db.prepare_cached(&self.delete)?.execute([&item.url])?;
        if item.change == "removed" || item.data.as_ref().is_some_and(|data| data.get() == "[]") {
            return Ok(());
        }
        for row in self.columns.rows(item) {
            self.db
                .prepare_cached(&self.insert)?
                .execute(params_from_iter(row.into_iter().map(cell)))?;
        }
        Ok(())
    }
}

/// Gives a table that starts with our two columns those of a schema's new fields. `names` are quoted.
fn add_columns(db: &Connection, table: &str, names: &[String]) -> rusqlite::Result<()> {
    // Without the table's name, SQLite would take an unknown column for a string.
    let has = |name: &String| db.prepare(&format!("SELECT {table}.{name} FROM {table}")).is_ok();
    let (own, fields) = names.split_at(2);
    for name in fields.iter().filter(|name| own.iter().all(has) && !has(name)) {
        db.execute(&format!("ALTER TABLE {table} ADD COLUMN {name} TEXT"), [])?;
    }
    Ok(())
}

fn failed(path: &Path, error: &rusqlite::Error) -> Fatal {
    let text = format!("{}: {error}", path.display());
    if error.sqlite_error_code() == Some(ErrorCode::DiskFull) {
        Fatal::Full(text)
    } else {
        Fatal::Other(text)
    }
}

impl Target for Database {
    fn put(&mut self, item: Item) -> Result<(), Fatal> {
        self.replace(&item).map_err(|error| failed(&self.path, &error))
    }

    fn flush(&mut self) -> Result<u64, Fatal> {
        let committed =
            if self.db.is_autocommit() { Ok(()) } else { self.db.execute_batch("COMMIT") };
        committed.map(|()| ANY_DATABASE).map_err(|error| failed(&self.path, &error))
    }
}
