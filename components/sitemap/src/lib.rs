//! Reads documents that list URLs: sitemaps, sitemap indexes, feeds, and lists as text or CSV.
//!
//! Bytes are pushed through `gzip`, `decode` and `document`, which picks one of `xml`, `json` and
//! `list`. Each stage holds a bounded amount, whatever the size of the document.

mod address;
#[cfg(target_family = "wasm")]
mod component;
mod decode;
mod document;
mod entries;
mod found;
mod gzip;
mod json;
mod list;
mod xml;

pub use found::{Fault, Found, Skipped};

use decode::Decoder;
use document::Document;
use found::Collector;
use gzip::Unpacker;

/// Input is passed on in blocks of this size. Every later stage therefore sees the same pieces
/// however the caller cut them, and may sniff or recover by what one piece holds.
const BLOCK: usize = 32 * 1024;

/// A push reader for one document.
pub struct Reader {
    block: Vec<u8>,
    unpacker: Unpacker,
    decoder: Decoder,
    document: Document,
    found: Collector,
    ended: bool,
}

impl Reader {
    /// `base` is the document's own address. `max_bytes` counts bytes after decompression.
    pub fn new(base: Option<&str>, max_bytes: u64) -> Self {
        Self {
            block: Vec::new(),
            unpacker: Unpacker::new(max_bytes),
            decoder: Decoder::default(),
            document: Document::new(base.and_then(address::web_url)),
            found: Collector::default(),
            ended: false,
        }
    }

    /// Reads the next bytes. A fault is given once, and nothing is found after it.
    pub fn feed(&mut self, mut chunk: &[u8]) -> Found {
        while !self.ended && !chunk.is_empty() {
            let (now, later) = chunk.split_at(chunk.len().min(BLOCK - self.block.len()));
            self.block.extend_from_slice(now);
            chunk = later;
            if self.block.len() == BLOCK {
                self.pass_on(false);
            }
        }
        self.found.take()
    }

    /// Ends the document.
    pub fn finish(&mut self) -> Found {
        if !self.ended {
            self.pass_on(true);
        }
        self.found.take()
    }

    fn pass_on(&mut self, last: bool) {
        let Self { block, unpacker, decoder, document, found, .. } = self;
        let mut refused = false;
        let mut outcome = unpacker.push(block, last, &mut |bytes| {
            document.push(decoder.decode(bytes, false), found).inspect_err(|_| refused = true)
        });
        block.clear();
        if outcome.is_ok() && !last {
            return;
        }
        if !refused {
            // What is still held is good even if the bytes broke off, whose fault then comes first.
            let whole = outcome.is_ok();
            let rest = document.push(decoder.decode(&[], true), found);
            outcome = outcome.and(rest.and_then(|()| document.finish(whole, found)));
        }
        found.end(outcome.err());
        self.ended = true;
    }
}
