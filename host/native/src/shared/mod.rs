//! A job that lives in a store, for any number of workers.
//!
//! `run` is the way through. `spec` puts the job there. `work` is one worker's part: its `packed` results go to the store or by
//! the `outlet` to the sinks, where the `curator` cuts sites' templates. `export` turns the results, by way of a `spool`, into the usual folder.
//! In a rerun, `coverage`, `earlier` and `rounds` hold the results against those before.

mod cookies;
mod coverage;
mod curator;
mod earlier;
mod export;
mod outlet;
mod packed;
mod rounds;
mod run;
mod spec;
mod spool;
mod work;

use std::collections::BTreeMap;

use futures::{Stream, TryStreamExt, stream};
use sitesheaf_engine::shared::{Phase, Record, Status, mark};
use sitesheaf_engine::{Failure, Fatal};

pub(crate) use self::run::{Place, Role, Sharing};
use self::spec::Spec;
use crate::stores::Store;
use crate::{Job, Summary};

/// A job in a store, by its name.
#[derive(Clone)]
pub struct SharedJob {
    store: Store,
    name: String,
    /// Each run with `track_changes` is a job of its own in the store, numbered from 1.
    round: u64,
}

/// How a shared job stands.
pub struct SharedStatus {
    pub summary: Summary,
    pub phase: Phase,
    /// Each worker that holds leases, and how many.
    pub workers: Vec<(String, u64)>,
    /// Warnings, and why the job failed if it did.
    pub notes: Vec<String>,
}

impl SharedJob {
    /// The job need not be there yet.
    pub async fn named(store: Store, name: &str) -> Result<Self, Fatal> {
        let is_plain = |c: char| c.is_alphanumeric() || "-_. ".contains(c);
        if name.is_empty() || name.len() > 100 || !name.chars().all(is_plain) {
            return Err(Fatal::Usage(
                "a job's name is up to 100 letters, digits, spaces, `-`, `_` and `.`".into(),
            ));
        }
        let round = store.jobs.get("", &format!("round {name}")).await?;
        Ok(Self {
            store,
            name: name.into(),
            round: round.and_then(|it| it.parse().ok()).unwrap_or(1),
        })
    }

