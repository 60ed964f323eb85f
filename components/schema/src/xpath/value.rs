//! XPath's four types, and the conversions between them.

use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::rc::Rc;

use super::lexer::is_space;
use crate::order::{Node, Order};

/// Part of a shared list, so that narrowing it copies nothing. In a [`Value`], it is in document
/// order and has no node twice.
#[derive(Clone)]
pub struct Nodes {
    list: Rc<[Node]>,
    part: Range<usize>,
}

impl Nodes {
    pub fn one(node: Node) -> Self {
        Self { list: Rc::new([node]), part: 0..1 }
    }

    pub fn sorted(mut nodes: Vec<Node>) -> Self {
        nodes.sort_unstable();
        nodes.dedup();
        nodes.into_iter().collect()
    }

    pub fn slice(&self, part: Range<usize>) -> Self {
        let start = self.part.start;
        Self { list: self.list.clone(), part: start + part.start..start + part.end }
    }
}

impl FromIterator<Node> for Nodes {
    fn from_iter<I: IntoIterator<Item = Node>>(nodes: I) -> Self {
        let list: Rc<[Node]> = nodes.into_iter().collect();
        Self { part: 0..list.len(), list }
    }
}

impl Deref for Nodes {
    type Target = [Node];

    fn deref(&self) -> &[Node] {
        &self.list[self.part.clone()]
    }
}

#[derive(Clone)]
pub enum Value<'a> {
    Nodes(Nodes),
    Boolean(bool),
    Number(f64),
    String(Cow<'a, str>),
}

impl<'a> Value<'a> {
    /// None, for the other types.
    pub fn nodes(self) -> Nodes {
        if let Self::Nodes(nodes) = self { nodes } else { Nodes::from_iter([]) }
    }

    pub fn boolean(&self) -> bool {
        match self {
            Self::Nodes(nodes) => !nodes.is_empty(),
            Self::Boolean(truth) => *truth,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::String(text) => !text.is_empty(),
        }
    }

    pub fn number(&self, order: &Order<'a>) -> f64 {
        match self {
            Self::Boolean(truth) => u8::from(*truth).into(),
            Self::Number(number) => *number,
            Self::String(text) => number(text),
            Self::Nodes(_) => number(&self.clone().string(order)),
        }
    }

    pub fn string(self, order: &Order<'a>) -> Cow<'a, str> {
        match self {
            Self::Nodes(nodes) => nodes.first().map(|&node| order.string(node)).unwrap_or_default(),
            Self::Boolean(truth) => truth.to_string().into(),
            Self::Number(f64::INFINITY) => "Infinity".into(),
            Self::Number(f64::NEG_INFINITY) => "-Infinity".into(),
            // The sum turns negative zero into zero.
            Self::Number(number) => (number + 0.0).to_string().into(),
            Self::String(text) => text,
        }
    }
}

/// XPath's numbers have no exponent, plus sign or name.
pub fn number(text: &str) -> f64 {
    let text = text.trim_matches(is_space);
    let is_plain = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'));
    text.parse().ok().filter(|_| is_plain).unwrap_or(f64::NAN)
}
