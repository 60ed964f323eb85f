//! What the markup says that a block is: by its tag, its ARIA role, or the whole of a class or id.
//!
//! A name counts only if all its words are known here. `site-footer` and `related-posts` therefore
//! count, while `has-sidebar`, `elementor-widget` and `related-work` say nothing.

use sitesheaf_html::{Document, NodeId, Tag};

/// Where names disagree, the later variant wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    #[default]
    Unknown,
    /// The body of an article or post.
    Body,
    /// Readers' comments: clutter under an article, and the content of a thread.
    Comments,
    /// Sidebars, offers and the like, which are seldom content.
    Furniture,
    /// Sharing buttons, pagers and the like, which never are unless they hold prose.
    Control,
    /// Menus and cookie banners, which never are.
    Frame,
}

impl Role {
    /// A part of a body is not the body, while a part of clutter is clutter.
    fn clutter(self) -> Self {
        if self == Self::Body { Self::Unknown } else { self }
    }
}

pub(super) fn of(document: &Document, node: NodeId, tag: Tag) -> Role {
    match tag {
        Tag::Nav | Tag::Dialog | Tag::Search => return Role::Frame,
        Tag::Footer => return Role::Furniture,
        // A term is named for what it defines, as a function's `signature` is.
        Tag::Main | Tag::Body | Tag::Dt | Tag::Pre => return Role::Unknown,
        _ => {}
    }
    // Ids on these are made from the heading's words, such as "Comments" in a language manual.
    let id_is_prose = || {
        tag.heading_level().is_some()
            || tag == Tag::Section && document.classes(node).next().is_none()
            || document.has_class(node, "section")
    };
    let roles = document.raw_attrs(node).map(|(name, value)| match (name, value) {
        (
            "role",
            "navigation" | "contentinfo" | "dialog" | "alertdialog" | "search" | "menu" | "menubar",
        ) => Role::Frame,
        ("role", "banner" | "complementary" | "toolbar") => Role::Furniture,
        ("itemprop", "articleBody") => Role::Body,
        ("class", _) => value.split_ascii_whitespace().map(of_name).max().unwrap_or(Role::Unknown),
        ("id", _) => Some(of_name(value))
            .filter(|&role| role != Role::Unknown && !id_is_prose())
            .unwrap_or(Role::Unknown),
        _ => Role::Unknown,
    });
    roles.max().unwrap_or(Role::Unknown)
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Frame,
    Control,
    Furniture,
    Comments,
    /// Furniture only as the site's own: `header`, `site-header`, but not `post-header`.
    Header,
    Site,
    /// What a body is the body of.
    Post,
    Body,
    Neutral,
}

/// A name in the style `block__element--modifier` is two names and a state.
fn of_name(name: &str) -> Role {
    let split =
        |name: &str, mark: &[u8; 2]| name.as_bytes().windows(2).position(|pair| pair == mark);
    let name = &name[..split(name, b"--").unwrap_or(name.len())];
    match split(name, b"__") {
        Some(at) => of_words(name).max(of_words(&name[..at]).max(of_words(&name[at..])).clutter()),
        None => of_words(name),
    }
}

fn of_words(name: &str) -> Role {
    let mut seen = 0u16;
    let mut words = 0;
    for word in words_of(name) {
        let Some(word) = meaning(word) else { return Role::Unknown };
        seen |= 1 << word as u8;
        words += 1;
    }
    let has = |word: Word| seen >> word as u8 & 1 == 1;
    if has(Word::Frame) {
        Role::Frame
    } else if has(Word::Control) {
        Role::Control
    } else if has(Word::Furniture) || has(Word::Header) && has(Word::Site) {
        Role::Furniture
    } else if has(Word::Comments) {
        Role::Comments
    } else if has(Word::Post) && has(Word::Body) && words == 2 {
        Role::Body
    } else {
        Role::Unknown
    }
}

/// Splits at anything but a letter, and before the capitals of `camelCase`.
pub(super) fn words_of(name: &str) -> impl Iterator<Item = &[u8]> {
    let runs = name.as_bytes().chunk_by(|a, b| {
        a.is_ascii_alphabetic() && b.is_ascii_lowercase()
            || a.is_ascii_uppercase() && b.is_ascii_uppercase()
    });
    runs.filter(|run| run[0].is_ascii_alphabetic() || !run[0].is_ascii())
}

