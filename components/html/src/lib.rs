//! Sitesheaf's HTML parser: bytes to a read-only tree.
//!
//! The tree is the one that the HTML standard gives with scripting off, except that:
//!
//! - comments, the doctype, the text of `<style>` and the children of `<svg>` are left out;
//! - a `</noscript>` ends an `<iframe>` in which no `<noscript>` began;
//! - the content of a `<template>` is its children;
//! - a long run of text may be split over adjacent text nodes;
//! - elements nested deeper than [`MAX_DEPTH`] become siblings, and input built to make the
//!   parser slow loses some of its elements, but none of its text.
//!
//! `encoding` turns bytes into text, `lexer` cuts that into tokens, and `parser` hands each to
//! `shortcut` or else to html5ever's tree builder, which fills the `tree` through `sink`.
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

#[cfg(test)]
mod differential;
mod doctype;
mod encoding;
mod entities;
mod lexer;
mod limits;
mod memo;
mod nesting;
mod node_set;
mod parser;
pub mod scan;
mod shadow;
mod shortcut;
mod sink;
mod svg;
mod tag;
mod tree;
mod walk;

pub use encoding::{decode, sniff_encoding};
pub use memo::{Reading, recall};
pub use node_set::NodeSet;
pub use parser::{parse, parse_xhtml};
pub use tag::Tag;
pub use tree::{Document, NodeId};
pub use walk::{Edge, Walk};

/// The depth at which nesting is flattened, as in browsers.
pub const MAX_DEPTH: usize = 512;
