//! Evaluates expressions: operators and comparisons here, the rest in `paths` and `functions`.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use super::value::Nodes;
use super::{Expr, Operator, Start, Step, Value, Want};
use crate::order::{Node, Order};

/// Runs any number of expressions on one page, and remembers what they can share.
pub struct Evaluator<'a> {
    pub(super) order: &'a Order<'a>,
    /// What each step can select, from any context.
    pub(super) candidates: Memo<Step>,
    /// What each absolute path selects.
    absolute: Memo<Expr>,
    /// The first element with each `id`.
    pub(super) ids: OnceCell<BTreeMap<String, Node>>,
}

/// Nodes for each part of an expression. The parts outlive the evaluator, so addresses name them.
pub(super) struct Memo<T>(RefCell<BTreeMap<*const T, Nodes>>);

impl<T> Memo<T> {
    pub fn get(&self, part: &T, find: impl FnOnce() -> Nodes) -> Nodes {
        let key = std::ptr::from_ref(part);
        let known = self.0.borrow().get(&key).cloned();
        known.unwrap_or_else(|| {
            let found = find();
            self.0.borrow_mut().entry(key).or_insert(found).clone()
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Context {
    pub node: Node,
    pub position: usize,
    pub size: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(order: &'a Order<'a>) -> Self {
        let (candidates, absolute) = (Memo(RefCell::default()), Memo(RefCell::default()));
        Self { order, candidates, absolute, ids: OnceCell::new() }
    }

    pub fn evaluate(&self, expr: &'a Expr, node: Node, want: Want) -> Value<'a> {
        self.value(expr, Context { node, position: 1, size: 1 }, want)
    }

    pub(super) fn value(&self, expr: &'a Expr, context: Context, want: Want) -> Value<'a> {
        let nodes = |expr, want| self.value(expr, context, want).nodes();
        Value::Nodes(match expr {
            Expr::Literal(text) => return Value::String(text.into()),
            Expr::Number(number) => return Value::Number(*number),
            Expr::Negative(inner) => {
                return Value::Number(-self.value(inner, context, Want::First).number(self.order));
            }
            Expr::Chain(first, rest) => return self.chain(first, rest, context),
            Expr::Call(function, arguments) => return self.call(*function, arguments, context),
            Expr::Union(parts) => {
                let mut all = Vec::new();
                parts.iter().for_each(|part| all.extend(want.of(&nodes(part, want))));
                Nodes::sorted(all)
            }
            Expr::Filter(inner, predicates) => {
                let takes_first = matches!(predicates[0], Expr::Number(1.0));
                let want = if takes_first { Want::First } else { Want::All };
                self.narrow(nodes(inner, want), predicates, false)
            }
            Expr::Path(Start::Root, steps) => {
                self.absolute.get(expr, || self.follow(Nodes::one(Node::ROOT), steps, Want::All))
            }
            Expr::Path(Start::Context, steps) => self.follow(Nodes::one(context.node), steps, want),
            Expr::Path(Start::Nodes(inner), steps) => {
                self.follow(nodes(inner, Want::All), steps, want)
            }
        })
    }

    fn chain(&self, first: &'a Expr, rest: &'a [(Operator, Expr)], context: Context) -> Value<'a> {
        use Operator::*;
        let compares = !rest[0].0.is_arithmetic() && !matches!(rest[0].0, And | Or);
        let value =
            |expr| self.value(expr, context, if compares { Want::All } else { Want::First });
        rest.iter().fold(value(first), |left, (operator, right)| {
            let sum = |apply: fn(f64, f64) -> f64| {
                Value::Number(apply(left.number(self.order), value(right).number(self.order)))
            };
            match operator {
                Or => Value::Boolean(left.boolean() || value(right).boolean()),
                And => Value::Boolean(left.boolean() && value(right).boolean()),
                Plus => sum(|a, b| a + b),
                Minus => sum(|a, b| a - b),
                Times => sum(|a, b| a * b),
                Div => sum(|a, b| a / b),
                Mod => sum(|a, b| a % b),
                _ => Value::Boolean(self.compare(&left, *operator, &value(right))),
            }
        })
    }

    fn compare(&self, left: &Value<'a>, operator: Operator, right: &Value<'a>) -> bool {
        use Value::{Boolean, Nodes, String};
        let string = |&node: &Node| String(self.order.string(node));
        let is_equality = matches!(operator, Operator::Equal | Operator::Unequal);
        let agrees = |is_same| is_same == (operator == Operator::Equal);
        match (left, right) {
            (Nodes(_), Boolean(_)) => self.compare(&Boolean(left.boolean()), operator, right),
            (Boolean(_), Nodes(_)) => self.compare(left, operator, &Boolean(right.boolean())),
            (Nodes(nodes), _) => nodes.iter().any(|n| self.compare(&string(n), operator, right)),
            (_, Nodes(nodes)) => nodes.iter().any(|n| self.compare(left, operator, &string(n))),
            (Boolean(_), _) | (_, Boolean(_)) if is_equality => {
                agrees(left.boolean() == right.boolean())
            }
            (String(left), String(right)) if is_equality => agrees(left == right),
            _ => {
                let (left, right) = (left.number(self.order), right.number(self.order));
                match operator {
                    Operator::Less => left < right,
                    Operator::AtMost => left <= right,
                    Operator::Greater => left > right,
                    Operator::AtLeast => left >= right,
                    _ => agrees(left == right),
                }
            }
        }
    }
}
