//! XPath 1.0: `lexer` and `parser` make an [`Expr`], and `eval` runs it, with `paths` and `functions`.
//!
//! There are no variables, so every type is known when parsing, and evaluation cannot fail.

mod eval;
mod functions;
mod lexer;
mod parser;
mod paths;
mod value;

pub use eval::Evaluator;
use functions::Function;
pub use parser::parse;
pub use paths::Want;
pub use value::Value;

pub enum Expr {
    Literal(String),
    Number(f64),
    Negative(Box<Expr>),
    /// Operators of one precedence, from left to right.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    Union(Vec<Expr>),
    Call(Function, Vec<Expr>),
    /// Nodes, and predicates over them in document order.
    Filter(Box<Expr>, Vec<Expr>),
    Path(Start, Vec<Step>),
}

pub enum Start {
    Root,
    Context,
    Nodes(Box<Expr>),
}

pub struct Step {
    axis: Axis,
    test: Test,
    /// The leading predicates that depend on the node alone.
    conditions: Vec<Expr>,
    /// The rest, from the first that depends on the node's position.
    positional: Vec<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Axis {
    Ancestor,
    AncestorOrSelf,
    Attribute,
    Child,
    Descendant,
    DescendantOrSelf,
    Following,
    FollowingSibling,
    Itself,
    Namespace,
    Parent,
    Preceding,
    PrecedingSibling,
}

#[derive(PartialEq, Eq)]
enum Test {
    Name(String),
    AnyName,
    Node,
    Text,
    /// Comments and processing instructions, which the tree lacks.
    Absent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Plus,
    Minus,
    Times,
    Div,
    Mod,
}

impl Axis {
    fn is_reverse(self) -> bool {
        use Axis::*;
        matches!(self, Ancestor | AncestorOrSelf | Parent | Preceding | PrecedingSibling)
    }
}

impl Operator {
    fn is_arithmetic(self) -> bool {
        matches!(self, Self::Plus | Self::Minus | Self::Times | Self::Div | Self::Mod)
    }
}

impl Expr {
    pub fn gives_nodes(&self) -> bool {
        matches!(
            self,
            Self::Union(_) | Self::Filter(..) | Self::Path(..) | Self::Call(Function::Id, _)
        )
    }

    /// Whether this is a relative path that starts among the children.
    pub fn starts_at_children(&self) -> bool {
        matches!(self, Self::Path(Start::Context, steps) if steps[0].axis == Axis::Child)
    }

    /// Whether this is the likes of `tr > td[2]`, which compares two paths where one was meant.
    pub fn resembles_css(&self) -> bool {
        let Self::Chain(first, rest) = self else { return false };
        let (operator, second) = &rest[0];
        first.starts_at_children()
            && matches!(operator, Operator::Greater | Operator::Plus)
            && second.starts_at_children()
    }

    /// Makes the absolute paths of a union relative.
    pub fn start_alternatives_here(&mut self) {
        let Self::Union(parts) = self else { return };
        for part in parts {
            if let Self::Path(start @ Start::Root, steps) = part
                && !steps.is_empty()
            {
                *start = Start::Context;
            }
        }
    }

    /// Whether, as a predicate, this depends on more than the node.
    fn is_positional(&self) -> bool {
        self.reads_position()
            || match self {
                Self::Number(_) | Self::Negative(_) => true,
                Self::Chain(_, rest) => rest[0].0.is_arithmetic(),
                Self::Call(function, _) => function.gives_number(),
                _ => false,
            }
    }

    fn reads_position(&self) -> bool {
        match self {
            Self::Call(Function::Position | Function::Last, _) => true,
            Self::Call(_, parts) | Self::Union(parts) => parts.iter().any(Self::reads_position),
            Self::Negative(inner) | Self::Filter(inner, _) | Self::Path(Start::Nodes(inner), _) => {
                inner.reads_position()
            }
            Self::Chain(first, rest) => {
                first.reads_position() || rest.iter().any(|(_, term)| term.reads_position())
            }
            _ => false,
        }
    }
}
