//! Which elements of a sitemap, an index, an RSS feed or an Atom feed hold URLs.
//!
//! Elements are known by their local names and their places. Namespace URIs are too often missing
//! or misspelled to go by.

use std::borrow::Cow;
use std::rc::Rc;

use quick_xml::escape::unescape;
use quick_xml::events::attributes::Attributes;
use url::Url;

use crate::Fault;
use crate::address::{MAX_URL, Resolver, has_scheme, trim, web_url};
use crate::found::Collector;

/// URLs lie at most four deep. The rest is room for unclosed markup in a description.
const MAX_DEPTH: usize = 64;

/// How many elements of a server's warnings may come before the root.
const MAX_STRAY: u32 = 2000;

const HTML: Fault = Fault::Unrecognised("an HTML page");

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Map,
    Feed,
    /// `<url>`.
    Page,
    /// `<sitemap>`.
    Child,
    Loc,
    /// RSS's `<item>` or Atom's `<entry>`.
    Item,
    Link,
    Guid,
    Other,
}

struct Open {
    role: Role,
    /// Where its name starts in `Entries::names`.
    name: usize,
    base: Option<Rc<Url>>,
}

/// The kinds of address that an entry may give, from the weakest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Rank {
    Guid,
    OtherFormat,
    Link,
}

struct Candidate {
    rank: Rank,
    line: u64,
    /// The URL, or the text that is none.
    url: Result<String, String>,
}

#[derive(Default)]
pub struct Entries {
    pub line: u64,
    base: Option<Rc<Url>>,
    resolver: Resolver,
    stack: Vec<Open>,
    names: String,
    /// The text of the innermost element, still escaped.
    text: String,
    text_line: u64,
    best: Option<Candidate>,
    has_root: bool,
    has_entities: bool,
    stray: u32,
    stray_html: bool,
}

impl Entries {
    pub fn new(base: Option<Url>) -> Self {
        Self { base: base.map(Rc::new), ..Self::default() }
    }

    pub fn declare(&mut self, declaration: &str) -> Result<(), Fault> {
        self.has_entities |= declaration.starts_with("ENTITY");
        let html = declaration.get(..12).is_some_and(|s| s.eq_ignore_ascii_case("doctype html"));
        if html && !self.has_root { Err(HTML) } else { Ok(()) }
    }

    /// `tag` is what stands between `<` and `>`.
    pub fn open(&mut self, tag: &str, found: &mut Collector) -> Result<(), Fault> {
        let (tag, empty) = tag.strip_suffix('/').map_or((tag, false), |tag| (tag, true));
        let (name, attributes) =
            tag.split_at(tag.bytes().position(|b| b <= b' ').unwrap_or(tag.len()));
        let (prefix, local) = split_name(name);
        let is = |wanted: &str| local.eq_ignore_ascii_case(wanted);
        let parent = self.stack.last().map(|open| open.role);
        let native = prefix.is_empty() || prefix == split_name(self.name(0)).0;
        let role = match parent {
            None if is("urlset") || is("sitemapindex") => Role::Map,
            None if is("rss") || is("rdf") || is("feed") => Role::Feed,
            None if is("entry") && self.stray == 0 => Role::Item,
            None => return self.before_root(local),
            Some(Role::Page | Role::Child | Role::Item)
                if name == self.name(self.stack.len() - 1) && self.stack.len() > 1 =>
            {
                // The entry before this one lacks its end tag.
                self.pop(found);
                parent.unwrap_or(Role::Other)
            }
            Some(Role::Map) if is("url") => Role::Page,
            Some(Role::Map) if is("sitemap") => Role::Child,
            Some(Role::Map | Role::Page | Role::Child)
                if is("loc")
                    && (native || prefix == split_name(self.name(self.stack.len() - 1)).0) =>
            {
                Role::Loc
            }
            Some(Role::Feed) if is("channel") => Role::Feed,
            Some(Role::Feed) if is("item") || is("entry") => Role::Item,
            Some(Role::Item) if is("link") && native => Role::Link,
            Some(Role::Item) if is("guid") => Role::Guid,
            Some(_) => Role::Other,
        };
        self.has_root = true;
        found.is_window |=
            matches!(role, Role::Feed | Role::Item) || parent == Some(Role::Page) && is("news");
        if self.stack.len() == MAX_DEPTH {
            return Ok(());
        }
        let mut base = self.stack.last().map_or(&self.base, |open| &open.base).clone();
        if let Some(own) = attribute(attributes, "xml:base") {
            let joined = base.as_ref().and_then(|base| base.join(&own).ok());
            base = joined.or_else(|| web_url(&own)).map(Rc::new);
        }
        self.stack.push(Open { role, name: self.names.len(), base });
        self.names.push_str(&name[..name.floor_char_boundary(256)]);
        self.text.clear();
        self.text_line = self.line;
        if parent == Some(Role::Item) && is("link") {
            self.atom_link(attributes, native);
        }
        if empty {
            self.pop(found);
        }
        Ok(())
    }

    /// Closes the innermost element of this name, and any left open inside it.
    pub fn close(&mut self, name: &str, found: &mut Collector) {
        let depth = (0..self.stack.len()).rfind(|&at| self.name(at).eq_ignore_ascii_case(name));
        while depth.is_some_and(|depth| self.stack.len() > depth) {
            self.pop(found);
        }
    }

