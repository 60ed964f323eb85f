//! What a host supplies to the engine.
//!
//! Futures are `Send` natively and not under WASI. An implementation takes `#[async_trait]` or
//! `#[async_trait(?Send)]` to match its target.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};
use url::Url;

pub use self::threading::*;
use crate::page::{Options, Page, Source};
use crate::render::Rendered;
use crate::sources::Found;
use crate::{Client, Failure, Fatal, Outcome, Relayed};

#[cfg(not(target_family = "wasm"))]
mod threading {
    pub use Send as Movable;
    pub use Sync as Sharable;
    pub use futures::{future::BoxFuture, stream::BoxStream};
}

#[cfg(target_family = "wasm")]
mod threading {
    pub use futures::{future::LocalBoxFuture as BoxFuture, stream::LocalBoxStream as BoxStream};
    pub trait Movable {}
    impl<T> Movable for T {}
    pub trait Sharable {}
    impl<T> Sharable for T {}
}

pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    /// Only what a page sends from a browser has one.
    pub body: Bytes,
    /// When false, the fetcher must not connect to a private address, whatever the name resolves to.
    pub may_be_private: bool,
}

/// Decompressed bytes. A body that is cut off ends with an error.
pub type Body = BoxStream<'static, Result<Bytes, Failure>>;

pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Body,
}

/// Makes one request. It follows no redirect, keeps no cookie and sets no time limit.
#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
pub trait Fetcher: Movable + Sharable {
    async fn fetch(&self, request: Request) -> Result<Response, Failure>;
}

/// Runs a page's scripts. The page comes fetched, and each request that it makes goes through
/// [`Client::relay`], so a browser has no network of its own.
#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
pub trait Renderer: Movable + Sharable {
    /// The client's settings have the steps and the timeout.
    async fn render(&self, client: &Client, url: &Url, page: Relayed) -> Result<Rendered, Failure>;
}

pub struct Stored {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
}

/// Answers from earlier runs. A key may hold secrets, so only a cryptographic hash of it may be
/// stored. A fault is only a miss.
#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
pub trait Cache: Movable + Sharable {
    /// The body is left out of an answer that is `max_age` old or older.
    async fn load(&self, key: &[u8], max_age: Duration) -> Option<Stored>;
    /// Sets an answer's age back to zero, and gives it with its body.
    async fn renew(&self, key: &[u8]) -> Option<Stored>;
    async fn store(&self, key: &[u8], answer: Stored);
    async fn remove(&self, key: &[u8]);
}

/// Keeps one rate and one back-off for each host.
#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
pub trait Pacer: Movable + Sharable {
    /// Takes the host's turn and gives zero, if `gap` has passed since the last turn and the host is
    /// not paused. Otherwise takes nothing, and gives the time until it is worth asking again.
    async fn claim(&self, host: &str, gap: Duration) -> Duration;
    /// Grants no turn for this long.
    async fn pause(&self, host: &str, length: Duration);
}

pub trait Clock: Movable + Sharable {
    /// Time since the Unix epoch. It never runs backwards.
    fn now(&self) -> Duration;
    fn sleep(&self, length: Duration) -> BoxFuture<'static, ()>;
}

/// Turns bytes into pages and URLs, in a sandbox.
#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
pub trait Parser: Movable + Sharable {
    async fn page(&self, source: Source, options: &Arc<Options>) -> Result<Page, Failure>;
    /// What is wrong with a selector or the schema, if anything is.
    async fn fault_in(&self, options: &Arc<Options>) -> Option<String> {
        self.page(Source::default(), options).await.err().map(|failure| match failure {
            Failure::Parser(fault) => fault,
            other => other.to_string(),
        })
    }
    fn url_reader(&self, base: Option<&Url>, max_bytes: u64)
    -> Result<Box<dyn UrlReader>, Failure>;
}

/// Reads one sitemap, feed or list.
pub trait UrlReader: Movable {
    /// `None` ends the document.
    fn feed(&mut self, chunk: Option<&[u8]>) -> Result<Found, Failure>;
}

/// A leased URL.
#[derive(Clone, Debug)]
pub struct Task {
    /// Its line in `urls.txt`, from 1.
    pub index: u64,
    pub url: Url,
}

