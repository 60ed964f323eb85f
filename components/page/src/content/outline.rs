//! The page's visible blocks as a flat list, with how much text of each sort lies in them.

use std::ops::{AddAssign, SubAssign};

use sitesheaf_html::{Document, Edge, NodeId, NodeSet, Tag};
use sitesheaf_markdown::is_invisible;

use super::Choice;
use super::roles::{self, Role};

/// Unlinked text of this many bytes in one block reads as a sentence, and not as a label.
const SHORTEST_PROSE: u32 = 50;
/// A page that shows more prose than this has its content in view.
const MOST_PROSE_IN_A_FRAME: u32 = 300;

/// Bytes of text, white space aside. Bytes suit all scripts better than words or characters do.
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

impl SubAssign for Amount {
    fn sub_assign(&mut self, other: Self) {
        self.text -= other.text;
        self.linked -= other.linked;
        self.prose -= other.prose;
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
}

pub struct Outline<'a> {
    pub(super) document: &'a Document,
    /// In document order, starting with the outermost. No other block is without text.
    pub(super) blocks: Vec<Block>,
}

impl<'a> Outline<'a> {
    /// Measures the body, or else a wrapper that hides all of it until scripts have run.
    pub fn measure(document: &'a Document, excluded: &NodeSet) -> Self {
        let mut hidden = Vec::new();
        let shown = Self::below(document, document.body(), excluded, &mut hidden);
        if !shown.is_bare() {
            return shown;
        }
        hidden.retain(|&node| roles::of(document, node, Tag::Div) != Role::Furniture);
        let wrappers =
            hidden.into_iter().map(|node| Self::below(document, node, excluded, &mut Vec::new()));
        wrappers
            .max_by_key(Self::prose)
            .filter(|wrapper| {
                wrapper.prose() > 2 * MOST_PROSE_IN_A_FRAME && wrapper.text() > shown.text()
            })
            .unwrap_or(shown)
    }

    /// Measures what is visible below `scope`, and lists the hidden `<div>`s that it passes over.
    fn below(
        document: &'a Document,
        scope: NodeId,
        excluded: &NodeSet,
        hidden: &mut Vec<NodeId>,
    ) -> Self {
        let block =
            |node, tag, parent| Block { node, tag, parent, end: 0, amount: Amount::default() };
        let mut blocks = vec![block(scope, document.tag(scope), 0)];
        // The text that lies directly in each open block.
        let (mut own, mut outer) = (Amount::default(), Vec::new());
        let (mut current, mut link) = (0, None);
        let mut walk = document.walk(scope);
        walk.next();
        while let Some(edge) = walk.next() {
            match edge {
                Edge::Open(node) => match document.tag(node) {
                    Tag::Text => {
                        let size = ink(document.text(node));
                        own.text += size;
                        own.linked += if link.is_some() { size } else { 0 };
                        walk.skip_subtree();
                    }
                    _ if document.first_child(node).is_none() || excluded.contains(node) => {
                        walk.skip_subtree()
                    }
                    // These are many, and whether a short one is hidden sways no choice.
                    Tag::Span | Tag::Code if holds_a_label(document, node) => {}
                    tag if is_invisible(document, node) => {
                        hidden.extend((tag == Tag::Div).then_some(node));
                        walk.skip_subtree();
                    }
                    Tag::A => {
                        let in_heading = blocks[current].tag.heading_level().is_some();
                        // A heading that links to itself is no way out of the page.
                        let leads_away = |(name, target): (&str, &str)| {
                            name == "href" && !(in_heading && target.starts_with('#'))
                        };
                        link = link
                            .or_else(|| document.raw_attrs(node).any(leads_away).then_some(node));
                    }
                    tag if tag.is_block() || matches!(tag, Tag::Other | Tag::Button) => {
                        blocks.push(block(node, tag, current));
                        current = blocks.len() - 1;
                        outer.push(std::mem::take(&mut own));
                    }
                    _ => {}
                },
                Edge::Close(node) if node == blocks[current].node => {
                    let end = blocks.len();
                    let block = &mut blocks[current];
                    // A card may be one link around a heading and a whole paragraph.
                    if link.is_some() && block.tag == Tag::P && own.text >= SHORTEST_PROSE {
                        own.linked = 0;
                    }
                    let unlinked = own.text - own.linked;
                    if unlinked >= SHORTEST_PROSE || matches!(block.tag, Tag::Pre | Tag::Td) {
                        own.prose = unlinked;
                    }
                    block.amount += own;
                    block.end = end;
                    let (amount, parent) = (block.amount, block.parent);
                    let Some(resumed) = outer.pop() else { break };
                    if amount.text == 0 {
                        blocks.truncate(current);
                    }
                    blocks[parent].amount += amount;
                    (own, current) = (resumed, parent);
                }
                Edge::Close(node) => link = link.filter(|&open| open != node),
            }
        }
        Self { document, blocks }
    }

    /// Bytes of visible text.
    pub fn text(&self) -> u32 {
        self.blocks[0].amount.text
    }

    /// Whether so little prose shows that the content may be elsewhere.
    pub fn is_bare(&self) -> bool {
        // A heading and a sentence make a page, however short.
        let is_short_page =
            || self.prose() > 0 && self.blocks.iter().any(|block| block.tag == Tag::H1);
        self.prose() <= MOST_PROSE_IN_A_FRAME && !is_short_page()
    }

    fn prose(&self) -> u32 {
        self.blocks[0].amount.prose
    }

    /// Everything that was measured.
    pub fn whole(&self, excluded: NodeSet) -> Choice {
        Choice { roots: self.roots(0), dropped: excluded }
    }

    /// The nodes to write for a block. The writer would pass over a hidden wrapper itself.
    pub(super) fn roots(&self, position: usize) -> Vec<NodeId> {
        let node = self.blocks[position].node;
        if is_invisible(self.document, node) {
            self.document.children(node).collect()
        } else {
            vec![node]
        }
    }
}

fn holds_a_label(document: &Document, node: NodeId) -> bool {
    let is_short_text = |child| (1..SHORTEST_PROSE as usize).contains(&document.text(child).len());
    document.first_child(node) == document.last_child(node)
        && document.children(node).all(is_short_text)
}

fn ink(text: &str) -> u32 {
    // Counting in bytes lets the compiler use every SIMD lane.
    let count =
        |chunk: &[u8]| chunk.iter().map(|&byte| u8::from(byte > b' ')).fold(0, u8::wrapping_add);
    text.as_bytes().chunks(128).map(|chunk| u32::from(count(chunk))).sum()
}
