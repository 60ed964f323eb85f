//! robots.txt, as RFC 9309 defines it, with the `Sitemap` and `Crawl-delay` extensions.

use std::time::Duration;

use percent_encoding::percent_encode_byte;

/// The rules that one file gives one crawler. The default allows everything.
#[derive(Debug, Default)]
pub struct Robots {
    group: Group,
    /// As written: they may be relative.
    pub sitemaps: Vec<String>,
    /// The server turned the request away for now, so there may be sitemaps that are not known.
    pub withheld: bool,
}

#[derive(Debug, Default)]
struct Group {
    rules: Vec<Rule>,
    delay: Option<Duration>,
}

#[derive(Debug)]
struct Rule {
    pattern: String,
    allow: bool,
}

impl Robots {
    pub(crate) fn withheld() -> Self {
        Self { withheld: true, ..Self::default() }
    }

    pub fn parse(file: &[u8], user_agent: &str) -> Self {
        let names = product_tokens(user_agent);
        let (mut own, mut anyone) = (None::<Group>, Group::default());
        let (mut for_us, mut for_anyone, mut in_rules) = (false, false, false);
        let mut sitemaps = Vec::new();
        // Even part of a byte-order mark goes.
        let file = &file
            [file.iter().zip(b"\xef\xbb\xbf").take_while(|(byte, mark)| byte == mark).count()..];
        for (key, value) in file.split(|byte| matches!(byte, b'\r' | b'\n')).filter_map(record) {
            let text = String::from_utf8_lossy(value);
            let groups = own.iter_mut().filter(|_| for_us).chain(for_anyone.then_some(&mut anyone));
            match key.as_slice() {
                b"user-agent" | b"useragent" => {
                    if std::mem::take(&mut in_rules) {
                        (for_us, for_anyone) = (false, false);
                    }
                    for_anyone |= text.split_whitespace().next() == Some("*");
                    if names.iter().any(|name| name.eq_ignore_ascii_case(token(&text))) {
                        for_us = true;
                        own.get_or_insert_default();
                    }
                }
                b"allow" | b"disallow" => {
                    in_rules = true;
                    for group in groups.filter(|_| !value.is_empty()) {
                        group
                            .rules
                            .push(Rule { pattern: normalise(value), allow: key == b"allow" });
                    }
                }
                b"crawl-delay" => {
                    let delay = text.parse().ok().and_then(|s| Duration::try_from_secs_f64(s).ok());
                    groups.for_each(|group| group.delay = group.delay.or(delay));
                }
                b"sitemap" if !value.is_empty() => sitemaps.push(text.into_owned()),
                _ => {}
            }
        }
        let mut group = own.unwrap_or(anyone);
        // The longest match wins, and `Allow` wins a tie.
        group.rules.sort_by_key(|rule| std::cmp::Reverse((rule.pattern.len(), rule.allow)));
        Self { group, sitemaps, withheld: false }
    }

    /// `target` is a URL's path with its query.
    pub fn allows(&self, target: &str) -> bool {
        if self.group.rules.is_empty() || target == "/robots.txt" {
            return true;
        }
        // A pattern spells a literal `*` or `$` with an escape.
        let target = normalise(target.as_bytes());
        let escaped = target.replace('*', "%2A").replace('$', "%24");
        let applies = |rule: &&Rule| {
            matches(&rule.pattern, &target) || escaped != target && matches(&rule.pattern, &escaped)
        };
        self.group.rules.iter().find(applies).is_none_or(|rule| rule.allow)
    }

    pub fn crawl_delay(&self) -> Duration {
        self.group.delay.unwrap_or_default()
    }
}

/// A line's key in lower case, and its value.
fn record(line: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let line = line.split(|&byte| byte == b'#').next()?;
    let line = line.trim_ascii_start();
    let colon = line.iter().position(|&byte| byte == b':');
    let end = colon.or_else(|| line.iter().position(u8::is_ascii_whitespace))?;
    Some((line[..end].trim_ascii().to_ascii_lowercase(), line[end + 1..].trim_ascii()))
}

fn token(text: &str) -> &str {
    let in_token = |c: char| c.is_ascii_alphabetic() || c == '-' || c == '_';
    text.split(|c| !in_token(c)).next().unwrap_or_default()
}

/// The first word of a user agent, and the name in `Mozilla/5.0 (compatible; Name/1.0)`.
fn product_tokens(user_agent: &str) -> Vec<&str> {
    let compatible = user_agent.split_once("compatible;").map(|(_, rest)| rest.trim_start());
    [user_agent]
        .into_iter()
        .chain(compatible)
        .filter_map(|it| it.split(['/', ' ', ';', ')', '(']).next())
        .filter(|it| !it.is_empty())
        .collect()
}

/// One spelling for each path (section 2.2.2): unreserved characters are bare, and bytes outside
/// visible ASCII are escaped. So is what the URL parser escapes.
fn normalise(mut path: &[u8]) -> String {
    let hex = |digit: &u8| char::from(*digit).to_digit(16);
    let mut normal = String::with_capacity(path.len());
    while let [first, rest @ ..] = path {
        let (byte, bare);
        if let [b'%', high, low, after @ ..] = path
            && let (Some(high), Some(low)) = (hex(high), hex(low))
        {
            (byte, path) = ((high << 4 | low) as u8, after);
            bare = byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
        } else {
            (byte, path) = (*first, rest);
            bare = byte.is_ascii_graphic() && !b"\"'<>`{}".contains(&byte);
        }
        if bare {
            normal.push(byte.into());
        } else {
            normal.push_str(percent_encode_byte(byte));
        }
    }
    normal
}

fn matches(pattern: &str, target: &str) -> bool {
    let anchored = pattern.strip_suffix('$');
    let mut pieces = anchored.unwrap_or(pattern).split('*');
    let Some(mut rest) = target.strip_prefix(pieces.next().unwrap_or_default()) else {
        return false;
    };
    if anchored.is_some() {
        let Some(last) = pieces.next_back() else { return rest.is_empty() };
        let Some(before) = rest.strip_suffix(last) else { return false };
        rest = before;
    }
    pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
}
