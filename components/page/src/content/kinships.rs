//! Sorts runs into sets that are marked up alike, since those are mostly kept or dropped together.
//!
//! Each run is in three sets: by its `path`, its `kin` and its `shape`. Any change here means
//! training again.

use super::groups::Place;
use super::hashing::{Tally, mix};
use super::outline::Amount;
use super::table::{Cursor, clamp, share, size};

#[derive(Clone, Copy, Default)]
pub struct Set {
    pub runs: u32,
    pub amount: Amount,
    /// The sum of its runs' scores for their words.
    wording: i32,
}

pub struct Kinships {
    pub sets: Vec<Set>,
    /// For each row, the positions of its sets.
    pub of_row: Vec<[u32; 3]>,
    positions: Tally<Option<u32>>,
}

impl Kinships {
    pub fn with_room(rows: usize) -> Self {
        let positions = Tally::with_room(2 * rows);
        Self { sets: Vec::with_capacity(rows), of_row: Vec::with_capacity(rows), positions }
    }

    /// Adds the next row.
    pub fn add(&mut self, place: &Place, amount: Amount, wording: i8) {
        let positions = [place.path, mix(place.kin, 1), place.shape].map(|key| {
            let position = *self.positions.at(key).get_or_insert_with(|| {
                self.sets.push(Set::default());
                self.sets.len() as u32 - 1
            });
            let set = &mut self.sets[position as usize];
            set.runs += 1;
            set.amount += amount;
            set.wording += i32::from(wording);
            position
        });
        self.of_row.push(positions);
    }

    #[inline(always)]
    pub fn describe(&self, row: usize, page_text: u32, out: &mut Cursor) {
        for position in self.of_row[row] {
            let Set { runs, amount, wording } = self.sets[position as usize];
            out.put([size(runs), size(amount.text / runs), share(amount.text, page_text)]);
            out.put([share(amount.linked, amount.text), clamp(wording / runs as i32)]);
        }
    }
}
