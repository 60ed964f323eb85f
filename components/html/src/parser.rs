//! Feeds the lexer's tokens to html5ever's tree builder.
//!
//! The builder decides where things go and hardly reads them, so attributes bypass it and text
//! is copied only to be shown to it.

use std::collections::BTreeMap;
use std::fmt::Write;

use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{self as stock, TagKind, TokenSink, TokenSinkResult};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts, TreeSink};
use html5ever::{Attribute, LocalName, QualName, ns};
use memchr::{memchr, memchr_iter, memchr2};

use crate::lexer::{Lexer, Markup, Token, normal_name};
use crate::limits::{Limits, Relief};
use crate::shortcut::Shortcut;
use crate::sink::{Handle, Sink, stand_in};
use crate::tree::Span;
use crate::{Document, Tag, doctype, entities, nesting, svg};

/// With scripting off, the content of `<noscript>` is parsed as elements.
pub(crate) fn builder_options() -> TreeBuilderOpts {
    TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() }
}

/// Parses a whole document. An owned `String` becomes the tree's storage without a copy.
pub fn parse(source: impl Into<String>) -> Document {
    parse_as(source.into(), false)
}

/// As [`parse`], except that any tag can close itself.
pub fn parse_xhtml(source: impl Into<String>) -> Document {
    parse_as(source.into(), true)
}

