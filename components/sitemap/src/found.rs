//! What a reader gives back.

/// Skipped parts are listed up to this many, and counted after that.
const MAX_SKIPPED: u64 = 1000;

/// What a chunk added. URLs are absolute `http` or `https`, with no fragment, and may repeat.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Found {
    pub pages: Vec<String>,
    /// The children of an index.
    pub sitemaps: Vec<String>,
    pub skipped: Vec<Skipped>,
    /// Set when the document can be read no further. What came before it is good.
    pub fault: Option<Fault>,
    /// What followed `#` in a page's URL, by the page's position in `pages`.
    pub fragments: Vec<(u32, String)>,
    /// The document is known by now to be a feed or a news sitemap, which lists only what is recent.
    pub is_window: bool,
}

impl Found {
    /// Adds what a later chunk gave.
    pub fn append(&mut self, later: Found) {
        let earlier = self.pages.len() as u32;
        self.fragments.extend(later.fragments.into_iter().map(|(at, it)| (earlier + at, it)));
        self.is_window |= later.is_window;
        self.pages.extend(later.pages);
        self.sitemaps.extend(later.sitemaps);
        self.skipped.extend(later.skipped);
        self.fault = self.fault.take().or(later.fault);
    }
}

/// A part of the document that was passed over.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Skipped {
    /// From 1; 0 where it is not known.
    pub line: u64,
    pub reason: String,
}

/// Why a document can be read no further.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("it is empty")]
    Empty,
    #[error("it is {0}")]
    Unrecognised(&'static str),
    #[error("{0}")]
    Broken(String),
    #[error("it is too large")]
    TooLarge,
}

/// Gathers results between two calls of the reader.
#[derive(Default)]
pub(crate) struct Collector {
    found: Found,
    skipped: u64,
    pub is_window: bool,
}

impl Collector {
    pub fn page(&mut self, mut url: String) {
        let position = self.found.pages.len() as u32;
        self.found.fragments.extend(take_fragment(&mut url).map(|it| (position, it)));
        self.found.pages.push(url);
    }

    pub fn sitemap(&mut self, mut url: String) {
        take_fragment(&mut url);
        self.found.sitemaps.push(url);
    }

    /// Reports `text`, shortened and with control characters escaped, as it may reach a terminal.
    pub fn skip(&mut self, line: u64, why: &str, text: &str) {
        self.skipped += 1;
        if self.skipped <= MAX_SKIPPED {
            let shown = &text[..text.floor_char_boundary(80)];
            let more = if shown.len() < text.len() { "…" } else { "" };
            self.found.skipped.push(Skipped { line, reason: format!("{why}: {shown:?}{more}") });
        }
    }

    pub fn end(&mut self, fault: Option<Fault>) {
        if self.skipped > MAX_SKIPPED {
            let reason = format!("{} more entries that are not URLs", self.skipped - MAX_SKIPPED);
            self.found.skipped.push(Skipped { line: 0, reason });
        }
        self.found.fault = fault;
    }

    pub fn take(&mut self) -> Found {
        Found { is_window: self.is_window, ..std::mem::take(&mut self.found) }
    }
}

fn take_fragment(url: &mut String) -> Option<String> {
    let at = url.find('#')?;
    Some(url.drain(at..).skip(1).collect())
}
