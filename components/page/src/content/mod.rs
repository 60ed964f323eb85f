//! Chooses a page's main content.
//!
//! `outline` cuts the page into runs of text, and `survey` sets aside those that the markup calls
//! the site's frame and that have no `excuses`. A `plain` page then comes whole. On others, `model` scores the runs twice:
//! from their `features`, and again with the `context` that the first scores give. `verdict` makes
//! the cut, and `genres`, `manuals` and `guards` mend it. Last, stock `phrases` go. `docs/extraction.md`
//! has the whole picture.

mod context;
mod excuses;
mod features;
mod genres;
mod groups;
mod guards;
mod hashing;
mod hints;
mod kinships;
mod manuals;
mod model;
mod names;
mod outline;
mod phrases;
mod plain;
mod roles;
mod survey;
mod table;
pub mod training;
mod verdict;
mod wording;

pub use model::Model;
pub use outline::Outline;
pub use roles::is_frame;
use sitesheaf_html::{NodeId, NodeSet};

/// What to write: each of `roots` in turn, less the subtrees in `dropped`.
pub struct Choice {
    pub roots: Vec<NodeId>,
    pub dropped: NodeSet,
}
