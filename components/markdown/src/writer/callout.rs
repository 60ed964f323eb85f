//! Callouts, and the lines that name what follows them.

use sitesheaf_html::{NodeId, Tag};

use super::{Exit, Step, Writer};
use crate::output::{Container, Mark};
use crate::traits::{self, Traits};
use crate::tree::{elements, near, next_element, short_text};

const LONGEST_LABEL: usize = 20;

impl Writer<'_> {
    /// A line that names what follows it. It is made bold unless it has formatting of its own.
    pub(super) fn title(&mut self, node: NodeId) {
        let document = self.document;
        self.block(node);
        let formats = |below| {
            let tag = document.tag(below);
            tag.heading_level().is_some() || matches!(tag, Tag::Em | Tag::Code | Tag::Pre)
        };
        if self.out.line().is_none() && !document.descendants(node).take(32).any(formats) {
            self.mark(node, Mark::Strong);
        }
    }

    pub(super) fn opens_with_title(&self, node: NodeId) -> bool {
        let document = self.document;
        elements(document, node).next().is_some_and(|first| match document.tag(first) {
            Tag::H3 => document.has_class(first, "title"),
            Tag::Div => {
                document.has_class(first, "label")
                    && next_element(document, first).is_some()
                    && short_text(document, first, LONGEST_LABEL).is_some()
            }
            Tag::Table => {
                document.has_attr(first, "summary")
                    && near(document, first, Tag::Img).is_some()
                    && near(document, first, Tag::Th).is_some()
            }
            _ => false,
        })
    }

    /// Whether an element is the first in a callout, and gives its title.
    pub(super) fn labels_a_callout(&self, node: NodeId) -> bool {
        let document = self.document;
        document.parent(node).is_some_and(|holder| {
            Traits::of(document, holder).has(traits::TITLED_CALLOUT)
                && elements(document, holder).next() == Some(node)
                && self.opens_with_title(holder)
        })
    }

    /// DocBook may set a callout as a table: an icon beside its title and its text.
    pub(super) fn is_in_callout_table(&self, cell: NodeId) -> bool {
        self.document.ancestors(cell).nth(2).is_some_and(|table| self.labels_a_callout(table))
    }

    pub(super) fn callout_cell(&mut self, cell: NodeId) -> Step {
        match self.document.tag(cell) {
            Tag::Th => self.title(cell),
            _ if self.document.has_attr(cell, "rowspan") => return Step::Over,
            _ => self.block(cell),
        }
        Step::Into
    }

    /// A quote. One with no title gets its kind as GitHub spells it, since its colour is lost.
    pub(super) fn callout(&mut self, node: NodeId) {
        let document = self.document;
        self.out.open(Container::Quote);
        self.exits.push((node, Exit::Container));
        let kind = |class: &str| match class.rsplit('-').next()? {
            "note" | "info" => Some("[!NOTE]"),
            "tip" | "hint" => Some("[!TIP]"),
            "important" => Some("[!IMPORTANT]"),
            "warning" => Some("[!WARNING]"),
            "caution" | "danger" => Some("[!CAUTION]"),
            _ => None,
        };
        let is_title = |below| {
            matches!(document.tag(below), Tag::Strong | Tag::Summary)
                || Traits::of(document, below).has(traits::CALLOUT_TITLE)
        };
        let has_words =
            |below| !self.dropped.contains(below) && !document.text(below).trim().is_empty();
        let first = || document.descendants(node).take(16);
        if let Some(kind) = document.classes(node).find_map(kind)
            && self.out.is_markdown()
            && !first().any(is_title)
            && !self.opens_with_title(node)
            && first().any(has_words)
            && elements(document, node)
                .all(|child| document.tag(child) == Tag::Button || self.shown(child).is_some())
        {
            self.out.atom(kind);
            self.out.boundary();
        }
    }
}
