//! What an element's attributes say about how it shows, read in one pass.
//!
//! There is no style sheet to consult, so this goes by inline styles, ARIA roles and the class
//! names that frameworks and generators share. Only whole class names hide anything.

use sitesheaf_html::{Document, NodeId, Reading, Tag, recall};

use crate::tree::{near, next_element, previous_element, short_text, text_is};

#[derive(Clone, Copy, Default)]
pub struct Traits(u32);

pub const HIDDEN: u32 = 1;
/// Hidden only until the reader asks for it, or on some screens.
pub const REVEALED: u32 = 1 << 1;
pub const CLASSED: u32 = 1 << 2;
pub const BLOCK: u32 = 1 << 3;
/// Stands apart from its neighbours on the line.
pub const SPACED: u32 = 1 << 4;
/// Lays its children out as separate boxes.
pub const ROW: u32 = 1 << 5;
pub const TAB_LIST: u32 = 1 << 6;
pub const PANEL: u32 = 1 << 7;
pub const MATH: u32 = 1 << 8;
pub const CALLOUT: u32 = 1 << 9;
pub const CALLOUT_TITLE: u32 = 1 << 10;
pub const GUTTER: u32 = 1 << 11;
pub const CODE_LINE: u32 = 1 << 12;
pub const CODE_BLOCK: u32 = 1 << 13;
pub const UNSELECTABLE: u32 = 1 << 14;
/// A control or an icon, whose text is not part of the page's.
pub const CONTROL: u32 = 1 << 15;
pub const PERMALINK: u32 = 1 << 16;
pub const NOTE: u32 = 1 << 17;
/// A footnote's own number, or its link back to the text.
pub const NOTE_LABEL: u32 = 1 << 18;
pub const LAYOUT: u32 = 1 << 19;
/// Opens over the page, and is no part of it while closed.
pub const POP_UP: u32 = 1 << 20;
pub const HAS_ID: u32 = 1 << 21;
/// May hold TeX with no delimiters.
pub const BARE_TEX: u32 = 1 << 22;
/// Shows the line ends in its text.
pub const KEEPS_LINES: u32 = 1 << 23;
/// Shows only on hovering, if it is part of a code block or of a picture's link.
pub const OVERLAY: u32 = 1 << 24;
pub const BOLD: u32 = 1 << 25;
pub const NOT_BOLD: u32 = 1 << 26;
pub const ITALIC: u32 = 1 << 27;
/// A heading or a table by its role alone.
pub const HEADING: u32 = 1 << 28;
pub const TABLE: u32 = 1 << 29;
/// A callout if it opens with a heading that is only its title, as DocBook writes them.
pub const TITLED_CALLOUT: u32 = 1 << 30;
/// A script counts up to the number in one of [`COUNTER_ENDS`].
pub const COUNTER: u32 = 1 << 31;
pub const COUNTER_ENDS: [&str; 4] =
    ["data-to-value", "data-purecounter-end", "data-count", "data-target"];

impl Traits {
    pub fn of(document: &Document, node: NodeId) -> Self {
        let mut bits = 0;
        for (name, value) in document.raw_attrs(node) {
            bits |= match name {
                "class" => recall(Reading::Classes, document, value, crate::classes::traits),
                "style" => recall(Reading::Style, document, value, |rules| {
                    rules.split(';').fold(0, |all, rule| all | style(rule))
                }),
                "role" => role(value),
                // React streams finished content in hidden elements with such ids.
                "id" if value.starts_with("S:") => HAS_ID | REVEALED,
                "id" => HAS_ID,
                "hidden" if value == "until-found" => 0,
                "hidden" => HIDDEN,
                "aria-labelledby" | "x-show" => REVEALED,
                "data-math" | "data-tex" | "data-latex" | "jax" => MATH,
                "data-as" if value == "p" => BLOCK,
                "data-callout" => CALLOUT,
                "data-line" => CODE_LINE,
                "data-footnote-backref" => NOTE_LABEL,
                _ if COUNTER_ENDS.contains(&name) => COUNTER,
                _ => 0,
            };
        }
        Self(bits)
    }

