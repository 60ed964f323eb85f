//! Traversal in document order, with no recursion and no stack.

use crate::{Document, NodeId};

/// Entering or leaving a node. Text nodes have both edges too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Open(NodeId),
    Close(NodeId),
}

/// The edges of a subtree, its root's included.
#[derive(Clone)]
pub struct Walk<'a> {
    document: &'a Document,
    root: NodeId,
    last: Option<Edge>,
}

impl<'a> Walk<'a> {
    pub(crate) fn new(document: &'a Document, root: NodeId) -> Self {
        Self { document, root, last: None }
    }

    /// After `Open(node)`, passes over its descendants **and** its `Close`.
    #[inline]
    pub fn skip_subtree(&mut self) {
        if let Some(Edge::Open(node)) = self.last {
            self.last = Some(Edge::Close(node));
        }
    }

    /// Moves on to the next `Open` edge.
    #[inline]
    pub fn next_node(&mut self) -> Option<NodeId> {
        loop {
            if let Edge::Open(node) = self.next()? {
                return Some(node);
            }
        }
    }
}

impl Iterator for Walk<'_> {
    type Item = Edge;

    #[inline(always)]
    fn next(&mut self) -> Option<Edge> {
        let edge = match self.last {
            None => Edge::Open(self.root),
            Some(Edge::Open(node)) => {
                self.document.first_child(node).map_or(Edge::Close(node), Edge::Open)
            }
            Some(Edge::Close(node)) if node == self.root => return None,
            Some(Edge::Close(node)) => match self.document.next_sibling(node) {
                Some(next) => Edge::Open(next),
                None => Edge::Close(self.document.parent(node)?),
            },
        };
        self.last = Some(edge);
        Some(edge)
    }
}
