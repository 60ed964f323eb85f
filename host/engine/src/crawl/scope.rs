//! Which URLs belong to a crawl, and which spellings are one page.

use std::collections::HashSet;

use regex::Regex;
use url::Url;

use super::Bounds;
use crate::page::Link;
use crate::publish::links::looks_random;
use crate::{Fatal, address};

const TRACKING: [&str; 14] = [
    "gclid", "gclsrc", "dclid", "gbraid", "wbraid", "fbclid", "msclkid", "yclid", "twclid",
    "igshid", "mc_cid", "mc_eid", "_ga", "_gl",
];
const SESSIONS: &str = "phpsessid jsessionid sessid oscsid zenid cfid cftoken";
/// These go only with a value that looks random.
const LIKELY_SESSIONS: &str = "sessionid session_id sessiontoken";
/// These also name stories and talks, so they go only once a page has put one on links to two paths.
const MAYBE_SESSIONS: &str = "sid s session sess";
const ASSETS: &str = "7z aac apk atom avi avif bin bmp bz2 css csv deb dmg doc docx eot epub exe flac gif \
    gz heic ico ics iso jar jpeg jpg js json m4a m4v mjs mkv mov mp3 mp4 mpeg msi odp ods odt ogg ogv otf \
    pdf png ppt pptx rar rpm rss svg tar tgz tif tiff ttf wasm wav webm webmanifest webp whl woff woff2 \
    xls xlsx xml xz zip zst";
const SCRIPT_FOLDERS: &str = "_next _static assets build bundles cdn dist javascripts js lib libs \
    node_modules public script scripts src static vendor wp-content wp-includes";

pub struct Scope {
    sites: HashSet<String>,
    allow: Vec<Regex>,
    /// The `allow` patterns that spell out a host, and so may lead to it.
    exits: Vec<Regex>,
    deny: Vec<Regex>,
    proven_sessions: Vec<&'static str>,
}

impl Scope {
    pub fn new(bounds: &Bounds) -> Result<Self, Fatal> {
        let allow = compile("allow", &bounds.allow)?;
        let spells_host = |pattern: &&Regex| {
            let host = pattern.as_str().split_once("://").map_or("", |(_, host)| host);
            host.trim_start_matches(['(', '?', ':']).starts_with(char::is_alphanumeric)
        };
        let exits = allow.iter().filter(spells_host).cloned().collect();
        let sites = bounds.sites.iter().map(|text| match text.parse() {
            Ok(url) if address::is_web(&url) => site(&url).into(),
            _ => address::bare(text).to_lowercase(),
        });
        Ok(Self {
            sites: sites.collect(),
            allow,
            exits,
            deny: compile("deny", &bounds.deny)?,
            proven_sessions: Vec::new(),
        })
    }

    /// Takes in the site of a seed, or of a URL that a seed redirects to.
    pub fn widen(&mut self, url: &Url) {
        self.sites.insert(site(url).into());
    }

    pub fn holds(&self, url: &Url) -> bool {
        let text = url.as_str();
        let leads_here =
            |exit: &Regex| exit.find(text).is_some_and(|found| found.start() < "https://".len());
        (self.has_site(site(url)) || self.exits.iter().any(leads_here))
            && !self.deny.iter().any(|pattern| pattern.is_match(text))
            && (self.allow.is_empty() || self.allow.iter().any(|pattern| pattern.is_match(text)))
    }

    /// Whether a link is worth a request.
    pub fn follows(&self, url: &Url) -> bool {
        self.holds(url) && !is_asset(url)
    }

    /// Looks in a page's links for proof that a parameter is a session id.
    pub fn learn(&mut self, links: &[Link]) {
        let mut first = None;
        for (path, query) in links.iter().filter_map(|link| link.url.split_once('?')) {
            let random =
                query.split('&').map(name_and_value).filter(|(_, value)| looks_random(value));
            for name in random.filter_map(|(name, _)| listed(MAYBE_SESSIONS, &name)) {
                let (first_name, first_path) = *first.get_or_insert((name, path));
                if first_name == name && first_path != path && !self.proven_sessions.contains(&name)
                {
                    self.proven_sessions.push(name);
                }
            }
        }
    }

