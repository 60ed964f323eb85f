//! The cookies that sites set, passed among a job's workers through one value in the store.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::UNIX_EPOCH;

use async_trait::async_trait;
use http::header::SET_COOKIE;
use sitesheaf_engine::seam::{Fetcher, Request, Response};
use sitesheaf_engine::shared::JobStore;
use sitesheaf_engine::{Client, Failure, Fatal, address, lock};
use url::Url;

const KEY: &str = "cookies";
/// The value is read several times a second. Past this size, the oldest cookies stay with their workers.
const MAX_BYTES: usize = 128 << 10;

/// By origin and name: when it was set, by which URL, and the whole header.
type Jar = BTreeMap<String, (u64, Url, String)>;

/// A fetcher that notes each cookie that it is sent.
pub struct Cookies {
    fetcher: Arc<dyn Fetcher>,
    known: Mutex<Jar>,
}

#[async_trait]
impl Fetcher for Cookies {
    async fn fetch(&self, request: Request) -> Result<Response, Failure> {
        let url = request.url.clone();
        let response = self.fetcher.fetch(request).await?;
        let headers = response.headers.get_all(SET_COOKIE).into_iter();
        for header in headers.filter_map(|it| str::from_utf8(it.as_bytes()).ok()) {
            let name = format!(
                "{} {}",
                address::origin(&url),
                header.split('=').next().unwrap_or_default()
            );
            let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
            let mut known = lock(&self.known);
            // Later than the one that it replaces, whatever the other machines' clocks say.
            let at = known.get(&name).map_or(now, |(earlier, ..)| now.max(earlier + 1));
            known.insert(name, (at, url.clone(), header.into()));
        }
        Ok(response)
    }
}

impl Cookies {
    pub fn new(fetcher: Arc<dyn Fetcher>) -> Self {
        Self { fetcher, known: Mutex::default() }
    }

    /// The later of each cookie wins. One that another worker's write has buried is sent again next time.
    pub async fn exchange(
        &self,
        store: &dyn JobStore,
        job: &str,
        client: &Client,
    ) -> Result<(), Fatal> {
        let text = store.get(job, KEY).await?;
        let stored: Jar = text.and_then(|it| serde_json::from_str(&it).ok()).unwrap_or_default();
        let news = {
            let mut known = lock(&self.known);
            for (name, cookie @ (_, url, header)) in &stored {
                if known.get(name).is_none_or(|own| own < cookie) {
                    client.credentials().receive(
                        url,
                        &header.parse().into_iter().map(|it| (SET_COOKIE, it)).collect(),
                    );
                    known.insert(name.clone(), cookie.clone());
                }
            }
            let mut newest: Vec<_> = std::mem::take(&mut *known).into_iter().collect();
            newest.sort_by_key(|(_, (at, ..))| std::cmp::Reverse(*at));
            let mut bytes = 0;
            known.extend(newest.into_iter().take_while(|(name, (_, url, header))| {
                bytes += name.len() + url.as_str().len() + header.len();
                bytes <= MAX_BYTES
            }));
            (*known != stored).then(|| serde_json::json!(*known).to_string())
        };
        if news.is_some() { store.put(job, KEY, news.as_deref()).await } else { Ok(()) }
    }
}
