//! The engine's client and the sandbox, wired to this machine.

use std::sync::Arc;

use sitesheaf_engine::page::Options;
use sitesheaf_engine::render::Mode;
use sitesheaf_engine::seam::{
    Cache, Clock, Fetcher, Network, Pacer, Parser, Renderer, Unwatched, Watcher,
};
use sitesheaf_engine::sources::{self, Input, Report};
use sitesheaf_engine::{Client, Failure, Fatal, FetchSettings, LocalPacer, Saved, Selection};
use url::Url;

use crate::clock::TokioClock;
use crate::fetcher::{FolderCache, HttpFetcher};
use crate::listing::{Listing, OnUrl};
use crate::{Access, Browser, Chain, Sandbox, Source};

/// What stands behind the engine's seams. Each one that is left out gets this crate's own.
#[derive(Clone, Default)]
pub struct Seams {
    /// Instead of the HTTP client.
    pub fetcher: Option<Arc<dyn Fetcher>>,
    /// Instead of Chromium, when the settings ask for pages to be rendered.
    pub renderer: Option<Arc<dyn Renderer>>,
    /// Instead of the folder that [`FetchSettings::http_cache`] may name.
    pub cache: Option<Arc<dyn Cache>>,
    /// Instead of a pace that is kept in this process.
    pub pacer: Option<Arc<dyn Pacer>>,
    /// Instead of tokio's.
    pub clock: Option<Arc<dyn Clock>>,
    /// Instead of the sandbox and its plugins.
    pub parser: Option<Arc<dyn Parser>>,
    /// Hears of progress and warnings, which otherwise go nowhere.
    pub watcher: Option<Arc<dyn Watcher>>,
}

impl Seams {
    /// Only a watcher.
    pub fn watched_by(watcher: Arc<dyn Watcher>) -> Self {
        Self { watcher: Some(watcher), ..Self::default() }
    }

    pub(crate) fn watcher(&self) -> Arc<dyn Watcher> {
        self.watcher.clone().unwrap_or_else(|| Arc::new(Unwatched))
    }

    /// Fills in this crate's own, and starts a browser if the settings need one.
    pub async fn network(
        &self,
        settings: &FetchSettings,
        access: &Access,
    ) -> Result<Network, Fatal> {
        let (Self { fetcher, mut renderer, mut cache, pacer, clock, .. }, watcher) =
            (self.clone(), self.watcher());
        let clock = clock.unwrap_or_else(|| Arc::new(TokioClock::default()));
        let pacer = pacer.unwrap_or_else(|| Arc::new(LocalPacer::new(clock.clone())));
        let fetcher = match fetcher {
            Some(fetcher) => fetcher,
            None => Arc::new(HttpFetcher::new(access.proxy.as_ref())?),
        };
        if let (None, Some(folder)) = (&cache, &settings.http_cache) {
            cache = Some(Arc::new(FolderCache::open(folder, watcher.clone())?));
        }
        if renderer.is_none() && settings.render.mode != Mode::Never {
            renderer = Some(Arc::new(
                Browser::start(&access.browser, settings.concurrency, &*watcher).await?,
            ));
        }
        Ok(Network { fetcher, renderer, cache, pacer, clock, watcher })
    }
}

/// Converts single pages and lists sites' URLs, outside any job.
pub struct Scraper {
    pub(crate) client: Client,
    /// Checks options, and is the parser unless the seams bring another.
    pub sandbox: Arc<Sandbox>,
    pub(crate) parser: Arc<dyn Parser>,
}

impl Scraper {
    /// `plugins` come from [`Plugins::load`](crate::Plugins::load), or are `Arc::default()`.
    pub async fn new(
        settings: FetchSettings,
        access: Access,
        plugins: Arc<Chain>,
        seams: &Seams,
    ) -> Result<Self, Fatal> {
        let network = seams.network(&settings, &access).await?;
        let client = Client::new(network, settings, access.credentials)?;
        *client.named_origins() = access.named;
        let sandbox = Arc::new(Sandbox::new(plugins)?);
        let parser = seams.parser.clone().unwrap_or_else(|| sandbox.clone());
        Ok(Self { client, sandbox, parser })
    }

    /// Fetches and converts one page.
    pub async fn page(&self, url: Url, options: &Arc<Options>) -> Result<Saved, Failure> {
        sitesheaf_engine::fetch_page(&self.client, &*self.parser, options, url).await
    }

    /// Gives each distinct URL that the sources list, in their order, as it is read.
    pub async fn map(
        &self,
        sources: &[Source],
        selection: &Selection,
        on_url: OnUrl<'_>,
    ) -> Result<Report, Fatal> {
        let selection = Selection { shuffle: false, ..selection.clone() };
        let inputs = sources.iter().map(Source::open).collect::<Result<_, _>>()?;
        self.list(inputs, &mut Listing::new(&selection, Some(on_url))?).await
    }

    pub(crate) async fn list(
        &self,
        inputs: Vec<Input>,
        listing: &mut Listing<'_>,
    ) -> Result<Report, Fatal> {
        let mut report = sources::list(&self.client, &*self.parser, inputs, listing).await?;
        report.is_partial |= listing.leans_on_a_feed();
        match listing.offered {
            _ if listing.distinct > 0 => Ok(report),
            0 => Err(Fatal::Other("the sources list no URLs".into())),
            seen => Err(Fatal::Other(format!("none of the {seen} listed URLs matches --include"))),
        }
    }
}
