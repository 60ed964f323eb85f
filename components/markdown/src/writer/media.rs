//! Videos, recordings and embedded frames, which become links.

use sitesheaf_html::{Document, NodeId, Tag};

use super::Writer;
use crate::output::Mark;
use crate::traits::Traits;
use crate::tree::{elements, number};

impl Writer<'_> {
    pub(super) fn media(&mut self, node: NodeId, tag: Tag) {
        let document = self.document;
        let (kind, is_content) = match tag {
            Tag::Iframe => ("Embedded content", is_player(document, node)),
            // One that plays by itself and cannot be stopped is a backdrop.
            _ => (
                if tag == Tag::Video { "Video" } else { "Audio" },
                document.has_attr(node, "controls") || !document.has_attr(node, "autoplay"),
            ),
        };
        let is_shown = !self.dropped.contains(node) && !Traits::of(document, node).is_hidden();
        if !is_content || !is_shown || !self.out.is_markdown() || self.out.is_inside(Mark::Link) {
            return;
        }
        let sources = elements(document, node).filter(|&child| document.tag(child) == Tag::Source);
        let mut addresses = [node].into_iter().chain(sources.take(4)).flat_map(|holder| {
            ["data-src", "data-lazy-src", "src"].map(|name| document.attr(holder, name))
        });
        let Some(address) = addresses.find_map(|address| address.filter(|a| !a.trim().is_empty()))
        else {
            return;
        };
        // Lazy frames are followed by a copy for browsers without scripts.
        if !self.set_target(address.trim()) || self.target == self.last_image {
            return;
        }
        self.last_image.clone_from(&self.target);
        self.end_target("");
        let title = document.attr(node, "title").or_else(|| document.attr(node, "aria-label"));
        self.out.space();
        if self.out.open_link(&self.target) {
            self.out
                .text(title.as_deref().map(str::trim).filter(|t| !t.is_empty()).unwrap_or(kind));
            self.out.close_mark();
        }
        self.out.space();
    }
}

/// Most frames are adverts, trackers and buttons. Those made for reading say so in their address,
/// or ask for the whole screen.
fn is_player(document: &Document, frame: NodeId) -> bool {
    let is_speck = ["width", "height"]
        .iter()
        .any(|side| number(document, frame, side).is_some_and(|n| n < 40));
    !is_speck
        && document.raw_attrs(frame).any(|(name, value)| match name {
            "allowfullscreen" => {
                !document.attr(frame, "src").is_some_and(|src| src.contains("/plugins/"))
            }
            _ => {
                name.ends_with("src")
                    && ["/embed", "//embed.", "player"].iter().any(|word| value.contains(word))
            }
        })
}
