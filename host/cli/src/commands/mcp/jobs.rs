//! Stored jobs, as text for an agent.

use std::time::Duration;

use sitesheaf::Failure;
use sitesheaf_api::Api;
use sitesheaf_api::types::{Document, Job, JobState, Started};
use tokio::time::{Instant, sleep};

use super::arguments::ReadJob;
use super::paging::{Part, REPLY_CHARS, Whole, brief};
use super::{Fault, Reply};

/// Many clients give up on a call after a minute.
const MAX_WAIT_SECS: u64 = 50;
const POLL: Duration = Duration::from_millis(50);
const PAGES_AT_ONCE: usize = 200;
const SHOWN_FAILURES: usize = 10;

pub fn title(page: &Document) -> &str {
    page.metadata.facts.get("title").map_or("", String::as_str)
}

/// Where a page came from, if that is not the URL that was asked for.
pub fn redirected_to(page: &Document) -> Option<&str> {
    page.metadata.url.as_deref().filter(|_| page.metadata.url != page.metadata.source_url)
}

pub fn line(job: &Job) -> String {
    let state = match job.status {
        JobState::Scraping => "running",
        JobState::Completed => "completed",
        JobState::Failed => "failed",
        JobState::Cancelled => "cancelled",
    };
    let Job { id, kind, url, completed, failed, .. } = job;
    let pending = job.total.saturating_sub(*completed);
    let mut line = format!(
        "Job {id} ({kind} of {}) is {state}: {completed} saved, {failed} failed, {pending} pending.",
        brief(url)
    );
    line.extend(job.error.iter().map(|error| format!(" Error: {}.", brief(error))));
    line.extend(job.warning.iter().map(|warning| format!(" Warning: {}.", brief(warning))));
    line
}

/// Some of a job's pages, from the one numbered `first`.
pub async fn pages(api: &Api, id: &str, first: u64) -> Result<(Job, Vec<Document>), Fault> {
    let stored = api.job_page(id, first, PAGES_AT_ONCE).await?;
    let pages = stored.data.iter().map(|page| serde_json::from_str(page.get()));
    Ok((stored.job, pages.collect::<Result<_, _>>()?))
}

async fn wait(api: &Api, id: &str, seconds: u64) -> Result<Job, Fault> {
    let deadline = Instant::now() + Duration::from_secs(seconds.min(MAX_WAIT_SECS));
    loop {
        let job = api.job(id).await?;
        if job.status != JobState::Scraping || Instant::now() >= deadline {
            return Ok(job);
        }
        sleep(POLL).await;
    }
}

/// A new job's pages if it ends in time, and otherwise how to follow it. To end with none is an error.
pub async fn first_reply(api: &Api, started: Started, wait_seconds: u64) -> Reply {
    let (job, mut text) = (wait(api, &started.id, wait_seconds).await?, String::new());
    if let Some(invalid) = started.invalid_urls.filter(|it| !it.is_empty()) {
        let (count, named) = (invalid.len(), brief(&invalid.join(", ")));
        text = format!("Left out {count} that are not http or https URLs: {named}\n");
    }
    if job.status == JobState::Scraping {
        let (line, id) = (line(&job), &job.id);
        return Ok(format!(
            "{text}{line}\n\n[It goes on in the background. For its pages, call read_job with \
            job_id=\"{id}\", and wait_seconds to wait for its end.]"
        ));
    }
    text += &read(api, &ReadJob { job_id: job.id, ..ReadJob::default() }).await?;
    if job.completed == 0 || job.status == JobState::Failed { Err(Fault(text)) } else { Ok(text) }
}

pub async fn failures(api: &Api, id: &str) -> Result<Whole, Fault> {
    let all = api.job_errors(id).await?;
    let duplicates = all.by_reason.get(Failure::DUPLICATE).unwrap_or(&0);
    let count = all.errors.len() + all.robots_blocked.len();
    let failed = all.errors.iter().map(|it| format!("{} ({})\n", it.url, brief(&it.error)));
    let blocked = all.robots_blocked.iter().map(|url| format!("{url} ({})\n", Failure::Robots));
    let mut head = format!("Failures: {count}.");
    if *duplicates > 0 {
        head += &format!(
            " The other {duplicates} counted as failed are duplicates of saved pages, and no loss."
        );
    }
    Ok(Whole { head, body: failed.chain(blocked).collect() })
}

pub async fn read(api: &Api, call: &ReadJob) -> Reply {
    let id = &call.job_id;
    wait(api, id, call.wait_seconds).await?;
    let (job, pages) = pages(api, id, call.page).await?;
    let (mut text, is_running) = (line(&job), job.status == JobState::Scraping);
    if call.page > job.completed && !is_running {
        return Err(format!("`page` {} is past the end. {text}", call.page).into());
    }
    if job.failed > 0 && (call.page, call.offset) == (0, 0) {
        let Whole { head, body } = failures(api, id).await?;
        text.extend(["\n", &head]);
        text.extend(body.lines().take(SHOWN_FAILURES).map(|line| format!("\n{line:.600}")));
        if body.lines().nth(SHOWN_FAILURES).is_some() {
            text += "\n[For all of them, call read_failures.]";
        }
    }
    let (next, offset) = append_pages(&mut text, &pages, call)?;
    let mut again = format!("call read_job with job_id=\"{id}\", page={next}");
    if offset > 0 {
        again += &format!(", offset={offset}");
    }
    if call.titles_only {
        again += ", titles_only=true";
    }
    if next < job.completed {
        text += &format!("\n\n[For more, {again}. `rank` finds the pages that match a query.]");
    } else if is_running {
        text += &format!("\n\n[No more pages yet. Later, {again}.]");
    }
    Ok(text)
}

/// Adds as many as fit, and gives the page and the character at which to go on.
fn append_pages(
    text: &mut String,
    pages: &[Document],
    call: &ReadJob,
) -> Result<(u64, usize), Fault> {
    let (mut room, mut number) = (REPLY_CHARS, call.page);
    for page in pages.iter().take(call.count.unwrap_or(usize::MAX)) {
        let mut url = page.metadata.source_url.clone().unwrap_or_default();
        url.extend(redirected_to(page).map(|to| format!(" (redirected to {to})")));
        let (title, is_first) = (brief(title(page)), number == call.page);
        let (head, content) = if call.titles_only {
            (format!("\npage {number}: {url} {title}"), "")
        } else {
            let head = format!("\n\n--- page {number} ---\nURL: {url}\nTitle: {title}\n\n");
            (head, page.markdown.as_deref().unwrap_or_default())
        };
        let offset = if is_first && !call.titles_only { call.offset } else { 0 };
        let part = Part::of(content, offset, REPLY_CHARS)?;
        let (size, is_cut) = (head.len() + part.end - offset, part.end < part.total);
        // A page is cut only if no reply could hold it whole.
        if !is_first && (size > room || is_cut) {
            break;
        }
        text.extend([&head, part.text]);
        if is_cut {
            return Ok((number, part.end));
        }
        (room, number) = (room.saturating_sub(size), number + 1);
    }
    Ok((number, 0))
}
