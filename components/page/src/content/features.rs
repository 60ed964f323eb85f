//! Describes each open run to the model: itself, its neighbours, the groups around it, the page.
//!
//! A group is an ancestor that holds more runs than the one before it, so wrappers do not count.
//! Any change here means training again.

use std::ops::Range;

use sitesheaf_html::{NodeId, Tag};

use super::Model;
use super::hashing::{Tally, mix};
use super::hints::Hints;
use super::outline::{Outline, Run};
use super::roles::Role;
use super::survey::Survey;
use super::table::{Table, clamp, distance, share, size};
use super::wording::{Opening, Wording};

/// Running totals over the open runs, so that any stretch of them is one subtraction.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub text: u32,
    linked: u32,
    prose: u32,
    headings: u32,
    prices: u32,
    repeated: u32,
    wording: i32,
}

/// A block among its ancestors.
#[derive(Clone, Default)]
pub struct Place {
    /// Its open runs, as rows of the table.
    pub rows: Range<usize>,
    /// The nearest ancestor with more rows.
    pub group: usize,
    /// Equal for blocks whose ancestors are marked up alike.
    pub path: u32,
    /// The scores of its and its ancestors' names: summed, summed with the nearest counting most,
    /// the lowest and the highest.
    names: [i32; 4],
    /// A bit for each sort of ancestor.
    within: u16,
    depth: i8,
    /// How many siblings are like it or its wrapper, and how many of those come before it.
    alike: [i8; 2],
    /// The most that `alike` counts for any ancestor, and that ancestor's size and rank.
    series: [i8; 3],
    /// The nearest ancestor that holds the main heading.
    with_heading: usize,
    summary: [i8; 14],
}

pub struct Features {
    pub table: Table,
    /// One for each block.
    pub places: Vec<Place>,
    /// One before each row, and one after the last.
    pub totals: Vec<Totals>,
}

/// The inline element, such as a link, that a run starts in.
pub fn inline_start(outline: &Outline, run: &Run) -> Option<NodeId> {
    let parent = outline.document.parent(outline.texts[run.texts.start]);
    parent.filter(|&parent| parent != outline.blocks[run.block].node)
}

