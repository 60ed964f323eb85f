//! Describes each open run again, by how the last round scored it and everything around it.
//!
//! Any change here means training again.

use std::ops::Range;

use super::Model;
use super::features::Features;
use super::hashing::Tally;
use super::survey::Survey;
use super::table::{OWN_COLUMNS, size};

/// Runs every round of the model. Gives the chance that each open run is content.
pub fn chances(features: &mut Features, survey: &Survey, model: &Model) -> Vec<f32> {
    let mut chances = model.chances(0, &features.table);
    for round in 1..model.rounds() {
        add(features, survey, &chances);
        chances = model.chances(round, &features.table);
    }
    chances
}

pub fn add(features: &mut Features, survey: &Survey, chances: &[f32]) {
    let Features { table, places, totals } = features;
    let (outline, count) = (survey.outline, chances.len());
    let block = |row: usize| outline.runs[survey.open[row]].block;
    let length = |rows: &Range<usize>| (totals[rows.end].text - totals[rows.start].text) as f32;

    // The letters of content that are expected before each row, and on each path.
    let mut expected = vec![0.0; count + 1];
    let mut paths = Tally::<[f32; 3]>::with_room(count);
    for (row, chance) in chances.iter().enumerate() {
        let letters = length(&(row..row + 1));
        expected[row + 1] = expected[row] + chance * letters;
        let [content, text, runs] = paths.at(places[block(row)].path);
        (*content, *text, *runs) = (*content + chance * letters, *text + letters, *runs + 1.0);
    }
    let all = expected[count];
    let content = |rows: &Range<usize>| expected[rows.end] - expected[rows.start];
    let mean = |rows: &Range<usize>| part(content(rows), length(rows));
    let fit = |rows: &Range<usize>| content(rows) / (length(rows) + all + 1.0);
    let fits = places.iter().map(|place| (fit(&place.rows), &place.rows));
    let best = fits.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0..0, |best| best.1.clone());
    let page = [size(all as u32), mean(&best), part(content(&best), all), mean(&(0..count))];

    let scores: Vec<_> = chances.iter().map(|&chance| part(chance, 1.0)).collect();
    let is_heading = |row: usize| outline.blocks[block(row)].tag.heading_level().is_some();
    let is_sure = |row: usize| chances[row] > 0.7;
    let (mut section, mut gap) = (0..0, 0..0);
    for row in 0..count {
        if row == section.end {
            section = row..(row + 1..count).find(|&next| is_heading(next)).unwrap_or(count);
        }
        if row == gap.end {
            gap = row..(row + 1..count).find(|&next| is_sure(next)).unwrap_or(count);
        }
        let mut out = table.row(row, OWN_COLUMNS);
        let score = |step| scores.get(row.wrapping_add_signed(step)).copied().unwrap_or(-1);
        out.put([0, -1, 1, -2, 2].map(score));
        for reach in [4, 16] {
            out.put([mean(&(row.saturating_sub(reach)..row))]);
            out.put([mean(&(row + 1..count.min(row + 1 + reach)))]);
        }
        let mut group = &places[block(row)];
        let [on_path, text, runs] = *paths.at(group.path);
        out.put([part(on_path, text), part(on_path, all), size(runs as u32)]);
        for _ in 0..5 {
            group = &places[group.group];
            out.put([mean(&group.rows), part(content(&group.rows), all)]);
        }
        let parent = &places[places[block(row)].group].rows;
        out.put([mean(&(parent.start.min(row)..row)), mean(&(row + 1..parent.end.max(row + 1)))]);
        out.put([scores[section.start], mean(&section), size(length(&section) as u32)]);
        out.put([size((row - gap.start) as u32), size((gap.end - row) as u32)]);
        out.put([part(expected[row], all), part(all - expected[row + 1], all)]);
        out.put([i8::from(row >= best.start) + i8::from(row >= best.end)]);
        out.put([i8::from(best.contains(&row))]);
        out.put(page);
    }
}

/// From 0 for none to 100 for all.
#[inline]
fn part(part: f32, whole: f32) -> i8 {
    (100.0 * part / whole.max(1.0)) as i8
}
