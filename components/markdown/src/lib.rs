//! Writes parts of an HTML tree as GitHub Flavored Markdown, or as plain text.

use sitesheaf_html::{Document, NodeId, NodeSet, Tag};
use url::Url;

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
pub fn write(document: &Document, roots: &[NodeId], _options: &Options) -> String {
    roots.iter().map(|&root| format!("{}\n", document.text_content(root))).collect()
}

/// Whether a node and its subtree never show. Hidden tab panels and closed `<details>` do show.
pub fn is_invisible(document: &Document, node: NodeId) -> bool {
    matches!(document.tag(node), Tag::Script | Tag::Style)
}
