//! CSS selectors over the tree, through Servo's `selectors` crate.

use std::fmt;
use std::iter::successors;
use std::num::NonZeroUsize;
use std::ptr::NonNull;

use cssparser::ToCss;
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::context::{
    MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode,
    SelectorCaches,
};
use selectors::matching::{ElementSelectorFlags, matches_selector_list};
use selectors::parser::{self, ParseRelative, SelectorParseErrorKind};
use selectors::{OpaqueElement, SelectorImpl, SelectorList};
use sitesheaf_html::{Document, NodeId, NodeSet, Tag};

/// The crate parses and matches by recursion, once for each bracket and combinator.
const MOST_STEPS: usize = 64;

/// A parsed selector list.
pub struct Selectors(SelectorList<Css>);

impl Selectors {
    pub fn parse(list: &str) -> Result<Self, String> {
        let steps = |selector: &str| selector.matches([' ', '\t', '\n', '>', '+', '~']).count();
        if list.matches('(').count() > MOST_STEPS
            || list.split(',').any(|one| steps(one) > MOST_STEPS)
        {
            return Err(format!(
                "the selector `{list}` has more than {MOST_STEPS} brackets or steps"
            ));
        }
        let mut input = cssparser::Parser::new(list);
        let parsed = SelectorList::parse(&Css, &mut input, ParseRelative::No);
        parsed.map(Self).map_err(|error| {
            use SelectorParseErrorKind::*;
            use cssparser::ParseErrorKind::{Basic, Custom};
            let fault = match error.kind {
                Custom(EmptySelector) => "lacks a name, class or attribute",
                Custom(DanglingCombinator) => "has nothing after a combinator",
                Custom(UnsupportedPseudoClassOrElement) => {
                    "has an unsupported pseudo-class or pseudo-element"
                }
                Custom(ClassNeedsIdent) => "lacks a class name",
                Basic(cssparser::BasicParseErrorKind::EndOfInput) => "ends too early",
                _ => "has an unexpected character",
            };
            format!(
                "the selector `{list}` {fault} near column {}",
                input.current_source_location().column
            )
        })
    }

    /// The matches that lie in no other match and in nothing of `skipped`, in document order.
    pub fn outermost(&self, document: &Document, skipped: &NodeSet) -> Vec<NodeId> {
        let mut caches = SelectorCaches::default();
        let mut context = MatchingContext::new(
            MatchingMode::Normal,
            None,
            &mut caches,
            QuirksMode::NoQuirks,
            NeedsSelectorFlags::No,
            MatchingForInvalidation::No,
        );
        let mut matches = Vec::new();
        let mut walk = document.walk(document.root());
        while let Some(node) = walk.next_node() {
            if skipped.contains(node) {
                walk.skip_subtree();
            } else if document.is_element(node)
                && matches_selector_list(&self.0, Element { document, node }, &mut context)
            {
                matches.push(node);
                walk.skip_subtree();
            }
        }
        matches
    }
}

/// The dialect: structural selectors only, since a fetched page has no state such as `:hover`.
#[derive(Clone, Debug)]
struct Css;

impl SelectorImpl for Css {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Word;
    type Identifier = Word;
    type LocalName = Word;
    type NamespaceUrl = Word;
    type NamespacePrefix = Word;
    type BorrowedNamespaceUrl = Word;
    type BorrowedLocalName = Word;
    type NonTSPseudoClass = Never;
    type PseudoElement = Never;
}

impl parser::Parser<'_> for Css {
    type Impl = Self;
    type Error = SelectorParseErrorKind;

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    /// A mistake inside `:is()` is reported, where a browser would ignore it.
    fn allow_forgiving_selectors(&self) -> bool {
        false
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
struct Word(String);

impl From<&str> for Word {
    fn from(word: &str) -> Self {
        Self(word.into())
    }
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl ToCss for Word {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// Only Bloom filters read the hash, and none is in use.
impl precomputed_hash::PrecomputedHash for Word {
    fn precomputed_hash(&self) -> u32 {
        0
    }
}

#[derive(Clone, PartialEq, Eq)]
enum Never {}

impl ToCss for Never {
    fn to_css<W: fmt::Write>(&self, _: &mut W) -> fmt::Result {
        match *self {}
    }
}

impl parser::PseudoElement for Never {}

impl parser::NonTSPseudoClass for Never {
    fn is_active_or_hover(&self) -> bool {
        match *self {}
    }

    fn is_user_action_state(&self) -> bool {
        match *self {}
    }
}

#[derive(Clone, Copy)]
struct Element<'a> {
    document: &'a Document,
    node: NodeId,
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

    fn match_non_ts_pseudo_class(&self, never: &Never, _: &mut MatchingContext<Css>) -> bool {
        match *never {}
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
