//! Bytes to text, with every line ending in `\n`.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use memchr::memmem;

/// How much is searched for an XML declaration, which server warnings may come before.
const HEAD: usize = 4096;

#[derive(Default)]
pub struct Decoder {
    state: State,
    held: Vec<u8>,
    text: String,
    after_cr: bool,
}

#[derive(Default)]
enum State {
    #[default]
    Start,
    /// Nothing names the encoding, and the first other character will tell UTF-8 from windows-1252.
    Ascii,
    Known(encoding_rs::Decoder),
}

impl Decoder {
    pub fn decode(&mut self, bytes: &[u8], last: bool) -> &str {
        self.text.clear();
        self.held.extend_from_slice(bytes);
        if matches!(self.state, State::Start) && (last || self.held.len() >= HEAD) {
            self.state = named(&self.held).map_or(State::Ascii, |e| State::Known(e.new_decoder()));
        }
        if matches!(self.state, State::Ascii) {
            let (ascii, rest) = self.held.split_at(Encoding::ascii_valid_up_to(&self.held));
            self.text.push_str(str::from_utf8(ascii).unwrap_or_default());
            if rest.len() >= 4 || last {
                let utf8 = rest.utf8_chunks().next().is_some_and(|run| !run.valid().is_empty());
                let encoding = if utf8 { UTF_8 } else { WINDOWS_1252 };
                self.state = State::Known(encoding.new_decoder_without_bom_handling());
            }
            self.held.drain(..ascii.len());
        }
        if let State::Known(decoder) = &mut self.state {
            self.text.reserve(decoder.max_utf8_buffer_length(self.held.len()).unwrap_or(0));
            let _ = decoder.decode_to_string(&self.held, &mut self.text, last);
            self.held.clear();
        }
        self.unify_line_ends()
    }

    fn unify_line_ends(&mut self) -> &str {
        let split_pair = self.after_cr && self.text.starts_with('\n');
        if !self.text.is_empty() {
            self.after_cr = self.text.ends_with('\r');
        }
        if self.text.contains('\r') {
            self.text = self.text.replace("\r\n", "\n").replace('\r', "\n");
        }
        &self.text[usize::from(split_pair)..]
    }
}

/// The encoding given by a byte-order mark, the zero bytes of UTF-16, or an XML declaration.
fn named(bytes: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return Some(encoding);
    }
    let head = &bytes[..bytes.len().min(HEAD)];
    let zeros = |side: usize| head.iter().skip(side).step_by(2).filter(|&&b| b == 0).count();
    match (zeros(0), zeros(1)) {
        (even, odd) if odd > head.len() / 8 + even * 4 => return Some(UTF_16LE),
        (even, odd) if even > head.len() / 8 + odd * 4 => return Some(UTF_16BE),
        _ => {}
    }
    let declaration = &head[memmem::find(head, b"<?xml ")?..];
    let declaration = &declaration[..memchr::memchr(b'>', declaration)?];
    let value = &declaration[memmem::find(declaration, b"encoding")?..];
    let label = value.split(|b| b"\"'".contains(b)).nth(1)?;
    // These two are what templates declare whatever the bytes are, so the bytes decide.
    Encoding::for_label_no_replacement(label)
        .map(Encoding::output_encoding)
        .filter(|&encoding| encoding != UTF_8 && encoding != WINDOWS_1252)
}
