//! The Spin variables that `spin.toml` declares, as the API's configuration.

use std::num::NonZero;
use std::str::FromStr;
use std::time::Duration;

use sitesheaf_api::{Config, Limits, Slices};
use sitesheaf_edge_stores::Kind;
use sitesheaf_edge_wire::Pairs;
use sitesheaf_engine::FetchSettings;

/// Hosted platforms end a request after 30 s.
const SLICES: Slices =
    Slices { starts_within: Duration::from_secs(2), ends_within: Duration::from_secs(20) };
const NUMBER: &str = "a whole number above 0";

pub struct Variables {
    pub config: Config,
    pub settings: FetchSettings,
    pub store: Kind,
    pub plugin_options: Pairs,
}

impl Variables {
    pub async fn read() -> Result<Self, String> {
        let store = get("store", "sqlite or key-value").await?.unwrap_or(Kind::Sqlite);
        let pages = if store == Kind::Sqlite { 10_000 } else { 1_000 };
        let keep = get::<humantime::Duration>("keep", "an age such as 90m or 7d").await?;
        let limits = Limits {
            body_bytes: crate::fetcher::MAX_PAGE_BYTES,
            pages_a_job: get("max_pages", NUMBER).await?.map_or(pages, NonZero::get),
            jobs_at_once: get("max_jobs", NUMBER).await?.map_or(4, NonZero::get),
            keep: keep.map_or(Limits::default().keep, Into::into),
            answer_bytes: 2 << 20,
            ..Limits::default()
        };
        let settings = FetchSettings {
            concurrency: get("concurrency", NUMBER).await?.map_or(16, NonZero::get),
            allow_private: get("allow_private", "true or false").await?.unwrap_or(false),
            ..FetchSettings::default()
        };
        let options: String = get("plugin_options", "text").await?.unwrap_or_default();
        Ok(Self {
            config: Config {
                key: get("api_key", "text").await?,
                limits,
                slices: Some(SLICES),
                operator: None,
            },
            settings,
            store,
            plugin_options: url::form_urlencoded::parse(options.as_bytes()).into_owned().collect(),
        })
    }
}

/// An empty variable is one that is not set.
async fn get<T: FromStr>(name: &str, wanted: &str) -> Result<Option<T>, String> {
    let text = spin_sdk::variables::get(name).await;
    let text = text.map_err(|error| format!("cannot read the Spin variable `{name}`: {error}"))?;
    let value = Some(text.trim()).filter(|text| !text.is_empty()).map(str::parse).transpose();
    value.map_err(|_| format!("the Spin variable `{name}` must be {wanted}"))
}
