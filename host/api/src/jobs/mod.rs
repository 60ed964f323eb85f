//! Crawls and batches: starting, reading, cancelling and expiring them. They live in the job store.

mod bounds;
mod start;
mod work;

use serde_json::value::RawValue;
use sitesheaf_engine::Failure;
use sitesheaf_engine::shared::{Phase, Status, mark};

use self::start::Spec;
use crate::types::{Job, JobErrors, JobPage, JobState, PageError};
use crate::{Api, ApiError, timestamp};

/// Other jobs may share the store, and none of their names has a colon.
const PREFIX: &str = "api:";
/// The mark with a job's kind and first URL, which spares a listing each job's whole definition.
const ABOUT: &str = "about";
/// The mark with how long a job is kept, in milliseconds, and its [`Config::operator`](crate::Config).
const TERMS: &str = "terms";
const PAGES_AN_ANSWER: usize = 1_000;
const ERRORS_AT_ONCE: usize = 5_000;

fn name_of(id: &str) -> String {
    format!("{PREFIX}{id}")
}

/// Where a job's secrets are kept, until it has no more use for them.
fn secrets_key(name: &str) -> String {
    format!("secrets {name}")
}

fn terms(status: &Status) -> Option<(u64, &str)> {
    let (keep_ms, operator) = status.marks.get(TERMS)?.split_once(' ')?;
    Some((keep_ms.parse().unwrap_or(u64::MAX), operator))
}

impl Api {
    /// Every job that is kept, the newest first. It deletes those whose time is up.
    pub async fn jobs(&self) -> Result<Vec<Job>, ApiError> {
        let mut all = self.parts.store.jobs().await?;
        all.retain(|status| status.name.starts_with(PREFIX));
        for expired in all.extract_if(.., |status| self.has_expired(status)).collect::<Vec<_>>() {
            self.forget(&expired.name).await?;
        }
        all.sort_by_key(|status| std::cmp::Reverse(status.created_ms));
        Ok(all.iter().map(|status| self.describe(status)).collect())
    }

    pub async fn job(&self, id: &str) -> Result<Job, ApiError> {
        let status =
            self.parts.store.status(&name_of(id)).await?.filter(|it| !self.has_expired(it));
        let gone = || {
            ApiError::not_found(format!("job {id:.60} was not found: it never was, or has expired"))
        };
        Ok(self.describe(&status.ok_or_else(gone)?))
    }

    /// A job's status, with up to `count` of its saved pages after the first `skip`.
    pub async fn job_page(&self, id: &str, skip: u64, count: usize) -> Result<JobPage, ApiError> {
        let job = self.job(id).await?;
        // No more than the status counts, so that an answer agrees with itself.
        let count =
            job.completed.saturating_sub(skip).min(count.min(PAGES_AN_ANSWER) as u64) as usize;
        let records = self
            .parts
            .store
            .records(&name_of(id), true, skip, count, self.config.limits.answer_bytes)
            .await?;
        let data = records
            .into_iter()
            .map(|record| RawValue::from_string(record.body))
            .collect::<Result<_, _>>();
        let data = data.map_err(|error| {
            sitesheaf_engine::Fatal::Other(format!("the job store is damaged: {error}"))
        })?;
        Ok(JobPage { job, next: None, data })
    }

    pub async fn job_errors(&self, id: &str) -> Result<JobErrors, ApiError> {
        let (job, name, mut all) = (self.job(id).await?, name_of(id), JobErrors::default());
        for skip in (0..job.failed).step_by(ERRORS_AT_ONCE) {
            for record in
                self.parts.store.records(&name, false, skip, ERRORS_AT_ONCE, usize::MAX).await?
            {
                let reason = Failure::reason_of(&record.body).to_owned();
                *all.by_reason.entry(reason.clone()).or_default() += 1;
                if record.body == Failure::Robots.to_string() {
                    all.robots_blocked.push(record.url);
                } else if reason != Failure::DUPLICATE {
                    let (id, timestamp) = (record.index.to_string(), timestamp(record.at_ms));
                    all.errors.push(PageError {
                        id,
                        timestamp,
                        url: record.url,
                        error: record.body,
                        reason,
                    });
                }
            }
        }
        Ok(all)
    }

    /// Stops a job. Its pages are kept, and it can be resumed.
    pub async fn cancel(&self, id: &str) -> Result<Job, ApiError> {
        if let JobState::Completed | JobState::Failed = self.job(id).await?.status {
            return Err(ApiError::conflict("the job has already ended"));
        }
        self.parts.store.mark(&name_of(id), mark::CANCELLED, Some("")).await?;
        self.job(id).await
    }

