//! One URL, from its lease to its outcome.

use std::sync::{Arc, LazyLock};

use async_lock::{Semaphore, SemaphoreGuardArc};
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use url::Url;

use crate::client::{Answer, Ask, Hop, Relayed, Trail, content_length};
use crate::page::{Absence, Link, Options, Page, Source};
use crate::render::Mode;
use crate::seam::{Frontier, Owner, Parser, Task};
use crate::{Client, Failure, Fatal, MAX_PAGE_BYTES, Pipeline, Work};

const LARGE_BYTES: usize = 64 << 10;
/// Content past this size keeps its place in the parse room until it is stored.
const HUGE_CONTENT_BYTES: usize = 256 << 10;

const PAGE: Ask = Ask {
    accept: "text/html,application/xhtml+xml,*/*;q=0.8",
    screen,
    read_bytes: MAX_PAGE_BYTES as usize,
    ..Ask::ANYTHING
};

/// Places for fetched pages that wait for the parser. A page keeps its request's slot until it has
/// a place, so fetching pauses when the room is full. Small pages are quick, and need a longer queue.
pub(crate) struct ParseRoom {
    small: Arc<Semaphore>,
    large: Arc<Semaphore>,
}

impl ParseRoom {
    pub const PLACES: usize = 64;

    pub fn new() -> Self {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        let places = |count| Arc::new(Semaphore::new(count));
        Self { small: places(Self::PLACES), large: places((6 * *CORES).min(Self::PLACES)) }
    }

    async fn enter(&self, bytes: usize) -> SemaphoreGuardArc {
        if bytes > LARGE_BYTES { &self.large } else { &self.small }.acquire_arc().await
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub task: Task,
    pub result: Result<Saved, Failure>,
    /// A page with nothing worth saving can still lead to others.
    pub links: Vec<Link>,
}

/// A page that came with HTTP 200, was HTML and had content; or, for a probe, a URL that is alive.
#[derive(Debug)]
pub struct Saved {
    /// After redirects.
    pub url: Url,
    pub page: Page,
    pub content_type: Option<String>,
    pub html_bytes: u64,
    pub fetch_ms: u64,
    /// Whether a redirect that is not permanent led here.
    pub is_detour: bool,
    _place: Option<SemaphoreGuardArc>,
}

impl Saved {
    /// A page that was fetched elsewhere.
    pub fn new(url: Url, page: Page, html_bytes: u64, fetch_ms: u64) -> Self {
        Self { url, page, content_type: None, html_bytes, fetch_ms, is_detour: false, _place: None }
    }
}

/// Fetches and parses one page, outside any job.
pub async fn fetch_page(
    client: &Client,
    parser: &dyn Parser,
    options: &Arc<Options>,
    url: Url,
) -> Result<Saved, Failure> {
    let mut visit = Visit { client, job: None, trail: Trail::new(url), links: Vec::new() };
    let mut saved =
        visit.load(parser, options, &ParseRoom::new()).await.map_err(|stop| match stop {
            Stop::Page(failure) => failure,
            Stop::Job(fatal) => Failure::Unreadable(fatal.to_string()),
        })?;
    saved.page.links = visit.links;
    Ok(saved)
}

/// Finds out whether a URL is alive, outside any job. Gives where it leads.
pub async fn probe(client: &Client, url: Url) -> Result<Url, Failure> {
    let mut visit = Visit { client, job: None, trail: Trail::new(url), links: Vec::new() };
    visit.probe().await.map(|saved| saved.url)
}

/// Gives a second outcome when the frontier adopts the URL that the task was redirected to.
pub(crate) async fn visit(
    pipeline: &Pipeline<'_>,
    room: &ParseRoom,
    task: Task,
) -> Result<(Outcome, Option<Outcome>), Fatal> {
    let Pipeline { client, frontier, .. } = *pipeline;
    let mut visit = Visit {
        client,
        job: Some((frontier, &task)),
        trail: Trail::new(task.url.clone()),
        links: Vec::new(),
    };
    let result = match pipeline.work {
        Work::Parse(parser, options) => visit.load(parser, options, room).await,
        Work::Probe => visit.probe().await.map_err(Stop::Page),
    };
    let result = match result {
        Ok(saved) => Ok(saved),
        Err(Stop::Page(failure)) => Err(failure),
        Err(Stop::Job(fatal)) => return Err(fatal),
    };
    let Visit { trail, links, .. } = visit;

    // A detour that came back, as for a cookie, led nowhere; nor did an endless or a refused one.
    let back_home = trail.hops.iter().rposition(|hop| *hop == task.url).unwrap_or(0);
    let away = &trail.hops[back_home + 1..];
    let owner = match &result {
        _ if away.is_empty() => Owner::Task,
        Err(Failure::TooManyRedirects(_) | Failure::Duplicate(_) | Failure::OutOfScope(_)) => {
            Owner::Task
        }
        _ => frontier.owner(&task, away, result.is_ok() || !links.is_empty()).await?,
    };
    let duplicate = |task, of: &Url| Outcome {
        task,
        result: Err(Failure::Duplicate(of.to_string())),
        links: Vec::new(),
    };
    Ok(match owner {
        Owner::Task => (Outcome { task, result, links }, None),
        // A redirect is no step, so the links count from here, which may be nearer to the seed.
        Owner::Other(url) => (Outcome { links, ..duplicate(task, &url) }, None),
        Owner::Adopted(new) => {
            (duplicate(task, &new.url), Some(Outcome { task: new, result, links }))
        }
    })
}

struct Visit<'a> {
    client: &'a Client,
    job: Option<(&'a dyn Frontier, &'a Task)>,
    trail: Trail,
    links: Vec<Link>,
}

