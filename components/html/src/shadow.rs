//! Declarative shadow trees, which a browser shows with no script.

use std::collections::BTreeMap;

use crate::{Document, MAX_DEPTH, NodeId, Tag};

impl Document {
    /// Makes the tree that is shown: each `<template shadowrootmode>` becomes a `<span>`, and its
    /// host's other children move into their slots. Those with no slot stay where they are.
    pub fn show_shadow_trees(&mut self) {
        for template in std::mem::take(&mut self.templates) {
            // Slots within slots must not deepen the tree without end.
            let is_shallow = || self.ancestors(template).nth(MAX_DEPTH).is_none();
            if self.has_attr(template, "shadowrootmode") && is_shallow() {
                self.fill_slots(template);
                self.nodes[template].tag = Tag::Span;
            }
        }
    }

    fn fill_slots(&mut self, template: NodeId) {
        let name = |node, key| self.attr(node, key).unwrap_or_default().into_owned();
        // Each slot by its name, and whether it still has its fallback.
        let (mut slots, mut walk) = (BTreeMap::new(), self.walk(template));
        while let Some(node) = walk.next_node() {
            if self.tag(node) == Tag::Template && node != template {
                walk.skip_subtree();
            } else if self.name(node) == "slot" {
                slots.entry(name(node, "name")).or_insert((node, true));
            }
        }
        // A host has one shadow tree, which is its first child as pages are written.
        let later = std::iter::successors(self.next_sibling(template), |&it| self.next_sibling(it));
        let children: Vec<_> = later
            .take_while(|&it| self.tag(it) != Tag::Template)
            .map(|it| (it, name(it, "slot")))
            .collect();
        for (child, name) in children {
            let Some((slot, has_fallback)) = slots.get_mut(&name) else { continue };
            while let Some(fallback) = self.first_child(*slot).filter(|_| *has_fallback) {
                self.nodes.detach(fallback);
            }
            *has_fallback = false;
            self.nodes.detach(child);
            self.nodes.insert(*slot, None, child);
        }
    }
}
