//! Character references, such as `&amp;` and `&#8212;`.

use std::borrow::Cow;

use html5ever::data::{C1_REPLACEMENTS, NAMED_ENTITIES};
use memchr::memchr_iter;

use crate::scan::{self, is};

pub(crate) fn decode_attribute(raw: &str) -> Cow<'_, str> {
    if !scan::any(raw.as_bytes(), raw.len(), |it| is(it, b'&') | is(it, 0)) {
        return raw.into();
    }
    let mut decoded = String::with_capacity(raw.len());
    decode_into(&mut decoded, raw, true);
    if decoded.contains('\0') { replace_nulls(&decoded).into() } else { decoded.into() }
}

pub(crate) fn replace_nulls(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

pub(crate) fn decode_into(out: &mut String, raw: &str, in_attribute: bool) {
    let mut copied = 0;
    for at in memchr_iter(b'&', raw.as_bytes()) {
        let rest = &raw[at + 1..];
        let found = if rest.starts_with('#') { numeric(rest) } else { named(rest, in_attribute) };
        if let Some((length, first, second)) = found {
            out.push_str(&raw[copied..at]);
            out.push(first);
            out.extend(second);
            copied = at + 1 + length;
        }
    }
    out.push_str(&raw[copied..]);
}

/// The bytes taken after the `&`, and the one or two characters that they stand for.
type Reference = (usize, char, Option<char>);

fn numeric(text: &str) -> Option<Reference> {
    let (start, radix) = if text[1..].starts_with(['x', 'X']) { (2, 16) } else { (1, 10) };
    let digits = text[start..].chars().map_while(|c| c.to_digit(radix));
    let (end, code) = digits
        .fold((start, 0), |(end, code), digit| (end + 1, (code * radix + digit).min(0x11_0000)));
    let character = match code {
        0 => None,
        0x80..=0x9f => C1_REPLACEMENTS[code as usize - 0x80].or(char::from_u32(code)),
        _ => char::from_u32(code),
    };
    let length = end + usize::from(text[end..].starts_with(';'));
    (end > start).then_some((length, character.unwrap_or(char::REPLACEMENT_CHARACTER), None))
}

fn named(text: &str, in_attribute: bool) -> Option<Reference> {
    /// Only a few old names work without a semicolon, and none of them is longer than this.
    const LONGEST_BARE_NAME: usize = 6;

    let lookup = |length: usize| {
        // The table also lists every prefix of a name, as zero.
        let &(first, second) = NAMED_ENTITIES.get(&text[..length]).filter(|found| found.0 != 0)?;
        Some((length, char::from_u32(first)?, char::from_u32(second).filter(|&c| c != '\0')))
    };
    match text.as_bytes() {
        [b'a', b'm', b'p', b';', ..] => return Some((4, '&', None)),
        [b'n', b'b', b's', b'p', b';', ..] => return Some((5, '\u{a0}', None)),
        _ => {}
    }
    let letters = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    if text[letters..].starts_with(';')
        && let Some(found) = lookup(letters + 1)
    {
        return Some(found);
    }
    if in_attribute {
        // In `?a=1&copy=2` and `&copyright`, nothing is a reference.
        let is_bare_name = letters <= LONGEST_BARE_NAME && !text[letters..].starts_with('=');
        return is_bare_name.then(|| lookup(letters))?;
    }
    (2..=letters.min(LONGEST_BARE_NAME)).rev().find_map(lookup)
}
