//! A caller's scrape options, checked and turned into the engine's. What we lack is refused by name.

use std::sync::Arc;
use std::time::Duration;

use async_lock::SemaphoreGuard;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use sitesheaf_engine::page::{self, Options};
use sitesheaf_engine::render::{Mode, Step};
use sitesheaf_engine::seam::Network;
use sitesheaf_engine::{Client, Credentials, FetchSettings, address};
use url::Url;

use crate::changes::Tracking;
use crate::types::{Format, FormatObject, Rest, ScrapeOptions};
use crate::{Api, ApiError, actions};

/// Clients send these on their own. Any value of theirs is met by fetching afresh.
const HARMLESS: &str = "origin integration maxAge storeInCache blockAds fastMode removeBase64Images \
    deduplicateSimilarURLs ignoreCache";
/// Firecrawl's features that we lack. Leaving one off, or empty, asks for nothing.
const LACKED: &str = "appendToId auditMetadata checkPromptInjection colorScheme dismissCookies \
    dismissPopups domainTools ignoreRobotsTxt includeFrames location lockdown minAge mobile parsers profile \
    prompt proxy redactPII robotsUserAgent threatProtection toolDetail useMock viewport webhook \
    zeroDataRetention";
/// The connection's own, which would let a caller reach past the address that was checked.
const RESERVED_HEADERS: [&str; 6] =
    ["host", "connection", "content-length", "transfer-encoding", "upgrade", "te"];
const MAX_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_URL_BYTES: usize = 8 << 10;

pub struct Order {
    pub parse: Arc<Options>,
    pub markdown: bool,
    pub links: bool,
    pub screenshot: bool,
    pub steps: Vec<Step>,
    pub tracking: Option<Tracking>,
    pub headers: HeaderMap,
    pub timeout: Duration,
    skips_verification: bool,
    /// The oldest that an answer from the operator's cache may be.
    max_age_secs: u64,
}

fn listed(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|it| it == name)
}

