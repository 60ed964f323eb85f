//! Takes a stored job further: to its end, or by one slice.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use sitesheaf_engine::crawl::Scope;
use sitesheaf_engine::page::Link;
use sitesheaf_engine::seam::{Fetcher, Request, Response, Task};
use sitesheaf_engine::shared::{Duties, Holder, Phase, Rules, Shift, mark};
use sitesheaf_engine::{Failure, Fatal, Saved, Work, address, lock};
use url::Url;
use uuid::Uuid;

use super::bounds::Bounds;
use super::start::{Secrets, Spec};
use super::{name_of, secrets_key};
use crate::map::{Gathered, Warnings, is_list, is_under};
use crate::order::Order;
use crate::types::{Document, Job, JobState, SitemapUse};
use crate::{Api, ApiError};

/// After a kill, this is how long the pages that were in flight wait.
const LEASE: Duration = Duration::from_secs(5);
/// A slice shares its one thread with the parser, and so renews late.
const SLICE_LEASE: Duration = Duration::from_secs(12);
/// A crawl knows at most this many URLs for each page that it may save, and some more.
const URLS_A_PAGE: u64 = 20;
/// A crawl takes twice its limit from sitemaps and this many more, since some will fail.
const SPARE_URLS: u64 = 1_000;
/// A batch is listed by the request that starts it, unless that request dies.
const LISTING_TIME: Duration = Duration::from_secs(60);

impl Api {
    /// Works on a job until it ends or `stop` resolves; with [`Slices`](crate::Slices), for one slice.
    /// Any number of calls can work on one job at once. An error leaves the job as it was.
    pub async fn work(&self, id: &str, stop: impl Future<Output = ()>) -> Result<(), ApiError> {
        let (name, store) = (name_of(id), &*self.parts.store);
        if self.labelled(&name).await?.is_none_or(|status| self.is_foreign(&status)) {
            return Ok(());
        }
        let Some(definition) = store.definition(&name).await? else { return Ok(()) };
        match self.shift(&name, &definition.spec, stop).await {
            // The job itself is at fault, and would be so each time.
            Err(error) if error.status.is_client_error() => {
                store.mark(&name, mark::FAILED, Some(&error.error)).await?
            }
            Err(_) if store.status(&name).await?.is_none() => {}
            Ok(Phase::Finished) => store.put("", &secrets_key(&name), None).await?,
            other => drop(other?),
        }
        Ok(())
    }

    /// Where there is no work in the background, gives a slice to one job, or else to each that runs.
    pub async fn advance(&self, id: Option<&str>) -> Result<(), ApiError> {
        let Some(slices) = self.config.slices else { return Ok(()) };
        let jobs: Vec<Job> = match id {
            Some(id) => vec![self.job(id).await?],
            None => self.jobs().await?,
        };
        let running = jobs.iter().filter(|job| job.status == JobState::Scraping);
        let clock = &self.parts.client.network().clock;
        let slices = running.map(|job| self.work(&job.id, clock.sleep(slices.ends_within)));
        futures::future::join_all(slices).await.into_iter().collect()
    }

    async fn shift(
        &self,
        name: &str,
        spec: &str,
        stop: impl Future<Output = ()>,
    ) -> Result<Phase, ApiError> {
        let store = &*self.parts.store;
        let unreadable = |error| ApiError::bad(format!("the stored job is unreadable: {error}"));
        let mut spec: Spec = serde_json::from_str(spec).map_err(unreadable)?;
        let secrets = store.get("", &secrets_key(name)).await?;
        let secrets: Secrets = secrets
            .map(|it| serde_json::from_str(&it))
            .transpose()
            .map_err(unreadable)?
            .unwrap_or_default();
        spec.options.headers = secrets.headers;
        let mut order = self.order(&spec.options, spec.crawl.is_some()).await?;
        if let Some(slices) = self.config.slices {
            // A page that times out twice must still end within its slice.
            order.timeout =
                order.timeout.min(slices.ends_within.saturating_sub(slices.starts_within) * 2 / 5);
        }

        let (warnings, begun) =
            (Arc::new(Warnings::default()), Arc::<Mutex<HashSet<Url>>>::default());
        let client = self.client_for(&order, &mut spec.url.clone(), |network, settings| {
            network.watcher = warnings.clone();
            if self.config.slices.is_some() {
                network.fetcher =
                    Arc::new(Noting { fetcher: network.fetcher.clone(), begun: begun.clone() });
            }
            settings.concurrency =
                spec.max_concurrency.unwrap_or(usize::MAX).clamp(1, settings.concurrency);
            let delay_secs = spec.crawl.as_ref().and_then(|crawl| crawl.delay).unwrap_or(0.0);
            settings.delay_ms = settings.delay_ms.max((delay_secs * 1000.0) as u64);
        })?;
        for mut url in secrets.logins {
            client.credentials().take_login(&mut url);
        }
        order.tracking.iter_mut().for_each(|tracking| tracking.keep_apart(&client, &spec.url));
        let bounds = spec.crawl.as_ref().map(|crawl| Bounds::new(crawl, &spec.url)).transpose()?;
        let crawl = bounds.as_ref().map(Bounds::crawl);
        let max_urls =
            crawl.as_ref().and_then(|it| it.max_pages).map(|pages| pages * URLS_A_PAGE + 100_000);
        let rules =
            Rules { merges: crawl.is_some(), crawl, seeds: vec![spec.url.clone()], max_urls };
        let worker = Uuid::new_v4().simple().to_string();
        let shift = Shift {
            store,
            job: name,
            holder: Holder {
                worker: &worker[..12],
                length: self.config.slices.map_or(LEASE, |_| SLICE_LEASE),
            },
            client: &client,
            work: Work::Parse(&*self.parts.parser, &order.parse),
            sink: None,
            rules: &rules,
            duties: &Hand { api: self, name, spec: &spec, order: &order, bounds, warnings, begun },
            last_lease: self.config.slices.map(|slices| self.now() + slices.starts_within),
        };
        Ok(shift.run(stop).await?.phase())
    }
}

