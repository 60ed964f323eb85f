//! Tells from a list's first rows whether it is a table, where its URLs are, and what is heading.
//!
//! URLs may hold commas and semicolons, so a delimiter counts only on evidence. Where there is
//! none, the line stays whole: a wrong URL then fails in sight, while a shortened one might not.

use super::rows::{self, DELIMITERS, Splitter, clean};
use crate::Fault;
use crate::address::{Resolver, has_scheme};

const SAMPLE_ROWS: usize = 500;

pub struct Layout {
    pub table: Option<Table>,
    /// How many rows of titles and column names come first.
    pub heading_rows: usize,
    /// Whether each row is a [`rows::series`].
    pub is_series: bool,
}

#[derive(Clone, Copy)]
pub struct Table {
    pub delimiter: u8,
    column: usize,
    /// The number of columns, if a header gives it.
    width: Option<usize>,
}

impl Table {
    pub fn url(&self, cells: &[String], resolver: &mut Resolver) -> Option<String> {
        if self.width == Some(self.column + 1) && cells.len() > self.column + 1 {
            // Cells past the last column are pieces of a URL that nobody quoted.
            let whole = cells[self.column..].join(&char::from(self.delimiter).to_string());
            return cell_url(rows::without_note(rows::bare(&whole)), resolver);
        }
        let own = cells.get(self.column).and_then(|cell| cell_url(cell, resolver));
        if own.is_some() || self.width == Some(cells.len()) {
            return own;
        }
        cell_url(cells.iter().find(|cell| has_scheme(clean(cell)))?, resolver)
    }
}

impl Layout {
    pub fn of(head: &str) -> Result<Self, Fault> {
        let text = format!("{head}\n");
        let mut rest = text.as_str();
        let all = std::iter::from_fn(|| {
            let (row, after) = rows::next_row(rest, true)?;
            rest = after;
            Some(row)
        });
        let sample: Vec<&str> = all.filter_map(rows::content).take(SAMPLE_ROWS).collect();
        // Several rows with no bracket are more likely a table, as of pages and their pictures.
        let is_one =
            sample.len() == 1 || sample.first().is_some_and(|it| clean(it).starts_with('['));
        let count = sample.iter().map(|row| Some(rows::series(row)?.len())).sum::<Option<usize>>();
        if is_one && count > Some(1) {
            return Ok(Self { table: None, heading_rows: 0, is_series: true });
        }
        let tables = DELIMITERS.iter().filter_map(|&delimiter| table(&sample, delimiter as u8));
        if let Some((_, layout)) = tables.min_by_key(|(score, _)| std::cmp::Reverse(*score)) {
            return Ok(layout);
        }
        let mut resolver = Resolver::default();
        let mut is_url = |row: &&str| {
            cell_url(rows::without_note(rows::bare(row)), &mut resolver).is_some()
                || has_scheme(rows::bare(row))
        };
        let urls = sample.iter().filter(|row| is_url(row)).count();
        let first = sample.iter().position(is_url).unwrap_or(sample.len());
        let named = sample[..first].iter().rposition(|row| naming(rows::bare(row)) > 0);
        let only_heading = named.map_or(0, |at| at + 1) == sample.len() && sample.len() < 2;
        if is_prose(urls, sample.len()) && !only_heading {
            return Err(Fault::Unrecognised("text that is not a list of URLs"));
        }
        Ok(Self {
            table: None,
            heading_rows: heading_rows(&sample[..first], named),
            is_series: false,
        })
    }
}

fn is_prose(urls: usize, rows: usize) -> bool {
    urls == 0 || urls * 10 < rows
}

/// Everything down to the header; with no header, one title, unless it is a mistyped URL.
fn heading_rows(before_urls: &[&str], header: Option<usize>) -> usize {
    let title = before_urls.first().is_some_and(|row| !row.contains(":/") && !row.contains("//"));
    header.map_or(usize::from(title), |at| at + 1)
}

fn cell_url(cell: &str, resolver: &mut Resolver) -> Option<String> {
    resolver.typed(clean(cell)).or_else(|| resolver.typed(&rows::linked(cell)?))
}

/// How surely a cell names the column of pages: 2 for `URL`, 1 for `Image URL`, else 0.
fn naming(cell: &str) -> usize {
    let names = ["url", "uri", "loc", "link", "page", "href", "permalink", "website"];
    let cell = clean(cell).to_lowercase();
    let words: Vec<_> = cell.split(|c: char| !c.is_alphanumeric()).collect();
    let known = words.iter().filter(|word| names.contains(&word.trim_end_matches('s'))).count();
    match known {
        // With another word, it is an IP's or a street's.
        _ if matches!(words[..], ["address" | "addresses"]) => 1,
        _ if known == 0 || words.len() > 4 || cell.contains('/') => 0,
        _ if words.iter().any(|word| ["a", "no", "not"].contains(word)) => 0,
        _ if known == words.len() => 2,
        _ => 1,
    }
}

