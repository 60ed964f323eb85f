//! Feeds the lexer's tokens to html5ever's tree builder.
//!
//! The builder decides where things go and hardly reads them, so attributes bypass it and text
//! reaches it as views of the source.

use std::collections::BTreeMap;
use std::fmt::Write;

use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{self as stock, TagKind, TokenSink, TokenSinkResult};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts, TreeSink};
use html5ever::{Attribute, LocalName, QualName, ns};
use memchr::{memchr, memchr_iter, memchr2};

use crate::lexer::{Lexer, Markup, Token};
use crate::limits::{Limits, Relief};
use crate::sink::{Handle, Sink, stand_in};
use crate::tree::Span;
use crate::{Document, Tag, doctype, entities, svg};

/// With scripting off, the content of `<noscript>` is parsed as elements.
pub(crate) fn builder_options() -> TreeBuilderOpts {
    TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() }
}

/// Parses a whole document. An owned `String` becomes the tree's storage without a copy.
pub fn parse(source: impl Into<String>) -> Document {
    let mut source = source.into();
    let mut has_nulls = false;
    if memchr2(b'\r', 0, source.as_bytes()).is_some() {
        has_nulls = memchr(0, source.as_bytes()).is_some();
        source = with_line_feeds(&source);
    }
    let builder = TreeBuilder::new(Sink::new(source), builder_options());
    let source: &str = &builder.sink.shared;
    let parser = Parser {
        builder: &builder,
        source,
        lexer: Lexer::new(source.as_bytes()),
        has_nulls,
        scratch: String::new(),
        attr_lists: BTreeMap::new(),
        limits: Limits::default(),
        flattened: Vec::new(),
        skips_svg_from: 0,
    };
    parser.run();
    builder.sink.finish()
}

fn with_line_feeds(source: &str) -> String {
    let mut result = String::with_capacity(source.len());
    let mut copied = 0;
    for at in memchr_iter(b'\r', source.as_bytes()) {
        result.push_str(&source[copied..at]);
        copied = at + 1;
        if !source[copied..].starts_with('\n') {
            result.push('\n');
        }
    }
    result + &source[copied..]
}

fn normal_name(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    if name.contains('\0') { entities::replace_nulls(&name) } else { name }
}

struct Parser<'a> {
    builder: &'a TreeBuilder<Handle, Sink>,
    source: &'a str,
    lexer: Lexer<'a>,
    has_nulls: bool,
    scratch: String,
    /// The distinct attribute lists of formatting elements, by a canonical spelling.
    attr_lists: BTreeMap<String, Span>,
    limits: Limits,
    /// Elements closed early for their depth, whose own end tags are still to come.
    flattened: Vec<LocalName>,
    /// Drawings before this position are known not to be skippable.
    skips_svg_from: usize,
}