impl Features {
    pub fn of(survey: &mut Survey, hints: &Hints, model: &Model) -> Self {
        let (outline, count) = (survey.outline, survey.open.len());
        let mut copies = Tally::<u32>::with_room(count);
        let read = |&run: &usize| {
            let run = &outline.runs[run];
            let last = outline.pieces(run).next_back().unwrap_or_default();
            let wording = Wording::read(&Opening::of(outline.pieces(run)), last, hints, model);
            let seen = copies.at(wording.hash);
            *seen += 1;
            (wording, *seen - 1)
        };
        let wordings: Vec<_> = survey.open.iter().map(read).collect();
        let totals = totals(survey, &wordings);
        let mut features = Self { table: Table::new(count), places: Vec::new(), totals };
        features.place(survey);

        let brief = |(&run, (wording, _)): (&usize, &(Wording, u32))| {
            let Run { amount, block, .. } = outline.runs[run];
            let kind = kind(outline.blocks[block].tag);
            [size(amount.text), share(amount.linked, amount.text), wording.score, kind]
        };
        let briefs: Vec<_> = survey.open.iter().zip(&wordings).map(brief).collect();
        let Self { table, places, totals } = &mut features;
        let all = totals[count];
        let heading_row = survey.heading.map_or(0, |heading| places[heading].rows.start);
        let has = |bit: u16| i8::from(places.iter().any(|place| place.within >> bit & 1 == 1));
        let page = [size(all.prose), share(all.prose, all.text), share(all.prices, count as u32)];
        let landmarks = [has(0), has(1), i8::from(survey.heading.is_some())];
        // The score and the row of the last heading.
        let mut section = (0, 0);
        for (row, &(wording, earlier)) in wordings.iter().enumerate() {
            let run = &outline.runs[survey.open[row]];
            let (place, before) = (&places[run.block], totals[row]);
            let inline = inline_start(outline, run).map(|node| survey.naming(node).0.score);
            if outline.blocks[run.block].tag.heading_level().is_some() {
                section = (wording.score, row);
            }
            let mut out = table.row(row, 0);
            out.put(briefs[row]);
            out.put([wording.ending, wording.in_title, wording.in_description, wording.digits]);
            out.put([wording.capitals, size(run.links), size(run.texts.len() as u32)]);
            out.put([size(earlier), size(*copies.at(wording.hash))]);
            out.put([inline.map_or(-128, clamp), clamp(survey.marks[run.block].naming.score)]);
            out.put([clamp((place.names[0] + inline.unwrap_or(0)) / 2)]);
            out.put([place.names[1], place.names[2], place.names[3]].map(clamp));
            out.put(std::array::from_fn::<_, 12, _>(|bit| (place.within >> bit & 1) as i8));
            out.put([place.depth, place.alike[0], place.summary[8]]);
            out.put(place.series);
            out.put([share(before.text, all.text), share(before.prose, all.prose)]);
            out.put([distance(heading_row as u32, row as u32)]);
            out.put([distance(totals[heading_row].prose, before.prose)]);
            let shared = &places[place.with_heading];
            out.put([shared.summary[1], shared.summary[2], place.depth - shared.depth]);
            out.put([section.0, size((row - section.1) as u32)]);
            for neighbour in [row.wrapping_sub(1), row + 1] {
                out.put(briefs.get(neighbour).copied().unwrap_or([-1; 4]));
            }
            for rows in [row.saturating_sub(6)..row, row + 1..count.min(row + 7)] {
                let near = between(totals, &rows);
                out.put([size(near.prose), share(near.linked, near.text), near.mean_wording()]);
            }
            let mut group = place;
            for _ in 0..4 {
                group = &places[group.group];
                out.put(group.summary);
            }
            out.put(page);
            out.put(landmarks);
            out.put(hints.kinds);
            out.put(hints.address);
        }
        features
    }

    fn place(&mut self, survey: &Survey) {
        let (blocks, marks) = (&survey.outline.blocks, &survey.marks);
        let mut rows_before = vec![0; survey.outline.runs.len() + 1];
        survey.open.iter().for_each(|&run| rows_before[run + 1] = 1);
        (1..rows_before.len()).for_each(|run| rows_before[run] += rows_before[run - 1]);
        let rows_of =
            |at: usize| rows_before[blocks[at].runs.start]..rows_before[blocks[at].runs.end];
        let open_blocks = || (1..blocks.len()).filter(|&position| !marks[position].is_frame);
        let family = |at: usize| mix(marks[at].naming.signature, blocks[at].parent as u32);
        let mut siblings = Tally::<[u32; 2]>::with_room(blocks.len() / 2);
        open_blocks().for_each(|position| siblings.at(family(position))[0] += 1);

        self.places = vec![Place::default(); blocks.len()];
        self.places[0].rows = rows_of(0);
        self.places[0].summary = self.summary(&self.places[0], Tag::Body, 0);
        for position in open_blocks() {
            let (block, mark, rows) = (&blocks[position], marks[position], rows_of(position));
            let (above, score) = (&self.places[block.parent], mark.naming.score);
            let is_wrapped = rows == above.rows;
            let [count, rank] = siblings.at(family(position));
            let alike = if is_wrapped { above.alike } else { [size(*count), size(*rank)] };
            *rank += 1;
            let is_series = !is_wrapped && rows.len() > 1 && alike[0] >= above.series[0].max(5);
            let [sum, near, lowest, highest] = above.names;
            let mut place = Place {
                group: if is_wrapped { above.group } else { block.parent },
                path: mix(above.path, mark.naming.signature),
                names: [sum + score, near * 2 / 3 + score, lowest.min(score), highest.max(score)],
                within: above.within
                    | ancestry(block.tag, mark.naming.role)
                    | u16::from(mark.is_clutter) << 11,
                depth: above.depth.saturating_add(i8::from(!is_wrapped)),
                alike,
                series: match is_series {
                    true => [alike[0], size(block.amount.text), alike[1]],
                    false => above.series,
                },
                with_heading: match survey.holds_heading(position) {
                    true => position,
                    false => above.with_heading,
                },
                summary: [0; 14],
                rows,
            };
            place.summary = self.summary(&place, block.tag, score);
            self.places[position] = place;
        }
    }

