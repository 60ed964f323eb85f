//! A site's URLs, from its sitemaps and the links of one page.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use sitesheaf_engine::page::{Format, Options};
use sitesheaf_engine::rank::Ranker;
use sitesheaf_engine::seam::{Event, Movable, Watcher};
use sitesheaf_engine::sources::{self, Collector, Input};
use sitesheaf_engine::{Client, Failure, Fatal, address, crawl, fetch_page, lock};
use url::Url;

use crate::order::refuse_rest;
use crate::types::{MapRequest, Mapped, MappedLink, ScrapeOptions, SitemapUse};
use crate::{Api, ApiError};

const DEFAULT_LIMIT: u64 = 5_000;
const LIST_ENDINGS: [&str; 7] = [".xml", ".gz", ".txt", ".rss", ".atom", ".json", ".csv"];

/// Whether `url` is `root`, or below it. A root that names a file stands for its folder.
pub fn is_under(url: &Url, root: &Url) -> bool {
    let path = root.path().trim_end_matches('/');
    let folder = path.rsplit_once('/').filter(|_| crawl::file_ending(root).is_some());
    let rest = url.path().strip_prefix(folder.map_or(path, |(folder, _)| folder));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn is_list(url: &Url) -> bool {
    LIST_ENDINGS.iter().any(|ending| url.path().ends_with(ending))
}

/// The first distinct URLs that `keeps`, which may also respell them.
pub struct Gathered<F> {
    pub urls: Vec<String>,
    seen: HashSet<String>,
    most: usize,
    keeps: F,
}

impl<F: FnMut(&mut Url) -> bool + Movable> Gathered<F> {
    pub fn new(most: u64, keeps: F) -> Self {
        Self {
            urls: Vec::new(),
            seen: HashSet::new(),
            most: most.try_into().unwrap_or(usize::MAX),
            keeps,
        }
    }

    fn add(&mut self, url: &str) -> bool {
        let kept = Url::parse(url)
            .ok()
            .and_then(|mut url| (self.keeps)(&mut url).then(|| String::from(url)));
        let kept = kept.filter(|url| self.urls.len() < self.most && self.seen.insert(url.clone()));
        kept.map(|url| self.urls.push(url)).is_some()
    }
}

impl<F: FnMut(&mut Url) -> bool + Movable> Collector for Gathered<F> {
    fn collect(&mut self, urls: Vec<String>) -> Result<ControlFlow<()>, Fatal> {
        for url in urls {
            self.add(&url);
        }
        Ok(if self.urls.len() < self.most {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        })
    }
}

/// Keeps the first few warnings for the caller.
#[derive(Default)]
pub struct Warnings(pub Mutex<Vec<String>>);

impl Watcher for Warnings {
    fn notice(&self, event: Event) {
        if let (Event::Warning(text), mut kept) = (event, lock(&self.0))
            && kept.len() < 5
        {
            kept.push(text);
        }
    }
}

impl Api {
    pub async fn map(&self, request: MapRequest) -> Result<Mapped, ApiError> {
        let _place = self.enter()?;
        refuse_rest(&request.rest)?;
        let limit = self.page_limit(request.limit, DEFAULT_LIMIT)?;
        let mut root = self.target(&request.url)?;
        let order = self
            .order(&ScrapeOptions { timeout: request.timeout, ..ScrapeOptions::default() }, false)
            .await?;
        let warnings = Arc::new(Warnings::default());
        let client =
            self.client_for(&order, &mut root, |network, _| network.watcher = warnings.clone())?;
        let client = client.impatient(order.timeout);
        let (sitemap, deadline) = (request.sitemap.unwrap_or_default(), self.now() + order.timeout);

        let options = Arc::new(Options { format: Format::None, links: true, ..Options::default() });
        let mut page = None;
        if sitemap != SitemapUse::Only && !is_list(&root) {
            let fetching = fetch_page(&client, &*self.parts.parser, &options, root.clone());
            page = Some(client.within(order.timeout / 2, fetching).await);
        }
        let landed = page.iter().flatten().map(|saved| saved.url.clone());
        let roots: Vec<_> = landed.chain([root.clone()]).collect();
        let belongs = |url: &Url, root: &Url| {
            let [host, site] = [url, root].map(|it| address::bare(address::host(it)));
            let is_subdomain = host.strip_suffix(site).is_some_and(|it| it.ends_with('.'));
            is_list(root)
                || (host == site || is_subdomain && request.include_subdomains != Some(false))
                    && is_under(url, root)
        };
        // One more than the limit shows that there are more. A search looks at all that it may.
        let most =
            if request.search.is_some() { self.config.limits.pages_a_job } else { limit + 1 };
        let mut found = Gathered::new(most, |url: &mut Url| {
            if request.ignore_query_parameters == Some(true) {
                url.set_query(None);
            }
            roots.iter().any(|root| belongs(url, root))
        });
        let mut fault = page.as_ref().and_then(|it| it.as_ref().err()).cloned().map(ApiError::from);
        if sitemap != SitemapUse::Skip {
            let listing = async { Ok(self.read_sitemaps(&client, &roots[0], &mut found).await) };
            let listed = client.within(deadline.saturating_sub(self.now()), listing).await;
            let unread = listed
                .map_err(ApiError::from)
                .and_then(|it| it.map_err(|fatal| Failure::Unreadable(fatal.to_string()).into()));
            fault = fault.or(unread.err());
        }
        let mut links: Vec<_> =
            found.urls.drain(..).map(|url| MappedLink { url, title: None }).collect();
        found.most = found.most.saturating_sub(links.len());
        for saved in page.iter().flatten() {
            let linked = saved.page.links.iter().map(|link| (&*link.url, &link.text));
            for (url, text) in [(saved.url.as_str(), &saved.page.title)].into_iter().chain(linked) {
                if found.add(url) {
                    let title = Some(text.clone()).filter(|it| !it.is_empty());
                    links.extend(
                        found.urls.last().map(|url| MappedLink { url: url.clone(), title }),
                    );
                }
            }
        }
        if let Some(fault) = fault.take_if(|_| links.is_empty()) {
            return Err(fault);
        }
        let mut notes = std::mem::take(&mut *lock(&warnings.0));
        notes.extend(fault.map(|fault| fault.error));
        links = searched(links, request.search.as_deref());
        if links.len() as u64 > limit {
            links.truncate(limit as usize);
            notes.push(format!("there are more URLs than the `limit` of {limit}"));
        }
        Ok(Mapped { links, warning: Some(notes.join("; ")).filter(|it| !it.is_empty()) })
    }

    /// Reads `url` if it is a sitemap or a feed, and else its site's sitemaps.
    pub(crate) async fn read_sitemaps(
        &self,
        client: &Client,
        url: &Url,
        into: &mut dyn Collector,
    ) -> Result<(), Fatal> {
        let site = address::join(url, "/").filter(|_| !is_list(url)).unwrap_or_else(|| url.clone());
        sources::list(client, &*self.parts.parser, vec![Input::Remote(site)], into).await.map(drop)
    }

    pub(crate) fn page_limit(&self, asked: Option<u64>, default: u64) -> Result<u64, ApiError> {
        let most = self.config.limits.pages_a_job;
        match asked.unwrap_or(default.min(most)) {
            0 => Err(ApiError::bad("`limit` must be at least 1")),
            limit if limit > most => Err(ApiError::too_large(format!(
                "too many pages: {limit} is over the limit of {most} for one job"
            ))),
            limit => Ok(limit),
        }
    }
}

fn searched(links: Vec<MappedLink>, query: Option<&str>) -> Vec<MappedLink> {
    let Some(mut ranker) = query.and_then(Ranker::new) else { return links };
    for link in links {
        ranker.add_json(&serde_json::json!([link.url, link.title]), || link);
    }
    ranker.top(usize::MAX).into_iter().map(|(link, _)| link).collect()
}
