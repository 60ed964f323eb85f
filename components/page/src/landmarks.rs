//! One pass over the tree that notes the elements which later stages ask about.

use std::borrow::Cow;

use sitesheaf_html::{Document, NodeId, Tag};
use url::Url;

use crate::text::one_line;

/// A table, since a `match` for every node is a jump that cannot be predicted.
static IS_NOTED: [bool; 256] = {
    use Tag::*;
    let (mut table, mut tags) =
        ([false; 256], [Html, Title, Base, Meta, Link, Script, H1, H2, Time, Template].as_slice());
    while let [tag, rest @ ..] = tags {
        (table[*tag as usize], tags) = (true, rest);
    }
    table
};

pub struct Landmarks<'a> {
    pub document: &'a Document,
    /// What relative addresses resolve against.
    pub base: Option<Url>,
    /// Where the page came from.
    pub address: Option<Url>,
    noted: Vec<(Tag, NodeId)>,
}

impl<'a> Landmarks<'a> {
    pub fn find(document: &'a Document, address: Option<&str>) -> Self {
        use Tag::*;
        let (mut noted, mut has_templates) = (Vec::with_capacity(256), false);
        let is_in_page = |node| {
            let mut above = document.ancestors(node).map(|it| document.tag(it));
            above.find(|tag| matches!(tag, Document | Template | Svg)) == Some(Document)
        };
        for (tag, node) in document.made().filter(|&(tag, _)| IS_NOTED[tag as usize]) {
            has_templates |= tag == Template;
            // Drawings have titles of their own, but seldom the others.
            if matches!(tag, Meta | Link | Script) && !has_templates || is_in_page(node) {
                noted.push((tag, node));
            }
        }
        let address = address.and_then(|address| Url::parse(address).ok());
        let mut page = Self { document, base: address.clone(), address, noted };
        let declared = page.all(Tag::Base).find_map(|base| document.attr(base, "href"));
        let declared = declared.and_then(|href| page.resolve(&href));
        page.base = declared.or(page.base);
        page
    }

    /// In the order of the source. `tag` must be one that `find` notes.
    pub fn all(&self, tag: Tag) -> impl Iterator<Item = NodeId> {
        self.noted.iter().filter(move |noted| noted.0 == tag).map(|noted| noted.1)
    }

    /// An `http` or `https` address.
    pub fn resolve(&self, reference: &str) -> Option<Url> {
        let url = Url::options().base_url(self.base.as_ref()).parse(reference).ok()?;
        matches!(url.scheme(), "http" | "https").then_some(url)
    }

    /// Each `<meta>` with its key, whichever attribute holds that. One tag can have several.
    pub fn metas(&self) -> impl Iterator<Item = (&'a str, NodeId)> {
        self.all(Tag::Meta).flat_map(|meta| {
            let attrs = self.document.raw_attrs(meta);
            let keys = attrs.filter(|(name, _)| {
                matches!(*name, "name" | "property" | "itemprop" | "http-equiv")
            });
            keys.map(move |(_, key)| (key.trim(), meta))
        })
    }

    /// A `<meta>`'s content on one line, unless it is blank.
    pub fn content(&self, meta: NodeId) -> Option<String> {
        Some(one_line(&self.document.attr(meta, "content")?)).filter(|content| !content.is_empty())
    }

    /// The content for the first of `keys` that has any.
    pub fn meta(&self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| self.contents(key).next())
    }

    /// The content of each `<meta>` with this key.
    pub fn contents(&self, wanted: &str) -> impl Iterator<Item = String> {
        let found = self.metas().filter(move |(key, _)| key.eq_ignore_ascii_case(wanted));
        found.filter_map(|(_, meta)| self.content(meta))
    }

    /// Each script's `type` in lower case, and its text.
    pub fn scripts(&self) -> impl Iterator<Item = (String, Cow<'a, str>)> {
        self.all(Tag::Script).map(|script| {
            let kind = self.document.attr(script, "type").unwrap_or_default();
            (kind.trim().to_ascii_lowercase(), self.document.text_content(script))
        })
    }
}
