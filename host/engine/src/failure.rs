//! The two ways to go wrong: one page fails, or the job cannot go on.

use thiserror::Error;

/// Why one URL gave no page. The text is what `failures.csv` holds.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Failure {
    #[error("blocked by robots.txt")]
    Robots,
    #[error("{0} (fetching robots.txt)")]
    RobotsUnavailable(Box<Failure>),
    #[error("private address: {0} is not an origin that you named; --allow-private allows it")]
    Private(String),
    #[error("connection failed: {0}")]
    Connection(String),
    #[error("incomplete body: {0}")]
    Body(String),
    #[error("timeout: no complete answer in {0} ms")]
    Timeout(u64),
    #[error("http {0}")]
    Status(u16),
    #[error("host asks for too long a wait: {asked} s, over the limit of {limit} s")]
    LongWait { asked: u64, limit: u64 },
    #[error(
        "host is paused: {host} asked for a wait, by Retry-After or Crawl-delay, that ends in {secs} s, which is past the timeout"
    )]
    Paused { host: String, secs: u64 },
    #[error("too many redirects: over {0}")]
    TooManyRedirects(usize),
    #[error("bad redirect: {0}")]
    BadRedirect(String),
    #[error("too large: over {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error("not html: {0}")]
    NotHtml(String),
    #[error("http 200 but no content extracted")]
    NoContent,
    #[error(
        "http 200 but no content extracted: an empty script shell that needs JavaScript, which --render auto runs"
    )]
    ScriptShell,
    #[error("bot challenge: the site sent a challenge instead of the page")]
    Challenge,
    #[error("parser failed: {0}")]
    Parser(String),
    #[error("plugin {name} failed: {cause}")]
    Plugin { name: String, cause: String },
    #[error("browser failed: {0}")]
    Browser(String),
    #[error("incomplete page: its request for {url} failed: {cause}")]
    Incomplete { url: String, cause: Box<Failure> },
    #[error("script failed: {0}")]
    Script(String),
    #[error("timeout: {0} after {1} ms")]
    Unfinished(String, u64),
    #[error("unreadable: {0}")]
    Unreadable(String),
    #[error("out of scope: it redirects to {0}")]
    OutOfScope(String),
    #[error("diverted: it now leads to {0}, which is another page, as when a sign-in has expired")]
    Diverted(String),
    #[error("too large for the store: over {} KiB", .0 >> 10)]
    TooLargeToStore(usize),
    #[error("abandoned: every worker that took this page died or ran out of time")]
    Abandoned,
    /// The text of a failure that happened elsewhere.
    #[error("{0}")]
    Reported(String),
    #[error("no longer listed")]
    Delisted,
    #[error("duplicate of {0}")]
    Duplicate(String),
}

impl Failure {
    /// The reason under which a stored duplicate is counted.
    pub const DUPLICATE: &str = "duplicate";

    /// The failure that has this text, as far as a store of results tells failures apart.
    pub fn from_text(text: String) -> Self {
        if let Some(original) = text.strip_prefix("duplicate of ") {
            return Self::Duplicate(original.into());
        }
        match text.strip_prefix("http ").and_then(|status| status.parse().ok()) {
            Some(status) => Self::Status(status),
            None => Self::Reported(text),
        }
    }

    /// Its text, for a page that did not come by HTTP.
    pub fn of_file(&self) -> String {
        self.to_string().replace("http 200 but ", "")
    }

    /// Whether the same request might succeed in a moment.
    pub fn is_transient(&self) -> bool {
        matches!(
            self,
            Self::Connection(_) | Self::Body(_) | Self::Timeout(_) | Self::Status(429 | 500..=599)
        )
    }

    /// The part of a failure's text that it shares with others of its kind.
    pub fn reason_of(text: &str) -> &str {
        if text.starts_with("duplicate of ") {
            Self::DUPLICATE
        } else if ["not html", "connection failed", "http "].iter().any(|it| text.starts_with(it)) {
            text
        } else {
            text.split_once(": ").map_or(text, |(reason, _)| reason)
        }
    }
}

/// What a failure says about whether its URL is alive.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub enum Verdict {
    #[error("dead")]
    Dead,
    /// Its host was not asked, or put it off.
    #[error("not checked")]
    NotChecked,
}

impl Verdict {
    pub fn of(failure: &str) -> Self {
        let put_off = [
            "blocked by robots.txt",
            "host asks for too long",
            "host is paused",
            "http 429",
            "private address",
        ];
        if put_off.iter().any(|it| failure.starts_with(it)) { Self::NotChecked } else { Self::Dead }
    }
}

/// Why a job cannot go on.
#[derive(Debug, Error)]
pub enum Fatal {
    /// There is no room for results. What was stored is good, and the job can be resumed.
    #[error("{0}")]
    Full(String),
    /// The request makes no sense as it was put.
    #[error("{0}")]
    Usage(String),
    /// A store cannot be reached, and may come back.
    #[error("{0}")]
    Away(String),
    #[error("{0}")]
    Other(String),
}
