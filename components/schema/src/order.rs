//! A page's nodes numbered in document order, so that a subtree is a range of numbers.
//!
//! This is XPath's view of the tree: attributes are nodes, and adjacent runs of text are one.

use std::borrow::Cow;
use std::iter::successors;
use std::ops::Range;

use sitesheaf_html::{Document, Edge, NodeId, Tag};

/// A node or an attribute. Comparison is by document order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub number: u32,
    /// Counts an element's attributes from 1. It is 0 for the element itself.
    attribute: u32,
}

impl Node {
    pub const ROOT: Self = Self::at(0);

    pub const fn at(number: u32) -> Self {
        Self { number, attribute: 0 }
    }

    pub fn is_attribute(self) -> bool {
        self.attribute > 0
    }
}

struct Entry {
    id: NodeId,
    parent: u32,
    end: u32,
}

pub struct Order<'a> {
    pub document: &'a Document,
    entries: Vec<Entry>,
}

impl<'a> Order<'a> {
    pub fn new(document: &'a Document) -> Self {
        let mut entries = Vec::<Entry>::with_capacity(document.id_limit());
        let is_text = |id| document.tag(id) == Tag::Text;
        let mut open = 0;
        let mut walk = document.walk(document.root());
        while let Some(edge) = walk.next() {
            let next = entries.len() as u32;
            match edge {
                Edge::Open(id) if is_text(id) => {
                    if !document.previous_sibling(id).is_some_and(is_text) {
                        entries.push(Entry { id, parent: open, end: next + 1 });
                    }
                    walk.skip_subtree();
                }
                Edge::Open(id) => {
                    entries.push(Entry { id, parent: open, end: next });
                    open = next;
                }
                Edge::Close(_) => {
                    entries[open as usize].end = next;
                    open = entries[open as usize].parent;
                }
            }
        }
        Self { document, entries }
    }

    /// For an attribute, its element.
    pub fn id(&self, node: Node) -> NodeId {
        self.entries[node.number as usize].id
    }

    pub fn element(&self, node: Node) -> Option<NodeId> {
        Some(self.id(node)).filter(|&id| !node.is_attribute() && self.document.is_element(id))
    }

    pub fn is_text(&self, node: Node) -> bool {
        self.document.tag(self.id(node)) == Tag::Text
    }

    pub fn parent(&self, node: Node) -> Option<Node> {
        if node.is_attribute() {
            return Some(Node::at(node.number));
        }
        (node != Node::ROOT).then(|| Node::at(self.entries[node.number as usize].parent))
    }

    /// From `node` itself up to the root.
    pub fn lineage(&self, node: Node) -> impl Iterator<Item = Node> {
        successors(Some(node), |&below| self.parent(below))
    }

    /// The numbers of the descendants.
    pub fn below(&self, node: Node) -> Range<u32> {
        let start = node.number + 1;
        start..if node.is_attribute() { start } else { self.entries[node.number as usize].end }
    }

    /// Each attribute with its name.
    pub fn attributes(&self, node: Node) -> impl Iterator<Item = (Node, &'a str)> {
        let document = self.document;
        let attributes = self.element(node).into_iter().flat_map(|id| document.raw_attrs(id));
        (1..).zip(attributes).map(move |(attribute, (name, _))| (Node { attribute, ..node }, name))
    }

    fn attribute(&self, node: Node) -> Option<(&'a str, Cow<'a, str>)> {
        self.document.attrs(self.id(node)).nth(node.attribute.checked_sub(1)? as usize)
    }

    pub fn name(&self, node: Node) -> &'a str {
        self.attribute(node).map_or_else(|| self.document.name(self.id(node)), |(name, _)| name)
    }

    /// XPath's string-value.
    pub fn string(&self, node: Node) -> Cow<'a, str> {
        let (document, id) = (self.document, self.id(node));
        if let Some((_, value)) = self.attribute(node) {
            return value;
        } else if !self.is_text(node) {
            return document.text_content(id);
        }
        let siblings = successors(Some(id), |&run| document.next_sibling(run));
        let runs = siblings.take_while(|&run| document.tag(run) == Tag::Text);
        runs.fold(Cow::Borrowed(""), |text, run| text + document.text(run))
    }
}
