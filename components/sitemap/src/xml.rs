//! Cuts XML into tags and text for [`Entries`].
//!
//! quick-xml's `Reader` pulls its input and buffers each text node whole, so this drives its
//! resumable parsers instead. Only an unfinished tag is ever held. No entity is expanded from a
//! DTD, and nothing external is read.

use memchr::{memchr, memmem};
use quick_xml::parser::{ElementParser, Parser};

use crate::Fault;
use crate::document::count_lines;
use crate::entries::Entries;
use crate::found::Collector;

const MAX_TAG: usize = 256 * 1024;

/// Parts that run to a fixed terminator, whatever they hold.
const SECTIONS: [(&str, Section); 3] = [
    ("<![CDATA[", Section { end: "]]>", is_text: true }),
    ("<!--", Section { end: "-->", is_text: false }),
    ("<?", Section { end: ">", is_text: false }),
];

#[derive(Clone, Copy)]
struct Section {
    end: &'static str,
    is_text: bool,
}

pub struct Xml {
    entries: Entries,
    held: String,
    section: Option<Section>,
}

impl Xml {
    pub fn new(mut entries: Entries, line: u64) -> Self {
        entries.line = line;
        Self { entries, held: String::new(), section: None }
    }

    pub fn push(&mut self, text: &str, found: &mut Collector) -> Result<(), Fault> {
        let mut held = std::mem::take(&mut self.held);
        held.push_str(text);
        let mut rest = held.as_str();
        let mut line_end = rest.find('\n').map_or(0, |at| rest.len() - at);
        while let Some(length @ 1..) = self.step(rest, found)? {
            let (token, after) = rest.split_at(length);
            rest = after;
            // `line_end` is measured from the end, and spares most tokens a count.
            if rest.len() < line_end {
                self.entries.line += count_lines(token);
                line_end = rest.find('\n').map_or(0, |at| rest.len() - at);
            }
        }
        if rest.len() > MAX_TAG {
            let (line, limit) = (self.entries.line, MAX_TAG / 1024);
            return Err(Fault::Broken(format!("the tag on line {line} is over {limit} KiB long")));
        }
        held.drain(..held.len() - rest.len());
        self.held = held;
        Ok(())
    }

    pub fn finish(&self) -> Result<(), Fault> {
        self.entries.finish()
    }

    /// Reads one token and gives its length, if `rest` holds enough of it.
    fn step(&mut self, rest: &str, found: &mut Collector) -> Result<Option<usize>, Fault> {
        if let Some(section) = self.section {
            return Ok(Some(self.inside(section, rest)));
        }
        let bytes = rest.as_bytes();
        match bytes {
            [] | [b'<'] => return Ok(None),
            [b'<', b'!' | b'?', ..] => {
                if let Some((start, section)) = SECTIONS.iter().find(|s| rest.starts_with(s.0)) {
                    self.section = Some(*section);
                    return Ok(Some(start.len()));
                }
            }
            [b'<', b'/' | b'_' | b'a'..=b'z' | b'A'..=b'Z' | 0x80.., ..] => {}
            [_, after @ ..] => {
                let length = memchr(b'<', after).map_or(rest.len(), |at| at + 1);
                self.entries.text(&rest[..length], false);
                return Ok(Some(length));
            }
        }
        // No tag holds a `<`, so stopping there keeps a stray quote from swallowing later entries.
        let next = memchr(b'<', &bytes[1..]).map(|at| at + 1);
        let Some(end) = ElementParser::default().feed(&bytes[..next.unwrap_or(rest.len())]) else {
            return Ok(next);
        };
        let tag = &rest[1..end];
        if let Some(name) = tag.strip_prefix('/') {
            self.entries.close(name.trim_ascii_end(), found);
        } else if let Some(declaration) = tag.strip_prefix('!') {
            self.entries.declare(declaration)?;
        } else {
            self.entries.open(tag, found)?;
        }
        Ok(Some(end + 1))
    }

    fn inside(&mut self, section: Section, rest: &str) -> usize {
        let end = memmem::find(rest.as_bytes(), section.end.as_bytes());
        let safe = || rest.floor_char_boundary(rest.len().saturating_sub(section.end.len()));
        let body = end.unwrap_or_else(safe);
        if section.is_text {
            self.entries.text(&rest[..body], true);
        }
        if end.is_none() {
            return body;
        }
        self.section = None;
        body + section.end.len()
    }
}
