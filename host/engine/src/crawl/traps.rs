//! Tells an endless family of URLs from a large one.
//!
//! A family is the URLs that differ only in their query's values or, for calendars, in their numbers.
//! Size alone never makes a trap, since a catalogue can have any number of pages.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use url::{Position, Url};
use xxhash_rust::xxh3::Xxh3;

use super::scope::looks_random;
use crate::page::Link;
use crate::publish::links::without_targets;

const MAX_REPEATS: usize = 8;
const MAX_SEGMENTS: usize = 64;
const MAX_URL_BYTES: usize = 4096;
/// How many pages in a row may say the same, before a family is given up.
const SAME_WITH_RANDOM_VALUES: u32 = 16;
const SAME: u32 = 64;
/// The pages of a calendar whose URLs have no year to bound them.
const UNDATED_PAGES: u32 = 600;
const FIRST_YEAR: u32 = 1850;
const YEARS_AHEAD: u32 = 5;
const REMEMBERED_FAMILIES: usize = 200_000;
const CALENDAR_WORDS: [&str; 9] =
    ["calendar", "cal", "kalender", "calendrier", "calendario", "month", "year", "week", "date"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Trap {
    #[error("a path or query that repeats itself more than {MAX_REPEATS} times")]
    Repeats,
    #[error("a URL that grows past {MAX_SEGMENTS} segments or {MAX_URL_BYTES} bytes")]
    Grows,
    #[error("session ids in links")]
    SessionIds,
    #[error("one page under endless queries")]
    Queries,
    #[error("an endless calendar")]
    Calendar,
}

pub struct Traps {
    this_year: u32,
    families: HashMap<u64, Family>,
}

#[derive(Default)]
struct Family {
    pages: u32,
    last_words: u64,
    /// How many pages in a row had those words.
    same: u32,
}

impl Traps {
    pub fn new(this_year: u32) -> Self {
        Self { this_year, families: HashMap::new() }
    }

    /// Notes what a fetched page said. `content` may be empty.
    pub fn observe(&mut self, url: &Url, content: &str, links: &[Link]) {
        let calendar = year_or_calendar(url).is_some();
        if !calendar && url.query().is_none() {
            return;
        }
        if self.families.len() >= REMEMBERED_FAMILIES {
            self.families.retain(|_, family| family.pages >= SAME_WITH_RANDOM_VALUES);
        }
        let words = words(content, links, calendar);
        let family = self.families.entry(family(url, calendar)).or_default();
        family.same = if family.last_words == words { family.same + 1 } else { 1 };
        (family.pages, family.last_words) = (family.pages + 1, words);
    }

    /// Judges a new URL that the page at `from` links to.
    pub fn check(&self, from: &Url, url: &Url) -> Option<Trap> {
        let segments: Vec<_> = url.path().split('/').skip(1).collect();
        if segments.len() > MAX_SEGMENTS || url.as_str().len() > MAX_URL_BYTES {
            return Some(Trap::Grows);
        }
        if repeats(segments) || repeats(url.query().unwrap_or_default().split('&').collect()) {
            return Some(Trap::Repeats);
        }
        let Some(year) = year_or_calendar(url) else {
            url.query()?;
            let random = url.query_pairs().any(|(_, value)| looks_random(&value));
            let most = if random { SAME_WITH_RANDOM_VALUES } else { SAME };
            return (self.families.get(&family(url, false))?.same >= most).then_some(Trap::Queries);
        };
        // Only a calendar's links to itself are endless. An archive's index can list any date.
        let key = Some(family(url, true)).filter(|key| *key == family(from, true))?;
        let family = self.families.get(&key)?;
        let too_far = match year {
            Some(year) => {
                family.pages >= 24 && !(FIRST_YEAR..=self.this_year + YEARS_AHEAD).contains(&year)
            }
            None => family.pages >= UNDATED_PAGES,
        };
        (too_far || family.same >= SAME).then_some(Trap::Calendar)
    }
}

fn repeats(mut parts: Vec<&str>) -> bool {
    parts.len() > MAX_REPEATS && {
        parts.sort_unstable();
        parts.chunk_by(PartialEq::eq).any(|run| run.len() > MAX_REPEATS)
    }
}

/// For a URL that looks like a page of a calendar, its year if it has one.
fn year_or_calendar(url: &Url) -> Option<Option<u32>> {
    let target = &url[Position::BeforePath..];
    let parts = || target.split(|c: char| !c.is_ascii_alphanumeric());
    let year = |part: &str| {
        let digits = part.get(..4).filter(|_| matches!(part.len(), 4 | 6 | 8));
        digits?.parse().ok().filter(|year| (FIRST_YEAR - 50..2200).contains(year))
    };
    let is_month = |part: &str| {
        part.len() <= 2 && part.parse().is_ok_and(|month: u8| (1..=12).contains(&month))
    };
    let dated = parts()
        .zip(parts().skip(1))
        .find_map(|(first, next)| year(first).filter(|_| first.len() == 4 && is_month(next)));
    // `/date/7` may be a product; `?date=7` and `/calendar/7` are not.
    let named = url
        .query_pairs()
        .any(|(name, _)| CALENDAR_WORDS.iter().any(|it| name.eq_ignore_ascii_case(it)))
        || parts().any(|part| CALENDAR_WORDS[..5].iter().any(|it| part.eq_ignore_ascii_case(it)));
    let counted = named && target.contains(|c: char| c.is_ascii_digit());
    (dated.is_some() || counted).then(|| dated.or_else(|| parts().find_map(year)))
}

fn family(url: &Url, calendar: bool) -> u64 {
    let mut hash = Xxh3::new();
    url[..Position::BeforePath].hash(&mut hash);
    if calendar {
        let rest = url[Position::BeforePath..].split(|c: char| c.is_ascii_digit() || c == '-');
        rest.for_each(|piece| hash.update(piece.as_bytes()));
    } else {
        url.path().hash(&mut hash);
        url.query_pairs().for_each(|(name, _)| name.hash(&mut hash));
    }
    hash.finish()
}

/// A hash of a page's words, without where its links lead. For a calendar it also leaves out numbers
/// and capitalised words, which its months and days are.
fn words(content: &str, links: &[Link], calendar: bool) -> u64 {
    let mut hash = Xxh3::new();
    for text in without_targets(content).chain(links.iter().map(|link| &*link.text)) {
        let is_date =
            |word: &&str| calendar && word.contains(|c: char| c.is_numeric() || c.is_uppercase());
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !is_date(word));
        words.for_each(|word| hash.update(word.as_bytes()));
    }
    hash.finish()
}
