//! A job remembers its sinks' whole paths, which go stale when its folder is moved or copied.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use sitesheaf_engine::Fatal;

use crate::Job;
use crate::folder::state::execute;

/// Points the job at the sinks that came along with its folder.
pub fn follow_folder(db: &Connection, job: &mut Job, folder: &Path) -> Result<(), Fatal> {
    let (Some(before), Ok(now)) = (&job.record.place, folder.canonicalize()) else { return Ok(()) };
    for sink in job.sinks.iter_mut().filter(|_| *before != now) {
        let Some(moved) = whereabouts(sink, before, &now) else { continue };
        let paths = (moved.to_string_lossy(), sink.to_string_lossy());
        execute(db, "UPDATE OR IGNORE sinks SET path = ? WHERE path = ?", (&*paths.0, &*paths.1))?;
        *sink = moved;
    }
    Ok(())
}

/// A sink outside the folder came along if one stands in the same place beside it, unless the folder alone has left.
fn whereabouts(sink: &Path, before: &Path, now: &Path) -> Option<PathBuf> {
    let mut above = before.ancestors().zip(now.ancestors());
    let moved = above.find_map(|(old, new)| Some(new.join(sink.strip_prefix(old).ok()?)))?;
    let was_left_behind = sink.exists() && !before.exists();
    (sink.starts_with(before) || moved.exists() && !was_left_behind).then_some(moved)
}
