//! URL lists: one a line, or one column of a table.

mod layout;
mod rows;

use crate::Fault;
use crate::address::{Resolver, has_scheme};
use crate::document::count_lines;
use crate::found::Collector;
use layout::Layout;
use rows::{MAX_ROW, Splitter, clean, content, next_row};

pub struct List {
    layout: Layout,
    splitter: Splitter,
    resolver: Resolver,
    held: String,
    /// The line on which `held` starts.
    line: u64,
    /// Inside a line that was reported as too long.
    overlong: bool,
    has_rows: bool,
}

impl List {
    pub fn new(head: &str, line: u64) -> Result<Self, Fault> {
        let layout = Layout::of(head)?;
        Ok(Self {
            splitter: Splitter::new(layout.table.map_or(b',', |table| table.delimiter)),
            layout,
            resolver: Resolver::default(),
            held: String::new(),
            line,
            overlong: false,
            has_rows: false,
        })
    }

    pub fn push(&mut self, mut text: &str, found: &mut Collector) {
        if self.overlong {
            let Some(end) = text.find('\n') else { return };
            text = &text[end..];
            self.overlong = false;
        }
        self.held.push_str(text);
        self.read_rows(false, found);
        if self.held.len() > MAX_ROW && !self.held.contains('\n') {
            found.skip(self.line, "too long for a URL", &self.held);
            self.held.clear();
            self.overlong = true;
        }
    }

    pub fn finish(&mut self, whole: bool, found: &mut Collector) -> Result<(), Fault> {
        if whole {
            self.held.push('\n');
        }
        self.read_rows(true, found);
        if self.has_rows { Ok(()) } else { Err(Fault::Empty) }
    }

    fn read_rows(&mut self, last: bool, found: &mut Collector) {
        let mut held = std::mem::take(&mut self.held);
        let mut rest = held.as_str();
        while let Some((row, after)) = next_row(rest, last) {
            if let Some(row) = content(row) {
                self.read_row(row, found);
            }
            self.line += 1 + count_lines(row);
            rest = after;
        }
        held.drain(..held.len() - rest.len());
        self.held = held;
    }

    fn read_row(&mut self, row: &str, found: &mut Collector) {
        if self.layout.heading_rows > 0 {
            self.layout.heading_rows -= 1;
            return;
        }
        self.has_rows = true;
        if let Some(urls) = self.layout.is_series.then(|| rows::series(row)).flatten() {
            for text in urls {
                match self.resolver.typed(text) {
                    Some(url) => found.page(url),
                    None => found.skip(self.line, "not a URL", text),
                }
            }
            return;
        }
        let url = match self.layout.table {
            Some(table) => table.url(&self.splitter.cells(row), &mut self.resolver),
            None => None,
        };
        // A row that lacks the table's shape may still be a bare URL, added by hand.
        let bare = self.layout.table.is_none_or(|table| !row.contains(char::from(table.delimiter)));
        match url.or_else(|| bare.then(|| self.bare_url(row, found))?) {
            Some(url) => found.page(url),
            None => found.skip(self.line, "not a URL", clean(row)),
        }
    }

    /// The URL of a line. Where it holds several, this adds the others and gives the last.
    fn bare_url(&mut self, row: &str, found: &mut Collector) -> Option<String> {
        let mut urls = rows::bare(row);
        while let Some((first, rest)) = urls.split_once(char::is_whitespace)
            && has_scheme(clean(rest))
            && let Some(url) = self.resolver.typed(rows::bare(first))
        {
            found.page(url);
            urls = clean(rest);
        }
        let url = self.resolver.typed(rows::without_note(urls));
        url.or_else(|| self.resolver.typed(&rows::linked(row)?))
    }
}
