//! One worker of a shared job.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

use async_trait::async_trait;
use futures::future::{BoxFuture, Shared};
use futures::{FutureExt, TryStreamExt};
use sitesheaf_engine::page::Link;
use sitesheaf_engine::seam::{Sink, Task};
use sitesheaf_engine::shared::{Duties, Holder, PageSink, Rules, Shift, mark};
use sitesheaf_engine::{Failure, Fatal, Saved};
use url::Url;

use super::cookies::Cookies;
use super::curator::Curator;
use super::earlier::Titles;
use super::outlet::Outlet;
use super::packed;
use super::spec::Spec;
use super::{SharedJob, damaged};
use crate::listing::Listing;
use crate::stream::Tee;
use crate::{Access, HttpFetcher, Kind, Scraper, Seams, Source, stores};

/// The mark that counts the sitemaps that could not be read in full.
pub const UNREAD: &str = "unread";
/// The mark that says that the sources may leave out pages that exist.
pub const PARTIAL: &str = "partial";
const SEEDS: &str = "seeds";
const COOKIE_INTERVAL: Duration = Duration::from_millis(200);
/// How long a worker waits for a job that was started at the same moment.
const JOIN_TIME: Duration = Duration::from_secs(3);
/// After a stop, how long it tries to store what it has finished.
const GRACE: Duration = Duration::from_secs(5);

/// What a worker brings of its own. All else comes from the store.
pub struct Worker {
    pub seams: Seams,
    /// Only its browser and its proxy are used.
    pub access: Access,
    pub concurrency: Option<usize>,
    pub http_cache: Option<(std::path::PathBuf, u64)>,
    pub lease: Duration,
    pub sinks: Vec<Arc<dyn Sink>>,
    pub page_sinks: Vec<Arc<dyn PageSink>>,
    pub stop: Shared<BoxFuture<'static, ()>>,
}

struct Hand<'a> {
    shared: &'a SharedJob,
    spec: &'a Spec,
    scraper: &'a Scraper,
    access: &'a Access,
    outlet: &'a Outlet,
    titles: Titles,
}

impl Worker {
    /// Works until the job is over or this worker is stopped. Gives false if it could not even tell the
    /// store that it was leaving.
    pub async fn work(self, shared: &mut SharedJob) -> Result<bool, Fatal> {
        let overdue = self.stop.clone().then(|()| tokio::time::sleep(GRACE));
        tokio::select! {
            worked = self.join(shared) => worked.map(|()| true),
            () = overdue => Ok(false),
        }
    }

    async fn join(self, shared: &mut SharedJob) -> Result<(), Fatal> {
        let (start, watcher) = (Instant::now(), self.seams.watcher());
        while shared.store.jobs.status(&shared.key()).await?.is_none()
            && start.elapsed() < JOIN_TIME
        {
            tokio::time::sleep(JOIN_TIME / 30).await;
        }
        let (spec, mut access) = (shared.spec().await?, shared.load_access("given").await?);
        (access.browser, access.proxy) =
            (self.access.browser.clone(), self.access.proxy.clone().or(access.proxy));
        if let Some(queue) = &access.queue {
            shared.store = shared.store.clone().with_queue(queue, &watcher).await?;
        }
        let mut page_sinks = self.page_sinks.clone();
        for url in &access.sinks {
            page_sinks.push(stores::connect_sink(url, &watcher).await?);
        }
        let shared = &*shared;
        let (scraper, cookies) = self.equip(shared, &spec, &access).await?;
        let job = &spec.job;
        let options = Arc::new(job.parser_options());
        let outlet = Arc::new(Outlet::new(shared, job, page_sinks.clone()));
        let sinks = Tee::new(self.sinks.iter().cloned().chain([outlet.clone() as _]).collect());

        let (key, worker) = (shared.key(), worker_name());
        let mut rules = Rules {
            crawl: job.crawl().cloned(),
            merges: matches!(job.kind, Kind::Bulk | Kind::Crawl(_)),
            ..Rules::default()
        };
        let shift = Shift {
            store: &*shared.store.jobs,
            job: &key,
            holder: Holder { worker: &worker, length: self.lease },
            client: &scraper.client,
            work: job.work(&*scraper.parser, &options),
            sink: Some(&sinks),
            rules: &Rules::default(),
            duties: &Hand {
                shared,
                spec: &spec,
                scraper: &scraper,
                access: &access,
                outlet: &outlet,
                titles: Titles::default(),
            },
            last_lease: None,
        };
        if !shift.until_listed(self.stop.clone()).await? {
            return Ok(());
        }
        let listed = shared.load_access("listed").await?;
        (*scraper.client.credentials(), *scraper.client.named_origins()) =
            (listed.credentials, listed.named);
        rules.seeds = shared.seeds().await?;
        let shift = Shift { rules: &rules, ..shift };

        cookies.exchange(shift.store, &key, shift.client).await?;
        let trading = async {
            loop {
                tokio::time::sleep(COOKIE_INTERVAL).await;
                cookies.exchange(shift.store, &key, shift.client).await?;
            }
        };
        let curating = async {
            tokio::select! {
                curated = Curator::new(shared, &page_sinks, &*watcher).run(shift.holder), if !page_sinks.is_empty() => curated,
                () = self.stop.clone(), if !page_sinks.is_empty() => Ok(()),
                else => Ok(()),
            }
        };
        tokio::select! {
            worked = async { tokio::try_join!(shift.run(self.stop.clone()), curating) } => drop(worked?),
            traded = trading => return traded,
        }
        // A resume may want to list or curate again at once.
        shift.store.hold(&key, Holder { length: Duration::ZERO, ..shift.holder }).await.map(drop)
    }

