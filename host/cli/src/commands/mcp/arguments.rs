//! What each tool takes. Agents read these comments, in the tools' schemas.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use sitesheaf_api::types::{Action, WaitFor};

fn number<const N: u64>() -> u64 {
    N
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scrape {
    /// The page's http or https URL.
    pub url: String,
    /// Keep navigation, headers and footers too. Try it if something is missing.
    #[serde(default)]
    pub full_page: bool,
    /// A CSS selector. Only what it matches is returned.
    #[serde(default)]
    pub selector: String,
    /// Run the page in the browser, and also wait these milliseconds or for this CSS selector.
    #[serde(alias = "waitFor")]
    pub wait_for: Option<WaitFor>,
    /// What to do in the browser before the page is read.
    pub actions: Option<Vec<Action>>,
    /// Also return a picture of the top of the page, from the browser.
    #[serde(default)]
    pub screenshot: bool,
    /// Characters to skip, to continue a long page.
    #[serde(default)]
    pub offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    /// The pages' http or https URLs.
    pub urls: Vec<String>,
    /// How long to wait for the end before returning the job's id, up to 50.
    #[serde(default = "number::<20>")]
    pub wait_seconds: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Crawl {
    /// The first page. The crawl stays on its site, at or below its path.
    pub url: String,
    /// Also follow links to the rest of the site, as `crawlEntireDomain` does.
    #[serde(default)]
    pub entire_domain: bool,
    /// The most pages to save.
    #[serde(default = "number::<100>")]
    pub limit: u64,
    /// Follow at most this many links from the first page, and read no sitemap.
    pub max_depth: Option<u32>,
    /// Regular expressions. Only paths that match one are followed.
    #[serde(default)]
    pub include_paths: Vec<String>,
    /// Regular expressions. Paths that match one are not followed.
    #[serde(default)]
    pub exclude_paths: Vec<String>,
    /// How long to wait for the end before returning the job's id, up to 50.
    #[serde(default = "number::<20>")]
    pub wait_seconds: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Map {
    /// A site, a section of one, or a sitemap or feed.
    pub url: String,
    /// Keep only the URLs whose address or link text has these words, the best first.
    #[serde(default)]
    pub search: String,
    /// The most URLs to find; 5000 by default.
    pub limit: Option<u64>,
    /// URLs to skip, to continue a long list.
    #[serde(default)]
    pub offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Validate {
    /// Up to 1000 URLs.
    pub urls: Vec<String>,
    /// Results to skip, to continue a long list.
    #[serde(default)]
    pub offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rank {
    /// The words to look for.
    pub query: String,
    /// The job whose pages are ranked. Give this or `items`.
    pub job_id: Option<String>,
    /// Texts to rank.
    #[schemars(with = "Option<Vec<String>>")]
    pub items: Option<Vec<Value>>,
    /// How many of the best to return.
    #[serde(default = "number::<10>")]
    pub top_k: u64,
    /// Results to skip, to continue a long list.
    #[serde(default)]
    pub offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListJobs {
    /// Jobs to skip, to continue a long list.
    #[serde(default)]
    pub offset: usize,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadJob {
    /// From `batch`, `crawl` or `list_jobs`.
    pub job_id: String,
    /// The first page to return. Pages are numbered from 0, in the order that they were saved.
    #[serde(default)]
    pub page: u64,
    /// Characters of that page to skip, to continue a long one.
    #[serde(default)]
    pub offset: usize,
    /// The most pages to return; by default as many as fit. 0 gives only the status.
    pub count: Option<usize>,
    /// List each page's number, URL and title, without its content.
    #[serde(default)]
    pub titles_only: bool,
    /// How long to wait first for a running job to end, up to 50.
    #[serde(default)]
    pub wait_seconds: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadFailures {
    /// From `batch`, `crawl` or `list_jobs`.
    pub job_id: String,
    /// Failures to skip, to continue a long list.
    #[serde(default)]
    pub offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OneJob {
    /// From `batch`, `crawl` or `list_jobs`.
    pub job_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SaveJob {
    /// From `batch`, `crawl` or `list_jobs`.
    pub job_id: String,
    /// A new folder, relative to the one that the user configured; by default the job's id.
    pub folder: Option<String>,
}
