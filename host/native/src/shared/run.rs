//! What the builder does with a shared job: store it, work on it, and write its folder.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use sitesheaf_engine::Fatal;
use sitesheaf_engine::crawl::Scope;
use sitesheaf_engine::render::Mode;
use sitesheaf_engine::seam::Event;
use sitesheaf_engine::shared::Phase;

use super::SharedJob;
use super::export::Destination;
use super::work::Worker;
use crate::run::Run;
use crate::stores::{self, Store};
use crate::{Browser, Folder, Opening, Sandbox, Summary};

const DEFAULT_LEASE: Duration = Duration::from_secs(15);

pub enum Place {
    Url(String),
    Ready(Store),
}

pub struct Sharing {
    pub store: Place,
    pub lease: Option<Duration>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Brings the job, and works on it.
    Owner,
    Worker {
        concurrency: Option<usize>,
    },
    Exporter,
}

impl Run {
    /// `folder` is written once the job is done, or by an exporter, at once.
    pub async fn shared(
        self,
        sharing: Sharing,
        opening: Opening,
        folder: Option<Folder>,
    ) -> Result<Summary, Fatal> {
        let Self { mut job, access, seams, sinks, page_sinks, name, feed, stop } = self;
        let (Sharing { store, lease, role }, watcher) = (sharing, seams.watcher());
        let name =
            name.ok_or_else(|| Fatal::Usage("a shared job needs a name: add --name JOB".into()))?;
        let store = match store {
            Place::Ready(store) => store,
            Place::Url(url) => Store::connect(&url, &watcher).await?,
        };
        let mut shared = SharedJob::named(store, &name).await?;
        let mut concurrency =
            if let Role::Worker { concurrency } = role { concurrency } else { None };
        if role == Role::Owner {
            // A job that cannot run must not take the name.
            job.plugins.load(watcher.clone()).await?;
            job.crawl().map(|crawl| Scope::new(&crawl.bounds)).transpose()?;
            if job.extract.can_be_wrong() {
                Sandbox::new(Arc::default())?.check(&Arc::new(job.parser_options())).await?;
            }
            if job.fetch.render.mode != Mode::Never && seams.renderer.is_none() {
                Browser::start(&access.browser, 1, &*watcher).await?;
            }
            for url in &access.sinks {
                stores::connect_sink(url, &watcher).await?;
            }
            if let Some(url) = &access.queue {
                shared.store.clone().with_queue(url, &watcher).await?;
            }
            shared.submit(&job, &access, opening).await?;
            concurrency = Some(job.fetch.concurrency);
        }

        let page_sink = page_sinks.first().cloned();
        if role != Role::Exporter {
            let http_cache =
                job.fetch.http_cache.clone().map(|folder| (folder, job.fetch.max_age_secs));
            let (lease, stop) = (lease.unwrap_or(DEFAULT_LEASE), stop.shared());
            let worker = Worker {
                seams: seams.clone(),
                access,
                concurrency,
                http_cache,
                lease,
                sinks,
                page_sinks,
                stop: stop.clone(),
            };
            if !worker.work(&mut shared).await? {
                return Ok(Summary { stopped: true, ..Summary::default() });
            }
            let status = shared.status().await?;
            match status.phase {
                Phase::Failed => return Err(Fatal::Other(status.notes.join("; "))),
                Phase::Cancelled => watcher.notice(Event::Note("The job is cancelled.".into())),
                Phase::Running | Phase::Finished => {}
            }
            // A stop may have cut short the last work on the sinks.
            let stopped = status.summary.stopped || stop.now_or_never().is_some();
            if stopped || folder.is_none() {
                return Ok(Summary { stopped, ..status.summary });
            }
        }
        let folder = folder.ok_or_else(|| Fatal::Usage("an export needs a folder".into()))?;
        let (file_sinks, screenshots) = (job.sinks, job.output.screenshots);
        shared
            .export_to(Destination { folder, seams, file_sinks, screenshots, page_sink, feed })
            .await
    }
}
