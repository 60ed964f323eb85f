//! Whether a round saw all of its site, so that a page that it did not meet is gone.

use std::pin::pin;

use futures::TryStreamExt;
use sitesheaf_engine::crawl::has_collapsed;
use sitesheaf_engine::shared::{Record, Status, mark};
use sitesheaf_engine::{Failure, Fatal};

use super::earlier::Comparison;
use super::{SharedJob, work};
use crate::Job;

/// How the failures of pages that are gone, or never were the crawl's, begin.
const LINKLESS: [&str; 6] = [
    "http 404",
    "http 410",
    "not html",
    "out of scope",
    "blocked by robots.txt",
    "private address",
];

impl SharedJob {
    /// Whether this round looked at less than all there is, so that a page's absence means nothing.
    pub(super) async fn is_partial(&self, job: &Job, status: &Status) -> Result<bool, Fatal> {
        let is_cut_short = status.saved + status.failed < status.admitted
            || job.selection.limit.is_some_and(|most| status.admitted >= most);
        if is_cut_short
            || [work::UNREAD, work::PARTIAL].iter().any(|mark| status.marks.contains_key(*mark))
            || status.marked(mark::WARNING).next().is_some()
        {
            return Ok(true);
        }
        if job.crawl().is_none() {
            return Ok(false);
        }
        Ok(self.strays_from_earlier(job, status).await? || self.has_hidden_links().await?)
    }

    /// Whether a crawl has other seeds or another scope than the round before, or seeds that now lead
    /// nowhere or hardly anywhere. Those may be showing a sign-in or a notice of maintenance, round after round.
    async fn strays_from_earlier(&self, job: &Job, status: &Status) -> Result<bool, Fatal> {
        let Some(earlier) = self.earlier() else { return Ok(false) };
        let (spec, before) =
            (earlier.find_spec().await?, earlier.store.jobs.status(&earlier.key()).await?);
        let leads_nowhere = |round: &Status| round.admitted <= job.sources.len() as u64;
        let had =
            before.as_ref().map_or(0, |it| it.saved) + earlier.kept_count().await?.unwrap_or(0);
        Ok(has_collapsed(status.saved, had.saturating_sub(status.saved + status.failed))
            || spec
                .is_some_and(|it| it.job.sources != job.sources || it.job.crawl() != job.crawl())
            || leads_nowhere(status)
                && before.is_some_and(|it| leads_nowhere(&it) || it.saved > 2 * status.saved))
    }

    /// Whether any failed page might have had links that the crawl missed.
    async fn has_hidden_links(&self) -> Result<bool, Fatal> {
        let (mut failures, rounds) = (pin!(self.records(false, 0)), Comparison::default());
        while let Some(records) = failures.try_next().await? {
            for Record { index, url, body, .. } in records {
                let hides_links = match Failure::from_text(body.clone()) {
                    _ if index <= 1 => true,
                    Failure::Duplicate(to) => rounds.hides_a_page(self, &url, &to).await?,
                    _ if body == Failure::NoContent.to_string() => {
                        rounds.was_saved(self, &url).await?
                    }
                    _ => !LINKLESS.iter().any(|start| body.starts_with(start)),
                };
                if hides_links {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
