//! Where a block stands, by what the elements around it have in common from page to page.
//!
//! Elements with no stable class count only if their tag sets something apart, so a page's own
//! sections do not change the place of what is in them.

use sitesheaf_html::{Document, NodeId, Tag};
use xxhash_rust::xxh64::xxh64;

/// How many elements make a place, and how far up they are looked for.
const MOST_ELEMENTS: usize = 2;
const REACH: usize = 12;

#[derive(Clone, Copy, Default)]
pub struct Place {
    pub hash: u64,
    /// A class says that a warning, a price or a stock line stands here.
    pub is_vital: bool,
}

pub struct Places<'a> {
    document: &'a Document,
    /// The elements that were read last, by the low bits of their ids. Neighbours share most.
    read: [Option<(NodeId, Option<Place>)>; 32],
}

impl<'a> Places<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, read: [None; 32] }
    }

    pub fn of(&mut self, source: NodeId) -> Place {
        let document = self.document;
        let (mut place, mut elements, mut is_outside) = (Place::default(), 0, false);
        for node in [source].into_iter().chain(document.ancestors(source)).take(REACH) {
            let tag = document.tag(node);
            if tag == Tag::Body || elements == MOST_ELEMENTS {
                break;
            }
            let Some(own) = self.element(node) else {
                is_outside |= tag.is_block();
                continue;
            };
            place.is_vital |= own.is_vital;
            // Inline elements are part of the block, as is a list's first item.
            if is_outside || (tag.is_block() && tag != Tag::Li) {
                place.hash = xxh64(&own.hash.to_le_bytes(), place.hash);
                (elements, is_outside) = (elements + 1, true);
            }
        }
        place
    }

    fn element(&mut self, node: NodeId) -> Option<Place> {
        let slot = &mut self.read[node.index() % 32];
        match *slot {
            _ if !self.document.is_element(node) => None,
            Some((known, place)) if known == node => place,
            _ => slot.insert((node, read(self.document, node))).1,
        }
    }
}

fn read(document: &Document, node: NodeId) -> Option<Place> {
    use Tag::*;
    let tag = document.tag(node);
    let mut counts = matches!(
        tag,
        Article | Aside | Blockquote | Details | Figure | Footer | Form | Header | Main | Nav
    );
    let (mut hash, mut is_vital) = (0, false);
    // These carry a class for each of the page's categories and states.
    if !matches!(tag, Article | Main) {
        for class in document.classes(node).take(8).filter(|class| !is_about_page(class)) {
            is_vital |= class.split(['-', '_']).any(names_vital);
            if !class.bytes().any(|byte| byte.is_ascii_digit()) {
                (hash, counts) = (xxh64(class.as_bytes(), hash), true);
            }
        }
    }
    (counts || is_vital)
        .then(|| Place { hash: xxh64(document.name(node).as_bytes(), hash), is_vital })
}

/// Classes that content systems make from a page's name, subject or state.
#[rustfmt::skip]
fn is_about_page(class: &str) -> bool {
    matches!(class, "active" | "current" | "first" | "last" | "odd" | "even" | "instock" | "outofstock")
        || matches!(
            class.split_once(['-', '_']),
            Some(("page" | "category" | "tag" | "author" | "format" | "slug" | "has" | "term", _))
        )
        || class.starts_with("product_")
}

#[rustfmt::skip]
fn names_vital(word: &str) -> bool {
    matches!(
        word,
        "warning" | "warn" | "danger" | "caution" | "hazard" | "price" | "stock" | "availability"
            | "Warning" | "Danger" | "Caution" | "Price" | "Stock"
    )
}
