//! The content of a paragraph, heading or cell: words, white space, emphasis, links and code.
//!
//! Text is copied as it is, with a note of each byte that might be markup. Only a paragraph where
//! one of those turns out to need a backslash is copied a second time.

use std::fmt::Write;

use super::emphasis::{Delimiter, Settler};
use super::escape::{self, Context, Hazard};
use super::{Leaf, Line, Output, runs};
use crate::bytes::{is_unprintable, longest_run};

/// Marks nested deeper than this are not written.
const MOST_MARKS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Emphasis,
    Strong,
    Strike,
    Superscript,
    Subscript,
    Link,
}

impl Mark {
    /// Empty for marks that Markdown has no delimiter for.
    pub(super) fn delimiter(self) -> &'static str {
        match self {
            Self::Emphasis => "*",
            Self::Strong => "**",
            Self::Strike => "~~",
            _ => "",
        }
    }

    fn tag(self, opens: bool) -> &'static str {
        let tags = match self {
            Self::Emphasis => ["</em>", "<em>"],
            Self::Strong => ["</strong>", "<strong>"],
            Self::Strike => ["</del>", "<del>"],
            Self::Superscript => ["</sup>", "<sup>"],
            Self::Subscript => ["</sub>", "<sub>"],
            Self::Link => ["]", "["],
        };
        tags[usize::from(opens)]
    }
}

/// What is owed before the next content.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Gap {
    #[default]
    None,
    /// A space, if the next content starts with a capital or a digit.
    Likely,
    Space,
    Break,
}

#[derive(Default)]
pub struct Inline {
    /// Where the paragraph's text begins, once it has any.
    start: Option<usize>,
    gap: Gap,
    /// The number, if any, of a list item that is about to start inside a cell.
    pub bullet: Option<Option<u32>>,
    /// Only the first `written` are open in the output.
    marks: Vec<Mark>,
    written: usize,
    /// What follows the text of the open link, brackets included.
    target: String,
    /// How many more blocks the open link may be repeated in.
    repeats: u8,
    in_link: bool,
    delimiters: Vec<Delimiter>,
    hazards: Vec<Hazard>,
    /// Where each line begins, if it begins with text.
    lines: Vec<usize>,
    fresh_line: bool,
    /// The last code span: where it starts and ends, and its code.
    code: (usize, usize, String),
    settler: Settler,
}

impl Output {
    pub fn text(&mut self, text: &str) {
        self.text_with_slack(text, text.as_bytes());
    }

    /// `slack` starts with the text. It is read more quickly if more follows.
    pub fn text_with_slack(&mut self, text: &str, slack: &[u8]) {
        let bytes = text.as_bytes();
        let mut at = 0;
        while at < bytes.len() {
            if bytes[at].is_ascii_whitespace() {
                at = bytes.len() - bytes[at..].trim_ascii_start().len();
                self.space();
                continue;
            }
            let Some(c) = text[at..].chars().next() else { break };
            let from = at;
            at += c.len_utf8();
            if c.is_whitespace() {
                self.space();
            } else if !is_unprintable(c) {
                at = runs::end(slack, bytes.len(), at);
                self.words(c, &text[from..at]);
            }
        }
    }

    /// Only `first` may be a hazard.
    fn words(&mut self, first: char, words: &str) {
        if self.inline.gap == Gap::Likely && first.is_uppercase() {
            self.space();
        }
        self.prepare();
        let at = self.out.len();
        if self.markdown {
            if self.inline.fresh_line {
                self.inline.lines.push(at);
            }
            if first.is_ascii() && runs::stops_at(first as u8) {
                self.inline.hazards.push(Hazard { at, in_link: self.inline.in_link });
            } else if self.would_extend_brackets(first) {
                self.inline.hazards.push(Hazard { at, in_link: false });
            }
        }
        self.inline.fresh_line = false;
        self.out.push_str(words);
    }

    /// Whether a character would make a link or a definition of the footnote reference before it.
    fn would_extend_brackets(&self, c: char) -> bool {
        let leads = || self.inline.start.is_some_and(|start| self.out[start..].starts_with('['));
        self.out.ends_with(']')
            && (c == '(' || (c == ':' && leads()))
            && self.inline.hazards.last().is_none_or(|hazard| hazard.at + 1 != self.out.len())
    }

    /// Writes markup that is complete in itself.
    pub fn atom(&mut self, markup: &str) {
        self.prepare();
        self.push_markup(markup);
    }

