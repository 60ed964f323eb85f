//! Tabs: the row of labels goes, and each label is put above its panel.

use std::collections::BTreeMap;

use sitesheaf_html::{Document, NodeId, Tag};

use super::Writer;
use crate::bytes::push_collapsed;
use crate::output::Mark;
use crate::traits::{self, Traits};
use crate::tree::{elements, next_element, short_text};
use crate::visibility::is_invisible;

/// How many nodes are looked at for one row's labels, and again for its panels.
const REACH: usize = 400;

#[derive(Default)]
pub struct Tabs {
    /// The label of each panel that is still to come.
    labels: BTreeMap<NodeId, NodeId>,
}

impl Tabs {
    pub fn awaits_panels(&self) -> bool {
        !self.labels.is_empty()
    }
}

impl Writer<'_> {
    /// Says whether panels were found for the labels in `list`, which is then not written.
    pub(super) fn pair_tabs(&mut self, list: NodeId) -> bool {
        let document = self.document;
        let Some(labels) = labels(document, list) else { return false };
        let mut panels = panels(document, list, labels.len());
        if panels.is_empty() && labels.iter().all(|&label| document.tag(label) == Tag::Label) {
            // Radio buttons switch between the children of the next element.
            let holder = next_element(document, list).into_iter();
            panels.extend(
                holder.flat_map(|holder| elements(document, holder)).take(labels.len() + 1),
            );
        }
        let mut paired = false;
        for (index, &panel) in panels.iter().enumerate() {
            let by_order = || labels.get(index).filter(|_| labels.len() == panels.len());
            let selected = || {
                let is_on =
                    |l: &&NodeId| document.attr(**l, "aria-selected").as_deref() == Some("true");
                labels.iter().find(is_on).filter(|_| panels.len() == 1)
            };
            let by_name = labels.iter().find(|&&label| names(document, label, panel));
            if let Some(&label) = by_name.or_else(by_order).or_else(selected) {
                self.tabs.labels.insert(panel, label);
                paired = true;
            }
        }
        paired
    }

    pub(super) fn label_panel(&mut self, panel: NodeId) {
        let document = self.document;
        let Some(label) = self.tabs.labels.remove(&panel) else { return };
        let mut words = String::new();
        let mut walk = document.walk(label);
        while let Some(node) = walk.next_node() {
            if is_invisible(document, node) {
                walk.skip_subtree();
            }
            words.push_str(if document.tag(node).is_block() { " " } else { document.text(node) });
        }
        self.scratch.clear();
        push_collapsed(&mut self.scratch, &words);
        self.out.boundary();
        let bold = self.out.open_mark(Mark::Strong);
        self.out.text(&self.scratch);
        if bold {
            self.out.close_mark();
        }
        self.out.boundary();
    }
}

/// None where the element holds more than labels, as a wrapper of the whole widget does.
fn labels(document: &Document, list: NodeId) -> Option<Vec<NodeId>> {
    let mut labels = Vec::new();
    let mut walk = document.walk(list);
    walk.next();
    for _ in 0..REACH {
        let Some(node) = walk.next_node() else { return Some(labels) };
        if matches!(document.tag(node), Tag::A | Tag::Button | Tag::Label | Tag::Li)
            || document.attr(node, "role").as_deref() == Some("tab")
        {
            short_text(document, node, 120)?;
            labels.push(node);
            walk.skip_subtree();
        } else if !document.text(node).trim().is_empty() {
            return None;
        }
    }
    None
}

/// The first panels after the list, looking outwards through its nearest ancestors.
fn panels(document: &Document, list: NodeId, most: usize) -> Vec<NodeId> {
    let (mut panels, mut reach) = (Vec::new(), REACH);
    for level in [list].into_iter().chain(document.ancestors(list).take(4)) {
        for sibling in std::iter::successors(Some(level), |&n| document.next_sibling(n)).skip(1) {
            let mut walk = document.walk(sibling);
            while let Some(node) = walk.next_node() {
                let traits = Traits::of(document, node);
                if reach == 0 || panels.len() == most {
                    return panels;
                } else if traits.has(traits::PANEL) {
                    panels.push(node);
                    walk.skip_subtree();
                } else if traits.has(traits::TAB_LIST) {
                    return panels;
                }
                reach -= 1;
            }
        }
        if !panels.is_empty() {
            break;
        }
    }
    panels
}

fn names(document: &Document, label: NodeId, panel: NodeId) -> bool {
    let (id, labelled_by) = (document.attr(panel, "id"), document.attr(panel, "aria-labelledby"));
    let attrs = document.descendants(label).take(3).flat_map(|node| document.raw_attrs(node));
    attrs.into_iter().any(|(name, value)| match name {
        "aria-controls" | "href" | "data-bs-target" => {
            Some(value.trim_start_matches('#')) == id.as_deref()
        }
        "id" => Some(value) == labelled_by.as_deref(),
        _ => false,
    })
}
