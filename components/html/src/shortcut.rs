//! Builds plain, well-nested markup directly, which is most of a page, at a fraction of the tree
//! builder's cost.
//!
//! Once the builder has put text into an ordinary element, it is known to be following the rules
//! for the body with nothing to reopen. From there the tags below only push and pop. At the first
//! token that could do more, the elements still open are announced to the builder, which goes on.

use crate::tree::Span;
use crate::{Document, NodeId, Tag};

/// Deeper markup is left to the builder, where the limits apply.
const DEEPEST: usize = 96;

enum Kind {
    Inline,
    Void,
    /// Closes an open `<p>`.
    Block,
    /// Can affect an open element of its own name. Each has its bit in `Open::around`.
    Unnested(u16),
}

const IN_PARAGRAPH: u16 = 1;

#[inline]
fn kind(tag: Tag) -> Option<Kind> {
    use Tag::*;
    Some(match tag {
        Span | Label | Picture | Time | Abbr | Cite | Sub | Sup | Kbd | Mark => Kind::Inline,
        Img | Br | Source | Wbr => Kind::Void,
        Div | P | Pre | Ul | Ol | Li | Section | Article | Aside | Nav | Header | Footer | Main
        | Figure | Figcaption | Blockquote | Details | Summary | H1 | H2 | H3 | H4 | H5 | H6 => {
            Kind::Block
        }
        A => Kind::Unnested(2),
        B => Kind::Unnested(4),
        I => Kind::Unnested(8),
        Em => Kind::Unnested(16),
        Strong => Kind::Unnested(32),
        Code => Kind::Unnested(64),
        Small => Kind::Unnested(128),
        Button => Kind::Unnested(256),
        _ => return None,
    })
}

fn bit(tag: Tag) -> u16 {
    match kind(tag) {
        Some(Kind::Unnested(bit)) => bit,
        _ if tag == Tag::P => IN_PARAGRAPH,
        _ => 0,
    }
}

#[derive(Clone, Copy)]
struct Open {
    node: NodeId,
    tag: Tag,
    /// The bits of this element and its ancestors.
    around: u16,
}

#[derive(Default)]
pub(crate) struct Shortcut {
    /// The builder's current element, then those opened since. Empty while the builder is in charge.
    open: Vec<Open>,
    /// Until text has ruled out a `<frameset>`, the builder must see every token that might.
    has_seen_text: bool,
}

impl Shortcut {
    /// Takes over, if it can, at the builder's current element, with nothing left to reopen.
    pub fn begin(&mut self, document: &Document, node: NodeId, is_blank: bool) {
        let tag = document.tag(node);
        if kind(tag).is_none() && !matches!(tag, Tag::Body | Tag::Td) {
            return;
        }
        self.has_seen_text |= !is_blank;
        let mut ancestors = document.ancestors(node);
        let near = ancestors.by_ref().take(DEEPEST);
        let around = near.fold(bit(tag), |around, above| around | bit(document.tag(above)));
        if self.has_seen_text && ancestors.next().is_none() {
            self.open.push(Open { node, tag, around });
        }
    }

    /// Where text goes, while the shortcut is in charge.
    #[inline]
    pub fn current(&self) -> Option<NodeId> {
        self.open.last().map(|open| open.node)
    }

    /// Whether the start tag was dealt with.
    #[inline]
    pub fn open(&mut self, document: &mut Document, tag: Tag, attrs: Span) -> bool {
        let (Some(&parent), Some(kind)) = (self.open.last(), kind(tag)) else { return false };
        let closes_something = match kind {
            Kind::Inline | Kind::Void => false,
            Kind::Unnested(bit) => parent.around & bit != 0,
            Kind::Block => {
                parent.around & IN_PARAGRAPH != 0
                    || tag == Tag::Li && !matches!(parent.tag, Tag::Ul | Tag::Ol)
                    || tag.heading_level().is_some() && parent.tag.heading_level().is_some()
            }
        };
        if closes_something || self.open.len() > DEEPEST {
            return false;
        }
        let node = document.nodes.append(parent.node, tag, Span::default(), attrs);
        if !matches!(kind, Kind::Void) {
            self.open.push(Open { node, tag, around: parent.around | bit(tag) });
        }
        true
    }

    /// Whether the end tag was dealt with.
    #[inline]
    pub fn close(&mut self, tag: Tag) -> bool {
        self.open.len() > 1 && self.open.pop_if(|open| open.tag == tag).is_some()
    }

    /// Whether `tag` simply closes the builder's current element, leaving nothing to reopen.
    pub fn outlasts(&self, tag: Tag) -> bool {
        matches!(self.open[..], [only] if only.tag == tag) && kind(tag).is_some()
    }

    /// Gives up control, and yields the elements that the builder has yet to hear of.
    pub fn end(&mut self) -> impl Iterator<Item = (NodeId, Tag)> {
        self.open.drain(..).skip(1).map(|open| (open.node, open.tag))
    }
}