impl Parser<'_> {
    fn run(mut self) {
        let builder = self.builder;
        let in_foreign = || builder.adjusted_current_node_present_but_not_in_html_namespace();
        loop {
            let mut document = builder.sink.document.borrow_mut();
            let first_attr = document.attrs.len();
            let token = self.lexer.next(|attr| document.attrs.push(attr), in_foreign);
            let attrs = Span::new(first_attr, document.attrs.len());
            drop(document);
            match token {
                Some(Token::Text { span, has_references }) => {
                    self.text(span, has_references, || stock::NullCharacterToken);
                }
                Some(Token::Start(markup)) => self.start_tag(&markup, attrs),
                Some(Token::End(markup)) => self.end_tag(&markup),
                Some(Token::Comment) => self.send(stock::CommentToken(StrTendril::new())),
                Some(Token::Doctype(span)) => {
                    self.send(stock::DoctypeToken(doctype::read(&self.source[span.range()])));
                }
                None => return self.send(stock::EOFToken),
            }
        }
    }

    #[inline]
    fn send(&self, token: stock::Token) {
        let _ = self.builder.process_token(token, 1);
    }

    #[inline]
    fn send_tag(
        &self,
        kind: TagKind,
        name: LocalName,
        attrs: Vec<Attribute>,
        self_closing: bool,
    ) -> TokenSinkResult<Handle> {
        let tag = stock::Tag { kind, name, self_closing, attrs, had_duplicate_attributes: false };
        self.builder.process_token(stock::TagToken(tag), 1)
    }

    #[inline]
    fn close(&self, name: LocalName) {
        let _ = self.send_tag(stock::EndTag, name, Vec::new(), false);
    }

    /// `null` gives the token for a NUL byte.
    #[inline]
    fn text(&mut self, mut span: Span, has_references: bool, null: fn() -> stock::Token) {
        while self.has_nulls
            && let Some(length) = memchr(0, &self.source.as_bytes()[span.range()])
        {
            let end = span.start + length as u32;
            self.characters(Span { end, ..span }, has_references);
            self.send(null());
            span.start = end + 1;
        }
        self.characters(span, has_references);
    }

    fn characters(&mut self, span: Span, has_references: bool) {
        let text = if span.len() == 0 {
            return;
        } else if has_references {
            self.scratch.clear();
            entities::decode_into(&mut self.scratch, &self.source[span.range()], false);
            self.scratch.as_str().into()
        } else {
            // SAFETY: the span is in the source, of which `shared` is a copy, and it starts and ends
            // at an ASCII delimiter or at an end of the source, so it splits no character.
            unsafe { self.builder.sink.shared.unsafe_subtendril(span.start, span.len() as u32) }
        };
        self.send(stock::CharacterTokens(text));
    }

    #[inline]
    fn name(&self, markup: &Markup) -> (Tag, LocalName) {
        let identify = |name: &str| match Tag::from_name(name) {
            Tag::Other => (Tag::Other, name.into()),
            tag => (tag, tag.atom()),
        };
        let name = &self.source[markup.name.range()];
        if markup.has_odd_names { identify(&normal_name(name)) } else { identify(name) }
    }

    fn end_tag(&mut self, markup: &Markup) {
        let (_, name) = self.name(markup);
        if !self.flattened.is_empty() {
            if self.limits.deepest(self.builder).as_ref() == Some(&name) {
                return self.close(name);
            }
            if self.flattened.pop_if(|last| *last == name).is_some() {
                return;
            }
            self.flattened.clear();
        }
        self.close(name);
    }

    fn start_tag(&mut self, markup: &Markup, attrs: Span) {
        let (tag, name) = self.name(markup);
        if let Some(relief) = self.limits.check(self.builder, self.lexer.at)
            && !self.make_room(relief, tag)
        {
            return;
        }
        let sink = &self.builder.sink;
        if markup.has_odd_names {
            let document = &mut *sink.document.borrow_mut();
            for index in attrs.range() {
                let name = &self.source[document.attrs[index].name.range()];
                if name.bytes().any(|byte| byte.is_ascii_uppercase() || byte == 0) {
                    document.attrs[index].name = document.store(&normal_name(name));
                }
            }
        }
        let passed = if attrs.len() == 0 { Vec::new() } else { self.attrs_to_pass(tag, attrs) };
        // The builder renames `<image>`, except in SVG and MathML, so it must carry the attributes.
        let is_image = tag == Tag::Other && &*name == "image";
        let passed = if is_image { vec![stand_in(attrs)] } else { passed };
        sink.pending.set((tag, attrs));
        let earlier = sink.newest.get();
        let outcome = self.send_tag(stock::StartTag, name, passed, markup.self_closing);
        sink.pending.set((Tag::Document, Span::default()));

        let (content, has_references) = match outcome {
            TokenSinkResult::Plaintext => (self.lexer.rest(), false),
            TokenSinkResult::RawData(RawKind::ScriptData) => (self.lexer.script(), false),
            TokenSinkResult::RawData(kind) => {
                (self.lexer.raw_text(tag.name()), kind == RawKind::Rcdata)
            }
            _ if tag == Tag::Svg && !markup.self_closing && sink.newest.get() != earlier => {
                return self.skip_svg();
            }
            _ => return,
        };
        if tag != Tag::Style {
            self.text(content, has_references, || stock::CharacterTokens("\u{fffd}".into()));
        }
        // Until this end tag the builder accepts no other, so it is never held back as flattened.
        if let Some(Token::End(_)) = self.lexer.next(|_| {}, || false) {
            self.close(tag.atom());
        }
    }

    /// Whether `tag` may be opened.
    #[cold]
    fn make_room(&mut self, relief: Relief, tag: Tag) -> bool {
        if let Some(name) = relief.flatten {
            self.close(name.clone());
            self.flattened.push(name);
        }
        relief.abandon.into_iter().for_each(|name| self.close(name));
        !relief.is_full
            || matches!(tag, Tag::Script | Tag::Style)
                && !self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }

    fn skip_svg(&mut self) {
        if self.lexer.at < self.skips_svg_from {
            return;
        }
        // Any text rules out a later `<frameset>`, so the builder must hear that there was some.
        let on_text = || drop(self.builder.process_token(stock::CharacterTokens("-".into()), 1));
        if let svg::Skip::Refused(position) = svg::skip(self.source, &mut self.lexer, on_text) {
            self.skips_svg_from = position;
        }
    }

    /// The few attributes that the builder reads or copies.
    fn attrs_to_pass(&mut self, tag: Tag, attrs: Span) -> Vec<Attribute> {
        let read: &[&str] = match tag {
            // A new link closes the last, so the builder never compares two of them.
            Tag::A => return vec![stand_in(attrs)],
            Tag::Input => &["type"],
            Tag::AnnotationXml => &["encoding"],
            Tag::Font => &["color", "face", "size"],
            _ if tag.is_formatting() => &[],
            _ => return Vec::new(),
        };
        let mut passed = Vec::new();
        if tag.is_formatting() {
            passed.push(stand_in(self.first_equal_list(attrs)));
        }
        let document = self.builder.sink.document.borrow();
        passed.extend(read.iter().filter_map(|&name| {
            let value = document.value(document.find_attr(attrs, name)?);
            Some(Attribute {
                name: QualName::new(None, ns!(), name.into()),
                value: (*value).into(),
            })
        }));
        passed
    }

    /// The builder reopens at most three equal elements, so equal lists need equal stand-ins.
    fn first_equal_list(&mut self, attrs: Span) -> Span {
        let document = self.builder.sink.document.borrow();
        // Reversed, so that the first of a repeated name stays.
        let list = document.attrs[attrs.range()].iter().rev();
        let mut sorted = BTreeMap::new();
        sorted.extend(list.map(|attr| (document.str(attr.name), document.value(attr))));
        self.scratch.clear();
        for (name, value) in sorted {
            let _ = write!(self.scratch, "{name}\0{value}\0");
        }
        match self.attr_lists.get(&self.scratch) {
            Some(&first) => first,
            None => *self.attr_lists.entry(self.scratch.clone()).or_insert(attrs),
        }
    }
}
