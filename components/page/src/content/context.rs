//! Describes each open run again, by how the network scored it and everything around it.
//!
//! Any change here means training again.

use std::ops::Range;

use super::Model;
use super::features::Features;
use super::model::Round;
use super::survey::Survey;
use super::table::{COLUMNS, OWN_COLUMNS, size};

/// Runs both rounds of the model. Gives the chance that each open run is content.
pub fn chances(features: &mut Features, survey: &Survey, model: &Model) -> Vec<f32> {
    add(features, survey, &model.chances(Round::Network, &features.table));
    model.chances(Round::Trees, &features.table)
}

pub fn add(features: &mut Features, survey: &Survey, chances: &[f32]) {
    let Features { table, places, totals, wordings, kinships } = features;
    let (outline, count) = (survey.outline, chances.len());
    let block = |row: usize| outline.runs[survey.open[row]].block;
    let length = |rows: &Range<usize>| (totals[rows.end].text - totals[rows.start].text) as f32;

    // The letters of content that are expected before each row, in each set, in prose and in links.
    let mut expected = vec![0.0; count + 1];
    let (mut in_sets, mut prose, mut linked) = (vec![0.0; kinships.sets.len()], 0.0, 0.0);
    for (row, chance) in chances.iter().enumerate() {
        let letters = length(&(row..row + 1));
        expected[row + 1] = expected[row] + chance * letters;
        kinships.of_row[row].iter().for_each(|&set| in_sets[set as usize] += chance * letters);
        prose += chance * survey.run(row).amount.prose as f32;
        linked += chance * survey.run(row).amount.linked as f32;
    }
    let all = expected[count];
    let content = |rows: &Range<usize>| expected[rows.end] - expected[rows.start];
    let mean = |rows: &Range<usize>| part(content(rows), length(rows));
    let fit = |rows: &Range<usize>| content(rows) / (length(rows) + all + 1.0);
    let fits = places.iter().map(|place| (fit(&place.rows), &place.rows));
    let best = fits.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0..0, |best| best.1.clone());
    let page = [size(all as u32), mean(&best), part(content(&best), all), mean(&(0..count))];
    let sets = in_sets.iter().zip(&kinships.sets);
    let sets: Vec<_> =
        sets.map(|(&found, set)| [part(found, set.amount.text as f32), part(found, all)]).collect();

    let scores: Vec<_> = chances.iter().map(|&chance| part(chance, 1.0)).collect();
    let level = |row: usize| outline.blocks[block(row)].tag.heading_level();
    let (mut section, mut chapter, mut gap) = (0..0, 0..0, 0..0);
    for row in 0..count {
        advance(&mut section, row..count, |next| level(next).is_some());
        advance(&mut chapter, row..count, |next| matches!(level(next), Some(1 | 2)));
        advance(&mut gap, row..count, |next| chances[next] > 0.7);
        let mut out = table.row(row, OWN_COLUMNS);
        let score = |step| scores.get(row.wrapping_add_signed(step)).copied().unwrap_or(-1);
        out.put([0, -1, 1, -2, 2].map(score));
        for reach in [4, 16] {
            out.put([mean(&(row.saturating_sub(reach)..row))]);
            out.put([mean(&(row + 1..count.min(row + 1 + reach)))]);
        }
        let mut group = &places[block(row)];
        kinships.of_row[row].iter().for_each(|&set| out.put(sets[set as usize]));
        let item = group.item.map(|item| &places[item]);
        out.put(item.map_or([-1; 2], |item| [mean(&item.rows), mean(&places[item.group].rows)]));
        let since_copy = wordings[row].since_copy as usize;
        out.put([if since_copy > 0 { scores[row - since_copy] } else { -1 }]);
        for _ in 0..5 {
            group = &places[group.group];
            out.put([mean(&group.rows), part(content(&group.rows), all)]);
        }
        let parent = &places[places[block(row)].group].rows;
        out.put([mean(&(parent.start.min(row)..row)), mean(&(row + 1..parent.end.max(row + 1)))]);
        out.put([scores[section.start], mean(&section), size(length(&section) as u32)]);
        out.put([scores[chapter.start], mean(&chapter), part(content(&chapter), all)]);
        out.put([size((row - gap.start) as u32), size((gap.end - row) as u32)]);
        out.put([part(expected[row], all), part(all - expected[row + 1], all)]);
        out.put([i8::from(row >= best.start) + i8::from(row >= best.end)]);
        out.put([i8::from(best.contains(&row))]);
        out.put(page);
        out.put([part(prose, all), part(linked, all)]);
        debug_assert!(out.is_at(COLUMNS));
    }
}

/// Once the rows that are left begin after a stretch, moves it on to reach the next that `ends` one.
#[inline]
fn advance(stretch: &mut Range<usize>, left: Range<usize>, ends: impl Fn(usize) -> bool) {
    if left.start == stretch.end {
        *stretch =
            left.start..(left.start + 1..left.end).find(|&row| ends(row)).unwrap_or(left.end);
    }
}

/// From 0 for none to 100 for all.
#[inline]
fn part(part: f32, whole: f32) -> i8 {
    (100.0 * part / if whole > 1.0 { whole } else { 1.0 }) as i8
}
