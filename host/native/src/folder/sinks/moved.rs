//! A job remembers its sinks' whole paths, which go stale when its folder is moved or copied.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension};
use sitesheaf_engine::Fatal;

use super::ANY_DATABASE;
use crate::Job;
use crate::folder::state::{Sql, execute};

/// Points the job at the sinks that came along with its folder.
pub fn follow_folder(db: &Connection, job: &mut Job, folder: &Path) -> Result<(), Fatal> {
    let (Some(before), Ok(now)) = (&job.record.place, folder.canonicalize()) else { return Ok(()) };
    for sink in job.sinks.iter_mut().filter(|_| *before != now) {
        let query = "SELECT length FROM sinks WHERE path = ?";
        let length: Option<i64> =
            db.query_row(query, [&*sink.to_string_lossy()], |row| row.get(0)).optional().sql()?;
        let Some(moved) = whereabouts(sink, length.map(i64::unsigned_abs), before, &now) else {
            continue;
        };
        let paths = (moved.to_string_lossy(), sink.to_string_lossy());
        execute(db, "UPDATE OR IGNORE sinks SET path = ? WHERE path = ?", (&*paths.0, &*paths.1))?;
        *sink = moved;
    }
    Ok(())
}

/// A sink outside the folder came along if a file stands in the same place beside it, and the sink has gone or
/// that is its copy. `length` is the one that the job noted.
fn whereabouts(sink: &Path, length: Option<u64>, before: &Path, now: &Path) -> Option<PathBuf> {
    let mut above = before.ancestors().zip(now.ancestors());
    let moved = above.find_map(|(old, new)| Some(new.join(sink.strip_prefix(old).ok()?)))?;
    let is_copy =
        |size| before.exists() && length.is_none_or(|it| it == size || it == ANY_DATABASE);
    let came_along = moved.metadata().is_ok_and(|file| !sink.exists() || is_copy(file.len()));
    (sink.starts_with(before) || came_along).then_some(moved)
}
