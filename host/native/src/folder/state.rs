//! The SQLite file under `.sheaf/`: its tables, its format version and the stored job.

use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sitesheaf_engine::Fatal;

use super::STATE_FILE;
use crate::{Job, file_error};

/// Kept in `PRAGMA user_version`. A change to the tables needs a new number and a migration.
const FORMAT: u32 = 1;

const TABLES: &str = include_str!("tables.sql");

/// Turns SQLite's errors into the job's.
pub trait Sql<T> {
    fn sql(self) -> Result<T, Fatal>;
}

impl<T> Sql<T> for rusqlite::Result<T> {
    fn sql(self) -> Result<T, Fatal> {
        self.map_err(|error| match error.sqlite_error_code() {
            // A quota, a file size limit, and a full disk under the WAL index all show as I/O errors.
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                Fatal::Full(format!("the disk is full or failing: {error}"))
            }
            _ => Fatal::Other(format!("the job's state is unusable: {error}")),
        })
    }
}

/// A value that is kept as JSON in one column.
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        let json = serde_json::to_string(&self.0);
        json.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.into_sql(to)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

pub fn open(file: &Path) -> Result<Connection, Fatal> {
    let db = Connection::open(file).sql()?;
    let is_new = !has_tables(&db, file)?;
    // A new file holds nothing worth a flush. After that, NORMAL survives a power cut.
    db.execute_batch(
        "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; PRAGMA foreign_keys = OFF",
    )
    .sql()?;
    if is_new {
        db.execute_batch(&format!("BEGIN; {TABLES} PRAGMA user_version = {FORMAT}; COMMIT"))
            .sql()?;
    }
    db.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 8192",
    )
    .sql()?;
    // The log is part of the database, and folding it in waits for the disk to take every page file's entry.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).sql()?;
    db.set_prepared_statement_cache_capacity(64);
    Ok(db)
}

/// Opens a folder's state beside any run that is writing it.
pub fn open_to_read(folder: &Path) -> Result<Connection, Fatal> {
    folder.metadata().map_err(|error| file_error(folder, error))?;
    let no_job = || Fatal::Other(format!("{} holds no job", folder.display()));
    let file = Some(folder.join(STATE_FILE)).filter(|file| file.exists()).ok_or_else(no_job)?;
    let db = Connection::open_with_flags(&file, OpenFlags::SQLITE_OPEN_READ_WRITE).sql()?;
    // One snapshot, so that counts agree.
    db.execute_batch("PRAGMA query_only = ON; BEGIN").sql()?;
    let has_job = has_tables(&db, &file)? && count(&db, "SELECT count(*) FROM job").sql()? > 0;
    has_job.then_some(db).ok_or_else(no_job)
}

fn has_tables(db: &Connection, file: &Path) -> Result<bool, Fatal> {
    match db.query_row("PRAGMA user_version", [], |row| row.get(0)).sql()? {
        0 => Ok(false),
        FORMAT => Ok(true),
        later => Err(Fatal::Other(format!(
            "{} has format version {later}, and this sheaf reads version {FORMAT}: upgrade sheaf",
            file.display()
        ))),
    }
}

pub fn job(db: &Connection) -> Result<Option<Job>, Fatal> {
    let job = db.query_row("SELECT json FROM job", [], |row| row.get(0));
    job.map(|Json(job)| job).optional().sql()
}

pub fn save(db: &Connection, job: &Job) -> Result<(), Fatal> {
    execute(db, "REPLACE INTO job VALUES (1, ?)", [Json(job)])
}

pub fn execute(db: &Connection, statement: &str, values: impl Params) -> Result<(), Fatal> {
    db.prepare_cached(statement).and_then(|mut it| it.execute(values)).sql().map(drop)
}

pub fn selected(db: &Connection) -> rusqlite::Result<u64> {
    count(db, "SELECT coalesce(max(number), 0) FROM urls")
}

pub fn count(db: &Connection, query: &str) -> rusqlite::Result<u64> {
    db.query_row(query, [], |row| row.get(0)).map(i64::unsigned_abs)
}
