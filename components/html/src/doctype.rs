//! Reads a doctype, which decides whether a `<table>` closes a `<p>`.

use std::cell::Cell;

use html5ever::tokenizer::{BufferQueue, Doctype, Token, TokenSink, TokenSinkResult, Tokenizer};

struct Catch(Cell<Doctype>);

impl TokenSink for Catch {
    type Handle = ();

    fn process_token(&self, token: Token, _: u64) -> TokenSinkResult<()> {
        if let Token::DoctypeToken(doctype) = token {
            self.0.set(doctype);
        }
        TokenSinkResult::Continue
    }
}

pub(crate) fn read(markup: &str) -> Doctype {
    if markup.eq_ignore_ascii_case("<!doctype html>") {
        return Doctype { name: Some("html".into()), ..Doctype::default() };
    }
    // The other forms are rare and take sixteen states, which html5ever's tokenizer already has.
    let tokenizer = Tokenizer::new(Catch(Cell::default()), Default::default());
    let input = BufferQueue::default();
    input.push_back(markup.into());
    let _ = tokenizer.feed(&input);
    tokenizer.end();
    tokenizer.sink.0.take()
}
