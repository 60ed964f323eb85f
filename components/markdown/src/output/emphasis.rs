//! Chooses delimiters for a paragraph's emphasis that a parser will pair as they were meant.
//!
//! Whether `*` opens or closes depends on its neighbours, so the choice waits for the end of the
//! paragraph. Both delimiters have one length, and are exchanged in place.

use std::ops::Range;

use super::Mark;

/// How many pairs in a cluster are tried with either delimiter.
const MOST_CHOICES: usize = 5;

#[derive(Clone, Copy)]
pub struct Delimiter {
    pub at: usize,
    pub mark: Mark,
    pub opens: bool,
    /// No delimiter works here, so an HTML tag takes its place.
    pub as_tag: bool,
}

impl Delimiter {
    pub fn end(&self) -> usize {
        self.at + self.mark.delimiter().len()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Neighbour {
    Space,
    Punctuation,
    Word,
    /// Outside ASCII, parsers differ on what punctuation is. Emphasis must hold either way.
    Symbol,
}

fn neighbour(c: Option<char>) -> Neighbour {
    match c.unwrap_or(' ') {
        c if c.is_whitespace() => Neighbour::Space,
        c if c.is_alphanumeric() => Neighbour::Word,
        '\u{2010}'..='\u{2027}' | '、' | '。' | '〈'..='】' => Neighbour::Punctuation,
        c if c.is_ascii() || "¡«»¿·！（），：；？".contains(c) => {
            Neighbour::Punctuation
        }
        _ => Neighbour::Symbol,
    }
}

/// A run of equal delimiters that may still open emphasis.
struct Opener {
    byte: u8,
    length: usize,
    left: usize,
    closes: bool,
}

/// Memory that is kept from one paragraph to the next.
#[derive(Default)]
pub struct Settler {
    openers: Vec<Opener>,
}

impl Settler {
    /// `delimiters` are balanced and in order. `start` is where the paragraph's text begins.
    pub fn settle(&mut self, out: &mut String, start: usize, delimiters: &mut [Delimiter]) {
        let (mut first, mut depth) = (0, 0);
        for index in 0..delimiters.len() {
            depth += if delimiters[index].opens { 1 } else { -1 };
            let touches =
                delimiters.get(index + 1).is_some_and(|d| d.at == delimiters[index].end());
            if depth == 0 && !touches {
                self.settle_cluster(out, start, &mut delimiters[first..=index]);
                first = index + 1;
            }
        }
    }

    fn settle_cluster(&mut self, out: &mut String, start: usize, cluster: &mut [Delimiter]) {
        if self.holds(out, start, cluster) {
            return;
        }
        let pairs = cluster.len() / 2;
        for choice in (1..1 << pairs.min(MOST_CHOICES)).rev().filter(|_| pairs > 1) {
            respell(out, cluster, choice);
            if self.holds(out, start, cluster) {
                return;
            }
        }
        respell(out, cluster, 0);
        leave_punctuation_outside(out, start, cluster);
        if !self.holds(out, start, cluster) {
            cluster.iter_mut().for_each(|delimiter| delimiter.as_tag = true);
        }
    }

    fn holds(&mut self, out: &str, start: usize, cluster: &[Delimiter]) -> bool {
        let mut doubtful = false;
        self.parses(out, start, cluster, &mut |side| match side {
            Neighbour::Symbol => {
                doubtful = true;
                Neighbour::Word
            }
            _ => side,
        }) && (!doubtful
            || self.parses(out, start, cluster, &mut |side| match side {
                Neighbour::Symbol => Neighbour::Punctuation,
                _ => side,
            }))
    }

    /// Follows CommonMark's "process emphasis", and stops where it departs from what was meant.
    fn parses(
        &mut self,
        out: &str,
        start: usize,
        cluster: &[Delimiter],
        read: &mut impl FnMut(Neighbour) -> Neighbour,
    ) -> bool {
        let bytes = out.as_bytes();
        self.openers.clear();
        for run in cluster.chunk_by(|a, b| a.end() == b.at && bytes[a.at] == bytes[b.at]) {
            let (from, to) = (run[0].at, run[run.len() - 1].end());
            let (byte, length) = (bytes[from], to - from);
            let before = read(neighbour(out[start..from].chars().next_back()));
            let after = read(neighbour(out[to..].chars().next()));
            let (opens, closes) = abilities(byte, before, after);
            let pairs_with = |opener: &Opener| {
                let thirds =
                    (opener.length + length).is_multiple_of(3) && !length.is_multiple_of(3);
                opener.byte == byte && !((opener.closes || opens) && thirds && byte != b'~')
            };
            let mut left = length;
            for delimiter in run {
                if delimiter.opens {
                    if !opens || (closes && self.openers.iter().any(pairs_with)) {
                        return false;
                    }
                    self.openers.push(Opener { byte, length, left, closes });
                    break;
                }
                let Some(opener) = self.openers.last_mut() else { return false };
                let used = opener.left.min(left).min(2);
                if !closes || !pairs_with(opener) || used != delimiter.end() - delimiter.at {
                    return false;
                }
                (opener.left, left) = (opener.left - used, left - used);
                self.openers.pop_if(|opener| opener.left == 0);
            }
            if byte == b'~' && length != 2 {
                return false;
            }
        }
        self.openers.is_empty()
    }
}

/// Whether a run can open, and whether it can close.
fn abilities(byte: u8, before: Neighbour, after: Neighbour) -> (bool, bool) {
    use Neighbour::{Punctuation, Space, Word};
    let left = after != Space && (after == Word || before != Word);
    let right = before != Space && (before == Word || after != Word);
    match byte {
        b'_' => {
            (left && (!right || before == Punctuation), right && (!left || after == Punctuation))
        }
        _ => (left, right),
    }
}

/// Each bit of `choice` spells one pair with underscores.
fn respell(out: &mut String, cluster: &[Delimiter], mut choice: usize) {
    let mut open = 0_usize;
    for delimiter in cluster {
        if delimiter.opens {
            (open, choice) = (open << 1 | choice & 1, choice >> 1);
        }
        if delimiter.mark != Mark::Strike {
            let spelling = if open & 1 == 1 { "__" } else { "**" };
            let range = delimiter.at..delimiter.end();
            overwrite(out, range.clone(), &spelling[..range.len()]);
        }
        open >>= usize::from(!delimiter.opens);
    }
}

/// `**Note:**Text` is not emphasis, and `**Note**:Text` is.
fn leave_punctuation_outside(out: &mut String, start: usize, cluster: &mut [Delimiter]) {
    // None of these is ever escaped or part of the markup, so nothing else needs to move.
    let movable = |c: char| match c {
        c if c.is_ascii() => ":.,?\"'".contains(c),
        c => neighbour(Some(c)) == Neighbour::Punctuation,
    };
    let [open, close] = cluster else { return };
    let is_word = |c| neighbour(c) == Neighbour::Word;
    let whole = &out[open.end()..close.at];
    let mut kept = whole;
    if is_word(out[start..open.at].chars().next_back()) {
        kept = kept.trim_start_matches(|c| c != '.' && movable(c));
    }
    let lead = &whole[..whole.len() - kept.len()];
    if is_word(out[close.end()..].chars().next()) {
        kept = kept.trim_end_matches(movable);
    }
    let trail = &whole[lead.len() + kept.len()..];
    if !kept.is_empty() && kept.trim() == kept {
        let (range, delimiter) = (open.at..close.end(), open.mark.delimiter());
        (open.at, close.at) = (open.at + lead.len(), close.at - trail.len());
        let moved = [lead, delimiter, kept, delimiter, trail].concat();
        overwrite(out, range, &moved);
    }
}

/// With equal lengths, nothing after the range is moved.
fn overwrite(out: &mut String, range: Range<usize>, text: &str) {
    debug_assert_eq!(range.len(), text.len());
    out.replace_range(range, text);
}
