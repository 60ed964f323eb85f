//! A cookie jar, and the files that browsers and curl export one to.

use std::cmp::Reverse;

use cookie_store::{CookieStore, RawCookie};
use http::header::{COOKIE, SET_COOKIE};
use http::{HeaderMap, HeaderValue};
use serde::Deserialize;
use thiserror::Error;
use url::Url;

#[derive(Clone, Default)]
pub struct Cookies {
    store: CookieStore,
    /// The file that the jar was filled from.
    file: String,
}

/// Names the place of a fault, and never the text there, which may be a secret.
#[derive(Debug, Error)]
pub enum CookieFileError {
    #[error("line {0} is not a cookie: expected the 7 tab-separated fields of a cookies.txt")]
    Line(usize),
    #[error("expected JSON cookies with a name, value and domain, at line {0}")]
    Json(usize),
    #[error("cookie {0} has a bad domain or path")]
    Scope(usize),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Exported {
    name: String,
    value: String,
    domain: String,
    path: Option<String>,
    #[serde(default)]
    secure: bool,
    host_only: Option<bool>,
    /// Seconds since the epoch; zero or less for a session cookie.
    #[serde(alias = "expirationDate", alias = "expiry")]
    expires: Option<f64>,
}

#[derive(Deserialize)]
struct StorageState {
    cookies: Vec<Exported>,
}

impl Cookies {
    /// Reads a Netscape `cookies.txt`, or JSON as browser extensions and Playwright write it.
    pub fn parse(file: &str, now_secs: u64) -> Result<Self, CookieFileError> {
        let bad = |error: serde_json::Error| CookieFileError::Json(error.line().max(1));
        let exported = match file.trim_start().chars().next() {
            Some('[') => serde_json::from_str(file).map_err(bad)?,
            Some('{') => serde_json::from_str::<StorageState>(file).map_err(bad)?.cookies,
            _ => netscape(file)?,
        };
        let mut jar = Self { file: file.into(), ..Self::default() };
        for (number, cookie) in (1..).zip(exported) {
            if cookie.expires.is_none_or(|at| at <= 0.0 || at > now_secs as f64) {
                jar.insert(cookie).ok_or(CookieFileError::Scope(number))?;
            }
        }
        Ok(jar)
    }

    pub fn is_empty(&self) -> bool {
        self.store.iter_any().next().is_none()
    }

    pub(crate) fn has_any_for(&self, url: &Url) -> bool {
        self.store.iter_unexpired().any(|it| it.domain.matches(url))
    }

    fn insert(&mut self, exported: Exported) -> Option<()> {
        let host = exported.domain.trim_start_matches('.');
        let url = Url::parse(&format!("https://{host}/")).ok()?;
        let mut cookie = RawCookie::new(exported.name, exported.value);
        cookie.set_path(exported.path.unwrap_or_else(|| "/".into()));
        cookie.set_secure(exported.secure);
        if !exported.host_only.unwrap_or(!exported.domain.starts_with('.')) {
            cookie.set_domain(url.host_str()?.to_owned());
        }
        self.store.insert_raw(&cookie, &url).ok().map(drop)
    }

    pub(crate) fn identity(&self) -> &[u8] {
        self.file.as_bytes()
    }

    pub(crate) fn send(&self, url: &Url, headers: &mut HeaderMap) {
        let mut own = self.store.matches(url);
        if own.is_empty() {
            return;
        }
        // RFC 6265, section 5.4: the longest path comes first.
        own.sort_by_key(|it| (Reverse(it.path.len()), it.name()));
        // A site that has replaced a cookie from the user's header wants the new one.
        let given = headers.get(COOKIE).map(|it| String::from_utf8_lossy(it.as_bytes()));
        let is_replaced =
            |pair: &str| own.iter().any(|it| pair.split('=').next() == Some(it.name()));
        let given = given.iter().flat_map(|it| it.split(';')).map(str::trim);
        let pairs: Vec<_> = (own.iter().map(|it| format!("{}={}", it.name(), it.value())))
            .chain(given.filter(|pair| !is_replaced(pair)).map(String::from))
            .filter(|pair| !pair.contains(char::is_control))
            .collect();
        if let Ok(value) = HeaderValue::from_bytes(pairs.join("; ").as_bytes()) {
            headers.insert(COOKIE, value);
        }
    }

    /// `Set-Cookie` values for those of a page's cookies that its scripts may read.
    pub(crate) fn for_scripts(&self, url: &Url) -> Vec<String> {
        let open = self.store.matches(url).into_iter().filter(|it| it.http_only() != Some(true));
        open.map(|it| format!("{}={}; Path={}", it.name(), it.value(), &*it.path)).collect()
    }

    pub(crate) fn receive(&mut self, url: &Url, headers: &HeaderMap) {
        let values = headers.get_all(SET_COOKIE).iter();
        let texts = values.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
        self.store
            .store_response_cookies(texts.filter_map(|text| RawCookie::parse(text).ok()), url);
    }
}

fn netscape(file: &str) -> Result<Vec<Exported>, CookieFileError> {
    let lines = file
        .split(if file.contains('\n') { '\n' } else { '\r' })
        .map(|line| line.trim().trim_start_matches("#HttpOnly_"));
    let cookie = |line: &str| {
        let mut fields = line.splitn(7, '\t');
        let mut next = || fields.next().map(String::from);
        Some(Exported {
            domain: next()?,
            host_only: Some(!next()?.eq_ignore_ascii_case("true")),
            path: Some(next()?),
            secure: next()?.eq_ignore_ascii_case("true"),
            expires: next()?.parse().ok(),
            name: next()?,
            value: next().unwrap_or_default(),
        })
    };
    (1..)
        .zip(lines)
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        .map(|(number, line)| cookie(line).ok_or(CookieFileError::Line(number)))
        .collect()
}
