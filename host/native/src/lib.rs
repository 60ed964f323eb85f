//! Sitesheaf turns whole sites into clean Markdown.
//!
//! This is the native host. It stands wasmtime, an HTTP client and SQLite behind the engine's seams.
//! Start at [`run`] for a job, or at [`Scraper`] for one page or a site's URLs. All of it runs on tokio.

mod access;
mod clock;
mod folder;
mod http;
mod job;
mod listing;
mod run;
mod sandbox;
mod scraper;
mod seen;
mod source;

pub use access::{Access, Needs};
pub use folder::{Folder, Summary, is_vacant};
pub use job::{Job, Layout, Output};
pub use run::run;
pub use sandbox::Sandbox;
pub use scraper::Scraper;
pub use sitesheaf_engine as engine;
pub use source::Source;

use std::io;
use std::path::Path;

use engine::Fatal;

/// Reads a small text file that a person saved: UTF-8, or what its byte-order mark says.
pub fn read_text(path: &Path) -> Result<String, Fatal> {
    let bytes = std::fs::read(path).map_err(|error| file_error(path, error))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Says which file an error is about, and tells a full disk from other faults.
pub fn file_error(path: &Path, error: io::Error) -> Fatal {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let text = format!("{}: {error}", path.display());
    match error.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => Fatal::Full(text),
        _ => Fatal::Other(text),
    }
}
