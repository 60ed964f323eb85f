//! Passes over the inside of an `<svg>`, which is a large share of many pages' tags.

use crate::Tag;
use crate::lexer::{Lexer, Token};

pub(crate) enum Skip {
    /// The lexer now stands before `</svg>`.
    Done,
    /// Markup ending at this position could lead out of the drawing, so the tree builder must see it.
    Refused(usize),
}

/// `lexer` stands just after `<svg>`, and moves only if the content is well nested and plain SVG.
pub(crate) fn skip(source: &str, lexer: &mut Lexer, on_text: impl FnOnce()) -> Skip {
    let mut ahead = lexer.clone();
    let mut open = vec!["svg"];
    let mut has_text = false;
    loop {
        let before = ahead.at;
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
                    lexer.at = before;
                    has_text.then(on_text);
                    return Skip::Done;
                }
            }
            Some(Token::Text { span, .. }) => {
                has_text |= !source[span.range()].trim_ascii_start().is_empty();
            }
            Some(Token::Comment | Token::Doctype(_)) => {}
            Some(Token::End(_)) | None => break,
        }
    }
    Skip::Refused(ahead.at)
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
