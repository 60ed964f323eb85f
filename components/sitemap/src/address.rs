//! Turns what a document or a person wrote into an absolute URL.

use std::net::Ipv4Addr;

use url::{Position, Url};

/// Well above what servers accept in a request line.
pub const MAX_URL: usize = 16 * 1024;

/// Endings that make a dotted word a file's name. A few are also top-level domains, and count as
/// such before a path or after `www.`.
const FILE_ENDINGS: &str = "asp aspx bak bat cfg conf css csv dat doc docx exe gif gz htm html ini \
    jpeg jpg js json jsonl jsp log ods odt pdf php png ppt pptx rss rtf sql svg tar tmp toml tsv \
    txt webp xls xlsx xml yaml yml";
const AMBIGUOUS_ENDINGS: &str = "md mov py sh zip";

/// Makes URLs absolute and normal.
#[derive(Default)]
pub struct Resolver {
    /// The last URL's origin, with its slash. Most URLs share it and need no parsing.
    origin: String,
}

impl Resolver {
    /// A URL from a sitemap or a feed, which may be relative to `base`.
    pub fn reference(&mut self, text: &str, base: Option<&Url>) -> Option<String> {
        let Some(base) = base.filter(|_| !has_scheme(text)) else { return self.typed(text) };
        let first = text.split('/').next().unwrap_or_default();
        if first.starts_with("www.") || first == &base[Position::BeforeHost..Position::AfterPort] {
            return self.absolute(&format!("{}://{text}", base.scheme()));
        }
        if text.starts_with('#') || (!text.contains('/') && text.contains(char::is_whitespace)) {
            return None;
        }
        self.absolute(base.join(text).ok()?.as_str())
    }

    /// A URL as a person types it, perhaps with no scheme.
    pub fn typed(&mut self, text: &str) -> Option<String> {
        if has_scheme(text) {
            return self.absolute(text);
        }
        let text = text.strip_prefix("//").unwrap_or(text);
        self.absolute(&format!("{}://{text}", assumed_scheme(text)?))
    }

    fn absolute(&mut self, text: &str) -> Option<String> {
        if text.len() > MAX_URL {
            return None;
        }
        if !self.origin.is_empty() && text.strip_prefix(&self.origin).is_some_and(is_normal) {
            return Some(text.to_owned());
        }
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return None;
        }
        let url = web_url(text)?;
        // The URL standard lets these into a host, but they only get there from a table's row.
        if url.host_str()?.contains([',', ';', '"', '\'']) {
            return None;
        }
        self.origin = format!("{}/", &url[..Position::BeforePath]);
        Some(url.into())
    }
}

pub fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

pub fn has_scheme(text: &str) -> bool {
    ["https://", "http://"]
        .iter()
        .any(|scheme| text.get(..scheme.len()).is_some_and(|s| s.eq_ignore_ascii_case(scheme)))
}

/// Trims white space, and the invisible characters that come along with pasted text.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c <= ' ' || c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{feff}')
    })
}

/// Whether parsing would leave this path and query as they are.
fn is_normal(rest: &str) -> bool {
    let mut previous = b'/';
    rest.bytes().all(|byte| {
        let plain = match byte {
            b'.' | b'%' => previous != b'/',
            b'&' | b'+'..=b';' | b'=' | b'?'..=b'Z' | b'_' | b'a'..=b'z' | b'~' => true,
            _ => false,
        };
        previous = byte;
        plain
    })
}

/// The scheme meant by text that starts with a host; `None` for words, numbers and file names.
fn assumed_scheme(text: &str) -> Option<&'static str> {
    let authority = text.split(['/', '?', '#']).next()?;
    let has_path = text[authority.len()..].starts_with('/');
    let (host, port) = match authority.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => (host, Some(port.parse::<u16>().ok()?)),
        _ => (authority, None),
    };
    let host = host.to_lowercase();
    let ending = host.rsplit('.').next()?;
    let local = ending == "localhost" || host.starts_with('[') || host.parse::<Ipv4Addr>().is_ok();
    let listed = |endings: &str| endings.split(' ').any(|known| known == ending);
    let domain = host.contains('.')
        && host.split('.').all(|label| !label.is_empty())
        && ending.len() > 1
        && (ending.chars().all(char::is_alphabetic) || ending.starts_with("xn--"))
        && !listed(FILE_ENDINGS)
        && (has_path || host.starts_with("www.") || !listed(AMBIGUOUS_ENDINGS));
    let machine = port.is_some() && has_path && host.starts_with(char::is_alphabetic);
    let named = (domain || machine)
        && host.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '-' | '_'));
    match port {
        _ if !(local || named) || text.contains(char::is_whitespace) => None,
        Some(443) => Some("https"),
        None if !local => Some("https"),
        _ => Some("http"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcut_equals_parsing() {
        let pieces: Vec<_> =
            "/ . .. %2e %2E a Z ? # & = ' \\ é : @ ; , ~ ^ | %".split(' ').collect();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut resolver = Resolver::default();
        for _ in 0..20_000 {
            let path: String = (0..rng.usize(..7)).map(|_| *rng.choice(&pieces).unwrap()).collect();
            let text = format!("https://a.test/{path}");
            assert_eq!(resolver.typed(&text), Resolver::default().typed(&text), "{text}");
        }
    }
}
