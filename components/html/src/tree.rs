//! The tree: one arena of nodes, whose text and attributes are spans of the source.

use std::borrow::Cow;
use std::iter::{from_fn, successors};
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut, Range};

use crate::lexer::normal_name;
use crate::{Tag, Walk, entities};

/// A node of one [`Document`]. Ids follow document order only where the markup is well nested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(NonZeroU32);

impl NodeId {
    pub(crate) const ROOT: Self = Self(NonZeroU32::MIN);

    /// A position below [`Document::id_limit`], for tables with a row for each node.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }
}

/// The name is in lower case. A value in the source still has its character references.
#[derive(Clone, Copy)]
pub(crate) struct Attr {
    pub name: Span,
    pub value: Span,
}

pub(crate) struct Node {
    pub tag: Tag,
    pub parent: Option<NodeId>,
    pub previous: Option<NodeId>,
    pub next: Option<NodeId>,
    pub first: Option<NodeId>,
    pub last: Option<NodeId>,
    /// A text node's text, or the name of a `Tag::Other`.
    pub text: Span,
    /// Positions in `Document::attrs`.
    pub attrs: Span,
}

pub(crate) struct Nodes(Vec<Node>);

impl Index<NodeId> for Nodes {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.0[id.index()]
    }
}

impl IndexMut<NodeId> for Nodes {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.0[id.index()]
    }
}

impl Nodes {
    #[inline(always)]
    fn next_id(&self) -> NodeId {
        NodeId(NonZeroU32::MIN.saturating_add(self.0.len() as u32))
    }

    #[inline(always)]
    pub fn push(&mut self, tag: Tag, text: Span, attrs: Span) -> NodeId {
        let id = self.next_id();
        let [parent, previous, next, first, last] = [None; 5];
        self.0.push(Node { tag, parent, previous, next, first, last, text, attrs });
        id
    }

    /// Adds a new node as the last child of `parent`.
    #[inline(always)]
    pub fn append(&mut self, parent: NodeId, tag: Tag, text: Span, attrs: Span) -> NodeId {
        let (id, [next, first, last]) = (self.next_id(), [None; 3]);
        let previous = self[parent].last.replace(id);
        match previous {
            Some(previous) => self[previous].next = Some(id),
            None => self[parent].first = Some(id),
        }
        self.0.push(Node { tag, parent: Some(parent), previous, next, first, last, text, attrs });
        id
    }

    /// The node that would come just before one inserted at this place.
    pub fn preceding(&self, parent: NodeId, before: Option<NodeId>) -> Option<NodeId> {
        before.map_or(self[parent].last, |next| self[next].previous)
    }

    /// Puts a detached node into `parent`, ahead of `before` or else last.
    #[inline(always)]
    pub fn insert(&mut self, parent: NodeId, before: Option<NodeId>, id: NodeId) {
        let previous = self.preceding(parent, before);
        self[id].parent = Some(parent);
        self.join(parent, previous, Some(id));
        self.join(parent, Some(id), before);
    }

    pub fn detach(&mut self, id: NodeId) {
        if let Some(parent) = self[id].parent.take() {
            self.join(parent, self[id].previous, self[id].next);
        }
    }

    #[inline(always)]
    fn join(&mut self, parent: NodeId, left: Option<NodeId>, right: Option<NodeId>) {
        match left {
            Some(left) => self[left].next = right,
            None => self[parent].first = right,
        }
        match right {
            Some(right) => self[right].previous = left,
            None => self[parent].last = left,
        }
    }
}

/// A parsed page.
pub struct Document {
    pub(crate) nodes: Nodes,
    pub(crate) attrs: Vec<Attr>,
    pub(crate) source: String,
    /// Strings that the source lacks, such as decoded text. Their spans start past its end.
    extra: String,
    pub(crate) templates: Vec<NodeId>,
}

impl Document {
    pub(crate) fn new(source: String) -> Self {
        // Room for a typical page, which saves copying the arenas as they grow.
        let mut nodes = Nodes(Vec::with_capacity(source.len() / 48 + 16));
        nodes.push(Tag::Document, Span::default(), Span::default());
        let attrs = Vec::with_capacity(source.len() / 64);
        let extra = String::with_capacity(source.len() / 16);
        Self { nodes, attrs, extra, source, templates: Vec::new() }
    }

    /// The text that was parsed.
    pub fn source(&self) -> &str {
        &self.source
    }

    #[inline(always)]
    pub(crate) fn str(&self, span: Span) -> &str {
        let bytes = &self.onward(span)[..span.len()];
        debug_assert!(str::from_utf8(bytes).is_ok());
        // SAFETY: a span is a whole stored string, or is cut from the source beside ASCII bytes. To
        // check that would read the source, which is seldom in the cache.
        unsafe { str::from_utf8_unchecked(bytes) }
    }

    #[inline(always)]
    fn onward(&self, span: Span) -> &[u8] {
        match (span.start as usize).checked_sub(self.source.len()) {
            None => &self.source.as_bytes()[span.start as usize..],
            Some(start) => &self.extra.as_bytes()[start..],
        }
    }

