//! Hashes that the model's tables are indexed by. Changing one means training again.

/// The entries in each of the model's tables of weights.
pub const BUCKETS: usize = 1 << 15;

#[inline]
pub fn mix(hash: u32, more: u32) -> u32 {
    let product = (hash ^ more).wrapping_mul(0x9E37_79B1);
    product ^ product >> 15
}

#[inline]
pub fn of_number(number: u64) -> u32 {
    ((number ^ number >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
}

/// Takes eight bytes at a time, and ignores the case of ASCII letters.
#[inline]
pub const fn of_bytes(seed: u32, bytes: &[u8]) -> u32 {
    of_start(seed, bytes, bytes.len())
}

/// The hash of the first `length` bytes. It is quicker if eight more follow.
#[inline(always)]
pub const fn of_start(seed: u32, mut bytes: &[u8], mut length: usize) -> u32 {
    const fn step(hash: u64, chunk: u64) -> u64 {
        (hash.rotate_left(23) ^ (chunk | 0x2020_2020_2020_2020)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }
    let mut hash = seed as u64;
    while let Some((&chunk, later)) = bytes.split_first_chunk() {
        if length < 8 {
            return (step(hash, u64::from_be_bytes(chunk) >> 8 >> (56 - 8 * length)) >> 32) as u32;
        }
        (hash, bytes, length) = (step(hash, u64::from_le_bytes(chunk)), later, length - 8);
    }
    let (mut rest, mut at) = (0, 0);
    while at < length {
        (rest, at) = (rest << 8 | bytes[at] as u64, at + 1);
    }
    (step(hash, rest) >> 32) as u32
}

pub fn bucket(hash: u32) -> usize {
    hash as usize % BUCKETS
}

/// A map from hashes to values, in which a few keys share a value rather than slow it down.
pub struct Tally<T>(Vec<(u32, T)>);

impl<T: Clone + Default> Tally<T> {
    pub fn with_room(keys: usize) -> Self {
        Self(vec![(0, T::default()); (2 * keys + 1).next_power_of_two()])
    }

    #[inline]
    pub fn at(&mut self, key: u32) -> &mut T {
        let (mask, key) = (self.0.len() - 1, key | 1 << 31);
        let mut slots = (0..8).map(|step| (key as usize).wrapping_add(step) & mask);
        let slot = slots.find(|&slot| self.0[slot].0 == key || self.0[slot].0 == 0);
        let entry = &mut self.0[slot.unwrap_or(key as usize & mask)];
        entry.0 = key;
        &mut entry.1
    }
}
