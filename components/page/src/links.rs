//! Every address that the page leads to.

use std::collections::HashMap;

use sitesheaf_html::{Document, NodeId, Tag};
use sitesheaf_markdown::Joiner;
use xxhash_rust::xxh64::{Xxh64Builder, xxh64};

use crate::landmarks::Landmarks;
use crate::text::{one_line, visible_line};
use crate::{Link, absence};

const LONGEST_TEXT: usize = 500;

pub fn collect(page: &Landmarks) -> Vec<Link> {
    let document = page.document;
    let mut links: Vec<Link> = Vec::new();
    // By each URL's hash, which spares a second copy of it.
    let mut positions = HashMap::<u64, usize, _>::with_hasher(Xxh64Builder::new(0));
    let joiner = page.base.as_ref().map(Joiner::new);
    let tagged = |tags: &'static [Tag]| {
        document
            .descendants(document.root())
            .filter(move |&node| tags.contains(&document.tag(node)))
    };
    let is_next = |&link: &NodeId| {
        document.attr(link, "rel").is_some_and(|rel| rel.eq_ignore_ascii_case("next"))
    };
    let mut own = tagged(&[Tag::A, Tag::Area, Tag::Frame]).peekable();
    // Beside other links, frames are mostly adverts and players.
    let frames = own.peek().is_none().then(|| tagged(&[Tag::Iframe])).into_iter().flatten();
    let found = own.chain(frames).chain(page.all(Tag::Link).filter(is_next)).filter_map(|node| {
        let name =
            if matches!(document.tag(node), Tag::Frame | Tag::Iframe) { "src" } else { "href" };
        let reference = document.attr(node, name)?;
        let Some(joiner) = &joiner else {
            return Some((page.resolve(&reference)?.into(), Some(node)));
        };
        let mut url = String::with_capacity(reference.len() + 64);
        let is_web = joiner.join(&reference, &mut url)
            && (url.starts_with("http:") || url.starts_with("https:"));
        is_web.then_some((url, Some(node)))
    });
    for (mut url, node) in found.chain(absence::refresh_target(page).map(|url| (url.into(), None)))
    {
        url.truncate(url.find('#').unwrap_or(url.len()));
        let mut position = *positions.entry(xxh64(url.as_bytes(), 0)).or_insert(links.len());
        if links.get(position).is_none_or(|known| known.url != url) {
            position = links.len();
            links.push(Link { url, text: String::new() });
        }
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
