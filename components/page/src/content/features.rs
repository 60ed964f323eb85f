//! Describes each open run to the model: itself, its neighbours, the groups around it, the page.
//!
//! Any change here means training again.

use std::iter::successors;

use sitesheaf_html::NodeId;

use super::Model;
use super::groups::{self, Place, Totals, between, kind};
use super::hashing::Tally;
use super::hints::Hints;
use super::kinships::Kinships;
use super::outline::{Outline, Run};
use super::survey::Survey;
use super::table::{Cursor, OWN_COLUMNS, Table, clamp, distance, share, size};
use super::wording::{Opening, Wording};

pub struct Features {
    pub table: Table,
    /// One for each block.
    pub places: Vec<Place>,
    /// One before each row, and one after the last.
    pub totals: Vec<Totals>,
    /// One for each row.
    pub wordings: Vec<Wording>,
    pub kinships: Kinships,
}

/// The inline element, such as a link, that opens with a run's first text.
pub fn inline_start(outline: &Outline, run: &Run) -> Option<NodeId> {
    let (document, text) = (outline.document, outline.texts[run.texts.start]);
    let mut earlier = successors(Some(text), |&node| document.previous_sibling(node));
    let is_inline = |&parent: &NodeId| parent != outline.blocks[run.block].node;
    document.parent(text).filter(|parent| is_inline(parent) && earlier.nth(4).is_none())
}

impl Features {
    pub fn of(survey: &mut Survey, hints: &Hints, model: &Model) -> Self {
        let (outline, count) = (survey.outline, survey.open.len());
        let runs: Vec<_> = survey.open.iter().map(|&run| &outline.runs[run]).collect();
        // For each text: how often it stands, and its last row.
        let mut copies = Tally::<[u32; 2]>::with_room(count);
        let read = |(run, row): (&&Run, u32)| {
            let last = outline.pieces(run).next_back().unwrap_or_default();
            let wording = Wording::read(&Opening::of(outline.pieces(run)), last, hints, model);
            let [seen, latest] = copies.at(wording.hash);
            let since_copy = if *seen > 0 { row - *latest } else { 0 };
            (*seen, *latest) = (*seen + 1, row);
            Wording { since_copy, ..wording }
        };
        let wordings: Vec<_> = runs.iter().zip(0..).map(read).collect();
        let totals = groups::totals(survey, &wordings);
        let places = groups::places(survey, &totals);
        let mut kinships = Kinships::with_room(count);
        let mut briefs = Vec::with_capacity(count);
        for (&&Run { amount, block, .. }, wording) in runs.iter().zip(&wordings) {
            kinships.add(&places[block], amount, wording.score);
            let (linked, kind) =
                (share(amount.linked, amount.text), kind(outline.blocks[block].tag));
            briefs.push([size(amount.text), linked, wording.score, kind]);
        }
        let page = Page::new(survey, &places, &totals);
        let mut table = Table::new(count);
        // The score and the row of the last heading, and the lowest score since the main one.
        let (mut section, mut lowest) = ((0, 0), 0);
        for (row, (run, wording)) in runs.iter().zip(&wordings).enumerate() {
            let (place, mut out) = (&places[run.block], table.row(row, 0));
            out.put(briefs[row]);
            out.put([wording.ending, wording.in_title, wording.in_description, wording.digits]);
            out.put([wording.capitals, size(run.links), size(run.texts.len() as u32)]);
            out.put([size(wording.since_copy), size(copies.at(wording.hash)[0])]);

            let inline = inline_start(outline, run).map(|node| survey.naming(node).score);
            out.put([inline.map_or(-128, clamp), clamp(survey.marks[run.block].naming.score)]);
            out.put([clamp((place.names[0] + inline.unwrap_or(0)) / 2)]);
            page.put_ancestry(place, &mut out);

            kinships.describe(row, page.all.text, &mut out);
            page.put_position(row, place, &mut out);

            if outline.is_heading(run) {
                section = (wording.score, row);
                lowest = if row > page.heading_row { lowest.min(wording.score) } else { 0 };
            }
            out.put([section.0, lowest, size((row - section.1) as u32)]);
            for neighbour in [row.wrapping_sub(1), row + 1] {
                out.put(briefs.get(neighbour).copied().unwrap_or([-1; 4]));
            }
            page.put_surroundings(row, place, &mut out);
            out.put(page.facts);
            out.put(hints.kinds);
            out.put(hints.address);
            debug_assert!(out.is_at(OWN_COLUMNS));
        }
        Self { table, places, totals, wordings, kinships }
    }

