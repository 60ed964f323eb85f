//! Tells a site that has shrunk from one that is down.

/// A crawl that misses fewer of its earlier pages than this is believed.
const FEWEST_MISSED: u64 = 10;
/// Nor is it doubted unless it misses so many for each page that it has.
const MISSED_FOR_EACH: u64 = 4;

/// Whether a rerun found so little that it more likely met a notice of maintenance, with a link or two.
pub fn has_collapsed(found: u64, missed: u64) -> bool {
    missed >= FEWEST_MISSED && missed > MISSED_FOR_EACH * found
}
