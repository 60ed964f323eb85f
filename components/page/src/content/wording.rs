//! What a run's own text says: its first words, and the sorts of character in it.

use sitesheaf_html::scan::{self, is, u8x16, within};

use super::Model;
use super::hashing::{self, mix};
use super::hints::Hints;
use super::survey::normalised;
use super::table::{clamp, share};

/// The bytes that are read from the start of a run.
const OPENING: usize = 96;

/// The start of a run, its pieces joined.
pub struct Opening {
    bytes: [u8; OPENING],
    length: usize,
}

impl Opening {
    pub fn of<'a>(pieces: impl Iterator<Item = &'a str>) -> Self {
        let (mut bytes, mut length) = ([b' '; OPENING], 0);
        for piece in pieces {
            let piece = piece.trim_ascii_start().as_bytes();
            let piece = piece[..piece.len().min(OPENING - length)].trim_ascii_end();
            bytes[length..][..piece.len()].copy_from_slice(piece);
            length = OPENING.min(length + piece.len() + 1);
            if length == OPENING {
                break;
            }
        }
        Self { bytes, length }
    }

    /// The model's buckets for its words, and for the first word as the first.
    pub fn buckets(&self, mut each: impl FnMut(usize), mut each_word: impl FnMut(u32)) {
        let mut seed = Some(3);
        words(&self.bytes[..self.length], |word, is_ascii| {
            each_word(word);
            // The model has seen too few words of other scripts to have a view on them.
            if is_ascii {
                each(hashing::bucket(word));
                seed.take().into_iter().for_each(|seed| each(hashing::bucket(mix(word, seed))));
            }
        });
    }

    /// Looks for `$`, `£`, `¥`, `円`, `元` and Unicode's block of currency signs.
    fn has_currency(&self) -> bool {
        let may_have =
            self.count(|it| [is(it, b'$') | is(it, 0xC2) | is(it, 0xE2) | is(it, 0xE5)]) != [0];
        may_have
            && self.bytes[..OPENING.min(self.length + 2)].windows(3).any(|bytes| {
                matches!(
                    bytes,
                    [b'$', ..]
                        | [0xC2, 0xA3 | 0xA5, _]
                        | [0xE2, 0x82, 0xA0..=0xBF]
                        | [0xE5, 0x86, 0x86]
                        | [0xE5, 0x85, 0x83]
                )
            })
    }

    /// How many of its bytes pass each test.
    #[inline(always)]
    fn count<const N: usize>(&self, tests: impl Fn(u8x16) -> [u8x16; N] + Copy) -> [u32; N] {
        let [a, b, c] = [0, 32, 64].map(|at| scan::masks(&self.bytes, at, tests));
        std::array::from_fn(|test| {
            a[test].count_ones() + b[test].count_ones() + c[test].count_ones()
        })
    }
}

/// Gives each word's hash, and whether it is ASCII. All digits are alike.
pub fn words(text: &[u8], mut each: impl FnMut(u32, bool)) {
    let (mut hash, mut seen) = (0u32, 0);
    // Where words end cannot be predicted, so they are gathered without a branch and given afterwards.
    let mut ended = [(0, 0); 64];
    for chunk in text.chunks(OPENING) {
        let mut count = 0;
        for &byte in chunk {
            let letter = FOLDED[usize::from(byte)];
            let in_word = u32::from(letter != 0).wrapping_neg();
            ended[count % ended.len()] = (hash, seen);
            count += usize::from((letter == 0) & (seen != 0));
            hash = (hash.wrapping_mul(31) ^ u32::from(letter)) & in_word;
            seen = (seen | letter) & in_word as u8;
        }
        ended[..count].iter().for_each(|&(hash, seen)| each(mix(hash, 0), seen < 0x80));
    }
    if seen != 0 {
        each(mix(hash, 0), seen < 0x80);
    }
}

/// Each byte as it counts in a word, or zero if it ends one.
const FOLDED: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = match byte as u8 {
            b'0'..=b'9' => b'0',
            letter @ (b'A'..=b'Z' | b'a'..=b'z' | b'$' | b'%' | b'@' | 0x80..) => {
                letter.to_ascii_lowercase()
            }
            _ => 0,
        };
        byte += 1;
    }
    table
};

#[derive(Clone, Copy, Default)]
pub struct Wording {
    /// Above zero where the words speak for content.
    pub score: i8,

    pub hash: u32,
    pub ending: i8,
    pub in_title: i8,
    pub in_description: i8,
    pub digits: i8,
    pub capitals: i8,
    pub has_price: bool,
    pub has_colon: bool,
    /// How many rows back the same text last stood, or zero.
    pub since_copy: u32,
}

impl Wording {
    pub fn read(opening: &Opening, last_piece: &str, hints: &Hints, model: &Model) -> Self {
        let (mut sum, mut count) = (0, 0);
        let (mut total, mut in_title, mut in_description) = (0, 0, 0);
        opening.buckets(
            |bucket| (sum, count) = (sum + model.word_weight(bucket), count + 1),
            |word| {
                total += 1;
                in_title += u32::from(hints.title.has(word));
                in_description += u32::from(hints.description.has(word));
            },
        );
        let length = opening.length as u32;
        let [digits, capitals, colons] =
            opening.count(|it| [within(it, b'0', b'9'), within(it, b'A', b'Z'), is(it, b':')]);
        Self {
            score: clamp(normalised(sum, count)),

            hash: hashing::of_bytes(4, &opening.bytes[..opening.length]),
            ending: ending(last_piece),
            in_title: share(in_title, total + 1),
            in_description: share(in_description, total + 1),
            digits: share(digits, length),
            capitals: share(capitals, length),
            has_colon: colons > 0,
            since_copy: 0,
            has_price: digits > 0 && opening.has_currency(),
        }
    }
}

/// Ranks the last character, from one that breaks off to one that ends a sentence.
fn ending(text: &str) -> i8 {
    let text = text.trim_end();
    match text.chars().next_back() {
        Some('…' | ']' | '»' | '›' | '→' | '>') => -2,
        Some('.') if text.ends_with("..") => -2,
        Some('0'..='9') => -1,
        Some(':' | '：') => 1,
        Some('?' | '？' | '؟') => 2,
        Some('!' | '！') => 3,
        Some('.' | '。' | '．' | '।' | '۔' | '።' | '։' | '"' | '”' | '」') => 4,
        _ => 0,
    }
}
