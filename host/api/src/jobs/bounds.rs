//! Firecrawl's rules for where a crawl goes.

use regex::{RegexSet, RegexSetBuilder};
use sitesheaf_engine::address;
use sitesheaf_engine::crawl::{self, Crawl};
use url::Url;

use crate::ApiError;
use crate::map::{is_list, is_under};
use crate::types::{CrawlRequest, SitemapUse};

pub struct Bounds<'a> {
    request: &'a CrawlRequest,
    seed: &'a Url,
    included: RegexSet,
    excluded: RegexSet,
}

impl<'a> Bounds<'a> {
    pub fn new(request: &'a CrawlRequest, seed: &'a Url) -> Result<Self, ApiError> {
        let compile = |key, patterns: &Option<Vec<String>>| {
            let patterns = patterns.iter().flatten().filter(|pattern| !pattern.is_empty());
            let set = RegexSetBuilder::new(patterns).size_limit(4 << 20).build();
            set.map_err(|error| {
                ApiError::bad(format!("`{key}` has a bad regular expression: {error}"))
            })
        };
        let included = compile("includePaths", &request.include_paths)?;
        Ok(Self {
            request,
            seed,
            included,
            excluded: compile("excludePaths", &request.exclude_paths)?,
        })
    }

    /// The widest that the crawl can be. [`Self::follows`] narrows it.
    pub fn crawl(&self) -> Crawl {
        let CrawlRequest {
            allow_external_links,
            allow_subdomains,
            sitemap,
            max_discovery_depth,
            limit,
            ..
        } = *self.request;
        let sites = match (allow_external_links, allow_subdomains) {
            (Some(true), _) => vec!["*".into()],
            (_, Some(true)) => vec![format!("*.{}", address::bare(address::host(self.seed)))],
            _ => Vec::new(),
        };
        Crawl {
            max_depth: if sitemap == Some(SitemapUse::Only) {
                Some(0)
            } else {
                max_discovery_depth
            },
            max_pages: limit,
            bounds: crawl::Bounds { sites, ..crawl::Bounds::default() },
            ..Crawl::default()
        }
    }

    fn text<'u>(&self, url: &'u Url) -> &'u str {
        if self.request.regex_on_full_url == Some(true) { url.as_str() } else { url.path() }
    }

    pub fn excludes(&self, url: &Url) -> bool {
        self.excluded.is_match(self.text(url))
    }

    fn matches(&self, url: &Url) -> bool {
        !self.excludes(url) && (self.included.is_empty() || self.included.is_match(self.text(url)))
    }

    pub fn follows(&self, from: &Url, to: &mut Url, roots: &[Url]) -> bool {
        let is_on = |flag: Option<bool>| flag == Some(true);
        if is_on(self.request.ignore_query_parameters) {
            to.set_query(None);
        }
        let roots = || roots.iter().chain([self.seed]);
        let is_within = |url: &Url| {
            let host = address::bare(address::host(url));
            let is_below =
                |site| is_on(self.request.allow_subdomains) && host.ends_with(&format!(".{site}"));
            roots()
                .map(|root| address::bare(address::host(root)))
                .any(|site| host == site || is_below(site))
        };
        let is_on_path = || {
            is_on(self.request.crawl_entire_domain)
                || roots().any(|root| is_list(root) || is_under(to, root))
        };
        let is_reached =
            if is_within(to) { is_on_path() } else { is_on(self.request.allow_external_links) };
        is_within(from) && is_reached && self.matches(to)
    }
}
