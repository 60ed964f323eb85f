//! Finds the TeX of a formula, however a page shows it: rendered, pictured or still as typed.

mod mathml;

use percent_encoding::percent_decode_str;
use sitesheaf_html::{Document, NodeId, Tag};

use crate::bytes::has;
use crate::bytes::push_collapsed;
use crate::tree::next_element;

/// How far a closing delimiter is looked for.
const LONGEST_TYPED: usize = 4096;

pub struct Formula {
    /// One line. Empty where another element gives the same formula.
    pub tex: String,
    pub display: bool,
}

impl Formula {
    /// Spaces that mean nothing to TeX keep the formula inert where Markdown has no mathematics.
    fn new(source: &str, display: bool) -> Self {
        let mut line = String::with_capacity(source.len());
        for part in source.lines() {
            let comment = part.match_indices('%').find(|(at, _)| !part[..*at].ends_with('\\'));
            if !line.is_empty() && !line.ends_with(' ') {
                line.push(' ');
            }
            push_collapsed(&mut line, &part[..comment.map_or(part.len(), |(at, _)| at)]);
        }
        let styled = ["{\\displaystyle ", "{\\textstyle "].iter();
        let inner = styled.filter_map(|style| line.strip_prefix(style)?.strip_suffix('}')).next();
        let mut tex = String::with_capacity(line.len());
        for c in inner.unwrap_or(&line).trim().chars() {
            let opens_tag = tex.ends_with('<') && (c.is_ascii_alphabetic() || "/!?".contains(c));
            if opens_tag || (c == '(' && tex.ends_with(']')) {
                tex.push(' ');
            }
            tex.push(c);
        }
        if tex.ends_with('\\') {
            tex.push_str(" {}");
        }
        Self { tex, display }
    }
}

pub fn is_tex_script(document: &Document, node: NodeId) -> bool {
    document.tag(node) == Tag::Script
        && document.attr(node, "type").is_some_and(|kind| kind.starts_with("math/tex"))
}

/// For a `<math>`, a TeX script, or the element that a renderer wraps its output in.
pub fn rendered(document: &Document, node: NodeId) -> Option<Formula> {
    if is_tex_script(document, node) {
        let display = document.attr(node, "type")?.contains("display");
        return Some(Formula::new(&document.text_content(node), display));
    }
    // MathJax 2 puts a preview and the rendering before the script that they came from.
    let after = std::iter::successors(Some(node), |&at| next_element(document, at)).take(3);
    let mut beyond = after.skip_while(|&at| document.classes(at).any(is_mathjax));
    if beyond.next().is_some_and(|script| is_tex_script(document, script)) {
        return Some(Formula::new("", false));
    }
    let math = document.descendants(node).find(|&below| document.tag(below) == Tag::Math);
    let shows_apart = |node| {
        document.raw_attrs(node).any(|(name, value)| match name {
            "display" => matches!(value, "block" | "true"),
            "class" => value.contains("-display") || value.contains("math-block"),
            _ => false,
        })
    };
    let display =
        shows_apart(node) || math.is_some_and(shows_apart) || stands_alone(document, node);
    let given = ["data-math", "data-tex", "data-latex", "data-entry"].iter();
    let is_tex = |&note: &NodeId| {
        document.tag(note) == Tag::Annotation
            && document.attr(note, "encoding").is_some_and(|e| e.to_lowercase().contains("tex"))
    };
    let source = given
        .filter_map(|name| document.attr(node, name))
        .chain(
            math.and_then(|math| document.descendants(math).find(is_tex))
                .map(|n| document.text_content(n)),
        )
        .chain(math.and_then(|math| document.attr(math, "alttext")))
        .chain(crate::tree::near(document, node, Tag::Img).and_then(|i| document.attr(i, "alt")))
        .find(|source| !source.trim().is_empty());
    let source = source.unwrap_or_else(|| mathml::to_tex(document, math.unwrap_or(node)).into());
    Some(Formula::new(&source, display))
}

