//! Builds plain, well-nested markup directly, which is most of a page, at a fraction of the tree
//! builder's cost.
//!
//! Once the builder has put text into an ordinary element, it is known to be following the rules
//! for the body with nothing to reopen. From there the tags in [`nesting`] only push and pop. At the
//! first token that could do more, the elements still open are announced to the builder, which goes on.

use crate::lexer::{Lexer, Markup, Token};
use crate::nesting::{self, Kind, Rule};
use crate::tree::Span;
use crate::{Document, NodeId, Tag};

/// Deeper markup is left to the builder, where the limits apply.
const DEEPEST: usize = 96;

#[derive(Clone, Copy)]
struct Open {
    node: NodeId,
    tag: Tag,
    /// The bits of this element and its ancestors.
    around: u32,
}

#[derive(Default)]
pub(crate) struct Shortcut {
    /// The builder's current element, then those opened since. Empty while the builder is in charge.
    open: Vec<Open>,
    /// Until text has ruled out a `<frameset>`, the builder must see every token that might.
    has_seen_text: bool,
}

impl Shortcut {
    /// Takes over, if it can, at the builder's current element, with nothing left to reopen. `barred`
    /// has the bits that the builder's state adds to those of the ancestors.
    pub fn begin(&mut self, document: &Document, node: NodeId, is_blank: bool, barred: u32) {
        let tag = document.tag(node);
        if tag == Tag::Head {
            return self.open.push(Open { node, tag, around: 0 });
        }
        let is_custom = tag == Tag::Other && nesting::is_custom(document.name(node));
        if !nesting::is_ordinary(tag) && !is_custom && !nesting::holds_flow(tag) {
            return;
        }
        self.has_seen_text |= !is_blank;
        let mut ancestors = document.ancestors(node);
        let near = ancestors.by_ref().take(DEEPEST).chain([node]);
        let around = near.fold(barred, |around, it| around | Rule::of(document.tag(it)).bit);
        if self.has_seen_text && ancestors.next().is_none() {
            self.open.push(Open { node, tag, around });
        }
    }

    /// Where text goes, while the shortcut is in charge and any text may go there.
    pub fn current(&self) -> Option<NodeId> {
        self.open.last().filter(|open| !nesting::is_strict(open.tag)).map(|open| open.node)
    }

    pub fn is_in_charge(&self) -> bool {
        !self.open.is_empty()
    }

    /// Builds for as long as it can. Gives the first token that it leaves alone, and its attributes.
    #[inline(never)]
    pub fn take_tokens(
        &mut self,
        document: &mut Document,
        source: &str,
        outer: &mut Lexer,
        in_foreign: &dyn Fn() -> bool,
    ) -> Option<(Token, Span)> {
        let mut lexer = outer.clone();
        loop {
            let first_attr = document.attrs.len();
            let token = lexer.next(|attr| document.attrs.push(attr), in_foreign)?;
            let attrs = Span::new(first_attr, document.attrs.len());
            let is_taken = self.open.last().copied().is_some_and(|parent| match &token {
                &Token::Text { span, has_references } => {
                    let last = document.nodes[parent.node].last;
                    let fits = last.is_none_or(|last| document.tag(last) != Tag::Text)
                        && (!nesting::is_strict(parent.tag)
                            || source[span.range()].trim_ascii().is_empty() && lexer.is_at_tag());
                    if fits {
                        let span = match has_references {
                            true => document.store_decoded(&source[span.range()]),
                            false => span,
                        };
                        document.nodes.append(parent.node, Tag::Text, span, Span::default());
                    }
                    fits
                }
                Token::Start(markup) => {
                    if markup.has_odd_names {
                        document.normalise_names(attrs);
                    }
                    self.open(document, source, &mut lexer, markup, attrs, parent)
                }
                Token::End(markup) if !markup.has_odd_names => {
                    self.close(document, source, markup.name, parent)
                }
                Token::End(_) => false,
                Token::Comment | Token::Doctype(_) => true,
            });
            if !is_taken {
                *outer = lexer;
                return Some((token, attrs));
            }
        }
    }

    /// Whether the start tag was dealt with.
    #[inline(always)]
    fn open(
        &mut self,
        document: &mut Document,
        source: &str,
        lexer: &mut Lexer,
        markup: &Markup,
        attrs: Span,
        mut parent: Open,
    ) -> bool {
        let tag = Tag::at(source, markup.name);
        let Rule { kind, bit, barred, parents } = Rule::of(tag);
        let stands_well =
            (parent.around & barred == 0) & (parents & nesting::class(parent.tag) != 0);
        if !stands_well || self.open.len() > DEEPEST {
            return false;
        }
        let mut name = Span::default();
        match kind {
            Kind::Plain => {}
            Kind::Void => {
                document.nodes.append(parent.node, tag, name, attrs);
                return true;
            }
            Kind::Raw => {
                let mut ahead = lexer.clone();
                raw_text(document, &mut ahead, parent.node, tag, attrs);
                *lexer = ahead;
                return true;
            }
            Kind::Custom
                if !markup.has_odd_names && nesting::is_custom(&source[markup.name.range()]) =>
            {
                name = markup.name
            }
            Kind::Custom => return false,
            // The builder drops a line feed that opens a `<pre>`, however it is spelled.
            Kind::Pre => {
                if let [b'\n' | b'&', ..] | [b'<', b'/', ..] = source.as_bytes()[lexer.at..] {
                    return false;
                }
            }
            Kind::Row if parent.tag == Tag::Table => {
                let node = document.nodes.append(parent.node, Tag::Tbody, name, Span::default());
                parent = Open { node, tag: Tag::Tbody, ..parent };
                self.open.push(parent);
            }
            Kind::Row => {}
        }
        let node = document.nodes.append(parent.node, tag, name, attrs);
        self.open.push(Open { node, tag, around: parent.around | bit });
        true
    }

    /// Whether the end tag was dealt with.
    #[inline(always)]
    fn close(&mut self, document: &Document, source: &str, name: Span, open: Open) -> bool {
        let tag = Tag::at(source, name);
        let closed = match tag {
            Tag::Other => usize::from(document.name(open.node) == &source[name.range()]),
            Tag::Table if open.tag == Tag::Tbody => 2,
            _ => usize::from(tag == open.tag),
        };
        let closes = closed > 0 && self.open.len() > closed;
        if closes {
            self.open.truncate(self.open.len() - closed);
        }
        closes
    }

    /// Whether `tag` simply closes the builder's current element, leaving nothing to reopen.
    pub fn outlasts(&self, tag: Tag) -> bool {
        matches!(self.open[..], [only] if only.tag == tag) && nesting::is_ordinary(tag)
    }

    /// Gives up control, and yields the elements that the builder has yet to hear of.
    pub fn end(&mut self) -> impl Iterator<Item = (NodeId, Tag)> {
        self.open.drain(..).skip(1).map(|open| (open.node, open.tag))
    }
}

/// Builds an element that holds only text, up to and with its end tag.
#[inline(never)]
fn raw_text(document: &mut Document, lexer: &mut Lexer, parent: NodeId, tag: Tag, attrs: Span) {
    let node = document.nodes.append(parent, tag, Span::default(), attrs);
    let text = if tag == Tag::Script { lexer.script() } else { lexer.raw_text(tag.name()) };
    if tag != Tag::Style && text.len() > 0 {
        document.nodes.append(node, Tag::Text, text, Span::default());
    }
    lexer.end_raw_text(tag.name());
}