    async fn equip(
        &self,
        shared: &SharedJob,
        spec: &Spec,
        access: &Access,
    ) -> Result<(Scraper, Arc<Cookies>), Fatal> {
        let chain = shared.plugins(&spec.job, &spec.plugins, self.seams.watcher()).await?;
        let mut settings = spec.job.fetch.clone();
        settings.concurrency = self.concurrency.unwrap_or(settings.concurrency);
        if let Some((folder, max_age_secs)) = self.http_cache.clone() {
            (settings.http_cache, settings.max_age_secs) = (Some(folder), max_age_secs);
        }
        let mut seams = self.seams.clone();
        let cookies = Arc::new(Cookies::new(match seams.fetcher {
            Some(fetcher) => fetcher,
            None => Arc::new(HttpFetcher::new(access.proxy.as_ref())?),
        }));
        seams.fetcher = Some(cookies.clone());
        seams.pacer.get_or_insert_with(|| shared.store.pacer.clone());
        Ok((Scraper::new(settings, access.clone(), chain, &seams).await?, cookies))
    }
}

impl SharedJob {
    /// A crawl's seeds, once they are listed.
    pub(super) async fn seeds(&self) -> Result<Vec<Url>, Fatal> {
        let seeds = self.store.jobs.get(&self.key(), SEEDS).await?;
        seeds.map_or(Ok(Vec::new()), |it| serde_json::from_str(&it).map_err(damaged))
    }
}

fn worker_name() -> String {
    let started = UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
    format!(
        "{}/{}/{:04x}",
        sysinfo::System::host_name().unwrap_or_default(),
        std::process::id(),
        started % 0x10000
    )
}

#[async_trait]
impl Duties for Hand<'_> {
    async fn list(&self, shift: &Shift<'_>) -> Result<(), Fatal> {
        let (job, mut uploads) = (&self.spec.job, self.spec.lists.iter());
        let mut inputs = Vec::new();
        for source in &job.sources {
            inputs.push(match (*source == Source::Stdin).then(|| uploads.next()).flatten() {
                Some(upload) => self.shared.input(upload).await?,
                None => job.input(source)?,
            });
        }
        let mut listing = Listing::new(&job.selection, None)?;
        let report = match self.scraper.list(inputs, &mut listing).await {
            Ok(report) => report,
            // A job that fails is begun anew, so one that has URLs goes on with those.
            Err(fatal) if shift.status().await?.admitted > 0 => {
                shift.client.warn(fatal.to_string());
                return shift.store.mark(shift.job, UNREAD, Some("1")).await;
            }
            Err(fatal) => {
                return shift
                    .store
                    .mark(shift.job, mark::FAILED, Some(&fatal.to_string()))
                    .await
                    .and(Err(fatal));
            }
        };
        let unread = (report.faults > 0).then(|| report.faults.to_string());
        shift.store.mark(shift.job, UNREAD, unread.as_deref()).await?;
        if report.is_partial {
            shift.store.mark(shift.job, PARTIAL, Some("")).await?;
        }
        let credentials = shift.client.credentials().clone();
        let named = shift.client.named_origins().clone();
        self.shared
            .save_access("listed", &Access { credentials, named, ..self.access.clone() })
            .await?;

        let (mut selected, mut seeds) = (pin!(listing.into_selected()), Vec::new());
        while let Some(urls) = selected.try_next().await? {
            shift.store.admit_listed(shift.job, &urls).await?;
            seeds.extend(urls.into_iter().filter(|_| job.crawl().is_some()));
        }
        shift.store.put(shift.job, SEEDS, Some(&serde_json::json!(seeds).to_string())).await
    }

    async fn earlier_title(&self, url: &Url) -> Result<Option<String>, Fatal> {
        self.titles.at(self.shared, url.as_str()).await
    }

    async fn pack(
        &self,
        task: &Task,
        saved: &Saved,
        _: &[Link],
    ) -> Result<Result<String, Failure>, Fatal> {
        match self.outlet.take_receipt(task.index).transpose() {
            Ok(sunk) => packed::pack(&task.url, saved, sunk).map(Ok),
            Err(failure) => Ok(Err(failure)),
        }
    }
}
