//! One worker's time on a shared job: list if nobody has, run the job loop, and keep the leases alive.

use std::pin::pin;
use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::{Either, pending};
use futures::{FutureExt, TryFutureExt, select_biased};
use url::Url;

use super::frontier::Leases;
use super::links::Links;
use super::{Holder, JobStore, Phase, Status, mark};
use crate::crawl::Crawl;
use crate::page::Link;
use crate::seam::{Event, Movable, Sharable, Sink, Task};
use crate::{Client, Ending, Failure, Fatal, Pipeline, Saved, Work};

/// How often a worker looks for a cancellation, and an idle one at most waits to look for work.
const LOOK: Duration = Duration::from_millis(250);

/// What only a job's owner knows.
#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
pub trait Duties: Movable + Sharable {
    /// Gives the job's first URLs to [`JobStore::admit_listed`], in the same order each time.
    async fn list(&self, shift: &Shift<'_>) -> Result<(), Fatal>;
    /// A page as its record holds it, or why it cannot be kept.
    async fn pack(
        &self,
        task: &Task,
        saved: &Saved,
        links: &[Link],
    ) -> Result<Result<String, Failure>, Fatal>;
    /// The same for a page that has gone, if that is a result and not a failure.
    async fn pack_gone(&self, _task: &Task, _status: u16) -> Result<Option<String>, Fatal> {
        Ok(None)
    }
    /// As [`Frontier::earlier_title`](crate::seam::Frontier::earlier_title).
    async fn earlier_title(&self, _url: &Url) -> Result<Option<String>, Fatal> {
        Ok(None)
    }
    /// Narrows a crawl's scope, and may respell the link. `roots` are where the seeds led.
    fn follows(&self, _from: &Url, _to: &mut Url, _roots: &[Url]) -> bool {
        true
    }
    /// Whether not even a redirect may lead a crawl here.
    fn forbids(&self, _url: &Url) -> bool {
        false
    }
    /// Hears where a crawl's seed has led, while the seed is still leased.
    async fn landed(&self, _shift: &Shift<'_>, _root: &Url) -> Result<(), Fatal> {
        Ok(())
    }
    /// Whether a page that was cut off by a stop had begun. If so, its lease is left to lapse.
    fn blames(&self, _url: &Url) -> bool {
        false
    }
}

/// Which URLs make up a job, beside those that are listed.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub crawl: Option<Crawl>,
    /// A crawl's seeds, whose sites are its scope. They are the first URLs that it lists.
    pub seeds: Vec<Url>,
    /// Whether a URL that redirects to another of the job is its duplicate.
    pub merges: bool,
    /// A crawl admits no links once it has seen this many URLs.
    pub max_urls: Option<u64>,
}

pub struct Shift<'a> {
    pub store: &'a dyn JobStore,
    pub job: &'a str,
    pub holder: Holder<'a>,
    pub client: &'a Client,
    pub work: Work<'a>,
    /// Gets each result before the store does.
    pub sink: Option<&'a dyn Sink>,
    pub rules: &'a Rules,
    pub duties: &'a dyn Duties,
    /// Makes this a slice: it takes no lease after this time, and waits for no other worker.
    pub last_lease: Option<Duration>,
}