    /// Lets a cancelled or failed job go on, under this host's settings.
    pub async fn resume(&self, id: &str) -> Result<Job, ApiError> {
        if let JobState::Cancelled | JobState::Failed = self.job(id).await?.status {
            let _turn = self.room_for_a_job().await?;
            for mark in [mark::CANCELLED, mark::FAILED] {
                self.parts.store.mark(&name_of(id), mark, None).await?;
            }
        }
        self.take_on(&name_of(id)).await?;
        self.parts.foreman.iter().for_each(|foreman| foreman.job_is_ready());
        self.job(id).await
    }

    async fn take_on(&self, name: &str) -> Result<(), ApiError> {
        let Some(terms) = self.own_terms() else { return Ok(()) };
        Ok(self.parts.store.mark(name, TERMS, Some(&terms)).await?)
    }

    fn own_terms(&self) -> Option<String> {
        let keep_ms = self.config.limits.keep.as_millis();
        self.config.operator.as_ref().map(|operator| format!("{keep_ms} {operator}"))
    }

    /// A job's status. The marks that its start has not got to, or never will, are made from its definition.
    async fn labelled(&self, name: &str) -> Result<Option<Status>, ApiError> {
        let store = &self.parts.store;
        let status = store.status(name).await?;
        let Some(bare) = status.as_ref().filter(|it| !it.marks.contains_key(ABOUT)) else {
            return Ok(status);
        };
        let spec = store.definition(name).await?.and_then(|it| serde_json::from_str(&it.spec).ok());
        let Some(Spec { url, crawl, terms, .. }) = spec else { return Ok(status) };
        if terms.is_some() && !bare.marks.contains_key(TERMS) {
            store.mark(name, TERMS, terms.as_deref()).await?;
        }
        let kind = if crawl.is_some() { "crawl" } else { "batch" };
        store.mark(name, ABOUT, Some(&format!("{kind} {url}"))).await?;
        Ok(store.status(name).await?)
    }

    fn is_foreign(&self, status: &Status) -> bool {
        let both = self.config.operator.as_deref().zip(terms(status));
        both.is_some_and(|(own, (_, operator))| own != operator)
    }

    /// Removes a job with its pages, and gives its last status.
    pub async fn delete(&self, id: &str) -> Result<Job, ApiError> {
        let job = self.job(id).await?;
        self.forget(&name_of(id)).await.map(|()| job)
    }

    async fn forget(&self, name: &str) -> Result<(), ApiError> {
        self.parts.store.put("", &secrets_key(name), None).await?;
        Ok(self.parts.store.delete(name).await?)
    }

    fn expiry_ms(&self, status: &Status) -> u64 {
        let keep_ms = terms(status).map_or(self.config.limits.keep.as_millis() as u64, |it| it.0);
        status.updated_ms.saturating_add(keep_ms)
    }

    /// Where only requests move a job on, one that nobody asks about has been given up.
    fn has_expired(&self, status: &Status) -> bool {
        let is_idle = status.phase() != Phase::Running || self.config.slices.is_some();
        is_idle && u128::from(self.expiry_ms(status)) < self.now().as_millis()
    }

    fn describe(&self, status: &Status) -> Job {
        let about = status.marks.get(ABOUT).and_then(|about| about.split_once(' '));
        let (kind, url) = about.unwrap_or_default();
        let mut warnings: Vec<_> = status.marked(mark::WARNING).collect();
        if self.is_foreign(status) && status.phase() == Phase::Running {
            warnings.push("a sheaf with other settings started this job, and this one works on it only if you resume it here");
        }
        if status.phase() == Phase::Finished && status.admitted > status.saved + status.failed {
            warnings.push("the crawl stopped at its `limit`, and left URLs unvisited");
        }
        let may_go_on = status.max_pages.is_some_and(|most| most > 1);
        if may_go_on
            && status.phase() == Phase::Finished
            && (status.admitted, status.saved) == (1, 1)
        {
            warnings.push("the first page led to no other within the crawl's depth, its patterns for paths and, without `crawlEntireDomain`, that page's path");
        }
        Job {
            id: status.name[PREFIX.len()..].into(),
            kind: kind.into(),
            url: url.into(),
            status: match status.phase() {
                Phase::Running => JobState::Scraping,
                Phase::Finished => JobState::Completed,
                Phase::Cancelled => JobState::Cancelled,
                Phase::Failed => JobState::Failed,
            },
            total: status.saved + status.pending(),
            completed: status.saved,
            failed: status.failed,
            credits_used: 0,
            created_at: timestamp(status.created_ms),
            expires_at: timestamp(self.expiry_ms(status)),
            warning: (!warnings.is_empty()).then(|| warnings.join("; ")),
            error: status.marks.get(mark::FAILED).cloned(),
        }
    }
}
