//! Who may call, judged from a request's head, before its body is read.

use std::net::IpAddr;

use http::header::{AUTHORIZATION, CONTENT_LENGTH, HOST, ORIGIN, SEC_WEBSOCKET_PROTOCOL};
use http::request::Parts;
use http::uri::Authority;
use http::{HeaderName, Method, StatusCode};
use subtle::ConstantTimeEq;

use crate::{Api, ApiError};

const OPEN_PATHS: [&str; 2] = ["/", "/health"];
const NO_KEY: &str = "this deployment has no API key, and so serves nobody: set the Spin variable `api_key`, \
    as with SPIN_VARIABLE_API_KEY=... spin up";

pub(crate) fn header(head: &Parts, name: impl http::header::AsHeaderName) -> Option<&str> {
    head.headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// What the proxy nearest to the caller put in an `X-Forwarded-` header. Later ones add to it.
pub(crate) fn forwarded<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    header(head, name)?.split(',').next().map(str::trim)
}

/// The name that the caller used for this server.
pub(crate) fn host(head: &Parts) -> &str {
    header(head, HOST).or(head.uri.authority().map(Authority::as_str)).unwrap_or_default()
}

impl Api {
    /// Refuses a request for its key, its origin or its stated size.
    pub fn screen(&self, head: &Parts) -> Result<(), ApiError> {
        if OPEN_PATHS.contains(&head.uri.path())
            && matches!(head.method, Method::GET | Method::HEAD)
        {
            return Ok(());
        }
        let unauthorized = |error| ApiError::new(StatusCode::UNAUTHORIZED, "UNAUTHORIZED", error);
        let forbidden = |error| ApiError::new(StatusCode::FORBIDDEN, "FORBIDDEN", error);
        match &self.config.key {
            Some(key) if !bears(head, key) => {
                return Err(unauthorized(
                    "Unauthorized: send this server's key as `Authorization: Bearer KEY`",
                ));
            }
            None if self.config.slices.is_some() => return Err(unauthorized(NO_KEY)),
            // A page can point its own name at loopback, and is then of the same origin.
            None if !is_loopback(host(head)) => {
                return Err(forbidden(
                    "without SHEAF_API_KEY, this server answers only to localhost and loopback addresses",
                ));
            }
            _ => {}
        }
        if is_from_elsewhere(head) {
            return Err(forbidden("a web page on another origin cannot use this server"));
        }
        self.check_size(header(head, CONTENT_LENGTH).and_then(|it| it.parse().ok()).unwrap_or(0))
    }

    /// For a host to call as a body grows.
    pub fn check_size(&self, bytes: u64) -> Result<(), ApiError> {
        let most = self.config.limits.body_bytes;
        if bytes > most as u64 {
            return Err(ApiError::too_large(format!(
                "the request's body is too large: over {} MiB",
                most >> 20
            )));
        }
        Ok(())
    }
}

fn bears(head: &Parts, key: &str) -> bool {
    let given = header(head, AUTHORIZATION).and_then(|value| value.split_once(' '));
    let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    // JavaScript can set no header on a WebSocket, so Firecrawl's client sends the key as its protocol.
    let given = given.map(|(_, given)| given).or(header(head, SEC_WEBSOCKET_PROTOCOL));
    given.is_some_and(|given| given.trim().as_bytes().ct_eq(key.as_bytes()).into())
}

fn is_loopback(host: &str) -> bool {
    host.parse().is_ok_and(|authority: Authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}

/// Browsers set these headers themselves, and no page can change them.
fn is_from_elsewhere(head: &Parts) -> bool {
    match (header(head, HeaderName::from_static("sec-fetch-site")), header(head, ORIGIN)) {
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => {
            let names = [Some(host(head)), forwarded(head, "x-forwarded-host")];
            origin.split_once("://").is_none_or(|(_, name)| !names.contains(&Some(name)))
        }
        (None, None) => false,
    }
}
