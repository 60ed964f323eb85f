//! Answers a page's requests through the engine's client, and keeps track of when they have settled.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use chromiumoxide_cdp::cdp::browser_protocol::{fetch, network};
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE, LOCATION, SET_COOKIE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use sitesheaf_engine::render::Step;
use sitesheaf_engine::{Client, Failure, Relayed, back_off, lock};
use url::Url;

use super::assets::Assets;
use super::events::{Paused, PausedRequest};
use super::tab::Session;

const MAX_NAVIGATIONS: u32 = 20;
/// Further tries of a page's own request that is refused as too fast.
const RATE_RETRIES: u32 = 6;
/// A request that is put off for longer is more likely a counter with a quota than the content.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// They describe the bytes on the wire, which the browser does not get.
const OF_THE_WIRE: [&str; 4] =
    ["content-encoding", "content-length", "transfer-encoding", "alt-svc"];

/// One page's traffic.
pub struct Traffic<'a> {
    client: &'a Client,
    assets: &'a Assets,
    session: &'a Session,
    state: Mutex<State>,
}

struct State {
    /// The page as the engine fetched it, until the tab asks for it.
    first: Option<Relayed>,
    may_send_back: bool,
    url: Url,
    navigations: u32,
    in_flight: usize,
    last_ended: Instant,
    /// Why each script or piece of data has not come.
    missed: BTreeMap<Url, Failure>,
}

impl<'a> Traffic<'a> {
    pub fn new(
        client: &'a Client,
        assets: &'a Assets,
        session: &'a Session,
        url: &Url,
        mut page: Relayed,
    ) -> Self {
        page.headers.remove(CONTENT_DISPOSITION);
        // Before the page's own, which say more and so must win.
        let earlier =
            client.credentials().for_scripts(url).into_iter().filter_map(|it| it.parse().ok());
        let cookies: Vec<_> =
            earlier.chain(page.headers.get_all(SET_COOKIE).iter().cloned()).collect();
        page.headers.extend(cookies.into_iter().map(|it| (SET_COOKIE, it)).collect::<HeaderMap>());
        page.headers.insert(CONTENT_TYPE, content_type(&page));
        let state = State {
            first: Some(page),
            may_send_back: true,
            url: url.clone(),
            navigations: 0,
            in_flight: 0,
            last_ended: Instant::now(),
            missed: BTreeMap::new(),
        };
        Self { client, assets, session, state: Mutex::new(state) }
    }

    /// The address of the tab's present document.
    pub fn url(&self) -> Url {
        lock(&self.state).url.clone()
    }

    /// Whether the tab has asked for the page, and not shown something else.
    pub fn has_begun(&self) -> bool {
        lock(&self.state).first.is_none()
    }

    /// How long no request has been in flight.
    pub fn silence(&self) -> Duration {
        let state = lock(&self.state);
        if state.in_flight > 0 { Duration::ZERO } else { state.last_ended.elapsed() }
    }

    /// The likeliest reason for the page to lack its content. Trouble at other sites, which serve
    /// adverts and counters, is left out, but not our own refusal of them.
    pub fn missed(&self) -> Option<(Url, Failure)> {
        let State { missed, url: page, .. } = &*lock(&self.state);
        let telling = missed
            .iter()
            .filter(|(url, cause)| is_same_site(url, page) || matches!(cause, Failure::Private(_)));
        let (url, cause) = telling.max_by_key(|(_, cause)| cause.is_transient())?;
        Some((url.clone(), cause.clone()))
    }

    /// Fails when the tab itself is sent somewhere that gives no page.
    pub async fn answer(&self, Paused { session, event }: Paused) -> Result<(), Failure> {
        let is_main = event.resource_type == "Document" && event.frame_id == self.session.target;
        let id = fetch::RequestId::from(event.request_id.clone());
        let answer = self.fetch(event, is_main).await;
        let Ok(Some(Relayed { status, headers, body })) = answer else {
            self.session.link.tell(
                Some(&session),
                &fetch::FailRequestParams::new(id, network::ErrorReason::Aborted),
            );
            return answer.map(drop).or_else(|failure| if is_main { Err(failure) } else { Ok(()) });
        };
        let passed = headers.iter().filter(|(name, _)| !OF_THE_WIRE.contains(&name.as_str()));
        let headers = passed.map(|(name, value)| {
            fetch::HeaderEntry::new(name.as_str(), String::from_utf8_lossy(value.as_bytes()))
        });
        self.session.link.tell(
            Some(&session),
            &fetch::FulfillRequestParams {
                response_headers: Some(headers.collect()),
                response_phrase: Some(status.canonical_reason().unwrap_or("Unknown").into()),
                body: Some(STANDARD.encode(body).into()),
                ..fetch::FulfillRequestParams::new(id, status.as_u16())
            },
        );
        Ok(())
    }

