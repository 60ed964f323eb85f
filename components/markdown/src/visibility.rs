//! Whether an element shows, by its traits and by what stands around it.

use sitesheaf_html::{Document, NodeId, Reading, Tag, recall};

use crate::traits::*;
use crate::tree::{near, next_element, previous_element, short_text, text_is};

/// How many nodes of a possible copy are compared.
const COMPARED_NODES: usize = 400;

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
        _ if traits.has(CONDITIONAL) && is_switched_off(document, node) => true,
        Span if traits.has(UNSPOKEN) && has_twin(document, node, SPOKEN) => true,
        Span if traits.has(SPOKEN) && is_part_of_a_number(document, node) => false,
        _ => traits.is_hidden() && !is_folded(document, node, traits),
    }
}

/// What generators always write, and their style sheets hide in some places.
fn is_switched_off(document: &Document, node: NodeId) -> bool {
    let within = |levels, class| {
        document.ancestors(node).take(levels).any(|it| document.has_class(it, class))
    };
    let before =
        |class| previous_element(document, node).filter(|&it| document.has_class(it, class));
    let words = |root| {
        document
            .descendants(root)
            .take(COMPARED_NODES)
            .flat_map(|it| document.text(it).split_whitespace())
    };
    document.classes(node).take(16).any(|class| match class {
        // Shown on hovering over code or a picture.
        "toolbar" => within(1, "code-toolbar"),
        "ttc" => within(1, "fragment"),
        "meta" => within(1, "lightbox"),
        // Shopify's themes.
        "price__regular" => within(3, "price--on-sale") && next_element(document, node).is_some(),
        "price__sale" => !within(3, "price--on-sale") && before("price__regular").is_some(),
        "price__badge-sale" | "price__badge--sale" => !within(3, "price--on-sale"),
        "price__badge-sold-out" | "price__badge--sold-out" => !within(3, "price--sold-out"),
        // Framer has a copy for each width of screen.
        "ssr-variant" => {
            before(class).is_some_and(|it| words(it).next().is_some() && words(it).eq(words(node)))
        }
        _ => false,
    })
}

/// Whether the same number stands beside a node, in an element with these traits. Shops draw a price
/// from pieces, often with no decimal point, and spell it out for screen readers.
fn has_twin(document: &Document, node: NodeId, traits: u64) -> bool {
    let digits = |it| {
        let digits = short_text(document, it, 40)?.replace(|c: char| !c.is_ascii_digit(), "");
        Some(digits.trim_end_matches('0').to_owned()).filter(|it| !it.is_empty())
    };
    let beside = [previous_element(document, node), next_element(document, node)];
    let mut twins = beside.into_iter().flatten().filter(|&it| document.tag(it) == Tag::Span);
    document.first_child(node).is_some()
        && digits(node).is_some_and(|own| {
            twins
                .any(|it| Traits::of(document, it).has(traits) && digits(it).as_ref() == Some(&own))
        })
}

/// A price's spelt-out twin, or the bar of a stacked fraction.
fn is_part_of_a_number(document: &Document, node: NodeId) -> bool {
    text_is(document, node, 1, |text| matches!(text, "/" | "+"))
        && next_element(document, node)
            .is_some_and(|it| text_is(document, it, 12, |text| text.starts_with(char::is_numeric)))
        || has_twin(document, node, UNSPOKEN)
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
        recall(Reading::Button, document, value, |it| u64::from(copies(it) || closes(it))) == 1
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
