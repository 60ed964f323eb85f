//! Where each block stands among its ancestors and siblings, and what lies in it.
//!
//! A group is an ancestor that holds more runs than the one before it, so wrappers do not count.
//! Any change here means training again.

use std::ops::Range;

use sitesheaf_html::Tag;

use super::hashing::{Tally, mix};
use super::outline::Run;
use super::roles::Role;
use super::survey::Survey;
use super::table::{clamp, share, size};
use super::wording::Wording;

/// Running totals over the open runs, so that any stretch of them is one subtraction.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub text: u32,
    pub linked: u32,
    pub prose: u32,
    pub headings: u32,
    pub pictures: u32,
    pub prices: u32,
    pub repeated: u32,
    wording: i32,
    naming: i32,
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
    /// Equal for blocks that are marked up alike as far up as `named`, wherever they stand.
    pub kin: u32,
    /// Equal for blocks whose ancestors have the same tags.
    pub shape: u32,
    /// The nearest of it and its ancestors that has a class.
    pub named: usize,
    /// The scores of its and its ancestors' names: summed, summed with the nearest counting most,
    /// the lowest and the highest.
    pub names: [i32; 4],
    /// A bit for each sort of ancestor.
    pub within: u16,
    pub depth: i8,
    /// How many siblings are like it or its wrapper, and how many of those come before it.
    pub alike: [i8; 2],
    /// The most that `alike` counts for any ancestor, and that ancestor's size and rank.
    pub series: [i8; 3],
    /// The nearest of it and its ancestors that has several rows and two or more siblings like it.
    pub item: Option<usize>,
    /// The nearest ancestor that holds the main heading.
    pub with_heading: usize,
    /// Its features as a group.
    pub summary: [i8; 13],
}

/// One for each block. Those of the frame are blank.
pub fn places(survey: &Survey, totals: &[Totals]) -> Vec<Place> {
    let (blocks, marks) = (&survey.outline.blocks, &survey.marks);
    let mut rows_before = vec![0; survey.outline.runs.len() + 1];
    survey.open.iter().for_each(|&run| rows_before[run + 1] = 1);
    (1..rows_before.len()).for_each(|run| rows_before[run] += rows_before[run - 1]);
    let rows_of = |at: usize| rows_before[blocks[at].runs.start]..rows_before[blocks[at].runs.end];
    let open_blocks = || (1..blocks.len()).filter(|&position| !marks[position].is_frame);
    let family = |at: usize| mix(marks[at].naming.family, blocks[at].parent as u32);
    let mut siblings = Tally::<[u32; 2]>::with_room(blocks.len() / 2);
    open_blocks().for_each(|position| siblings.at(family(position))[0] += 1);

    let mut places = vec![Place::default(); blocks.len()];
    places[0].rows = rows_of(0);
    places[0].summary = summary(totals, &places, &places[0], 0);
    for position in open_blocks() {
        let (block, mark, rows) = (&blocks[position], marks[position], rows_of(position));
        let (above, score) = (&places[block.parent], mark.naming.score);
        let is_wrapped = rows == above.rows;
        let [count, rank] = siblings.at(family(position));
        let alike = if is_wrapped { above.alike } else { [size(*count), size(*rank)] };
        *rank += 1;
        let is_series = !is_wrapped && rows.len() > 1 && alike[0] >= above.series[0].max(5);
        let [_, near, lowest, highest] = above.names;
        let mut place = Place {
            group: if is_wrapped { above.group } else { block.parent },
            path: mix(above.path, mark.naming.family),
            kin: mix(if mark.naming.is_named { 1 } else { above.kin }, mark.naming.signature),
            shape: mix(!above.shape, block.tag as u32),
            named: if mark.naming.is_named { position } else { above.named },
            names: [mark.lineage, near * 2 / 3 + score, lowest.min(score), highest.max(score)],
            within: above.within
                | ancestry(block.tag, mark.naming.role)
                | u16::from(mark.is_clutter) << 8,
            depth: above.depth.saturating_add(i8::from(!is_wrapped)),
            alike,
            item: if !is_wrapped && rows.len() > 1 && alike[0] >= size(3) {
                Some(position)
            } else {
                above.item
            },
            series: match is_series {
                true => [alike[0], size(block.amount.text), alike[1]],
                false => above.series,
            },
            with_heading: match survey.holds_heading(position) {
                true => position,
                false => above.with_heading,
            },
            summary: [0; 13],
            rows,
        };
        // Only the innermost of a chain of wrappers is ever asked.
        if blocks.get(position + 1).is_none_or(|inner| inner.runs != block.runs) {
            place.summary = summary(totals, &places, &place, score);
        }
        places[position] = place;
    }
    places
}

