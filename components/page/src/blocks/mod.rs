//! Describes the Markdown's top-level blocks, so that a host can find what a site repeats.
//!
//! `place` reads the elements around a block, and `wording` and `price` read what it says. Hosts
//! store the hashes, so a test pins them.

mod place;
mod price;
mod wording;

use std::collections::BTreeMap;

use sitesheaf_html::{Document, NodeId};
use sitesheaf_markdown::{Block as Span, Shape};
use xxhash_rust::xxh64::xxh64;

use crate::{Block, Role};
use place::Places;

/// A longer line, in bytes, is a sentence and no label.
const LONGEST_LABEL: usize = 64;

/// How far the body of a warning, or the value of a price, goes on after its title.
#[derive(Clone, Copy)]
enum Body {
    None,
    /// The next block, wherever it is, and then those in the given place.
    Next(Option<u64>),
    In(u64),
}

impl Body {
    /// Moves on by one block, and says whether that is part of the body.
    fn takes(&mut self, place: u64) -> bool {
        let (taken, rest) = match *self {
            Self::Next(rest) => (true, rest),
            Self::In(hash) if hash == place => (true, Some(hash)),
            _ => (false, None),
        };
        *self = rest.map_or(Self::None, Self::In);
        taken
    }
}

/// `heading` is the page's main one.
pub fn describe(
    document: &Document,
    markdown: &str,
    spans: &[Span],
    heading: Option<NodeId>,
) -> Vec<Block> {
    let mut places = Places::new(document);
    let mut counts = BTreeMap::<u64, u64>::new();
    let (mut start, mut buffer, mut has_h1, mut body) = (0, String::new(), false, Body::None);
    let mut blocks = Vec::with_capacity(spans.len());
    let mut positions = Vec::with_capacity(spans.len());
    for span in spans {
        let (words, pictures) =
            without_link_targets(markdown[start..span.end].trim_ascii_end(), &mut buffer);
        let place = places.of(span.source);
        let count = counts.entry(place.hash).or_default();
        let level = if let Shape::Heading(level) = span.shape { level } else { 0 };
        let mut above = document.ancestors(span.source).take(8);
        let is_main = (level == 1 && !has_h1) || (level > 0 && above.any(|a| Some(a) == heading));
        has_h1 |= level == 1;

        if level > 0 {
            body = Body::None;
        }
        let is_body = body.takes(place.hash);
        let is_vital = !span.has_data && wording::is_vital(words);
        let leads = level > 0 || (span.shape == Shape::Other && is_label(words));
        if is_vital && !is_main && !is_body && wording::is_title(words, leads) {
            body = Body::Next((level > 0 || *count == 0).then_some(place.hash));
        }
        let role = match is_main || is_body || is_vital || span.has_data || place.is_vital {
            true => Role::Kept,
            false if leads => Role::LeadIn,
            false => Role::Plain,
        };

        positions.push((place.hash, *count));
        *count += 1;
        let hash = xxh64(words.as_bytes(), place.hash ^ pictures);
        blocks.push(Block { end: span.end as u32, role, level, from_start: hash, from_end: hash });
        start = span.end;
    }
    for (block, (place, position)) in blocks.iter_mut().zip(positions) {
        let last = counts[&place] - 1;
        block.from_start = xxh64(&position.to_le_bytes(), block.from_start);
        block.from_end = xxh64(&(!(last - position)).to_le_bytes(), block.from_end);
    }
    blocks
}

/// A paragraph that ends with a colon, or a few bold words that are no sentence.
fn is_label(words: &str) -> bool {
    let bare = words.trim_end_matches('*');
    let is_bold = words.len() <= LONGEST_LABEL && words.starts_with("**") && words.ends_with("**");
    bare.ends_with([':', '：']) || (is_bold && !bare.ends_with(['.', '?', '!', '。', '？', '！']))
}

/// Also gives a hash of the images' addresses, since a picture is part of what a block says.
fn without_link_targets<'a>(markdown: &'a str, buffer: &'a mut String) -> (&'a str, u64) {
    let bytes = markdown.as_bytes();
    let (mut copied, mut in_image, mut pictures) = (0, false, 0);
    buffer.clear();
    for at in memchr::memchr2_iter(b'[', b']', bytes) {
        if at < copied || bytes[..at].ends_with(b"\\") {
        } else if bytes[at] == b'[' {
            in_image |= bytes[..at].ends_with(b"!");
        } else if bytes.get(at + 1) == Some(&b'(') {
            buffer.push_str(&markdown[copied..=at]);
            copied = at + 1 + target_length(&bytes[at + 1..]);
            if std::mem::take(&mut in_image) {
                pictures = xxh64(&bytes[at..copied], pictures);
            }
        }
    }
    if copied == 0 {
        return (markdown, 0);
    }
    buffer.push_str(&markdown[copied..]);
    (buffer, pictures)
}

/// From an opening parenthesis to its partner, or to the end of the line.
fn target_length(bytes: &[u8]) -> usize {
    let mut depth = 0;
    let end = memchr::memchr3_iter(b'(', b')', b'\n', bytes).find(|&at| {
        match bytes[at] {
            b'\n' => depth = 0,
            _ if bytes[..at].ends_with(b"\\") => {}
            b'(' => depth += 1,
            _ => depth -= 1,
        }
        depth == 0
    });
    end.map_or(bytes.len(), |at| at + 1)
}
