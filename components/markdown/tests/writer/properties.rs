//! On generated pages, the rendered Markdown has the page's words, and no others.
//!
//! Text that became markup would lose its signs, so this also shows that none does.

use fastrand::Rng;
use sitesheaf_html::{Edge, NodeSet, Tag, parse};
use sitesheaf_markdown::{Options, Shape, Style, write_blocks};

use crate::{convert, markdown, render};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "word", "é", "語", "7", " ", " ", " ", "\n", "\u{a0}", "*", "**", "_", "__", "`", "```", "~",
    "~~", "[", "]", "(", ")", "![", "](", "]:", "[^1]", "[x]", "!", "&lt;", "&gt;", "&lt;b&gt;",
    "&lt;!--", "&amp;", "&amp;amp;", "&amp;#35;", "#", "# ", "- ", "-", "---", "+ ", "1. ", "2)", "=",
    "|", ":", ".", "\"", "\\", "。", "€", "a@b.c", ";",
];

fn inline(rng: &mut Rng, depth: u32, html: &mut String) {
    for _ in 0..rng.usize(1..5) {
        match rng.usize(..if depth == 0 { 6 } else { 10 }) {
            0..6 => html.push_str(PIECES[rng.usize(..PIECES.len())]),
            6 => html.push_str(["<br>", "<img src=i alt=''>"][rng.usize(..2)]),
            _ => {
                let tags = ["em", "strong", "b", "i", "del", "code", "span", "sup", "a href=/x"];
                let tag = tags[rng.usize(..tags.len())];
                *html += &format!("<{tag}>");
                inline(rng, depth - 1, html);
                *html += &format!("</{}>", tag.split(' ').next().unwrap());
            }
        }
    }
}

fn blocks(rng: &mut Rng, depth: u32, html: &mut String) {
    let shapes = [
        "%",
        "<p>%</p>",
        "<h2>%</h2>",
        "<pre>%</pre>",
        "<hr>",
        "<div>@</div>",
        "<b>@</b>",
        "<blockquote>@</blockquote>",
        "<ul><li>@<li>@</ul>",
        "<ol start=9><li>@<li>@</ol>",
        "<dl><dt>%<dd>@</dl>",
        "<table><tr><th>%<th>%<tr><td>@<td>%</table>",
    ];
    for _ in 0..rng.usize(1..3) {
        for c in shapes[rng.usize(..if depth == 0 { 5 } else { shapes.len() })].chars() {
            match c {
                '%' => inline(rng, 3, html),
                '@' => blocks(rng, depth - 1, html),
                _ => html.push(c),
            }
        }
    }
}

/// Without the bullets that stand for a list inside a cell.
fn words(html: &str) -> Vec<String> {
    let page = parse(format!("<!doctype html><body>{html}"));
    let mut text = String::new();
    for edge in page.walk(page.body()) {
        match edge {
            Edge::Open(node) | Edge::Close(node) if page.tag(node).is_block() => text.push(' '),
            Edge::Open(node) if page.tag(node) == Tag::Br => text.push(' '),
            Edge::Open(node) => text.push_str(page.text(node)),
            Edge::Close(_) => {}
        }
    }
    let words = text.split_whitespace().filter(|word| !["-", "9.", "10."].contains(word));
    words.map(str::to_owned).collect()
}

#[test]
fn no_word_is_lost_glued_or_split() {
    let mut wrong = Vec::new();
    for seed in 0..30_000 {
        let mut html = String::new();
        blocks(&mut Rng::with_seed(seed), (seed % 3) as u32, &mut html);
        // These open TeX, which is rewritten on purpose.
        if html.contains("\\(") || html.contains("\\[") {
            continue;
        }
        let written = markdown(&html);
        if words(&render(&written)) != words(&html) {
            wrong.push(format!("{html:?}\n    {written:?}"));
        }
    }
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} pages:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(25)].join("\n")
    );
}

/// Markdown has no way to keep two lists of one kind apart once they touch, so those only keep
/// their words.
#[test]
fn cutting_blocks_leaves_the_others_as_they_were() {
    let options = Options { style: Style::Markdown, base: None, dropped: &NodeSet::default() };
    for seed in 0..10_000 {
        let (mut rng, mut html) = (Rng::with_seed(seed), String::new());
        for _ in 0..4 {
            blocks(&mut rng, (seed % 3) as u32, &mut html);
            html += ["", "<p>Copy</p><pre>x</pre>", "<li>x</li>"][rng.usize(..3)];
        }
        let page = parse(html.clone());
        let (written, spans) = write_blocks(&page, &[page.body()], &options);
        let starts = [0].into_iter().chain(spans.iter().map(|span| span.end));
        let mut pieces: Vec<_> =
            starts.zip(&spans).map(|(at, span)| (&written[at..span.end], span.shape)).collect();
        let apart =
            |pieces: &[(&str, Shape)]| pieces.iter().map(|p| render(p.0)).collect::<String>();
        assert_eq!(spans.last().map_or(0, |span| span.end), written.len(), "{html:?}");
        assert_eq!(apart(&pieces), render(&written), "{written:?}");

        pieces.retain(|_| rng.bool());
        let together = render(&pieces.iter().map(|piece| piece.0).collect::<String>());
        if pieces.array_windows().any(|[a, b]| matches!(a.1, Shape::List(_)) && a.1 == b.1) {
            assert_eq!(words(&together), words(&apart(&pieces)), "{written:?}");
        } else {
            assert_eq!(together, apart(&pieces), "{written:?}");
        }
    }
}

#[test]
fn tag_soup_gives_clean_text() {
    let soup = "<ul>|<li>|</li>|</ul>|<li id=n>|<sup><a href=#n>1</a></sup>|<table>|<tr>|<th>|\
        <td rowspan=0 colspan=3>|</table>|<pre>|</pre>|<code>|</code>|<a href='\x01 é(' title='é\x02'>|\
        </a>|<h1>|</h1>|<math>|<mfrac>|</math>|<b>|</b>|<em>|<div class='alert flex alert-info'>|\
        </div>|<div role=tablist><button>T</button></div>|<p role=tabpanel>|<img src=é alt='\x03*'>|\
        <input type=checkbox>|<br>|<dt>|<caption>|<q>|\x07|\u{85}|&#13;|\x0c|\x7f|$|$$|\\(|\\)|^|é|:|x| |*|!";
    let soup: Vec<_> = soup.split('|').collect();
    for seed in 0..20_000 {
        let mut rng = Rng::with_seed(seed);
        let html: String = (0..30).map(|_| soup[rng.usize(..soup.len())]).collect();
        let style = [Style::Markdown, Style::Text][usize::from(seed % 4 == 0)];
        let written = convert(&html, style, None);
        assert!(!written.contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "{html:?}");
        assert!(written.is_empty() || written == format!("{}\n", written.trim_end()), "{html:?}");
    }
}
