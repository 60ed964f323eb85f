//! The user's secrets, and the origins that they may go to. Nothing here can be printed or stored.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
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
    /// What sites set, kept apart so that the user's cookies never reach another port or subdomain.
    session: Cookies,
}

impl Credentials {
    /// Moves a URL's `user:password@` here, to be sent to its origin alone. Says if there was one.
    pub fn take_login(&mut self, url: &mut Url) -> bool {
        let Some(login) = address::strip_login(url) else { return false };
        let login: Vec<u8> = percent_encoding::percent_decode_str(&login).collect();
        let value = HeaderValue::try_from(format!("Basic {}", STANDARD.encode(login)));
        self.logins.extend(value.map(|value| (address::origin(url).to_owned(), value)));
        true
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
            headers.insert(AUTHORIZATION, login.clone());
        }
        if self.origins.contains(origin) {
            headers.extend(self.headers.clone());
        }
        self.jar(url).send(url, headers);
    }

    /// All that tells this run from one with other secrets. It covers every origin, since a site can
    /// pass a sign-in on to another through cookies.
    pub(crate) fn identity(&self, url: &Url) -> Vec<u8> {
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

    pub(crate) fn jar(&mut self, url: &Url) -> &mut Cookies {
        match &mut self.cookies {
            Some(cookies) if self.origins.contains(address::origin(url)) => cookies,
            _ => &mut self.session,
        }
    }
}
