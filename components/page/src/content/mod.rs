//! Chooses a page's main content.
//!
//! `outline` measures the page's blocks, `roles` reads what the markup calls them, and `rules`
//! decides. Only [`Outline`] and [`Choice`] are seen from outside.

mod outline;
mod roles;
mod rules;

pub use outline::Outline;
use sitesheaf_html::{NodeId, NodeSet};

/// What to write: each of `roots` in turn, less the subtrees in `dropped`.
pub struct Choice {
    pub roots: Vec<NodeId>,
    pub dropped: NodeSet,
}
