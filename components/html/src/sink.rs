//! Carries out the decisions of html5ever's tree builder on the arena.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use html5ever::tendril::StrTendril;
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::{Attribute, ExpandedName, LocalName, Namespace, QualName, local_name, ns};

use crate::tree::{Attr, Span};
use crate::{Document, NodeId, Tag, nesting};

/// Text up to this long is copied to join what follows. Copying any length would be quadratic.
const LONGEST_JOINED_TEXT: usize = 256;
/// Repeated `<html>` and `<body>` tags add attributes up to this many, for the same reason.
const MOST_MERGED_ATTRS: usize = 256;

/// The builder asks for names constantly, so they travel with the id.
#[derive(Clone)]
pub(crate) struct Handle {
    pub id: NodeId,
    pub local: LocalName,
    ns: &'static Namespace,
    holds_html: bool,
}

static HTML: Namespace = ns!(html);
static SVG: Namespace = ns!(svg);
static MATHML: Namespace = ns!(mathml);

pub(crate) struct Sink {
    pub document: RefCell<Document>,
    /// The marks of [`nesting`] that the builder's state adds to those of an element's ancestors.
    pub barred: Cell<u32>,
    /// The start tag being processed and its attributes, which bypass the builder.
    pub pending: Cell<(Tag, Span)>,
    /// The element created last.
    pub newest: Cell<NodeId>,
    /// An element already in the tree, which the builder is about to ask for.
    pub announced: Cell<Option<NodeId>>,
    /// The HTML element to which the builder last appended text or a comment.
    pub text_parent: Cell<Option<NodeId>>,
    /// Elements whose children are removed at the end.
    emptied: RefCell<Vec<NodeId>>,
}

/// An attribute that stands for a whole list. The builder copies it to elements that it reopens.
pub(crate) fn stand_in(attrs: Span) -> Attribute {
    // Eight ASCII bytes fit in a tendril without an allocation.
    let packed = u64::from(attrs.start) << 28 | u64::from(attrs.end);
    let digits: [u8; 8] = std::array::from_fn(|at| (packed >> (7 * at)) as u8 & 0x7f);
    let value = str::from_utf8(&digits).unwrap_or_default().into();
    Attribute { name: QualName::new(None, ns!(), local_name!("")), value }
}

fn stood_for(attr: &Attribute) -> Option<Span> {
    let packed = || attr.value.bytes().rfold(0, |packed, digit| packed << 7 | u64::from(digit));
    let unpack =
        |packed: u64| Span { start: (packed >> 28) as u32, end: packed as u32 & 0xfff_ffff };
    (attr.name.local == local_name!("")).then(packed).map(unpack)
}

impl Sink {
    pub fn new(source: String) -> Self {
        Self {
            barred: Cell::new(0),
            document: RefCell::new(Document::new(source)),
            pending: Cell::new((Tag::Document, Span::default())),
            newest: Cell::new(NodeId::ROOT),
            announced: Cell::new(None),
            text_parent: Cell::new(None),
            emptied: RefCell::default(),
        }
    }

    fn bar(&self, mark: u32) {
        self.barred.update(|barred| barred | mark);
    }

    /// The attributes of a new `tag`: those that bypassed the builder, or else those it passed on.
    fn attrs(&self, document: &mut Document, tag: Tag, passed: &[Attribute]) -> Span {
        if let Some(attrs) = passed.first().and_then(stood_for) {
            return attrs;
        }
        let (pending_tag, pending) = self.pending.get();
        // A formatting element may be an earlier one reopened, and always has a stand-in if need be.
        if pending_tag == tag && !tag.is_formatting() {
            return pending;
        }
        let start = document.attrs.len();
        for attr in passed {
            // In SVG and MathML the builder splits off prefixes and restores capitals.
            let prefix = attr.name.prefix.as_deref().unwrap_or_default();
            let colon = if prefix.is_empty() { "" } else { ":" };
            let name = [prefix, colon, &attr.name.local].concat().to_ascii_lowercase();
            let name = document.store(&name);
            let value = document.store(&attr.value);
            document.attrs.push(Attr { name, value });
        }
        Span::new(start, document.attrs.len())
    }

    fn add_element(&self, name: &LocalName, attrs: &[Attribute]) -> NodeId {
        let document = &mut *self.document.borrow_mut();
        let (pending, _) = self.pending.get();
        let tag = if *name == pending.atom() { pending } else { Tag::from_name(name) };
        let text = if tag == Tag::Other { document.store(name) } else { Span::default() };
        let attrs = self.attrs(document, tag, attrs);
        let id = document.nodes.push(tag, text, attrs);
        if matches!(tag, Tag::Svg | Tag::Style) {
            self.emptied.borrow_mut().push(id);
        }
        id
    }

    #[inline]
    fn insert(&self, parent: NodeId, before: Option<NodeId>, child: NodeOrText<Handle>) {
        match child {
            NodeOrText::AppendText(text) => self.insert_text(parent, before, &text),
            NodeOrText::AppendNode(comment) if comment.id == NodeId::ROOT => {}
            NodeOrText::AppendNode(child) => {
                let nodes = &mut self.document.borrow_mut().nodes;
                nodes.detach(child.id);
                nodes.insert(parent, before, child.id);
            }
        }
    }

