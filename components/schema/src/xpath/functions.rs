//! XPath 1.0's core function library.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::eval::{Context, Evaluator};
use super::lexer::is_space;
use super::value::{self, Nodes};
use super::{Expr, Value, Want};
use crate::order::Node;

#[derive(Clone, Copy, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Function {
    Last, Position, Count, Id, Name, NamespaceUri,
    String, Concat, StartsWith, Contains, SubstringBefore, SubstringAfter, Substring, StringLength,
    NormalizeSpace, Translate,
    Boolean, Not, True, False, Lang,
    Number, Sum, Floor, Ceiling, Round,
}

impl Function {
    /// With the numbers of arguments that it takes.
    pub fn named(name: &str) -> Option<(Self, RangeInclusive<usize>)> {
        Some(match name {
            "last" => (Self::Last, 0..=0),
            "position" => (Self::Position, 0..=0),
            "count" => (Self::Count, 1..=1),
            "id" => (Self::Id, 1..=1),
            "name" | "local-name" => (Self::Name, 0..=1),
            "namespace-uri" => (Self::NamespaceUri, 0..=1),
            "string" => (Self::String, 0..=1),
            "concat" => (Self::Concat, 2..=usize::MAX),
            "starts-with" => (Self::StartsWith, 2..=2),
            "contains" => (Self::Contains, 2..=2),
            "substring-before" => (Self::SubstringBefore, 2..=2),
            "substring-after" => (Self::SubstringAfter, 2..=2),
            "substring" => (Self::Substring, 2..=3),
            "string-length" => (Self::StringLength, 0..=1),
            "normalize-space" => (Self::NormalizeSpace, 0..=1),
            "translate" => (Self::Translate, 3..=3),
            "boolean" => (Self::Boolean, 1..=1),
            "not" => (Self::Not, 1..=1),
            "true" => (Self::True, 0..=0),
            "false" => (Self::False, 0..=0),
            "lang" => (Self::Lang, 1..=1),
            "number" => (Self::Number, 0..=1),
            "sum" => (Self::Sum, 1..=1),
            "floor" => (Self::Floor, 1..=1),
            "ceiling" => (Self::Ceiling, 1..=1),
            "round" => (Self::Round, 1..=1),
            _ => return None,
        })
    }

    pub fn takes_nodes(self) -> bool {
        matches!(self, Self::Count | Self::Sum | Self::Name | Self::NamespaceUri)
    }

    pub fn gives_number(self) -> bool {
        use Function::*;
        matches!(
            self,
            Last | Position | Count | StringLength | Number | Sum | Floor | Ceiling | Round
        )
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn call(
        &self,
        function: Function,
        given: &'a [Expr],
        context: Context,
    ) -> Value<'a> {
        use Function as F;
        let order = self.order;
        // The context node stands in for an argument that is left out.
        let argument = |index: usize, want| match given.get(index) {
            Some(expr) => self.value(expr, context, want),
            None => Value::Nodes(Nodes::one(context.node)),
        };
        let first = |index| argument(index, Want::First);
        let string = |index| first(index).string(order);
        let number = |index| first(index).number(order);
        let text = |text: String| Value::String(text.into());
        let count = |count: usize| Value::Number(count as f64);
        match function {
            F::Last => count(context.size),
            F::Position => count(context.position),
            F::Count => count(argument(0, Want::All).nodes().len()),
            F::Id => Value::Nodes(self.identified(argument(0, Want::All))),
            F::Name => {
                Value::String(first(0).nodes().first().map_or("", |&n| order.name(n)).into())
            }
            F::NamespaceUri => text(String::new()),
            F::String => Value::String(string(0)),
            F::Concat => text((0..given.len()).map(string).collect()),
            F::StartsWith => Value::Boolean(string(0).starts_with(&*string(1))),
            F::Contains => Value::Boolean(string(0).contains(&*string(1))),
            F::SubstringBefore | F::SubstringAfter => {
                let whole = string(0);
                let (before, after) = whole.split_once(&*string(1)).unwrap_or_default();
                text(if function == F::SubstringBefore { before } else { after }.into())
            }
            F::Substring => {
                let (whole, start) = (string(0), round(number(1)));
                let end = if given.len() > 2 { start + round(number(2)) } else { f64::INFINITY };
                let kept = whole.chars().zip(1u32..).filter(|c| (start..end).contains(&c.1.into()));
                text(kept.map(|(c, _)| c).collect())
            }
            F::StringLength => count(string(0).chars().count()),
            F::NormalizeSpace => text(words(&string(0)).collect::<Vec<_>>().join(" ")),
            F::Translate => {
                let (from, to) = (string(1), string(2));
                let swap =
                    |c| from.chars().position(|f| f == c).map_or(Some(c), |i| to.chars().nth(i));
                text(string(0).chars().filter_map(swap).collect())
            }
            F::Boolean => Value::Boolean(first(0).boolean()),
            F::Not => Value::Boolean(!first(0).boolean()),
            F::True | F::False => Value::Boolean(function == F::True),
            F::Lang => Value::Boolean(self.is_in_language(context.node, &string(0))),
            F::Number => Value::Number(number(0)),
            F::Sum => {
                let nodes = argument(0, Want::All).nodes();
                Value::Number(
                    nodes.iter().fold(0.0, |sum, &n| sum + value::number(&order.string(n))),
                )
            }
            F::Floor => Value::Number(number(0).floor()),
            F::Ceiling => Value::Number(number(0).ceil()),
            F::Round => Value::Number(round(number(0))),
        }
    }

    fn identified(&self, ids: Value<'a>) -> Nodes {
        let order = self.order;
        let elements = self.ids.get_or_init(|| {
            let mut elements = BTreeMap::new();
            for node in order.below(Node::ROOT).map(Node::at) {
                if let Some(id) = order.document.attr(order.id(node), "id") {
                    elements.entry(id.into_owned()).or_insert(node);
                }
            }
            elements
        });
        let lists = match ids {
            Value::Nodes(nodes) => nodes.iter().map(|&node| order.string(node)).collect(),
            other => vec![other.string(order)],
        };
        let ids = lists.iter().flat_map(|list| words(list));
        Nodes::sorted(ids.filter_map(|id| elements.get(id).copied()).collect())
    }

    fn is_in_language(&self, node: Node, wanted: &str) -> bool {
        let order = self.order;
        let declared = order.lineage(node).find_map(|above| {
            ["xml:lang", "lang"].iter().find_map(|name| order.document.attr(order.id(above), name))
        });
        declared.is_some_and(|tag| {
            tag.split_at_checked(wanted.len()).is_some_and(|(start, rest)| {
                start.eq_ignore_ascii_case(wanted) && (rest.is_empty() || rest.starts_with('-'))
            })
        })
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|word| !word.is_empty())
}

/// Halves go towards positive infinity.
fn round(number: f64) -> f64 {
    if number - number.floor() >= 0.5 { number.ceil() } else { number.floor() }
}
