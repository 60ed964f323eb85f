//! The page's title and its main heading.

use sitesheaf_html::{Document, NodeId, Tag};
use sitesheaf_markdown::is_invisible;

use crate::landmarks::Landmarks;
use crate::text::{one_line, visible_line};

/// Pages that make every section an `<h1>` still have their main one near the top.
const MOST_CANDIDATES: usize = 12;
const LONGEST_HEADING: usize = 1000;

pub fn find(page: &Landmarks) -> (String, Option<NodeId>) {
    let document = page.document;
    let declared = page.all(Tag::Title).map(|title| one_line(&document.text_content(title)));
    let declared = { declared }.find(|title| !title.is_empty());
    let declared = declared.or_else(|| page.meta(&["og:title", "twitter:title"]));
    let heading = main_heading(page, &declared.as_deref().unwrap_or_default().to_lowercase());
    let title = declared.or_else(|| Some(visible_line(document, heading?, LONGEST_HEADING)));
    (title.unwrap_or_default(), heading)
}

/// The `<h1>` that looks most like the page's own, or else an `<h2>` that the title repeats.
fn main_heading(page: &Landmarks, title: &str) -> Option<NodeId> {
    let document = page.document;
    let candidates = |tag| {
        page.all(tag).take(MOST_CANDIDATES).filter_map(|heading| {
            let text = visible_line(document, heading, LONGEST_HEADING).to_lowercase();
            let text = text.trim_end_matches(['¶', '#', ' ']);
            (!text.is_empty()).then(|| (heading, title.starts_with(text), title.contains(text)))
        })
    };
    let is_shown = |&(heading, ..): &(NodeId, bool, bool)| {
        !document.ancestors(heading).chain([heading]).any(|node| is_invisible(document, node))
    };
    let first_level = candidates(Tag::H1).filter(is_shown);
    let best = first_level.min_by_key(|&(heading, leads_title, in_title)| {
        (-place(document, heading) - i32::from(leads_title) - i32::from(in_title), heading)
    });
    best.or_else(|| candidates(Tag::H2).filter(|found| found.1).find(is_shown)).map(|found| found.0)
}

/// Above zero in the page's content, and below zero in the site's frame.
fn place(document: &Document, heading: NodeId) -> i32 {
    let landmark = document.ancestors(heading).filter_map(|node| match document.tag(node) {
        Tag::Main | Tag::Article => Some(1),
        Tag::Nav | Tag::Aside | Tag::Footer | Tag::Dialog => Some(-3),
        Tag::Header => Some(-1),
        _ => None,
    });
    landmark.last().unwrap_or(0)
}
