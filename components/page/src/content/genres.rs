//! Mends the cut for what one sort of page needs: a thread's replies, a product's price and
//! specifications, a catalogue's cards, and the short lines of a simple page.

use std::ops::Range;

use sitesheaf_html::Tag;

use super::features::Features;
use super::groups::between;
use super::hashing::Tally;
use super::hints::Hints;
use super::survey::Survey;
use super::{guards, phrases, plain};

const ROWS_TO_A_PRICE: usize = 8;
const ROWS_TO_A_CREDIT: usize = 4;
const FEWEST_SPECIFICATIONS: usize = 3;
const FEWEST_CARDS: u32 = 6;
pub const LONGEST_INTRODUCTION: u32 = 600;
/// After more text than this, what the model drops is an appendage, and not the point of the page.
const LONGEST_PREAMBLE: u32 = 1000;
const LONGEST_LABEL: u32 = 40;
/// A page is simple if it has no more different class names than this.
const MOST_SIMPLE_NAMES: usize = 32;
/// The same, for its `<main>`.
const MOST_NAMES_IN_MAIN: usize = 24;

pub fn mend(survey: &Survey, features: &Features, hints: &Hints, kept: &mut [bool]) {
    let mut page = Page { survey, features, kept };
    if page.keep_opening() || hints.is_product() {
        page.keep_specifications();
    }
    if !hints.is_product() && !hints.is_article() {
        page.keep_catalogue();
    }
    if !hints.is_article() {
        page.keep_simple_main(hints.is_product());
    }
    page.keep_replies(hints.is_thread());
    if plain::has_few_names(survey, 0, MOST_SIMPLE_NAMES) {
        page.trim();
        page.keep_index();
        page.keep_short_lines(hints.is_thread());
    }
}

struct Page<'a> {
    survey: &'a Survey<'a>,
    features: &'a Features,
    kept: &'a mut [bool],
}

