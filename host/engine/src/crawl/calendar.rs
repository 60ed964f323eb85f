//! Dates in URLs and in text.

use url::{Position, Url};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const DAYS: &str =
    "monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun";
const CALENDAR_WORDS: &str = "calendar cal kalender calendrier calendario";
const UNITS: &str = "year month week day date";
/// These also name ordinary lists.
const HINTS: &str = "event events archive archives agenda schedule from start";

/// How surely a URL is a page of a calendar.
#[derive(Clone, Copy, PartialEq)]
pub enum Dating {
    /// It has a month of this year.
    Year(u32),
    /// It counts months or days from somewhere.
    Counted,
    Perhaps,
}

pub fn dating(url: &Url) -> Option<Dating> {
    let target = &url[Position::BeforePath..];
    let parts: Vec<_> = target.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let numbers: Vec<_> = parts
        .iter()
        .copied()
        .filter(|part| part.starts_with(char::is_numeric) || is_month_name(part))
        .collect();
    if numbers.is_empty() {
        return None;
    }
    let has = |words| parts.iter().any(|part| among(words, part));
    // `/date/7` may be a product; `?date=7` and `/calendar/7` are not.
    let counted = has(CALENDAR_WORDS) || url.query_pairs().any(|(name, _)| among(UNITS, &name));
    let hinted = counted || has(HINTS) || has(UNITS);
    let dated = numbers.windows(2).find_map(|pair| {
        year(pair[0])
            .filter(|_| is_month(pair[1]))
            .or(year(pair[1]).filter(|_| hinted && is_month(pair[0])))
    });
    let packed = || {
        numbers.iter().find_map(|it| {
            year(it.get(..4)?).filter(|_| matches!(it.len(), 6 | 8) && is_month(&it[4..6]))
        })
    };
    match dated
        .or_else(|| packed().or_else(|| numbers.iter().find_map(|it| year(it))).filter(|_| counted))
    {
        Some(year) => Some(Dating::Year(year)),
        None if counted => Some(Dating::Counted),
        None => hinted.then_some(Dating::Perhaps),
    }
}

fn among(words: &str, part: &str) -> bool {
    words.split(' ').any(|word| part.eq_ignore_ascii_case(word))
}

fn year(part: &str) -> Option<u32> {
    part.parse().ok().filter(|year| part.len() == 4 && (1800..2200).contains(year))
}

fn is_month(part: &str) -> bool {
    part.len() <= 2 && part.parse().is_ok_and(|month: u8| (1..=12).contains(&month))
        || is_month_name(part)
}

pub fn is_month_name(word: &str) -> bool {
    MONTHS
        .iter()
        .any(|month| word.eq_ignore_ascii_case(month) || word.eq_ignore_ascii_case(&month[..3]))
}

/// Whether a word may be part of a date. In most languages the names of months and days are
/// capitalised, so every such word is.
pub fn may_be_date(word: &str) -> bool {
    let is_day_or_year =
        |number: &str| number.parse().is_ok_and(|day: u8| day <= 53) || year(number).is_some();
    word.starts_with(char::is_uppercase)
        || is_month_name(word)
        || word.split(['-', '/']).all(is_day_or_year)
}

pub fn is_date_name(word: &str) -> bool {
    is_month_name(word) || among(DAYS, word)
}
