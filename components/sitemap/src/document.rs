//! Tells a document's kind from its opening text, and hands the text to that kind's reader.

use url::Url;

use crate::Fault;
use crate::address::has_scheme;
use crate::entries::Entries;
use crate::found::Collector;
use crate::json::JsonFeed;
use crate::list::List;
use crate::xml::Xml;

/// How much text the kind, and a table's columns, are told from.
const HEAD: usize = 32 * 1024;

pub struct Document {
    base: Option<Url>,
    head: String,
    /// The line on which `head` starts.
    line: u64,
    kind: Option<Kind>,
}

enum Kind {
    Xml(Box<Xml>),
    Json(JsonFeed),
    List(List),
}

impl Document {
    pub fn new(base: Option<Url>) -> Self {
        Self { base, head: String::new(), line: 1, kind: None }
    }

    pub fn push(&mut self, mut text: &str, found: &mut Collector) -> Result<(), Fault> {
        match &mut self.kind {
            Some(Kind::Xml(xml)) => return xml.push(text, found),
            Some(Kind::Json(json)) => json.push(text, found),
            Some(Kind::List(list)) => list.push(text, found),
            None => {
                if self.head.is_empty() {
                    // A tab stays: it may be a table's empty first cell.
                    let rest = text.trim_start_matches([' ', '\n', '\u{feff}']);
                    self.line += count_lines(&text[..text.len() - rest.len()]);
                    text = rest;
                }
                self.head.push_str(text);
                if self.head.len() >= HEAD {
                    return self.begin(found);
                }
            }
        }
        Ok(())
    }

    /// `whole` is false if the bytes broke off, so that the last line may be half of one.
    pub fn finish(&mut self, whole: bool, found: &mut Collector) -> Result<(), Fault> {
        if self.kind.is_none() {
            self.begin(found)?;
        }
        match &mut self.kind {
            Some(Kind::Xml(xml)) => xml.finish(),
            Some(Kind::Json(json)) => json.finish(),
            Some(Kind::List(list)) => list.finish(whole, found),
            None => Err(Fault::Empty),
        }
    }

    fn begin(&mut self, found: &mut Collector) -> Result<(), Fault> {
        let head = std::mem::take(&mut self.head);
        let start = head.trim_start();
        if start.is_empty() {
            self.line += count_lines(&head);
            return Ok(());
        }
        if let Some(what) = foreign(start) {
            return Err(Fault::Unrecognised(what));
        }
        self.kind = Some(if is_json(start) {
            Kind::Json(JsonFeed::new(self.base.take(), self.line))
        } else if is_markup(start) {
            Kind::Xml(Box::new(Xml::new(Entries::new(self.base.take()), self.line)))
        } else {
            Kind::List(List::new(&head, self.line)?)
        });
        self.push(&head, found)
    }
}

pub fn count_lines(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}

fn is_json(start: &str) -> bool {
    let array = start.strip_prefix('[').map(str::trim_start);
    start.starts_with('{') || array.is_some_and(|rest| rest.starts_with(['{', '"', ']']))
}

fn is_markup(start: &str) -> bool {
    match start.strip_prefix('<') {
        Some(rest) => !has_scheme(rest),
        None => ["<?xml", "<urlset", "<sitemapindex", "<rss ", "<feed ", "<html"]
            .iter()
            .any(|opening| start.contains(opening)),
    }
}

/// Names the kinds of file that get passed by mistake.
fn foreign(start: &str) -> Option<&'static str> {
    let control = |b: &u8| *b < b' ' && !b.is_ascii_whitespace();
    if start.starts_with("%PDF-") {
        Some("a PDF")
    } else if start.starts_with("PK\x03\x04") {
        Some("a zip archive or a workbook (save a workbook as CSV)")
    } else if start.starts_with("{\\rtf") {
        Some("rich text (save it as plain text)")
    } else if start.bytes().filter(control).count() > 2 + start.len() / 50 {
        Some("binary data")
    } else {
        None
    }
}