struct Read {
    page: Page,
    content_type: Option<String>,
    html_bytes: usize,
    place: SemaphoreGuardArc,
}

enum Stop {
    Page(Failure),
    Job(Fatal),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Page(failure)
    }
}

impl Visit<'_> {
    async fn load(
        &mut self,
        parser: &dyn Parser,
        options: &Arc<Options>,
        room: &ParseRoom,
    ) -> Result<Saved, Stop> {
        let mut is_detour = false;
        loop {
            let answer = match self.client.hop(&mut self.trail, &PAGE).await? {
                Hop::Arrived(answer) => answer,
                Hop::Redirected { for_good } => {
                    is_detour |= !for_good;
                    self.check_redirect(for_good).await?;
                    continue;
                }
            };
            if answer.status != StatusCode::OK {
                return Err(Failure::Status(answer.status.as_u16()).into());
            }
            if answer.rest.is_some() {
                return Err(Failure::TooLarge(MAX_PAGE_BYTES).into());
            }
            let Read { mut page, content_type, html_bytes, place } =
                self.read(answer, parser, options, room).await?;
            self.links = std::mem::take(&mut page.links);
            match page.take_absence() {
                Some(Absence::Refresh(location)) if page.products.is_empty() => {
                    self.links.clear();
                    self.trail.follow(&location)?;
                    self.check_redirect(false).await?;
                }
                Some(absence) if page.products.is_empty() || absence == Absence::Challenge => {
                    self.client.distrust(self.trail.end()).await;
                    return Err(Failure::from(absence).into());
                }
                _ => {
                    let place = Some(place).filter(|_| page.content.len() > HUGE_CONTENT_BYTES);
                    return Ok(Saved {
                        content_type,
                        is_detour,
                        ..self.saved(page, html_bytes, place)
                    });
                }
            }
        }
    }

    /// Parses an answer, as it came or as a browser leaves it. While a page may be rendered, it keeps
    /// its slot, so that pages do not pile up in front of the browser.
    async fn read(
        &mut self,
        answer: Answer,
        parser: &dyn Parser,
        options: &Arc<Options>,
        room: &ParseRoom,
    ) -> Result<Read, Stop> {
        let Answer { status, mut headers, body, slot, .. } = answer;
        let (client, mode) = (self.client, self.client.settings.render.mode);
        if let Some(renderer) = client.network.renderer.as_ref().filter(|_| mode != Mode::Never) {
            if mode == Mode::Auto {
                let read = self
                    .parse((headers.clone(), body.clone(), None), parser, options, room)
                    .await?;
                if read.page.absence != Some(Absence::ScriptShell) {
                    return Ok(read);
                }
            }
            let page = Relayed { status, headers: headers.clone(), body };
            let rendered = renderer.render(client, self.trail.end(), page).await?;
            if rendered.url != *self.trail.end() {
                self.trail.follow(rendered.url.as_str())?;
                self.check_redirect(false).await?;
            }
            let served_as = content_type(&headers);
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8"));
            let mut read = self
                .parse((headers, rendered.html.into(), Some(slot)), parser, options, room)
                .await?;
            // Its scripts have run, so the advice to run them would mislead.
            if read.page.absence == Some(Absence::ScriptShell) {
                read.page.absence = Some(Absence::Empty);
            }
            read.page.products = rendered.products;
            return Ok(Read { content_type: served_as, ..read });
        }
        Ok(self.parse((headers, body, Some(slot)), parser, options, room).await?)
    }

    async fn parse(
        &self,
        (headers, body, slot): (HeaderMap, Bytes, Option<SemaphoreGuardArc>),
        parser: &dyn Parser,
        options: &Arc<Options>,
        room: &ParseRoom,
    ) -> Result<Read, Failure> {
        let (html_bytes, place) = (body.len(), room.enter(body.len()).await);
        drop(slot);
        let (url, content_type) = (Some(self.trail.end().clone()), content_type(&headers));
        let is_plain =
            options.blocks && self.job.is_some_and(|(frontier, task)| frontier.is_plain(task));
        let plain =
            is_plain.then(|| Arc::new(Options { blocks: false, ..Options::clone(options) }));
        let source = Source { url, content_type: content_type.clone(), headers, body };
        let page = parser.page(source, plain.as_ref().unwrap_or(options)).await?;
        Ok(Read { page, content_type, html_bytes, place })
    }

    async fn check_redirect(&self, for_good: bool) -> Result<(), Stop> {
        let Some((frontier, task)) = self.job else { return Ok(()) };
        let refusal =
            frontier.refusal(task, self.trail.end(), for_good).await.map_err(Stop::Job)?;
        refusal.map_or(Ok(()), |failure| Err(failure.into()))
    }

    /// Many servers answer HEAD wrongly, so only GET can show that a URL is dead.
    async fn probe(&mut self) -> Result<Saved, Failure> {
        let head = Ask { method: Method::HEAD, ..Ask::ANYTHING };
        if self.client.get(&mut self.trail, &head).await.is_err() {
            self.trail = Trail::new(self.trail.hops[0].clone());
            self.client.get(&mut self.trail, &Ask::ANYTHING).await?;
        }
        Ok(self.saved(Page::default(), 0, None))
    }

    fn saved(&self, page: Page, html_bytes: usize, place: Option<SemaphoreGuardArc>) -> Saved {
        let (url, fetch_ms) = (self.trail.end().clone(), self.trail.spent.as_millis() as u64);
        Saved { _place: place, ..Saved::new(url, page, html_bytes as u64, fetch_ms) }
    }
}

fn content_type(headers: &HeaderMap) -> Option<String> {
    Some(String::from_utf8_lossy(headers.get(CONTENT_TYPE)?.as_bytes()).into_owned())
}

/// An answer with no type goes to the parser, which tells by the bytes.
fn screen(headers: &HeaderMap) -> Result<(), Failure> {
    let content_type = content_type(headers).unwrap_or_default().to_ascii_lowercase();
    let essence = content_type.split([';', ',']).next().unwrap_or_default().trim();
    if !matches!(essence, "" | "text/html" | "application/xhtml+xml") {
        return Err(Failure::NotHtml(essence.into()));
    }
    if content_length(headers).is_some_and(|length| length as u64 > MAX_PAGE_BYTES) {
        return Err(Failure::TooLarge(MAX_PAGE_BYTES));
    }
    Ok(())
}
