//! What an element's attributes say about how it shows, read in one pass.
//!
//! There is no style sheet to consult, so this goes by inline styles, ARIA roles and the class
//! names that frameworks and generators share. Only whole class names hide anything.

use sitesheaf_html::{Document, NodeId, Reading, recall};

#[derive(Clone, Copy, Default)]
pub struct Traits(u64);

pub const HIDDEN: u64 = 1;
/// Hidden only until the reader asks for it, or on some screens.
pub const REVEALED: u64 = 1 << 1;
pub const CLASSED: u64 = 1 << 2;
pub const BLOCK: u64 = 1 << 3;
/// Stands apart from its neighbours on the line.
pub const SPACED: u64 = 1 << 4;
/// Lays its children out as separate boxes.
pub const ROW: u64 = 1 << 5;
pub const TAB_LIST: u64 = 1 << 6;
pub const PANEL: u64 = 1 << 7;
pub const MATH: u64 = 1 << 8;
pub const CALLOUT: u64 = 1 << 9;
pub const CALLOUT_TITLE: u64 = 1 << 10;
pub const GUTTER: u64 = 1 << 11;
pub const CODE_LINE: u64 = 1 << 12;
pub const CODE_BLOCK: u64 = 1 << 13;
pub const UNSELECTABLE: u64 = 1 << 14;
/// A control or an icon, whose text is not part of the page's.
pub const CONTROL: u64 = 1 << 15;
pub const PERMALINK: u64 = 1 << 16;
pub const NOTE: u64 = 1 << 17;
/// A footnote's own number, or its link back to the text.
pub const NOTE_LABEL: u64 = 1 << 18;
pub const LAYOUT: u64 = 1 << 19;
/// Opens over the page, and is no part of it while closed.
pub const POP_UP: u64 = 1 << 20;
pub const HAS_ID: u64 = 1 << 21;
/// May hold TeX with no delimiters.
pub const BARE_TEX: u64 = 1 << 22;
/// Shows the line ends in its text.
pub const KEEPS_LINES: u64 = 1 << 23;
/// Whether it shows depends on the elements around it.
pub const CONDITIONAL: u64 = 1 << 24;
pub const BOLD: u64 = 1 << 25;
pub const NOT_BOLD: u64 = 1 << 26;
pub const ITALIC: u64 = 1 << 27;
/// A heading or a table by its role alone.
pub const HEADING: u64 = 1 << 28;
pub const TABLE: u64 = 1 << 29;
/// A callout if it opens with a heading that is only its title, as DocBook writes them.
pub const TITLED_CALLOUT: u64 = 1 << 30;
/// A script counts up to the number in one of [`COUNTER_ENDS`].
pub const COUNTER: u64 = 1 << 31;
pub const COUNTER_ENDS: [&str; 4] =
    ["data-to-value", "data-purecounter-end", "data-count", "data-target"];
/// Meant for screen readers.
pub const SPOKEN: u64 = 1 << 32;
/// Hidden from them.
pub const UNSPOKEN: u64 = 1 << 33;
pub const STRUCK: u64 = 1 << 34;
pub const RAISED: u64 = 1 << 35;
pub const LOWERED: u64 = 1 << 36;
/// A check box that is no `<input>`.
pub const TICKED: u64 = 1 << 37;
pub const UNTICKED: u64 = 1 << 38;
/// A note that is written within its sentence, and shown in the margin.
pub const SIDE_NOTE: u64 = 1 << 39;
/// A span that is set as code.
pub const CODE_SPAN: u64 = 1 << 40;
/// The page's own title, where that is no heading.
pub const PAGE_TITLE: u64 = 1 << 41;

impl Traits {
    pub fn of(document: &Document, node: NodeId) -> Self {
        let mut bits = 0;
        for (name, value) in document.raw_attrs(node) {
            bits |=
                match name {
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
                    "aria-hidden" if value == "true" => UNSPOKEN,
                    "aria-checked"
                        if document.attr(node, "role").as_deref() == Some("checkbox") =>
                    {
                        if value == "true" { TICKED } else { UNTICKED }
                    }
                    "data-a-strike" if value == "true" => STRUCK,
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
    pub fn has(self, traits: u64) -> bool {
        self.0 & traits != 0
    }

    pub fn is_hidden(self) -> bool {
        self.has(CONTROL) || (self.has(HIDDEN) && (self.has(POP_UP) || !self.has(REVEALED | PANEL)))
    }
}

fn style(rule: &str) -> u64 {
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
        ("text-decoration" | "text-decoration-line", "line-through") => STRUCK,
        ("vertical-align", "super") => RAISED,
        ("vertical-align", "sub") => LOWERED,
        _ => 0,
    }
}

fn role(name: &str) -> u64 {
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
