//! Parses an XPath by recursive descent, and checks its functions and types.

use super::lexer::{Fault, Token, starts_name, tokens};
use super::{Axis, Expr, Function, Operator, Start, Step, Test};

/// Parsing and evaluation recurse once for each open bracket, sign and step.
const MOST_DEPTH: usize = 64;

/// From the loosest to the tightest.
const PRECEDENCE: [&[(&str, Operator)]; 6] = {
    use Operator::*;
    [
        &[("or", Or)],
        &[("and", And)],
        &[("=", Equal), ("!=", Unequal)],
        &[("<", Less), ("<=", AtMost), (">", Greater), (">=", AtLeast)],
        &[("+", Plus), ("-", Minus)],
        &[("*", Times), ("div", Div), ("mod", Mod)],
    ]
};

pub fn parse(text: &str) -> Result<Expr, String> {
    let parsed = tokens(text).and_then(|tokens| {
        let mut parser = Parser { tokens, next: 0, depth: 0 };
        let expr = parser.chain(0)?;
        if parser.peek(0) == Token::End { Ok(expr) } else { Err(parser.unexpected()) }
    });
    parsed.map_err(|(fault, at)| {
        format!("the XPath `{text}` {fault} near column {}", text[..at].chars().count() + 1)
    })
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, usize)>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens.get(self.next + ahead).map_or(Token::End, |token| token.0)
    }

    fn eat(&mut self, word: &str) -> bool {
        let is_next = self.peek(0) == Token::Word(word);
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, word: &str) -> Result<(), Fault> {
        if self.eat(word) { Ok(()) } else { Err(self.fault(format!("lacks `{word}`"))) }
    }

    fn fault(&self, what: impl Into<String>) -> Fault {
        (what.into(), self.tokens[self.next].1)
    }

    fn unexpected(&self) -> Fault {
        match self.peek(0) {
            Token::End => self.fault("ends too early"),
            Token::Word(word) => self.fault(format!("has an unexpected `{word}`")),
            _ => self.fault("has an unexpected value"),
        }
    }

    fn nodes(&self, expr: Expr) -> Result<Expr, Fault> {
        if expr.gives_nodes() { Ok(expr) } else { Err(self.fault("needs nodes, not a value,")) }
    }

    fn deepen(&mut self) -> Result<(), Fault> {
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            return Err(self.fault(format!("has more than {MOST_DEPTH} brackets or steps")));
        }
        Ok(())
    }

    fn chain(&mut self, level: usize) -> Result<Expr, Fault> {
        let Some(operators) = PRECEDENCE.get(level) else { return self.signed() };
        let (first, mut rest) = (self.chain(level + 1)?, Vec::new());
        while let Some(&(_, operator)) = operators.iter().find(|(word, _)| self.eat(word)) {
            rest.push((operator, self.chain(level + 1)?));
        }
        Ok(if rest.is_empty() { first } else { Expr::Chain(first.into(), rest) })
    }

    fn signed(&mut self) -> Result<Expr, Fault> {
        self.deepen()?;
        let expr =
            if self.eat("-") { Expr::Negative(self.signed()?.into()) } else { self.union()? };
        self.depth -= 1;
        Ok(expr)
    }

    fn union(&mut self) -> Result<Expr, Fault> {
        let first = self.path()?;
        if self.peek(0) != Token::Word("|") {
            return Ok(first);
        }
        let mut parts = vec![self.nodes(first)?];
        while self.eat("|") {
            let part = self.path()?;
            parts.push(self.nodes(part)?);
        }
        Ok(Expr::Union(parts))
    }

    fn path(&mut self) -> Result<Expr, Fault> {
        let is_slash = |token| matches!(token, Token::Word("/" | "//"));
        let starts_step = |token| {
            matches!(token, Token::Word(word)
                if word.starts_with(starts_name) || matches!(word, "." | ".." | "@" | "*"))
        };
        let (depth, mut steps) = (self.depth, Vec::new());
        let start = match self.filter()? {
            Some(expr) if is_slash(self.peek(0)) => Start::Nodes(self.nodes(expr)?.into()),
            Some(expr) => return Ok(expr),
            None if !starts_step(self.peek(1)) && self.eat("/") => {
                return Ok(Expr::Path(Start::Root, steps));
            }
            None if is_slash(self.peek(0)) => Start::Root,
            None => {
                steps.push(self.step()?);
                Start::Context
            }
        };
        while is_slash(self.peek(0)) {
            let is_deep = !self.eat("/") && self.eat("//");
            let mut step = self.step()?;
            if is_deep && step.axis == Axis::Child && step.positional.is_empty() {
                step.axis = Axis::Descendant;
            } else if is_deep {
                steps.push(any_node(Axis::DescendantOrSelf));
            }
            steps.push(step);
        }
        self.depth = depth;
        Ok(Expr::Path(start, steps))
    }

    /// A value, a bracket or a call, with its predicates; nothing if a location path comes next.
    fn filter(&mut self) -> Result<Option<Expr>, Fault> {
        let primary = match (self.peek(0), self.peek(1)) {
            (Token::Literal(text), _) => self.taking(Expr::Literal(text.into())),
            (Token::Number(number), _) => self.taking(Expr::Number(number)),
            (Token::Word("("), _) => self.enclosed(")")?,
            (Token::Word(name), Token::Word("("))
                if name.starts_with(starts_name) && node_type(name).is_none() =>
            {
                self.call(name)?
            }
            _ => return Ok(None),
        };
        if self.peek(0) != Token::Word("[") {
            return Ok(Some(primary));
        }
        Ok(Some(Expr::Filter(self.nodes(primary)?.into(), self.predicates()?)))
    }

    fn taking<T>(&mut self, meaning: T) -> T {
        self.next += 1;
        meaning
    }

    fn enclosed(&mut self, closing: &str) -> Result<Expr, Fault> {
        self.next += 1;
        let inner = self.chain(0)?;
        self.expect(closing).map(|()| inner)
    }

    fn call(&mut self, name: &str) -> Result<Expr, Fault> {
        let known = Function::named(name);
        let (function, counts) =
            known.ok_or_else(|| self.fault(format!("calls `{name}`, which XPath 1.0 lacks,")))?;
        self.next += 2;
        let mut arguments = Vec::new();
        if !self.eat(")") {
            while arguments.is_empty() || self.eat(",") {
                let given = self.chain(0)?;
                arguments.push(if function.takes_nodes() { self.nodes(given)? } else { given });
            }
            self.expect(")")?;
        }
        if !counts.contains(&arguments.len()) {
            return Err(self.fault(format!("gives `{name}` the wrong number of arguments")));
        }
        Ok(Expr::Call(function, arguments))
    }

    fn predicates(&mut self) -> Result<Vec<Expr>, Fault> {
        let mut predicates = Vec::new();
        while self.peek(0) == Token::Word("[") {
            predicates.push(self.enclosed("]")?);
        }
        Ok(predicates)
    }

    fn step(&mut self) -> Result<Step, Fault> {
        self.deepen()?;
        let axis = match (self.peek(0), self.peek(1)) {
            (Token::Word("."), _) => return Ok(self.taking(any_node(Axis::Itself))),
            (Token::Word(".."), _) => return Ok(self.taking(any_node(Axis::Parent))),
            (Token::Word("@"), _) => self.taking(Axis::Attribute),
            (Token::Word(name), Token::Word("::")) => {
                let axis = axis(name).ok_or_else(|| self.fault(format!("has no axis `{name}`")))?;
                self.next += 2;
                axis
            }
            _ => Axis::Child,
        };
        let test = self.test()?;
        let mut conditions = self.predicates()?;
        let first = conditions.iter().position(Expr::is_positional);
        let positional = conditions.split_off(first.unwrap_or(conditions.len()));
        Ok(Step { axis, test, conditions, positional })
    }

    fn test(&mut self) -> Result<Test, Fault> {
        match (self.peek(0), self.peek(1)) {
            (Token::Word("*"), _) => Ok(self.taking(Test::AnyName)),
            (Token::Word(name), Token::Word("(")) => {
                let test = node_type(name).ok_or_else(|| self.unexpected())?;
                self.next += 2;
                if name == "processing-instruction" && matches!(self.peek(0), Token::Literal(_)) {
                    self.next += 1;
                }
                self.expect(")").map(|()| test)
            }
            (Token::Word(name), _) if name.starts_with(starts_name) => {
                Ok(self.taking(Test::Name(name.to_ascii_lowercase())))
            }
            _ => Err(self.unexpected()),
        }
    }
}

fn any_node(axis: Axis) -> Step {
    Step { axis, test: Test::Node, conditions: Vec::new(), positional: Vec::new() }
}

fn node_type(name: &str) -> Option<Test> {
    match name {
        "node" => Some(Test::Node),
        "text" => Some(Test::Text),
        "comment" | "processing-instruction" => Some(Test::Absent),
        _ => None,
    }
}

fn axis(name: &str) -> Option<Axis> {
    Some(match name {
        "ancestor" => Axis::Ancestor,
        "ancestor-or-self" => Axis::AncestorOrSelf,
        "attribute" => Axis::Attribute,
        "child" => Axis::Child,
        "descendant" => Axis::Descendant,
        "descendant-or-self" => Axis::DescendantOrSelf,
        "following" => Axis::Following,
        "following-sibling" => Axis::FollowingSibling,
        "namespace" => Axis::Namespace,
        "parent" => Axis::Parent,
        "preceding" => Axis::Preceding,
        "preceding-sibling" => Axis::PrecedingSibling,
        "self" => Axis::Itself,
        _ => return None,
    })
}
