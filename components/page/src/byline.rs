//! The author and the date that a page shows near its main heading, for pages that declare neither.

use sitesheaf_html::{Document, NodeId, Tag};

use crate::dates;
use crate::text::{contains_ignoring_case, one_line, visible_line};

/// How many nodes are read before the heading, and after it. Further on stand comments and teasers.
const BEFORE: usize = 40;
const AFTER: usize = 200;
const LONGEST_LINE: usize = 80;

pub struct Byline<'a> {
    document: &'a Document,
    nodes: Vec<NodeId>,
}

impl<'a> Byline<'a> {
    pub fn near(document: &'a Document, heading: Option<NodeId>) -> Self {
        let (mut nodes, mut after) = (Vec::new(), None);
        let mut walk = document.walk(document.body());
        while let Some(node) = walk.next_node().filter(|_| heading.is_some()) {
            if Some(node) == heading {
                after = Some(nodes.len());
                walk.skip_subtree();
            } else if after.is_some_and(|start| nodes.len() >= start + AFTER) {
                break;
            } else if matches!(document.tag(node), Tag::Nav | Tag::Script | Tag::Select) {
                walk.skip_subtree();
            } else if document.is_element(node) || !document.text(node).trim_ascii().is_empty() {
                nodes.push(node);
            }
        }
        let start = after.unwrap_or(nodes.len());
        let mut near = nodes.split_off(start);
        near.extend(&nodes[start.saturating_sub(BEFORE)..]);
        Self { document, nodes: if after.is_some() { near } else { Vec::new() } }
    }

    pub fn author(&self) -> Option<String> {
        let document = self.document;
        let marked = |&node: &NodeId| {
            let first = || {
                document
                    .descendants(node)
                    .take(24)
                    .take_while(|&at| document.tag(at) != Tag::Script)
                    .find_map(|at| name(document.text(at)))
            };
            names_author(document, node).then(first)?
        };
        let introduced = |&node: &NodeId| {
            let text = document.text(node).trim();
            let rest = (1..=LONGEST_LINE).contains(&text.len()).then(|| without_lead(text))??;
            let line = || {
                visible_line(document, document.parent(node)?, 200)
                    .strip_prefix(text)
                    .and_then(name)
            };
            name(rest).or_else(line).filter(|name| name.contains(' ') && is_capitalised(name))
        };
        self.nodes.iter().find_map(marked).or_else(|| self.nodes.iter().find_map(introduced))
    }

    pub fn date(&self) -> Option<String> {
        let document = self.document;
        self.nodes.iter().find_map(|&node| match document.tag(node) {
            Tag::Time => {
                let date = one_line(&document.attr(node, "datetime")?);
                date.starts_with(['1', '2']).then_some(date).filter(|date| date.len() >= 10)
            }
            Tag::Text => {
                let text = document.text(node).trim();
                let is_edit = || ["pdated", "odified"].iter().any(|word| text.contains(word));
                (text.len() <= 48).then(|| dates::within(text))?.filter(|_| !is_edit())
            }
            _ => None,
        })
    }
}

fn names_author(document: &Document, node: NodeId) -> bool {
    let is_class = |class: &str| {
        let ends_with = |word: &str| {
            let end = class.as_bytes().get(class.len().wrapping_sub(word.len())..);
            end.is_some_and(|end| end.eq_ignore_ascii_case(word.as_bytes()))
        };
        ["author", "byline", "username"].into_iter().any(ends_with)
            || ends_with("name") && contains_ignoring_case(class.as_bytes(), "author")
    };
    document.raw_attrs(node).any(|(name, value)| match name {
        "rel" | "itemprop" => value.split(' ').any(|word| word == "author"),
        "class" => value.split(' ').any(is_class),
        "href" => value.split_inclusive('/').skip(1).any(|it| matches!(it, "author/" | "authors/")),
        _ => false,
    })
}

fn without_lead(text: &str) -> Option<&str> {
    let leads =
        ["written by", "posted by", "words by", "authors", "author", "by", "von", "par", "por"];
    leads.iter().find_map(|lead| {
        let (start, rest) = text.split_at_checked(lead.len())?;
        (start.eq_ignore_ascii_case(lead) && !rest.starts_with(char::is_alphanumeric))
            .then_some(rest)
    })
}

fn is_capitalised(name: &str) -> bool {
    name.split(' ').take(2).all(|word| word.starts_with(char::is_uppercase))
}

/// The text as a name, if it can be one.
fn name(text: &str) -> Option<String> {
    let text = Some(text.trim()).filter(|text| text.len() <= LONGEST_LINE)?;
    let text = without_lead(text).unwrap_or(text).split(['|', '·', '•']).next()?;
    let name = one_line(text.split(" on ").next()?.trim_matches([':', ',', '-', ' ']));
    let words = name.split(' ').count();
    let is_label =
        ["published", "updated", "posted", "last ", "about ", "written", "view ", "more "]
            .iter()
            .any(|label| name.to_ascii_lowercase().starts_with(label));
    let is_name = words == 1 || (words <= 8 && !name.contains(|c: char| c.is_ascii_digit()));
    let last = name.rsplit(' ').next().unwrap_or_default();
    let is_label =
        is_label || (words > 1 && last.starts_with(char::is_lowercase)) || last == "Author";
    (is_name && !is_label && name.chars().filter(|c| c.is_alphabetic()).count() > 2).then_some(name)
}
