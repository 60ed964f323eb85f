//! From what the user named to URLs: sitemaps, indexes, feeds, lists and sites.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::ops::ControlFlow;

use futures::future::join_all;
use futures::{StreamExt, stream};
use url::Url;

use crate::client::{Ask, Trail};
use crate::seam::{Body, Movable, Parser};
use crate::{Client, Failure, Fatal, address};

/// The most that a remote document may hold, after decompression.
const MAX_SITEMAP_BYTES: u64 = 256 << 20;
const MAX_SITEMAPS: usize = 100_000;
/// The children of an index are requested this many at a time, and read in order.
const WINDOW: usize = 8;
/// After its first megabyte, a document has this many page timeouts to arrive.
const SITEMAP_TIMEOUTS: u32 = 20;
const FEED_BYTES: usize = 256 << 10;
/// Skipped lines that are reported one by one, for each document.
const REPORTED_LINES: u64 = 20;

pub enum Input {
    /// A sitemap, feed or list; or a site, when the path is `/` or names a folder of pages.
    Remote(Url),
    /// The same; but where that gives nothing, it is itself the page.
    RemoteOrPage(Url),
    /// Pages that the user named one by one.
    Pages(Vec<String>),
    Local {
        name: String,
        body: Body,
        /// Whether the origins of its URLs count as named by the user.
        names_origins: bool,
    },
}

/// What a chunk of a document added. `wit/sitemap.wit` documents each field.
#[derive(Debug, Default)]
pub struct Found {
    pub pages: Vec<String>,
    pub sitemaps: Vec<String>,
    pub skipped: Vec<(u64, String)>,
    pub fault: Option<Fault>,
    pub fragments: Vec<(u32, String)>,
    pub is_window: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it is empty")]
    Empty,
    #[error("not a sitemap, feed or URL list: it is {0}")]
    Unrecognised(String),
    #[error("{0}")]
    Broken(String),
    #[error("too large: over {} MiB", MAX_SITEMAP_BYTES >> 20)]
    TooLarge,
    #[error(transparent)]
    Fetch(#[from] Failure),
}

/// Takes page URLs in their documents' order, repeats included, and says whether it wants more.
pub trait Collector: Movable {
    fn collect(&mut self, urls: Vec<String>) -> Result<ControlFlow<()>, Fatal>;
    /// The same, from a document that lists only what is recent.
    fn collect_window(&mut self, urls: Vec<String>) -> Result<ControlFlow<()>, Fatal> {
        self.collect(urls)
    }
}

#[derive(Debug, Default)]
pub struct Report {
    /// Each document that was read, in order.
    pub documents: Vec<String>,
    /// How many documents could not be read to their end. Each was given as a warning.
    pub faults: usize,
    /// Whether a site's robots.txt gave no sitemaps, so that only the usual places were tried.
    pub has_guessed: bool,
    /// Whether a page may be missing from the sources and still exist, though they were read in full.
    pub is_partial: bool,
}

/// Reads every input. One that gives nothing at all is fatal; a bad child of an index is not.
pub async fn list(
    client: &Client,
    parser: &dyn Parser,
    inputs: Vec<Input>,
    collector: &mut dyn Collector,
) -> Result<Report, Fatal> {
    let mut lister = Lister {
        client,
        parser,
        collector,
        report: Report::default(),
        seen: HashSet::new(),
        children: VecDeque::new(),
        under: None,
        pages: 0,
        entries: 0,
        origins: BTreeSet::new(),
        satisfied: false,
    };
    for input in inputs {
        if !lister.satisfied {
            lister.read_input(input).await?;
        }
    }
    Ok(lister.report)
}

struct Lister<'a> {
    client: &'a Client,
    parser: &'a dyn Parser,
    collector: &'a mut dyn Collector,
    report: Report,
    seen: HashSet<Url>,
    /// Sitemaps still to read, and whether robots.txt applies to each. It does not to one that the
    /// user or robots.txt itself named.
    children: VecDeque<(Url, bool)>,
    /// The path that a site's pages must start with.
    under: Option<String>,
    pages: usize,
    /// Pages and sitemaps in every document so far, wanted or not.
    entries: usize,
    /// The first two origins in the input: enough to tell one from several.
    origins: BTreeSet<String>,
    satisfied: bool,
}

struct Document {
    name: String,
    url: Option<Url>,
    body: Body,
    names_origins: bool,
}

