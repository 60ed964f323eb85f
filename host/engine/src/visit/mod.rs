//! One URL, from its lease to its outcome.

mod detours;
mod room;
mod twins;

use std::collections::HashSet;
use std::sync::Arc;

use async_lock::SemaphoreGuardArc;
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use url::Url;

pub(crate) use self::room::ParseRoom;
pub(crate) use self::twins::Twins;
use crate::client::{Answer, Ask, Hop, Relayed, Trail, content_length};
use crate::page::{Absence, Link, Options, Page, Source};
use crate::render::{Mode, incompleteness};
use crate::seam::{BoxFuture, Frontier, Owner, Parser, Task};
use crate::{Client, Failure, Fatal, MAX_PAGE_BYTES, Pipeline, Work, address};

/// Content past this size keeps its place in the parse room until it is stored.
const HUGE_CONTENT_BYTES: usize = 256 << 10;

const PAGE: Ask = Ask {
    accept: "text/html,application/xhtml+xml,*/*;q=0.8",
    screen,
    read_bytes: MAX_PAGE_BYTES as usize,
    ..Ask::ANYTHING
};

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
    _place: Option<SemaphoreGuardArc>,
}

impl Saved {
    /// A page that was fetched elsewhere.
    pub fn new(url: Url, page: Page, html_bytes: u64, fetch_ms: u64) -> Self {
        Self { url, page, content_type: None, html_bytes, fetch_ms, _place: None }
    }
}

/// Fetches and parses one page, outside any job.
pub async fn fetch_page(
    client: &Client,
    parser: &dyn Parser,
    options: &Arc<Options>,
    url: Url,
) -> Result<Saved, Failure> {
    let mut visit = Visit::new(client, None, url);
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
    Visit::new(client, None, url).probe().await.map(|saved| saved.url)
}

/// Gives a second outcome when the frontier adopts the URL that the task was redirected to.
pub(crate) async fn visit(
    pipeline: &Pipeline<'_>,
    room: &ParseRoom,
    twins: &Twins,
    task: Task,
) -> Result<(Outcome, Option<Outcome>), Fatal> {
    let Pipeline { client, frontier, .. } = *pipeline;
    let mut visit = Visit::new(client, Some((frontier, &task)), task.url.clone());
    twins.note(task.url.as_str());
    let mut result = Stop::part(match pipeline.work {
        Work::Parse(parser, options) => visit.load(parser, options, room).await,
        Work::Probe => visit.probe().await.map_err(Stop::Page),
    })?;
    if visit.is_diverted(frontier, &result).await? {
        // A crawl may still want the other page, in its own right.
        let url = visit.trail.end().to_string();
        let links = vec![Link { url: url.clone(), text: String::new() }];
        return Ok((Outcome { task, result: Err(Failure::Diverted(url)), links }, None));
    }
    if let (Ok(saved), Work::Parse(parser, options)) = (&mut result, pipeline.work)
        && options.links
        && let Some(twin) = visit.original(saved, twins, parser, options, room).await?
    {
        result = Err(Failure::Duplicate(twin.into()));
    }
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
    /// Whether it has met a redirect that may not last.
    is_detour: bool,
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

impl Stop {
    /// Sets what ends the job apart from what ends only the page.
    fn part<T>(result: Result<T, Self>) -> Result<Result<T, Failure>, Fatal> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(Self::Page(failure)) => Ok(Err(failure)),
            Err(Self::Job(fatal)) => Err(fatal),
        }
    }
}

impl<'a> Visit<'a> {
    fn new(client: &'a Client, job: Option<(&'a dyn Frontier, &'a Task)>, url: Url) -> Self {
        Self { client, job, trail: Trail::new(url), links: Vec::new(), is_detour: false }
    }

    /// Boxed, or every crate that awaits a visit would compile the whole client again.
    fn load<'b>(
        &'b mut self,
        parser: &'b dyn Parser,
        options: &'b Arc<Options>,
        room: &'b ParseRoom,
    ) -> BoxFuture<'b, Result<Saved, Stop>> {
        Box::pin(self.follow(parser, options, room))
    }

    async fn follow(
        &mut self,
        parser: &dyn Parser,
        options: &Arc<Options>,
        room: &ParseRoom,
    ) -> Result<Saved, Stop> {
        loop {
            let answer = match self.client.hop(&mut self.trail, &PAGE).await? {
                Hop::Arrived(answer) => answer,
                Hop::Redirected { for_good } => {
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
            if let Some(location) = self.refresh_header(&answer.headers, &answer.body, parser).await
            {
                drop(answer);
                self.go_on(&location).await?;
                continue;
            }
            let Read { mut page, content_type, html_bytes, place } =
                self.read(answer, parser, options, room).await?;
            self.links = std::mem::take(&mut page.links);
            match page.take_absence() {
                Some(Absence::Refresh(location)) if page.products.is_empty() => {
                    self.links.clear();
                    self.go_on(&location).await?;
                }
                Some(absence) if page.products.is_empty() || absence == Absence::Challenge => {
                    self.client.distrust(self.trail.end()).await;
                    return Err(Failure::from(absence).into());
                }
                _ => {
                    let place = (page.content.len() > HUGE_CONTENT_BYTES).then_some(place);
                    return Ok(Saved { content_type, ..self.saved(page, html_bytes, place) });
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
        let Answer { status, mut headers, body, slot, allowance: _until_parsed, .. } = answer;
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
            let page = Relayed { status, headers: headers.clone(), body: body.clone() };
            let rendered = renderer.render(client, self.trail.end(), page).await?;
            if rendered.url != *self.trail.end() {
                self.go_on(rendered.url.as_str()).await?;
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
            if let Some(failure) = rendered.missed.and_then(|it| incompleteness(&read.page, it)) {
                let served = Source { content_type: served_as.clone(), body, ..Source::default() };
                // A page that came with its content did not need what it missed.
                if read.page.absence.is_some()
                    || parser.page(served, options).await?.absence.is_some()
                {
                    self.links = read.page.links;
                    return Err(failure.into());
                }
            }
            if options.links {
                read.page.links.extend(routes(rendered.anchors));
            }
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

/// The links to an app's routes, each once. An empty route is the page without one.
fn routes(mut anchors: Vec<Link>) -> Vec<Link> {
    let mut seen = HashSet::new();
    anchors.retain(|link| {
        address::route(&link.url).is_some_and(|it| !it.trim_matches(['!', '/']).is_empty())
            && seen.insert(link.url.clone())
    });
    anchors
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