    fn push_markup(&mut self, markup: &str) {
        if markup.starts_with('[') && self.markdown && self.out.ends_with('!') {
            self.inline.hazards.push(Hazard { at: self.out.len() - 1, in_link: false });
        }
        self.inline.fresh_line = false;
        self.out.push_str(markup);
    }

    /// `target` is as for `open_link`.
    pub fn image(&mut self, alt: &str, target: &str) {
        self.atom("![");
        let in_link = std::mem::replace(&mut self.inline.in_link, true);
        self.text(alt.trim());
        (self.inline.in_link, self.inline.gap) = (in_link, Gap::None);
        self.out.extend(["]", target]);
    }

    /// `code` is one line.
    pub fn code(&mut self, code: &str) {
        if code.is_empty() {
            return;
        }
        // Definitions are found before code is, so there `]:` would turn a link into one.
        if !self.markdown || (self.is_inside(Mark::Link) && code.contains("]:")) {
            return self.text(code);
        }
        self.atom("");
        let (start, end, last) = &mut self.inline.code;
        if *end == self.out.len() && *end > 0 {
            // Spans that touch would share their backticks. They are joined, unless that would
            // mean copying a long one again and again.
            if last.len() < 256 {
                self.out.truncate(*start);
            } else {
                self.out.push_str("<!---->");
                last.clear();
            }
        } else {
            last.clear();
        }
        last.push_str(code);
        *start = self.out.len();
        let ticks = std::iter::repeat_n('`', longest_run(last, b'`') + 1);
        let stripped = last.starts_with(' ') && last.ends_with(' ') && last.contains(|c| c != ' ');
        let pad = if stripped || last.starts_with('`') || last.ends_with('`') { " " } else { "" };
        self.out.extend(ticks.clone());
        self.out.extend([pad, last, pad]);
        self.out.extend(ticks);
        *end = self.out.len();
    }

    pub fn space(&mut self) {
        if self.inline.gap < Gap::Space {
            self.inline.gap = Gap::Space;
        }
    }

    /// Asks for a space if what comes next looks like the start of something else.
    pub fn likely_space(&mut self) {
        let ended = |c: char| c.is_lowercase() || c.is_ascii_digit() || ".:!?".contains(c);
        if self.inline.gap == Gap::None && self.out.ends_with(ended) {
            self.inline.gap = Gap::Likely;
        }
    }

    /// Two in a row end the paragraph.
    pub fn line_break(&mut self) {
        if self.line.is_some() || self.inline.gap == Gap::Break {
            self.boundary();
        } else {
            self.inline.gap = Gap::Break;
        }
    }

    /// The edge of a block.
    pub fn boundary(&mut self) {
        match self.line {
            None => self.end_paragraph(),
            Some(Line::Cell) if self.markdown => self.inline.gap = Gap::Break,
            Some(_) => self.space(),
        }
    }

    pub fn is_inside(&self, mark: Mark) -> bool {
        self.inline.marks.contains(&mark)
    }

    /// Says whether the mark was opened, and so must be closed.
    pub fn open_mark(&mut self, mark: Mark) -> bool {
        let opens = self.markdown && self.inline.marks.len() < MOST_MARKS;
        if opens {
            self.inline.marks.push(mark);
        }
        opens
    }

    /// `target` is the destination and title, in their parentheses.
    pub fn open_link(&mut self, target: &str) -> bool {
        // The parser repeats an unclosed link in every later block, however long its address.
        let is_echo = target.len() > 512 && target == self.inline.target;
        let opens = !is_echo && !self.is_inside(Mark::Link) && self.open_mark(Mark::Link);
        if opens {
            target.clone_into(&mut self.inline.target);
            self.inline.repeats = 3;
        }
        opens
    }

    pub fn close_mark(&mut self) {
        if self.inline.written == self.inline.marks.len() {
            self.write_closer();
        }
        self.inline.marks.pop();
    }

    fn write_closer(&mut self) {
        let Some(last) = self.inline.written.checked_sub(1) else { return };
        self.inline.written = last;
        match self.inline.marks[last] {
            Mark::Link if std::mem::take(&mut self.inline.in_link) => {
                self.out.extend(["]", &self.inline.target]);
            }
            Mark::Link => {}
            mark => self.write_edge(mark, false),
        }
    }

