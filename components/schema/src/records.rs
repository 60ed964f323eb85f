//! Runs a schema on a page, and writes the records as JSON.

use std::borrow::Cow;

use sitesheaf_html::Document;
use url::Url;

use crate::css::Matcher;
use crate::order::{Node, Order};
use crate::xpath::{Evaluator, Value, Want};
use crate::{Column, Edit, Field, Query, Reading, Schema, Shape, render};

pub struct Records {
    /// An array on one line, with an object for each base element.
    pub json: String,
    /// Whether any field found anything. A default does not count.
    pub has_values: bool,
}

impl Schema {
    /// `base` is what links in Markdown resolve against.
    pub fn records(&self, document: &Document, base: Option<&Url>) -> Records {
        let order = &Order::new(document);
        let (css, xpath) = (Matcher::default(), Evaluator::new(order));
        let out = Records { json: String::new(), has_values: false };
        let mut reader = Reader { order, base, css, xpath, out };
        let elements = match &self.base {
            Some(query) => reader.find(query, Node::ROOT, Want::All),
            None => vec![Found::Node(Node::ROOT)],
        };
        reader.list(elements, |reader, element| reader.record(&self.columns, element));
        reader.out
    }
}

/// A match. Only an XPath gives values.
enum Found<'a> {
    Node(Node),
    Value(Cow<'a, str>),
}

/// Each method that returns `Option<()>` writes one JSON value, or else nothing.
struct Reader<'a> {
    order: &'a Order<'a>,
    base: Option<&'a Url>,
    css: Matcher,
    xpath: Evaluator<'a>,
    out: Records,
}

impl<'a> Reader<'a> {
    fn find(&mut self, query: &'a Query, scope: Node, want: Want) -> Vec<Found<'a>> {
        let order = self.order;
        match query {
            Query::Css(selectors) => {
                let mut matches = self.css.within(selectors, order.document, order.element(scope));
                let below = order.below(scope).map(Node::at);
                let found = below.filter(|&node| matches(order.id(node))).map(Found::Node);
                found.take(if want == Want::First { 1 } else { usize::MAX }).collect()
            }
            Query::XPath(expr) => match self.xpath.evaluate(expr, scope, want) {
                Value::Nodes(nodes) => want.of(&nodes).iter().copied().map(Found::Node).collect(),
                value => vec![Found::Value(value.string(order))],
            },
        }
    }

    fn list(&mut self, items: Vec<Found<'a>>, write: impl Fn(&mut Self, Found<'a>) -> Option<()>) {
        self.out.json.push('[');
        for item in items {
            if write(self, item).is_some() {
                self.out.json.push(',');
            }
        }
        self.close(']');
    }

    fn close(&mut self, bracket: char) {
        if self.out.json.ends_with(',') {
            self.out.json.pop();
        }
        self.out.json.push(bracket);
    }

    fn record(&mut self, columns: &'a [Column], element: Found) -> Option<()> {
        let Found::Node(element) = element else { return None };
        self.out.json.push('{');
        for Column { key, fields, .. } in columns {
            self.out.json.push_str(key);
            let written = fields.iter().rev().find_map(|field| {
                let default = field.default.as_deref();
                self.field(field, element).or_else(|| default.map(|json| self.out.json += json))
            });
            self.out.json.push_str(if written.is_some() { "," } else { "null," });
        }
        self.close('}');
        Some(())
    }

    fn field(&mut self, field: &'a Field, mut element: Node) -> Option<()> {
        if let Some(source) = &field.source {
            let Found::Node(sibling) = self.find(source, element, Want::First).pop()? else {
                return None;
            };
            element = sibling;
        }
        let want = if field.is_list { Want::All } else { Want::First };
        let mut found = match &field.selector {
            Some(query) => self.find(query, element, want),
            None => vec![Found::Node(element)],
        };
        if let (false, Some(query), [first]) = (field.is_list, &field.selector, &found[..])
            && self.is_indentation(first)
        {
            let all = self.find(query, element, Want::All);
            found.extend(all.into_iter().find(|it| !self.is_indentation(it)));
        }
        if !field.is_list {
            return self.item(&field.shape, found.pop()?);
        } else if found.is_empty() && field.default.is_some() {
            return None;
        }
        self.list(found, |reader, found| reader.item(&field.shape, found));
        Some(())
    }

    /// In indented HTML, that is what `text()` finds first.
    fn is_indentation(&self, found: &Found) -> bool {
        matches!(*found, Found::Node(node) if self.order.is_text(node) && self.order.string(node).trim().is_empty())
    }

    fn item(&mut self, shape: &'a Shape, found: Found<'a>) -> Option<()> {
        let (read, edits) = match (shape, found) {
            (Shape::Record(columns), found) => return self.record(columns, found),
            (Shape::Text(reading, edits), Found::Node(node)) => (self.read(reading, node)?, edits),
            (Shape::Text(_, edits), Found::Value(value)) => (value.into(), edits),
        };
        let text = edits.iter().try_fold(read, |text, edit| match edit {
            Edit::Capture(pattern) => pattern.capture(&text).map(String::from),
            Edit::Lowercase => Some(text.to_lowercase()),
            Edit::Uppercase => Some(text.to_uppercase()),
            Edit::Strip => Some(text.trim().into()),
        })?;
        self.out.has_values |= !text.is_empty();
        self.out.json += &serde_json::to_string(&text).ok()?;
        Some(())
    }

    fn read(&self, reading: &Reading, node: Node) -> Option<String> {
        let (order, document, id) = (self.order, self.order.document, self.order.id(node));
        Some(match reading {
            Reading::Attribute(name) => document.attr(id, name)?.into(),
            _ if node.is_attribute() || order.is_text(node) => order.string(node).trim().into(),
            Reading::Text => render::text(document, id),
            Reading::Html => render::html(document, id),
            Reading::Markdown => render::markdown(document, id, self.base),
        })
    }
}
