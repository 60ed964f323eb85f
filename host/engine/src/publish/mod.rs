//! What is made of a page's Markdown on its way out. These are pure functions; hosts keep the state.

pub mod chunks;
pub mod front_matter;
pub mod links;
pub mod paths;
pub mod template;

use pulldown_cmark::{OffsetIter, Options, Parser};

/// Reads back the Markdown that the `page` component wrote.
fn events(markdown: &str) -> OffsetIter<'_> {
    let dialect = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_MATH;
    Parser::new_ext(markdown, dialect).into_offset_iter()
}
