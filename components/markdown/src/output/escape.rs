//! Decides which characters of a finished paragraph need a backslash to stay text.
//!
//! With the whole paragraph in sight, few do: a lone `*` or a `[1]` can never be markup.

use crate::bytes::is_reference;

/// A byte of text that might be read as markup.
#[derive(Clone, Copy)]
pub struct Hazard {
    pub at: usize,
    pub in_link: bool,
}

/// What a paragraph holds that a hazard could pair with.
pub struct Context<'a> {
    text: &'a str,
    /// The bytes that the paragraph's own emphasis is spelled with.
    spelling: [u8; 3],
    stars: usize,
    underscores: usize,
    backticks: usize,
    tildes: usize,
    /// Whether every bracket in the text of a link has its partner there.
    brackets_pair: bool,
}

impl<'a> Context<'a> {
    /// Hazards are placed from the start of `text`.
    pub fn new(text: &'a str, hazards: &[Hazard], spelling: [u8; 3]) -> Self {
        let bytes = text.as_bytes();
        let has = |byte| hazards.iter().any(|hazard| bytes[hazard.at] == byte);
        let count = |byte| match has(byte) {
            true => {
                memchr::memchr_iter(byte, bytes).filter(|&at| can_pair(text, at, &spelling)).count()
            }
            false => 0,
        };
        let mut brackets = hazards.iter().filter(|h| h.in_link && b"[]".contains(&bytes[h.at]));
        let mut brackets_pair = true;
        while let (Some(open), true) = (brackets.next(), brackets_pair) {
            brackets_pair = bytes[open.at] == b'['
                && !matches!(bytes.get(open.at + 1), Some(b'^' | b'!'))
                && brackets.next().is_some_and(|close| {
                    memchr::memchr(b']', &bytes[open.at..]) == Some(close.at - open.at)
                        && bytes.get(close.at + 1) != Some(&b'(')
                });
        }
        let [stars, underscores, backticks, tildes] = b"*_`~".map(count);
        Self { text, spelling, stars, underscores, backticks, tildes, brackets_pair }
    }

    pub fn needs_escape(&self, hazard: Hazard) -> bool {
        let (bytes, at) = (self.text.as_bytes(), hazard.at);
        let after = &bytes[at + 1..];
        let next = after.first().copied().unwrap_or(b' ');
        let paired = |count| count > 1 && can_pair(self.text, at, &self.spelling);
        match bytes[at] {
            b'*' => paired(self.stars),
            b'_' => paired(self.underscores),
            b'~' => paired(self.tildes),
            b'`' => self.backticks > 1,
            b'\\' => next.is_ascii_punctuation(),
            b'&' => is_reference(after),
            b'<' => next.is_ascii_alphabetic() || b"/!?".contains(&next) || is_address(after),
            b'[' | b']' if hazard.in_link => !self.brackets_pair,
            b'[' => next == b'^' || (at == 0 && self.text.contains("]:")),
            b']' => next == b'(',
            // The rest were found to be markup when they were noted.
            _ => true,
        }
    }
}

/// Whether `<` before this text could open an e-mail autolink.
fn is_address(after: &[u8]) -> bool {
    after.iter().take(64).take_while(|byte| !b" <>".contains(byte)).any(|&byte| byte == b'@')
}

/// Whether the delimiter at this place could open or close anything.
fn can_pair(text: &str, at: usize, spelling: &[u8]) -> bool {
    let byte = text.as_bytes()[at];
    // A run is judged by its two ends, unless it may include a real delimiter.
    let other = |c: &char| *c != char::from(byte) || spelling.contains(&byte);
    let before = text[..at].chars().rev().take(4).find(other);
    let after = text[at + 1..].chars().take(4).find(other);
    let both = |test: fn(char) -> bool| before.is_some_and(test) && after.is_some_and(test);
    byte == b'`' || !(both(|c| c == ' ') || (byte == b'_' && both(char::is_alphanumeric)))
}

/// Where a line needs a backslash so as not to start a block. `continues` says that it is not its
/// paragraph's first.
pub fn block_start(line: &[u8], continues: bool) -> Option<usize> {
    let first = *line.first()?;
    let run = |test: &dyn Fn(u8) -> bool| line.iter().take_while(|&&byte| test(byte)).count();
    let ends_word = |at| matches!(line.get(at), None | Some(b' ' | b'\n'));
    let only = |bytes: &[u8]| {
        let length = run(&|byte| byte == b' ' || bytes.contains(&byte));
        matches!(line.get(length), None | Some(b'\n'))
    };
    let starts = match first {
        b'0'..=b'9' => {
            let digits = run(&|byte| byte.is_ascii_digit());
            let listed = matches!(line.get(digits), Some(b'.' | b')')) && ends_word(digits + 1);
            return (listed && digits < 10).then_some(digits);
        }
        b'>' => true,
        b'#' => ends_word(run(&|byte| byte == b'#')),
        b'+' => ends_word(1),
        b'-' | b'|' | b':' if continues && only(b"-|:") => true,
        b'-' | b'*' => ends_word(1) || only(&[first]),
        b'_' => only(b"_"),
        b'=' => continues && only(b"="),
        b'`' | b'~' => line.starts_with(&[first; 3]),
        b'[' => matches!(line, [_, b' ' | b'x' | b'X', b']', ..] if ends_word(3)),
        _ => false,
    };
    starts.then_some(0)
}
