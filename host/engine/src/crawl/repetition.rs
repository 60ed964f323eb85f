//! Whether a dated page says anything that the page before it did not, besides its date.
//!
//! Small numbers and capitalised words are what an empty calendar varies, and also what a table of
//! temperatures or a list of members does. What tells them apart is where they stand.

use std::collections::HashSet;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::calendar::{marks_a_date, may_be_date};

/// A date reaches this many words from its year, month or day.
const DATE_WORDS: usize = 3;
/// In a month's grid, the number of the next week is this many numbers on.
const GRID_WIDTH: usize = 8;

/// A bit for each word that may be a date, in its place.
#[derive(Clone, Copy, Default)]
pub struct Words([u64; 16]);

impl Words {
    fn bit(hash: u64) -> (usize, u64) {
        (hash as usize / 64 % 16, 1 << (hash % 64))
    }

    fn insert(&mut self, hash: u64) {
        let (at, bit) = Self::bit(hash);
        self.0[at] |= bit;
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).all(|(own, other)| other & !own == 0)
    }
}

/// A page's words that may be dates, and those of them that are not.
#[derive(Default)]
pub struct Reading {
    pub all: Words,
    pub facts: Words,
}

impl Reading {
    /// `labels` are words that are known to be dates, such as those of the link to the next page.
    pub fn of<'a>(pieces: impl Iterator<Item = &'a str>, labels: &HashSet<&str>) -> Self {
        let (mut reading, mut place) = (Self::default(), 0);
        // Each small number, with its hash unless it is part of a date.
        let mut numbers = Vec::<(u8, Option<u64>)>::new();
        for cell in pieces.flat_map(|it| it.split(['\n', '|', ':'])) {
            let words: Vec<_> = words(cell).collect();
            for (at, word) in words.iter().enumerate() {
                if !may_be_date(word) {
                    place = xxh3_64(word.as_bytes());
                    continue;
                }
                let hash = xxh3_64_with_seed(word.as_bytes(), place);
                reading.all.insert(hash);
                let mut near =
                    words.iter().take(at + DATE_WORDS + 1).skip(at.saturating_sub(DATE_WORDS));
                let is_date = labels.contains(word) || near.any(|it| marks_a_date(it));
                match (word.parse(), (!is_date).then_some(hash)) {
                    (Ok(number), fact) => numbers.push((number, fact)),
                    (_, Some(fact)) => reading.facts.insert(fact),
                    _ => {}
                }
            }
        }
        for (at, &(number, fact)) in numbers.iter().enumerate() {
            let mut near =
                numbers.iter().take(at + GRID_WIDTH + 1).skip(at.saturating_sub(GRID_WIDTH));
            // A grid's rows and weeks can begin or end with a lone number, where the count starts again.
            let counts_on = |other: u8| other.abs_diff(number) == 1 || other == 1 && number >= 28;
            if let Some(fact) = fact.filter(|_| number > 1 && !near.any(|it| counts_on(it.0))) {
                reading.facts.insert(fact);
            }
        }
        reading
    }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_whitespace().map(|it| it.trim_matches(|c: char| !c.is_alphanumeric()));
    words.filter(|word| !word.is_empty())
}