    /// Whether an earlier run starts with the same text.
    pub fn is_copy(&self, row: usize) -> bool {
        self.wordings[row].since_copy > 0
    }

    pub fn has_price(&self, row: usize) -> bool {
        self.wordings[row].has_price
    }
}

/// What each run is measured against.
struct Page<'a> {
    places: &'a [Place],
    totals: &'a [Totals],
    all: Totals,
    heading_row: usize,
    /// The summed scores of names: their mean, and the highest that any prose has.
    names: [i32; 2],
    facts: [i8; 9],
}

impl<'a> Page<'a> {
    fn new(survey: &Survey, places: &'a [Place], totals: &'a [Totals]) -> Self {
        let all = totals[survey.open.len()];
        let runs = survey.open.iter().map(|&run| &survey.outline.runs[run]);
        let best = runs
            .clone()
            .filter(|run| run.amount.prose > 0)
            .map(|run| places[run.block].names[0])
            .max();
        let within = places.iter().fold(0, |within, place| within | place.within);
        let (mut in_items, mut in_comments) = (0, 0);
        for run in runs {
            in_items += if places[run.block].item.is_some() { run.amount.text } else { 0 };
            in_comments += if survey.marks[run.block].is_comment { run.amount.text } else { 0 };
        }
        let facts = [
            share(in_items, all.text),
            share(in_comments, all.text),
            size(all.prices),
            size(all.prose),
            share(all.prose, all.text),
            share(all.prices, survey.open.len() as u32),
            (within & 1) as i8,
            (within >> 1 & 1) as i8,
            i8::from(survey.heading.is_some()),
        ];
        let heading_row = survey.heading.map_or(0, |heading| places[heading].rows.start);
        Self {
            places,
            totals,
            all,
            heading_row,
            names: [all.mean_naming(), best.unwrap_or(0)],
            facts,
        }
    }

    #[inline(always)]
    fn put_ancestry(&self, place: &Place, out: &mut Cursor) {
        let ([sum, near, lowest, highest], [mean, best]) = (place.names, self.names);
        out.put([clamp(near), clamp(lowest), clamp(highest)]);
        out.put(std::array::from_fn::<_, 9, _>(|bit| (place.within >> bit & 1) as i8));
        let around_heading = self.places[place.with_heading].names[0];
        out.put([
            clamp(sum / 2 - mean),
            clamp((sum - best) / 2),
            clamp((sum - around_heading) / 2),
        ]);
        out.put([place.depth, place.alike[0], place.summary[9]]);
        out.put(place.series);
    }

    #[inline(always)]
    fn put_position(&self, row: usize, place: &Place, out: &mut Cursor) {
        let (before, shared) = (self.totals[row], &self.places[place.with_heading]);
        out.put([share(before.text, self.all.text), share(before.prose, self.all.prose)]);
        out.put([distance(self.heading_row as u32, row as u32)]);
        out.put([distance(self.totals[self.heading_row].prose, before.prose)]);
        out.put([shared.summary[1], shared.summary[2]]);
        let series = place.item.map(|item| &self.places[self.places[item].group].rows);
        out.put([series.map_or(-1, |rows| share(between(self.totals, rows).text, self.all.text))]);
    }

    #[inline(always)]
    fn put_surroundings(&self, row: usize, place: &Place, out: &mut Cursor) {
        for rows in [row.saturating_sub(6)..row, row + 1..(row + 7).min(self.totals.len() - 1)] {
            let near = between(self.totals, &rows);
            out.put([size(near.prose), share(near.linked, near.text), near.mean_wording()]);
        }
        let mut group = place;
        for _ in 0..3 {
            group = &self.places[group.group];
            out.put(group.summary);
        }
    }
}
