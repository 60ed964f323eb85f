//! What an element's attributes say about how it shows, read in one pass.
//!
//! There is no style sheet to consult, so this goes by inline styles, ARIA roles and the class
//! names that frameworks and generators share. Only whole class names hide anything.

use sitesheaf_html::{Document, NodeId, Tag};

use crate::tree::{short_text, text_is};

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

impl Traits {
    pub fn of(document: &Document, node: NodeId) -> Self {
        let mut bits = 0;
        for (name, value) in document.raw_attrs(node) {
            bits |= match name {
                "class" => value.split_ascii_whitespace().fold(CLASSED, |all, c| all | class(c)),
                "style" => value.split(';').fold(0, |all, rule| all | style(rule)),
                "role" => role(value),
                // React streams finished content in hidden elements with such ids.
                "id" if value.starts_with("S:") => HAS_ID | REVEALED,
                "id" => HAS_ID,
                "hidden" if value == "until-found" => 0,
                "hidden" => HIDDEN,
                "aria-labelledby" | "x-show" => REVEALED,
                "data-math" | "data-tex" | "data-latex" | "jax" => MATH,
                "data-callout" => CALLOUT,
                "data-line" => CODE_LINE,
                "data-footnote-backref" => NOTE_LABEL,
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

fn class(name: &str) -> u32 {
    match name {
        "hidden" | "d-none" | "is-hidden" | "sr-only" | "visually-hidden" | "visuallyhidden"
        | "screen-reader-text" | "screen-reader-only" | "show-for-sr" => HIDDEN,
        "sm:block"
        | "md:block"
        | "lg:block"
        | "xl:block"
        | "sm:flex"
        | "md:flex"
        | "lg:flex"
        | "xl:flex"
        | "sm:grid"
        | "md:grid"
        | "lg:grid"
        | "sm:inline"
        | "md:inline"
        | "lg:inline"
        | "sm:table-cell"
        | "md:table-cell"
        | "lg:table-cell"
        | "d-sm-block"
        | "d-md-block"
        | "d-lg-block"
        | "d-md-flex"
        | "d-lg-flex"
        | "collapse"
        | "callout-content"
        | "admonition-content"
        | "mwe-math-mathml-a11y" => REVEALED,
        "block" | "d-block" => BLOCK,
        "inline-block" | "badge" | "btn" | "button" | "chip" | "pill" => SPACED,
        "flex" | "inline-flex" | "d-flex" | "grid" => ROW | SPACED,
        "nav-tabs" | "tabbed-labels" | "tabs" | "tab-list" | "tabs-nav" | "tab-nav" => TAB_LIST,
        "tab-pane" | "tab-panel" | "tabpanel" | "tabs-panel" | "tabbed-block" => PANEL,
        "tab-content" | "tabcontent" | "tabbed-content" | "sd-tab-content" => REVEALED,
        "katex"
        | "katex-display"
        | "mwe-math-element"
        | "MathJax"
        | "MathJax_Preview"
        | "MathJax_Display"
        | "MathJax_SVG"
        | "MathJax_SVG_Display"
        | "MathJax_CHTML"
        | "MJXc-display"
        | "hurmet-tex" => MATH,
        "admonition" | "callout" | "alert" | "markdown-alert" | "theme-admonition" | "notecard"
        | "custom-block" => CALLOUT,
        "admonition-title"
        | "callout-title"
        | "alert-heading"
        | "alert-title"
        | "markdown-alert-title"
        | "custom-block-title" => CALLOUT_TITLE,
        "gutter"
        | "lineno"
        | "linenos"
        | "linenodiv"
        | "linenumber"
        | "line-number"
        | "line-numbers"
        | "line-numbers-rows"
        | "line-num"
        | "ln"
        | "lnt"
        | "lntd"
        | "rouge-gutter"
        | "blob-num"
        | "hljs-ln-numbers"
        | "cm-gutters"
        | "crayon-nums"
        | "CodeMirror-linenumber" => GUTTER,
        "line" | "code-line" | "token-line" | "cm-line" => CODE_LINE,
        "code-block" | "codeblock" | "cm-content" | "whitespace-pre" => CODE_BLOCK,
        "modal" | "dropdown-menu" => POP_UP,
        "select-none" => UNSELECTABLE,
        "copy-button"
        | "copybtn"
        | "copy-btn"
        | "btn-copy"
        | "copy-code-button"
        | "clipboard-button"
        | "copy-to-clipboard"
        | "mw-editsection"
        | "material-icons"
        | "material-symbols-outlined"
        | "hover-container" => CONTROL,
        "headerlink" | "permalink" | "anchor" | "hash-link" | "header-anchor" | "anchor-link"
        | "heading-anchor" | "anchorjs-link" => PERMALINK,
        "footnote"
        | "footnote-definition"
        | "footnote-item"
        | "footdef"
        | "footnote-ref"
        | "footnote-reference" => NOTE,
        "footnote-definition-label"
        | "footnote-backref"
        | "footnote-back"
        | "reversefootnote"
        | "mw-cite-backlink"
        | "backrefs"
        | "label" => NOTE_LABEL,
        _ if name.starts_with("admonitionHeading") => CALLOUT_TITLE,
        _ if name.starts_with("accordion") || name.starts_with("faq") => REVEALED,
        _ => 0,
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
        _ => 0,
    }
}

fn role(name: &str) -> u32 {
    match name {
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

#[rustfmt::skip]
pub fn is_invisible_with(document: &Document, node: NodeId, traits: Traits) -> bool {
    use Tag::*;
    match document.tag(node) {
        Head | Title | Style | Template | Svg | Iframe | Select | Datalist | Textarea | Audio
        | Video | Canvas | Embed | Noembed | Noframes | Map | Rp => true,
        // Pages hide these only until their scripts have run.
        Html | Body | Main => false,
        Script => !crate::math::is_tex_script(document, node),
        Dialog if !document.has_attr(node, "open") => true,
        Noscript => short_text(document, node, 300).is_some_and(|text| {
            text.to_ascii_lowercase().contains("javascript")
        }),
        Button if is_copy_button(document, node) => true,
        _ => traits.is_hidden() && !is_folded(document, node, traits),
    }
}

fn is_copy_button(document: &Document, node: NodeId) -> bool {
    let copies = |text: &str| {
        let mut words = text.split(|c: char| !c.is_ascii_alphabetic());
        words.any(|word| {
            ["copy", "copied", "clipboard"].iter().any(|w| word.eq_ignore_ascii_case(w))
        })
    };
    let naming = |name| matches!(name, "class" | "title" | "aria-label");
    document.raw_attrs(node).any(|(name, value)| naming(name) && copies(value))
        || text_is(document, node, 24, copies)
}

/// A hidden element that a control beside it opens, or one of a set of tab contents.
fn is_folded(document: &Document, node: NodeId, traits: Traits) -> bool {
    let in_tabs =
        |parent| document.classes(parent).take(16).any(|c| c == "tab-content" || c == "tabs");
    let opens_it = |control| {
        let named = document.attr(control, "aria-controls");
        named.is_some() && named == document.attr(node, "id")
    };
    !traits.has(CONTROL | POP_UP)
        && document.tag(node).is_block()
        && (document.parent(node).is_some_and(in_tabs)
            || crate::tree::previous_element(document, node)
                .is_some_and(|header| document.descendants(header).take(4).any(opens_it)))
}
