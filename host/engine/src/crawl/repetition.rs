//! Whether a dated page says anything that the pages before it did not, besides its date.
//!
//! Small numbers and capitalised words are what an empty calendar varies, and also what a table of
//! temperatures or a list of members does. But a calendar's numbers count on from page to page, and its
//! names stand beside them.

use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_64;

use super::calendar::{is_date_name, may_be_date};

/// The bits from `low` to `high`.
const fn span(low: u32, high: u32) -> u64 {
    (u64::MAX >> (63 - high)) & (u64::MAX << low)
}

const FIRST_DAYS: u64 = span(1, 7);
const LAST_DAYS: u64 = span(22, 31);
/// Where months and weeks start again.
const YEAR_ENDS: u64 = span(12, 12) | span(52, 53);

/// A page's words that may be dates: a bit for each number, and for each name by its hash.
#[derive(Clone, Copy, Default)]
pub struct Words {
    numbers: u64,
    names: [u64; 8],
}

/// The latest pages' words. A crawl goes through a calendar both ways at once, so one page is not enough.
pub type Recent = [Words; 3];

/// All those words, and those of them that the page itself does not show to be dates.
#[derive(Default)]
pub struct Reading {
    pub all: Words,
    unexplained: Words,
}

impl Words {
    fn insert(&mut self, word: &str) {
        if word.starts_with(char::is_numeric) {
            let numbers = word.split(['-', '/']).filter_map(|it| it.parse().ok());
            self.numbers |=
                numbers.filter_map(|it| 1u64.checked_shl(it)).fold(0, |all, it| all | it);
        } else {
            let hash = xxh3_64(word.as_bytes());
            self.names[hash as usize / 64 % 8] |= 1 << (hash % 64);
        }
    }
}

impl Reading {
    /// `labels` are words that are known to be dates, such as those of the link to the next page.
    pub fn of<'a>(pieces: impl Iterator<Item = &'a str>, labels: &HashSet<&str>) -> Self {
        let (mut reading, words) = (Self::default(), Vec::from_iter(pieces.flat_map(words)));
        let is_number = |at: usize| {
            words.get(at).is_some_and(|it| it.starts_with(char::is_numeric) && may_be_date(it))
        };
        for (at, word) in words.iter().enumerate().filter(|(_, word)| may_be_date(word)) {
            reading.all.insert(word);
            let is_beside_number = is_number(at.wrapping_sub(1)) || is_number(at + 1);
            if !(labels.contains(word) || is_date_name(word) || !is_number(at) && is_beside_number)
            {
                reading.unexplained.insert(word);
            }
        }
        reading
    }

    pub fn has_news(&self, recent: &Recent) -> bool {
        let (own, before) = (self.all.numbers, recent.iter().fold(0, |all, it| all | it.numbers));
        let if_any = |these: u64, then: u64| if before & these == 0 { 0 } else { then };
        let steps = |numbers: u64, step: u32| numbers << step | numbers >> step;
        let expected = span(0, 1)
            | before
            | steps(before | own, 1)
            | steps(before, 7)
            | if_any(LAST_DAYS, FIRST_DAYS)
            | if_any(FIRST_DAYS, LAST_DAYS | YEAR_ENDS);
        let is_new =
            |(at, own): (usize, &u64)| recent.iter().fold(*own, |new, it| new & !it.names[at]) != 0;
        self.unexplained.numbers & !expected != 0
            || self.unexplained.names.iter().enumerate().any(is_new)
    }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_whitespace().map(|it| it.trim_matches(|c: char| !c.is_alphanumeric()));
    words.filter(|word| !word.is_empty())
}
