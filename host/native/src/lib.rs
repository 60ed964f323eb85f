//! Sitesheaf turns whole sites into clean Markdown.
//!
//! [`Sheaf`] builds and runs a job, and [`Scraper`] converts one page or lists a site's URLs. Both run
//! on tokio. Pages are parsed only inside WebAssembly components, on wasmtime.
//!
//! ```no_run
//! use futures::TryStreamExt;
//! use sitesheaf::Sheaf;
//!
//! # async fn example() -> Result<(), sitesheaf::Fatal> {
//! let mut pages = Sheaf::bulk(["https://example.com"]).folder("pages").resume().stream();
//! while let Some(page) = pages.try_next().await? {
//!     println!("{}: {:?}", page.url, page.title);
//! }
//! # Ok(())
//! # }
//! ```
//!
//! The traits in [`engine::seam`] are where your own fetcher, frontier, sink and the rest plug in.

mod access;
mod browser;
mod builder;
mod clock;
mod fetcher;
mod folder;
mod job;
mod listing;
mod run;
mod sandbox;
mod scraper;
mod seen;
mod shared;
mod source;
pub mod stores;
mod stream;

pub use access::{Access, Needs};
pub use async_trait::async_trait;
pub use browser::{Browser, BrowserChoice};
pub use builder::Sheaf;
pub use clock::TokioClock;
pub use engine::{Failure, Fatal};
pub use fetcher::HttpFetcher;
pub use folder::{
    CHECKPOINT, Folder, Opening, Report, ReportedPage, Results, Span, Summary, UrlResult,
    is_vacant, sink_path,
};
pub use job::{Job, Kind, Layout, Output};
pub use sandbox::{Chain, Plugin, PluginFile, Plugins, Sandbox};
pub use scraper::{Scraper, Seams};
pub use shared::{SharedJob, SharedStatus};
pub use sitesheaf_engine as engine;
pub use source::Source;
pub use stream::{PageResult, Pages};
pub use {bytes, http, url};

use std::io::{self, Read};
use std::path::Path;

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
        #[cfg(unix)]
        _ if error.raw_os_error() == Some(rustix::io::Errno::MFILE.raw_os_error()) => {
            Fatal::Other(format!("{text}: lower --concurrency or raise `ulimit -n`, and resume"))
        }
        _ => Fatal::Other(text),
    }
}