fn asks_nothing(key: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        _ if listed(HARMLESS, key) => true,
        _ if !listed(LACKED, key) => false,
        Value::Bool(on) => !on,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => {
            text.is_empty() || key == "proxy" && matches!(&**text, "basic" | "auto")
        }
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

pub fn refuse_rest(rest: &Rest) -> Result<(), ApiError> {
    let asked = rest.iter().filter(|(key, value)| !asks_nothing(key, value));
    let asked: Vec<_> = asked.map(|(key, _)| format!("`{key:.60}`")).take(10).collect();
    if asked.is_empty() { Ok(()) } else { Err(ApiError::unsupported(asked.join(", "))) }
}

/// An `http` or `https` URL. As in Firecrawl, the scheme may be left out.
pub fn web_url(text: &str) -> Result<Url, ApiError> {
    let text = text.trim();
    let bad = || ApiError::bad(format!("`url` is not an http or https URL: {text:.200}"));
    let mut url = match Url::parse(text) {
        Ok(url) if text.contains("://") => url,
        _ => {
            let url = Url::parse(&format!("https://{text}")).map_err(|_| bad())?;
            let is_site =
                url.host_str().is_some_and(|it| it.contains(['.', ':']) || it == "localhost");
            Some(url)
                .filter(|it| {
                    is_site && it.username().is_empty() && !text.starts_with(['.', '/', '\\'])
                })
                .ok_or_else(bad)?
        }
    };
    url.set_fragment(None);
    Some(url).filter(|it| address::is_web(it) && text.len() <= MAX_URL_BYTES).ok_or_else(bad)
}

impl Api {
    /// Takes a place among the requests that fetch or parse.
    pub(crate) fn enter(&self) -> Result<SemaphoreGuard<'_>, ApiError> {
        let most = self.config.limits.requests_at_once;
        self.places
            .try_acquire()
            .ok_or_else(|| ApiError::too_many(format!("too many requests at once: over {most}")))
    }

    /// A URL that a request names, unless its own text shows that it may not be fetched.
    pub(crate) fn target(&self, text: &str) -> Result<Url, ApiError> {
        let url = web_url(text)?;
        if address::spells_private(&url) && !self.parts.client.settings().allow_private {
            return Err(ApiError::private(address::origin(&url)));
        }
        Ok(url)
    }

    /// The fragment that a named page keeps. Only a browser has a use for one.
    pub(crate) fn route<'a>(&self, text: &'a str) -> Option<&'a str> {
        address::route(text).filter(|_| self.parts.client.network().renderer.is_some())
    }

    pub(crate) fn timeout(&self, asked_ms: Option<u64>) -> Duration {
        let most = self.config.slices.map_or(MAX_TIMEOUT, |slices| slices.ends_within);
        let asked =
            asked_ms.filter(|it| *it > 0).unwrap_or(self.parts.client.settings().timeout_ms);
        Duration::from_millis(asked).min(most)
    }

    pub(crate) async fn order(
        &self,
        options: &ScrapeOptions,
        follows_links: bool,
    ) -> Result<Order, ApiError> {
        refuse_rest(&options.rest)?;
        let selectors = |tags: &Option<Vec<String>>| {
            Vec::from_iter(tags.iter().flatten().filter(|it| !it.trim().is_empty()).cloned())
        };
        let mut parse = Options {
            full_page: options.only_main_content == Some(false),
            selector: Some(selectors(&options.include_tags).join(", ")).filter(|it| !it.is_empty()),
            exclude: selectors(&options.exclude_tags),
            metadata: true,
            ..Options::default()
        };
        let formats = options.formats.as_deref().unwrap_or_default();
        let (mut markdown, mut tracking) = (formats.is_empty(), None);
        let (mut steps, mut screenshot) = (actions::steps(options)?, None);
        for format in formats {
            let FormatObject { name, modes, tag, full_page, schema, rest } = match format.clone() {
                Format::Name(name) => FormatObject { name, ..FormatObject::default() },
                Format::Object(format) => format,
            };
            match &*name {
                "markdown" => markdown = true,
                "html" => parse.html = true,
                "rawHtml" => parse.source = true,
                "links" => parse.links = true,
                "screenshot" => {
                    screenshot = Some(Step::Screenshot { full_page: full_page == Some(true) })
                }
                "records" => parse.schema = Some(schema_text(schema)?),
                "changeTracking" | "change_tracking" if schema.is_none() => {
                    tracking = Some(Tracking::new(modes, tag, options)?)
                }
                "changeTracking" | "change_tracking" => {
                    return Err(ApiError::unsupported("`schema` in the format `changeTracking`"));
                }
                _ => return Err(ApiError::unsupported(format!("the format `{name:.60}`"))),
            }
            refuse_rest(&rest)?;
        }
        steps.extend(screenshot.clone().map(|step| ("the format `screenshot`", step)));
        if let (Some((name, _)), None) = (steps.first(), &self.parts.client.network().renderer) {
            let mut refusal = ApiError::unsupported(name);
            refusal.error +=
                ": it has no browser, which `sheaf serve` and `sheaf mcp` have with --render auto";
            return Err(refusal);
        }
        let (steps, screenshot) =
            (steps.into_iter().map(|(_, step)| step).collect(), screenshot.is_some());
        // A page with no content still has its source. A browser's shells are told by their content.
        let is_raw = parse.source && !(markdown || parse.html || tracking.is_some());
        if is_raw && self.parts.client.network().renderer.is_none() {
            parse.format = page::Format::None;
        }
        let links = parse.links;
        parse.links |= follows_links;
        let parse = Arc::new(parse);
        if parse.can_be_wrong()
            && let Some(fault) = self.parts.parser.fault_in(&parse).await
        {
            return Err(ApiError::bad(fault));
        }
        let (headers, timeout) = (headers(options)?, self.timeout(options.timeout));
        let skips_verification = options.skip_tls_verification == Some(true);
        let max_age_ms = options.rest.get("maxAge").and_then(Value::as_u64);
        Ok(Order {
            parse,
            markdown,
            links,
            screenshot,
            steps,
            tracking,
            headers,
            timeout,
            skips_verification,
            max_age_secs: max_age_ms.unwrap_or(u64::MAX) / 1000,
        })
    }

    /// A client that sends the order's headers to `named`, and the login in its URL if it has one.
    pub(crate) fn client_for(
        &self,
        order: &Order,
        named: &mut Url,
        adjust: impl FnOnce(&mut Network, &mut FetchSettings),
    ) -> Result<Client, ApiError> {
        let base = &self.parts.client;
        let mut credentials = Credentials::default();
        credentials.take_login(named);
        credentials.headers = order.headers.clone();
        credentials.origins.insert(address::origin(named).into());
        let mut settings = FetchSettings {
            timeout_ms: order.timeout.as_millis() as u64,
            max_age_secs: base.settings().max_age_secs.min(order.max_age_secs),
            ..base.settings().clone()
        };
        if !order.steps.is_empty() {
            (settings.render.mode, settings.render.steps) = (Mode::Always, order.steps.clone());
        }
        let mut network = base.network().clone();
        if let Some(unverified) =
            self.parts.unverified.as_ref().filter(|_| order.skips_verification)
        {
            network.fetcher = unverified.clone();
        }
        adjust(&mut network, &mut settings);
        Ok(base.fork(network, settings, credentials)?)
    }
}

fn schema_text(schema: Option<Value>) -> Result<String, ApiError> {
    match schema {
        Some(Value::String(text)) => Ok(text),
        Some(schema) => Ok(schema.to_string()),
        None => Err(ApiError::bad(
            "the format `records` needs a `schema`. A plugin's records come with any format",
        )),
    }
}

fn headers(options: &ScrapeOptions) -> Result<HeaderMap, ApiError> {
    let mut headers = HeaderMap::new();
    for (name, value) in options.headers.iter().flatten() {
        let bad =
            || ApiError::bad(format!("`headers`: `{name:.60}` is not a header that can be sent"));
        let name =
            HeaderName::try_from(name).ok().filter(|it| !RESERVED_HEADERS.contains(&it.as_str()));
        let (name, mut value) =
            name.zip(HeaderValue::from_bytes(value.as_bytes()).ok()).ok_or_else(bad)?;
        value.set_sensitive(true);
        headers.try_insert(name, value).map_err(|_| bad())?;
    }
    Ok(headers)
}
