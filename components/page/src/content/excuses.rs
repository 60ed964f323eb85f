//! Blocks that are marked up like clutter, and are content by what they hold and stand among: a card's
//! header or footer, a dish on a menu, an order form, a manual's section on logging in.

use std::iter::successors;

use sitesheaf_html::Tag;
use sitesheaf_markdown::is_invisible;

use super::outline::{Block, Outline, Run};
use super::roles;
use super::wording::Opening;

const MOST_RUNS_IN_A_CARD: usize = 12;
/// A label or a date may come before a title.
const RUNS_TO_A_TITLE: usize = 3;
/// How far a card's header or footer may lie inside it.
const LEVELS_IN_A_CARD: usize = 3;

impl Outline<'_> {
    pub(super) fn is_excused(&self, position: usize) -> bool {
        use Tag::*;
        let block = &self.blocks[position];
        let (parent, has_price) = (self.blocks[block.parent].tag, || self.has_price(block));
        match block.tag {
            _ if self.is_row_of_tabs(block) => true,
            Dialog | Search | Aside | Button => false,
            Nav => self.answers_a_question(position),
            Td | Th => self.lies_in_a_data_table(position),
            Footer if matches!(parent, Blockquote | Figure) => true,
            Header => self.heads_an_entry(position),
            Form => {
                !self.has_controls(block)
                    || (self.holds(position, Table) || self.is_card(position)) && has_price()
            }
            _ => {
                self.is_named_for_its_title(position)
                    || self.lies_in_a_card(position) && has_price()
                    || self.is_food(position)
                    || roles::may_be_food(self.document, block.node)
                        && self.above(position).take(2).any(|it| self.is_food(it))
            }
        }
    }

    /// Tabs are often marked up as a menu, and their labels are the panels' headings.
    fn is_row_of_tabs(&self, block: &Block) -> bool {
        block.runs.len() <= MOST_RUNS_IN_A_CARD
            && self.runs[block.runs.clone()].iter().all(|run| self.is_tab_label(run))
    }

    pub(super) fn is_tab_label(&self, run: &Run) -> bool {
        let mut around = self.document.ancestors(self.texts[run.texts.start]).take(2);
        around.any(|node| roles::is_tab(self.document, node))
    }

    /// Some site builders make each answer of an FAQ a drop-down menu.
    fn answers_a_question(&self, position: usize) -> bool {
        let Block { runs, amount, .. } = &self.blocks[position];
        let before = self.runs[..runs.start].last().and_then(|run| self.pieces(run).next_back());
        2 * amount.linked < amount.text
            && before.is_some_and(|text| text.trim_end().ends_with(['?', '？', '؟']))
    }

    /// There, a class such as `share` or `signature` names a column.
    fn lies_in_a_data_table(&self, cell: usize) -> bool {
        let table = self.above(cell).take(3).find(|&it| self.blocks[it].tag == Tag::Table);
        table.is_some_and(|it| self.blocks[it..].iter().take(5).any(|first| first.tag == Tag::Th))
    }

    /// The title of a post or a card, or the date of one entry among several.
    fn heads_an_entry(&self, header: usize) -> bool {
        let Block { node, parent, .. } = self.blocks[header];
        let tag = self.blocks[parent].tag;
        if self.title(header).is_some() {
            return tag == Tag::Article || self.lies_in_a_card(header);
        }
        matches!(tag, Tag::Article | Tag::Section)
            && self.document.descendants(node).take(16).any(|it| self.document.tag(it) == Tag::Time)
            && self.neighbours(parent).any(|other| self.blocks[other].tag == tag)
    }

    /// A restaurant's menu and a bakery's cookies have prices and few links, and stand among the content.
    fn is_food(&self, position: usize) -> bool {
        let Block { node, amount, .. } = self.blocks[position];
        let in_main = || self.above(position).any(|it| self.blocks[it].tag == Tag::Main);
        2 * amount.linked < amount.text
            && roles::may_be_food(self.document, node)
            && (self.is_card(position) || in_main())
            && self.has_price(&self.blocks[position])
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
        runs.any(|run| Opening::of(self.pieces(run)).may_have_price())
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
