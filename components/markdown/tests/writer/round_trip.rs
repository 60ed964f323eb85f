//! The examples of the CommonMark and GFM specifications: HTML, to Markdown, to the same HTML.

use pulldown_cmark::Event;
use serde_json::Value;
use sitesheaf_html::{Edge, Tag, parse};
use sitesheaf_markdown::Style;

use crate::{convert, data, parser, render};

/// Examples that come back different, on purpose.
const EXCEPTIONS: &[(&str, &str)] = &[
    ("spec 25", "a no-break space becomes a space"),
    ("spec 79", "empty headings are left out"),
    ("spec 217", "a title that repeats its link's text is left out"),
    ("spec 353", "a no-break space becomes a space"),
    ("spec 484", "a link with no text is left out"),
    ("spec 487", "a link with no text is left out"),
];

/// Drops what renderers are free to differ in: white space between blocks, the order and spelling
/// of attributes, and percent-encoding.
fn normalise(html: &str) -> String {
    let page = parse(format!("<!doctype html><body>{html}"));
    let (mut out, mut in_pre, mut after_block) = (String::new(), false, true);
    for edge in page.walk(page.body()) {
        let (Edge::Open(node) | Edge::Close(node)) = edge;
        let (tag, opens) = (page.tag(node), edge == Edge::Open(node));
        if tag == Tag::Text {
            for c in page.text(node).chars().filter(|_| opens) {
                if in_pre || !c.is_ascii_whitespace() {
                    out.push(c);
                    after_block = false;
                } else if !after_block && !out.ends_with(' ') {
                    out.push(' ');
                }
            }
            continue;
        }
        after_block = tag.is_block() || matches!(tag, Tag::Br | Tag::Input);
        if after_block {
            out.truncate(out.trim_end_matches(' ').len());
        }
        in_pre = if tag == Tag::Pre { opens } else { in_pre };
        if tag == Tag::Tbody && page.children(node).all(|row| !page.is_element(row)) {
            continue;
        }
        let spelled = page.attrs(node).filter(|_| opens).map(|(name, value)| match name {
            "style" => format!("align={}", value.trim_start_matches("text-align: ")),
            "href" | "src" => {
                format!(
                    "{name}={}",
                    percent_encoding::percent_decode_str(&value).decode_utf8_lossy()
                )
            }
            _ => format!("{name}={}", value.split_ascii_whitespace().collect::<Vec<_>>().join(" ")),
        });
        let mut attrs: Vec<_> = spelled.collect();
        attrs.sort();
        out += &format!("<{}{}{}>", if opens { "" } else { "/" }, page.name(node), attrs.join(" "));
    }
    out
}

#[test]
#[ignore = "needs the public test files"]
fn examples_come_back_the_same() {
    let files = [("commonmark", "spec"), ("gfm", "tables"), ("gfm", "other-extensions")];
    let (mut total, mut different, mut report) = (0, Vec::new(), String::new());
    for (set, file) in files {
        let bytes = std::fs::read(data::folder(set).join(format!("{file}.json"))).unwrap();
        for example in serde_json::from_slice::<Vec<Value>>(&bytes).unwrap() {
            let [source, html] = ["markdown", "html"].map(|key| example[key].as_str().unwrap());
            if parser(source).any(|event| matches!(event, Event::Html(_) | Event::InlineHtml(_))) {
                continue;
            }
            total += 1;
            let written = convert(html, Style::Markdown, None);
            if normalise(&render(&written)) != normalise(html) {
                let name = format!("{file} {}", example["example"]);
                report += &format!("{name}: {html:?}\n    {written:?}\n");
                different.push(name);
            }
        }
    }
    println!("{} of {total} differ", different.len());
    let listed: Vec<_> = EXCEPTIONS.iter().map(|(name, _)| *name).collect();
    assert_eq!(different, listed, "\n{report}");
    assert!(total > 600 && different.len() * 100 <= total);
}
