//! What a run's own text says: its first words, and the sorts of character in it.

use sitesheaf_html::scan::{self, is, u8x16, within};

use super::Model;
use super::hashing::{self, mix};
use super::hints::Hints;
use super::survey::normalised;
use super::table::{clamp, share};

/// The bytes that are read from the start of a run.
const OPENING: usize = 96;
const CURRENCIES: [&str; 10] = ["CHF", "EUR", "GBP", "USD", "Ft", "kr", "Kč", "lei", "zł", "руб"];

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
        words::<{ OPENING + 40 }>(&self.bytes, self.length, |word, is_ascii| {
            each_word(word);
            // The model has seen too few words of other scripts to have a view on them.
            if is_ascii {
                each(hashing::bucket(word));
                seed.take().into_iter().for_each(|seed| each(hashing::bucket(mix(word, seed))));
            }
        });
    }

    /// A number with a currency, which may be one that is written in letters.
    pub fn may_have_price(&self) -> bool {
        let mut words = self.bytes.split(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic());
        self.bytes.iter().any(u8::is_ascii_digit)
            && (self.has_currency()
                || words.any(|word| CURRENCIES.iter().any(|it| it.as_bytes() == word)))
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

/// Gives each word's hash, and whether it is ASCII. A word is known by its first eight bytes, and all
/// digits are alike. The text is the first `length` bytes, with only spaces after it. `ROOM` is at least
/// 40 more.
#[inline(always)]
pub fn words<const ROOM: usize>(text: &[u8], length: usize, mut each: impl FnMut(u32, bool)) {
    const LOW_BITS: u64 = u64::MAX / 255;
    let mut folded = [0; ROOM];
    for at in (0..length).step_by(32) {
        for at in [at, at + 16] {
            folded[at..][..16].copy_from_slice(fold(scan::read(text, at, u8x16::from)).as_array());
        }
    }
    let mut goes_on = 0;
    for at in (0..length).step_by(32) {
        let [gaps] = scan::masks(&folded, at, |it| [is(it, 0)]);
        let mut starts = !gaps & !(!gaps << 1 | goes_on);
        goes_on = !gaps >> 31;
        while starts != 0 {
            let eight =
                scan::read(&folded, at + starts.trailing_zeros() as usize, u64::from_le_bytes);
            let zeros = eight.wrapping_sub(LOW_BITS) & !eight & LOW_BITS << 7;
            let word = eight & (zeros ^ zeros.wrapping_sub(1));
            each(hashing::of_number(word), word & LOW_BITS << 7 == 0);
            starts &= starts - 1;
        }
    }
}

/// Each byte as it counts in a word, or zero if it ends one.
#[inline(always)]
fn fold(bytes: u8x16) -> u8x16 {
    let lower = bytes | u8x16::splat(0x20);
    let signs = within(bytes, b'$', b'%') | is(bytes, b'@') | is(bytes & u8x16::splat(0x80), 0x80);
    lower & within(lower, b'a', b'z')
        | u8x16::splat(b'0') & within(bytes, b'0', b'9')
        | bytes & signs
}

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
