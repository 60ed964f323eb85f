//! Bytes to text: the byte-order mark, the header, `<meta>`, valid UTF-8, an XML declaration, and
//! then windows-1252.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252, X_USER_DEFINED};

use crate::lexer::{Lexer, Token};
use crate::tree::Attr;

/// How far to look for a `<meta>` in a page that reads as UTF-8 anyway. Others are searched whole.
const PRESCAN_BYTES: usize = 16 * 1024;

/// The text of a page, given its whole `Content-Type` header. Valid UTF-8 is not copied.
pub fn decode(mut bytes: Vec<u8>, content_type: Option<&str>) -> String {
    let is_utf8 = is_utf8(&bytes);
    let encoding = choose(&bytes, content_type, is_utf8);
    bytes.drain(..Encoding::for_bom(&bytes).map_or(0, |(_, length)| length));
    if encoding == UTF_8 && is_utf8 {
        // SAFETY: the bytes were validated above, and only a whole character was removed since.
        return unsafe { String::from_utf8_unchecked(bytes) };
    }
    encoding.decode_without_bom_handling(&bytes).0.into_owned()
}

/// The encoding that [`decode`] uses.
pub fn sniff_encoding(bytes: &[u8], content_type: Option<&str>) -> &'static Encoding {
    choose(bytes, content_type, is_utf8(bytes))
}

/// The standard library's check has no SIMD in WebAssembly.
fn is_utf8(bytes: &[u8]) -> bool {
    simdutf8::basic::from_utf8(bytes).is_ok()
}

fn choose(bytes: &[u8], content_type: Option<&str>, is_utf8: bool) -> &'static Encoding {
    let searched = if is_utf8 { &bytes[..bytes.len().min(PRESCAN_BYTES)] } else { bytes };
    Encoding::for_bom(bytes)
        .map(|(encoding, _)| encoding)
        .or_else(|| charset_parameter(content_type?.as_bytes()))
        .or_else(|| prescan(searched))
        .or_else(|| xml_declaration(bytes).filter(|_| !is_utf8))
        .unwrap_or_else(|| if is_utf8 && !bytes.is_ascii() { UTF_8 } else { WINDOWS_1252 })
}

/// The first `<meta>` that names a known encoding, as in section 13.2.3.2 of the HTML standard.
fn prescan(bytes: &[u8]) -> Option<&'static Encoding> {
    let mut lexer = Lexer::new(bytes);
    let mut attrs: Vec<Attr> = Vec::new();
    loop {
        attrs.clear();
        let Token::Start(tag) = lexer.next(|attr| attrs.push(attr), || false)? else { continue };
        if !bytes[tag.name.range()].eq_ignore_ascii_case(b"meta") {
            continue;
        }
        let value = |name: &[u8]| {
            let found = attrs.iter().find(|a| bytes[a.name.range()].eq_ignore_ascii_case(name));
            found.map(|attr| &bytes[attr.value.range()])
        };
        let is_pragma =
            value(b"http-equiv").is_some_and(|v| v.eq_ignore_ascii_case(b"content-type"));
        let named = match value(b"charset") {
            Some(label) => Encoding::for_label_no_replacement(label),
            None => value(b"content").filter(|_| is_pragma).and_then(charset_parameter),
        };
        if let Some(named) = named {
            // A tag that could be read as ASCII is not in UTF-16, whatever it says.
            return Some(if named == X_USER_DEFINED {
                WINDOWS_1252
            } else {
                named.output_encoding()
            });
        }
    }
}

/// The encoding in an opening `<?xml … encoding="…"?>`.
fn xml_declaration(bytes: &[u8]) -> Option<&'static Encoding> {
    let declaration = bytes.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let rest = &declaration[memchr::memmem::find(declaration, b"encoding")?..];
    let label = rest.split(|byte| b"\"'".contains(byte)).nth(1)?;
    Encoding::for_label_no_replacement(label).map(Encoding::output_encoding)
}

/// The encoding in a value such as `text/html; charset="utf-8"`.
fn charset_parameter(value: &[u8]) -> Option<&'static Encoding> {
    let words = value.windows(7).enumerate().filter(|(_, w)| w.eq_ignore_ascii_case(b"charset"));
    let mut assigned =
        words.filter_map(|(at, _)| value[at + 7..].trim_ascii_start().strip_prefix(b"="));
    let label = match assigned.next()?.trim_ascii_start() {
        [quote @ (b'"' | b'\''), rest @ ..] => &rest[..memchr::memchr(*quote, rest)?],
        rest => rest.split(|byte| *byte == b';' || byte.is_ascii_whitespace()).next()?,
    };
    Encoding::for_label_no_replacement(label)
}