    fn summary(&self, place: &Place, tag: Tag, score: i32) -> [i8; 14] {
        let (own, rows) = (between(&self.totals, &place.rows), place.rows.len() as u32);
        let all = self.totals[self.table.rows];
        [
            size(own.text),
            share(own.prose, all.prose),
            share(own.linked, own.text),
            share(own.prose, own.text),
            size(own.text / rows.max(1)),
            share(own.headings, rows),
            share(own.repeated, own.text),
            own.mean_wording(),
            clamp(place.names[0] - self.places[place.group].names[0]),
            clamp(score),
            place.alike[0],
            kind(tag),
            share(own.text, all.text),
            size(rows),
        ]
    }
}

impl Totals {
    fn mean_wording(&self) -> i8 {
        clamp(self.wording / self.text.max(1) as i32)
    }
}

fn totals(survey: &Survey, wordings: &[(Wording, u32)]) -> Vec<Totals> {
    let mut sum = Totals::default();
    let add = |(&run, &(wording, earlier)): (&usize, &(Wording, u32))| {
        let Run { amount, block, .. } = survey.outline.runs[run];
        sum.text += amount.text;
        sum.linked += amount.linked;
        sum.prose += amount.prose;
        sum.headings += u32::from(survey.outline.blocks[block].tag.heading_level().is_some());
        sum.prices += u32::from(wording.has_price);
        sum.repeated += if earlier > 0 { amount.text } else { 0 };
        let weighted = i32::from(wording.score).wrapping_mul(amount.text as i32);
        sum.wording = sum.wording.wrapping_add(weighted);
        sum
    };
    [Totals::default()].into_iter().chain(survey.open.iter().zip(wordings).map(add)).collect()
}

#[inline]
fn between(totals: &[Totals], rows: &Range<usize>) -> Totals {
    let (from, to) = (totals[rows.start], totals[rows.end]);
    Totals {
        text: to.text - from.text,
        linked: to.linked - from.linked,
        prose: to.prose - from.prose,
        headings: to.headings - from.headings,
        prices: to.prices - from.prices,
        repeated: to.repeated - from.repeated,
        wording: to.wording.wrapping_sub(from.wording),
    }
}

/// Orders tags so that those alike lie together.
fn kind(tag: Tag) -> i8 {
    use Tag::*;
    match tag {
        Button => 0,
        Aside | Footer | Form | Header | Nav => 1,
        Figure | Figcaption => 2,
        Other => 3,
        Section => 5,
        Main | Article => 6,
        Ul | Ol | Dl => 7,
        Li | Dt | Dd => 8,
        Table | Tbody | Thead | Tr | Td | Th => 9,
        Pre | Blockquote => 10,
        P => 11,
        H4 | H5 | H6 | Summary => 12,
        H3 => 13,
        H2 => 14,
        H1 => 15,
        _ => 4,
    }
}

fn ancestry(tag: Tag, role: Role) -> u16 {
    let of_tag = match tag {
        Tag::Main => 1,
        Tag::Article => 1 << 1,
        Tag::Header => 1 << 2,
        Tag::Aside => 1 << 3,
        Tag::Form => 1 << 4,
        Tag::Li => 1 << 5,
        Tag::Table => 1 << 6,
        Tag::Figure => 1 << 7,
        Tag::Blockquote => 1 << 8,
        _ => 0,
    };
    of_tag | u16::from(role == Role::Body) << 9 | u16::from(role == Role::Comments) << 10
}
