//! Keeps the tree builder's work in line with the input.
//!
//! The builder searches its stack of open elements for most tags, and reopens every unclosed
//! formatting element in each new paragraph. Both are quadratic unless something bounds them.

use std::cell::RefCell;

use html5ever::tree_builder::{Tracer, TreeBuilder};
use html5ever::{LocalName, local_name};

use crate::sink::{Handle, Sink};
use crate::{MAX_DEPTH, Tag};

/// What must happen before the next start tag.
#[derive(Default)]
pub(crate) struct Relief {
    /// The deepest element, to be closed so that the next one becomes its sibling.
    pub flatten: Option<LocalName>,
    /// Formatting elements to be closed for good, because they are being reopened without end.
    pub abandon: Vec<LocalName>,
    /// Closing elements has not helped, so the tag must not open another.
    pub is_full: bool,
}

#[derive(Default)]
pub(crate) struct Limits {
    /// The builder's state is costly to read, and cannot be over a limit before this many nodes.
    next_check: usize,
    held: Held,
    embeddings: usize,
}

/// The root, the open elements from the outside in, and then what else the builder remembers.
#[derive(Default)]
struct Held(RefCell<Vec<Handle>>);

impl Tracer for Held {
    type Handle = Handle;

    fn trace_handle(&self, handle: &Handle) {
        self.0.borrow_mut().push(handle.clone());
    }
}

impl Limits {
    /// An unclosed one of these leaves a marker that the builder searches past ever after, so beyond
    /// any real page's number only their content is kept.
    pub fn admits(&mut self, name: &LocalName) -> bool {
        let is_embedding =
            matches!(*name, local_name!("object") | local_name!("applet") | local_name!("marquee"));
        self.embeddings += usize::from(is_embedding);
        !is_embedding || self.embeddings <= 4 * MAX_DEPTH
    }

    #[inline]
    pub fn check(
        &mut self,
        builder: &TreeBuilder<Handle, Sink>,
        bytes_read: usize,
    ) -> Option<Relief> {
        let nodes = builder.sink.document.borrow().id_limit();
        (nodes >= self.next_check).then(|| self.measure(builder, nodes, bytes_read))
    }

    fn measure(
        &mut self,
        builder: &TreeBuilder<Handle, Sink>,
        nodes: usize,
        bytes_read: usize,
    ) -> Relief {
        let flatten = self.deepest(builder);
        let held = self.held.0.get_mut();
        self.next_check = nodes + MAX_DEPTH.saturating_sub(held.len());
        let mut abandon = Vec::new();
        // Markup spends at least two bytes on a node, so any excess was made by reopening.
        if nodes > bytes_read / 2 + 8 * MAX_DEPTH {
            let names = held.iter().rev().map(|handle| handle.local.clone());
            abandon.extend(names.filter(|name| Tag::from_name(name).is_formatting()));
        }
        Relief { flatten, abandon, is_full: held.len() > 4 * MAX_DEPTH }
    }

    /// The name of the newest element, if it is open and at the greatest depth allowed.
    pub fn deepest(&mut self, builder: &TreeBuilder<Handle, Sink>) -> Option<LocalName> {
        self.held.0.get_mut().clear();
        builder.trace_handles(&self.held);
        let held = self.held.0.get_mut();
        let depth = held.iter().position(|handle| handle.id == builder.sink.newest.get())?;
        (depth >= MAX_DEPTH).then(|| held[depth].local.clone())
    }
}