    /// The names of a store's jobs.
    pub async fn names(store: &Store) -> Result<Vec<String>, Fatal> {
        let jobs = store.jobs.jobs().await?.into_iter().filter(|job| !job.name.contains(':'));
        let mut names: Vec<_> =
            jobs.map(|job| job.name.split('#').next().unwrap_or_default().into()).collect();
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// Counts, failures by reason, and workers.
    pub async fn status(&self) -> Result<SharedStatus, Fatal> {
        let (status, spec) = (self.stored_status().await?, self.spec().await?);
        let mut reasons = BTreeMap::<String, u64>::new();
        let mut failures = std::pin::pin!(self.records(false, 0));
        while let Some(records) = failures.try_next().await? {
            records.iter().for_each(|it| {
                *reasons.entry(Failure::reason_of(&it.body).into()).or_default() += 1
            });
        }
        let duplicates = reasons.remove(Failure::DUPLICATE).unwrap_or(0);
        let summary = Summary {
            selected: status.saved + status.failed + status.pending(),
            saved: status.saved,
            failed: status.failed.saturating_sub(duplicates),
            duplicates,
            pending: status.pending(),
            unread_sitemaps: status
                .marks
                .get(work::UNREAD)
                .and_then(|it| it.parse().ok())
                .unwrap_or(0),
            concurrency: spec.job.fetch.concurrency,
            elapsed_secs: status.updated_ms.saturating_sub(status.created_ms) as f64 / 1000.0,
            failures_by_reason: reasons,
            stopped: status.phase() != Phase::Finished,
            ..Summary::default()
        };
        let notes = status
            .marked(mark::WARNING)
            .chain(status.marked(mark::FAILED))
            .map(String::from)
            .collect();
        Ok(SharedStatus {
            summary,
            phase: status.phase(),
            workers: self.store.jobs.workers(&self.key()).await?,
            notes,
        })
    }

    /// Stops every worker, and keeps the results. With `false`, lets workers go on again.
    pub async fn cancel(&self, is_cancelled: bool) -> Result<(), Fatal> {
        if self.stored_status().await?.phase() == Phase::Finished {
            return Ok(());
        }
        self.store.jobs.mark(&self.key(), mark::CANCELLED, is_cancelled.then_some("")).await
    }

    /// Lets a job go on that was cancelled or has finished, with another try at what it missed.
    async fn resume(&self, job: &Job) -> Result<(), Fatal> {
        let (store, key, status) = (&self.store.jobs, self.key(), self.stored_status().await?);
        if status.phase() == Phase::Running || status.max_pages == Some(status.saved) {
            return store.mark(&key, mark::CANCELLED, None).await;
        }
        // A second listing could pass a limit, or give a crawl other seeds.
        let may_list_again = job.selection.limit.is_none() && job.crawl().is_none();
        if status.marks.contains_key(work::UNREAD) && may_list_again {
            store.mark(&key, curator::CURATED, None).await?;
            store.mark(&key, mark::LISTED, None).await?;
        }
        if self.status().await?.summary.failed > 0 {
            store.mark(&key, curator::CURATED, None).await?;
            store.retry(&key).await?;
        }
        store.mark(&key, mark::CANCELLED, None).await
    }

    /// Removes all that the store has of the job. What is in its sinks stays.
    pub async fn delete(&self) -> Result<(), Fatal> {
        self.stored_status().await?;
        for round in self.earlier().iter().chain([self]) {
            round.delete_round().await?;
        }
        self.store.jobs.put("", &format!("round {}", self.name), None).await
    }

    /// The present round's name in the store.
    fn key(&self) -> String {
        if self.round == 1 { self.name.clone() } else { format!("{}#{}", self.name, self.round) }
    }

    fn earlier(&self) -> Option<Self> {
        (self.round > 1).then(|| Self { round: self.round - 1, ..self.clone() })
    }

    fn missing(&self) -> Fatal {
        Fatal::Other(format!(
            "the store has no job named {}: it never had, the job was deleted, or the store lost its data",
            self.name
        ))
    }

    async fn stored_status(&self) -> Result<Status, Fatal> {
        self.store.jobs.status(&self.key()).await?.ok_or_else(|| self.missing())
    }

    async fn spec(&self) -> Result<Spec, Fatal> {
        self.find_spec().await?.ok_or_else(|| self.missing())
    }

    async fn find_spec(&self) -> Result<Option<Spec>, Fatal> {
        self.store.jobs.definition(&self.key()).await?.as_ref().map(Spec::read).transpose()
    }

    /// The saved pages or the failures after the first `skip`, a few megabytes at a time.
    fn records(
        &self,
        are_saved: bool,
        skip: u64,
    ) -> impl Stream<Item = Result<Vec<Record>, Fatal>> + Send {
        stream::try_unfold(skip, move |skip| async move {
            let records =
                self.store.jobs.records(&self.key(), are_saved, skip, 2_000, 4 << 20).await?;
            let read = skip + records.len() as u64;
            Ok((read > skip).then_some((records, read)))
        })
    }

    /// The URLs that have no record, with their indexes.
    fn unfinished(&self) -> impl Stream<Item = Result<Vec<(u64, String)>, Fatal>> + Send {
        const AT_ONCE: usize = 1 << 20;
        stream::try_unfold(Some(0), move |after| async move {
            let Some(after) = after else { return Ok(None) };
            let urls = self.store.jobs.unfinished(&self.key(), after, AT_ONCE).await?;
            let next = urls.last().map(|(last, _)| *last).filter(|_| urls.len() == AT_ONCE);
            Ok(Some((urls, next)))
        })
    }
}

fn damaged(error: impl std::fmt::Display) -> Fatal {
    Fatal::Other(format!("the stored job is damaged, or was made by a later sheaf: {error}"))
}
