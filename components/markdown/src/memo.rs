//! What long attribute values were found to say. A page repeats few of them many times, and so do
//! the other pages of its site.

use std::cell::Cell;

use xxhash_rust::xxh64::xxh64;

const SLOTS: usize = 2048;
/// Shorter values are read as quickly as they are looked up.
const SHORTEST: usize = 12;

thread_local! {
    static KNOWN: [Cell<(u64, u32)>; SLOTS] = const { [const { Cell::new((0, 0)) }; SLOTS] };
}

/// `kind` tells one `read` from another.
#[inline]
pub fn recall(kind: u8, value: &str, read: impl Fn(&str) -> u32) -> u32 {
    if value.len() < SHORTEST {
        return read(value);
    }
    let hash = xxh64(value.as_bytes(), kind.into());
    KNOWN.with(|known| {
        let slot = &known[hash as usize % SLOTS];
        if slot.get().0 != hash {
            slot.set((hash, read(value)));
        }
        slot.get().1
    })
}
