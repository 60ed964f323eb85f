//! Blocks that are marked up like clutter, and are content by what they hold and stand among: a card's
//! header or footer, a dish on a menu, an order form, a manual's section on logging in.

use std::iter::{from_fn, successors};

use sitesheaf_html::Tag;
use sitesheaf_markdown::is_invisible;

use super::outline::{Block, Outline, Run};
use super::roles::{self, Role};
use super::wording::Opening;

pub const MOST_RUNS_IN_A_CARD: usize = 12;
/// A label or a date may come before a title.
const RUNS_TO_A_TITLE: usize = 3;
/// How far a card's header or footer may lie inside it.
const LEVELS_IN_A_CARD: usize = 3;

impl Outline<'_> {
    pub(super) fn is_excused(&self, position: usize, role: Role) -> bool {
        use Tag::*;
        let block = &self.blocks[position];
        let (parent, has_price) = (self.blocks[block.parent].tag, || self.has_price(block));
        match block.tag {
            _ if self.is_row_of_tabs(block) => true,
            Dialog | Search | Button => false,
            Aside => {
                role == Role::Unknown
                    && (self.is_authors_aside(position) || self.dates_an_entry(position))
            }
            Nav => self.answers_a_question(position),
            Td | Th => self.lies_in_a_data_table(position),
            Footer if matches!(parent, Blockquote | Figure) => true,
            H2 | H3 | H4 if self.document.has_class(block.node, "signature") => true,
            Header => self.heads_an_entry(position),
            Form => {
                self.controls(block).next().is_none()
                    || (self.holds(position, Table) || self.is_card(position)) && has_price()
            }
            _ => {
                self.is_named_for_its_text(position)
                    || self.lies_in_a_card(position) && has_price()
                    || self.ends_an_entry(position)
                    || self.has_an_everyday_name(position, role)
                    || role == Role::Furniture && self.opens_with_code(block)
            }
        }
    }

    /// Clutter leads somewhere or asks for something.
    fn only_tells(&self, block: &Block) -> bool {
        2 * block.amount.linked < block.amount.text && self.controls(block).next().is_none()
    }

    fn lies_in(&self, position: usize, tags: &[Tag]) -> bool {
        self.above(position).any(|it| tags.contains(&self.blocks[it].tag))
    }

    /// A remark between paragraphs, or a box of facts.
    fn is_authors_aside(&self, aside: usize) -> bool {
        use Tag::*;
        let block = &self.blocks[aside];
        let beside = || self.neighbours(aside).map(|it| self.blocks[it].tag);
        let is_remark = block.amount.linked == 0
            && beside().filter(|tag| matches!(tag, P | Aside)).count() == 2
            && beside().any(|tag| tag == P)
            && !self.document.classes(block.node).any(|class| class.starts_with("pull"));
        let facts = || {
            let inside = self.blocks[aside..block.end].iter();
            inside.filter(|it| matches!(it.tag, Address | Dl | Table)).map(|it| it.amount.text)
        };
        self.lies_in(aside, &[Main, Article])
            && (is_remark || 2 * facts().map(u64::from).sum::<u64>() > block.amount.text.into())
            && self.only_tells(block)
    }

    /// A function's `signature` is named as a forum post's is.
    fn opens_with_code(&self, block: &Block) -> bool {
        let text = self.texts[self.runs[block.runs.start].texts.start];
        let mut around = self.document.ancestors(text).take_while(|&it| it != block.node);
        around.any(|it| matches!(self.document.tag(it), Tag::Code | Tag::Pre))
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
        if self.title(header).is_none() {
            return self.dates_an_entry(header);
        }
        self.blocks[self.blocks[header].parent].tag == Tag::Article || self.lies_in_a_card(header)
    }

    fn dates_an_entry(&self, position: usize) -> bool {
        let Block { node, parent, tag: own, .. } = self.blocks[position];
        let tag = self.blocks[parent].tag;
        matches!(tag, Tag::Article | Tag::Section)
            && (own == Tag::Header || position == parent + 1)
            && self.document.descendants(node).take(16).any(|it| self.document.tag(it) == Tag::Time)
            && self.neighbours(parent).any(|other| self.blocks[other].tag == tag)
    }

    /// The footer of one card or testimonial among several.
    fn ends_an_entry(&self, position: usize) -> bool {
        let block = &self.blocks[position];
        let form = |at: usize| (self.blocks[at].tag, self.blocks[at].runs.len());
        let is_repeated = |entry: usize| {
            form(entry).1 <= MOST_RUNS_IN_A_CARD
                && self.neighbours(entry).filter(|&it| form(it) == form(entry)).any(|it| {
                    let last = &self.runs[self.blocks[it].runs.end - 1];
                    self.is_footer(last.block) || self.is_footer(self.blocks[last.block].parent)
                })
        };
        // A post's holds counts of likes and ways to reply.
        self.is_footer(position)
            && !roles::is_of_a_post(self.document, block.node)
            && self.above(position).take(LEVELS_IN_A_CARD).any(is_repeated)
            && self.only_tells(block)
    }

    fn is_footer(&self, position: usize) -> bool {
        let Block { node, tag, .. } = self.blocks[position];
        tag == Tag::Footer || roles::is_footer(self.document, node)
    }

    /// A restaurant's `menu`, a bakery's `cookie` or a `popular` plan: it stands among the content, and
    /// is an offer or part of one, or has no links or controls.
    fn has_an_everyday_name(&self, position: usize, role: Role) -> bool {
        let is_named = |at: &usize| roles::is_everyday(self.document, self.blocks[*at].node);
        let is_in_main = |at| role == Role::Furniture && self.lies_in(at, &[Tag::Main]);
        let is_offer = |at: usize| {
            let block = &self.blocks[at];
            2 * block.amount.linked < block.amount.text
                && (self.is_card(at) || is_in_main(at))
                && self.has_price(block)
                && self.controls(block).all(|tag| tag == Tag::Button)
        };
        let block = &self.blocks[position];
        let around = [position].into_iter().chain(self.above(position).take(2));
        is_named(&position)
            && (around.filter(is_named).any(is_offer)
                || is_in_main(position) && block.amount.linked == 0 && self.only_tells(block))
    }

    /// Authors and generators name a section, row or item for what it is about, such as `consent`. Themes
    /// do so for a sidebar too, but that holds no code, and stands beside no other such section.
    fn is_named_for_its_text(&self, position: usize) -> bool {
        let block = &self.blocks[position];
        let form = |at: usize| {
            let Block { node, tag, runs, .. } = &self.blocks[at];
            let level = self.blocks[self.runs[runs.start].block].tag.heading_level()?;
            self.document.has_attr(*node, "id").then_some((*tag, level))
        };
        if roles::without_id(self.document, block.node) >= Role::Furniture {
            return false;
        }
        let is_spelled = self.id_spells_start(block);
        match form(position) {
            _ if matches!(block.tag, Tag::Tr | Tag::Li) && is_spelled && self.only_tells(block) => {
                true
            }
            Some((_, 2..)) if is_spelled && self.holds(position, Tag::Pre) => true,
            Some(own @ (_, 2..)) if self.neighbours(position).any(|it| form(it) == Some(own)) => {
                (is_spelled || self.lies_in(position, &[Tag::Main]))
                    && (self.holds(position, Tag::P)
                        || block.amount.prose > 0
                        || block.amount.linked == 0)
                    && self.only_tells(block)
            }
            _ => false,
        }
    }

    fn id_spells_start(&self, block: &Block) -> bool {
        fn letters(text: &str) -> impl Iterator<Item = char> {
            text.chars().filter(|it| it.is_alphabetic()).map(|it| it.to_ascii_lowercase())
        }
        let mut start = self.pieces(&self.runs[block.runs.start]).flat_map(letters);
        let id = self.document.attr(block.node, "id");
        id.is_some_and(|id| letters(&id).all(|it| start.next() == Some(it)))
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
    pub(super) fn above(&self, position: usize) -> impl Iterator<Item = usize> {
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

    /// What a block shows to fill in or press.
    fn controls(&self, block: &Block) -> impl Iterator<Item = Tag> {
        let (document, mut walk) = (self.document, self.document.walk(block.node));
        from_fn(move || {
            loop {
                let node = walk.next_node()?;
                match document.tag(node) {
                    Tag::Input if document.attr(node, "type").as_deref() == Some("hidden") => {}
                    tag @ (Tag::Input | Tag::Select | Tag::Textarea | Tag::Button) => {
                        return Some(tag);
                    }
                    _ if is_invisible(document, node) => walk.skip_subtree(),
                    _ => {}
                }
            }
        })
    }
}
