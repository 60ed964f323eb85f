//! The `url` of each item of a JSON Feed. A local file may also be an array of URLs or of objects with a
//! `url`, such objects one to a line, or an object with such an array as its `urls`.
//!
//! serde cannot be pushed to and would hold each item's content, so this follows the nesting itself
//! and leaves serde the one string that matters.

use url::Url;

use crate::Fault;
use crate::address::{MAX_URL, Resolver, trim};
use crate::found::Collector;

const NO_FEED: &str = "JSON that is not a JSON Feed";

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
    /// The depth inside the array of items, while that is open.
    items: Option<u64>,
    has_items: bool,
    /// Whether the latest item has given a URL, or a list of them.
    is_item_read: bool,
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
                    self.depth += 1;
                    let is_local = self.base.is_none();
                    let holds_items = match (self.depth, &*self.key) {
                        (2, br#""items""#) => true,
                        (1, _) | (2, br#""urls""#) => is_local,
                        _ => false,
                    };
                    if byte == b'[' && holds_items && self.items.is_none() {
                        (self.items, self.has_items) = (Some(self.depth), true);
                        found.is_window |= self.key == br#""items""#;
                    }
                    self.is_item_read &= byte != b'{' || !self.is_in_item();
                    self.key.clear();
                }
                b'}' | b']' => {
                    // A feed's items need have no URL.
                    let is_listed = self.has_items && !found.is_window;
                    if byte == b'}' && is_listed && self.is_in_item() && !self.is_item_read {
                        found.skip(self.line, "an object lacks its key", "url");
                    }
                    self.is_item_read |= self.items.take_if(|depth| *depth == self.depth).is_some();
                    self.depth = self.depth.saturating_sub(1);
                }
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

    /// Whether this is directly inside one of the items or, where there is no array, a line's object.
    fn is_in_item(&self) -> bool {
        self.depth == self.items.unwrap_or(0) + 1
    }

    fn string_byte(&mut self, byte: u8, found: &mut Collector) {
        if self.string.len() < 2 * MAX_URL {
            self.string.push(byte);
        }
        self.in_string = self.escaped || byte != b'"';
        self.escaped = !self.escaped && byte == b'\\';
        let is_url = || match self.key.eq_ignore_ascii_case(br#""url""#) {
            true => self.is_in_item() && (self.items.is_some() || self.base.is_none()),
            false => self.items == Some(self.depth),
        };
        if self.in_string || !is_url() {
            return;
        }
        (self.has_items, self.is_item_read) = (true, true);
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
