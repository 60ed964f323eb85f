//! The learnt part: two tables of hashed weights, and rounds of boosted trees.
//!
//! `training/model.py` writes the file, which is read in place: [`BUCKETS`] weights for names, as
//! many for words, and then records of four bytes. A tree is one record (its first leaf, its number
//! of splits, its round, 0), and one more for each split (column, threshold, from, to). A leaf is
//! known by its value, and a split moves the runs above its threshold from one leaf to another.

use super::hashing::BUCKETS;
use super::table::{COLUMNS, LANES, Sheet, Table};

/// The leaves' values add up to log-odds in these parts.
const STEPS_TO_A_LOGIT: f32 = 256.0;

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

    /// Each tree's round, first leaf and splits.
    fn trees(&self) -> impl Iterator<Item = (u8, i8, &'a [[u8; 4]])> {
        let mut records = self.records;
        std::iter::from_fn(move || {
            let (&[leaf, count, round, _], rest) = records.split_first()?;
            let splits;
            (splits, records) = rest.split_at_checked(count.into())?;
            Some((round, leaf as i8, splits))
        })
    }

    pub(super) fn rounds(&self) -> u8 {
        self.trees().last().map_or(0, |(round, ..)| round + 1)
    }

    /// The chance that each row is content.
    pub(super) fn chances(&self, round: u8, table: &Table) -> Vec<f32> {
        let sums = table.sheets.iter().flat_map(|sheet| self.sums(round, sheet));
        sums.take(table.rows).map(|sum| logistic(f32::from(sum) / STEPS_TO_A_LOGIT)).collect()
    }

    fn sums(&self, round: u8, sheet: &Sheet) -> [i16; LANES] {
        let mut sums = [0i16; LANES];
        for (_, first, splits) in self.trees().filter(|tree| tree.0 == round) {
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
        sums
    }
}

/// Needs no `exp`, which is slow and differs between platforms.
fn logistic(logit: f32) -> f32 {
    let odds = (0..6).fold(1.0 + logit.clamp(-16.0, 16.0) / 64.0, |power, _| power * power);
    odds / (1.0 + odds)
}
