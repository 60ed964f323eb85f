//! Searches that usually end within a few bytes, where starting `memchr` costs more than it saves,
//! and a loop over single bytes ends in a branch that cannot be predicted.

use wide::bytemuck::cast;
use wide::i8x16;
pub use wide::u8x16;

/// Reads the `N` bytes from `at` on, with spaces for any past the end. Reading them in each branch
/// keeps the usual one out of memory.
#[inline(always)]
pub fn read<const N: usize, T>(bytes: &[u8], at: usize, read: impl Fn([u8; N]) -> T) -> T {
    #[cold]
    fn padded<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
        let (rest, mut chunk) = (bytes.get(at..).unwrap_or_default(), [b' '; N]);
        chunk[..rest.len()].copy_from_slice(rest);
        chunk
    }
    match bytes.get(at..).and_then(<[u8]>::first_chunk) {
        Some(&chunk) => read(chunk),
        None => read(padded(bytes, at)),
    }
}

/// The first `length` bytes from `at` on, as a little-endian number. `length` is at most eight.
#[inline(always)]
pub fn number(bytes: &[u8], at: usize, length: usize) -> u64 {
    read(bytes, at, u64::from_le_bytes) & !(u64::MAX << (4 * length) << (4 * length))
}

/// A bit for each of the 32 bytes from `at` on, set where the byte passes each test.
#[inline(always)]
pub fn masks<const N: usize>(
    bytes: &[u8],
    at: usize,
    tests: impl Fn(u8x16) -> [u8x16; N],
) -> [u32; N] {
    let [low, high] = read(bytes, at, cast::<[u8; 32], [u8x16; 2]>);
    let (low, high) = (tests(low), tests(high));
    let mut masks = [0; N];
    for test in 0..N {
        masks[test] = low[test].to_bitmask() | high[test].to_bitmask() << 16;
    }
    masks
}

/// Whether any of the first `length` bytes passes a test.
#[inline(always)]
pub fn any(bytes: &[u8], length: usize, test: impl Fn(u8x16) -> u8x16) -> bool {
    let own = &bytes[..length];
    let Some(&last) = own.last_chunk() else {
        return test(read(bytes, 0, u8x16::from)).to_bitmask() & first(length) != 0;
    };
    let chunks = own.as_chunks().0.iter();
    chunks.fold(test(u8x16::from(last)), |any, &chunk| any | test(u8x16::from(chunk))).to_bitmask()
        != 0
}

/// The lowest `length` bits, or all of them.
#[inline(always)]
pub fn first(length: usize) -> u32 {
    ((1u64 << length.min(32)) - 1) as u32
}

#[inline(always)]
pub fn is(chunk: u8x16, byte: u8) -> u8x16 {
    chunk.simd_eq(u8x16::splat(byte))
}

/// The range holds at most 127 values.
#[inline(always)]
pub fn within(chunk: u8x16, lowest: u8, highest: u8) -> u8x16 {
    // Processors compare signed bytes in one step, so the range is moved to their top.
    let moved: i8x16 = cast(chunk + u8x16::splat(0x7f_u8.wrapping_sub(highest)));
    cast(moved.simd_gt(i8x16::splat(0x7e - (highest - lowest) as i8)))
}

/// Where the next sixteen bytes first stop being lower-case letters, digits or hyphens.
#[inline(always)]
pub(crate) fn past_plain_name(bytes: &[u8], at: usize) -> usize {
    let chunk = read(bytes, at, u8x16::from);
    let plain = within(chunk, b'a', b'z') | within(chunk, b'0', b'9') | is(chunk, b'-');
    at + plain.to_bitmask().trailing_ones() as usize
}

/// The first of either byte from `at` on.
#[inline(always)]
pub fn either(bytes: &[u8], mut at: usize, one: u8, other: u8) -> Option<usize> {
    let hits = |chunk: &[u8]| {
        let chunk = read(chunk, 0, u8x16::from);
        u64::from((is(chunk, one) | is(chunk, other)).to_bitmask())
    };
    while let Some(chunk) = bytes.get(at..at + 64) {
        let found = hits(chunk)
            | hits(&chunk[16..]) << 16
            | hits(&chunk[32..]) << 32
            | hits(&chunk[48..]) << 48;
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize);
        }
        at += 64;
    }
    memchr::memchr2(one, other, &bytes[at..]).map(|offset| at + offset)
}
