//! A schema's selector: telling CSS from XPath, and where an XPath starts.

use crate::css::Selectors;
use crate::xpath::{self, Expr};

pub enum Query {
    Css(Selectors),
    XPath(Expr),
}

impl Query {
    /// CSS if it is valid CSS, and otherwise XPath if it has XPath's marks.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let css_fault = match Selectors::parse(text) {
            Ok(selectors) => return Ok(Self::Css(selectors)),
            Err(fault) => fault,
        };
        let is_surely_xpath = text == "."
            || ["/", "./", "..", "(", "@"].iter().any(|start| text.starts_with(start))
            || text.contains("[@");
        // Mistakes in CSS such as `td[colspan=2]` and `a[href=/about]` are valid XPath.
        let has_marks = (text.contains(['/', '@', '(', '|']) && !text.contains("=/"))
            || text.contains("::")
            || text.split('[').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        // No element has a dot in its name, so `span.tag[2]` would be XPath that never matches.
        let has_class = text.split(['"', '\'']).step_by(2).any(|unquoted| {
            let is_class = |&[a, dot, b]: &[u8; 3]| {
                dot == b'.' && a.is_ascii_alphanumeric() && b.is_ascii_alphabetic()
            };
            unquoted.as_bytes().array_windows().any(is_class)
        });
        match Self::xpath(text) {
            Ok(_) if has_class => Err(format!("{css_fault}; and XPath has no `.class`")),
            Ok(Self::XPath(expr)) if expr.resembles_css() => Err(format!(
                "{css_fault}; and XPath has no `>` or `+` between steps: write `/`, or to compare or add, use the type `xpath`"
            )),
            // crawl4ai looks for a lone step such as `span[@class='price']` at any depth.
            Ok(Self::XPath(expr))
                if has_marks && expr.starts_at_children() && !text.contains('/') =>
            {
                Self::xpath(&format!("//{text}"))
            }
            Ok(query) if has_marks || is_surely_xpath => Ok(query),
            Err(fault) if is_surely_xpath => Err(fault),
            _ => Err(css_fault),
        }
    }

    /// A leading slash starts at the element being read, as in crawl4ai, and so does one after a `|`.
    pub fn xpath(text: &str) -> Result<Self, String> {
        let (text, written) = (text.trim(), xpath::parse(text)?);
        let relative = text.starts_with('/').then(|| xpath::parse(&format!(".{text}")).ok());
        let mut expr = relative.flatten().unwrap_or(written);
        if !text.contains("(/") {
            expr.start_alternatives_here();
        }
        Ok(Self::XPath(expr))
    }

    /// A field's `source`, such as `+ tr.details`: the nearest later sibling of that kind.
    pub fn sibling(text: &str) -> Result<Self, String> {
        let fault = || format!("`{text}` is not of the form `+ tag`, `+ .class` or `+ tag.class`");
        let mut parts = text.trim().strip_prefix('+').ok_or_else(fault)?.trim().split('.');
        let tag = parts.next().filter(|tag| !tag.is_empty()).unwrap_or("*");
        let mut path = format!("following-sibling::{tag}");
        for class in parts.map(str::trim) {
            path += &format!("[contains(concat(' ', normalize-space(@class), ' '), ' {class} ')]");
        }
        Self::xpath(&(path + "[1]")).map_err(|_| fault())
    }

    pub fn gives_nodes(&self) -> bool {
        !matches!(self, Self::XPath(expr) if !expr.gives_nodes())
    }
}