    /// Gives nothing for a request that is not worth making.
    async fn fetch(&self, event: PausedRequest, is_main: bool) -> Result<Option<Relayed>, Failure> {
        let PausedRequest { request, resource_type: kind, .. } = event;
        let (Ok(url), Ok(method)) = (Url::parse(&request.url), request.method.parse::<Method>())
        else {
            return Ok(None);
        };
        {
            // Until then, requests come from the page that the tab showed before.
            let mut state = lock(&self.state);
            if state.first.is_some() {
                // A user's browser tries HTTPS first, and gives that up if it is sent back.
                let is_upgrade = is_main && url.scheme() != state.url.scheme();
                if is_upgrade && std::mem::take(&mut state.may_send_back) {
                    return Ok(Some(redirect(&state.url)));
                }
                let is_first =
                    is_main && (url == state.url || !request.headers.contains_key("Referer"));
                return Ok(state.first.take_if(|_| is_first));
            }
            state.navigations += u32::from(is_main);
            if state.navigations > MAX_NAVIGATIONS {
                return Err(Failure::TooManyRedirects(MAX_NAVIGATIONS as usize));
            }
        }
        if self.is_skipped(&kind, &url) {
            return Ok(None);
        }
        let key = (method == Method::GET && matches!(&*kind, "Script" | "Stylesheet"))
            .then_some((self.client.id(), url.clone()));
        if let Some(kept) = key.as_ref().and_then(|key| self.assets.get(key)) {
            return Ok(Some(kept));
        }

        let headers = request
            .headers
            .iter()
            .filter_map(|(name, value)| name.parse().ok().zip(value.parse().ok()))
            .collect();
        let parts = request
            .post_data_entries
            .iter()
            .filter_map(|part| STANDARD.decode(part.bytes.as_ref()?).ok());
        let body = parts.flatten().collect();
        lock(&self.state).in_flight += 1;
        let answer = match &*kind {
            "XHR" | "Fetch" | "Script" => self.insist(method, &url, headers, body).await,
            _ => self.client.relay(method, url.clone(), headers, body, kind == "Document").await,
        };
        let mut state = lock(&self.state);
        (state.in_flight, state.last_ended) = (state.in_flight - 1, Instant::now());
        let answer = answer?;
        key.into_iter().for_each(|key| self.assets.offer(key, &answer));
        match answer.status.as_u16() {
            _ if !is_main => {}
            301..=303 | 307 | 308 => {}
            // A download, which leaves the page as it is.
            200..=299 if !is_page(&answer) => return Ok(None),
            200..=299 => state.url = url,
            status => return Err(Failure::Status(status)),
        }
        Ok(Some(answer))
    }

    /// Makes a request that the content may hang on, and tries again where that is safe and may help.
    async fn insist(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: Bytes,
    ) -> Result<Relayed, Failure> {
        let (retries, mut tries) = (self.client.settings().retries, 0);
        loop {
            let answer = self
                .client
                .relay(method.clone(), url.clone(), headers.clone(), body.clone(), false)
                .await;
            let (failure, wait) = match &answer {
                Ok(it) if it.status.as_u16() < 400 => {
                    lock(&self.state).missed.remove(url);
                    return answer;
                }
                Ok(it) => {
                    (Failure::Status(it.status.as_u16()), self.client.retry_after(&it.headers))
                }
                Err(failure) => (failure.clone(), None),
            };
            let allowed = match failure {
                _ if retries == 0 || !is_same_site(url, &self.url()) => 0,
                Failure::Status(429) => retries.max(RATE_RETRIES),
                _ if failure.is_transient() && method.is_safe() => retries,
                _ => 0,
            };
            lock(&self.state).missed.insert(url.clone(), failure);
            if tries >= allowed || wait.is_some_and(|it| it > LONGEST_WAIT) {
                return answer;
            }
            tokio::time::sleep(wait.unwrap_or(back_off(tries).min(LONGEST_WAIT))).await;
            tries += 1;
        }
    }

    fn is_skipped(&self, kind: &str, url: &Url) -> bool {
        let is_pictured = || {
            self.client
                .settings()
                .render
                .steps
                .iter()
                .any(|it| matches!(it, Step::Screenshot { .. }))
        };
        match kind {
            "Image" | "Font" | "Media" => !is_pictured(),
            "Ping" | "CSPViolationReport" | "Manifest" | "Prefetch" | "EventSource" => true,
            _ => kind == "Other" && url.path().contains("favicon"),
        }
    }
}

/// Roughly: on any port of the page's host, or under the name that is above it.
fn is_same_site(url: &Url, page: &Url) -> bool {
    let (Some(name), Some(own)) = (url.domain(), page.domain()) else {
        return url.host() == page.host();
    };
    let above = own.split_once('.').map(|(_, rest)| rest).filter(|rest| rest.contains('.'));
    name.strip_suffix(above.unwrap_or(own)).is_some_and(|it| it.is_empty() || it.ends_with('.'))
}

fn redirect(to: &Url) -> Relayed {
    let headers = to.as_str().parse().into_iter().map(|it| (LOCATION, it)).collect();
    Relayed { status: StatusCode::TEMPORARY_REDIRECT, headers, body: Default::default() }
}

pub fn text(headers: &HeaderMap, name: http::HeaderName) -> String {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default().to_ascii_lowercase()
}

fn is_page(answer: &Relayed) -> bool {
    let kind = text(&answer.headers, CONTENT_TYPE);
    let is_attached = text(&answer.headers, CONTENT_DISPOSITION).starts_with("attachment");
    !answer.body.is_empty() && !is_attached && (kind.is_empty() || kind.contains("html"))
}

/// Chromium takes a page that names no encoding for windows-1252, even when it is valid UTF-8.
fn content_type(page: &Relayed) -> HeaderValue {
    let given = text(&page.headers, CONTENT_TYPE);
    let kind = if given.is_empty() { "text/html" } else { &given };
    let is_unnamed =
        !kind.contains("charset") && !page.body.is_ascii() && str::from_utf8(&page.body).is_ok();
    let whole = format!("{kind}{}", if is_unnamed { "; charset=utf-8" } else { "" });
    whole.try_into().unwrap_or(HeaderValue::from_static("text/html"))
}
