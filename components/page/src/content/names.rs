//! Cuts class names and ids into words, with few branches, since a page has thousands.

use sitesheaf_html::Document;
use sitesheaf_html::scan::{self, is, within};

use super::hashing;

/// What follows this many bytes of one name is not read.
const LONGEST: usize = 64;

/// One name, with a bit for each of its bytes in each mask.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    /// It and what follows it.
    bytes: &'a [u8],
    /// The first and the last byte of each word.
    firsts: u64,
    lasts: u64,
    hyphens: u64,
    underscores: u64,
}

#[derive(Clone, Copy)]
pub struct Word {
    /// As [`hash`] gives it.
    pub hash: u32,
    pub length: usize,
}

/// Ignores case.
pub const fn hash(word: &str) -> u32 {
    hashing::of_bytes(SEED, word.as_bytes())
}

pub const fn hashes<const N: usize>(words: [&str; N]) -> [u32; N] {
    let (mut hashes, mut index) = ([0; N], 0);
    while index < N {
        hashes[index] = hash(words[index]);
        index += 1;
    }
    hashes
}

const SEED: u32 = 2;

/// The names in an attribute's value.
#[inline]
pub fn of<'a>(document: &'a Document, list: &'a str) -> impl Iterator<Item = Name<'a>> {
    let (bytes, mut at) = (document.with_slack(list), 0);
    std::iter::from_fn(move || {
        while list.as_bytes().get(at)?.is_ascii_whitespace() {
            at += 1;
        }
        let (name, length) = Name::read(&bytes[at..], list.len() - at);
        at += length + 1;
        Some(name)
    })
}

impl<'a> Name<'a> {
    /// Reads up to white space or for `most` bytes, and gives the length too. A word ends at anything
    /// but a letter, and before the capitals of `camelCase`. Each byte beyond ASCII is a word.
    #[inline]
    fn read(bytes: &'a [u8], most: usize) -> (Self, usize) {
        let masks = |at| {
            scan::masks(bytes, at, |chunk| {
                let (lower, upper) = (within(chunk, b'a', b'z'), within(chunk, b'A', b'Z'));
                [within(chunk, 0, b' '), lower, upper, chunk, is(chunk, b'-'), is(chunk, b'_')]
            })
        };
        let mut all = masks(0).map(u64::from);
        let mut length = (all[0].trailing_zeros() as usize).min(most);
        if length > LONGEST / 2 {
            let more = masks(LONGEST / 2);
            all = std::array::from_fn(|mask| all[mask] | u64::from(more[mask]) << 32);
            length = bytes[..most].iter().position(|&byte| byte <= b' ').unwrap_or(most);
        }
        let own = before(length as u32);
        let [_, lower, upper, high, hyphens, underscores] = all.map(|mask| mask & own);
        let letters = lower | upper;
        let goes_on = letters << 1 & lower | upper << 1 & upper;
        let (firsts, lasts) = (letters & !goes_on | high, letters & !(goes_on >> 1) | high);
        (Self { bytes, firsts, lasts, hyphens, underscores }, length)
    }

    #[inline]
    pub fn words(self) -> impl Iterator<Item = Word> {
        let Self { bytes, mut firsts, mut lasts, .. } = self;
        std::iter::from_fn(move || {
            let start = (firsts != 0).then(|| firsts.trailing_zeros() as usize)?;
            let length = lasts.trailing_zeros() as usize + 1 - start;
            (firsts, lasts) = (firsts & (firsts - 1), lasts & (lasts - 1));
            Some(Word { hash: hashing::of_start(SEED, &bytes[start..], length), length })
        })
    }

    /// Of `block__element--modifier`, the part before the modifier; and its two halves, if it has them.
    #[inline]
    pub fn parts(self) -> (Self, Option<[Self; 2]>) {
        let only = |mask| Self { firsts: self.firsts & mask, lasts: self.lasts & mask, ..self };
        let stem = before((self.hyphens & self.hyphens >> 1).trailing_zeros());
        let joints = self.underscores & self.underscores >> 1 & stem;
        let block = before(joints.trailing_zeros());
        (only(stem), (joints != 0).then(|| [only(block), only(stem & !block)]))
    }
}

#[inline]
fn before(bit: u32) -> u64 {
    !u64::MAX.checked_shl(bit).unwrap_or(0)
}