impl Shift<'_> {
    /// Works until the job is over, the slice is, or `stop` resolves. Gives the job's status then.
    pub async fn run(&self, stop: impl Future<Output = ()>) -> Result<Status, Fatal> {
        let links = self.rules.crawl.as_ref().map(|crawl| Links::new(crawl, self)).transpose()?;
        let leases = Leases::new(self, links.map(Mutex::new));
        let halt = async {
            select_biased! {
                () = stop.fuse() => {}
                () = self.until_called_off().fuse() => {}
            }
        };
        let worked = select_biased! {
            worked = self.work_on(&leases, halt).fuse() => worked,
            kept = self.every_beat(|| leases.renew()).fuse() => kept,
        };
        let released = leases.release().await;
        worked.and(released)?;
        self.status().await
    }

    /// A job that has gone from the store is an error, and never a success.
    pub async fn status(&self) -> Result<Status, Fatal> {
        let gone = || {
            Fatal::Other(format!(
                "job {} has vanished from its store: it was deleted, or the store lost its data",
                self.job
            ))
        };
        self.store.status(self.job).await?.ok_or_else(gone)
    }

    /// Lists the job's URLs, or waits while another worker does, and takes over if that one dies. Gives
    /// false if it was stopped first, the job was, or a slice would have to wait.
    pub async fn until_listed(&self, stop: impl Future<Output = ()>) -> Result<bool, Fatal> {
        let mut stop = pin!(stop.fuse());
        let hold = |length| self.store.hold(self.job, Holder { length, ..self.holder });
        loop {
            let status = self.status().await?;
            if status.marks.contains_key(mark::LISTED) || status.phase() != Phase::Running {
                return Ok(status.marks.contains_key(mark::LISTED));
            }
            if hold(self.holder.length).await? {
                select_biased! {
                    () = stop => return hold(Duration::ZERO).await.map(|_| false),
                    listed = self.duties.list(self).fuse() => listed?,
                    held = self.every_beat(|| hold(self.holder.length).map_ok(drop)).fuse() => held?,
                }
                return self.store.mark(self.job, mark::LISTED, Some("")).await.map(|()| true);
            }
            if self.last_lease.is_some() {
                return Ok(false);
            }
            select_biased! {
                () = stop => return Ok(false),
                () = self.client.network.clock.sleep(LOOK / 5).fuse() => {}
            }
        }
    }

    /// Leaves a warning with the job. A later one on the same subject replaces it.
    pub async fn warn(&self, subject: &str, text: &str) -> Result<(), Fatal> {
        self.client.warn(text.into());
        self.store.mark(self.job, &format!("{}{subject}", mark::WARNING), Some(text)).await
    }

    pub(super) fn report(&self, status: &Status) {
        let Status { saved, failed, .. } = *status;
        let selected = saved + failed + status.pending();
        self.client.network.watcher.notice(Event::Progress { selected, saved, failed });
    }

    async fn work_on(
        &self,
        leases: &Leases<'_>,
        halt: impl Future<Output = ()>,
    ) -> Result<(), Fatal> {
        let mut halt = pin!(halt.fuse());
        let sink = self.sink.unwrap_or(leases);
        let pipeline = Pipeline {
            client: self.client,
            work: self.work,
            frontier: leases,
            sink,
            in_order: false,
        };
        let mut rest = LOOK / 32;
        if !self.until_listed(&mut halt).await? {
            return Ok(());
        }
        loop {
            let status = self.status().await?;
            if status.phase() != Phase::Running {
                self.report(&status);
                return Ok(());
            }
            let before = leases.completed();
            if crate::run(&pipeline, &mut halt).await? == Ending::Stopped
                || self.last_lease.is_some()
            {
                return Ok(());
            }
            rest = if leases.completed() > before {
                Duration::ZERO
            } else {
                (rest * 2).clamp(LOOK / 32, LOOK)
            };
            select_biased! {
                () = halt => return Ok(()),
                () = self.client.network.clock.sleep(rest).fuse() => {}
            }
        }
    }

    /// Ends only with an error.
    async fn every_beat<F: Future<Output = Result<(), Fatal>>>(
        &self,
        beat: impl Fn() -> F,
    ) -> Result<(), Fatal> {
        loop {
            self.client.network.clock.sleep(self.holder.length / 3).await;
            beat().await?;
        }
    }

    async fn until_called_off(&self) {
        let watch = async {
            loop {
                self.client.network.clock.sleep(LOOK).await;
                match self.status().await {
                    Ok(status) if matches!(status.phase(), Phase::Running | Phase::Finished) => {
                        self.report(&status)
                    }
                    _ => return,
                }
            }
        };
        if self.last_lease.is_none() { Either::Left(watch) } else { Either::Right(pending()) }
            .await;
    }
}