fn summary(totals: &[Totals], places: &[Place], place: &Place, score: i32) -> [i8; 13] {
    let (own, rows) = (between(totals, &place.rows), place.rows.len() as u32);
    let all = totals[totals.len() - 1];
    [
        size(own.text),
        share(own.prose, all.prose),
        share(own.linked, own.text),
        share(own.prose, own.text),
        size(own.text / rows.max(1)),
        share(own.headings, rows),
        share(own.repeated, own.text),
        own.mean_wording(),
        clamp(own.mean_naming() - all.mean_naming()),
        clamp(place.names[0] - places[place.group].names[0]),
        clamp(score),
        size(rows),
        share(own.pictures, rows),
    ]
}

impl Totals {
    pub fn mean_naming(&self) -> i32 {
        self.naming / self.text.max(1) as i32
    }

    pub fn mean_wording(&self) -> i8 {
        clamp(self.wording / self.text.max(1) as i32)
    }
}

pub fn totals(survey: &Survey, wordings: &[Wording]) -> Vec<Totals> {
    let mut sum = Totals::default();
    let mut pictures = survey.outline.pictures.iter().peekable();
    let add = |(&run, wording): (&usize, &Wording)| {
        let Run { amount, block, .. } = survey.outline.runs[run];
        sum.text += amount.text;
        sum.linked += amount.linked;
        sum.prose += amount.prose;
        sum.headings += u32::from(survey.outline.blocks[block].tag.heading_level().is_some());
        while pictures.next_if(|picture| picture.1 <= run).is_some() {
            sum.pictures += 1;
        }
        sum.prices += u32::from(wording.has_price);
        sum.repeated += if wording.since_copy > 0 { amount.text } else { 0 };
        let weighted = i32::from(wording.score).wrapping_mul(amount.text as i32);
        sum.wording = sum.wording.wrapping_add(weighted);
        let weighted = (survey.marks[block].lineage / 2).wrapping_mul(amount.text as i32);
        sum.naming = sum.naming.wrapping_add(weighted);
        sum
    };
    [Totals::default()].into_iter().chain(survey.open.iter().zip(wordings).map(add)).collect()
}

#[inline]
pub fn between(totals: &[Totals], rows: &Range<usize>) -> Totals {
    let (from, to) = (totals[rows.start], totals[rows.end]);
    Totals {
        text: to.text - from.text,
        linked: to.linked - from.linked,
        prose: to.prose - from.prose,
        headings: to.headings - from.headings,
        pictures: to.pictures - from.pictures,
        prices: to.prices - from.prices,
        repeated: to.repeated - from.repeated,
        wording: to.wording.wrapping_sub(from.wording),
        naming: to.naming.wrapping_sub(from.naming),
    }
}

/// Orders tags so that those alike lie together.
pub fn kind(tag: Tag) -> i8 {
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
        Tag::Aside => 1 << 2,
        Tag::Li => 1 << 3,
        Tag::Table => 1 << 4,
        Tag::Figure => 1 << 5,
        _ => 0,
    };
    of_tag | u16::from(role == Role::Body) << 6 | u16::from(role == Role::Comments) << 7
}
