//! Classes of bytes and characters, as Markdown's grammar sees them.

/// As `str::contains`, which takes long to prepare each search.
pub fn has(text: &str, part: &str) -> bool {
    memchr::arch::all::rabinkarp::Finder::new(part.as_bytes())
        .find(text.as_bytes(), part.as_bytes())
        .is_some()
}

/// Control characters other than white space, and marks that have no width and no meaning.
pub fn is_unprintable(c: char) -> bool {
    (c.is_control() && !c.is_ascii_whitespace()) || matches!(c, '\u{ad}' | '\u{200b}' | '\u{feff}')
}

pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || is_unprintable(c))
}

/// Appends text as one line, with single spaces and none at either end.
pub fn push_collapsed(out: &mut String, text: &str) {
    for (index, word) in text.split_whitespace().filter(|word| !is_blank(word)).enumerate() {
        if index > 0 {
            out.push(' ');
        }
        out.extend(word.chars().filter(|&c| !is_unprintable(c)));
    }
}

/// The length of the longest run of one byte.
pub fn longest_run(text: &str, byte: u8) -> usize {
    let (mut longest, mut length, mut end) = (0, 0, 0);
    for at in memchr::memchr_iter(byte, text.as_bytes()) {
        length = if at == end { length + 1 } else { 1 };
        (longest, end) = (length.max(longest), at + 1);
    }
    longest
}

/// Whether text that follows an ampersand would make it a character reference.
pub fn is_reference(after: &[u8]) -> bool {
    let name = after.strip_prefix(b"#").unwrap_or(after);
    let length = name.iter().take(32).take_while(|byte| byte.is_ascii_alphanumeric()).count();
    length > 0 && name.get(length) == Some(&b';')
}
