//! Cuts markup into tokens without copying it: the tokenizer of the HTML standard, section 13.2.5.
//!
//! It jumps from one delimiter to the next with `memchr` instead of stepping through the standard's
//! states, and leaves character references, case and NUL bytes to whoever reads the spans.

use memchr::{memchr, memchr_iter, memchr2, memmem};

use crate::tree::{Attr, Span};
use crate::{entities, scan};

pub(crate) enum Token {
    Text { span: Span, has_references: bool },
    Start(Markup),
    End(Markup),
    Comment,
    Doctype(Span),
}

/// A start or end tag, less its attributes.
pub(crate) struct Markup {
    pub name: Span,
    pub self_closing: bool,
    /// Its name or an attribute's has an upper-case letter or a NUL.
    pub has_odd_names: bool,
}

pub(crate) fn normal_name(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    if name.contains('\0') { entities::replace_nulls(&name) } else { name }
}

const SPACE: u8 = 1;
const SLASH: u8 = 2;
const CLOSE: u8 = 4;
const EQUALS: u8 = 8;
const ODD: u8 = 16;
const ENDS_NAME: u8 = SPACE | SLASH | CLOSE;

static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b' ' | b'\t' | b'\n' | b'\x0c' | b'\r' => SPACE,
            b'/' => SLASH,
            b'>' => CLOSE,
            b'=' => EQUALS,
            b'A'..=b'Z' | 0 => ODD,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// The next token. A tag's attributes go to `on_attr`. `in_foreign` says whether the current
    /// element is SVG or MathML, the only places where CDATA sections exist.
    #[inline(always)]
    pub fn next(
        &mut self,
        mut on_attr: impl FnMut(Attr),
        in_foreign: impl Fn() -> bool,
    ) -> Option<Token> {
        loop {
            let start = self.at;
            return match &self.bytes[start..] {
                [] => None,
                [b'<', first, ..] if first.is_ascii_alphabetic() => {
                    self.markup(start + 1, &mut on_attr).map(Token::Start)
                }
                [b'<', b'/', first, ..] if first.is_ascii_alphabetic() => {
                    self.markup(start + 2, &mut |_| {}).map(Token::End)
                }
                [b'<', b'/', b'>', ..] => {
                    self.at += 3;
                    continue;
                }
                [b'<', b'!', b'-', b'-', ..] => Some(self.comment()),
                rest @ [b'<', b'!', ..] if rest.starts_with(b"<![CDATA[") && in_foreign() => {
                    Some(self.cdata())
                }
                [b'<', b'!' | b'?', ..] | [b'<', b'/', _, ..] => Some(self.declaration()),
                _ => Some(self.text()),
            };
        }
    }

    #[inline(always)]
    fn text(&mut self) -> Token {
        let start = self.at;
        // A `<` at the start is known not to open a tag.
        let from = start + usize::from(self.bytes[start] == b'<');
        let stop = scan::either(self.bytes, from, b'<', b'&').unwrap_or(self.bytes.len());
        let has_references = self.bytes.get(stop) == Some(&b'&');
        self.at = if has_references { self.find(b'<', stop) } else { stop };
        Token::Text { span: Span::new(start, self.at), has_references }
    }

    /// Nothing where the input ends inside the tag.
    #[inline(always)]
    fn markup(&mut self, start: usize, on_attr: &mut impl FnMut(Attr)) -> Option<Markup> {
        let bytes = self.bytes;
        self.at = bytes.len();
        let (mut at, mut seen) = (scan::past_plain_name(bytes, start), 0);
        if !matches!(bytes.get(at)?, b' ' | b'>') {
            at = self.until(ENDS_NAME, at, &mut seen)?;
        }
        let (name, mut self_closing) = (Span::new(start, at), false);
        while *bytes.get(at)? != b'>' {
            let end = scan::past_plain_name(bytes, at + 1);
            // Nearly every attribute is spelled ` name="value"`.
            if bytes[at] == b' '
                && end > at + 1
                && matches!(bytes.get(end..), Some([b'=', b'"', ..]))
            {
                let close = scan::either(bytes, end + 2, b'"', b'"')?;
                on_attr(Attr { name: Span::new(at + 1, end), value: Span::new(end + 2, close) });
                at = close + 1;
                continue;
            }
            at = self.past(SPACE | SLASH, at)?;
            if bytes[at] == b'>' {
                self_closing = bytes[at - 1] == b'/';
            } else {
                let attr;
                (attr, at, seen) = Self::attribute(bytes, at, seen)?;
                on_attr(attr);
            }
        }
        self.at = at + 1;
        Some(Markup { name, self_closing, has_odd_names: seen & ODD != 0 })
    }

    /// An attribute in any spelling, where it ends, and `seen` with the classes in its name.
    #[inline(never)]
    fn attribute(bytes: &[u8], start: usize, mut seen: u8) -> Option<(Attr, usize, u8)> {
        let lexer = Lexer::new(bytes);
        // An `=` in first place is part of the name.
        let from = scan::past_plain_name(bytes, start + usize::from(bytes[start] == b'='));
        let name = Span::new(start, lexer.until(ENDS_NAME | EQUALS, from, &mut seen)?);
        let mut at = lexer.past(SPACE, name.end as usize)?;
        let mut value = Span::default();
        if bytes[at] == b'=' {
            at = lexer.past(SPACE, at + 1)?;
            if let quote @ (b'"' | b'\'') = bytes[at] {
                value = Span::new(at + 1, scan::either(bytes, at + 1, quote, quote)?);
                at = value.end as usize + 1;
            } else {
                value = Span::new(at, lexer.until(SPACE | CLOSE, at, &mut 0)?);
                at = value.end as usize;
            }
        }
        Some((Attr { name, value }, at, seen))
    }

    /// The first byte in one of `classes`. The classes of the bytes on the way are added to `seen`.
    #[inline(always)]
    fn until(&self, classes: u8, mut at: usize, seen: &mut u8) -> Option<usize> {
        loop {
            let class = CLASSES[usize::from(*self.bytes.get(at)?)];
            if class & classes != 0 {
                return Some(at);
            }
            *seen |= class;
            at += 1;
        }
    }

    /// The first byte in none of `classes`.
    #[inline(always)]
    fn past(&self, classes: u8, mut at: usize) -> Option<usize> {
        while CLASSES[usize::from(*self.bytes.get(at)?)] & classes != 0 {
            at += 1;
        }
        Some(at)
    }

    /// The next `byte`, or the end of the input.
    fn find(&self, byte: u8, from: usize) -> usize {
        memchr(byte, &self.bytes[from..]).map_or(self.bytes.len(), |offset| from + offset)
    }

    #[inline(never)]
    fn comment(&mut self) -> Token {
        let rest = &self.bytes[self.at..];
        // `-->` may share its dashes with `<!--`, and `--!>` may not.
        let closes = |&end: &usize| rest[..end].ends_with(b"--") || rest[4..end].ends_with(b"--!");
        self.at += memchr_iter(b'>', rest).find(closes).map_or(rest.len(), |end| end + 1);
        Token::Comment
    }

    #[cold]
    fn cdata(&mut self) -> Token {
        let start = self.at + "<![CDATA[".len();
        let end =
            memmem::find(&self.bytes[start..], b"]]>").map_or(self.bytes.len(), |n| start + n);
        self.at = self.bytes.len().min(end + 3);
        Token::Text { span: Span::new(start, end), has_references: false }
    }

    /// A doctype, or something that counts as a comment, such as `<?xml …>`.
    #[cold]
    fn declaration(&mut self) -> Token {
        let start = self.at;
        self.at = self.bytes.len().min(self.find(b'>', start) + 1);
        match self.bytes.get(start..start + 9) {
            Some(opening) if opening.eq_ignore_ascii_case(b"<!doctype") => {
                Token::Doctype(Span::new(start, self.at))
            }
            _ => Token::Comment,
        }
    }

    fn has_name(&self, at: usize, name: &str) -> bool {
        self.bytes.get(at..=at + name.len()).is_some_and(|found| {
            found[..name.len()].eq_ignore_ascii_case(name.as_bytes())
                && CLASSES[usize::from(found[name.len()])] & ENDS_NAME != 0
        })
    }

    fn has_end_tag(&self, at: usize, name: &str) -> bool {
        self.bytes.get(at + 1) == Some(&b'/') && self.has_name(at + 2, name)
    }

    fn take_until(&mut self, end: Option<usize>) -> Span {
        let start = std::mem::replace(&mut self.at, end.unwrap_or(self.bytes.len()));
        Span::new(start, self.at)
    }

    /// Whether a start or end tag comes next, unless the input ends inside it.
    pub fn is_at_tag(&self) -> bool {
        matches!(self.bytes[self.at..], [b'<', b'/', first, ..] | [b'<', first, ..] if first.is_ascii_alphabetic())
    }

    /// Moves past the end tag that follows raw text, if it is the element's own. Says whether there was any.
    #[inline(never)]
    pub fn end_raw_text(&mut self, name: &str) -> bool {
        match self.has_end_tag(self.at, name) {
            true => self.next(|_| {}, || false).is_some(),
            false => self.at < self.bytes.len(),
        }
    }

    /// Everything that is left.
    pub fn rest(&mut self) -> Span {
        self.take_until(None)
    }

    /// The content of an element such as `<title>`, which only its own end tag closes. Browsers that run
    /// scripts end a `<noscript>` whatever is open in it, so pages get away with leaving an `<iframe>` so.
    pub fn raw_text(&mut self, name: &str) -> Span {
        let mut opens = memchr_iter(b'<', &self.bytes[self.at..]).map(|offset| self.at + offset);
        let mut may_be_left_open = name == "iframe";
        let end = opens.find(|&at| {
            may_be_left_open = may_be_left_open && !self.has_name(at + 1, "noscript");
            self.has_end_tag(at, name) || may_be_left_open && self.has_end_tag(at, "noscript")
        });
        self.take_until(end)
    }

    /// The content of a `<script>`. Inside `<!--`, a nested `<script>` claims the next end tag.
    pub fn script(&mut self) -> Span {
        let (mut in_comment, mut nested, mut from) = (false, false, self.at);
        loop {
            let rest = &self.bytes[from..];
            let found = if in_comment { memchr2(b'<', b'>', rest) } else { memchr(b'<', rest) };
            let Some(at) = found.map(|offset| from + offset) else { return self.rest() };
            if self.bytes[at] == b'>' {
                if self.bytes[..at].ends_with(b"--") {
                    (in_comment, nested) = (false, false);
                }
            } else if self.has_end_tag(at, "script") {
                if !std::mem::take(&mut nested) {
                    return self.take_until(Some(at));
                }
            } else if in_comment {
                nested |= self.has_name(at + 1, "script");
            } else {
                in_comment = self.bytes[at..].starts_with(b"<!--");
            }
            from = at + 1;
        }
    }
}