    /// `literal` text comes from a CDATA section.
    pub fn text(&mut self, text: &str, literal: bool) {
        let role = self.stack.last().map_or(Role::Other, |open| open.role);
        if matches!(role, Role::Map | Role::Feed | Role::Item | Role::Other) {
            return;
        }
        let text = if self.text.is_empty() { text.trim_ascii_start() } else { text };
        // Padding after a URL is dropped once it is too long to be part of one.
        if self.text.len() > MAX_URL {
            if self.text.len() <= 2 * MAX_URL {
                self.text.push_str(text.trim_ascii());
            }
        } else if literal {
            self.text.push_str(&text.replace('&', "&amp;"));
        } else {
            self.text.push_str(text);
        }
    }

    pub fn finish(&self) -> Result<(), Fault> {
        if !self.has_root {
            Err(self.unrecognised())
        } else if self.stack.is_empty() {
            Ok(())
        } else {
            let root = self.name(0).escape_debug();
            Err(Fault::Broken(format!("cut off on line {}, before </{root}>", self.line)))
        }
    }

    fn name(&self, depth: usize) -> &str {
        let start = |depth: usize| self.stack.get(depth).map_or(self.names.len(), |open| open.name);
        &self.names[start(depth)..start(depth + 1)]
    }

    fn before_root(&mut self, local: &str) -> Result<(), Fault> {
        if self.has_root {
            return Ok(());
        }
        let among = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(local));
        self.stray += 1;
        self.stray_html |= among(&["a", "br", "div", "h1", "meta", "p", "script", "table"]);
        if among(&["html", "head", "body"]) {
            Err(HTML)
        } else if self.stray > MAX_STRAY {
            Err(self.unrecognised())
        } else {
            Ok(())
        }
    }

    fn unrecognised(&self) -> Fault {
        match self.stray {
            0 => Fault::Broken("cut off before its first element".into()),
            _ if self.stray_html => HTML,
            _ => Fault::Unrecognised("XML that is neither a sitemap nor a feed"),
        }
    }

    fn atom_link(&mut self, attributes: &str, native: bool) {
        let Some(href) = attribute(attributes, "href") else { return };
        if attribute(attributes, "rel").is_none_or(|rel| rel.ends_with("alternate")) {
            let html = attribute(attributes, "type").is_none_or(|kind| kind.contains("html"));
            self.offer(if html && native { Rank::Link } else { Rank::OtherFormat }, &href);
        }
    }

    /// Keeps the entry's first address of the highest rank.
    fn offer(&mut self, rank: Rank, text: &str) {
        let text = trim(text);
        if text.is_empty()
            || (rank == Rank::Guid && !has_scheme(text))
            || self.best.as_ref().is_some_and(|best| best.rank >= rank && best.url.is_ok())
        {
            return;
        }
        let base = self.stack.last().and_then(|open| open.base.as_deref());
        let unexpanded = self.has_entities && text.split('&').skip(1).any(|s| s.contains(';'));
        let url = self.resolver.reference(text, base).filter(|_| !unexpanded);
        let url = url.ok_or_else(|| text.to_owned());
        self.best = Some(Candidate { rank, line: self.text_line, url });
    }

    fn pop(&mut self, found: &mut Collector) {
        let Some(&Open { role, name, .. }) = self.stack.last() else { return };
        if !self.text.is_empty() {
            let mut text = std::mem::take(&mut self.text);
            match role {
                Role::Loc | Role::Link => self.offer(Rank::Link, &unescape_leniently(&text)),
                // Some generators leave out `<loc>` and put the URL straight into the entry.
                _ => self.offer(Rank::Guid, &unescape_leniently(&text)),
            }
            text.clear();
            self.text = text;
        }
        self.stack.pop();
        self.names.truncate(name);
        let loose = role == Role::Loc && self.stack.len() == 1;
        if (loose || matches!(role, Role::Page | Role::Child | Role::Item))
            && let Some(Candidate { line, url, .. }) = self.best.take()
        {
            let in_index = split_name(self.name(0)).1.eq_ignore_ascii_case("sitemapindex");
            match url {
                Ok(url) if role == Role::Child || in_index => found.sitemap(url),
                Ok(url) => found.page(url),
                Err(text) => found.skip(line, "not a URL", &text),
            }
        }
    }
}

fn split_name(name: &str) -> (&str, &str) {
    name.bytes().position(|b| b == b':').map_or(("", name), |at| (&name[..at], &name[at + 1..]))
}

fn attribute(attributes: &str, name: &str) -> Option<String> {
    if !attributes.contains(name) {
        return None;
    }
    let mut all = Attributes::html(attributes, 0);
    let wanted = all.with_checks(false).flatten().find(|attribute| attribute.key.0 == name)?;
    Some(unescape_leniently(&wanted.value).into_owned())
}

/// Expands each reference that XML defines, and keeps any other `&` as it is.
fn unescape_leniently(text: &str) -> Cow<'_, str> {
    unescape(text).unwrap_or_else(|_| {
        let mut pieces = text.split('&');
        let mut plain = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces.map(|piece| format!("&{piece}")) {
            plain.push_str(&unescape(&piece).unwrap_or(Cow::Borrowed(&piece)));
        }
        plain.into()
    })
}
