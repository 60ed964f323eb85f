//! What the class names that frameworks and generators share say about an element.
//!
//! Most of a page's classes say nothing, so a table built at compile time rules them out in one step.

use crate::traits::*;

#[rustfmt::skip]
const GROUPS: &[(u64, &[&str])] = &[
    (HIDDEN, &["hidden", "d-none", "is-hidden"]),
    (HIDDEN | SPOKEN, &[
        "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only",
        "show-for-sr",
    ]),
    (SPOKEN, &["a-offscreen"]),
    (REVEALED, &[
        "sm:block", "md:block", "lg:block", "xl:block", "sm:flex", "md:flex", "lg:flex", "xl:flex",
        "sm:grid", "md:grid", "lg:grid", "sm:inline", "md:inline", "lg:inline", "sm:table-cell",
        "md:table-cell", "lg:table-cell", "d-sm-block", "d-md-block", "d-lg-block", "d-md-flex",
        "d-lg-flex", "collapse", "callout-content", "admonition-content", "mwe-math-mathml-a11y",
        "tab-content", "tabcontent", "tabbed-content", "sd-tab-content",
    ]),
    (BLOCK, &["block", "d-block"]),
    (SPACED, &["inline-block", "badge", "btn", "button", "chip", "pill", "classifier", "selected-value", "sep"]),
    // Unlike the plain `visually-hidden`, these hold words that the sentence needs, such as "Warning".
    (SPACED, &["govuk-visually-hidden", "nhsuk-u-visually-hidden"]),
    (ROW | SPACED, &["flex", "inline-flex", "d-flex", "grid"]),
    (TAB_LIST, &[
        "nav-tabs", "nav-pills", "tabbed-labels", "tabs", "tab-list", "tabs-nav", "tab-nav", "w-tab-menu",
    ]),
    (PANEL, &["tab-pane", "tab-panel", "tabpanel", "tabs-panel", "tabbed-block", "w-tab-pane"]),
    (MATH, &[
        "katex", "katex-display", "mwe-math-element", "MathJax", "MathJax_Preview", "MathJax_Display",
        "MathJax_SVG", "MathJax_SVG_Display", "MathJax_CHTML", "MJXc-display", "hurmet-tex",
    ]),
    (BARE_TEX, &["math", "arithmatex"]),
    (CALLOUT, &[
        "admonition", "admonitionblock", "callout", "alert", "markdown-alert", "theme-admonition",
        "notecard", "custom-block", "starlight-aside", "notice--warning", "notice--danger",
        "notice--info", "book-hint", "confluence-information-macro",
    ]),
    (TITLED_CALLOUT, &["note", "tip", "warning", "caution", "important"]),
    (CALLOUT_TITLE, &[
        "admonition-title", "callout-title", "alert-heading", "alert-title", "markdown-alert-title",
        "custom-block-title", "starlight-aside__title", "sd-tab-label", "tab-label",
    ]),
    (GUTTER, &[
        "gutter", "lineno", "linenos", "linenodiv", "linenumber", "line-number", "line-numbers",
        "line-numbers-rows", "line-numbers-wrapper", "line-num", "ln", "lnt", "lntd", "rouge-gutter",
        "blob-num", "hljs-ln-numbers", "cm-gutters", "crayon-nums", "CodeMirror-linenumber",
    ]),
    (CODE_LINE, &["line", "code-line", "token-line", "cm-line"]),
    (CODE_BLOCK, &[
        "code-block", "codeblock", "cm-content", "whitespace-pre", "syntaxhighlighter", "mermaid",
        "fragment",
    ]),
    (CODE_SPAN, &["code"]),
    (PAGE_TITLE, &["headertitle"]),
    (KEEPS_LINES, &["whitespace-pre-line", "whitespace-pre-wrap"]),
    (POP_UP, &["modal", "dropdown-menu"]),
    (UNSELECTABLE, &["select-none"]),
    (CONTROL, &[
        "copy-button", "copybtn", "copy-btn", "btn-copy", "copy-code-button", "clipboard-button",
        "copy-to-clipboard", "mw-editsection", "material-icons", "material-symbols-outlined",
        "hover-container", "twoslash-popup-container", "viewcode-link", "elementor-tab-mobile-title",
        "hideme", "w-condition-invisible", "menu-item-price-bottom", "ltx_note_mark", "ltx_tag_note",
        "annottext", "method-click-advice", "summary_toggle", "constants_summary_toggle", "inheritanceTree",
    ]),
    (CONDITIONAL, &[
        "toolbar", "meta", "ttc", "price__regular", "price__sale", "price__badge-sale",
        "price__badge--sale", "price__badge-sold-out", "price__badge--sold-out", "ssr-variant",
    ]),
    (STRUCK, &["line-through", "text-decoration-line-through", "a-text-strike", "compare-at-price"]),
    (LAYOUT, &["blockList", "blockListLast", "member-list", "details-list", "summary-list"]),
    (TICKED, &["checkbox-on"]),
    (UNTICKED, &["checkbox-off"]),
    (SIDE_NOTE, &["ltx_note_outer", "sidenote", "marginnote"]),
    (PERMALINK, &[
        "headerlink", "permalink", "anchor", "hash-link", "header-anchor", "anchor-link",
        "heading-anchor", "anchorjs-link",
    ]),
    (NOTE, &[
        "footnote", "footnote-definition", "footnote-item", "footdef", "footnote-ref",
        "footnote-reference",
    ]),
    (NOTE_LABEL, &[
        "footnote-definition-label", "footnote-backref", "footnote-back", "reversefootnote",
        "mw-cite-backlink", "backrefs", "label",
    ]),
];

