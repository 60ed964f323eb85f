//! The writer through its public interface.

mod code;
#[path = "../../../../tests/support/data.rs"]
mod data;
mod generators;
mod growth;
mod join;
mod properties;
mod prose;
mod round_trip;
mod structure;

use pulldown_cmark::Options as Extensions;
use sitesheaf_html::{NodeSet, parse};
use sitesheaf_markdown::{Options, Style, write};

fn convert(html: &str, style: Style, base: Option<&str>) -> String {
    let page = parse(format!("<!doctype html><body>{html}"));
    let base = base.map(|base| base.parse().unwrap());
    let options = Options { style, base: base.as_ref(), dropped: &NodeSet::default() };
    write(&page, &[page.body()], &options)
}

fn markdown(html: &str) -> String {
    convert(html, Style::Markdown, Some("https://a.test/d/p"))
}

/// Each case is HTML and its Markdown, less the final newline. All failures are shown.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(html, expected)| {
        let written = markdown(html);
        (written.strip_suffix('\n') != Some(expected))
            .then(|| format!("{html}\n   wrote {written:?}\n  wanted {expected:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "\n{wrong}");
}

fn parser(markdown: &str) -> pulldown_cmark::Parser<'_> {
    let extensions = Extensions::ENABLE_TABLES
        | Extensions::ENABLE_STRIKETHROUGH
        | Extensions::ENABLE_TASKLISTS
        | Extensions::ENABLE_FOOTNOTES;
    pulldown_cmark::Parser::new_ext(markdown, extensions)
}

fn render(markdown: &str) -> String {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, parser(markdown));
    html
}