    fn write_opener(&mut self, mark: Mark) {
        if mark != Mark::Link {
            let just_closed = |last: &mut Delimiter| {
                !last.opens && last.mark == mark && last.end() == self.out.len()
            };
            return match self.inline.delimiters.pop_if(just_closed) {
                Some(closer) => self.out.truncate(closer.at),
                None => self.write_edge(mark, true),
            };
        }
        // A link around a whole card goes on its first block and its heading, not on every line.
        let is_heading = matches!(self.line, Some(Line::Heading(_)));
        if self.inline.repeats > if is_heading { 0 } else { 2 } {
            self.inline.repeats -= 1;
            self.inline.in_link = true;
            self.push_markup("[");
        }
    }

    fn write_edge(&mut self, mark: Mark, opens: bool) {
        if mark.delimiter().is_empty() {
            return self.push_markup(mark.tag(opens));
        }
        self.inline.delimiters.push(Delimiter { at: self.out.len(), mark, opens, as_tag: false });
        self.push_markup(mark.delimiter());
    }

    /// Writes all that was held back for the content that comes next.
    fn prepare(&mut self) {
        let gap = std::mem::take(&mut self.inline.gap);
        if self.inline.start.is_none() {
            self.start_paragraph();
        } else if gap == Gap::Space {
            self.out.push(' ');
        } else if gap == Gap::Break && self.line.is_some() {
            self.out.push_str("<br>");
        } else if gap == Gap::Break {
            self.out.push_str(if self.markdown { "  " } else { "" });
            self.new_line(false);
            self.inline.fresh_line = true;
        }
        match self.inline.bullet.take().filter(|_| self.markdown) {
            Some(Some(number)) => _ = write!(self.out, "{number}. "),
            Some(None) => self.out.push_str("- "),
            None => {}
        }
        while let Some(&mark) = self.inline.marks.get(self.inline.written) {
            self.write_opener(mark);
            self.inline.written += 1;
        }
    }

    fn start_paragraph(&mut self) {
        match self.line {
            None => self.start_block(Leaf::Open),
            Some(Line::Heading(level)) => {
                self.start_block(Leaf::Closed);
                if self.markdown {
                    self.out.push_str(&"###### "[6 - usize::from(level)..]);
                }
            }
            Some(Line::Cell) => {}
        }
        self.inline.fresh_line = self.line.is_none();
        self.inline.start = Some(self.out.len());
    }

    pub(super) fn end_paragraph(&mut self) {
        let Some(start) = self.inline.start.take() else { return };
        while self.inline.written > 0 {
            self.write_closer();
        }
        let Inline { delimiters, hazards, lines, settler, code, .. } = &mut self.inline;
        code.1 = 0;
        settler.settle(&mut self.out, start, delimiters);

        let text = &self.out[start..];
        if !hazards.is_empty() {
            hazards.iter_mut().for_each(|hazard| hazard.at -= start);
            let spells = |&byte: &u8| delimiters.iter().any(|d| self.out.as_bytes()[d.at] == byte);
            let context = Context::new(
                text,
                hazards,
                b"*_~".map(|byte| if spells(&byte) { byte } else { 0 }),
            );
            hazards.retain(|&hazard| context.needs_escape(hazard));
        }
        let block_starts = lines.drain(..).map(|line| line - start).filter_map(|line| {
            Some(line + escape::block_start(&text.as_bytes()[line..], line > 0)?)
        });
        let closing_hashes = Some(text.trim_end_matches('#')).filter(|title| {
            self.markdown
                && matches!(self.line, Some(Line::Heading(_)))
                && (title.is_empty() || title.ends_with(' '))
        });
        let certain = block_starts.chain(closing_hashes.map(str::len));
        hazards.extend(certain.map(|at| Hazard { at, in_link: false }));
        delimiters.retain(|delimiter| delimiter.as_tag);
        if hazards.is_empty() && delimiters.is_empty() {
            return;
        }

        let backslashes = hazards.drain(..).map(|hazard| (hazard.at, hazard.at, "\\"));
        let tags =
            delimiters.drain(..).map(|d| (d.at - start, d.end() - start, d.mark.tag(d.opens)));
        let mut edits: Vec<_> = backslashes.chain(tags).collect();
        edits.sort_unstable();
        edits.dedup();
        text.clone_into(&mut self.scratch);
        self.out.truncate(start);
        let mut copied = 0;
        for (from, to, insert) in edits {
            self.out.extend([&self.scratch[copied..from], insert]);
            copied = to;
        }
        self.out.push_str(&self.scratch[copied..]);
    }
}
