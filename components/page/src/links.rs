//! Every address that the page leads to.

use std::collections::BTreeMap;

use sitesheaf_html::{Document, NodeId, Tag};

use crate::landmarks::Landmarks;
use crate::text::{one_line, visible_line};
use crate::{Link, absence};

const LONGEST_TEXT: usize = 500;

pub fn collect(page: &Landmarks) -> Vec<Link> {
    let document = page.document;
    let mut links: Vec<Link> = Vec::new();
    let mut positions = BTreeMap::new();
    let found = document.descendants(document.root()).filter_map(|node| {
        let name = match document.tag(node) {
            Tag::A | Tag::Area => "href",
            Tag::Frame => "src",
            _ => return None,
        };
        Some((page.resolve(&document.attr(node, name)?)?, Some(node)))
    });
    for (mut url, node) in found.chain(absence::refresh_target(page).map(|url| (url, None))) {
        url.set_fragment(None);
        let position = *positions.entry(String::from(url)).or_insert_with_key(|url| {
            links.push(Link { url: url.clone(), text: String::new() });
            links.len() - 1
        });
        // A card often links its picture first and its headline second.
        if let Some(node) = node.filter(|_| links[position].text.is_empty()) {
            links[position].text = label(document, node);
        }
    }
    links
}

fn label(document: &Document, link: NodeId) -> String {
    let text = visible_line(document, link, LONGEST_TEXT);
    if !text.is_empty() {
        return text;
    }
    let mut holders = document.descendants(link).take(LONGEST_TEXT);
    let described = holders.find_map(|node| {
        ["aria-label", "alt", "title"].iter().find_map(|name| document.attr(node, name))
    });
    one_line(&described.unwrap_or_default())
}
