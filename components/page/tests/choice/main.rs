//! Choosing the main content, on pages that the model has never seen.

mod corpora;
#[path = "../../../../tests/support/data.rs"]
mod data;
mod plain;
mod scored;
mod sites;

use sitesheaf_page::{Format, Options, Source, extract};

/// Sentences of like meaning. The last has none in any language.
const SENTENCES: [&str; 8] = [
    "Barley ripens from the ear down, and is cut once the straw has lost its green.",
    "Gerste reift von der Ähre abwärts und wird geschnitten, sobald das Stroh nicht mehr grün ist.",
    "Ячмень созревает от колоса вниз, и его жнут, когда солома перестаёт быть зелёной.",
    "ينضج الشعير من السنبلة إلى الأسفل، ويُحصد عندما يفقد القش لونه الأخضر تمامًا.",
    "大麦从穗部向下成熟，等到麦秆褪去绿色之后就可以收割了。",
    "大麦は穂から下へと熟し、わらの緑が抜けたら刈り取ります。",
    "ข้าวบาร์เลย์สุกจากรวงลงมา และเก็บเกี่ยวเมื่อฟางหมดสีเขียวแล้วเท่านั้น",
    "lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor",
];

/// Puts the sentence for each `@`, numbered so that none is a copy.
fn with_sentences(html: &str, sentence: &str) -> String {
    let pieces = html.split_inclusive('@').enumerate();
    pieces.map(|(number, piece)| piece.replace('@', &format!("{number} {sentence}"))).collect()
}

fn markdown(html: &str) -> String {
    written(html, false)
}

fn written(html: &str, full_page: bool) -> String {
    let source = Source {
        url: Some("https://a.test/farm/crops".into()),
        content_type: None,
        body: html.into(),
    };
    let (selector, exclude, format) = (None, Vec::new(), Format::Markdown);
    let [metadata, links, blocks] = [false; 3];
    let options = Options { format, full_page, selector, exclude, metadata, links, blocks };
    extract(source, &options).unwrap().content.unwrap()
}

/// Every `Keep` in the page must be in its Markdown, and no `Drop`.
#[track_caller]
fn assert_chosen(html: &str) {
    let found = markdown(html);
    assert_eq!(found.matches("Keep").count(), html.matches("Keep").count(), "{found}");
    assert!(!found.contains("Drop"), "{found}");
}
