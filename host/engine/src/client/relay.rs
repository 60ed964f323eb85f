//! The requests that a page makes from a browser. They pass the same checks as any other.

use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, COOKIE, USER_AGENT};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use url::Url;

use super::Client;
use super::attempt::{content_length, read};
use super::stopwatch::Stopwatch;
use crate::seam::{Request, Response};
use crate::{Failure, MAX_PAGE_BYTES, address};

/// A whole answer, decompressed.
#[derive(Clone)]
pub struct Relayed {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Client {
    /// One hop, with no retry and no time limit. robots.txt and the host's pace apply to a navigation,
    /// of the page or of a frame. It takes no slot, since the page that makes it holds one.
    pub async fn relay(
        &self,
        method: Method,
        mut url: Url,
        mut headers: HeaderMap,
        body: Bytes,
        is_navigation: bool,
    ) -> Result<Relayed, Failure> {
        if !address::is_web(&url) {
            return Err(Failure::BadRedirect(format!("{}: is not an http(s) URL", url.scheme())));
        }
        address::strip_login(&mut url);
        let site = self.admit(&url, is_navigation).await?;
        while is_navigation && let Some(wait) = self.claim_turn(&site, &url).await? {
            self.network.clock.sleep(wait).await;
        }
        let of_browser = headers.remove(COOKIE);
        headers.remove(ACCEPT_ENCODING);
        headers.insert(USER_AGENT, self.user_agent.clone());
        self.credentials().send(&url, &mut headers);
        if let Some(cookies) =
            of_browser.and_then(|of_browser| merged(&of_browser, headers.get(COOKIE)))
        {
            headers.insert(COOKIE, cookies);
        }
        let request = Request {
            method,
            url: url.clone(),
            headers,
            body,
            may_be_private: self.may_be_private(&url),
        };
        let Response { status, headers, body } = self.network.fetcher.fetch(request).await?;
        self.credentials().receive(&url, &headers);
        if let (429 | 503, Some(pause)) =
            (status.as_u16(), self.retry_after(&headers).filter(|_| is_navigation))
        {
            self.network.pacer.pause(address::host(&url), pause).await;
        }
        let memory =
            (&mut self.relayed_bodies.allowance(), &Stopwatch::start(&*self.network.clock));
        match read(body, content_length(&headers), MAX_PAGE_BYTES as usize, memory).await? {
            (body, None) => Ok(Relayed { status, headers, body }),
            _ => Err(Failure::TooLarge(MAX_PAGE_BYTES)),
        }
    }
}

/// The browser's cookies, and those of ours that it lacks. The user's never enter the browser.
fn merged(of_browser: &HeaderValue, ours: Option<&HeaderValue>) -> Option<HeaderValue> {
    let name = |pair: &str| pair.split('=').next().unwrap_or_default().to_owned();
    let [of_browser, ours] = [Some(of_browser), ours]
        .map(|it| String::from_utf8_lossy(it.map_or(&[], HeaderValue::as_bytes)));
    let known: Vec<_> = of_browser.split("; ").map(name).collect();
    let added = ours.split("; ").filter(|pair| !pair.is_empty() && !known.contains(&name(pair)));
    [&*of_browser].into_iter().chain(added).collect::<Vec<_>>().join("; ").try_into().ok()
}
