//! Resolves links against a page's address, without the URL parser where they are plain.

use sitesheaf_html::scan::{self, is, within};
use url::{Position, Url};

use crate::bytes::has;

/// A base address, cut once into the pieces that links are joined to.
pub struct Joiner<'a> {
    base: &'a Url,
    origin: &'a str,
    folder: &'a str,
    document: &'a str,
    is_web: bool,
}

impl<'a> Joiner<'a> {
    pub fn new(base: &'a Url) -> Self {
        let path = &base[..Position::AfterPath];
        Self {
            base,
            origin: &base[..Position::BeforePath],
            folder: &path[..path.rfind('/').map_or(0, |at| at + 1)],
            document: &base[..Position::AfterQuery],
            is_web: matches!(base.scheme(), "http" | "https"),
        }
    }

    /// Appends what `Url::join` would give, and says whether there was such a URL.
    pub fn join(&self, link: &str, out: &mut String) -> bool {
        match self.plain(link) {
            Some(pieces) => out.extend(pieces),
            None => match self.base.join(link) {
                Ok(url) => out.push_str(url.as_str()),
                Err(_) => return false,
            },
        }
        true
    }

    fn plain<'s>(&'s self, link: &'s str) -> Option<[&'s str; 2]> {
        if !self.is_web || !is_plain(link) {
            return None;
        }
        let web = link.strip_prefix("https://").or_else(|| link.strip_prefix("http://"));
        if let Some(rest) = web {
            let (host, path) = rest.split_at(rest.bytes().position(|byte| byte == b'/')?);
            return (is_plain_host(host) && !has_dot_segment(path)).then_some(["", link]);
        }
        match link.as_bytes() {
            [b'#', ..] => Some([self.document, link]),
            [b'/', b'/', ..] => None,
            [b'/', ..] => (!has_dot_segment(link)).then_some([self.origin, link]),
            _ => self.relative(link),
        }
    }

    fn relative<'s>(&'s self, link: &'s str) -> Option<[&'s str; 2]> {
        let (mut folder, mut link) = (self.folder, link.strip_prefix("./").unwrap_or(link));
        while let Some(rest) = link.strip_prefix("../") {
            // The `url` crate keeps a segment that looks like a drive letter, on any scheme.
            if folder.ends_with(":/") || folder.ends_with("|/") {
                return None;
            }
            let above = folder[..folder.len() - 1].rfind('/')? + 1;
            folder = &folder[..above.max(self.origin.len() + 1)];
            link = rest;
        }
        let named = link.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
        (named && !link.contains(':') && !has_dot_segment(link)).then_some([folder, link])
    }
}

/// Whether the URL standard copies each byte unchanged into a path, a query and a fragment alike.
fn is_plain(link: &str) -> bool {
    !scan::any(link.as_bytes(), link.len(), |it| {
        let quotes = is(it, b'"') | is(it, b'\'') | is(it, b'`');
        let brackets =
            is(it, b'<') | is(it, b'>') | within(it, b'[', b'^') | within(it, b'{', b'}');
        !within(it, b'!', b'~') | quotes | brackets
    })
}

/// A name in lower case that is neither an IP address nor Punycode, and has no port or user.
fn is_plain_host(host: &str) -> bool {
    let mut last = &[][..];
    let plain = host.as_bytes().split(|&byte| byte == b'.').all(|label| {
        last = label;
        !label.is_empty()
            && !label.starts_with(b"xn--")
            && label.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    });
    plain && last[0].is_ascii_lowercase()
}

/// Errs towards yes.
fn has_dot_segment(path: &str) -> bool {
    let bytes = path.as_bytes();
    let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    let suspect = pairs.fold(false, |any, (&a, &b)| any | ((a == b'/') & matches!(b, b'.' | b'%')));
    suspect && ["/.", "/%2e", "/%2E"].iter().any(|start| has(path, start))
}
