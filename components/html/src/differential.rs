//! Our lexer and its shortcuts against html5ever's own tokenizer: the trees must be equal.

#[path = "../tests/support/pages.rs"]
mod pages;

use std::collections::BTreeMap;

use html5ever::tokenizer::{
    BufferQueue, Token, TokenSink, TokenSinkResult, Tokenizer, TokenizerOpts,
};
use html5ever::tree_builder::{TreeBuilder, TreeSink};

use crate::sink::{Handle, Sink};
use crate::{Document, Edge, Tag, decode, parse, parser};

/// html5ever lets an error report cancel the line feed that is dropped after `<pre>`, as in
/// `<pre></>\n`. In section 13.2.6.4.7 of the standard only a token does, so reports are held back.
struct WithoutErrors(TreeBuilder<Handle, Sink>);

impl TokenSink for WithoutErrors {
    type Handle = Handle;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<Handle> {
        match token {
            Token::ParseError(_) => TokenSinkResult::Continue,
            token => self.0.process_token(token, line),
        }
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.0.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

fn parse_with_stock_tokenizer(source: &str) -> Document {
    let builder = TreeBuilder::new(Sink::new(String::new()), parser::builder_options());
    let options = TokenizerOpts { discard_bom: false, ..TokenizerOpts::default() };
    let tokenizer = Tokenizer::new(WithoutErrors(builder), options);
    let input = BufferQueue::default();
    input.push_back(source.into());
    while !matches!(tokenizer.feed(&input), html5ever::TokenizerResult::Done) {}
    tokenizer.end();
    tokenizer.sink.0.sink.finish()
}

/// One line for each tag and each run of text.
fn outline(document: &Document) -> Vec<String> {
    let mut lines = vec![String::new()];
    for edge in document.walk(document.root()) {
        let line = match edge {
            Edge::Open(node) if document.tag(node) == Tag::Text => {
                lines.last_mut().unwrap().push_str(document.text(node));
                continue;
            }
            Edge::Close(node) if document.tag(node) == Tag::Text => continue,
            Edge::Close(_) => "</>".to_owned(),
            Edge::Open(node) => {
                let mut attrs = BTreeMap::new();
                for (name, value) in document.attrs(node) {
                    attrs.entry(name).or_insert(value);
                }
                format!("<{} {attrs:?}>", document.name(node))
            }
        };
        lines.extend([line, String::new()]);
    }
    lines
}

/// Whether the first `noscript` tag in a frame's text is an end tag.
fn closes_noscript(text: &str) -> bool {
    let first = |start: &str| {
        let ends_name = |it: char| it.is_ascii_whitespace() || it == '/' || it == '>';
        let mut found = text.match_indices(start).map(|(at, _)| at);
        found.find(|at| text[at + start.len()..].starts_with(ends_name))
    };
    first("</noscript").is_some_and(|end| first("<noscript").is_none_or(|start| end < start))
}

pub(crate) fn assert_same_tree(source: &str, label: &dyn std::fmt::Debug) {
    let stock = parse_with_stock_tokenizer(source);
    let mut frames = stock.made().filter(|&(tag, _)| tag == Tag::Iframe);
    // Here we part from it on purpose.
    if frames.any(|(_, it)| closes_noscript(&stock.text_content(it).to_ascii_lowercase())) {
        return;
    }
    let (ours, stock) = (outline(&parse(source)), outline(&stock));
    assert_eq!(ours.iter().zip(&stock).find(|(a, b)| a != b), None, "{label:?}");
    assert_eq!(ours.len(), stock.len(), "{label:?}");
}

const NAMES: &str = "a b i font nobr code p div span li ul dd h1 pre listing textarea title script \
    style xmp iframe noscript noframes template table tbody tr td caption colgroup col select option \
    input form button br img image html head body frameset svg path desc foreignObject math mi \
    annotation-xml object x-long-custom-name DIV Script plaintext ruby rt hr meta h2 ol em label source \
    dl dt th thead link u video x-y";
const ATTRS: &str = " a=1| a='1'| A=\"1\"| b| b=2 a=1| type=hidden| color=red| encoding=text/html|/| /\
    | c=\"&amp;&copy=&copy &notit;\"| d=&lt| =e| f = 'g'h| i=j/| k=\"\0\"| \0| l=| m='>'| \"| é=é| n='\r\n'";
const PIECES: &str = "x|word | |\n|\r\n|\r|\t|\0|é|日本語のテキストです|a longer run of text|<|>|</|</>|<!|<?|/|=|\"|'\
    |-|--|<!--|-->|--!>|<!-->|<!--->|<!-- c -->|<![CDATA[|]]>|]|&|&amp;|&amp|&ampx|&notin;|&notit;|&#|&#x\
    |&#10;|&#x41|&#0;|&#128;|&#129;|&#xD800;|&#99999999999;|&NotEqualTilde;|&nope;|<!DOCTYPE html>\
    |<!doctype|<!DOCTYPE html PUBLIC \"-//W3C//DTD HTML 3.2//EN\">|<script|</script|</title \
    \
    |<table><tr><td>|<table> <tbody> <tr> <th>|</td></tr></table>|<select><option>|<form>x|<head> \
    |<svg><g><path d='m'/></g></svg>|<svg><title>t</title></svg>|<b a=1><b a='1'><b A=1><b a=1 a=2>";

#[test]
fn generated_markup() {
    let names: Vec<_> = NAMES.split(' ').collect();
    let [attrs, pieces] = [ATTRS, PIECES].map(|list| list.split('|').collect::<Vec<_>>());
    for seed in 0..100_000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        // A few names a page make it likely that tags meet their partners.
        let names = rng.choose_multiple(names.iter().copied(), 2 + seed as usize % 9);
        // Text in the body is what lets the shortcut begin.
        let mut source = String::from(["", "x", "<div>x"][seed as usize % 3]);
        let mut unclosed = Vec::new();
        for _ in 0..rng.usize(1..40) {
            let name = *rng.choice(&names).unwrap();
            let (opening, name) = match rng.u8(..7) {
                0..3 => {
                    unclosed.push(name);
                    ("<", name)
                }
                3 => ("</", unclosed.pop().unwrap_or(name)),
                4 => ("</", name),
                _ => {
                    source += rng.choice(&pieces).unwrap();
                    continue;
                }
            };
            source.extend([opening, name]);
            source.extend((0..rng.usize(..3)).map(|_| *rng.choice(&attrs).unwrap()));
            source += ">";
        }
        assert_same_tree(&source, &source);
    }
}

#[test]
#[ignore = "needs the public test files"]
fn real_pages() {
    let mut count = 0;
    for (path, bytes) in pages::all() {
        assert_same_tree(&decode(bytes, None), &path);
        count += 1;
    }
    assert!(count > 1300, "only {count} pages");
}
