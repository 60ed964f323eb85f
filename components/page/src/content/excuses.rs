//! Blocks that are marked up like clutter, and are content by what they hold and stand among: a card's
//! header or footer, a dish on a menu, an order form, a manual's section on logging in.

use std::iter::successors;

use sitesheaf_html::Tag;
use sitesheaf_markdown::is_invisible;

use super::outline::{Block, Outline};
use super::roles;
use super::wording::Opening;

const MOST_RUNS_IN_A_CARD: usize = 12;
/// A label or a date may come before a title.
const RUNS_TO_A_TITLE: usize = 3;
/// How far a card's header or footer may lie inside it.
const LEVELS_IN_A_CARD: usize = 3;

impl Outline<'_> {
    pub(super) fn is_excused(&self, position: usize) -> bool {
        let block = &self.blocks[position];
        let own_excuse = match block.tag {
            _ if self.is_for_tabs(block) => true,
            Tag::Nav | Tag::Dialog | Tag::Search | Tag::Aside | Tag::Button => return false,
            Tag::Header if self.title(position).is_some() => {
                self.blocks[block.parent].tag == Tag::Article || self.lies_in_a_card(position)
            }
            Tag::Form => {
                !self.has_controls(block)
                    || self.holds(position, Tag::Table) && self.has_price(block)
            }
            _ => self.is_named_for_its_title(position),
        };
        let holds_offers = || {
            self.children(position).take(2).any(|child| self.is_offer(child))
                && self.above(position).any(|it| self.blocks[it].tag == Tag::Main)
        };
        own_excuse
            || self.is_offer(position)
            || holds_offers()
            || self.lies_in_a_card(position) && self.has_price(block)
    }

    /// A card with a price. Those that only point to other pages are mostly links.
    fn is_offer(&self, position: usize) -> bool {
        let block = &self.blocks[position];
        2 * block.amount.linked < block.amount.text
            && self.is_card(position)
            && self.has_price(block)
    }

    /// Tabs are often marked up as a menu, and their labels are the panels' headings.
    fn is_for_tabs(&self, block: &Block) -> bool {
        let mut first = self.document.descendants(block.node).take(3);
        block.runs.len() <= MOST_RUNS_IN_A_CARD && first.any(|it| roles::is_tab(self.document, it))
    }

    /// Generators make a section's id of its heading. So do themes for a sidebar or comments, but those
    /// hold no code, and stand beside no other such section.
    fn is_named_for_its_title(&self, position: usize) -> bool {
        self.slug_level(position).is_some_and(|level| {
            self.holds(position, Tag::Pre) && level > 1
                || self.neighbours(position).any(|other| self.slug_level(other) == Some(level))
        })
    }

    /// The level of the heading that a block opens with, if the block's id spells it.
    fn slug_level(&self, position: usize) -> Option<u8> {
        fn letters(text: &str) -> impl Iterator<Item = char> {
            text.chars().filter(|it| it.is_alphabetic()).map(|it| it.to_ascii_lowercase())
        }
        let block = &self.blocks[position];
        let first = &self.runs[block.runs.start];
        let level = self.blocks[first.block].tag.heading_level()?;
        let id = self.document.attr(block.node, "id")?;
        letters(&id).eq(self.pieces(first).flat_map(letters)).then_some(level)
    }

    /// The level of a heading near a block's start.
    fn title(&self, position: usize) -> Option<u8> {
        let mut first = self.runs[self.blocks[position].runs.clone()].iter().take(RUNS_TO_A_TITLE);
        first.find_map(|run| self.blocks[run.block].tag.heading_level())
    }

    /// A short block with a title, next to another like it.
    fn is_card(&self, position: usize) -> bool {
        let form = |at: usize| {
            let Block { tag, runs, .. } = &self.blocks[at];
            let is_short = (2..=MOST_RUNS_IN_A_CARD).contains(&runs.len());
            is_short.then(|| Some((*tag, self.title(at)?))).flatten()
        };
        form(position).is_some_and(|own| self.neighbours(position).any(|it| form(it) == Some(own)))
    }

    fn lies_in_a_card(&self, position: usize) -> bool {
        self.above(position).take(LEVELS_IN_A_CARD).any(|it| self.is_card(it))
    }

    /// A block's ancestors, less the outermost.
    fn above(&self, position: usize) -> impl Iterator<Item = usize> {
        let parent = |&at: &usize| Some(self.blocks[at].parent).filter(|&it| it > 0);
        successors(parent(&position), parent)
    }

    /// The siblings just before and after a block.
    fn neighbours(&self, position: usize) -> impl Iterator<Item = usize> {
        let Block { parent, end, .. } = self.blocks[position];
        let earlier = [position - 1].into_iter().chain(self.above(position - 1));
        let before = earlier.take_while(move |&it| it > parent).last();
        before.into_iter().chain(Some(end).filter(|&it| it < self.blocks[parent].end))
    }

    fn holds(&self, position: usize, tag: Tag) -> bool {
        self.blocks[position..self.blocks[position].end].iter().any(|inner| inner.tag == tag)
    }

    fn has_price(&self, block: &Block) -> bool {
        let mut runs = self.runs[block.runs.clone()].iter().take(MOST_RUNS_IN_A_CARD);
        runs.any(|run| Opening::of(self.pieces(run)).has_price())
    }

    /// Whether a form shows anything to fill in or press.
    fn has_controls(&self, form: &Block) -> bool {
        let (document, mut walk) = (self.document, self.document.walk(form.node));
        while let Some(node) = walk.next_node() {
            match document.tag(node) {
                Tag::Input if document.attr(node, "type").as_deref() == Some("hidden") => {}
                Tag::Input | Tag::Select | Tag::Textarea | Tag::Button => return true,
                _ if is_invisible(document, node) => walk.skip_subtree(),
                _ => {}
            }
        }
        false
    }
}