const SLOTS: usize = 4096;

/// `name` is not empty.
const fn slot(name: &[u8]) -> usize {
    let key = [name[0], name[name.len() / 2], name[name.len() - 1], name.len() as u8];
    (u32::from_le_bytes(key).wrapping_mul(0x9e37_79b1) >> 20) as usize
}

/// A name's group, counted from one, and its place there. Names that collide take the next slot.
static TABLE: [(u8, u8); SLOTS] = {
    let (mut table, mut group) = ([(0, 0); SLOTS], 0);
    while group < GROUPS.len() {
        let (names, mut index) = (GROUPS[group].1, 0);
        while index < names.len() {
            let mut at = slot(names[index].as_bytes());
            while table[at].0 != 0 {
                at = (at + 1) % SLOTS;
            }
            table[at] = (group as u8 + 1, index as u8);
            index += 1;
        }
        group += 1;
    }
    table
};

/// The traits of all the names in a `class` attribute.
#[inline]
pub fn traits(list: &str) -> u64 {
    let (mut all, mut rest) = (CLASSED, list.as_bytes());
    while !rest.is_empty() {
        let length = name_length(rest);
        if length > 0 {
            all |= of(&rest[..length]);
        }
        rest = rest.get(length + 1..).unwrap_or_default();
    }
    all
}

/// The bytes before the first white space or control, read eight at a time.
#[inline]
fn name_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let mut at = 0;
    while let Some(&eight) = bytes[at..].first_chunk() {
        let word = u64::from_le_bytes(eight);
        let low = word.wrapping_sub(ONES * 0x21) & !word & (ONES * 0x80);
        if low != 0 {
            return at + low.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + bytes[at..].iter().take_while(|&&byte| byte > b' ').count()
}

#[inline]
fn of(name: &[u8]) -> u64 {
    let mut at = slot(name);
    while let (group @ 1.., index) = TABLE[at] {
        let (traits, names) = GROUPS[usize::from(group) - 1];
        if names[usize::from(index)].as_bytes() == name {
            return traits;
        }
        at = (at + 1) % SLOTS;
    }
    match name {
        [b'a', b'd', ..] if name.starts_with(b"admonitionHeading") => CALLOUT_TITLE,
        [b'a', b'c', ..] if name.starts_with(b"accordion") => REVEALED,
        [b'f', b'a', b'q', ..] => REVEALED,
        _ => 0,
    }
}