impl Lister<'_> {
    async fn read_input(&mut self, input: Input) -> Result<(), Fatal> {
        self.seen.clear();
        self.origins.clear();
        (self.under, self.pages) = (None, 0);
        let (name, mut result) = match input {
            Input::Local { name, body, names_origins } => {
                let document = Document { name: name.clone(), url: None, body, names_origins };
                let result = self.read(Ok(document)).await?;
                self.client.credentials().offer(&name, std::mem::take(&mut self.origins))?;
                (name, result)
            }
            Input::Remote(url) => (url.to_string(), self.read_remote(&url, true).await?),
            Input::RemoteOrPage(url) => match self.read_remote(&url, false).await? {
                Err(_) if self.pages == 0 && self.children.is_empty() => {
                    return self.take(Found { pages: vec![url.into()], ..Found::default() }, false);
                }
                result => (url.to_string(), result),
            },
            Input::Pages(pages) => {
                self.take(Found { pages, ..Found::default() }, true)?;
                return self
                    .client
                    .credentials()
                    .offer("the job", std::mem::take(&mut self.origins));
            }
        };
        if self.pages > 0 || !self.children.is_empty() {
            self.tolerate(&name, std::mem::replace(&mut result, Ok(())));
        }
        result.map_err(|fault| Fatal::Other(format!("{name}: {fault}")))?;
        self.read_children().await?;
        self.report.is_partial |= self.pages == 0;
        Ok(())
    }

    async fn read_children(&mut self) -> Result<(), Fatal> {
        let width = WINDOW.min(self.client.settings.concurrency).max(1);
        while !self.children.is_empty() && !self.satisfied {
            let window: Vec<_> = self.children.drain(..width.min(self.children.len())).collect();
            let client = self.client;
            let opened = join_all(window.iter().map(|(url, obey)| open(client, url, *obey))).await;
            for ((url, _), document) in window.iter().zip(opened) {
                let before = self.entries;
                let result = self.read(document).await?;
                // Many sites have one that is always empty, so it is no fault.
                if result.is_ok() && self.entries == before && !self.satisfied {
                    self.client.warn(format!("the sitemap {url} lists no URLs"));
                    self.report.is_partial = true;
                }
                self.tolerate(url.as_str(), result);
            }
        }
        Ok(())
    }

    async fn read_remote(
        &mut self,
        url: &Url,
        may_be_folder: bool,
    ) -> Result<Result<(), Fault>, Fatal> {
        if url.path() == "/" && url.query().is_none() {
            return self.read_site(url).await;
        }
        self.seen.insert(url.clone());
        let document = open(self.client, url, false).await;
        // `/docs` may redirect to `/docs/`.
        let landed = document.as_ref().ok().and_then(|it| it.url.clone());
        let folder = [Some(url.clone()), landed]
            .into_iter()
            .flatten()
            .find(|it| it.path().strip_suffix('/') == Some(url.path().trim_end_matches('/')));
        match (self.read(document).await?, folder.filter(|_| may_be_folder)) {
            (Err(Fault::Unrecognised(_) | Fault::Fetch(Failure::Status(403))), Some(folder)) => {
                self.under = Some(folder.path().into());
                self.read_site(&folder).await
            }
            (result, _) => Ok(result),
        }
    }

    /// Reads the sitemaps that robots.txt lists. Where they have no page for `root`, it tries the
    /// usual places.
    async fn read_site(&mut self, root: &Url) -> Result<Result<(), Fault>, Fatal> {
        let listed = match self.client.sitemaps_of(root).await {
            Ok(Some(listed)) => listed,
            Ok(None) => {
                self.tolerate(
                    &format!("{}/robots.txt", address::origin(root)),
                    Err(Failure::Status(429).into()),
                );
                Vec::new()
            }
            Err(_) if self.client.settings.ignore_robots => Vec::new(),
            Err(failure) => return Ok(Err(failure.into())),
        };
        let lists_some = !listed.is_empty();
        listed.into_iter().for_each(|sitemap| self.enqueue(sitemap, false));
        self.read_children().await?;
        self.report.has_guessed |= !lists_some;
        let mut result = Ok(());
        for guess in ["sitemap.xml", "/sitemap.xml"].iter().filter_map(|it| address::join(root, it))
        {
            if self.pages > 0 || !self.children.is_empty() {
                break;
            } else if self.seen.insert(guess.clone()) {
                result = self.read(open(self.client, &guess, true).await).await?;
                if let (Err(fault), 0) = (&result, self.pages) {
                    let text = format!(
                        "robots.txt lists no sitemap, and {guess} gave: {fault}. A crawl needs no sitemap"
                    );
                    result = if lists_some { Ok(()) } else { Err(Fault::Broken(text)) };
                }
            }
        }
        Ok(result)
    }

    fn tolerate(&mut self, name: &str, result: Result<(), Fault>) {
        if let Err(fault) = result {
            self.report.faults += 1;
            self.client.warn(format!("{name}: {fault}"));
        }
    }

    fn enqueue(&mut self, sitemap: Url, obey_robots: bool) {
        if self.seen.len() > MAX_SITEMAPS || !self.seen.insert(sitemap.clone()) {
            return;
        }
        if self.seen.len() <= MAX_SITEMAPS {
            return self.children.push_back((sitemap, obey_robots));
        }
        let text = format!("not read, nor any after it: over {MAX_SITEMAPS} sitemaps");
        self.tolerate(sitemap.as_str(), Err(Fault::Broken(text)));
    }

    async fn read(
        &mut self,
        document: Result<Document, Failure>,
    ) -> Result<Result<(), Fault>, Fatal> {
        let Document { name, url, mut body, names_origins } = match document {
            _ if self.satisfied => return Ok(Ok(())),
            Ok(document) => document,
            Err(failure) => return Ok(Err(failure.into())),
        };
        let max_bytes = if url.is_some() { MAX_SITEMAP_BYTES } else { u64::MAX };
        let mut reader = match self.parser.url_reader(url.as_ref(), max_bytes) {
            Ok(reader) => reader,
            Err(failure) => return Ok(Err(failure.into())),
        };
        let (client, timeout) = (self.client, self.client.settings.timeout());
        let deadline = client.network.clock.now() + timeout * SITEMAP_TIMEOUTS;
        let mut unread = bytes::Bytes::new();
        let mut skipped = 0;
        let result = loop {
            let mut ended = false;
            if unread.is_empty() {
                let next = body.next();
                let next = async { next.await.transpose() };
                let time_left = deadline.saturating_sub(client.network.clock.now()).min(timeout);
                let next = match url {
                    Some(_) => client.within(time_left, next).await,
                    None => next.await,
                };
                match next {
                    Ok(Some(chunk)) => unread = chunk,
                    Ok(None) => ended = true,
                    Err(failure) => break Err(failure.into()),
                }
            }
            let chunk = unread.split_to(FEED_BYTES.min(unread.len()));
            let mut found = match reader.feed((!ended).then_some(&chunk)) {
                Ok(found) => found,
                Err(failure) => break Err(failure.into()),
            };
            for (line, reason) in found.skipped.drain(..) {
                skipped += 1;
                if skipped <= REPORTED_LINES {
                    let place = if line > 0 { format!(", line {line}") } else { String::new() };
                    client.warn(format!("{name}{place}: {reason}"));
                }
            }
            let fault = found.fault.take();
            self.take(found, names_origins)?;
            match fault {
                Some(fault) => break Err(fault),
                None if ended || self.satisfied => break Ok(()),
                None => {}
            }
        };
        if let (Err(_), Some(url)) = (&result, &url) {
            client.distrust(url).await;
        }
        if skipped > REPORTED_LINES {
            client.warn(format!("{name}: {} more entries were skipped", skipped - REPORTED_LINES));
        }
        if !matches!(result, Err(Fault::Empty | Fault::Unrecognised(_))) {
            self.report.documents.push(name);
        }
        Ok(result)
    }

    fn take(&mut self, mut found: Found, names_origins: bool) -> Result<(), Fatal> {
        self.entries += found.pages.len() + found.sitemaps.len();
        let mut last_origin = String::new();
        for text in found.pages.iter_mut().chain(&mut found.sitemaps) {
            let same_origin = !last_origin.is_empty() && text.starts_with(&last_origin);
            if same_origin {
                continue;
            }
            let Ok(mut url) = Url::parse(text) else { continue };
            let had_login = if names_origins {
                let had_login = self.client.credentials().take_login(&mut url);
                self.client.named_origins().insert(address::origin(&url).into());
                had_login
            } else {
                address::strip_login(&mut url).is_some()
            };
            if self.origins.len() < 2 {
                self.origins.insert(address::origin(&url).into());
            }
            last_origin = format!("{}/", address::origin(&url));
            if had_login {
                *text = url.into();
            }
        }
        self.client.credentials().refuse_rival_logins()?;
        for sitemap in found.sitemaps.iter().filter_map(|text| Url::parse(text).ok()) {
            self.enqueue(sitemap, true);
        }
        for (at, fragment) in &found.fragments {
            if let Some(page) = found.pages.get_mut(*at as usize)
                && self.client.settings.render.keeps(fragment)
            {
                page.extend(["#", fragment]);
            }
        }
        if let Some(under) = &self.under {
            found
                .pages
                .retain(|page| Url::parse(page).is_ok_and(|it| it.path().starts_with(under)));
        }
        self.pages += found.pages.len();
        let flow = match found.is_window {
            true => self.collector.collect_window(found.pages),
            false => self.collector.collect(found.pages),
        };
        self.satisfied |= flow?.is_break();
        Ok(())
    }
}

async fn open(client: &Client, url: &Url, obey_robots: bool) -> Result<Document, Failure> {
    let mut trail = Trail::new(url.clone());
    let ask = Ask { obey_robots, read_bytes: 1 << 20, ..Ask::ANYTHING };
    let answer = client.get(&mut trail, &ask).await?;
    let body = stream::iter([Ok(answer.body)]).chain(stream::iter(answer.rest).flatten());
    let (name, url) = (url.to_string(), Some(trail.end().clone()));
    Ok(Document { name, url, body: Box::pin(body), names_origins: false })
}
