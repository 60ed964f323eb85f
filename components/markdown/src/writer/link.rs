//! Links, and the destinations that they share with images.

use std::fmt::Write;

use sitesheaf_html::scan::{self, is, within};
use sitesheaf_html::{Document, NodeId, Tag};

use super::{Exit, Step, Writer};
use crate::bytes::{is_reference, push_collapsed};
use crate::output::{Line, Mark};
use crate::traits::{self, Traits};
use crate::tree::{near, short_text};

impl Writer<'_> {
    pub(super) fn link(&mut self, node: NodeId, traits: Traits) -> Step {
        let document = self.document;
        let Some(href) = document.attr(node, "href") else { return Step::Into };
        let href = href.trim_matches(|c| c <= ' ');
        let in_heading = matches!(self.out.line(), Some(Line::Heading(_)));
        let id = href.strip_prefix('#');
        let marked = traits.has(traits::PERMALINK);
        let may_be_permalink = id.is_some() || marked || (in_heading && href.contains(['#', '?']));
        if may_be_permalink && self.is_permalink(node, marked, in_heading) {
            return Step::Over;
        }
        if let Some(id) = id {
            let heads = |child| document.tag(child).heading_level().is_some();
            if self.cite_note(node, id, traits) {
                return Step::Over;
            } else if id.is_empty() || in_heading || document.children(node).any(heads) {
                return Step::Into;
            }
        }
        if !self.out.is_markdown() || self.out.is_inside(Mark::Link) || !self.set_target(href) {
            return Step::Into;
        }
        let only = document.first_child(node).filter(|&c| document.next_sibling(c).is_none());
        let text = only.map_or("", |child| document.text(child));
        let title = document.attr(node, "title").unwrap_or_default();
        if title.is_empty() && text == &self.target[1..] && is_autolink(text) {
            self.scratch.clear();
            self.scratch.extend(["<", text, ">"]);
            self.out.atom(&self.scratch);
            return Step::Over;
        }
        let spelled = |(a, b): (u8, u8)| a == b || (a, b) == (b' ', b'_');
        let names_page =
            title.len() < href.len() && title.bytes().rev().zip(href.bytes().rev()).all(spelled);
        self.end_target(if names_page || title.eq_ignore_ascii_case(text) { "" } else { &title });
        if self.out.open_link(&self.target) {
            self.exits.push((node, Exit::Mark));
        }
        Step::Into
    }

    /// A sign that links to the place where it stands, or from a footnote back to its text.
    fn is_permalink(&self, node: NodeId, marked: bool, in_heading: bool) -> bool {
        let document = self.document;
        let Some(text) = short_text(document, node, 32) else { return false };
        let is_sign = |c| "¶#§◆🔗⚓∞↩↑^\u{fe0e}\u{fe0f}\u{200b}".contains(c);

        let is_whole = document.previous_sibling(node).or(document.next_sibling(node)).is_none();
        if text.chars().all(is_sign) {
            if is_whole && text.is_ascii() && self.is_listed_operator(node, marked) {
                return false;
            }
            // A link with no text at all may be around a picture.
            return !text.is_empty() || (marked && in_heading) || is_arrow_to_top(document, node);
        }
        let names = ["permalink", "link", "anchor", "link to this heading", "link to this section"];
        (marked || in_heading) && !is_whole && names.iter().any(|n| text.eq_ignore_ascii_case(n))
    }

    /// Whether a linked sign is an entry in a list of operators.
    fn is_listed_operator(&self, node: NodeId, marked: bool) -> bool {
        let document = self.document;
        document.parent(node).is_some_and(|it| matches!(document.tag(it), Tag::Td | Tag::Dt))
            && (!marked || near(document, node, Tag::Code).is_some())
    }

    /// Starts `target` with an address, unless following it would run code or it is a blob.
    pub(super) fn set_target(&mut self, address: &str) -> bool {
        let letters =
            || address.bytes().filter(|&byte| byte > b' ').map(|b| b.to_ascii_lowercase());
        let has_scheme = |scheme: &&str| letters().take(scheme.len()).eq(scheme.bytes());
        let is_usual = address.starts_with(['h', '/', '#']);
        if !is_usual
            && ["javascript:", "vbscript:", "data:", "blob:", "about:"].iter().any(has_scheme)
        {
            return false;
        }
        self.target.clear();
        self.target.push('(');
        if !self.joiner.as_ref().is_some_and(|joiner| joiner.join(address, &mut self.target)) {
            self.target.push_str(address);
        }
        if may_need_escapes(&self.target[1..]) {
            std::mem::swap(&mut self.target, &mut self.scratch);
            self.target.clear();
            self.target.push('(');
            push_destination(&mut self.target, &self.scratch[1..]);
        }
        true
    }

    pub(super) fn end_target(&mut self, title: &str) {
        self.scratch.clear();
        push_collapsed(&mut self.scratch, title);
        if !self.scratch.is_empty() {
            self.target.push_str(if self.target.len() == 1 { "<> \"" } else { " \"" });
            for (at, c) in self.scratch.char_indices() {
                let after = &self.scratch.as_bytes()[at + 1..];
                if matches!(c, '"' | '\\' | '`') || (c == '&' && is_reference(after)) {
                    self.target.push('\\');
                }
                self.target.push(c);
            }
            self.target.push('"');
        }
        self.target.push(')');
    }
}

fn is_arrow_to_top(document: &Document, link: NodeId) -> bool {
    let label = near(document, link, Tag::Img).and_then(|image| document.attr(image, "alt"));
    label.is_some_and(|label| label == "top" || label.eq_ignore_ascii_case("back to top"))
}

fn is_autolink(url: &str) -> bool {
    (url.starts_with("https://") || url.starts_with("http://")) && !url.contains('\\')
}

/// An ampersand is harmless unless a semicolon follows.
fn may_need_escapes(url: &str) -> bool {
    scan::any(url.as_bytes(), url.len(), |it| {
        let quotes = is(it, b'"') | is(it, b'`') | is(it, b'\\');
        let brackets = within(it, b'(', b')') | within(it, b';', b'<') | is(it, b'>');
        !within(it, b'!', b'~') | quotes | brackets
    })
}

fn push_destination(out: &mut String, url: &str) {
    let depth = url.bytes().try_fold(0_u8, |depth, byte| match byte {
        b'(' => (depth < 3).then_some(depth + 1),
        b')' => depth.checked_sub(1),
        _ => Some(depth),
    });
    for (at, c) in url.char_indices() {
        match c {
            '(' | ')' if depth != Some(0) => out.extend(['\\', c]),
            '&' if is_reference(&url.as_bytes()[at + 1..]) => out.push_str("\\&"),
            '\t' | '\n' | '\r' => {}
            _ if c.is_control() || c.is_whitespace() || "<>\\`\"".contains(c) => {
                c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| _ = write!(out, "%{byte:02X}"));
            }
            _ => out.push(c),
        }
    }
}
