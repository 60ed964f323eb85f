//! Checks a crawl or a batch, and stores it.

use std::collections::{BTreeMap, HashSet};

use async_lock::MutexGuard;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sitesheaf_engine::shared::{Definition, mark};
use sitesheaf_engine::{Credentials, address};
use url::Url;
use uuid::Uuid;
use xxhash_rust::xxh3::xxh3_128;

use super::bounds::Bounds;
use super::{name_of, secrets_key};
use crate::order::{refuse_rest, web_url};
use crate::types::{BatchRequest, CrawlRequest, JobState, ScrapeOptions, Started};
use crate::{Api, ApiError};

const DEFAULT_LIMIT: u64 = 10_000;
const MAX_DELAY_SECS: f64 = 600.0;

/// A job's definition. The options are apart from the request, and have no headers.
#[derive(Serialize, Deserialize)]
pub struct Spec {
    /// For a batch, its first URL.
    pub url: Url,
    pub crawl: Option<CrawlRequest>,
    pub options: ScrapeOptions,
    pub max_concurrency: Option<usize>,
    /// Those that it began under. They are here so that no job is ever stored without them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terms: Option<String>,
}

/// What the caller asked for, whichever host took the request.
fn request_of(definition: &Definition) -> Option<Map<String, Value>> {
    let mut spec: Map<_, _> = serde_json::from_str(&definition.spec).ok()?;
    spec.remove("terms");
    Some(spec)
}

#[derive(Default, Serialize, Deserialize)]
pub struct Secrets {
    pub headers: Option<BTreeMap<String, String>>,
    /// The URLs that had a user name or password, with them.
    pub logins: Vec<Url>,
}

impl Secrets {
    fn take_login(&mut self, url: &mut Url) {
        let whole = url.clone();
        self.logins.extend(address::strip_login(url).map(|_| whole));
    }

    /// `None` if there are none.
    fn to_json(&self) -> Option<String> {
        (self.headers.is_some() || !self.logins.is_empty()).then(|| json!(self).to_string())
    }
}

impl Api {
    /// The same `key` and secrets give the same job, so a request can be sent again safely.
    pub async fn crawl(
        &self,
        mut request: CrawlRequest,
        key: Option<&str>,
    ) -> Result<Started, ApiError> {
        refuse_rest(&std::mem::take(&mut request.rest))?;
        let limit = self.page_limit(request.limit, DEFAULT_LIMIT)?;
        request.limit = Some(limit);
        if request.delay.is_some_and(|delay| !(0.0..=MAX_DELAY_SECS).contains(&delay)) {
            return Err(ApiError::bad(format!("`delay` must be 0 to {MAX_DELAY_SECS} seconds")));
        }
        let mut options = request.scrape_options.take().unwrap_or_default();
        self.order(&options, true).await?;
        let text = std::mem::take(&mut request.url);
        let mut url = self.target(&text)?;
        url.set_fragment(self.route(&text));
        Bounds::new(&request, &url)?;
        let mut secrets = Secrets { headers: options.headers.take(), ..Secrets::default() };
        secrets.take_login(&mut url);
        let (max_concurrency, by_levels) =
            (request.max_concurrency, request.max_discovery_depth.is_some());
        let (crawl, terms) = (Some(request), self.own_terms());
        let spec = json!(Spec { url, crawl, options, max_concurrency, terms }).to_string();
        let definition = Definition { spec, max_pages: Some(limit), by_levels };
        let id = self.create(&definition, &secrets, key, None).await?;
        Ok(Started { url: format!("/v2/crawl/{id}"), id, invalid_urls: None })
    }

    pub async fn batch(
        &self,
        request: BatchRequest,
        key: Option<&str>,
    ) -> Result<Started, ApiError> {
        let BatchRequest { urls: texts, ignore_invalid_urls, max_concurrency, mut options } =
            request;
        self.page_limit(Some(texts.len().max(1) as u64), 0)?;
        self.order(&options, false).await?;
        let mut secrets = Secrets {
            headers: options.headers.take().filter(|it| !it.is_empty()),
            ..Secrets::default()
        };
        let (mut urls, mut invalid) = (Vec::new(), Vec::new());
        for text in texts {
            match web_url(&text) {
                Ok(mut url) => {
                    url.set_fragment(self.route(&text));
                    secrets.take_login(urls.push_mut(url));
                }
                Err(error) if ignore_invalid_urls == Some(false) => return Err(error),
                Err(_) => invalid.push(address::mask_logins(&text)),
            }
        }
        let url = urls
            .first()
            .cloned()
            .ok_or_else(|| ApiError::bad("`urls` has no http or https URL"))?;
        // Among others, a private URL is one failed page.
        if urls.iter().all(address::spells_private) {
            self.target(url.as_str())?;
        }
        if secrets.headers.is_some()
            && urls.iter().map(address::origin).collect::<HashSet<_>>().len() > 1
        {
            return Err(ApiError::bad(
                "`headers` would reach every one of the batch's origins: send a batch for each origin",
            ));
        }
        let mut logins = Credentials::default();
        for url in &secrets.logins {
            logins.take_login(&mut url.clone());
        }
        logins.refuse_rival_logins()?;
        let urls: Vec<_> = urls.into_iter().map(String::from).collect();
        let mut spec =
            json!(Spec { url, crawl: None, options, max_concurrency, terms: self.own_terms() });
        spec["digest"] = format!("{:x}", xxh3_128(urls.join("\n").as_bytes())).into();
        let definition = Definition { spec: spec.to_string(), ..Definition::default() };
        let id = self.create(&definition, &secrets, key, Some(&urls)).await?;
        Ok(Started { url: format!("/v2/batch/scrape/{id}"), id, invalid_urls: Some(invalid) })
    }

    async fn create(
        &self,
        definition: &Definition,
        secrets: &Secrets,
        key: Option<&str>,
        listed: Option<&[String]>,
    ) -> Result<String, ApiError> {
        let secrets = secrets.to_json();
        // Whoever has other secrets must not get this job's pages by choosing the same key.
        let id = key.map_or_else(Uuid::new_v4, |key| {
            let hash = xxh3_128([key, secrets.as_deref().unwrap_or_default()].concat().as_bytes());
            uuid::Builder::from_random_bytes(hash.to_le_bytes()).into_uuid()
        });
        let (id, store) = (id.to_string(), &self.parts.store);
        let name = name_of(&id);
        let turn = match store.definition(&name).await? {
            Some(earlier) if request_of(&earlier) != request_of(definition) => {
                return Err(ApiError::conflict(
                    "this idempotency key was used for another request",
                ));
            }
            Some(_) => None,
            None => Some(self.room_for_a_job().await?),
        };
        if turn.is_some() && secrets.is_some() {
            store.put("", &secrets_key(&name), secrets.as_deref()).await?;
        }
        store.create(&name, definition).await?;
        self.take_on(&name).await?;
        self.labelled(&name).await?;
        if let Some(urls) = listed {
            store.admit_listed(&name, urls).await?;
            store.mark(&name, mark::LISTED, Some("")).await?;
        }
        self.parts.foreman.iter().for_each(|foreman| foreman.job_is_ready());
        Ok(id)
    }

    pub(super) async fn room_for_a_job(&self) -> Result<MutexGuard<'_, ()>, ApiError> {
        let (turn, most) = (self.starting.lock().await, self.config.limits.jobs_at_once);
        if self.jobs().await?.iter().filter(|job| job.status == JobState::Scraping).count() >= most
        {
            return Err(ApiError::too_many(format!(
                "too many jobs at once: over {most}. Wait for one to end, or cancel one"
            )));
        }
        Ok(turn)
    }
}
