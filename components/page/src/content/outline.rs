//! The page's visible blocks and runs of text as flat lists, with how much text lies in them.

use std::iter::successors;
use std::ops::{AddAssign, Range};

use sitesheaf_html::{Document, Edge, NodeId, NodeSet, Tag, scan};
use sitesheaf_markdown::is_invisible;

use super::Choice;
use super::roles::{self, Role};

/// Unlinked text of this many letters in one run reads as a sentence, and not as a label.
const SHORTEST_PROSE: u32 = 50;
/// A page that shows more prose than this has its content in view.
const MOST_PROSE_IN_A_FRAME: u32 = 300;

/// Letters of text, as [`ink`] counts them.
#[derive(Clone, Copy, Default)]
pub(super) struct Amount {
    pub text: u32,
    pub linked: u32,
    /// Unlinked text in sentences, code and table cells.
    pub prose: u32,
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.text += other.text;
        self.linked += other.linked;
        self.prose += other.prose;
    }
}

pub(super) struct Block {
    pub node: NodeId,
    pub tag: Tag,
    pub parent: usize,
    /// The position just past its last descendant.
    pub end: usize,
    /// Its descendants' text included.
    pub amount: Amount,
    pub runs: Range<usize>,
    pub has_image: bool,
}

/// Text with no edge of a block inside it: the unit that is kept or dropped.
#[derive(Default)]
pub(super) struct Run {
    pub block: usize,
    pub amount: Amount,
    pub links: u32,
    pub has_math: bool,
    /// Positions in [`Outline::texts`].
    pub texts: Range<usize>,
}

pub struct Outline<'a> {
    pub(super) document: &'a Document,
    /// In document order, starting with the outermost. No other block is without text.
    pub(super) blocks: Vec<Block>,
    pub(super) runs: Vec<Run>,
    /// The text nodes that are not blank.
    pub(super) texts: Vec<NodeId>,
    /// Images and rules, each with the position of the run that it lies in or before.
    pub(super) pictures: Vec<(NodeId, usize)>,
    /// Clutter that has images and no text, such as a logo or a row of icons.
    pub(super) ornaments: Vec<NodeId>,
    /// The hidden wrappers that were passed over, and those that were measured.
    hidden: Vec<NodeId>,
    unveiled: NodeSet,
}

impl<'a> Outline<'a> {
    /// Measures the body, with any wrappers that hide its content until scripts have run.
    pub fn measure(document: &'a Document, excluded: &NodeSet) -> Self {
        let below = |scope, unveiled| Self::below(document, scope, excluded, unveiled);
        let shown = below(document.body(), NodeSet::default());
        let is_bare = shown.is_bare();
        if !is_bare && shown.has_heading() {
            return shown;
        }
        let lacks_main = shown.blocks.iter().all(|block| block.tag != Tag::Main);
        let is_page = |node| {
            let mut tags = document.descendants(node).map(|inner| document.tag(inner));
            lacks_main && document.parent(node).is_some_and(|it| document.tag(it) == Tag::Main)
                || tags.any(|tag| matches!(tag, Tag::Main | Tag::H1))
        };
        let (mut unveiled, mut found) = (NodeSet::default(), 0);
        for &node in &shown.hidden {
            if roles::of(document, node, Tag::Div) >= Role::Furniture {
                continue;
            }
            let amount = || below(node, NodeSet::default()).blocks[0].amount;
            // A catalogue has little prose, so all the text counts in what is marked as the page.
            let letters = match is_page(node) {
                true => amount().text,
                false if is_bare => amount().prose,
                false => 0,
            };
            found += letters;
            unveiled.extend((letters > 0).then_some(node));
        }
        let Amount { text, linked, .. } = shown.blocks[0].amount;
        let is_content = found > (text - linked).max(2 * MOST_PROSE_IN_A_FRAME);
        if is_content { below(document.body(), unveiled) } else { shown }
    }

