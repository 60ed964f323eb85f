//! An element of the tree, as the `selectors` crate asks about it.

use std::fmt;
use std::iter::successors;
use std::num::NonZeroUsize;
use std::ptr::NonNull;

use selectors::OpaqueElement;
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::context::MatchingContext;
use selectors::matching::ElementSelectorFlags;
use sitesheaf_html::{Document, NodeId, Tag};

use super::dialect::{Css, Never, PseudoClass, Word};

#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub document: &'a Document,
    pub node: NodeId,
}

impl fmt::Debug for Element<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.node.fmt(out)
    }
}

impl Element<'_> {
    /// The first element on the way from `start`.
    fn seek(
        &self,
        start: fn(&Document, NodeId) -> Option<NodeId>,
        step: fn(&Document, NodeId) -> Option<NodeId>,
    ) -> Option<Self> {
        let document = self.document;
        let mut nodes = successors(start(document, self.node), |&node| step(document, node));
        nodes.find(|&node| document.is_element(node)).map(|node| Self { document, node })
    }
}

impl selectors::Element for Element<'_> {
    type Impl = Css;

    /// Only compared and hashed, so the node's number serves as an address.
    fn opaque(&self) -> OpaqueElement {
        OpaqueElement::from_ptr(NonNull::without_provenance(
            NonZeroUsize::MIN.saturating_add(self.node.index()),
        ))
    }

    fn parent_element(&self) -> Option<Self> {
        self.seek(Document::parent, Document::parent)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.seek(Document::previous_sibling, Document::previous_sibling)
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.seek(Document::next_sibling, Document::next_sibling)
    }

    fn first_element_child(&self) -> Option<Self> {
        self.seek(Document::first_child, Document::next_sibling)
    }

    fn has_local_name(&self, name: &Word) -> bool {
        self.document.name(self.node) == name.0
    }

    fn is_same_type(&self, other: &Self) -> bool {
        self.document.name(self.node) == self.document.name(other.node)
    }

    fn attr_matches(
        &self,
        _: &NamespaceConstraint<&Word>,
        name: &Word,
        operation: &AttrSelectorOperation<&Word>,
    ) -> bool {
        self.document.attr(self.node, &name.0).is_some_and(|value| operation.eval_str(&value))
    }

    fn has_id(&self, id: &Word, _: CaseSensitivity) -> bool {
        self.document.attr(self.node, "id").is_some_and(|value| value == id.0)
    }

    fn has_class(&self, class: &Word, _: CaseSensitivity) -> bool {
        let classes = self.document.attr(self.node, "class").unwrap_or_default();
        classes.split_ascii_whitespace().any(|word| word == class.0)
    }

    fn is_empty(&self) -> bool {
        self.document.first_child(self.node).is_none()
    }

    fn is_root(&self) -> bool {
        self.document.parent(self.node) == Some(self.document.root())
    }

    fn is_link(&self) -> bool {
        self.document.tag(self.node) == Tag::A && self.document.has_attr(self.node, "href")
    }

    fn is_html_element_in_html_document(&self) -> bool {
        true
    }

    fn has_namespace(&self, _: &Word) -> bool {
        true
    }

    fn match_non_ts_pseudo_class(
        &self,
        class: &PseudoClass,
        context: &mut MatchingContext<Css>,
    ) -> bool {
        let Self { document, node } = *self;
        let holds_any = |text: &str, all: &[String]| all.iter().any(|part| text.contains(part));
        match class {
            PseudoClass::Run(run) => {
                context.extra_data.as_mut().is_some_and(|runs| runs.holds(run, document, node))
            }
            PseudoClass::Link => self.is_link(),
            PseudoClass::Checked if document.tag(node) == Tag::Option => {
                document.has_attr(node, "selected")
            }
            PseudoClass::Checked => document.has_attr(node, "checked"),
            PseudoClass::Disabled => document.has_attr(node, "disabled"),
            PseudoClass::Contains(parts) => holds_any(&document.text_content(node), parts),
            PseudoClass::ContainsOwn(parts) => {
                document.children(node).any(|child| holds_any(document.text(child), parts))
            }
        }
    }

    fn match_pseudo_element(&self, never: &Never, _: &mut MatchingContext<Css>) -> bool {
        match *never {}
    }

    // The rest serves shadow trees and restyling, which a parsed page does not have.

    fn parent_node_is_shadow_root(&self) -> bool {
        false
    }

    fn containing_shadow_host(&self) -> Option<Self> {
        None
    }

    fn is_pseudo_element(&self) -> bool {
        false
    }

    fn is_html_slot_element(&self) -> bool {
        false
    }

    fn has_custom_state(&self, _: &Word) -> bool {
        false
    }

    fn imported_part(&self, _: &Word) -> Option<Word> {
        None
    }

    fn is_part(&self, _: &Word) -> bool {
        false
    }

    fn apply_selector_flags(&self, _: ElementSelectorFlags) {}

    fn add_element_unique_hashes(&self, _: &mut BloomFilter) -> bool {
        false
    }
}
