//! Tells an endless family of URLs from a large one.
//!
//! Size alone never makes a trap, since a catalogue can have any number of pages. What does is that
//! page after page says nothing new, and leads nowhere new.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use url::{Position, Url};
use xxhash_rust::xxh3::Xxh3Default as Hash;

use super::calendar::{Dating, dating, is_month_name, may_be_date};
use super::repetition::{Reading, Recent, words};
use crate::Outcome;
use crate::publish::links::{image_targets, looks_random, without_targets};

const MAX_REPEATS: usize = 8;
const MAX_SEGMENTS: usize = 64;
const MAX_URL_BYTES: usize = 4096;
/// The links of further copies of a page are not followed.
const MAX_COPIES: u32 = 16;
/// Pages of a calendar in a row that differ only in their dates.
const MAX_EMPTY_DATES: u32 = 64;
/// The pages of a calendar whose URLs have no year to bound them.
const MAX_COUNTED_DATES: u32 = 600;
/// A list's pages are compared from this number on, and end after this many that differ only in it.
const FIRST_COMPARED_PAGE: u64 = 100;
const MAX_EMPTY_PAGES: u32 = 2_000;
/// A pager shows about so many numbers on each side.
const PAGER_REACH: u64 = 10;
const FIRST_YEAR: u32 = 1850;
const YEARS_AHEAD: u32 = 5;
const SECS_A_YEAR: u64 = 31_556_952;
const REMEMBERED: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Trap {
    #[error("a path or query that repeats itself more than {MAX_REPEATS} times")]
    Repeats,
    #[error("a URL that grows past {MAX_SEGMENTS} segments or {MAX_URL_BYTES} bytes")]
    Grows,
    #[error("session ids in links")]
    SessionIds,
    #[error("one page under endless URLs, as with session ids or relative links")]
    Copies,
    #[error("an endless calendar")]
    Calendar,
}

pub struct Traps {
    this_year: u32,
    /// How often each text has been seen, and each repeated text with the same links.
    seen: HashMap<u64, u32>,
    calendars: HashMap<u64, Calendar>,
}

#[derive(Clone, Copy, Default)]
struct Calendar {
    pages: u32,
    last_signature: u64,
    recent: Recent,
    /// How many pages in a row had that signature, and no news.
    same: u32,
}

impl Calendar {
    fn add(&mut self, signature: u64, reading: &Reading) {
        let repeats = signature == self.last_signature && !reading.has_news(&self.recent);
        *self = Self {
            pages: self.pages + 1,
            last_signature: signature,
            recent: [reading.all, self.recent[0], self.recent[1]],
            same: if repeats { self.same + 1 } else { 1 },
        };
    }
}

/// What a page's links are judged by.
pub struct Judge {
    this_year: u32,
    is_copy: bool,
    calendar: Option<(u64, Calendar)>,
}

impl Traps {
    /// `now` is the time since the Unix epoch.
    pub fn new(now: Duration) -> Self {
        let this_year = 1970 + (now.as_secs() / SECS_A_YEAR) as u32;
        Self { this_year, seen: HashMap::new(), calendars: HashMap::new() }
    }

    pub fn observe(&mut self, page: &Outcome) -> Judge {
        if self.seen.len() + self.calendars.len() >= REMEMBERED {
            self.seen.retain(|_, times| *times >= MAX_COPIES / 2);
            self.calendars.retain(|_, calendar| calendar.pages >= MAX_COPIES / 2);
        }
        let url = &page.task.url;
        let mut count =
            |hash: &Hash| *self.seen.entry(hash.digest()).and_modify(|it| *it += 1).or_insert(1);
        // A server that answers any path often puts that path in the page.
        let mut hash = match most_repeats(url.path().split('/').filter(|it| !it.is_empty())) {
            ..=1 => text(page, None),
            _ => text(
                page,
                Some(&|word| word.contains('/') || url.path().split('/').any(|it| it == word)),
            ),
        };
        let is_copy = count(&hash) > 1 && {
            add_links(&mut hash, page, |to| to.split('?').next() != url.as_str().split('?').next());
            let copies = count(&hash);
            // The versions of a manual may have one front page, and it cannot lead on for ever.
            hash.update(&url.path().split('/').count().to_le_bytes());
            let is_one_level = count(&hash) == copies;
            let may_have_id = url.query().is_some()
                || url.path().split(['/', ';', '=', '(', ')']).any(looks_random);
            copies >= MAX_COPIES && (may_have_id || !is_one_level)
        };
        let is_copy =
            is_copy || without_page_number(page).is_some_and(|it| count(&it) >= MAX_EMPTY_PAGES);
        let calendar = dating(url).map(|_| {
            let mut hash =
                text(page, Some(&|word| may_be_date(word) || url.as_str().contains(word)));
            add_links(&mut hash, page, |to| {
                to.parse().is_ok_and(|to| {
                    dating(&to).is_none_or(|it| it == Dating::Perhaps) && family(&to) != family(url)
                })
            });
            let key = family(url);
            let calendar = self.calendars.entry(key).or_default();
            calendar.add(hash.digest(), &reading(page, key));
            (key, *calendar)
        });
        Judge { this_year: self.this_year, is_copy, calendar }
    }
}

