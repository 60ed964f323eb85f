//! Short looks around a node. Each is bounded, since the writer may take one at every element.

use std::borrow::Cow;
use std::iter::successors;

use sitesheaf_html::{Document, NodeId, Tag};

use crate::bytes::is_blank;

/// The trimmed text of a subtree, unless it is longer than `most` bytes or has many nodes.
pub fn short_text(document: &Document, node: NodeId, most: usize) -> Option<Cow<'_, str>> {
    let mut text = Cow::Borrowed("");
    for (count, below) in document.descendants(node).enumerate() {
        let piece = document.text(below).trim();
        if count > 32 || text.len() + piece.len() > most {
            return None;
        } else if text.is_empty() {
            text = Cow::Borrowed(piece);
        } else if !piece.is_empty() {
            text.to_mut().push_str(piece);
        }
    }
    Some(text)
}

/// Whether a subtree's text is short and passes a test.
pub fn text_is(
    document: &Document,
    node: NodeId,
    most: usize,
    test: impl Fn(&str) -> bool,
) -> bool {
    short_text(document, node, most).is_some_and(|text| test(&text))
}

/// The element that follows with only white space between.
pub fn next_element(document: &Document, node: NodeId) -> Option<NodeId> {
    first_element(document, successors(Some(node), |&at| document.next_sibling(at)))
}

pub fn previous_element(document: &Document, node: NodeId) -> Option<NodeId> {
    first_element(document, successors(Some(node), |&at| document.previous_sibling(at)))
}

fn first_element(document: &Document, row: impl Iterator<Item = NodeId>) -> Option<NodeId> {
    let mut near = row.skip(1).take(4);
    near.find(|&node| document.is_element(node) || !is_blank(document.text(node)))
        .filter(|&node| document.is_element(node))
}

pub fn elements(document: &Document, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
    document.children(node).filter(|&child| document.is_element(child))
}

/// The first element with this tag among the first few nodes below.
pub fn near(document: &Document, node: NodeId, tag: Tag) -> Option<NodeId> {
    document.descendants(node).take(16).find(|&below| document.tag(below) == tag)
}

/// An element with no attributes and no content. Scripts fill the ones that have attributes.
pub fn is_bare(document: &Document, node: NodeId) -> bool {
    let is_gap = |child| document.tag(node) == Tag::Blockquote && document.text(child) == "\n";
    document.raw_attrs(node).next().is_none() && document.children(node).all(is_gap)
}

pub fn number(document: &Document, node: NodeId, name: &str) -> Option<u32> {
    document.attr(node, name)?.trim().parse().ok()
}
