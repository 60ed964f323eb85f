//! Small readings of text that several modules share.

use sitesheaf_html::{Document, Edge, NodeId, Tag};
use sitesheaf_markdown::is_invisible;

/// `text` with each run of white space as one space, and none at the ends.
pub fn one_line(text: &str) -> String {
    let trimmed = text.trim_ascii();
    let is_plain =
        |&[byte, next]: &[u8; 2]| next.is_ascii_graphic() || next == b' ' && byte != b' ';
    if trimmed.starts_with(|c: char| c.is_ascii_graphic())
        && trimmed.as_bytes().array_windows().all(is_plain)
    {
        return trimmed.into();
    }
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let mut line = String::with_capacity(text.len());
    for word in words.filter(|word| !word.is_empty()) {
        line.extend([word, " "]);
    }
    line.pop();
    line
}

/// What a reader sees below `root`, on one line. Reading stops soon after `most` bytes.
pub fn visible_line(document: &Document, root: NodeId, most: usize) -> String {
    let mut text = String::new();
    let mut walk = document.walk(root);
    // Links and headings can nest, so reading all of each would be quadratic.
    for _ in 0..most {
        let Some(edge @ (Edge::Open(node) | Edge::Close(node))) = walk.next() else { break };
        match (edge, document.tag(node)) {
            (Edge::Open(_), Tag::Text) => match document.text(node) {
                blank if blank.trim_ascii_start().is_empty() => text.push(' '),
                words => text.push_str(words),
            },
            (Edge::Open(_), _) if node != root && is_invisible(document, node) => {
                walk.skip_subtree()
            }
            (_, tag) if tag.is_block() || tag == Tag::Br => text.push(' '),
            _ => {}
        }
        if text.len() > most {
            break;
        }
    }
    one_line(&text)
}

/// `needle` is ASCII and not empty.
pub fn contains_ignoring_case(haystack: &[u8], needle: &str) -> bool {
    haystack.windows(needle.len()).any(|window| window.eq_ignore_ascii_case(needle.as_bytes()))
}
