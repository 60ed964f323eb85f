//! The user's secrets, and the origins that they may go to. Nothing here can be printed, and
//! only a shared job's store is ever given them.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Cookies, Fatal, address};

#[derive(Clone, Default)]
pub struct Credentials {
    /// Where `headers` and `cookies` go.
    pub origins: BTreeSet<String>,
    /// Whether the user gave `origins` in full, so that a list adds nothing to them.
    pub origins_are_final: bool,
    pub headers: HeaderMap,
    pub cookies: Option<Cookies>,
    logins: BTreeMap<String, HeaderValue>,
    /// An origin for which two logins were given.
    contested: Option<String>,
    /// What sites set, kept apart so that the user's cookies never reach another port or subdomain.
    session: Cookies,
    /// A copy of what sites have added to the user's cookies, which their scripts may read.
    added: Cookies,
    withheld: BTreeSet<String>,
    checked: BTreeSet<String>,
}

/// Credentials in the clear, for the other workers of a job.
#[derive(Default, Serialize, Deserialize)]
pub struct Portable {
    origins: BTreeSet<String>,
    origins_are_final: bool,
    headers: Vec<(String, String)>,
    cookie_file: Option<String>,
    logins: Vec<(String, String)>,
}

impl Credentials {
    pub fn to_portable(&self) -> Portable {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Portable {
            origins: self.origins.clone(),
            origins_are_final: self.origins_are_final,
            headers: self
                .headers
                .iter()
                .map(|(name, it)| (name.to_string(), text(it.as_bytes())))
                .collect(),
            cookie_file: self.cookies.as_ref().map(|cookies| text(cookies.identity())),
            logins: self
                .logins
                .iter()
                .map(|(origin, it)| (origin.clone(), text(it.as_bytes())))
                .collect(),
        }
    }

    pub fn from_portable(portable: Portable, now_secs: u64) -> Self {
        let Portable { origins, origins_are_final, headers, cookie_file, logins } = portable;
        let value = |text: String| HeaderValue::from_bytes(text.as_bytes()).ok();
        Self {
            origins,
            origins_are_final,
            headers: headers
                .into_iter()
                .filter_map(|(name, it)| name.parse().ok().zip(value(it)))
                .collect(),
            cookies: cookie_file.and_then(|file| Cookies::parse(&file, now_secs).ok()),
            logins: logins
                .into_iter()
                .filter_map(|(origin, it)| Some((origin, value(it)?)))
                .collect(),
            ..Self::default()
        }
    }

    /// Takes the secrets of `newer`, and keeps where they go.
    pub fn renew(&mut self, newer: &Self) {
        (self.headers, self.cookies) = (newer.headers.clone(), newer.cookies.clone());
        self.logins.extend(newer.logins.clone());
    }

    /// `Set-Cookie` values that give a browser what sites have set for this page, as on a redirect to it.
    pub fn for_scripts(&self, url: &Url) -> Vec<String> {
        if self.uses_file(url) { &self.added } else { &self.session }.for_scripts(url)
    }

    /// Takes the cookies that an answer from `url` sets.
    pub fn receive(&mut self, url: &Url, headers: &HeaderMap) {
        self.jar(url).receive(url, headers);
        if self.uses_file(url) {
            self.added.receive(url, headers);
        }
    }

    /// Moves a URL's `user:password@` here, to be sent to its origin alone. Says if there was one.
    pub fn take_login(&mut self, url: &mut Url) -> bool {
        let Some(login) = address::strip_login(url) else { return false };
        let login: Vec<u8> = percent_encoding::percent_decode_str(&login).collect();
        let value = HeaderValue::try_from(format!("Basic {}", STANDARD.encode(login)));
        let origin = address::origin(url);
        if let Ok(value) = value
            && self.logins.insert(origin.into(), value.clone()).is_some_and(|it| it != value)
        {
            self.contested = Some(origin.into());
        }
        true
    }

    /// An origin has one login, so with two, some of its pages would be fetched as the wrong user.
    pub fn refuse_rival_logins(&self) -> Result<(), Fatal> {
        let Some(origin) = &self.contested else { return Ok(()) };
        Err(Fatal::Usage(format!(
            "the URLs have different logins for {origin}: run a job for each"
        )))
    }

    /// Adds the origin of a list that has only one. Guessing among several would leak the secrets.
    pub(crate) fn offer(&mut self, list: &str, origins: BTreeSet<String>) -> Result<(), Fatal> {
        if self.origins_are_final || self.headers.is_empty() && self.cookies.is_none() {
            return Ok(());
        }
        if origins.len() > 1 && self.origins.is_empty() {
            return Err(Fatal::Usage(format!(
                "{list} has more than one origin, so say where headers and cookies may go with \
                 --credentials-for ORIGIN"
            )));
        }
        if origins.len() == 1 {
            self.origins.extend(origins);
        }
        Ok(())
    }

    pub fn has_logins(&self) -> bool {
        !self.logins.is_empty()
    }

    pub(crate) fn send(&mut self, url: &Url, headers: &mut HeaderMap) {
        let origin = address::origin(url);
        if let Some(login) = self.logins.get(origin) {
            // A page's script may send a token of its own.
            headers.entry(AUTHORIZATION).or_insert_with(|| login.clone());
        }
        if self.origins.contains(origin) {
            headers.extend(self.headers.clone());
        }
        self.jar(url).send(url, headers);
    }

    /// Whether this is the first request that goes without the user's secrets to an origin that differs
    /// from one of theirs only in its scheme, its port or a `www.`.
    pub(crate) fn first_withheld_from_own_site(&mut self, url: &Url) -> bool {
        let origin = address::origin(url);
        if self.headers.is_empty() && self.cookies.is_none() || self.origins.contains(origin) {
            return false;
        }
        !self.withheld.contains(origin)
            && self.origins.iter().any(|own| site_name(own) == site_name(origin))
            && self.withheld.insert(origin.into())
    }

    /// Whether this is the first request to an origin that the user's cookies are meant for, and the file has none for it.
    pub(crate) fn first_without_cookies(&mut self, url: &Url) -> bool {
        self.uses_file(url)
            && self.checked.insert(address::origin(url).into())
            && self.cookies.as_ref().is_some_and(|it| !it.is_empty() && !it.has_any_for(url))
    }

    /// All that tells this run from one with other secrets. It covers every origin, since a site can
    /// pass a sign-in on to another through cookies.
    pub fn identity(&self, url: &Url) -> Vec<u8> {
        let mut parts: Vec<&[u8]> = Vec::new();
        parts.extend(
            self.headers.iter().flat_map(|(name, value)| [name.as_ref(), value.as_bytes()]),
        );
        parts.extend(self.cookies.as_ref().map(Cookies::identity));
        if !parts.is_empty() && self.origins.contains(address::origin(url)) {
            parts.push(b"sent");
        }
        parts.extend(
            self.logins.iter().flat_map(|(origin, login)| [origin.as_bytes(), login.as_bytes()]),
        );
        parts.join(&b'\n')
    }

    fn uses_file(&self, url: &Url) -> bool {
        self.cookies.is_some() && self.origins.contains(address::origin(url))
    }

    fn jar(&mut self, url: &Url) -> &mut Cookies {
        let uses_file = self.uses_file(url);
        self.cookies.as_mut().filter(|_| uses_file).unwrap_or(&mut self.session)
    }
}

/// An origin without its scheme, `www.` or port.
fn site_name(origin: &str) -> &str {
    let host = address::bare(origin.rsplit('/').next().unwrap_or_default());
    host.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':').unwrap_or(host)
}