/// The sample read as a table, with a score to choose among delimiters.
fn table(sample: &[&str], delimiter: u8) -> Option<((usize, usize), Layout)> {
    let (mut splitter, mut resolver) = (Splitter::new(delimiter), Resolver::default());
    let grid: Vec<Vec<String>> = sample.iter().map(|row| splitter.cells(row)).collect();
    let mut url_columns = |cells: &Vec<String>| -> Vec<usize> {
        (0..cells.len().min(256))
            .filter(|&at| cell_url(&cells[at], &mut resolver).is_some())
            .collect()
    };
    let urls: Vec<Vec<usize>> = grid.iter().map(&mut url_columns).collect();
    let first = urls.iter().position(|columns| !columns.is_empty())?;
    let data: Vec<usize> = (first..grid.len()).filter(|&row| !urls[row].is_empty()).collect();
    let split = data.iter().filter(|&&row| grid[row].len() > 1).count();
    if split * 2 < data.len() || is_prose(data.len(), grid.len()) {
        return None;
    }

    let filled = |cells: &[String]| cells.iter().filter(|cell| !clean(cell).is_empty()).count();
    let names = |row: &usize| grid[*row].iter().any(|cell| naming(cell) > 0);
    let fits = |row: &usize| grid[*row].len() == grid[first].len();
    let mut wide = (0..first).rev().filter(|&row| filled(&grid[row]) > 1);
    let header = wide.clone().find(names).or_else(|| wide.find(fits));
    let regular = data.iter().filter(|row| fits(row)).count() * 5 >= data.len() * 4;
    let shows_cells = |&row: &usize| {
        let cells = &grid[row];
        let after_url = &cells[urls[row][0] + 1..];
        filled(&cells[..urls[row][0]]) > 0
            || (sample[row].contains('"') && filled(cells) > 1)
            || after_url.iter().any(|cell| is_value(cell))
    };
    let titled = |&row: &usize| grid[row].get(1).is_some_and(|c| c.starts_with(char::is_uppercase));
    let counted = |&row: &usize| matches!(&grid[row][..], [url, next, ..] if is_figure(url, next));
    let showing = data.iter().filter(|row| shows_cells(row)).count();
    let evident = header.is_some_and(|row| regular || names(&row))
        || showing * 2 > data.len()
        || (regular && showing > 0)
        || (regular && data.len() > 1 && (data.iter().all(titled) || data.iter().all(counted)))
        || (delimiter == b'\t' && split * 2 > data.len());
    if !evident {
        return None;
    }

    let merit = |&column: &usize| {
        let holding = data.iter().filter(|&&row| urls[row].contains(&column));
        let explicit = holding.clone().any(|&row| has_scheme(clean(&grid[row][column])));
        let name = header.and_then(|row| grid[row].get(column)).map_or(0, |cell| naming(cell));
        (name, explicit, holding.count() * 2 > data.len(), std::cmp::Reverse(column))
    };
    let columns: std::collections::BTreeSet<usize> = urls.iter().flatten().copied().collect();
    let column = columns.into_iter().max_by_key(merit)?;
    let table = Table { delimiter, column, width: header.map(|row| grid[row].len()) };
    let heading_rows = heading_rows(&sample[..first], header.or_else(|| (0..first).rfind(names)));
    let score = (usize::from(header.is_some()) + usize::from(delimiter == b'\t'), split);
    Some((score, Layout { table: Some(table), heading_rows, is_series: false }))
}

/// Whether text after a delimiter is a cell of its own, and cannot be the rest of a URL.
fn is_value(cell: &str) -> bool {
    let is_date = cell.get(..10).is_some_and(|start| {
        start.bytes().zip("0000-00-00".bytes()).all(|(byte, shape)| match shape {
            b'0' => byte.is_ascii_digit(),
            _ => byte == shape,
        })
    });
    is_date || has_scheme(cell) || cell.trim_end().contains(char::is_whitespace)
}

/// Whether a number is a page's status or count. Some sites end their URLs in a comma and an ID.
fn is_figure(url: &str, cell: &str) -> bool {
    let is_ended = ["/", ".html", ".htm", ".php"].iter().any(|end| url.ends_with(end));
    let is_status = |it| {
        matches!(it, 200 | 301 | 302 | 304 | 307 | 308 | 401 | 403 | 404 | 410 | 429 | 500 | 503)
    };
    !url.contains('?') && cell.trim().parse().is_ok_and(|it: f64| is_ended || is_status(it as u16))
}
