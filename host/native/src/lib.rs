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
pub use folder::{CHECKPOINT, Folder, Opening, Results, Summary, UrlResult, is_vacant, sink_path};
pub use job::{Job, Kind, Layout, Output};
pub use run::run;
pub use sandbox::Sandbox;
pub use scraper::Scraper;
pub use sitesheaf_engine as engine;
pub use source::Source;

use std::io::{self, Read};
use std::path::Path;

use engine::Fatal;

/// Reads a text file, or standard input for `-`: UTF-8, or what its byte-order mark says.
pub fn read_text(path: &Path) -> Result<String, Fatal> {
    let mut bytes = Vec::new();
    let read = if path == "-" {
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(path)
    };
    let bytes = read.map_err(|error| file_error(path, error))?;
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
