//! Writes parts of an HTML tree as GitHub Flavored Markdown, or as plain text.
//!
//! `writer` walks the tree and knows HTML; `output` holds the buffer and knows Markdown.

mod bytes;
mod classes;
mod join;
mod math;
mod output;
mod traits;
mod tree;
mod visibility;
mod writer;

use sitesheaf_html::{Document, NodeId, NodeSet};
use url::Url;

pub use join::Joiner;
pub use output::{Block, Shape};
pub use visibility::is_invisible;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Markdown,
    /// Visible text, with a blank line between blocks.
    Text,
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub style: Style,
    /// What links resolve against. Without it they stay as the page has them.
    pub base: Option<&'a Url>,
    /// Subtrees to leave out.
    pub dropped: &'a NodeSet,
}

/// Writes each root in turn. The result ends with one newline, or is empty.
pub fn write(document: &Document, roots: &[NodeId], options: &Options) -> String {
    write_blocks(document, roots, options).0
}

/// As [`write`], with the top-level blocks that tile the result.
pub fn write_blocks(
    document: &Document,
    roots: &[NodeId],
    options: &Options,
) -> (String, Vec<Block>) {
    writer::Writer::new(document, roots, options).write()
}
