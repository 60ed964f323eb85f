//! Makes the `~` combinator linear. The `selectors` crate searches the siblings for each element.
//!
//! `a ~ b` is rewritten as `:-up-to(a) + b`, and `:has(~ b)` as `:has(+ :-from(b))`. One pass over
//! the page settles such a pseudo-class for every element.

use std::collections::BTreeMap;
use std::iter::successors;

use sitesheaf_html::{Document, NodeId, NodeSet};

use super::{MOST_STEPS, Matcher, Selectors};

/// A match of `selectors` and every sibling on one side of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub selectors: Selectors,
    /// Whether the siblings are those after the match.
    pub is_after: bool,
}

/// The nodes of each run on one page. A run outlives the matcher, so its address names it.
#[derive(Default)]
pub struct Runs(BTreeMap<*const Run, NodeSet>);

impl Runs {
    pub fn holds(&mut self, run: &Run, document: &Document, node: NodeId) -> bool {
        self.0.entry(run).or_insert_with(|| run.nodes(document)).contains(node)
    }
}

impl Run {
    fn nodes(&self, document: &Document) -> NodeSet {
        let step = if self.is_after { Document::next_sibling } else { Document::previous_sibling };
        let (mut nodes, mut matcher) = (NodeSet::new(document), Matcher::default());
        let mut is_match = matcher.within(&self.selectors, document, None);
        for found in document.descendants(document.root()).filter(|&node| is_match(node)) {
            for sibling in successors(Some(found), |&node| step(document, node)) {
                if nodes.contains(sibling) {
                    break;
                }
                nodes.insert(sibling);
            }
        }
        nodes
    }
}

/// A valid selector list without its `~`. Escapes, comments and `:scope` are left to the crate.
pub fn rewrite(list: &str) -> Option<String> {
    let lower = list.to_ascii_lowercase();
    let is_plain = !["\\", "/*", ":scope"].iter().any(|mark| lower.contains(mark));
    (is_plain && (1..=MOST_STEPS).contains(&list.matches('~').count())).then(|| each(list, false))
}

/// `is_relative` holds for the argument of `:has`.
fn each(mut list: &str, is_relative: bool) -> String {
    let mut done = String::new();
    while let Some((first, more)) = split(list, &[',']) {
        done += &(one(first, is_relative) + ",");
        list = &more[1..];
    }
    done + &one(list, is_relative)
}

fn one(selector: &str, is_relative: bool) -> String {
    let Some((before, after)) = split(selector, &['~']) else { return arguments(selector) };
    let after = after[1..].trim_ascii();
    if !is_relative {
        return one(&format!(":-up-to({before}) + {after}"), false);
    }
    let target = match split(after, &[' ', '\t', '\n', '\r', '\x0c', '>', '+', '~']) {
        Some((compound, rest)) => format!("{compound}:has({rest})"),
        None => after.into(),
    };
    format!("{} + :-from({})", arguments(before), arguments(&target))
}

/// Rewrites inside each pseudo-class that takes selectors.
fn arguments(selector: &str) -> String {
    let parts =
        split(selector, &['(']).and_then(|(head, rest)| Some((head, split(&rest[1..], &[')'])?)));
    let Some((head, (inner, tail))) = parts else { return selector.into() };
    let inner = match &*head.rsplit(':').next().unwrap_or_default().to_ascii_lowercase() {
        "has" => each(inner, true),
        "is" | "not" | "where" | "-up-to" => each(inner, false),
        _ => inner.into(),
    };
    format!("{head}({inner}){}", arguments(&tail[1..]))
}

/// Cuts before the first of `marks` that is in no string or bracket.
fn split<'a>(text: &'a str, marks: &[char]) -> Option<(&'a str, &'a str)> {
    let (mut depth, mut quote) = (0, None);
    let at = text.find(|c| {
        match (quote, c) {
            (Some(open), _) => quote = quote.filter(|_| c != open),
            _ if depth == 0 && marks.contains(&c) => return true,
            (_, '"' | '\'') => quote = Some(c),
            (_, '(' | '[') => depth += 1,
            (_, ')' | ']') => depth -= 1,
            _ => {}
        }
        false
    });
    at.map(|at| text.split_at(at))
}
