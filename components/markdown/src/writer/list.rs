//! Lists and their items.

use sitesheaf_html::{NodeId, Tag};

use super::{Exit, Writer};
use crate::output::Container;
use crate::traits::{self, Traits};
use crate::tree::{next_element, number};

/// An item's number may have nine digits.
const LAST_NUMBER: u32 = 999_999_999;

struct List {
    number: Option<u32>,
    reversed: bool,
    sign: u8,
    tight: bool,
    start: (usize, usize),
    /// Its items are sections, and get no bullets.
    is_layout: bool,
}

#[derive(Default)]
pub struct Lists {
    open: Vec<List>,
    /// Where the last list ended, and its sign. Only another sign starts a new list just there.
    ended: Option<((usize, usize), u8)>,
}

impl Writer<'_> {
    pub(super) fn open_list(&mut self, node: NodeId, traits: Traits) {
        let document = self.document;
        self.out.boundary();
        let start = self.out.place();
        let ordered = document.tag(node) == Tag::Ol;
        let items = || document.children(node).filter(|&child| document.tag(child) == Tag::Li);
        let reversed = ordered && document.has_attr(node, "reversed");
        let first = || if reversed { items().count() as u32 } else { 1 };
        let number = ordered.then(|| number(document, node, "start").unwrap_or_else(first));
        let [usual, other] = if ordered { *b".)" } else { *b"-+" };
        // Site builders cut one list of bullets into many, and leave attributes on each.
        let is_piece = || {
            !ordered
                && document
                    .descendants(node)
                    .take(3)
                    .any(|n| document.has_attr(n, "class") || document.has_attr(n, "style"))
        };
        let sign =
            if self.lists.ended == Some((start, usual)) && !is_piece() { other } else { usual };
        let mut blocks = items().flat_map(|item| document.children(item));
        let tight = !self.out.is_markdown()
            || document.has_class(node, "simple")
            || !blocks.any(|block| document.tag(block) == Tag::P);
        let is_part = |below| {
            document.tag(below).heading_level().is_some() || document.tag(below) == Tag::Pre
        };
        let is_layout =
            traits.has(traits::LAYOUT) && document.descendants(node).take(32).any(is_part);
        self.lists.open.push(List { number, reversed, sign, tight, start, is_layout });
        self.exits.push((node, Exit::List));
    }

    pub(super) fn close_list(&mut self) {
        self.out.boundary();
        let place = self.out.place();
        if let Some(list) = self.lists.open.pop().filter(|list| list.start != place) {
            self.lists.ended = Some((place, list.sign));
        }
    }

    pub(super) fn open_item(&mut self, node: NodeId) {
        if self.lists.open.last().is_some_and(|list| list.is_layout) {
            return self.block(node);
        }
        self.out.boundary();
        let mut item = (None, b'-', true, false);
        if let Some(list) = self.lists.open.last_mut() {
            let own = list.number.map(|next| number(self.document, node, "value").unwrap_or(next));
            let own = own.map(|own| own.min(LAST_NUMBER));
            list.number =
                own.map(|own| if list.reversed { own.saturating_sub(1) } else { own + 1 });
            item = (own, list.sign, list.tight, list.start == self.out.place());
        }
        let (number, sign, tight, first) = item;
        self.contain(node, Container::Item { number, sign, tight, first, task: None }, Exit::Item);
        // Confluence's tasks.
        if self.document.has_attr(node, "data-inline-task-id") {
            self.out.check_box(self.document.has_class(node, "checked"));
        }
    }

    /// For an item that is written as something else. The next one starts a list afresh.
    pub(super) fn skip_item_number(&mut self) {
        if let Some(list) = self.lists.open.last_mut() {
            list.number = list.number.map(|number| number.saturating_add(1));
            list.tight = false;
        }
    }

    pub(super) fn close_item(&mut self, node: NodeId, is_root: bool) {
        // A list put straight inside another shows as part of the item before it.
        let is_list = |&next: &NodeId| matches!(self.document.tag(next), Tag::Ul | Tag::Ol);
        let is_last_exit = self.exits.last().is_none_or(|(owner, _)| *owner != node);
        match next_element(self.document, node).filter(is_list) {
            Some(list) if !is_root && is_last_exit => self.exits.push((list, Exit::Container)),
            _ => {
                self.out.close();
                self.lists.ended = None;
            }
        }
    }
}
