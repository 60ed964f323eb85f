//! Footnotes. A reference becomes `[^1]` only if the note that it names will be written too.

use std::borrow::Cow;
use std::collections::BTreeMap;

use sitesheaf_html::{NodeId, NodeSet, Tag};

use super::{Exit, Writer};
use crate::output::{Container, Mark};
use crate::traits::{self, Traits};
use crate::tree::{near, short_text};

#[derive(Default)]
pub struct Notes<'a> {
    /// Elements that could be notes, by id. Found when the first reference is met.
    candidates: Option<BTreeMap<Cow<'a, str>, NodeId>>,
    numbers: BTreeMap<NodeId, u32>,
    /// Elements with an id that have been entered, and so can no longer become notes.
    passed: NodeSet,
    open: usize,
    /// The place in the output where the latest note began.
    start: Option<(usize, usize)>,
}

impl Notes<'_> {
    pub fn is_open(&self) -> bool {
        self.open > 0
    }
}

impl<'a> Writer<'a> {
    /// Writes a link to `#id` as a reference, if it is one.
    pub(super) fn cite_note(&mut self, link: NodeId, id: &str, traits: Traits) -> bool {
        let document = self.document;
        let raised = traits.has(traits::NOTE)
            || document.parent(link).is_some_and(|parent| document.tag(parent) == Tag::Sup)
            || near(document, link, Tag::Sup).is_some();
        let Some(label) = raised.then(|| short_text(document, link, 12)).flatten() else {
            return false;
        };
        let name = label.trim_matches(['[', ']', '(', ')']);
        let is_label = name.chars().count() == 1 || name.ends_with(|c: char| c.is_ascii_digit());
        if !is_label || self.out.is_inside(Mark::Link) {
            return false;
        }
        match self.number_note(id) {
            Some(number) => self.out.atom(&format!("[^{number}]")),
            // A note's own label, which links back to the text.
            None if self.notes.start == Some(self.out.place()) => {}
            None => self.out.text(&format!("[{name}]")),
        }
        true
    }

    /// Writes a `<sup>` that holds only a reference between brackets, without the brackets.
    pub(super) fn cite_bracketed_note(&mut self, raised: NodeId) -> bool {
        let document = self.document;
        let mut children = document.children(raised);
        let [Some(open), Some(link), Some(close), None] = [(); 4].map(|_| children.next()) else {
            return false;
        };
        let href = document.attr(link, "href").unwrap_or_default();
        [open, close].map(|bracket| document.text(bracket)) == ["[", "]"]
            && href.strip_prefix('#').is_some_and(|id| self.cite_note(link, id, Traits::default()))
    }

    fn number_note(&mut self, id: &str) -> Option<u32> {
        if !self.out.is_markdown() {
            return None;
        }
        if self.notes.candidates.is_none() {
            self.notes.candidates = Some(self.find_notes());
        }
        let Notes { candidates, numbers, passed, .. } = &mut self.notes;
        let note = *candidates.as_ref()?.get(id)?;
        let next = numbers.len() as u32 + 1;
        match passed.contains(note) {
            true => numbers.get(&note).copied(),
            false => Some(*numbers.entry(note).or_insert(next)),
        }
    }

    fn find_notes(&self) -> BTreeMap<Cow<'a, str>, NodeId> {
        let document = self.document;
        let mut found = BTreeMap::new();
        for &root in self.roots {
            let mut walk = document.walk(root);
            while let Some(node) = walk.next_node() {
                // A note is a block, and cannot stand in a line or a cell.
                let tag = document.tag(node);
                let holds_blocks = tag.heading_level().is_none()
                    && !matches!(
                        tag,
                        Tag::Text | Tag::Pre | Tag::Table | Tag::A | Tag::Span | Tag::Code
                    );
                let Some(traits) = holds_blocks.then(|| self.shown(node)).flatten() else {
                    walk.skip_subtree();
                    continue;
                };
                if (tag == Tag::Li || (tag.is_block() && traits.has(traits::NOTE)))
                    && let Some(id) = document.attr(node, "id")
                {
                    found.entry(id).or_insert(node);
                }
            }
        }
        found
    }

    /// For each element with an id: starts its note, if a reference has named it.
    pub(super) fn open_note(&mut self, node: NodeId) -> bool {
        self.notes.passed.insert(node);
        let Some(&number) = self.notes.numbers.get(&node) else { return false };
        self.skip_item_number();
        self.notes.open += 1;
        self.contain(node, Container::Note(number), Exit::Note);
        self.notes.start = Some(self.out.place());
        true
    }

    pub(super) fn close_note(&mut self) {
        self.out.keep_empty();
        self.out.close();
        self.notes.open -= 1;
    }
}
