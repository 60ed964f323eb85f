//! Notes where each top-level block of the output ends, and what it came from.

use sitesheaf_html::NodeId;

use super::{Container, Line, Output};

/// A top-level block, with the blank line after it.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// Where the next block starts, in bytes.
    pub end: usize,
    pub shape: Shape,
    /// It is or holds a code block, a formula, a table or a footnote.
    pub has_data: bool,
    /// The element of a quote or of a list's first item, or else the first node that was written.
    pub source: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Heading(u8),
    /// With its bullet, or what follows its numbers.
    List(u8),
    Quote,
    Other,
}

impl Output {
    /// Names the node that is being written. A container's node stands until the container closes.
    #[inline]
    pub fn set_source(&mut self, node: NodeId) {
        if self.containers.is_empty() {
            self.source = node;
        }
    }

    /// For a block outside any written container, once its blank line is there.
    pub(super) fn note_block(&mut self) {
        let shape = match (self.containers.first(), self.line) {
            (Some((Container::Item { sign, .. }, _)), _) => Shape::List(*sign),
            (Some(_), _) => Shape::Quote,
            (None, Some(Line::Heading(level))) => Shape::Heading(level),
            (None, _) => Shape::Other,
        };
        if let Some(last) = self.blocks.last_mut() {
            if matches!(shape, Shape::List(_)) && last.shape == shape {
                return;
            }
            last.end = self.out.len();
        }
        self.blocks.push(Block { end: 0, shape, has_data: false, source: self.source });
    }

    pub(super) fn note_data(&mut self) {
        if let Some(block) = self.blocks.last_mut() {
            block.has_data = true;
        }
    }
}