impl Page<'_> {
    fn is_kept(&self, row: usize) -> bool {
        self.kept[self.survey.open[row]]
    }

    fn kept_letters(&self, rows: impl Iterator<Item = usize>) -> u32 {
        rows.filter(|&row| self.is_kept(row)).map(|row| self.survey.run(row).amount.text).sum()
    }

    fn restore(&mut self, row: usize) {
        self.kept[self.survey.open[row]] |= !self.survey.mark_of(row).is_clutter;
    }

    fn below_heading(&self) -> Range<usize> {
        let heading = self.survey.heading.map(|heading| &self.features.places[heading]);
        heading.map_or(0, |heading| heading.rows.end)..self.survey.open.len()
    }

    /// A paragraph right below the main heading is the page's own, as is the first price near it.
    /// Says whether there is such a price.
    fn keep_opening(&mut self) -> bool {
        let survey = self.survey;
        if survey.heading.is_none() {
            return false;
        }
        let mut rows = self.below_heading().take(ROWS_TO_A_PRICE);
        let is_paragraph = |&row: &usize| {
            let run = survey.run(row);
            run.amount.prose > 0 && survey.outline.blocks[run.block].tag == Tag::P
        };
        let lead = rows.clone().next().filter(is_paragraph);
        let price = rows.find(|&row| self.features.has_price(row));
        lead.into_iter().chain(price).for_each(|row| self.restore(row));
        price.is_some_and(|row| survey.run(row).amount.prose == 0)
    }

    /// Keeps each table or list of labels with their values.
    fn keep_specifications(&mut self) {
        let (survey, features) = (self.survey, self.features);
        let (blocks, below) = (&survey.outline.blocks, self.below_heading());
        let is_pair = |position: usize| {
            let rows = &features.places[position].rows;
            let is_label = || survey.run(rows.start).amount.text <= LONGEST_LABEL;
            match rows.len() {
                1 => blocks[position].tag == Tag::Dd || features.wordings[rows.start].has_colon,
                2 => is_label(),
                _ => false,
            }
        };
        for (position, (place, mark)) in features.places.iter().zip(&survey.marks).enumerate() {
            let rows = place.rows.clone();
            if rows.len() < FEWEST_SPECIFICATIONS || rows.start < below.start || mark.is_comment {
                continue;
            }
            let pairs = survey.outline.children(position).filter(|&child| is_pair(child));
            let (count, own) = (pairs.count(), between(&features.totals, &rows));
            if count >= FEWEST_SPECIFICATIONS
                && 5 * count >= 2 * rows.len()
                && 4 * own.linked < own.text
                && 2 * own.repeated < own.text
                && (own.prices + own.pictures + own.headings) as usize <= count / 2
            {
                rows.for_each(|row| self.restore(row));
            }
        }
    }

    /// Comments are replies if the page is a thread, or if they are marked up as the opening text is.
    fn keep_replies(&mut self, is_thread: bool) {
        let (survey, places) = (self.survey, &self.features.places);
        let rows = self.below_heading();
        let is_prose = |&row: &usize| survey.run(row).amount.prose > 0;
        let Some(opening) = rows.clone().filter(is_prose).find(|&row| self.is_kept(row)) else {
            return;
        };
        let body = |row: usize| places[survey.run(row).block].named;
        let name = |row: usize| survey.marks[body(row)].naming.signature;
        let is_comment = |row: usize| survey.mark_of(row).is_comment;
        let may_be_reply = |&row: &usize| {
            let is_alike = name(row) == name(opening) && body(row) != body(opening);
            if is_thread { is_alike || is_comment(row) } else { is_alike && is_comment(row) }
        };
        // Replies are what has the most prose. Remarks on them and signatures have less.
        let later = opening..rows.end;
        let (mut letters, mut most) = (Tally::<u32>::with_room(later.len()), None);
        for row in later.clone().filter(may_be_reply) {
            let letters = letters.at(name(row));
            *letters += survey.run(row).amount.prose;
            most = most.max(Some((*letters, name(row))));
        }
        let Some((_, wanted)) = most.filter(|&(prose, found)| prose > 0 || found == name(opening))
        else {
            return;
        };
        let mut start = rows.start;
        for row in later {
            let is_reply = name(row) == wanted && (is_thread || is_comment(row));
            if row == opening || is_reply && !(is_prose(&row) && self.features.is_copy(row)) {
                let head = start.max(row.saturating_sub(ROWS_TO_A_CREDIT))..row;
                let credits = head.filter(|&row| guards::credit(survey, row).is_some());
                credits.chain([row]).for_each(|row| self.restore(row));
                start = row + 1;
            }
        }
    }

    /// Keeps the largest series of cards, if it has prices and comes first, or is nearly all there is.
    fn keep_catalogue(&mut self) {
        let (survey, features, below) = (self.survey, self.features, self.below_heading());
        let (blocks, places) = (&survey.outline.blocks, &features.places);
        let cards = (0..places.len()).filter(|&position| {
            let (place, mark) = (&places[position], &survey.marks[position]);
            place.item == Some(position)
                && place.rows.start >= below.start
                && blocks[position].has_image
                && !(mark.is_clutter || mark.is_comment)
        });
        // For each parent: its cards and their letters.
        let (mut series, mut largest) = (vec![[0; 2]; places.len()], None);
        for card in cards.clone() {
            let [count, text] = &mut series[places[card].group];
            (*count, *text) = (*count + 1, *text + blocks[card].amount.text);
            if *count >= FEWEST_CARDS {
                largest = largest.max(Some((*text, *count, places[card].group)));
            }
        }
        let Some((text, count, parent)) = largest else { return };
        let rows = &places[parent].rows;
        let is_shop = between(&features.totals, rows).prices >= count
            && (self.kept_letters(0..rows.start) < LONGEST_INTRODUCTION
                || self.kept_letters(rows.clone()) > 0);
        let is_all = self.kept_letters(0..below.end) < LONGEST_INTRODUCTION.min(text / 2);
        if 4 * self.kept_letters(rows.clone()) < text && (is_shop || is_all) {
            let cards = cards.filter(|&card| places[card].group == parent);
            let rows = cards.flat_map(|card| places[card].rows.clone());
            let rows = rows.filter(|&row| !features.is_copy(row) || features.has_price(row));
            rows.for_each(|row| self.restore(row));
        }
    }

    /// However rich the theme around it, a `<main>` with simple markup is content, less stray links
    /// and stock sections.
    fn keep_simple_main(&mut self, is_product: bool) {
        let (survey, Features { places, totals, .. }) = (self.survey, self.features);
        let Some(rows) = self.simple_main() else { return };
        let text_end = rows.clone().rfind(|&row| self.is_kept(row)).map_or(rows.start, |it| it + 1);
        let has_sequel = !is_product && self.kept_letters(rows.clone()) < LONGEST_PREAMBLE;
        // The last subheading's row, whether it is a stock one, and whether only links have followed it.
        let (mut subheading, mut is_stock, mut is_listing) = (None, false, false);
        for row in rows.start..if has_sequel { rows.end } else { text_end } {
            let (run, mark) = (survey.run(row), survey.mark_of(row));
            let is_link = run.amount.linked == run.amount.text;
            if !is_link {
                is_listing = survey.outline.is_heading(run) && !mark.is_clutter;
                if is_listing {
                    (subheading, is_stock) = (Some(row), phrases::heads_stock(survey.outline, run));
                }
            }
            let item = places[run.block].item;
            let is_titled = |item: usize| between(totals, &places[item].rows).headings > 0;
            let tag = survey.outline.blocks[run.block].tag;
            let belongs = match is_link {
                true => is_listing || tag == Tag::Dd || item.is_some_and(is_titled),
                false => {
                    row < text_end
                        || item.is_some()
                        || matches!(tag, Tag::Li | Tag::Dt | Tag::Dd | Tag::Th | Tag::Td)
                        || subheading.is_some_and(|it| it + 1 >= text_end)
                }
            };
            if belongs && !is_stock && !mark.is_comment {
                self.restore(row);
            }
        }
    }

    /// The rows from the heading to the end of its article or `<main>`, if that `<main>` is simple.
    fn simple_main(&self) -> Option<Range<usize>> {
        let (survey, heading) = (self.survey, self.survey.heading?);
        let around =
            |tag| survey.outline.above(heading).find(|&it| survey.outline.blocks[it].tag == tag);
        let main =
            around(Tag::Main).filter(|&it| plain::has_few_names(survey, it, MOST_NAMES_IN_MAIN))?;
        let scope = main.max(around(Tag::Article).unwrap_or(main));
        Some(self.below_heading().start..self.features.places[scope].rows.end)
    }

    /// A simple page ends where its markup says, and links ahead of its heading are a masthead.
    fn trim(&mut self) {
        let (survey, below) = (self.survey, self.below_heading());
        let is_clutter = |&row: &usize| survey.mark_of(row).is_clutter;
        let last = below.clone().rfind(|row| self.is_kept(*row) && !is_clutter(row));
        let tail = (last.unwrap_or(below.end)..below.end).filter(is_clutter);
        let masthead = (0..below.start).filter(|&row| survey.run(row).amount.linked > 0);
        // A whole text may lie in what is named as clutter, but then it is most of what is kept.
        let is_minor = 2 * self.kept_letters(tail.clone()) < self.kept_letters(below.clone());
        let masthead = masthead.filter(|&row| survey.run(row).amount.prose == 0);
        for row in masthead.chain(tail.filter(|_| is_minor)) {
            self.kept[survey.open[row]] = false;
        }
    }

    /// Links are the content where they are nearly all that stands with the main heading.
    fn keep_index(&mut self) {
        let (survey, Features { places, totals, .. }) = (self.survey, self.features);
        let Some(heading) = survey.heading.map(|heading| &places[heading]) else { return };
        let rows = heading.rows.end..places[heading.group].rows.end;
        let own = between(totals, &rows);
        if 2 * own.linked > own.text && 4 * self.kept_letters(self.below_heading()) < own.text {
            rows.for_each(|row| self.restore(row));
        }
    }

    /// On a simple page, a short line among the content is content, unless it is a stray link.
    fn keep_short_lines(&mut self, is_thread: bool) {
        let (survey, Features { places, kinships, .. }) = (self.survey, self.features);
        let below = self.below_heading();
        let Some(last) = below.clone().rfind(|&row| self.is_kept(row)) else { return };
        let around = &places[places[survey.run(last).block].group].rows;
        let rows = below.start..if around.start < below.start { last + 1 } else { around.end };
        let path = |row: usize| kinships.of_row[row][0] as usize;
        let mut has_kept = vec![false; kinships.sets.len()];
        rows.clone().for_each(|row| has_kept[path(row)] |= self.is_kept(row));
        for row in below {
            let amount = survey.run(row).amount;
            let is_among = rows.contains(&row) && 2 * amount.linked < amount.text;
            let is_own = is_thread || !survey.mark_of(row).is_comment;
            if is_own && amount.prose == 0 && (is_among || has_kept[path(row)]) {
                self.restore(row);
            }
        }
    }
}
