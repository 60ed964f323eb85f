//! An element as text, Markdown or HTML.

use std::borrow::Cow;

use sitesheaf_html::{Document, Edge, NodeId, NodeSet, Tag};
use sitesheaf_markdown::{Options, Style};
use url::Url;

/// The text below `root`, without scripts and templates. Where one run of text meets the next,
/// white space or the edge of a block gives one space. Preformatted text keeps its own.
pub fn text(document: &Document, root: NodeId) -> String {
    let is_verbatim = |node| matches!(document.tag(node), Tag::Pre | Tag::Textarea | Tag::Script);
    let mut verbatim = document.ancestors(root).filter(|&above| is_verbatim(above)).count();
    let (mut text, mut is_apart) = (String::new(), false);
    let mut walk = document.walk(root);
    while let Some(edge @ (Edge::Open(node) | Edge::Close(node))) = walk.next() {
        match document.tag(node) {
            Tag::Text => {
                let run = document.text(node);
                let words = if verbatim > 0 { run } else { run.trim() };
                is_apart |= verbatim == 0 && run.starts_with(char::is_whitespace);
                if !words.is_empty() {
                    text.extend((is_apart && !text.is_empty()).then_some(' '));
                    text.push_str(words);
                    is_apart = verbatim == 0 && run.ends_with(char::is_whitespace);
                }
                walk.skip_subtree();
            }
            Tag::Script | Tag::Template if node != root => walk.skip_subtree(),
            Tag::Sup
                if edge == Edge::Open(node) && !is_apart && are_cents(document, node, &text) =>
            {
                text.push('.');
            }
            tag => {
                is_apart |= tag.is_block() || matches!(tag, Tag::Br | Tag::Option);
                if is_verbatim(node) {
                    verbatim = if edge == Edge::Open(node) { verbatim + 1 } else { verbatim - 1 };
                }
            }
        }
    }
    text.trim().into()
}

/// Whether raised digits end a price that has no decimal point, as in `$19<sup>99</sup>`.
fn are_cents(document: &Document, raised: NodeId, before: &str) -> bool {
    let digits = document.first_child(raised).map_or("", |it| document.text(it));
    let sign = before.trim_end_matches(|c: char| c.is_ascii_digit() || c == ',');
    matches!(digits.as_bytes(), [b'0'..=b'9', b'0'..=b'9'])
        && before.ends_with(|c: char| c.is_ascii_digit())
        && sign.trim_end().ends_with(['$', '€', '£'])
}

/// All that `root` shows, with no final newline.
pub fn markdown(document: &Document, root: NodeId, base: Option<&Url>) -> String {
    let options = Options { style: Style::Markdown, base, dropped: &NodeSet::default() };
    sitesheaf_markdown::write(document, &[root], &options).trim_end().into()
}

/// `root` with its own tags, as the HTML standard serialises it.
pub fn html(document: &Document, root: NodeId) -> String {
    serialise(document, root, |_| false, |_, value| Some(value))
}

/// As [`html`], without `dropped`, scripts, styles and handlers, and with absolute addresses.
pub fn clean_html(
    document: &Document,
    root: NodeId,
    dropped: &NodeSet,
    base: Option<&Url>,
) -> String {
    use Tag::{Base, Head, Link, Meta, Noscript, Script, Style, Template};
    let is_left_out = |node| {
        dropped.contains(node)
            || matches!(
                document.tag(node),
                Base | Head | Link | Meta | Noscript | Script | Style | Template
            )
    };
    serialise(document, root, is_left_out, |name, value| match name {
        "href" | "src" | "action" | "poster" => match Url::options().base_url(base).parse(&value) {
            Ok(url) => (url.scheme() != "javascript").then(|| String::from(url).into()),
            Err(_) => Some(value),
        },
        _ => (!name.starts_with("on") && name != "srcdoc").then_some(value),
    })
}

fn serialise<'a>(
    document: &'a Document,
    root: NodeId,
    is_left_out: impl Fn(NodeId) -> bool,
    attribute: impl Fn(&str, Cow<'a, str>) -> Option<Cow<'a, str>>,
) -> String {
    let mut html = String::new();
    let mut walk = document.walk(root);
    while let Some(edge @ (Edge::Open(node) | Edge::Close(node))) = walk.next() {
        match (edge, document.tag(node)) {
            (Edge::Open(_), _) if is_left_out(node) => walk.skip_subtree(),
            (_, Tag::Document) | (Edge::Close(_), Tag::Text) => {}
            (_, Tag::Text) if document.parent(node).is_some_and(|p| is_raw(document.tag(p))) => {
                html.push_str(document.text(node));
            }
            (_, Tag::Text) => escape(document.text(node), false, &mut html),
            (Edge::Open(_), _) => {
                html.extend(["<", document.name(node)]);
                for (name, value) in document.attrs(node) {
                    let Some(value) = attribute(name, value) else { continue };
                    html.extend([" ", name, "=\""]);
                    escape(&value, true, &mut html);
                    html.push('"');
                }
                html.push('>');
            }
            (Edge::Close(_), tag) if is_void(tag) || document.name(node) == "param" => {}
            (Edge::Close(_), _) => html.extend(["</", document.name(node), ">"]),
        }
    }
    html
}

fn escape(text: &str, is_attribute: bool, html: &mut String) {
    for c in text.chars() {
        match c {
            '&' => html.push_str("&amp;"),
            '<' => html.push_str("&lt;"),
            '>' => html.push_str("&gt;"),
            '\u{a0}' => html.push_str("&nbsp;"),
            '"' if is_attribute => html.push_str("&quot;"),
            _ => html.push(c),
        }
    }
}

fn is_raw(tag: Tag) -> bool {
    use Tag::*;
    matches!(tag, Script | Style | Xmp | Iframe | Noembed | Noframes | Plaintext)
}

#[rustfmt::skip]
fn is_void(tag: Tag) -> bool {
    use Tag::*;
    matches!(
        tag,
        Area | Base | Br | Col | Embed | Frame | Hr | Img | Input | Link | Meta | Source | Track | Wbr
    )
}
