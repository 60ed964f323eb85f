//! Sitesheaf's HTML parser: bytes to a read-only tree.
//!
//! The tree is the one that the HTML standard gives with scripting off, except that:
//!
//! - comments, the doctype, the text of `<style>` and the children of `<svg>` are left out;
//! - the content of a `<template>` is its children;
//! - a long run of text may be split over adjacent text nodes;
//! - elements nested deeper than [`MAX_DEPTH`] become siblings.
//!
//! ```
//! use sitesheaf_html::{Edge, Tag, parse};
//!
//! let page = parse("<nav>Menu</nav><p class=lead>Fish &amp; chips");
//! let mut text = String::new();
//! let mut walk = page.walk(page.body());
//! while let Some(edge) = walk.next() {
//!     match edge {
//!         Edge::Open(node) if page.tag(node) == Tag::Nav => walk.skip_subtree(),
//!         Edge::Open(node) => text.push_str(page.text(node)),
//!         Edge::Close(_) => {}
//!     }
//! }
//! assert_eq!(text, "Fish & chips");
//! ```

mod entities;
mod node_set;
mod sink;
mod tag;
mod tree;
mod walk;

pub use node_set::NodeSet;
pub use tag::Tag;
pub use tree::{Document, NodeId};
pub use walk::{Edge, Walk};

/// The depth at which nesting is flattened, as in browsers.
pub const MAX_DEPTH: usize = 512;

/// Parses a whole document. An owned `String` becomes the tree's storage without a copy.
pub fn parse(source: impl Into<String>) -> Document {
    use html5ever::tendril::TendrilSink;
    let mut options = html5ever::ParseOpts::default();
    options.tree_builder.scripting_enabled = false;
    html5ever::parse_document(sink::Sink::new(String::new()), options).one(source.into())
}