fn parse_as(mut source: String, is_xhtml: bool) -> Document {
    let mut has_nulls = false;
    if memchr2(b'\r', 0, source.as_bytes()).is_some() {
        has_nulls = memchr(0, source.as_bytes()).is_some();
        source = with_line_feeds(&source);
    }
    let text = &raw const *source.as_str();
    let builder = TreeBuilder::new(Sink::new(source), builder_options());
    // SAFETY: the builder's document owns the text, outlives the parser, and never changes the text.
    let source = unsafe { &*text };
    let parser = Parser {
        builder: &builder,
        source,
        lexer: Lexer::new(source.as_bytes()),
        has_nulls,
        scratch: String::new(),
        attr_lists: BTreeMap::new(),
        is_xhtml,
        shortcut: Shortcut::default(),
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

struct Parser<'a> {
    builder: &'a TreeBuilder<Handle, Sink>,
    source: &'a str,
    lexer: Lexer<'a>,
    has_nulls: bool,
    is_xhtml: bool,
    scratch: String,
    /// The distinct attribute lists of formatting elements, by a canonical spelling.
    attr_lists: BTreeMap<String, Span>,
    shortcut: Shortcut,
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
            let left =
                self.shortcut.take_tokens(&mut document, self.source, &mut self.lexer, &in_foreign);
            drop(document);
            let Some((token, attrs)) = left else { return self.send(stock::EOFToken) };
            match token {
                Token::Text { span, has_references } => {
                    self.text(span, has_references, || stock::NullCharacterToken);
                }
                Token::Start(markup) => self.start_tag(&markup, attrs),
                Token::End(markup) => self.end_tag(&markup),
                Token::Comment => self.send(stock::CommentToken(StrTendril::new())),
                Token::Doctype(span) => {
                    self.send(stock::DoctypeToken(doctype::read(&self.source[span.range()])));
                }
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

    #[inline]
    fn characters(&mut self, span: Span, has_references: bool) {
        let sink = &self.builder.sink;
        let mut text = &self.source[span.range()];
        if text.is_empty() {
            return;
        }
        if has_references {
            self.scratch.clear();
            entities::decode_into(&mut self.scratch, text, false);
            text = &self.scratch;
        }
        if let Some(parent) = self.shortcut.current() {
            return sink.insert_text(parent, None, text);
        }
        let (token, is_blank) =
            (stock::CharacterTokens(text.into()), text.trim_ascii_start().is_empty());
        self.end_shortcut();
        self.send_and_take_over(token, is_blank);
    }

    /// Sends text or a comment, and begins the shortcut in the element where it lands.
    fn send_and_take_over(&mut self, token: stock::Token, is_blank: bool) {
        let sink = &self.builder.sink;
        sink.text_parent.set(None);
        self.send(token);
        if let Some(parent) = sink
            .text_parent
            .get()
            .filter(|_| !self.has_nulls && !self.is_xhtml && self.flattened.is_empty())
        {
            self.shortcut.begin(&sink.document.borrow(), parent, is_blank, sink.barred.get());
        }
    }

    #[inline(always)]
    fn with_name<T>(&self, markup: &Markup, read: impl Fn(&str) -> T) -> T {
        let name = &self.source[markup.name.range()];
        if markup.has_odd_names { read(&normal_name(name)) } else { read(name) }
    }

    fn atom(&self, markup: &Markup, tag: Tag) -> LocalName {
        if tag == Tag::Other { self.with_name(markup, |name| name.into()) } else { tag.atom() }
    }

    /// Hands control back to the builder.
    fn end_shortcut(&mut self) {
        let sink = &self.builder.sink;
        let mut shortcut = std::mem::take(&mut self.shortcut);
        for (node, tag) in shortcut.end() {
            let attrs = sink.document.borrow().nodes[node].attrs;
            let passed = self.attrs_to_pass(tag, attrs);
            sink.announced.set(Some(node));
            let name = if tag == Tag::Other {
                sink.document.borrow().name(node).into()
            } else {
                tag.atom()
            };
            let _ = self.send_tag(stock::StartTag, name, passed, false);
        }
        self.shortcut = shortcut;
    }

    #[inline]
    fn end_tag(&mut self, markup: &Markup) {
        let tag = self.with_name(markup, Tag::from_name);
        let resumes = self.shortcut.outlasts(tag);
        let ends_form = tag == Tag::Form && self.shortcut.is_in_charge();
        self.build_end_tag(self.atom(markup, tag));
        if ends_form {
            self.builder.sink.barred.update(|barred| barred & !nesting::IN_FORM);
        }
        if resumes {
            // A comment changes nothing, and shows which element is current now.
            self.send_and_take_over(stock::CommentToken(StrTendril::new()), true);
        }
    }

    fn build_end_tag(&mut self, name: LocalName) {
        self.end_shortcut();
        if !self.flattened.is_empty() && self.limits.deepest(self.builder).as_ref() != Some(&name) {
            if self.flattened.pop_if(|last| *last == name).is_some() {
                return;
            }
            self.flattened.clear();
        }
        self.close(name);
    }

    #[inline]
    fn start_tag(&mut self, markup: &Markup, attrs: Span) {
        let tag = self.with_name(markup, Tag::from_name);
        let mut document = self.builder.sink.document.borrow_mut();
        if markup.has_odd_names {
            document.normalise_names(attrs);
        }
        if let (Tag::Svg, Some(parent)) = (tag, self.shortcut.current())
            && (markup.self_closing || self.skip_svg().is_some())
        {
            document.nodes.append(parent, tag, Span::default(), attrs);
            return;
        }
        drop(document);
        self.build_start_tag(markup, tag, attrs);
    }

    fn build_start_tag(&mut self, markup: &Markup, tag: Tag, attrs: Span) {
        self.end_shortcut();
        if let Some(relief) = self.limits.check(self.builder, self.lexer.at)
            && !self.make_room(relief, tag)
        {
            return;
        }
        let (sink, name) = (&self.builder.sink, self.atom(markup, tag));
        if !self.limits.admits(&name) {
            return;
        }
        // The builder renames `<image>`, except in SVG and MathML, so it must carry the attributes.
        let is_image = tag == Tag::Other && &*name == "image";
        let passed = if is_image { vec![stand_in(attrs)] } else { self.attrs_to_pass(tag, attrs) };
        sink.pending.set((tag, attrs));
        let earlier = sink.newest.get();
        let is_foreign = self.is_xhtml
            && (matches!(tag, Tag::Svg | Tag::Math)
                || self.builder.adjusted_current_node_present_but_not_in_html_namespace());
        let outcome = self.send_tag(stock::StartTag, name, passed, markup.self_closing);
        sink.pending.set((Tag::Document, Span::default()));

        let (content, has_references) = match outcome {
            _ if self.is_xhtml && markup.self_closing && !is_foreign => {
                // `</br>` would make another.
                return if tag != Tag::Br {
                    self.close(self.atom(markup, tag));
                };
            }
            TokenSinkResult::Plaintext => (self.lexer.rest(), false),
            TokenSinkResult::RawData(RawKind::ScriptData) => (self.lexer.script(), false),
            TokenSinkResult::RawData(kind) => {
                (self.lexer.raw_text(tag.name()), kind == RawKind::Rcdata)
            }
            _ if tag == Tag::Svg && !markup.self_closing && sink.newest.get() != earlier => {
                let Some(has_text) = self.skip_svg() else { return };
                // Any text rules out a later `<frameset>`, so the builder must hear of it.
                if has_text {
                    self.send(stock::CharacterTokens("-".into()));
                }
                return self.close(tag.atom());
            }
            // Like text, this tag rules out a `<frameset>`.
            _ if tag == Tag::Body && sink.newest.get() != earlier => {
                return self.send_and_take_over(stock::CommentToken(StrTendril::new()), false);
            }
            _ => return,
        };
        if tag != Tag::Style {
            self.text(content, has_references, || stock::CharacterTokens("\u{fffd}".into()));
        }
        // Until this end tag the builder accepts no other, so it is never held back as flattened.
        if self.lexer.end_raw_text(tag.name()) {
            self.close(tag.atom());
        }
    }

    /// Whether `tag` may be opened.
    #[cold]
    fn make_room(&mut self, relief: Relief, tag: Tag) -> bool {
        if let Some(name) = relief.flatten {
            // The builder compares each of these with all that are open.
            if tag.is_formatting() && tag != Tag::A {
                return false;
            }
            self.close(name.clone());
            self.flattened.push(name);
        }
        relief.abandon.into_iter().for_each(|name| self.close(name));
        !relief.is_full
            || matches!(tag, Tag::Script | Tag::Style)
                && !self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }

    /// Moves past `</svg>` if the drawing is plain, and says whether it had text.
    fn skip_svg(&mut self) -> Option<bool> {
        if self.lexer.at < self.skips_svg_from {
            return None;
        }
        svg::skip(self.source, &mut self.lexer).map_err(|stop| self.skips_svg_from = stop).ok()
    }

    /// The few attributes that the builder reads or copies.
    fn attrs_to_pass(&mut self, tag: Tag, attrs: Span) -> Vec<Attribute> {
        let read: &[&str] = match tag {
            _ if attrs.len() == 0 => return Vec::new(),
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
