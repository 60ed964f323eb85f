//! Passes over the inside of an `<svg>`, which is a large share of many pages' tags.

use crate::Tag;
use crate::lexer::{Lexer, Token};

/// Moves `lexer` from just after `<svg>` to just after `</svg>`, and says whether there was text.
///
/// Fails, leaving `lexer` alone, at markup that could lead out of the drawing, and gives its position.
pub(crate) fn skip(source: &str, lexer: &mut Lexer) -> Result<bool, usize> {
    let mut ahead = lexer.clone();
    let mut open = vec!["svg"];
    let mut has_text = false;
    loop {
        let current = open[open.len() - 1];
        match ahead.next(|_| {}, || true) {
            Some(Token::Start(tag)) => {
                let name = &source[tag.name.range()];
                if holds_html(current) || is_html(name, tag.has_odd_names) {
                    break;
                }
                if !tag.self_closing {
                    open.push(name);
                }
            }
            Some(Token::End(tag)) if source[tag.name.range()].eq_ignore_ascii_case(current) => {
                open.pop();
                if open.is_empty() {
                    *lexer = ahead;
                    return Ok(has_text);
                }
            }
            Some(Token::Text { span, .. }) => {
                has_text |= !source[span.range()].trim_ascii_start().is_empty();
            }
            Some(Token::Comment | Token::Doctype(_)) => {}
            Some(Token::End(_)) | None => break,
        }
    }
    Err(ahead.at)
}

fn holds_html(name: &str) -> bool {
    ["title", "desc", "foreignobject"].iter().any(|holder| name.eq_ignore_ascii_case(holder))
}

fn is_html(name: &str, may_have_capitals: bool) -> bool {
    let tag = if may_have_capitals {
        Tag::from_name(&name.to_ascii_lowercase())
    } else {
        Tag::from_name(name)
    };
    !matches!(tag, Tag::Other | Tag::A | Tag::Style | Tag::Svg | Tag::Title)
}