    /// Whether any of the given traits is present.
    pub fn has(self, traits: u32) -> bool {
        self.0 & traits != 0
    }

    pub fn is_hidden(self) -> bool {
        self.has(CONTROL) || (self.has(HIDDEN) && (self.has(POP_UP) || !self.has(REVEALED | PANEL)))
    }
}

fn style(rule: &str) -> u32 {
    let Some((property, value)) = rule.split_once(':') else { return 0 };
    let value = value.trim_ascii().trim_end_matches("!important").trim_ascii_end();
    match (property.trim_ascii(), value) {
        ("display", "none") | ("visibility", "hidden") => HIDDEN,
        ("display", "block") => BLOCK,
        ("display", "inline-block") => SPACED,
        ("display", "flex" | "inline-flex" | "grid") => ROW | SPACED,
        ("user-select" | "-webkit-user-select", "none") => UNSELECTABLE,
        ("white-space", "pre") => CODE_BLOCK,
        ("white-space", "pre-line" | "pre-wrap" | "break-spaces") => KEEPS_LINES,
        ("font-weight", "bold" | "700" | "800" | "900") => BOLD,
        ("font-weight", "normal" | "400") => NOT_BOLD,
        ("font-style", "italic") => ITALIC,
        _ => 0,
    }
}

fn role(name: &str) -> u32 {
    match name {
        "heading" => HEADING,
        "table" | "grid" => TABLE,
        "tablist" => TAB_LIST,
        "tabpanel" => PANEL,
        "tab" | "button" => SPACED,
        "region" => REVEALED,
        "dialog" | "alertdialog" | "menu" => POP_UP,
        "tooltip" | "listbox" => CONTROL,
        "presentation" | "none" => LAYOUT,
        "doc-footnote" | "doc-endnote" | "doc-noteref" => NOTE,
        "doc-backlink" => NOTE_LABEL,
        _ => 0,
    }
}

/// Whether a node and its subtree never show. Hidden tab panels and closed `<details>` do show.
pub fn is_invisible(document: &Document, node: NodeId) -> bool {
    document.is_element(node) && is_invisible_with(document, node, Traits::of(document, node))
}

#[inline(always)]
#[rustfmt::skip]
pub fn is_invisible_with(document: &Document, node: NodeId, traits: Traits) -> bool {
    use Tag::*;
    match document.tag(node) {
        Head | Title | Style | Template | Svg | Iframe | Select | Datalist | Audio
        | Video | Canvas | Embed | Noembed | Noframes | Map | Rp => true,
        // Pages hide these only until their scripts have run.
        Html | Body | Main => false,
        Textarea if !document.has_class(node, "code") => true,
        Script => !crate::math::is_tex_script(document, node),
        Dialog if !document.has_attr(node, "open") => true,
        Noscript => short_text(document, node, 300).is_some_and(|text| {
            text.to_ascii_lowercase().contains("javascript")
        }),
        Button if is_tool_button(document, node) => true,
        Div if traits.has(OVERLAY) && is_overlay(document, node) => true,
        _ => traits.is_hidden() && !is_folded(document, node, traits),
    }
}

fn is_overlay(document: &Document, node: NodeId) -> bool {
    let pairs = [("code-toolbar", "toolbar"), ("lightbox", "meta"), ("fragment", "ttc")];
    document.parent(node).is_some_and(|parent| {
        pairs
            .iter()
            .any(|(outer, own)| document.has_class(node, own) && document.has_class(parent, outer))
    })
}

