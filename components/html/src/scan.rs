//! Searches that usually end within a few bytes, where starting `memchr` costs more than it saves,
//! and a loop over single bytes ends in a branch that cannot be predicted.

use wide::u8x16;

/// Where the next sixteen bytes first stop being lower-case letters or hyphens. It may be short.
#[inline(always)]
pub fn past_plain_name(bytes: &[u8], at: usize) -> usize {
    let Some(chunk) = chunk(bytes, at) else { return at };
    let letter = chunk - u8x16::splat(b'a');
    let plain = letter.min(u8x16::splat(25)).simd_eq(letter) | chunk.simd_eq(u8x16::splat(b'-'));
    at + plain.to_bitmask().trailing_ones() as usize
}

/// The first of either byte from `at` on.
#[inline(always)]
pub fn either(bytes: &[u8], mut at: usize, one: u8, other: u8) -> Option<usize> {
    let hits = |chunk: u8x16| {
        (chunk.simd_eq(u8x16::splat(one)) | chunk.simd_eq(u8x16::splat(other))).to_bitmask()
    };
    while let Some((low, high)) = chunk(bytes, at).zip(chunk(bytes, at + 16)) {
        let found = hits(low) | hits(high) << 16;
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize);
        }
        at += 32;
    }
    bytes[at..].iter().position(|&byte| byte == one || byte == other).map(|offset| at + offset)
}

#[inline(always)]
fn chunk(bytes: &[u8], at: usize) -> Option<u8x16> {
    bytes.get(at..)?.first_chunk().map(|chunk| u8x16::from(*chunk))
}
