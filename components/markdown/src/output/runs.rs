//! Finds the runs of text that can be copied as they are.

use crate::bytes::set;

/// Where copying stops: controls, hazards, and the first bytes of odd spaces and invisible marks.
pub static STOPS: [bool; 256] = {
    let mut table = set(&[b"\\*_`~[]<&\x7f\xc2\xe2\xef"]);
    let mut byte = 0;
    while byte <= b' ' as usize {
        table[byte] = true;
        byte += 1;
    }
    table
};

/// How many of the bytes after the first can be copied, in whole chunks. It errs towards fewer, and
/// has no branches within a chunk, so that it compiles to vector instructions.
#[inline]
fn ordinary_chunks(bytes: &[u8]) -> usize {
    let mut at = 0;
    while let Some(chunk) = bytes[at..].first_chunk::<17>() {
        let stops = (0..16).fold(0, |any, index| {
            let (last, byte) = (chunk[index], chunk[index + 1]);
            let is_sign = (byte.wrapping_sub(b'[') < 6) | (byte.wrapping_sub(b'~') < 2);
            let is_other = (byte == b'*') | (byte == b'<') | (byte == b'&') | (byte < b' ');
            let is_lead = (byte | 0x20 == 0xe2) | (byte == 0xef);
            any | u8::from(is_sign | is_other | is_lead | ((last == b' ') & (byte == b' ')))
        });
        if stops != 0 {
            break;
        }
        at += 16;
    }
    // Whether a space is copied depends on what follows it.
    at - usize::from(at > 0 && bytes[at] == b' ')
}

/// Where a run ends that has come as far as `at`, which is not 0. It holds single spaces only.
#[inline]
pub fn end(bytes: &[u8], mut at: usize) -> usize {
    let stops = |at: usize| bytes.get(at).is_none_or(|&byte| STOPS[usize::from(byte)]);
    at += ordinary_chunks(&bytes[at - 1..]);
    while !stops(at) || (bytes.get(at) == Some(&b' ') && !stops(at + 1)) {
        at += 1;
    }
    at
}
