//! Cuts a list into rows and cells, and takes off what spreadsheets and people put around them.

use csv_core::{ReadFieldResult, ReaderBuilder};

use crate::address::{has_scheme, trim};

pub const MAX_ROW: usize = 256 * 1024;

/// How many lines a quoted cell may span. Past that, its quote is taken for a stray one.
const MAX_CELL_LINES: usize = 100;

pub const DELIMITERS: [char; 4] = ['\t', ';', ',', '|'];

/// The first row and the text after it, unless more text is needed to tell where the row ends.
pub fn next_row(text: &str, last: bool) -> Option<(&str, &str)> {
    let (line, after) = text.split_once('\n')?;
    let odd = |line: &str| memchr::memchr_iter(b'"', line.as_bytes()).count() % 2 == 1;
    let opens = |(at, _)| at == 0 || line[..at].ends_with(DELIMITERS);
    if !odd(line) || line.starts_with('#') || !line.match_indices('"').any(opens) {
        return Some((line, after));
    }
    let mut end = line.len();
    for (count, more) in after.split_inclusive('\n').enumerate() {
        let Some(more) = more.strip_suffix('\n') else { break };
        end += 1 + more.len();
        if count == MAX_CELL_LINES || end > MAX_ROW {
            return Some((line, after));
        }
        if odd(more) {
            let closes = |(at, _)| at + 1 == more.len() || more[at + 1..].starts_with(DELIMITERS);
            let joined = more.match_indices('"').any(closes);
            return Some(if joined { (&text[..end], &text[end + 1..]) } else { (line, after) });
        }
    }
    (last || text.len() > MAX_ROW).then_some((line, after))
}

/// The row, unless it is blank or a comment.
pub fn content(row: &str) -> Option<&str> {
    let start = row.trim_start_matches(|c: char| {
        c <= ' ' || c.is_whitespace() || DELIMITERS.contains(&c) || matches!(c, '"' | '\u{feff}')
    });
    // A lone `#` before a delimiter heads a column of row numbers.
    let comment = start.strip_prefix('#').is_some_and(|rest| !rest.starts_with([',', ';']));
    (!comment && !trim(start).is_empty()).then_some(row)
}

/// Takes off white space and one pair of quotes or angle brackets.
pub fn clean(cell: &str) -> &str {
    let cell = trim(cell);
    let pairs = [('"', '"'), ('\'', '\''), ('<', '>'), ('“', '”'), ('‘', '’'), ('`', '`')];
    let inner = pairs.iter().find_map(|&(open, close)| {
        let rest = cell.strip_prefix(open)?;
        Some(rest.strip_suffix(close).unwrap_or(rest))
    });
    inner.map_or(cell, trim)
}

/// A line without the empty cells around it.
pub fn bare(row: &str) -> &str {
    clean(trim(row).trim_matches(|c: char| c.is_whitespace() || DELIMITERS.contains(&c)))
}

/// The URLs of a row that has nothing else but commas, quotes and brackets, as in a program's list.
pub fn series(row: &str) -> Option<Vec<&str>> {
    let row = trim(row);
    let row = row.strip_prefix(['[', '(']).unwrap_or(row);
    let is_closer = |rest: &&str| rest.trim_end().ends_with(['\'', '"', ',']) || rest.is_empty();
    let row = row.strip_suffix([']', ')']).filter(is_closer).unwrap_or(row);
    let pieces = row.split([',', ';']).map(clean).filter(|piece| !piece.is_empty());
    // A query that holds one URL may well hold the next too.
    let is_url =
        |it: &str| has_scheme(it) && !it.contains(char::is_whitespace) && !it.contains("=http");
    pieces.map(|it| is_url(it).then_some(it)).collect()
}

/// Cuts off a remark after a URL. A single space may be part of a path, and stays.
pub fn without_note(line: &str) -> &str {
    if !line.contains([' ', '\t']) {
        return line;
    }
    let marks = ["\t", "  ", " #", ", ", "; ", " - ", " | "];
    bare(&line[..marks.iter().filter_map(|mark| line.find(mark)).min().unwrap_or(line.len())])
}

/// The URL in a bulleted or numbered item, a Markdown link, or a spreadsheet's link formula.
pub fn linked(text: &str) -> Option<String> {
    let text = bare(text);
    let (before, url) = text.split_at(text.find("https://").or_else(|| text.find("http://"))?);
    let url = if before.ends_with("](") {
        url.strip_suffix(')')?
    } else if before.starts_with('=') {
        url.split('"').next()?
    } else if before.ends_with(char::is_whitespace) && !before.contains(char::is_alphabetic) {
        without_note(url)
    } else {
        return None;
    };
    has_scheme(url).then(|| url.to_owned())
}

/// Splits rows at one delimiter, by the rules of CSV.
pub struct Splitter {
    csv: Box<csv_core::Reader>,
    field: Vec<u8>,
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        Self { csv: Box::new(ReaderBuilder::new().delimiter(delimiter).build()), field: Vec::new() }
    }

    pub fn cells(&mut self, row: &str) -> Vec<String> {
        self.csv.reset();
        self.field.resize(row.len() + 1, 0);
        let (mut input, mut length, mut cells) = (row.as_bytes(), 0, Vec::new());
        loop {
            let (result, read, written) = self.csv.read_field(input, &mut self.field[length..]);
            input = &input[read..];
            length += written;
            match result {
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::Field { .. } => {
                    cells.push(String::from_utf8_lossy(&self.field[..length]).into_owned());
                    length = 0;
                }
                ReadFieldResult::OutputFull | ReadFieldResult::End => return cells,
            }
        }
    }
}