impl Judge {
    /// Judges a link to a URL that the crawl does not know yet.
    pub fn check(&self, url: &Url) -> Option<Trap> {
        let segments = url.path().split('/').skip(1);
        if segments.clone().count() > MAX_SEGMENTS || url.as_str().len() > MAX_URL_BYTES {
            return Some(Trap::Grows);
        }
        if most_repeats(segments).max(most_repeats(url.query().unwrap_or_default().split('&')))
            > MAX_REPEATS
        {
            return Some(Trap::Repeats);
        }
        // Only a calendar's links to itself are endless. An archive's index can list any date.
        let Some((_, calendar)) = self.calendar.filter(|(key, _)| *key == family(url)) else {
            return self.is_copy.then_some(Trap::Copies);
        };
        let too_far = match dating(url) {
            Some(Dating::Year(year)) => {
                calendar.pages >= 24 && !(FIRST_YEAR..=self.this_year + YEARS_AHEAD).contains(&year)
            }
            Some(Dating::Counted) => calendar.pages >= MAX_COUNTED_DATES,
            _ => false,
        };
        (too_far || calendar.same >= MAX_EMPTY_DATES).then_some(Trap::Calendar)
    }
}

fn most_repeats<'a>(parts: impl Iterator<Item = &'a str>) -> usize {
    let mut parts: Vec<_> = parts.collect();
    parts.sort_unstable();
    parts.chunk_by(PartialEq::eq).map(<[_]>::len).max().unwrap_or(0)
}

/// URLs that differ only in their numbers and months share this.
fn family(url: &Url) -> u64 {
    let mut hash = Hash::new();
    hash.update(url[..Position::BeforePath].as_bytes());
    let words = url[Position::BeforePath..].split(|c: char| !c.is_ascii_alphabetic());
    words.filter(|word| !is_month_name(word)).for_each(|word| hash.update(word.as_bytes()));
    hash.digest()
}

/// A late page of a list, less the numbers of its pager. Past their end, some lists count on for ever.
fn without_page_number(page: &Outcome) -> Option<Hash> {
    let url = &page.task.url;
    let (_, number) = url.query_pairs().find(|(name, _)| matches!(&**name, "page" | "paged"))?;
    let number = number.parse().ok().filter(|it| *it >= FIRST_COMPARED_PAGE)?;
    if page.result.as_ref().is_ok_and(|saved| saved.page.content.is_empty()) {
        return None;
    }
    let is_near = |word: &str| word.parse().is_ok_and(|it: u64| it.abs_diff(number) <= PAGER_REACH);
    let mut hash = text(page, Some(&is_near));
    add_links(&mut hash, page, |to| to.parse().is_ok_and(|to| family(&to) != family(url)));
    Some(hash)
}

fn reading(page: &Outcome, own_family: u64) -> Reading {
    let Ok(saved) = &page.result else { return Reading::default() };
    let turns =
        page.links.iter().filter(|it| it.url.parse().is_ok_and(|to| family(&to) == own_family));
    let in_url = page.task.url[Position::BeforePath..].split(|c: char| !c.is_alphanumeric());
    let labels = turns.flat_map(|link| words(&link.text)).chain(in_url).collect();
    Reading::of(without_targets(&saved.page.content), &labels)
}

/// What a page says and shows, without where its links lead, and without any words that are `masked`.
fn text(page: &Outcome, masked: Option<&dyn Fn(&str) -> bool>) -> Hash {
    let saved = page.result.as_ref().ok();
    let (title, content) = saved.map_or(("", ""), |saved| (&saved.page.title, &saved.page.content));
    let (mut hash, mut unmasked) = (Hash::new(), vec![""]);
    hash.update(page.task.url[..Position::BeforePath].as_bytes());
    for piece in
        without_targets(content).chain([title]).chain(page.links.iter().map(|link| &*link.text))
    {
        let Some(masked) = masked else {
            hash.update(piece.as_bytes());
            continue;
        };
        unmasked.extend(words(piece).filter(|word| !masked(word)));
    }
    // Each pair of words once, since a longer month says "No events" more often.
    let pairs = BTreeSet::<&[_; 2]>::from_iter(unmasked.array_windows());
    pairs.into_iter().flatten().for_each(|word| hash.update(word.as_bytes()));
    // A picture's query often only defeats caches.
    image_targets(content)
        .filter_map(|it| it.split('?').next())
        .for_each(|it| add_target(&mut hash, page, it));
    // With no content extracted, the size is the best sign of whether two pages are one.
    if let Some(saved) = saved.filter(|_| content.is_empty() && masked.is_none()) {
        hash.update(&saved.html_bytes.to_le_bytes());
    }
    hash
}

fn add_links(hash: &mut Hash, page: &Outcome, chosen: impl Fn(&str) -> bool) {
    let links = page.links.iter().filter(|link| chosen(&link.url));
    links.for_each(|link| add_target(hash, page, &link.url));
    hash.update(b"links");
}

/// Adds an address as seen from the page, and without what looks random.
fn add_target(hash: &mut Hash, page: &Outcome, url: &str) {
    let own = page.task.url.as_str().split('/');
    let shared = own.zip(url.split('/')).take_while(|(own, other)| own == other).count();
    let parts = url.split('/').skip(shared).flat_map(|it| it.split(['?', '&', '=', ';']));
    parts.filter(|part| !looks_random(part)).for_each(|part| hash.update(part.as_bytes()));
}
