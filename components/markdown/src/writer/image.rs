//! Images, and where their real address is when they load lazily.

use std::borrow::Cow;

use sitesheaf_html::{Document, NodeId, Tag};

use super::Writer;
use crate::bytes::has;
use crate::math;
use crate::tree::{elements, near, next_element, number};

impl Writer<'_> {
    pub(super) fn image(&mut self, node: NodeId) {
        let document = self.document;
        let alt = document.attr(node, "alt").unwrap_or_default();
        if let Some(formula) = math::pictured(document, node, &alt) {
            return self.formula(&formula);
        }
        if document
            .classes(node)
            .any(|class| matches!(class, "emoji" | "wp-smiley" | "twemoji" | "gemoji"))
        {
            return self.out.text(&alt);
        }
        if !self.out.is_markdown() {
            return self.out.space();
        }
        let fallback = next_element(document, node)
            .filter(|&next| document.tag(next) == Tag::Noscript)
            .and_then(|noscript| near(document, noscript, Tag::Img));
        let source = fallback.and_then(|image| source(document, image));
        let Some(source) = source.or_else(|| self::source(document, node)) else { return };
        // A picture may come twice, for light and for dark screens.
        if source.ends_with("-dark-mode-only") || !self.set_target(source.trim()) {
            return;
        }
        // The copy for browsers without scripts stands before or after the lazy image.
        let is_copy = |node| document.tag(node) == Tag::Noscript;
        let previous = crate::tree::previous_element(document, node);
        if self.target == self.last_image
            && document.ancestors(node).take(2).chain(previous).any(is_copy)
        {
            return;
        }
        self.last_image.clone_from(&self.target);
        self.end_target(&document.attr(node, "title").filter(|t| *t != alt).unwrap_or_default());
        self.out.image(&alt, &self.target);
    }
}

fn source(document: &Document, image: NodeId) -> Option<Cow<'_, str>> {
    let lazy = |suffixes: &'static [&str], node| {
        let named = document.raw_attrs(node).find(|(name, value)| {
            name.starts_with("data-")
                && suffixes.iter().any(|suffix| name.ends_with(suffix))
                && value.contains(['/', '.'])
                && !is_placeholder(value)
        });
        document.attr(node, named?.0)
    };
    let from_set = |node| {
        let set = lazy(&["srcset"], node).or_else(|| document.attr(node, "srcset"))?;
        Some(Cow::Owned(largest(&set)?.to_owned()))
    };
    let from_picture = || {
        let picture = document.parent(image).filter(|&p| document.tag(p) == Tag::Picture)?;
        elements(document, picture).take(8).find_map(from_set)
    };
    if let Some(real) = lazy(&["src", "-original", "-lazy", "-echo"], image) {
        return Some(real);
    }
    let is_pixel = ["width", "height"].iter().all(|side| number(document, image, side) == Some(1));
    let own = document.attr(image, "src").filter(|_| !is_pixel);
    match own {
        Some(own) if !is_placeholder(&own) && lazy(&["srcset"], image).is_none() => Some(own),
        // Beside a real `src`, an attribute with so vague a name is for sharing or tracking.
        _ => from_set(image)
            .or_else(from_picture)
            .or_else(|| lazy(&["-url"], image))
            .or(own.filter(|own| !is_filler(own))),
    }
}

/// An address that shows nothing.
fn is_filler(address: &str) -> bool {
    let file = address.rsplit('/').next().unwrap_or_default();
    let stem = file.split('.').next().unwrap_or_default();
    address.trim().is_empty()
        || address.starts_with("data:")
        || matches!(stem, "blank" | "spacer" | "pixel" | "transparent" | "clear" | "1x1")
}

/// An address that probably stands in for another.
fn is_placeholder(address: &str) -> bool {
    let file = address.rsplit('/').next().unwrap_or_default();
    is_filler(address) || ["placeholder", "lazy", "loading"].iter().any(|word| has(file, word))
}

/// The widest candidate of a `srcset`. Addresses may hold commas, but no white space.
fn largest(mut set: &str) -> Option<&str> {
    let mut best = None;
    loop {
        set = set.trim_start_matches(|c: char| c == ',' || c.is_whitespace());
        if set.is_empty() {
            return best.map(|(_, address)| address);
        }
        let (address, rest) = set.split_once(char::is_whitespace).unwrap_or((set, ""));
        let (size, rest) = match address.ends_with(',') {
            true => ("", rest),
            false => rest.split_once(',').unwrap_or((rest, "")),
        };
        let size = size.trim().trim_end_matches(['w', 'x']).split('.').next();
        let size = size.and_then(|size| size.parse::<u32>().ok()).unwrap_or(1);
        if !is_filler(address) && best.is_none_or(|(most, _)| size > most) {
            best = Some((size, address.trim_end_matches(',')));
        }
        set = rest;
    }
}
