//! Our lexer and its shortcuts build the tree that html5ever's own tokenizer does.
#![no_main]

// The oracle shares the parser's private sink, so the crate's modules are compiled here.
#[allow(dead_code, unused_imports)]
#[path = "../../../components/html/src"]
mod html {
    pub mod differential;
    pub mod doctype;
    pub mod encoding;
    pub mod entities;
    pub mod lexer;
    pub mod limits;
    pub mod nesting;
    pub mod parser;
    pub mod scan;
    pub mod shortcut;
    pub mod sink;
    pub mod svg;
    pub mod tag;
    pub mod tree;
    pub mod walk;
}

use html::{encoding::decode, parser::parse, tag::Tag, tree::*, walk::*, *};
use sitesheaf_html::MAX_DEPTH;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let source = String::from_utf8_lossy(bytes);
    // Nearer the limits on nesting, the trees differ by design.
    if source.matches('<').count() < MAX_DEPTH / 4 {
        differential::assert_same_tree(&source, &source);
    }
});
