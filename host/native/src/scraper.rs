//! The engine's client and the sandbox, wired to this machine.

use std::sync::Arc;

use sitesheaf_engine::page::Options;
use sitesheaf_engine::seam::{Network, Watcher};
use sitesheaf_engine::sources::{self, Input, Report};
use sitesheaf_engine::{Client, Failure, Fatal, FetchSettings, LocalPacer, Saved, Selection};
use url::Url;

use crate::clock::TokioClock;
use crate::http::{FolderCache, HttpFetcher};
use crate::listing::{Listing, OnUrl};
use crate::{Access, Sandbox, Source};

pub struct Scraper {
    pub(crate) client: Client,
    pub sandbox: Sandbox,
}

impl Scraper {
    pub fn new(
        settings: FetchSettings,
        access: Access,
        watcher: Arc<dyn Watcher>,
    ) -> Result<Self, Fatal> {
        let clock = Arc::new(TokioClock::default());
        let fetcher = Arc::new(HttpFetcher::new(access.proxy.as_ref())?);
        let pacer = Arc::new(LocalPacer::new(clock.clone()));
        let cache =
            settings.http_cache.as_ref().map(|folder| FolderCache::open(folder, watcher.clone()));
        let cache = cache.transpose()?.map(|cache| Arc::new(cache) as _);
        let network = Network { fetcher, cache, pacer, clock, watcher };
        let client = Client::new(network, settings, access.credentials)?;
        *client.named_origins() = access.named;
        Ok(Self { client, sandbox: Sandbox::new()? })
    }

    /// Fetches and converts one page.
    pub async fn page(&self, url: Url, options: &Arc<Options>) -> Result<Saved, Failure> {
        sitesheaf_engine::fetch_page(&self.client, &self.sandbox, options, url).await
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
        let report = sources::list(&self.client, &self.sandbox, inputs, listing).await?;
        match listing.offered {
            _ if listing.distinct > 0 => Ok(report),
            0 => Err(Fatal::Other("the sources list no URLs".into())),
            seen => Err(Fatal::Other(format!("none of the {seen} listed URLs matches --include"))),
        }
    }
}
