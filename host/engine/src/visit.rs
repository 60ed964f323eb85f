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

/// A page past this size holds on to its place in one stage until it has left the next, so memory
/// is bounded by the stages' sizes even when every page is huge.
const LARGE_BYTES: usize = 1 << 20;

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
    load(client, parser, options, &Arc::new(Semaphore::new(1)), &mut Trail::new(url)).await
}

pub(crate) async fn visit(
    pipeline: &Pipeline<'_>,
    parse_room: &Arc<Semaphore>,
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
    parse_room: &Arc<Semaphore>,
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
        let place = parse_room.acquire_arc().await;
        let html_bytes = answer.body.len();
        let _slot = Some(answer.slot).filter(|_| html_bytes > LARGE_BYTES);
        let url = trail.end().clone();
        let content_type = content_type(&answer.headers);
        let source = Source { url: Some(url.clone()), content_type, body: answer.body };
        let mut page = parser.page(source, options).await?;
        match page.absence.take() {
            Some(Absence::Refresh(location)) => trail.follow(&location)?,
            Some(absence) => return Err(absence.into()),
            None => {
                return Ok(Saved {
                    _place: Some(place).filter(|_| page.content.len() > LARGE_BYTES / 4),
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