    /// `text` and, if it lies in the source, all that follows it. A [`scan`](crate::scan) of a short
    /// text is quickest where it can read past the end, and mask off the excess.
    #[inline(always)]
    pub fn with_slack<'a>(&'a self, text: &'a str) -> &'a [u8] {
        let offset = text.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr());
        let onward = self.source.as_bytes().get(offset..);
        onward.filter(|onward| onward.len() >= text.len()).unwrap_or(text.as_bytes())
    }

    /// Where the next stored string will start.
    pub(crate) fn stored_end(&self) -> usize {
        self.source.len() + self.extra.len()
    }

    pub(crate) fn store(&mut self, text: &str) -> Span {
        let start = self.stored_end();
        self.extra.push_str(text);
        Span::new(start, self.stored_end())
    }

    #[inline(never)]
    pub(crate) fn store_decoded(&mut self, raw: &str) -> Span {
        let start = self.stored_end();
        entities::decode_into(&mut self.extra, raw, false);
        Span::new(start, self.stored_end())
    }

    #[inline(never)]
    pub(crate) fn normalise_names(&mut self, attrs: Span) {
        for index in attrs.range() {
            let name = self.str(self.attrs[index].name);
            if name.bytes().any(|byte| byte.is_ascii_uppercase() || byte == 0) {
                self.attrs[index].name = self.store(&normal_name(name));
            }
        }
    }

    #[inline]
    pub(crate) fn find_attr(&self, attrs: Span, name: &str) -> Option<&Attr> {
        let mut attrs = self.attrs[attrs.range()].iter();
        attrs.find(|attr| attr.name.len() == name.len() && self.str(attr.name) == name)
    }

    pub(crate) fn value(&self, attr: &Attr) -> Cow<'_, str> {
        let raw = self.str(attr.value);
        let is_decoded = attr.value.start as usize >= self.source.len();
        if is_decoded { raw.into() } else { entities::decode_attribute(raw) }
    }

    /// The parent of `<html>`.
    pub fn root(&self) -> NodeId {
        NodeId::ROOT
    }

    /// `<body>`, or the root where the page has frames instead.
    pub fn body(&self) -> NodeId {
        let mut sections = self.children(self.root()).flat_map(|html| self.children(html));
        sections.find(|&node| self.tag(node) == Tag::Body).unwrap_or(self.root())
    }

    /// One more than the highest [`NodeId::index`].
    pub fn id_limit(&self) -> usize {
        self.nodes.0.len()
    }

    /// Each node that was made, with its tag, in the order of the source. It is quicker than a walk, and
    /// also gives nodes that are no longer in the tree, or are below an `<svg>`.
    #[inline]
    pub fn made(&self) -> impl Iterator<Item = (Tag, NodeId)> {
        let id = |index: usize| NodeId(NonZeroU32::MIN.saturating_add(index as u32));
        self.nodes.0.iter().enumerate().map(move |(index, node)| (node.tag, id(index)))
    }

    #[inline]
    pub fn tag(&self, node: NodeId) -> Tag {
        self.nodes[node].tag
    }

    #[inline]
    pub fn is_element(&self, node: NodeId) -> bool {
        !matches!(self.tag(node), Tag::Text | Tag::Document)
    }

    /// An element's name in lower case; empty for other nodes.
    pub fn name(&self, node: NodeId) -> &str {
        match self.tag(node) {
            Tag::Other => self.str(self.nodes[node].text),
            tag => tag.name(),
        }
    }

    /// A text node's decoded text; empty for other nodes.
    #[inline(always)]
    pub fn text(&self, node: NodeId) -> &str {
        if self.tag(node) == Tag::Text { self.str(self.nodes[node].text) } else { "" }
    }

    /// All the text in a subtree, scripts included, with white space as it stands.
    pub fn text_content(&self, node: NodeId) -> Cow<'_, str> {
        let mut content = Cow::Borrowed("");
        self.descendants(node).for_each(|node| content += self.text(node));
        content
    }

    /// The decoded value of the attribute with this lower-case name.
    #[inline]
    pub fn attr(&self, node: NodeId, name: &str) -> Option<Cow<'_, str>> {
        self.find_attr(self.nodes[node].attrs, name).map(|attr| self.value(attr))
    }

    #[inline]
    pub fn has_attr(&self, node: NodeId, name: &str) -> bool {
        self.find_attr(self.nodes[node].attrs, name).is_some()
    }

    /// Lower-case names and decoded values. Of a repeated name, only the first counts.
    pub fn attrs(&self, node: NodeId) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
        let attrs = self.attrs[self.nodes[node].attrs.range()].iter();
        attrs.map(|attr| (self.str(attr.name), self.value(attr)))
    }

    /// Names with values as the page spells them: one cheap pass when looking for keywords.
    #[inline]
    pub fn raw_attrs(&self, node: NodeId) -> impl Iterator<Item = (&str, &str)> {
        let attrs = self.attrs[self.nodes[node].attrs.range()].iter();
        attrs.map(
            #[inline(always)]
            |attr| (self.str(attr.name), self.str(attr.value)),
        )
    }

    /// The words of the `class` attribute, as the page spells them.
    pub fn classes(&self, node: NodeId) -> impl Iterator<Item = &str> {
        let class = self.find_attr(self.nodes[node].attrs, "class");
        class.map_or("", |attr| self.str(attr.value)).split_ascii_whitespace()
    }

    pub fn has_class(&self, node: NodeId, class: &str) -> bool {
        self.classes(node).any(|word| word == class)
    }

    #[inline]
    pub fn parent(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node].parent
    }

    #[inline]
    pub fn first_child(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node].first
    }

    #[inline]
    pub fn last_child(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node].last
    }

    #[inline]
    pub fn next_sibling(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node].next
    }

    #[inline]
    pub fn previous_sibling(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node].previous
    }

    pub fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        successors(self.first_child(node), |&child| self.next_sibling(child))
    }

    /// From the parent up to the root.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        successors(self.parent(node), |&above| self.parent(above))
    }

    /// `node` itself, then everything below it in document order.
    pub fn descendants(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        let mut walk = self.walk(node);
        from_fn(move || walk.next_node())
    }

    /// The open and close edges of `node` and of everything below it.
    pub fn walk(&self, node: NodeId) -> Walk<'_> {
        Walk::new(self, node)
    }
}
