//! Location paths: axes, node tests and predicates.
//!
//! A schema runs one path from each of many elements, so walking an axis each time would be
//! quadratic. Instead the page is searched once for a step's *candidates*, the nodes that pass its
//! test and conditions. They are sorted so that an axis is a range of them, found by bisection.

use std::ops::Range;

use super::eval::{Context, Evaluator};
use super::value::Nodes;
use super::{Axis, Expr, Function, Operator, Step, Test, Value};
use crate::order::Node;

/// How much of a node-set the caller reads. With `First`, any of the others may be missing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Want {
    First,
    All,
}

impl Want {
    pub fn of(self, nodes: &[Node]) -> &[Node] {
        if self == Self::First { nodes.get(..1).unwrap_or_default() } else { nodes }
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn follow(&self, mut nodes: Nodes, mut steps: &'a [Step], want: Want) -> Nodes {
        while let [step, rest @ ..] = steps {
            if want == Want::First && nodes.len() > 1 && !steps.iter().any(|s| s.axis.is_reverse())
            {
                // Forward steps find nothing before their context, so later contexts cannot win.
                let lead = self.follow(nodes.slice(0..1), steps, want).first().copied();
                let end = lead.map_or(nodes.len(), |lead| nodes.partition_point(|&n| n < lead));
                let rivals = self.follow(nodes.slice(1..end.max(1)), steps, Want::All);
                return rivals.first().copied().into_iter().chain(lead).min().into_iter().collect();
            }
            nodes = self.step(&nodes, step, rest);
            steps = rest;
        }
        nodes
    }

    fn step(&self, contexts: &[Node], step: &'a Step, rest: &'a [Step]) -> Nodes {
        use Axis::*;
        let from = |context| {
            self.narrow(self.reach(context, step, rest), &step.positional, step.axis.is_reverse())
        };
        let mut found = Vec::new();
        match (contexts, step.axis) {
            ([only], _) => return from(*only),
            ([.., last], Preceding) if step.positional.is_empty() => return from(*last),
            ([_, ..], Descendant | Following | FollowingSibling | PrecedingSibling)
                if step.positional.is_empty() =>
            {
                // The ranges overlap, and each candidate is copied once.
                let candidates = self.candidates(step, rest);
                let ranges = contexts.iter().map(|&node| self.range(&candidates, step.axis, node));
                let mut ranges: Vec<_> = ranges.collect();
                ranges.sort_unstable_by_key(|range| range.start);
                let mut copied = 0;
                for Range { start, end } in ranges {
                    found.extend(candidates.get(start.max(copied)..end).unwrap_or_default());
                    copied = copied.max(end);
                }
            }
            _ => contexts.iter().for_each(|&context| found.extend(&*from(context))),
        }
        Nodes::sorted(found)
    }

    /// The nodes on the axis that pass the test and the conditions, in document order.
    fn reach(&self, context: Node, step: &'a Step, rest: &'a [Step]) -> Nodes {
        let order = self.order;
        let passes = |&node: &Node| self.passes(node, step);
        let upward = |skipped, most| {
            Nodes::sorted(order.lineage(context).skip(skipped).take(most).filter(passes).collect())
        };
        match step.axis {
            Axis::Itself => upward(0, 1),
            Axis::DescendantOrSelf if context.is_attribute() => upward(0, 1),
            Axis::Parent => upward(1, 1),
            Axis::Ancestor => upward(1, usize::MAX),
            Axis::AncestorOrSelf => upward(0, usize::MAX),
            Axis::Namespace => Nodes::from_iter([]),
            Axis::Attribute => order.attributes(context).map(|(n, _)| n).filter(passes).collect(),
            axis => {
                let candidates = self.candidates(step, rest);
                let nodes = candidates.slice(self.range(&candidates, axis, context));
                if axis == Axis::Preceding { self.preceding(nodes, context, step) } else { nodes }
            }
        }
    }

    /// Takes the ancestors out of `earlier`, and copies no more of it than the step can select.
    fn preceding(&self, earlier: Nodes, context: Node, step: &Step) -> Nodes {
        let lineage = self.order.lineage(context);
        let ancestors = lineage.filter(|above| earlier.binary_search(above).is_ok()).count();
        if ancestors == 0 {
            return earlier;
        }
        let window = step.positional.first().and_then(|first| window(first, earlier.len()));
        let needed = window.map_or(earlier.len(), |window| window.end + ancestors);
        let nearest = earlier[earlier.len().saturating_sub(needed)..].iter().copied();
        nearest.filter(|&node| self.order.below(node).end <= context.number).collect()
    }

    fn passes(&self, node: Node, step: &'a Step) -> bool {
        let order = self.order;
        let has_name = || step.axis == Axis::Attribute || order.element(node).is_some();
        let holds = |condition| self.evaluate(condition, node, Want::First).boolean();
        let is_kind = match &step.test {
            Test::Name(name) => order.name(node) == name && has_name(),
            Test::AnyName => has_name(),
            Test::Node => true,
            Test::Text => order.is_text(node),
            Test::Absent => false,
        };
        is_kind && step.conditions.iter().all(holds)
    }

    /// In document order, but for the axes that stay in one family: those are by parent first.
    fn candidates(&self, step: &'a Step, rest: &'a [Step]) -> Nodes {
        use Axis::*;
        self.candidates.get(step, || {
            // Without dead ends, the search for a first match stops at the first candidate.
            let prunes = !rest.is_empty() && step.positional.is_empty();
            let leads_on = |node| !self.follow(Nodes::one(node), rest, Want::First).is_empty();
            let all = (0..self.order.below(Node::ROOT).end).map(Node::at);
            let mut nodes: Vec<_> = all
                .filter(|&node| self.passes(node, step) && (!prunes || leads_on(node)))
                .collect();
            if matches!(step.axis, Child | FollowingSibling | PrecedingSibling) {
                nodes.sort_unstable_by_key(|&node| (self.order.parent(node), node));
            }
            nodes.into_iter().collect()
        })
    }

    /// Where an axis lies among its candidates. For `preceding`, that includes the ancestors.
    fn range(&self, candidates: &[Node], axis: Axis, context: Node) -> Range<usize> {
        let (order, number) = (self.order, context.number);
        let (below, parent) = (order.below(context), order.parent(context));
        let within = |numbers: Range<u32>| {
            let find = |number| candidates.partition_point(|node| node.number < number);
            find(numbers.start)..find(numbers.end)
        };
        let children = |parent, numbers: Range<u32>| {
            let find = |number| {
                candidates.partition_point(|&n| (order.parent(n), n.number) < (parent, number))
            };
            find(numbers.start)..find(numbers.end)
        };
        match axis {
            Axis::Descendant => within(below),
            Axis::DescendantOrSelf => within(number..below.end),
            Axis::Following => within(below.end..u32::MAX),
            Axis::Preceding => within(0..number),
            _ if context.is_attribute() => 0..0,
            Axis::FollowingSibling => children(parent, below.end..u32::MAX),
            Axis::PrecedingSibling => children(parent, 0..number),
            _ => children(Some(context), below),
        }
    }

    /// Applies each predicate in turn. On a reverse axis, positions count from the end.
    pub(super) fn narrow(&self, nodes: Nodes, predicates: &'a [Expr], is_reverse: bool) -> Nodes {
        predicates.iter().fold(nodes, |nodes, predicate| {
            let size = nodes.len();
            if let Some(Range { start, end }) = window(predicate, size) {
                return nodes.slice(if is_reverse { size - end..size - start } else { start..end });
            }
            let kept = nodes.iter().enumerate().filter(|&(index, &node)| {
                let position = if is_reverse { size - index } else { index + 1 };
                match self.value(predicate, Context { node, position, size }, Want::First) {
                    Value::Number(number) => number == position as f64,
                    other => other.boolean(),
                }
            });
            kept.map(|(_, &node)| node).collect()
        })
    }
}

/// The positions, counted from 0, that a predicate keeps of `size` nodes, where that is plain to
/// see: `[2]`, `[last()]` or `[position() < 4]`.
fn window(predicate: &Expr, size: usize) -> Option<Range<usize>> {
    let (operator, bound) = match predicate {
        Expr::Chain(first, rest) => match (&**first, &rest[..]) {
            (Expr::Call(Function::Position, _), [(operator, bound)]) => (*operator, bound),
            _ => return None,
        },
        bound => (Operator::Equal, bound),
    };
    let bound = match bound {
        Expr::Number(number) if number.fract() == 0.0 => (*number as usize).min(size + 1),
        Expr::Call(Function::Last, _) => size,
        _ => return None,
    };
    let (before, through) = (bound.saturating_sub(1), bound.min(size));
    match operator {
        Operator::Equal => Some(before..through),
        Operator::Less => Some(0..before),
        Operator::AtMost => Some(0..through),
        Operator::Greater => Some(through..size),
        Operator::AtLeast => Some(before..size),
        _ => None,
    }
}
