//! Features as signed bytes, in columns, so that one SIMD instruction compares sixteen runs.

pub const LANES: usize = 64;
/// The columns that `features` fills. Those of `context` follow.
pub const OWN_COLUMNS: usize = 130;
pub const COLUMNS: usize = OWN_COLUMNS + 48;

/// Every feature of [`LANES`] runs.
pub type Sheet = [[i8; LANES]; COLUMNS];

pub struct Table {
    pub sheets: Vec<Sheet>,
    pub rows: usize,
}

impl Table {
    pub fn new(rows: usize) -> Self {
        Self { sheets: vec![[[0; LANES]; COLUMNS]; rows.div_ceil(LANES)], rows }
    }

    /// Writes a row from the column `first` on.
    #[inline]
    pub fn row(&mut self, row: usize, first: usize) -> Cursor<'_> {
        Cursor { sheet: &mut self.sheets[row / LANES], lane: row % LANES, column: first }
    }
}

pub struct Cursor<'a> {
    sheet: &'a mut Sheet,
    lane: usize,
    column: usize,
}

impl Cursor<'_> {
    pub fn is_at(&self, column: usize) -> bool {
        self.column == column
    }

    #[inline(always)]
    pub fn put<const N: usize>(&mut self, values: [i8; N]) {
        for (column, value) in self.sheet[self.column..][..N].iter_mut().zip(values) {
            column[self.lane] = value;
        }
        self.column += N;
    }
}

/// A logarithm, with four steps to each doubling.
#[inline]
pub fn size(count: u32) -> i8 {
    (((count as f32 + 1.0).to_bits() >> 21) - (127 << 2)).min(127) as i8
}

/// How far `to` lies after `from`, as a signed [`size`].
#[inline]
pub fn distance(from: u32, to: u32) -> i8 {
    size(from.abs_diff(to)) * if to < from { -1 } else { 1 }
}

/// From 0 for none to 64 for all.
#[inline]
pub fn share(part: u32, whole: u32) -> i8 {
    (64 * u64::from(part) / u64::from(whole.max(1))).min(127) as i8
}

#[inline]
pub fn clamp(value: i32) -> i8 {
    value.clamp(-127, 127) as i8
}
