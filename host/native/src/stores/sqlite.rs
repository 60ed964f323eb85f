//! Shared jobs in a SQLite file, for any number of processes on one machine.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use rusqlite::types::{Value as Cell, ValueRef};
use rusqlite::{Connection, params_from_iter};
use serde_json::Value;
use sitesheaf_engine::shared::{SqlStore, Sqlite};
use sitesheaf_engine::{Fatal, lock};

use crate::clock::TokioClock;
use crate::file_error;
use crate::folder::Sql;

/// How long a statement waits for another process, which may be frozen in the middle of one.
const PATIENCE: Duration = Duration::from_secs(600);

/// What is deleted is overwritten, since it may be a job's secrets.
const PRAGMAS: [&str; 4] = [
    "synchronous = NORMAL",
    "cache_size = -16384",
    "wal_autocheckpoint = 8192",
    "secure_delete = ON",
];

/// One connection to the file.
pub struct SqliteFile {
    path: PathBuf,
    db: Arc<Mutex<Connection>>,
}

/// The file in a `sqlite:` URL, or a bare name that ends as a database's does.
pub fn path_in(url: &str) -> Option<PathBuf> {
    let named =
        url.strip_prefix("sqlite://").or(url.strip_prefix("sqlite:")).filter(|it| !it.is_empty());
    named
        .or([".sqlite", ".sqlite3", ".db"].iter().any(|it| url.ends_with(it)).then_some(url))
        .map(PathBuf::from)
}

/// Opens or makes the file. Only the user can read a new one, since jobs can hold secrets.
pub async fn open_sqlite(path: &Path) -> Result<SqlStore<SqliteFile>, Fatal> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let made = fs::create_dir_all(path.parent().unwrap_or(path));
    // Closing a file that this process has open in SQLite would drop SQLite's locks on it.
    made.and_then(|()| {
        if path.exists() { Ok(()) } else { options.append(true).create(true).open(path).map(drop) }
    })
    .map_err(|error| file_error(path, error))?;
    let db = Connection::open(path).sql()?;
    db.busy_timeout(PATIENCE).sql()?;
    db.set_prepared_statement_cache_capacity(128);
    let file = SqliteFile { path: path.into(), db: Arc::new(Mutex::new(db)) };
    // Of two processes that turn on the log at once, one is refused without waiting.
    for tries_left in (0..50).rev() {
        match file.run("PRAGMA journal_mode = WAL", Vec::new()).await {
            Err(Fatal::Other(cause)) if tries_left > 0 && cause.contains("locked") => {
                tokio::time::sleep(Duration::from_millis(20)).await
            }
            done => {
                done?;
                break;
            }
        }
    }
    for pragma in PRAGMAS {
        file.run(&format!("PRAGMA {pragma}"), Vec::new()).await?;
    }
    SqlStore::open(file, Arc::new(TokioClock::default())).await
}

#[async_trait]
impl Sqlite for SqliteFile {
    async fn run(&self, sql: &str, parameters: Vec<Value>) -> Result<Vec<Vec<Value>>, Fatal> {
        let (db, sql) = (self.db.clone(), sql.to_owned());
        let ran =
            tokio::task::spawn_blocking(move || query(&lock(&db), &sql, parameters).sql()).await;
        match ran.map_err(|error| Fatal::Other(error.to_string()))? {
            Err(Fatal::Other(cause)) => {
                Err(Fatal::Other(format!("{}: {cause}", self.path.display())))
            }
            rows => rows,
        }
    }
}

fn query(db: &Connection, sql: &str, parameters: Vec<Value>) -> rusqlite::Result<Vec<Vec<Value>>> {
    let cells = parameters.into_iter().map(|value| match value {
        Value::String(text) => Cell::Text(text),
        other => other.as_i64().map_or(Cell::Null, Cell::Integer),
    });
    let value = |cell: ValueRef<'_>| match cell {
        ValueRef::Integer(number) => number.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        _ => Value::Null,
    };
    let mut statement = db.prepare_cached(sql)?;
    let columns = statement.column_count();
    let rows = statement.query_map(params_from_iter(cells), |row| {
        (0..columns).map(|at| row.get_ref(at).map(value)).collect()
    });
    rows?.collect()
}