/// A button that copies code or closes a box.
fn is_tool_button(document: &Document, node: NodeId) -> bool {
    let copies = |text: &str| {
        let mut words = text.split(|c: char| !c.is_ascii_alphabetic());
        words.any(|word| {
            ["copy", "copied", "clipboard"].iter().any(|w| word.eq_ignore_ascii_case(w))
        })
    };
    let closes =
        |text: &str| ["close", "btn-close", "dismiss"].iter().any(|w| text.eq_ignore_ascii_case(w));
    let naming = |name| matches!(name, "class" | "title" | "aria-label");
    let is_tool = |value| {
        recall(Reading::Button, document, value, |it| u32::from(copies(it) || closes(it))) == 1
    };
    (document.raw_attrs(node).any(|(name, value)| naming(name) && is_tool(value))
        || text_is(document, node, 24, copies))
        && !names_a_section(document, node)
}

/// A button that is a whole heading or a tab, or that opens a section and is not named for an action.
fn names_a_section(document: &Document, button: NodeId) -> bool {
    let is_heading = |parent| {
        document.tag(parent).heading_level().is_some()
            && short_text(document, parent, 200)
                .is_some_and(|all| text_is(document, button, 200, |own| own == all))
    };
    let is_action = |text: &str| {
        let verb = text.split(' ').next().unwrap_or_default();
        ["", "copy", "close", "×"].iter().any(|it| verb.eq_ignore_ascii_case(it))
    };
    document.parent(button).is_some_and(is_heading)
        || document.raw_attrs(button).any(|attr| attr == ("role", "tab"))
        || document.has_attr(button, "aria-expanded") && !text_is(document, button, 24, is_action)
}

/// What follows "Was this helpful?" is only thanks, as are most short texts after a question.
fn is_answer(document: &Document, header: NodeId, node: NodeId) -> bool {
    let asks = |text: &str| text.ends_with(['?', '？', '؟']) && !text.contains("helpful");
    text_is(document, header, 200, asks) && short_text(document, node, 60).is_none()
}

/// Looks at parts of class names, which is safe since it only ever keeps text.
fn is_named_as_fold(document: &Document, node: NodeId) -> bool {
    let has = |class: &str, words: &[&str]| {
        let mut parts = class.split(['-', '_']).take(8);
        parts.any(|part| words.iter().any(|word| part.eq_ignore_ascii_case(word)))
    };
    let folds = ["accordion", "collapse", "collapsible", "expander", "expandable", "answer", "faq"];
    document.classes(node).take(16).any(|class| {
        has(class, &folds)
            || has(class, &["tab", "tabs", "toggle", "more", "spoiler", "expand"])
                && has(class, &["content", "panel", "pane", "body", "text"])
    })
}

/// Other code than that in a like element next to it, as when a switch shows one language at a time.
fn is_other_listing(document: &Document, node: NodeId) -> bool {
    let code = |holder| near(document, holder, Tag::Pre).map(|pre| document.descendants(pre));
    let letters = |it| document.text(it).bytes().filter(|byte| !byte.is_ascii_whitespace());
    let Some(own) = code(node) else { return false };
    let beside = [previous_element(document, node), next_element(document, node)];
    let alike = beside.into_iter().flatten().filter(|&it| document.tag(it) == document.tag(node));
    let is_other = |other: _| !own.clone().flat_map(letters).eq(Iterator::flat_map(other, letters));
    alike.filter_map(code).next().is_some_and(is_other)
}

/// A hidden element that a control beside it opens, the answer to a question before it, or the
/// content of a tab or a `<details>`.
fn is_folded(document: &Document, node: NodeId, traits: Traits) -> bool {
    let in_tabs = |parent| {
        document.tag(parent) == Tag::Details
            || document.classes(parent).take(16).any(|c| c == "tab-content" || c == "tabs")
    };
    let opens_it = |control| {
        let named = document.attr(control, "aria-controls");
        named.is_some() && named == document.attr(node, "id")
    };
    !traits.has(CONTROL | POP_UP)
        && document.tag(node).is_block()
        && (document.parent(node).is_some_and(in_tabs)
            || is_named_as_fold(document, node)
            || is_other_listing(document, node)
            || previous_element(document, node).is_some_and(|header| {
                document.descendants(header).take(4).any(opens_it)
                    || is_answer(document, header, node)
            }))
}