    pub fn insert_text(&self, parent: NodeId, before: Option<NodeId>, text: &str) {
        let document = &mut *self.document.borrow_mut();
        let previous = document.nodes.preceding(parent, before);
        if let Some(previous) = previous.filter(|&node| document.tag(node) == Tag::Text) {
            let mut span = document.nodes[previous].text;
            let ends_store = span.start as usize >= document.source.len()
                && span.end as usize == document.stored_end();
            if ends_store || span.len() <= LONGEST_JOINED_TEXT {
                if !ends_store {
                    let earlier = document.str(span).to_owned();
                    span = document.store(&earlier);
                }
                document.nodes[previous].text = Span { end: document.store(text).end, ..span };
                return;
            }
        }
        let span = document.store(text);
        let node = document.nodes.push(Tag::Text, span, Span::default());
        document.nodes.insert(parent, before, node);
    }
}

impl TreeSink for Sink {
    type Handle = Handle;
    type Output = Document;
    type ElemName<'a> = ExpandedName<'a>;

    fn finish(self) -> Document {
        let mut document = self.document.into_inner();
        for node in self.emptied.into_inner() {
            (document.nodes[node].first, document.nodes[node].last) = (None, None);
        }
        document
    }

    fn get_document(&self) -> Handle {
        Handle { id: NodeId::ROOT, local: local_name!(""), ns: &HTML, holds_html: false }
    }

    #[inline]
    fn elem_name<'a>(&'a self, target: &'a Handle) -> ExpandedName<'a> {
        ExpandedName { ns: target.ns, local: &target.local }
    }

    fn create_element(&self, name: QualName, attrs: Vec<Attribute>, flags: ElementFlags) -> Handle {
        let id = self.announced.take().unwrap_or_else(|| self.add_element(&name.local, &attrs));
        self.newest.set(id);
        match name.local {
            local_name!("form") => self.bar(nesting::IN_FORM),
            local_name!("template") => {
                self.bar(nesting::TANGLED);
                self.document.borrow_mut().templates.push(id);
            }
            _ => {}
        }
        let ns = match name.ns {
            ns!(svg) => &SVG,
            ns!(mathml) => &MATHML,
            _ => &HTML,
        };
        Handle {
            id,
            local: name.local,
            ns,
            holds_html: flags.mathml_annotation_xml_integration_point,
        }
    }

    /// Comments are not kept. The root stands for them, since it is never inserted anywhere.
    fn create_comment(&self, _: StrTendril) -> Handle {
        self.get_document()
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> Handle {
        self.get_document()
    }

    fn append(&self, parent: &Handle, child: NodeOrText<Handle>) {
        let is_element = matches!(&child, NodeOrText::AppendNode(node) if node.id != NodeId::ROOT);
        if !is_element && *parent.ns == HTML {
            self.text_parent.set(Some(parent.id));
        }
        self.insert(parent.id, None, child);
    }

    fn append_before_sibling(&self, sibling: &Handle, child: NodeOrText<Handle>) {
        self.append_based_on_parent_node(sibling, &self.get_document(), child);
    }

    fn append_based_on_parent_node(
        &self,
        table: &Handle,
        above: &Handle,
        child: NodeOrText<Handle>,
    ) {
        self.bar(nesting::TANGLED);
        let parent = self.document.borrow().parent(table.id);
        self.insert(parent.unwrap_or(above.id), parent.and(Some(table.id)), child);
    }

    fn add_attrs_if_missing(&self, target: &Handle, attrs: Vec<Attribute>) {
        let document = &mut *self.document.borrow_mut();
        let added = self.attrs(document, document.tag(target.id), &attrs);
        let present = document.nodes[target.id].attrs;
        if added.len() > 0 && present.len() < MOST_MERGED_ATTRS {
            // Lookups find the first of a name, so the present ones win.
            let start = document.attrs.len();
            document.attrs.extend_from_within(present.range());
            document.attrs.extend_from_within(added.range());
            document.nodes[target.id].attrs = Span::new(start, document.attrs.len());
        }
    }

    fn remove_from_parent(&self, target: &Handle) {
        self.document.borrow_mut().nodes.detach(target.id);
    }

    fn reparent_children(&self, from: &Handle, to: &Handle) {
        let nodes = &mut self.document.borrow_mut().nodes;
        while let Some(child) = nodes[from.id].first {
            nodes.detach(child);
            nodes.insert(to.id, None, child);
        }
    }

    fn get_template_contents(&self, template: &Handle) -> Handle {
        template.clone()
    }

    fn same_node(&self, one: &Handle, other: &Handle) -> bool {
        one.id == other.id
    }

    fn is_mathml_annotation_xml_integration_point(&self, handle: &Handle) -> bool {
        handle.holds_html
    }

    fn allow_declarative_shadow_roots(&self, _: &Handle) -> bool {
        false
    }

    fn parse_error(&self, _: Cow<'static, str>) {}

    fn set_quirks_mode(&self, _: QuirksMode) {}

    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
}
