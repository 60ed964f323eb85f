//! The output folder: who may use it, and what is in it.

mod files;
mod frontier;
mod graph;
mod names;
mod pages;
mod queue;
mod rounds;
mod sinks;
mod state;
mod store;
mod templates;
mod timeline;
mod views;

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use rusqlite::Connection;
use sitesheaf_engine::crawl::Scope;
use sitesheaf_engine::seam::Watcher;
use sitesheaf_engine::{Fatal, lock};
use url::Url;

use self::files::Files;
use self::graph::Graph;
pub(crate) use self::sinks::Remote;
use self::sinks::Sinks;
pub use self::sinks::sink_path;
pub(crate) use self::state::Sql;
use self::store::Store;
pub use self::timeline::Span;
use self::views::ledger;
pub use self::views::report::{Report, ReportedPage};
pub use self::views::results::{Results, UrlResult};
pub use self::views::summary::Summary;
use crate::listing::Listing;
use crate::stream::Feed;
use crate::{Job, file_error};

const STATE_DIR: &str = ".sheaf";
const STATE_FILE: &str = ".sheaf/state.sqlite";
const URL_LIST: &str = "urls.txt";
/// Marks an unfinished crawl in a job file's `crawldir`, which may be the output folder.
pub const CHECKPOINT: &str = ".sheaf-checkpoint";
/// What systems and tools leave in a folder that its owner thinks of as empty.
const LITTER: [&str; 4] = [".DS_Store", "Thumbs.db", "lost+found", ".gitkeep"];

/// What may be done with a job that is already in a folder.
#[derive(Clone, Copy, Debug, Default)]
pub struct Opening {
    /// Continue it.
    pub resume: bool,
    /// Run it again. With `resume`, continue it if it already tracks changes.
    pub track_changes: bool,
}

impl Opening {
    /// For a shared job's folder, which is only an export, and may hold an earlier one.
    pub const EXPORT: Self = Self { resume: true, track_changes: false };
}

/// An output folder that this process alone may write to.
pub struct Folder {
    path: PathBuf,
    db: Arc<Mutex<Connection>>,
    job: Option<Job>,
    is_rerun: bool,
    /// Declared after `db`, which must close first.
    claim: Claim,
}

/// The lock on a folder. Dropping it clears away a job that never began.
struct Claim {
    lock: File,
    /// The folders to remove unless the job gets as far as having something to resume.
    made: Mutex<Vec<PathBuf>>,
}

impl Folder {
    /// Takes a missing or empty folder, or one that holds a job if `opening` allows.
    pub fn open(path: &Path, opening: Opening) -> Result<Self, Fatal> {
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
        let claim = Claim { lock: file, made: Mutex::new(made) };

        let db = state::open(&path.join(STATE_FILE))?;
        let begun = state::selected(&db).sql()? > 0;
        if begun && !opening.resume && !opening.track_changes {
            let hint = "add --resume to continue it or --track-changes to run it again, or choose a new folder";
            return Err(Fatal::Other(format!("{shown} already holds a job: {hint}")));
        }
        if !begun && !is_vacant(path)? {
            return Err(occupied());
        }
        let mut job = if begun || opening.resume { state::job(&db)? } else { None };
        job.iter_mut().try_for_each(|job| sinks::follow_folder(&db, job, path))?;
        let tracked = job.as_ref().is_some_and(|job| job.track_changes);
        let is_rerun = begun && opening.track_changes && !(opening.resume && tracked);
        Ok(Self { path: path.into(), db: Arc::new(Mutex::new(db)), job, is_rerun, claim })
    }

    /// Reads a folder's progress, even while a job runs there.
    pub fn status(path: &Path) -> Result<Summary, Fatal> {
        let db = state::open_to_read(path)?;
        Summary::read(&db, &state::job(&db)?.unwrap_or_default()).sql()
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The job that an earlier run left here.
    pub fn job(&self) -> Option<&Job> {
        self.job.as_ref()
    }

    /// Whether that job is run again, and not continued.
    pub fn is_rerun(&self) -> bool {
        self.is_rerun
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

    pub(crate) fn admit(&self, listing: &Listing<'_>, job: &mut Job) -> Result<(), Fatal> {
        rounds::admit(&self.db(), listing, job)
    }

    /// For a crawl that ran elsewhere: makes the round's URLs those that it found, at `depth` unless they
    /// are `seeds`.
    pub(crate) fn set_links(&self, seeds: &[Url], depth: u32) -> Result<(), Fatal> {
        Graph::replace(&self.db(), seeds, depth).sql()
    }

    pub(crate) fn forget_links(&self) -> Result<(), Fatal> {
        self.set_links(&[], 0)
    }

    /// Adds URLs that such a crawl had yet to visit.
    pub(crate) fn add_links<'a>(
        &self,
        mut urls: impl Iterator<Item = &'a str>,
        depth: u32,
    ) -> Result<(), Fatal> {
        let db = self.db();
        let change = db.unchecked_transaction().sql()?;
        urls.try_for_each(|url| Graph::add(&db, url, depth)).and_then(|()| change.commit()).sql()
    }

    /// Says that what a file sink has from `start` on may be this round's results.
    pub(crate) fn expect_sink(&self, path: &Path, start: u64) -> Result<(), Fatal> {
        sinks::expect(&self.db(), path, start)
    }

    /// Queues every URL that has no result. `fields` are the schema's, if the job has one.
    pub(crate) fn start(
        &self,
        job: &Job,
        scope: Option<Scope>,
        fields: Option<&[String]>,
        outlets: (Option<Feed>, Vec<Remote>),
        watcher: Arc<dyn Watcher>,
    ) -> Result<Store, Fatal> {
        if let Some(sink) = job.sinks.iter().find(|sink| self.is_own_file(sink)) {
            return Err(Fatal::Usage(format!(
                "{} is the job's own file, and cannot be a sink",
                sink.display()
            )));
        }
        let sinks = Sinks::open(&self.db(), &job.sinks, fields, outlets)?;
        lock(&self.claim.made).clear();
        Store::new(self.db.clone(), Files::new(&self.path), job.clone(), scope, sinks, watcher)
    }

    fn is_own_file(&self, path: &Path) -> bool {
        let own = ["manifest.csv", "failures.csv", "changes.csv", "chunks.jsonl"];
        own.iter().any(|name| Files::new(&self.path).is(name, path))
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
            ledger::write_results(&Files::new(&self.path), &db, job, &summary)?;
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
        // Closing is not enough while a process that another thread is starting still has the file.
        let _ = self.lock.unlock();
    }
}

/// Whether a folder is missing, or holds nothing that could be overwritten.
pub fn is_vacant(path: &Path) -> Result<bool, Fatal> {
    let ignored = |name: &str| name == STATE_DIR || name == CHECKPOINT || LITTER.contains(&name);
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
