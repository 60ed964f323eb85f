//! What attribute values were found to say. A page repeats few of them many times, and so do
//! the other pages of its site.

use std::cell::Cell;

use crate::{Document, scan};

const SLOTS: usize = 1024;

thread_local! {
    static KNOWN: [Cell<(u64, u64)>; SLOTS] = const { [const { Cell::new((0, 0)) }; SLOTS] };
}

/// Tells one `read` from another.
#[derive(Clone, Copy)]
pub enum Reading {
    Button,
    Classes,
    Style,
    Mentions,
}

#[inline(always)]
pub fn recall(kind: Reading, document: &Document, value: &str, read: impl Fn(&str) -> u64) -> u64 {
    let hash = hash(kind as u8, document.with_slack(value), value.len());
    let at = (hash >> 32) as usize % SLOTS;
    let (known, found) = KNOWN.with(|known| known[at].get());
    if known == hash {
        return found;
    }
    let found = read(value);
    KNOWN.with(|known| known[at].set((hash, found)));
    found
}

/// Takes sixteen bytes a step, so that most values need one or two.
#[inline(always)]
fn hash(kind: u8, bytes: &[u8], length: usize) -> u64 {
    let stir = |hash: u64, more: u64| {
        let product = (hash ^ more).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        product ^ product >> 29
    };
    let step = |hash, at| {
        let eight = |at| scan::read(bytes, at, u64::from_le_bytes);
        stir(stir(hash, eight(at)), eight(at + 8))
    };
    let seed = stir(u64::from(kind) + 1, (length as u64) << 8);
    let Some(last) = length.checked_sub(16) else {
        let low = stir(seed, scan::number(bytes, 0, length.min(8)));
        return stir(low, scan::number(bytes, 8, length.saturating_sub(8)));
    };
    step((0..last).step_by(16).fold(seed, step), last)
}