    /// Measures what is visible or `unveiled` below `scope`.
    fn below(document: &'a Document, scope: NodeId, excluded: &NodeSet, unveiled: NodeSet) -> Self {
        let room = if scope == document.body() { document.id_limit() / 4 } else { 0 };
        let (blocks, runs) = (Vec::with_capacity(room), Vec::with_capacity(room / 2));
        let (texts, pictures) = (Vec::with_capacity(room), Vec::new());
        let (ornaments, hidden) = (Vec::new(), Vec::new());
        let mut outline =
            Self { document, blocks, runs, texts, pictures, ornaments, hidden, unveiled };
        let mut current = outline.open(scope, 0);
        let mut run = Run::default();
        // The open link, and the open code block or formula, which is never cut up.
        let (mut link, mut whole) = (None, None);
        let mut walk = document.walk(scope);
        walk.next();
        while let Some(edge) = walk.next() {
            match edge {
                Edge::Open(node) => match document.tag(node) {
                    Tag::Text => {
                        let size = ink(document, document.text(node));
                        if size > 0 {
                            run.amount.text += size;
                            run.amount.linked += if link.is_some() { size } else { 0 };
                            outline.texts.push(node);
                        }
                        walk.skip_subtree();
                    }
                    tag @ (Tag::Img | Tag::Hr) => {
                        outline.blocks[current].has_image |= tag == Tag::Img;
                        outline.pictures.push((node, outline.runs.len()));
                        walk.skip_subtree();
                    }
                    _ if document.first_child(node).is_none() || excluded.contains(node) => {
                        walk.skip_subtree()
                    }
                    // These are many, and whether a short one is hidden sways no choice.
                    Tag::Span | Tag::Code
                        if (whole.is_some() || run.amount.text > 0)
                            && holds_a_label(document, node) => {}
                    tag if is_invisible(document, node) && !outline.unveiled.contains(node) => {
                        let is_wrapper = matches!(tag, Tag::Div | Tag::Section | Tag::Article);
                        outline.hidden.extend(is_wrapper.then_some(node));
                        walk.skip_subtree();
                    }
                    _ if whole.is_some() => {}
                    Tag::Math | Tag::Script => (whole, run.has_math) = (Some(node), true),
                    Tag::A if link.is_none() => {
                        let in_heading = outline.blocks[current].tag.heading_level().is_some();
                        // A heading that links to itself is no way out of the page.
                        let leads_away = |(name, target): (&str, &str)| {
                            name == "href" && !(in_heading && target.starts_with('#'))
                        };
                        link = document.raw_attrs(node).any(leads_away).then_some(node);
                        run.links += 1;
                    }
                    tag if tag.is_block()
                        // In the middle of a sentence, these are part of it.
                        || matches!(tag, Tag::Other | Tag::Button)
                            && run.amount.text == 0
                            && outline.blocks[current].tag != Tag::P =>
                    {
                        outline.end_run(&mut run, current, link.is_some());
                        current = outline.open(node, current);
                        whole = (tag == Tag::Pre).then_some(node);
                    }
                    _ => {}
                },
                Edge::Close(node) => {
                    if node == outline.blocks[current].node {
                        outline.end_run(&mut run, current, link.is_some());
                        current = outline.close(current);
                    }
                    link = link.filter(|&open| open != node);
                    whole = whole.filter(|&open| open != node);
                }
            }
        }
        outline
    }

    fn open(&mut self, node: NodeId, parent: usize) -> usize {
        let (tag, runs) = (self.document.tag(node), self.runs.len()..self.runs.len());
        self.blocks.push(Block {
            node,
            tag,
            parent,
            end: 0,
            amount: Amount::default(),
            runs,
            has_image: false,
        });
        self.blocks.len() - 1
    }

    /// Returns the block's parent.
    fn close(&mut self, position: usize) -> usize {
        self.blocks[position].end = self.blocks.len();
        self.blocks[position].runs.end = self.runs.len();
        let Block { node, tag, amount, parent, has_image, .. } = self.blocks[position];
        if position > 0 {
            self.blocks[parent].amount += amount;
            self.blocks[parent].has_image |= has_image;
            if amount.text == 0 {
                let is_masthead = tag == Tag::Header
                    && !matches!(self.blocks[parent].tag, Tag::Article | Tag::Main);
                if has_image
                    && (is_masthead || roles::of(self.document, node, tag) >= Role::Furniture)
                {
                    self.ornaments.push(node);
                }
                self.blocks.truncate(position);
            }
        }
        parent
    }

