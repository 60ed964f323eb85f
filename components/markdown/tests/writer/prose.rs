//! Text, emphasis, links and images.

use sitesheaf_html::{NodeSet, Tag, parse};
use sitesheaf_markdown::{Options, Style, is_invisible, write};

use crate::{check, convert};

#[test]
fn what_only_looks_like_a_control_is_text() {
    check(&[
        ("<h3><button>Copy a file</button></h3>", "### Copy a file"),
        ("<h3>Set-up <button>Copy</button></h3>", "### Set-up"),
        ("<button aria-expanded=false>POST /copy</button>", "POST /copy"),
        ("a<button aria-expanded=false>Copy page</button>", "a"),
        ("<h2 class=ttc>Price</h2><div class=ttc>4 €</div>", "## Price\n\n4 €"),
        ("<div class=fragment><div class=meta>By Ann</div></div>", "By Ann"),
        ("<div class=expand-content hidden>Body</div>", "Body"),
    ]);
    assert!(
        convert("<dl><dt><a href=#xor><code>^</code></a><dd>Xor</dl>", Style::Markdown, None)
            .contains("`^`")
    );
}

#[test]
fn a_counter_gives_the_number_that_it_ends_on() {
    check(&[
        ("<span data-to-value=1250>0</span>+", "1250+"),
        ("<span data-target=#box>0</span> <span data-count=3>7</span>", "0 7"),
    ]);
}

#[test]
fn spans_that_show_apart_stay_apart() {
    check(&[
        ("<span data-as=p>One.</span><span data-as=p>Two.</span>", "One. Two."),
        ("<span class=govuk-visually-hidden>Warning</span>Stop.", "Warning Stop."),
    ]);
}

#[test]
fn backslashes_are_only_where_needed() {
    let plain =
        ["2 * 3 * 4", "a_b_c", "see [1] & [2]", "C:\\dir", "a < b", "#1", "3.5 m", "*nix", "~5"];
    check(&plain.map(|text| (text, text)));
    check(&[
        ("&lt;script&gt; *a* [x](y) &amp;amp;", "\\<script> \\*a\\* [x\\](y) \\&amp;"),
        ("1. a<br># b<br>- c", "1\\. a  \n\\# b  \n\\- c"),
        ("[a<code>]:</code>", "\\[a`]:`"),
        ("a\x07b\u{ad}c", "abc"),
    ]);
}

#[test]
fn emphasis_holds_wherever_it_stands() {
    check(&[
        ("a<b> b </b>c<i></i>", "a **b** c"),
        ("<b>a</b><b>b</b> <b><strong>c</strong></b>", "**ab** **c**"),
        ("<b>Note:</b>Text", "**Note**:Text"),
        ("a<b><code>b</code></b>c", "a<strong>`b`</strong>c"),
        ("<b>a<p>b</p></b>", "**a**\n\n**b**"),
        ("10<sup>6</sup> on the 1<sup>st</sup>", "10<sup>6</sup> on the 1st"),
    ]);
}

#[test]
fn words_are_neither_glued_nor_split() {
    check(&[
        ("<span>un</span><span class=x>done</span>", "undone"),
        ("<span class=a>Price</span><span class=b>Free</span>", "Price Free"),
        ("<div class=flex><span>one</span><span>two</span></div>", "one two"),
        ("<button>one</button><button>two</button>", "one two"),
    ]);
}

#[test]
fn links_are_absolute_and_harmless() {
    check(&[
        ("<a href='../x (1)'>a</a>", "[a](https://a.test/x%20(1))"),
        ("<a href=' Java\nScript:go()'>a</a> <a href=#>b</a> <a href=/c></a>", "a b"),
        ("<a href=https://b.test/>https://b.test/</a>", "<https://b.test/>"),
        ("<h2>A<a href=#a>¶</a></h2><h2><a href=#b>B</a> <a href=/p#b>#</a></h2>", "## A\n\n## B"),
        ("<a href=/c><h3>A</h3><p>b</p></a>", "### [A](https://a.test/c)\n\nb"),
    ]);
}

#[test]
fn lazy_images_give_their_real_address() {
    let pages = [
        "<img src='data:image/gif;base64,AA' data-src=/r.png alt=A>",
        "<img src=grey.gif data-lazy-src=/r.png alt=A>",
        "<img src=placeholder.png srcset='/s.png 1x, /r.png 2x' alt=A>",
        "<img src=low.png alt=A><noscript><img src=/r.png alt=A></noscript>",
        "<picture><source srcset=/r.png><img alt=A></picture><img src='data:,x'>",
    ];
    check(&pages.map(|page| (page, "![A](https://a.test/r.png)")));
}

#[test]
fn what_a_reader_can_open_is_visible() {
    let hides = |html: &str| {
        let page = parse(format!("<body>{html}"));
        is_invisible(&page, page.first_child(page.body()).unwrap())
    };
    for html in
        ["<p hidden>", "<p style='display: none'>", "<i class=sr-only>", "<script></script>"]
    {
        assert!(hides(html), "{html}");
    }
    for html in ["<p role=tabpanel hidden>", "<details>", "<p class='hidden md:block'>", "a"] {
        assert!(!hides(html), "{html}");
    }
}

#[test]
fn roots_are_written_in_turn_without_what_is_dropped() {
    let page = parse("<span>a</span><hr><span>b<u>c</u></span>");
    let tagged =
        |tag| page.descendants(page.body()).filter(|&n| page.tag(n) == tag).collect::<Vec<_>>();
    let mut dropped = NodeSet::default();
    dropped.insert(tagged(Tag::U)[0]);
    let options = Options { style: Style::Markdown, base: None, dropped: &dropped };
    assert_eq!(write(&page, &tagged(Tag::Span), &options), "a\n\nb\n");
    assert_eq!(write(&page, &tagged(Tag::U), &options), "");
}

#[test]
fn plain_text_has_no_markup() {
    let html = "<h1>A *b*</h1><ul><li><a href=x>c</a><li><b>d</b></ul><pre> e</pre>\
        <table><tr><td>f<td>g<tr><td>h<td>i</table>";
    assert_eq!(convert(html, Style::Text, None), "A *b*\n\nc\nd\n\n e\n\nf\tg\nh\ti\n");
}
