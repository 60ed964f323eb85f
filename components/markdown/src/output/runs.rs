//! Finds the runs of text that can be copied as they are.

use sitesheaf_html::scan::{self, is, u8x16, within};

/// Where copying stops: controls, hazards, and the first bytes of odd spaces and invisible marks.
#[inline(always)]
fn stops(it: u8x16) -> u8x16 {
    let signs = within(it, b'[', b']') | within(it, b'_', b'`') | within(it, b'~', 0x7f);
    let others = within(it, 0, b' ') | is(it, b'*') | is(it, b'<') | is(it, b'&');
    signs | others | is(it, 0xc2) | is(it, 0xe2) | is(it, 0xef)
}

#[inline]
pub fn stops_at(byte: u8) -> bool {
    stops(u8x16::splat(byte)).to_bitmask() != 0
}

/// Where a run ends that has come as far as `at`. It holds single spaces only, each before a byte that
/// is copied too. The text is the first `length` of `bytes`.
#[inline]
pub fn end(bytes: &[u8], length: usize, mut at: usize) -> usize {
    loop {
        let [stops, spaces] = scan::masks(bytes, at, |it| [stops(it), is(it, b' ')]);
        let stops = stops | !scan::first(length - at);
        // What follows the last byte is not known, so it is left for the next step.
        let ends = stops & !(spaces & !stops >> 1) & u32::MAX >> 1;
        if ends != 0 {
            return at + ends.trailing_zeros() as usize;
        }
        at += 31;
    }
}