#[rustfmt::skip]
fn meaning(word: &[u8]) -> Option<Word> {
    let mut buffer = [0; 16];
    let lower = buffer.get_mut(..word.len())?;
    lower.iter_mut().zip(word).for_each(|(to, from)| *to = from | 0x20);
    Some(match &*lower {
        b"navbar" | b"megamenu" | b"submenu" | b"breadcrumb" | b"breadcrumbs" | b"cookie"
        | b"consent" | b"gdpr" | b"minicart" | b"offcanvas" => Word::Frame,
        b"share" | b"sharing" | b"skip" | b"helpful" | b"pagination" => Word::Control,
        b"nav" | b"navigation" | b"menu" | b"footer" | b"sidebar" | b"social" | b"related"
        | b"newsletter" | b"subscribe" | b"signup" | b"modal" | b"popup" | b"ad" | b"ads"
        | b"advert" | b"advertisement" | b"promo" | b"pager" | b"toc" | b"feedback" | b"cta"
        | b"respond" | b"signature" | b"recommended" | b"recommendations" | b"popular"
        | b"trending" | b"toolbar" | b"drawer" | b"cart" | b"login" | b"topbar" | b"copyright"
        | b"actions" | b"filters" | b"facets" | b"reactions" | b"dropdown" | b"announcement"
        | b"subscription" | b"upsell" | b"wishlist" | b"tooltip" | b"btn" | b"sig" | b"controls"
        | b"avatar" | b"badges" | b"sort" | b"filter" | b"swatches" => Word::Furniture,
        b"comment" | b"comments" | b"commentlist" | b"reviews" => Word::Comments,
        b"header" => Word::Header,
        b"site" | b"global" | b"top" | b"mobile" => Word::Site,
        b"post" | b"entry" | b"article" | b"blog" | b"story" | b"markdown" => Word::Post,
        b"content" | b"body" => Word::Body,
        b"main" | b"page" | b"primary" | b"secondary" | b"left" | b"right" | b"bottom" | b"side"
        | b"wrap" | b"wrapper" | b"container" | b"inner" | b"outer" | b"area" | b"box" | b"block"
        | b"section" | b"bar" | b"banner" | b"notice" | b"list" | b"item" | b"items" | b"link"
        | b"links" | b"button" | b"buttons" | b"icons" | b"posts" | b"articles" | b"products"
        | b"stories" | b"form" | b"widget" | b"widgets" | b"info" | b"bio" | b"card" | b"sticky"
        | b"desktop" | b"mega" | b"overlay" | b"panel" | b"message" | b"single" | b"about" | b"to"
        | b"this" | b"was" | b"js" | b"c" | b"l" | b"wp" | b"module" | b"component" | b"user"
        | b"text" | b"title" | b"details" | b"description" | b"slot" | b"unit" | b"product" | b"group"
        | b"row" | b"col" | b"grid" | b"carousel" | b"slider" | b"customer" | b"thread" | b"topic"
        | b"heading" | b"holder" | b"media" | b"sub" | b"inline" | b"floating" | b"email"
        | b"author" | b"meta" => Word::Neutral,
        _ => return None,
    })
}

/// Whether an element names who wrote a post, or when.
pub(super) fn is_credit(document: &Document, node: NodeId) -> bool {
    document.tag(node) == Tag::Time || mentions(document, node, &["author", "username", "creator"])
}

pub(super) fn is_footnote(document: &Document, node: NodeId) -> bool {
    mentions(document, node, &["footnote", "footnotes", "endnote", "endnotes"])
}

/// Whether an `<aside>` is a callout or footnote in the text, and no sidebar.
pub(super) fn is_note(document: &Document, aside: NodeId) -> bool {
    let words = ["note", "tip", "warning", "caution", "danger", "callout", "admonition", "quote"];
    mentions(document, aside, &words) || is_footnote(document, aside)
}

/// Looks at parts of names, and so may only be a reason to keep something.
fn mentions(document: &Document, node: NodeId, wanted: &[&str]) -> bool {
    // Many runs may ask about one element, so little of it is read.
    let attrs = document.raw_attrs(node).take(12).filter(|(_, value)| value.len() < 400);
    let names = attrs.filter(|(name, _)| matches!(*name, "class" | "role" | "itemprop"));
    let mut words = names.flat_map(|(_, value)| words_of(value));
    words.any(|word| wanted.iter().any(|wanted| word.eq_ignore_ascii_case(wanted.as_bytes())))
}

/// Whether a `<button>` names a tab or a folded section, and so stands for a heading.
pub(super) fn is_disclosure(document: &Document, button: NodeId) -> bool {
    let in_heading =
        document.parent(button).is_some_and(|above| document.tag(above).heading_level().is_some());
    in_heading
        || document
            .raw_attrs(button)
            .any(|attr| matches!(attr, ("aria-controls" | "aria-expanded", _) | ("role", "tab")))
}