impl Task {
    pub fn new(index: u64, url: Url) -> Self {
        Self { index, url }
    }
}

/// How many more tasks the loop can take. A limit for each host keeps a paused host from holding
/// up the others.
#[derive(Clone, Debug)]
pub struct Room {
    pub(crate) total: usize,
    pub(crate) per_host: usize,
    pub(crate) leased: HashMap<String, usize>,
}

impl Room {
    /// For this many tasks, of any hosts.
    pub fn of(tasks: usize) -> Self {
        Self { total: tasks, per_host: tasks, leased: HashMap::new() }
    }

    pub fn total(&self) -> usize {
        self.total
    }

    /// `host` is as [`crate::address::host`] gives it.
    pub fn for_host(&self, host: &str) -> usize {
        self.total.min(self.per_host.saturating_sub(self.leased.get(host).copied().unwrap_or(0)))
    }
}

pub enum Owner {
    Task,
    /// Another URL of the job, which is fetched in its own right.
    Other(Url),
    /// The last hop, which the frontier has just leased to this visit.
    Adopted(Task),
}

/// The queue and the visited set. A URL is admitted once, leased, and acknowledged only after its
/// result is stored. A lease that is never acknowledged is given out again when the job resumes.
#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
pub trait Frontier: Movable + Sharable {
    /// Gives nothing only when no waiting URL fits the room.
    async fn lease(&self, room: Room) -> Result<Vec<Task>, Fatal>;
    /// Why a redirect is not to be followed: it leaves the scope, or is permanent and leads to another
    /// page of this job.
    async fn refusal(
        &self,
        task: &Task,
        to: &Url,
        for_good: bool,
    ) -> Result<Option<Failure>, Fatal>;
    /// Whose result it is, now that `task` was redirected along `hops` and, if `fruitful`, found a page.
    async fn owner(&self, task: &Task, hops: &[Url], fruitful: bool) -> Result<Owner, Fatal>;
    /// A crawl's frontier also admits the outcomes' links, in the same step.
    async fn acknowledge(&self, outcomes: Arc<[Outcome]>) -> Result<(), Fatal>;
    /// In a crawl, the index of a URL that it has taken up.
    async fn index_of(&self, _url: &Url) -> Result<Option<u64>, Fatal> {
        Ok(None)
    }
    /// In a rerun, the title of the page that the earlier run found at this very URL, after redirects.
    async fn earlier_title(&self, _url: &Url) -> Result<Option<String>, Fatal> {
        Ok(None)
    }
    /// Whether the task's host is known to have no template, so that the parser need not describe blocks.
    fn is_plain(&self, _task: &Task) -> bool {
        false
    }
    /// For a frontier that others add to: how soon to ask again while visits are under way.
    fn look_again(&self) -> Option<Duration> {
        None
    }
}

/// Stores results. Writing one twice is harmless.
#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
pub trait Sink: Movable + Sharable {
    async fn write(&self, outcomes: Arc<[Outcome]>) -> Result<(), Fatal>;
}

/// Something that a person watching the job should know.
#[derive(Clone, Debug)]
pub enum Event {
    /// Part of the input was passed over, and the job goes on.
    Warning(String),
    /// Why nothing will seem to happen for a while.
    Note(String),
    CrawlDelay {
        host: String,
        delay: Duration,
    },
    /// The job's totals, over all its runs.
    Progress {
        selected: u64,
        saved: u64,
        failed: u64,
    },
}

pub trait Watcher: Movable + Sharable {
    fn notice(&self, event: Event);
}

pub struct Unwatched;

impl Watcher for Unwatched {
    fn notice(&self, _: Event) {}
}

/// The seams that fetching needs.
#[derive(Clone)]
pub struct Network {
    pub fetcher: Arc<dyn Fetcher>,
    pub renderer: Option<Arc<dyn Renderer>>,
    pub cache: Option<Arc<dyn Cache>>,
    pub pacer: Arc<dyn Pacer>,
    pub clock: Arc<dyn Clock>,
    pub watcher: Arc<dyn Watcher>,
}
