//! The blocks that a host learns a site's template from.

use sitesheaf_page::{Block, Format, Options, Role, extract};

use crate::{PROSE, options, source};

/// Each block with its Markdown.
fn blocks(html: &str) -> Vec<(String, Block)> {
    let options = Options { format: Format::Markdown, selector: Some("body".into()), ..options() };
    let page = extract(source(html), &options).unwrap();
    let (markdown, mut start) = (page.content.unwrap(), 0);
    assert_eq!(page.blocks.last().unwrap().end as usize, markdown.len());
    let cut = |block: Block| {
        let end = block.end as usize;
        (markdown[std::mem::replace(&mut start, end)..end].trim_end().into(), block)
    };
    page.blocks.into_iter().map(cut).collect()
}

fn roles(html: &str) -> Vec<Role> {
    blocks(html).iter().map(|(_, block)| block.role).collect()
}

fn hashes(html: &str, words: &str) -> (u64, u64) {
    let (_, block) = blocks(html).into_iter().find(|(text, _)| text.contains(words)).unwrap();
    (block.from_start, block.from_end)
}

#[test]
fn only_markdown_has_blocks_and_only_when_asked() {
    let markdown = Options { format: Format::Markdown, blocks: false, ..options() };
    for options in [options(), markdown] {
        assert_eq!(extract(source(PROSE), &options).unwrap().blocks, []);
    }
}

#[test]
fn hashes_are_the_same_in_every_release() {
    assert_eq!(
        hashes("<main><div class=box><p>Same words", "Same"),
        (957441155678446754, 7564546035840835544)
    );
}

#[test]
fn a_box_has_the_same_hashes_on_every_page() {
    let page = |number: usize, subject: &str| {
        let text = format!("<p>{PROSE}</p>").repeat(number);
        format!(
            "<body class={subject}><div id={subject} class='entry post-{number} category-{subject}'>\
             {text}{}<div class=edit><p><a href='/edit/{subject}_(a)'>Edit this page</a></div>{text}",
            "<section>".repeat(number)
        )
    };
    assert_eq!(hashes(&page(1, "oats"), "Edit"), hashes(&page(3, "rye"), "Edit"));
}

#[test]
fn words_pictures_places_and_positions_change_the_hashes() {
    let first = hashes("<div class=a><p>One<p>Same<p>Two", "Same");
    let later = hashes("<div class=a><p>One<p>Two<p>Same<p>Three", "Same");
    assert!(first.0 != later.0 && first.1 == later.1 && first.0 != first.1);
    assert_ne!(first.0, hashes("<div class=b><p>One<p>Same<p>Two", "Same").0);
    assert_ne!(first.0, hashes("<div class=a><p>One<p>Same too<p>Two", "Same").0);
    let picture =
        |link, file| hashes(&format!("<a href={link}><img src={file} alt=Map></a>"), "Map");
    assert_eq!(picture("/a", "a.png"), picture("/b", "a.png"));
    assert_ne!(picture("/a", "a.png"), picture("/a", "b.png"));
}

#[test]
fn prices_stock_warnings_and_data_are_kept() {
    #[rustfmt::skip]
    let kept = [
        "$5", "From 19,99 € a month", "CHF 12.–", "1 299,- kr", "1,200円", "₹ 450", "Rs. 450", "30 zł",
        "<b>£</b>4", "<sup>$</sup>9", "Costs 12 USD", "In stock", "Only 3 left", "Sold out", "Auf Lager",
        "Availability: two to three weeks from your order", "Currently unavailable", "В наличии",
        "在庫あり", "Warning: hot surface", "<b>CAUTION</b> Sharp edges", "⚠️ Do not swallow",
        "Achtung! Heiß", "警告：高温", "Внимание! Горячо", "Read this. DANGER of shock",
        "<div class='admonition warning'><p>Hot</div>", "<div class=alert-danger><div class=b>Hot",
        "<pre>ls</pre>", "<ul><li>Run<pre>ls</pre></ul>", "<p>\\[x^2\\]", "<table><tr><th>a<tr><td>b",
    ];
    let late = ["it costs 4 €", "it is out of stock", "WARNING it is hot", "⚠ hot"];
    let late = late.map(|words| format!("{PROSE} {PROSE} {words}"));
    for html in kept.into_iter().chain(late.iter().map(String::as_str)) {
        assert_eq!(roles(html), [Role::Kept], "{html}");
    }
    #[rustfmt::skip]
    let plain = [
        "Was this page helpful?", "<b>Was this page helpful?</b>", "Status: all 12 systems working",
        "This guide is also available in French.", "Our Stockholm office is closed on 6 June.",
        "Thank you for your attention to this notice.", "<div class='alert alert-info'>We have moved.",
        "<a href=/in-stock/$5>Edit this page</a>", "© 2024 Example", "<ul><li>Share<li>Print</ul>",
    ];
    for html in plain {
        assert_eq!(roles(html), [Role::Plain], "{html}");
    }
}

#[test]
fn prices_and_stock_lines_stay_in_other_scripts() {
    for line in [
        "١٩٩ ر.س",
        "۱۹۹٬۰۰۰ تومان",
        "199 ש\"ח",
        "199 บาทต่อชิ้น",
        "₹ १९९",
        "متوفر في المخزون",
        "Còn hàng",
    ] {
        assert_eq!(roles(&format!("<p>{line}")), [Role::Kept], "{line}");
    }
    assert_eq!(roles("<p>الصفحة ٣ من ٩"), [Role::Plain]);
}

#[test]
fn titles_lead_in_and_a_warning_keeps_its_body() {
    use Role::*;
    assert_eq!(
        roles("<h1>A</h1><h2>B</h2><p>Parameters:<dl><dt>c<dd>d"),
        [Kept, LeadIn, LeadIn, LeadIn, Plain]
    );
    assert_eq!(roles("<p>a<p><b>Warning</b><p>Hot.<p>b"), [Plain, Kept, Kept, Plain]);
    assert_eq!(
        roles("<h2>Caution</h2><p>Hot.<p>Sharp.<h2>Next</h2>b"),
        [Kept, Kept, Kept, LeadIn, Plain]
    );
    assert_eq!(roles("<div class=x><p>Danger<p>Hot.<p>Sharp.</div>b"), [Kept, Kept, Kept, Plain]);
    assert_eq!(roles("<p>Warning: hot.<p>Was this helpful?"), [Kept, Plain]);
    assert_eq!(roles("<p>a<sup><a href=#n>1</a></sup><ol><li id=n>Note</ol>"), [Plain, Kept]);
    assert_eq!(blocks("<h3>A</h3>")[0].1.level, 3);
}