    #[inline]
    fn end_run(&mut self, run: &mut Run, block: usize, in_link: bool) {
        let Run { mut amount, links, has_math, texts, .. } = std::mem::take(run);
        run.texts.start = self.texts.len();
        if amount.text == 0 {
            return;
        }
        let tag = self.blocks[block].tag;
        // A card may be one link around a heading and a whole paragraph.
        if in_link && tag == Tag::P && amount.text >= SHORTEST_PROSE {
            amount.linked = 0;
        }
        let unlinked = amount.text - amount.linked;
        if unlinked >= SHORTEST_PROSE || matches!(tag, Tag::Pre | Tag::Td) {
            amount.prose = unlinked;
        }
        self.blocks[block].amount += amount;
        self.runs.push(Run {
            block,
            amount,
            links,
            has_math,
            texts: texts.start..self.texts.len(),
        });
    }

    /// The pieces of a run's text.
    pub(super) fn pieces(&self, run: &Run) -> impl DoubleEndedIterator<Item = &'a str> {
        self.texts[run.texts.clone()].iter().map(|&node| self.document.text(node))
    }

    pub(super) fn is_heading(&self, run: &Run) -> bool {
        self.blocks[run.block].tag.heading_level().is_some()
    }

    pub(super) fn children(&self, position: usize) -> impl Iterator<Item = usize> + Clone {
        let within = move |child: usize| (child < self.blocks[position].end).then_some(child);
        successors(within(position + 1), move |&child| within(self.blocks[child].end))
    }

    /// Letters of visible text.
    pub fn text(&self) -> u32 {
        self.blocks[0].amount.text
    }

    /// Whether so little prose shows that the content may be elsewhere.
    pub fn is_bare(&self) -> bool {
        // A heading and a sentence make a page, however short.
        self.prose() <= MOST_PROSE_IN_A_FRAME && !(self.prose() > 0 && self.has_heading())
    }

    fn has_heading(&self) -> bool {
        self.blocks.iter().any(|block| block.tag == Tag::H1)
    }

    fn prose(&self) -> u32 {
        self.blocks[0].amount.prose
    }

    /// Everything that was measured.
    pub fn whole(&self, excluded: NodeSet) -> Choice {
        self.choose(0, excluded)
    }

    /// Chooses a block. The writer would pass over a hidden wrapper, so it is given what is inside.
    pub(super) fn choose(&self, position: usize, dropped: NodeSet) -> Choice {
        let mut opened = NodeSet::default();
        for block in self.blocks[position..self.blocks[position].end].iter().rev() {
            if self.unveiled.contains(block.node) {
                for node in [block.node].into_iter().chain(self.document.ancestors(block.node)) {
                    if opened.contains(node) {
                        break;
                    }
                    opened.insert(node);
                }
            }
        }
        let (mut roots, mut walk) = (Vec::new(), self.document.walk(self.blocks[position].node));
        while let Some(node) = walk.next_node() {
            if dropped.contains(node) || !opened.contains(node) {
                roots.push(node);
                walk.skip_subtree();
            }
        }
        Choice { roots, dropped }
    }
}

fn holds_a_label(document: &Document, node: NodeId) -> bool {
    let is_short_text = |child| (1..SHORTEST_PROSE as usize).contains(&document.text(child).len());
    document.first_child(node) == document.last_child(node)
        && document.children(node).all(is_short_text)
}

/// Characters other than white space. One of Chinese, Japanese or Korean says as much as three.
#[inline(always)]
fn ink(document: &Document, text: &str) -> u32 {
    let (bytes, mut sum) = (document.with_slack(text), 0);
    for at in (0..text.len()).step_by(32) {
        let [plain, high] = scan::masks(bytes, at, |it| [scan::within(it, b'!', 0x7f), it]);
        let own = scan::first(text.len() - at);
        sum += (plain & own).count_ones();
        if high & own != 0 {
            let [leads, dense] = scan::masks(bytes, at, |it| {
                [scan::within(it, 0xC0, 0xFF), scan::within(it, 0xE3, 0xED)]
            });
            sum += (leads & own).count_ones() + 2 * (dense & own).count_ones();
        }
    }
    sum
}