/// Notes which URLs have been requested.
struct Noting {
    fetcher: Arc<dyn Fetcher>,
    begun: Arc<Mutex<HashSet<Url>>>,
}

#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
impl Fetcher for Noting {
    async fn fetch(&self, request: Request) -> Result<Response, Failure> {
        lock(&self.begun).insert(request.url.clone());
        self.fetcher.fetch(request).await
    }
}

struct Hand<'a> {
    api: &'a Api,
    name: &'a str,
    spec: &'a Spec,
    order: &'a Order,
    bounds: Option<Bounds<'a>>,
    warnings: Arc<Warnings>,
    begun: Arc<Mutex<HashSet<Url>>>,
}

impl Hand<'_> {
    /// A document as its record holds it, with what has changed if that is asked for.
    async fn tracked(
        &self,
        mut document: Document,
        url: &Url,
        markdown: Option<&str>,
    ) -> Result<String, Fatal> {
        if let Some(tracking) = &self.order.tracking {
            let tracked = self.api.track(tracking, url, markdown, Some(self.name));
            document.change_tracking = Some(tracked.await?);
        }
        serde_json::to_string(&document).map_err(|error| Fatal::Other(error.to_string()))
    }

    /// A site that has no sitemap is no fault, unless the caller wants nothing else.
    async fn list_sitemaps(&self, shift: &Shift<'_>, seed: &Url) -> Result<(), Fatal> {
        let (Some(request), Some(bounds)) = (&self.spec.crawl, &self.bounds) else { return Ok(()) };
        let (sitemap, crawl) = (request.sitemap.unwrap_or_default(), bounds.crawl());
        let must = sitemap == SitemapUse::Only || is_list(seed);
        if sitemap == SitemapUse::Skip && !must {
            return Ok(());
        }
        let mut scope = Scope::new(&crawl.bounds)?;
        scope.widen(seed);
        let mut found =
            Gathered::new(2 * crawl.max_pages.unwrap_or(0) + SPARE_URLS, |url: &mut Url| {
                scope.clean(url);
                scope.follows(url) && bounds.follows(seed, url, std::slice::from_ref(seed))
            });
        let time = self
            .api
            .config
            .slices
            .map_or(Duration::from_secs(600), |slices| slices.ends_within / 2);
        let read = shift
            .client
            .within(time, async {
                Ok(self.api.read_sitemaps(shift.client, seed, &mut found).await)
            })
            .await;
        let mut faults = std::mem::take(&mut *lock(&self.warnings.0));
        faults.extend(match read {
            Ok(read) => read.err().filter(|_| must).map(|fatal| fatal.to_string()),
            Err(_) => Some(format!("the sitemaps were read for only {} s", time.as_secs())),
        });
        shift.store.admit_listed(shift.job, &found.urls).await?;
        if faults.is_empty() { Ok(()) } else { shift.warn("sitemaps", &faults.join("; ")).await }
    }
}

#[cfg_attr(not(target_family = "wasm"), async_trait)]
#[cfg_attr(target_family = "wasm", async_trait(?Send))]
impl Duties for Hand<'_> {
    async fn list(&self, shift: &Shift<'_>) -> Result<(), Fatal> {
        if self.spec.crawl.is_none() {
            while !shift.status().await?.marks.contains_key(mark::LISTED) {
                if self.api.now()
                    > Duration::from_millis(shift.status().await?.created_ms) + LISTING_TIME
                {
                    return Err(Fatal::Usage(
                        "the request that started this batch was cut off: send it again".into(),
                    ));
                }
                shift.client.network().clock.sleep(Duration::from_millis(20)).await;
            }
            return Ok(());
        }
        let seed = &self.spec.url;
        if !is_list(seed) {
            shift.store.admit_listed(shift.job, &[seed.to_string()]).await?;
        }
        self.list_sitemaps(shift, seed).await
    }

    async fn landed(&self, shift: &Shift<'_>, root: &Url) -> Result<(), Fatal> {
        let [site, own] = [root, &self.spec.url].map(|url| address::bare(address::host(url)));
        let is_listed = site == own && is_under(root, &self.spec.url) || is_list(&self.spec.url);
        if is_listed { Ok(()) } else { self.list_sitemaps(shift, root).await }
    }

    async fn pack(
        &self,
        task: &Task,
        saved: &Saved,
        links: &[Link],
    ) -> Result<Result<String, Failure>, Fatal> {
        let document = Document::of_saved(&task.url, saved, links, self.order);
        self.tracked(document, &task.url, Some(&saved.page.content)).await.map(Ok)
    }

    async fn pack_gone(&self, task: &Task, status: u16) -> Result<Option<String>, Fatal> {
        match &self.order.tracking {
            Some(tracking) if self.api.was_there(tracking, &task.url, self.name).await? => {
                let document = Document::of_status(&task.url, status);
                self.tracked(document, &task.url, None).await.map(Some)
            }
            _ => Ok(None),
        }
    }

    fn follows(&self, from: &Url, to: &mut Url, roots: &[Url]) -> bool {
        self.bounds.as_ref().is_some_and(|bounds| bounds.follows(from, to, roots))
    }

    fn forbids(&self, url: &Url) -> bool {
        self.bounds.as_ref().is_some_and(|bounds| bounds.excludes(url))
    }

    fn blames(&self, url: &Url) -> bool {
        lock(&self.begun).contains(url)
    }
}
