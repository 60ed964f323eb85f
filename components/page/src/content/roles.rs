//! What the markup says that a block is: by its tag, its ARIA role, or the whole of a class or id.
//!
//! A name counts only if all its words are known here. `site-footer` and `related-posts` therefore
//! count, while `has-sidebar`, `elementor-widget` and `related-work` say nothing.

use sitesheaf_html::{Document, NodeId, Reading, Tag, recall};

use super::names::{self, Name};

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
    // Ids on these are made from the heading's words, such as "Comments" in a language manual.
    by_markup(document, node, tag, || {
        tag.heading_level().is_some()
            || tag == Tag::Section && document.classes(node).next().is_none()
            || document.has_class(node, "section")
    })
}

/// Whether an element is a menu, a dialog or a cookie banner.
pub fn is_frame(document: &Document, node: NodeId) -> bool {
    of(document, node, document.tag(node)) == Role::Frame
}

pub(super) fn without_id(document: &Document, node: NodeId) -> Role {
    by_markup(document, node, document.tag(node), || true)
}

fn by_markup(document: &Document, node: NodeId, tag: Tag, id_is_prose: impl Fn() -> bool) -> Role {
    match tag {
        Tag::Nav | Tag::Dialog | Tag::Search => return Role::Frame,
        Tag::Footer => return Role::Furniture,
        // A term is named for what it defines, as a function's `signature` is.
        Tag::Main | Tag::Body | Tag::Dt | Tag::Pre => return Role::Unknown,
        _ => {}
    }
    let roles = document.raw_attrs(node).map(|(name, value)| match (name, value) {
        (
            "role",
            "navigation" | "contentinfo" | "dialog" | "alertdialog" | "search" | "menu" | "menubar",
        ) => Role::Frame,
        ("role", "banner" | "complementary" | "toolbar") => Role::Furniture,
        // Doxygen's banner.
        ("id", "projectlogo" | "projectalign" | "projectname" | "MSearchBox") => Role::Frame,
        ("itemprop", "articleBody") => Role::Body,
        ("id", _) if value.contains([' ', '/', '(']) => Role::Unknown,
        ("class" | "id", _) => (names::of(document, value).map(of_name).max())
            .filter(|&role| role != Role::Unknown && !(name == "id" && id_is_prose()))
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
#[inline]
fn of_name(name: Name) -> Role {
    match name.parts() {
        (whole, Some([block, element])) => {
            of_words(whole).max(of_words(block).max(of_words(element)).clutter())
        }
        (whole, None) => of_words(whole),
    }
}

#[inline]
fn of_words(name: Name) -> Role {
    let mut seen = 0u16;
    let mut words = 0;
    for word in name.words() {
        let Some(word) = meaning(word.hash) else { return Role::Unknown };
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

#[rustfmt::skip]
const VOCABULARY: &[(Word, &[&str])] = &[
    (Word::Frame, &[
        "navbar", "megamenu", "submenu", "breadcrumb", "breadcrumbs", "cookie", "consent", "gdpr",
        "minicart", "offcanvas", "navheader", "navfooter",
    ]),
    (Word::Control, &["share", "sharing", "skip", "helpful", "pagination"]),
    (Word::Furniture, &[
        "nav", "navigation", "menu", "footer", "sidebar", "social", "related", "newsletter",
        "subscribe", "signup", "modal", "popup", "ad", "ads", "advert", "advertisement", "promo",
        "pager", "toc", "feedback", "cta", "respond", "signature", "recommended", "recommendations",
        "popular", "trending", "toolbar", "drawer", "cart", "login", "topbar", "copyright",
        "actions", "filters", "facets", "reactions", "dropdown", "announcement", "subscription",
        "upsell", "wishlist", "tooltip", "btn", "sig", "controls", "avatar", "badges", "sort",
        "filter", "swatches",
    ]),
    (Word::Comments, &["comment", "comments", "commentlist", "reviews"]),
    (Word::Header, &["header"]),
    (Word::Site, &["site", "global", "top", "mobile"]),
    (Word::Post, &["post", "entry", "article", "blog", "story", "markdown"]),
    (Word::Body, &["content", "body"]),
    (Word::Neutral, &[
        "main", "page", "primary", "secondary", "left", "right", "bottom", "side", "wrap",
        "wrapper", "container", "inner", "outer", "area", "box", "block", "section", "bar",
        "banner", "notice", "list", "item", "items", "link", "links", "button", "buttons", "icons",
        "posts", "articles", "products", "stories", "form", "widget", "widgets", "info", "bio",
        "card", "sticky", "desktop", "mega", "overlay", "panel", "message", "single", "about", "to",
        "this", "was", "js", "c", "l", "t", "wp", "module", "component", "user", "text", "title",
        "details", "description", "slot", "unit", "product", "group", "row", "col", "grid",
        "carousel", "slider", "customer", "thread", "topic", "heading", "holder", "media", "sub",
        "inline", "floating", "email", "author", "meta",
    ]),
];

const SLOTS: usize = 1024;

/// The vocabulary by its hashes. Words that collide take the next slot.
static MEANINGS: [Option<(u32, Word)>; SLOTS] = {
    let (mut slots, mut group) = ([None; SLOTS], 0);
    while group < VOCABULARY.len() {
        let ((meaning, words), mut index) = (VOCABULARY[group], 0);
        while index < words.len() {
            let hash = names::hash(words[index]);
            let mut at = hash as usize;
            while slots[at % SLOTS].is_some() {
                at += 1;
            }
            slots[at % SLOTS] = Some((hash, meaning));
            index += 1;
        }
        group += 1;
    }
    slots
};

#[inline]
fn meaning(hash: u32) -> Option<Word> {
    let mut probes = (hash as usize % SLOTS..).map_while(|at| MEANINGS[at % SLOTS]);
    probes.find(|known| known.0 == hash).map(|known| known.1)
}

/// What parts of names can say. They may only be a reason to keep something.
#[derive(Clone, Copy)]
enum Mention {
    Credit,
    Footnote,
    Contents,
    Note,
    Footer,
    Post,
    Everyday,
}

#[rustfmt::skip]
const MENTIONS: [(Mention, &[u32]); 7] = [
    (Mention::Post, &names::hashes(["post", "comment", "message"])),
    (Mention::Footer, &names::hashes(["footer"])),
    (Mention::Everyday, &names::hashes([
        "menu", "cookie", "subscription", "filter", "announcement",
    ])),
    (Mention::Credit, &names::hashes(["author", "username", "creator"])),
    (Mention::Footnote, &names::hashes(["footnote", "footnotes", "endnote", "endnotes"])),
    (Mention::Contents, &names::hashes(["toc"])),
    (Mention::Note, &names::hashes([
        "note", "tip", "warning", "caution", "danger", "callout", "admonition", "quote",
    ])),
];

/// Whether an element names who wrote a post, or when.
pub(super) fn is_credit(document: &Document, node: NodeId) -> bool {
    document.tag(node) == Tag::Time || mentions(document, node, Mention::Credit)
}

pub(super) fn is_footnote(document: &Document, node: NodeId) -> bool {
    mentions(document, node, Mention::Footnote)
}

pub(super) fn is_contents(document: &Document, node: NodeId) -> bool {
    mentions(document, node, Mention::Contents)
}

pub(super) fn is_footer(document: &Document, node: NodeId) -> bool {
    mentions(document, node, Mention::Footer)
}

pub(super) fn is_of_a_post(document: &Document, node: NodeId) -> bool {
    mentions(document, node, Mention::Post)
}

/// Whether its name has a word for clutter that content is often about.
pub(super) fn is_everyday(document: &Document, node: NodeId) -> bool {
    mentions(document, node, Mention::Everyday) || document.has_class(node, "popular")
}

/// Whether an `<aside>` is a callout or footnote in the text, and no sidebar.
pub(super) fn is_note(document: &Document, aside: NodeId) -> bool {
    mentions(document, aside, Mention::Note) || is_footnote(document, aside)
}

fn mentions(document: &Document, node: NodeId, wanted: Mention) -> bool {
    let read = |list: &str| {
        let words = names::of(document, list).flat_map(Name::words);
        let found = words.filter_map(|word| MENTIONS.iter().find(|it| it.1.contains(&word.hash)));
        found.fold(0, |all, (mention, _)| all | 1 << *mention as u8)
    };
    // Many runs may ask about one element, so little of it is read.
    let attrs = document.raw_attrs(node).take(12).filter(|(_, value)| value.len() < 400);
    let mut lists = attrs.filter(|(name, _)| matches!(*name, "class" | "role" | "itemprop"));
    lists.any(|(_, list)| recall(Reading::Mentions, document, list, read) >> wanted as u8 & 1 == 1)
}

/// Whether an element is a tab's label, or a row of them.
pub(super) fn is_tab(document: &Document, node: NodeId) -> bool {
    document.raw_attrs(node).any(|attr| matches!(attr, ("role", "tablist" | "tab")))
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
