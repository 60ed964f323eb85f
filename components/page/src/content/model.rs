//! The learnt part: two tables of hashed weights, a small network, and boosted trees.
//!
//! `training/model.py` writes the file, which is read in place: [`BUCKETS`] weights for names, as
//! many for words, and then records of four bytes. Each unit has a head (a value, its number of
//! further records, 0 for a neuron or 1 for a tree, 0).
//!
//! A tree's value is its first leaf, and it has a record for each split (column, threshold, from,
//! to). A leaf is known by its value, and a split moves the runs above its threshold from one leaf
//! to another. A neuron's value is its weight. Its records (column, 0, two bytes of a number) give
//! first its bias, and then its slope on each of its inputs.

use super::hashing::BUCKETS;
use super::table::{COLUMNS, LANES, Sheet, Table};

/// The leaves' values add up to log-odds in these parts.
const STEPS_TO_A_LOGIT: f32 = 256.0;

/// The network reads each run's own features. The trees also read the network's scores.
#[derive(Clone, Copy)]
pub enum Round {
    Network,
    Trees,
}

#[derive(Clone, Copy)]
pub struct Model<'a> {
    names: &'a [u8; BUCKETS],
    words: &'a [u8; BUCKETS],
    records: &'a [[u8; 4]],
}

impl<'a> Model<'a> {
    pub const BUILT_IN: Model<'static> = Model::read(include_bytes!("model.bin")).unwrap();

    pub const fn read(file: &'a [u8]) -> Option<Self> {
        let Some((names, rest)) = file.split_first_chunk() else { return None };
        let Some((words, rest)) = rest.split_first_chunk() else { return None };
        Some(Self { names, words, records: rest.as_chunks().0 })
    }

    pub(super) fn name_weight(&self, bucket: usize) -> i32 {
        (self.names[bucket] as i8).into()
    }

    pub(super) fn word_weight(&self, bucket: usize) -> i32 {
        (self.words[bucket] as i8).into()
    }

    /// Each unit's head, and its other records.
    fn units(&self) -> impl Iterator<Item = ([u8; 4], &'a [[u8; 4]])> {
        let mut records = self.records;
        std::iter::from_fn(move || {
            let (&head, rest) = records.split_first()?;
            let own;
            (own, records) = rest.split_at_checked(head[1].into())?;
            Some((head, own))
        })
    }

    /// The chance that each row is content.
    pub(super) fn chances(&self, round: Round, table: &Table) -> Vec<f32> {
        let sums = table.sheets.iter().flat_map(|sheet| self.sums(round, sheet));
        sums.take(table.rows).map(|sum| logistic(f32::from(sum) / STEPS_TO_A_LOGIT)).collect()
    }

    fn sums(&self, round: Round, sheet: &Sheet) -> [i16; LANES] {
        let mut sums = [0i16; LANES];
        for ([value, ..], records) in self.units().filter(|(head, _)| head[2] == round as u8) {
            match round {
                Round::Trees => add_tree(value as i8, records, sheet, &mut sums),
                Round::Network => add_neuron(value as i8, records, sheet, &mut sums),
            }
        }
        sums
    }
}

fn add_tree(first: i8, splits: &[[u8; 4]], sheet: &Sheet, sums: &mut [i16; LANES]) {
    let mut leaves = [first; LANES];
    for &[column, threshold, from, to] in splits {
        let values = &sheet[usize::from(column).min(COLUMNS - 1)];
        for lane in 0..LANES {
            let moves = (values[lane] > threshold as i8) & (leaves[lane] == from as i8);
            leaves[lane] = if moves { to as i8 } else { leaves[lane] };
        }
    }
    for lane in 0..LANES {
        sums[lane] = sums[lane].saturating_add(leaves[lane].into());
    }
}

/// Activations have 1,024 steps to a unit and weights 64, so their product has 256 to a leaf's step.
fn add_neuron(weight: i8, records: &[[u8; 4]], sheet: &Sheet, sums: &mut [i16; LANES]) {
    let Some((&[.., low, high], inputs)) = records.split_first() else { return };
    let mut activations = [i16::from_le_bytes([low, high]); LANES];
    for &[column, _, low, high] in inputs {
        let values = &sheet[usize::from(column).min(COLUMNS - 1)];
        let slope = i16::from_le_bytes([low, high]);
        for lane in 0..LANES {
            let term = slope.wrapping_mul(values[lane].into());
            activations[lane] = activations[lane].saturating_add(term);
        }
    }
    for lane in 0..LANES {
        let term = (i32::from(activations[lane].max(0)) * i32::from(weight)) >> 8;
        sums[lane] = sums[lane].saturating_add(term as i16);
    }
}

/// Needs no `exp`, which is slow and differs between platforms.
fn logistic(logit: f32) -> f32 {
    let odds = (0..6).fold(1.0 + logit.clamp(-16.0, 16.0) / 64.0, |power, _| power * power);
    odds / (1.0 + odds)
}
