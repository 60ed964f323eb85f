//! The `url` of each item of a JSON Feed.
//!
//! serde cannot be pushed to and would hold each item's content, so this follows the nesting itself
//! and leaves serde the one string that matters.

use url::Url;

use crate::Fault;
use crate::address::{MAX_URL, Resolver, trim};
use crate::found::Collector;

pub const NO_FEED: &str = "JSON that is not a JSON Feed";

/// The feed, its `items`, and an item.
const ITEM_DEPTH: u64 = 3;

#[derive(Default)]
pub struct JsonFeed {
    base: Option<Url>,
    resolver: Resolver,
    line: u64,
    depth: u64,
    in_string: bool,
    escaped: bool,
    /// The start of the latest string, with its quotes.
    string: Vec<u8>,
    /// The key whose value comes next; empty elsewhere.
    key: Vec<u8>,
    in_items: bool,
    has_items: bool,
}

impl JsonFeed {
    pub fn new(base: Option<Url>, line: u64) -> Self {
        Self { base, line, ..Self::default() }
    }

    pub fn push(&mut self, text: &str, found: &mut Collector) {
        for byte in text.bytes() {
            self.line += u64::from(byte == b'\n');
            if self.in_string {
                self.string_byte(byte, found);
                continue;
            }
            match byte {
                b'"' => {
                    self.in_string = true;
                    self.string.clear();
                    self.string.push(byte);
                }
                b':' => std::mem::swap(&mut self.key, &mut self.string),
                b',' => self.key.clear(),
                b'{' | b'[' => {
                    if self.depth == 1 {
                        self.in_items = byte == b'[' && self.key == br#""items""#;
                        self.has_items |= self.in_items;
                    }
                    self.depth += 1;
                    self.key.clear();
                }
                b'}' | b']' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
    }

    pub fn finish(&self) -> Result<(), Fault> {
        if !self.has_items {
            Err(Fault::Unrecognised(NO_FEED))
        } else if self.depth > 0 {
            Err(Fault::Broken(format!("cut off on line {}", self.line)))
        } else {
            Ok(())
        }
    }

    fn string_byte(&mut self, byte: u8, found: &mut Collector) {
        if self.string.len() < 2 * MAX_URL {
            self.string.push(byte);
        }
        self.in_string = self.escaped || byte != b'"';
        self.escaped = !self.escaped && byte == b'\\';
        if self.in_string || !self.in_items || self.depth != ITEM_DEPTH || self.key != br#""url""# {
            return;
        }
        let Ok(text) = serde_json::from_slice::<String>(&self.string) else {
            return found.skip(self.line, "not a URL", &String::from_utf8_lossy(&self.string));
        };
        let text = trim(&text);
        match self.resolver.reference(text, self.base.as_ref()) {
            _ if text.is_empty() => {}
            Some(url) => found.page(url),
            None => found.skip(self.line, "not a URL", text),
        }
    }
}