/// For an element whose class says that it is a formula, and whose text has no delimiters.
pub fn bare(document: &Document, node: NodeId) -> Option<Formula> {
    let only =
        document.first_child(node).filter(|&child| document.next_sibling(child).is_none())?;
    let source = document.text(only).trim();
    let is_delimited = ["$", "\\(", "\\["].iter().any(|opening| source.starts_with(opening));
    (!is_delimited && source.contains(['\\', '^', '_']))
        .then(|| Formula::new(source, document.tag(node).is_block()))
}

/// `text` starts at a backslash. Gives the length of the environment that starts there.
fn environment(text: &str) -> Option<usize> {
    const NAMES: [&str; 6] = ["equation", "align", "gather", "multline", "eqnarray", "split"];
    let text = &text[..text.floor_char_boundary(LONGEST_TYPED)];
    let (name, _) = text.strip_prefix("\\begin{")?.split_once('}')?;
    let end = NAMES.contains(&name.trim_end_matches('*')).then(|| format!("\\end{{{name}}}"))?;
    Some(text.find(&end)? + end.len())
}

fn is_mathjax(class: &str) -> bool {
    class.starts_with("MathJax") || class.starts_with("MJX")
}

/// Wikis set a formula apart by making it the whole of an indented line.
fn stands_alone(document: &Document, node: NodeId) -> bool {
    document.parent(node).is_some_and(|parent| document.tag(parent) == Tag::Dd)
        && document.previous_sibling(node).or(document.next_sibling(node)).is_none()
}

/// An image whose alternative text or address is TeX.
pub fn pictured(document: &Document, image: NodeId, alt: &str) -> Option<Formula> {
    let has_command = |text: &str| {
        let is_command = |rest: &str| rest.starts_with(|c: char| c.is_ascii_lowercase());
        text.split('\\').skip(1).any(is_command) && text.contains(['{', '^', '=', '+'])
    };
    let is_named = |class: &str| matches!(class, "latex" | "tex" | "math") || has(class, "-math-");
    if has_command(alt) || (!alt.is_empty() && document.classes(image).any(is_named)) {
        return Some(Formula::new(alt.trim_matches('$'), alt.starts_with("\\begin")));
    }
    let address = document.attr(image, "src").filter(|src| alt.is_empty() && has(src, "%5C"))?;
    let part = address.split(['?', '&', '=', '/']).find(|part| part.contains("%5C"))?;
    let source = percent_decode_str(part).decode_utf8().ok()?;
    has_command(&source).then(|| Formula::new(&source, false))
}

/// The first formula that was left in text for a script to render, with the text around it.
pub fn typed(text: &str) -> Option<(&str, Formula, &str)> {
    let bytes = text.as_bytes();
    // Each failed attempt reads ahead, so text full of stray delimiters is given up on.
    memchr::memchr2_iter(b'$', b'\\', bytes).take(24).find_map(|at| {
        let (open, close, display) = match bytes[at..] {
            [b'$', b'$', ..] => (2, "$$", true),
            [b'$', ..] => (1, "$", false),
            [b'\\', b'(', ..] => (2, "\\)", false),
            [b'\\', b'[', ..] => (2, "\\]", true),
            _ => {
                let (source, after) = text[at..].split_at(environment(&text[at..])?);
                return Some((&text[..at], Formula::new(source, true), after));
            }
        };
        let rest = &text[at + open..];
        let length = rest[..rest.floor_char_boundary(LONGEST_TYPED)].find(close)?;
        let (source, after) = (&rest[..length], &rest[length + close.len()..]);
        let has_signs = source.contains(['\\', '^', '_', '{']);
        let is_whole = text[..at].trim().is_empty() && after.trim().is_empty();
        let is_tex = match close {
            // Prices and shell variables come in pairs too.
            "$" => {
                has_signs && source.trim() == source && !after.starts_with(char::is_alphanumeric)
            }
            _ => has_signs || is_whole || source.contains('=') || source.trim().len() == 1,
        };
        (is_tex && source.contains(char::is_alphanumeric))
            .then(|| (&text[..at], Formula::new(source, display), after))
    })
}
