//! The output folder: who may use it, and what is in it.

mod digests;
mod files;
mod ledger;
mod names;
mod queue;
mod relink;
mod state;
mod store;
mod summary;
mod templates;

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use rusqlite::Connection;
use sitesheaf_engine::seam::Watcher;
use sitesheaf_engine::{Ending, Fatal, lock};

use self::files::Files;
pub(crate) use self::state::Sql;
use self::store::Store;
pub use self::summary::Summary;
use crate::listing::Listing;
use crate::{Job, Layout, file_error};

const STATE_DIR: &str = ".sheaf";
const STATE_FILE: &str = ".sheaf/state.sqlite";
const URL_LIST: &str = "urls.txt";
/// What systems and tools leave in a folder that its owner thinks of as empty.
const LITTER: [&str; 4] = [".DS_Store", "Thumbs.db", "lost+found", ".gitkeep"];

/// An output folder that this process alone may write to.
pub struct Folder {
    path: PathBuf,
    db: Arc<Mutex<Connection>>,
    job: Option<Job>,
    /// Declared after `db`, which must close first.
    claim: Claim,
}

/// The lock on a folder. Dropping it clears away a job that never began.
struct Claim {
    _lock: File,
    /// The folders to remove unless the job gets as far as having something to resume.
    made: Mutex<Vec<PathBuf>>,
}

impl Folder {
    /// Takes a missing or empty folder, or with `resume` one that holds a job.
    pub fn open(path: &Path, resume: bool) -> Result<Self, Fatal> {
        let shown = path.display();
        let failed = |error| file_error(path, error);
        let state_dir = path.join(STATE_DIR);
        let occupied = || {
            Fatal::Other(format!(
                "{shown} is not empty and holds no job: choose a new or empty folder"
            ))
        };
        if !path.join(STATE_FILE).exists() && !is_vacant(path)? {
            return Err(occupied());
        }
        let made =
            state_dir.ancestors().take(2).filter(|it| !it.exists()).map(PathBuf::from).collect();
        fs::create_dir_all(&state_dir).map_err(failed)?;
        let file = File::create(state_dir.join("lock")).map_err(failed)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Fatal::Other(format!("{shown} is in use by another run")),
            TryLockError::Error(error) => failed(error),
        })?;
        let claim = Claim { _lock: file, made: Mutex::new(made) };

        let db = state::open(&path.join(STATE_FILE))?;
        let begun = state::selected(&db).sql()? > 0;
        if begun && !resume {
            let hint = "add --resume to continue it, or choose a new folder";
            return Err(Fatal::Other(format!("{shown} already holds a job: {hint}")));
        }
        if !begun && !is_vacant(path)? {
            return Err(occupied());
        }
        let job = if resume { state::job(&db)? } else { None };
        Ok(Self { path: path.into(), db: Arc::new(Mutex::new(db)), job, claim })
    }

    /// Reads a folder's progress, even while a job runs there.
    pub fn status(path: &Path) -> Result<Summary, Fatal> {
        path.metadata().map_err(|error| file_error(path, error))?;
        let no_job = || Fatal::Other(format!("{} holds no job", path.display()));
        let file = Some(path.join(STATE_FILE)).filter(|file| file.exists()).ok_or_else(no_job)?;
        let db = state::open_to_read(&file)?.ok_or_else(no_job)?;
        Summary::read(&db, &state::job(&db)?.ok_or_else(no_job)?).sql()
    }

    /// The job that an earlier run left here.
    pub fn job(&self) -> Option<&Job> {
        self.job.as_ref()
    }

    fn db(&self) -> MutexGuard<'_, Connection> {
        lock(&self.db)
    }

    pub(crate) fn save(&self, job: &Job) -> Result<(), Fatal> {
        state::save(&self.db(), job)
    }

    pub(crate) fn selected(&self) -> Result<u64, Fatal> {
        state::selected(&self.db()).sql()
    }

    /// Appends the selected URLs that are new, all or none.
    pub(crate) fn admit(&self, listing: &Listing<'_>, job: &mut Job) -> Result<(), Fatal> {
        let mut db = self.db();
        let change = db.transaction().sql()?;
        let before = state::selected(&change).sql()?;
        let mut room = job.selection.limit.unwrap_or(u64::MAX) - before;
        let mut insert = change.prepare("INSERT OR IGNORE INTO urls (url) VALUES (?)").sql()?;
        let admit = |url: &str| {
            if room > 0 {
                room -= insert.execute([url])? as u64;
            }
            Ok(())
        };
        listing.select(admit).sql()?;
        drop(insert);
        if before == 0 && job.output.layout == Layout::Tree {
            job.record.root_host = names::only_host(&change).sql()?;
        }
        state::save(&change, job)?;
        change.commit().sql()
    }

    /// Queues every URL that has no page on disk.
    pub(crate) fn start(&self, job: &Job, watcher: Arc<dyn Watcher>) -> Result<Store, Fatal> {
        lock(&self.claim.made).clear();
        let files = Files::new(&self.path);
        ledger::write_urls(&files, &self.db())?;
        Store::new(self.db.clone(), files, job.clone(), watcher)
    }

    /// Writes what is made from all the pages together.
    pub(crate) fn complete(&self, job: &Job) -> Result<Ending, Fatal> {
        let (db, files) = (self.db(), Files::new(&self.path));
        if job.output.layout == Layout::Tree {
            relink::all_pages(&db, &files)?;
        }
        digests::write(&db, &files, job).map(|()| Ending::Finished)
    }

    /// Writes the ledgers, however the run ended.
    pub(crate) fn close(self, job: &Job) -> Result<Summary, Fatal> {
        lock(&self.claim.made).clear();
        let db = self.db();
        if !db.is_autocommit() {
            db.execute_batch("ROLLBACK").sql()?;
        }
        state::save(&db, job)?;
        let summary = Summary::read(&db, job).sql()?;
        if summary.selected > 0 {
            ledger::write_results(&Files::new(&self.path), &db, &summary)?;
        }
        Ok(summary)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        for folder in lock(&self.made).iter() {
            // Only the state is ours to empty. A folder that cannot go is harmless.
            let ours = folder.ends_with(STATE_DIR);
            let _ = if ours { fs::remove_dir_all(folder) } else { fs::remove_dir(folder) };
        }
    }
}

/// Whether a folder is missing, or holds nothing that could be overwritten.
pub fn is_vacant(path: &Path) -> Result<bool, Fatal> {
    let ignored = |name: &str| name == STATE_DIR || LITTER.contains(&name);
    match fs::read_dir(path) {
        Ok(entries) => Ok(entries.flatten().all(|it| it.file_name().to_str().is_some_and(ignored))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(true),
        Err(error) => Err(file_error(path, error)),
    }
}

/// Whether a file is some job's `urls.txt`.
pub(crate) fn is_url_list(path: &Path) -> bool {
    path.ends_with(URL_LIST) && path.with_file_name(STATE_DIR).is_dir()
}