    /// Takes tracking parameters and session ids out of a URL, and says whether it had a session id.
    /// The rest stays as written, since a server may tell any two spellings apart.
    pub fn clean(&self, url: &mut Url) -> bool {
        let mut had_session = false;
        if let Some((path, _)) =
            url.path().rsplit_once(';').filter(|(_, pair)| self.is_session(pair))
        {
            let path = path.to_owned();
            url.set_path(&path);
            had_session = true;
        }
        if let Some(query) = url.query() {
            had_session |= query.split('&').any(|pair| self.is_session(pair));
            let kept = query.split('&').filter(|pair| !self.is_session(pair) && !is_tracking(pair));
            let kept = kept.collect::<Vec<_>>().join("&");
            url.set_query(Some(&*kept).filter(|kept| !kept.is_empty()));
        }
        had_session
    }

    fn is_session(&self, pair: &str) -> bool {
        let (name, value) = name_and_value(pair);
        listed(SESSIONS, &name).is_some() && !value.contains('/')
            || looks_random(value)
                && (listed(LIKELY_SESSIONS, &name).is_some()
                    || self.proven_sessions.contains(&&*name))
    }

    fn has_site(&self, site: &str) -> bool {
        let parents = site.match_indices('.').map(|(dot, _)| &site[dot + 1..]);
        self.sites.contains(site)
            || self.sites.contains("*")
            || parents.chain([site]).any(|parent| self.sites.contains(&format!("*.{parent}")))
    }
}

fn site(url: &Url) -> &str {
    address::bare(address::host(url))
}

fn compile(list: &str, patterns: &[String]) -> Result<Vec<Regex>, Fatal> {
    let explain = |pattern: &str| match regex_syntax::parse(pattern) {
        Err(regex_syntax::Error::Parse(it)) => {
            format!("{} at character {}", it.kind(), it.span().start.column)
        }
        Err(regex_syntax::Error::Translate(it)) => {
            format!("{} at character {}", it.kind(), it.span().start.column)
        }
        _ => "it is too large".into(),
    };
    let bad = |pattern| Fatal::Usage(format!("bad {list} regex `{pattern}`: {}", explain(pattern)));
    patterns.iter().map(|pattern| Regex::new(pattern).map_err(|_| bad(pattern.as_str()))).collect()
}

fn is_asset(url: &Url) -> bool {
    let is_listed = |ending: &str| {
        ASSETS.split_ascii_whitespace().any(|asset| ending.eq_ignore_ascii_case(asset))
    };
    file_ending(url).is_some_and(is_listed)
}

/// The ending of the file that a URL names. `v1.2` is no file, nor is a wiki's `File:Map.png`.
pub fn file_ending(url: &Url) -> Option<&str> {
    let (folder, name) = url.path().rsplit_once('/')?;
    let (stem, ending) = name.rsplit_once('.')?;
    let is_title = stem.contains(':') || ending == "js" && may_be_topic(folder, stem);
    let is_version = !ending.starts_with(|c: char| c.is_ascii_alphabetic()) && ending != "7z";
    (!is_title && !is_version).then_some(ending)
}

/// `/Node.js` and `/docs/node.js` may well be pages, and asking costs less than missing one.
fn may_be_topic(folder: &str, stem: &str) -> bool {
    let holds_scripts = folder.split('/').any(|name| listed(SCRIPT_FOLDERS, name).is_some());
    stem.starts_with(char::is_uppercase)
        || !(folder.is_empty() || holds_scripts || stem.contains('.'))
}

fn name_and_value(pair: &str) -> (String, &str) {
    let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
    (name.to_ascii_lowercase(), value)
}

fn is_tracking(pair: &str) -> bool {
    let (name, _) = name_and_value(pair);
    name.starts_with("utm_") || TRACKING.contains(&&*name)
}

fn listed(names: &'static str, name: &str) -> Option<&'static str> {
    names.split(' ').find(|it| *it == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_ends_in_js_is_a_script_only_where_it_looks_like_one() {
        let is_asset = |path| is_asset(&format!("http://a.example{path}").parse().unwrap());
        for page in ["/docs/node.js", "/tags/vue.js", "/Node.js", "/wiki/File:Map.png"] {
            assert!(!is_asset(page), "{page}");
        }
        for asset in ["/app.js", "/static/v2/app.js", "/docs/jquery.min.js", "/docs/map.png"] {
            assert!(is_asset(asset), "{asset}");
        }
    }
}
