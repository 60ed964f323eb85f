//! One URL, from its lease to its outcome.

use std::sync::Arc;

use async_lock::{Semaphore, SemaphoreGuardArc};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};
use url::Url;

use crate::client::{Ask, Trail, content_length};
use crate::page::{Absence, Options, Page, Source};
use crate::seam::{Parser, Task};
use crate::{Client, Failure, Fatal, MAX_PAGE_BYTES, Pipeline};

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
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let places = |count| Arc::new(Semaphore::new(count));
        Self { small: places(Self::PLACES), large: places((6 * cores).min(Self::PLACES)) }
    }

    async fn enter(&self, bytes: usize) -> SemaphoreGuardArc {
        if bytes > LARGE_BYTES { &self.large } else { &self.small }.acquire_arc().await
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub task: Task,
    pub result: Result<Saved, Failure>,
}

/// A page that came with HTTP 200, was HTML and had content.
#[derive(Debug)]
pub struct Saved {
    /// After redirects.
    pub url: Url,
    pub page: Page,
    pub html_bytes: u64,
    pub fetch_ms: u64,
    _place: Option<SemaphoreGuardArc>,
}

/// Fetches and parses one page, outside any job.
pub async fn fetch_page(
    client: &Client,
    parser: &dyn Parser,
    options: &Arc<Options>,
    url: Url,
) -> Result<Saved, Failure> {
    load(client, parser, options, &ParseRoom::new(), &mut Trail::new(url)).await
}

pub(crate) async fn visit(
    pipeline: &Pipeline<'_>,
    parse_room: &ParseRoom,
    task: Task,
) -> Result<Outcome, Fatal> {
    let Pipeline { client, parser, options, frontier, .. } = *pipeline;
    let mut trail = Trail::new(task.url.clone());
    let mut result = load(client, parser, options, parse_room, &mut trail).await;

    // A detour that came back, as for a cookie, led nowhere; nor did an endless one.
    let back_home = trail.hops.iter().rposition(|hop| *hop == task.url).unwrap_or(0);
    let away = &trail.hops[back_home + 1..];
    if !away.is_empty()
        && !matches!(result, Err(Failure::TooManyRedirects(_)))
        && let Some(owner) = frontier.owner(&task, away).await?
    {
        result = Err(Failure::Duplicate(owner.into()));
    }
    Ok(Outcome { task, result })
}

async fn load(
    client: &Client,
    parser: &dyn Parser,
    options: &Arc<Options>,
    parse_room: &ParseRoom,
    trail: &mut Trail,
) -> Result<Saved, Failure> {
    loop {
        let answer = client.get(trail, &PAGE).await?;
        if answer.status != StatusCode::OK {
            return Err(Failure::Status(answer.status.as_u16()));
        }
        if answer.rest.is_some() {
            return Err(Failure::TooLarge(MAX_PAGE_BYTES));
        }
        let html_bytes = answer.body.len();
        let place = parse_room.enter(html_bytes).await;
        drop(answer.slot);
        let url = trail.end().clone();
        let content_type = content_type(&answer.headers);
        let source = Source { url: Some(url.clone()), content_type, body: answer.body };
        let mut page = parser.page(source, options).await?;
        match page.absence.take() {
            Some(Absence::Refresh(location)) => trail.follow(&location)?,
            Some(absence) => return Err(absence.into()),
            None => {
                return Ok(Saved {
                    _place: Some(place).filter(|_| page.content.len() > HUGE_CONTENT_BYTES),
                    url,
                    page,
                    html_bytes: html_bytes as u64,
                    fetch_ms: trail.spent.as_millis() as u64,
                });
            }
        }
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
