//! `extract` through its public interface.

mod absence;
mod blocks;
mod content;
mod facts;
#[path = "../../../html/tests/support/pages.rs"]
mod pages;
mod records;
mod selectors;

use sitesheaf_page::{Absence, Format, Options, Page, Source, extract};

const ADDRESS: &str = "https://a.test/docs/page";
const PROSE: &str =
    "Barley ripens from the ear down, and is cut once the straw has lost its green.";

fn options() -> Options {
    let (selector, exclude) = (None, Vec::new());
    Options {
        format: Format::Text,
        full_page: false,
        selector,
        exclude,
        metadata: true,
        links: true,
        blocks: true,
    }
}

fn source(body: impl Into<Vec<u8>>) -> Source {
    Source { url: Some(ADDRESS.into()), content_type: None, body: body.into() }
}

fn page(html: &str) -> Page {
    extract(source(html), &options()).unwrap()
}

fn content(html: &str) -> Result<String, Absence> {
    page(html).content
}

#[test]
fn nesting_of_any_depth_keeps_its_text() {
    for opening in ["<div>", "<a href=/><h1>", "<table><td>", "<noscript>", "<ul><li>", "<aside>"] {
        let text = content(&(opening.repeat(5_000) + PROSE)).unwrap();
        assert!(text.contains(PROSE), "{opening}");
    }
}

#[test]
#[ignore = "needs the public test files"]
fn real_pages_have_content_and_their_halves_are_read() {
    let options = Options { format: Format::Markdown, ..options() };
    let (mut count, mut without) = (0, Vec::new());
    for (path, bytes) in pages::all() {
        assert!(extract(source(&bytes[bytes.len() / 3..bytes.len() / 2]), &options).is_ok());
        match extract(source(bytes), &options).unwrap().content {
            Ok(text) => assert!(text.ends_with('\n') && !text.ends_with("\n\n"), "{path:?}"),
            Err(why) => without.push((path, why)),
        }
        count += 1;
    }
    assert!(count > 1300 && without.len() * 50 < count, "{without:?}");
}
