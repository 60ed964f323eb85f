//! The output buffer, and the blocks in it. Nothing here knows HTML.
//!
//! Markers, separators and delimiters are held back until there is content to follow them, so an
//! element with nothing to show leaves no trace.

mod blocks;
mod emphasis;
mod escape;
mod inline;
mod runs;

use std::fmt::Write;

pub use blocks::{Block, Shape};
pub use inline::Mark;
use sitesheaf_html::NodeId;

use crate::Style;
use crate::bytes::longest_run;
use inline::Inline;

/// Deeper containers are not indented further, since every line repeats the indentation.
const MOST_CONTAINERS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    Quote,
    /// `number` is absent in a list of bullets. `sign` is the bullet, or what follows the number.
    Item {
        number: Option<u32>,
        sign: u8,
        tight: bool,
        first: bool,
        task: Option<bool>,
    },
    /// A footnote's text.
    Note(u32),
}

/// What a line starts.
#[derive(Clone, Copy, PartialEq)]
enum Leaf {
    /// Takes in a line of text that follows it directly: a paragraph or a table.
    Open,
    /// Needs no blank line on either side: a heading, a rule or a fence.
    Closed,
    /// No block, but an empty container.
    Nothing,
}

/// Where blocks must share one line.
#[derive(Clone, Copy, PartialEq)]
pub enum Line {
    Heading(u8),
    Cell,
}

pub struct Output {
    out: String,
    markdown: bool,
    /// Each with the length of `prefix` before it. Only the first `started` have been written.
    containers: Vec<(Container, usize)>,
    started: usize,
    too_deep: usize,
    prefix: String,
    last: Leaf,
    /// A quote has ended with nothing after it.
    after_quote: bool,
    line: Option<Line>,
    /// The latest paragraphs: where each one's separator and text start, and what came before it.
    recent: Vec<(usize, usize, Leaf)>,
    blocks: Vec<Block>,
    source: NodeId,
    inline: Inline,
    scratch: String,
}

impl Output {
    pub fn new(style: Style, source: NodeId) -> Self {
        Self {
            out: String::with_capacity(16 * 1024),
            markdown: style == Style::Markdown,
            containers: Vec::new(),
            started: 0,
            too_deep: 0,
            prefix: String::new(),
            last: Leaf::Closed,
            after_quote: false,
            line: None,
            recent: Vec::new(),
            blocks: Vec::with_capacity(64),
            source,
            inline: Inline::default(),
            scratch: String::new(),
        }
    }

    pub fn finish(mut self) -> (String, Vec<Block>) {
        self.end_paragraph();
        self.out.truncate(self.out.trim_end().len());
        if !self.out.is_empty() {
            self.out.push('\n');
        }
        if let Some(last) = self.blocks.last_mut() {
            last.end = self.out.len();
        }
        (self.out, self.blocks)
    }

    pub fn is_markdown(&self) -> bool {
        self.markdown
    }

    pub fn line(&self) -> Option<Line> {
        self.line
    }

    /// Differs between two moments if anything was written, opened or closed between them.
    pub fn place(&self) -> (usize, usize) {
        (self.out.len(), self.containers.len())
    }

    pub fn open(&mut self, container: Container) {
        self.boundary();
        if self.line.is_some() || self.containers.len() == MOST_CONTAINERS {
            self.too_deep += 1;
            if let (Container::Item { number, .. }, Some(Line::Cell)) = (container, self.line) {
                self.inline.bullet = Some(number);
            }
        } else {
            self.containers.push((container, 0));
        }
    }

    pub fn close(&mut self) {
        self.boundary();
        self.inline.bullet = None;
        if self.too_deep > 0 {
            self.too_deep -= 1;
        } else if let Some((container, prefix)) = self.containers.pop()
            && self.started > self.containers.len()
        {
            self.started -= 1;
            self.recent.clear();
            self.prefix.truncate(prefix);
            self.after_quote = container == Container::Quote;
        }
    }

    /// Makes a task of the innermost item, if nothing has been written in it.
    pub fn check_box(&mut self, checked: bool) {
        match self.containers[self.started..].last_mut() {
            Some((Container::Item { task, .. }, _)) => *task = Some(checked),
            _ if self.line == Some(Line::Cell) => self.atom(if checked { "[x]" } else { "[ ]" }),
            _ => self.space(),
        }
    }

    /// Writes the innermost container though it is empty.
    pub fn keep_empty(&mut self) {
        if self.markdown && self.too_deep == 0 && self.started + 1 == self.containers.len() {
            self.start_block(Leaf::Nothing);
            self.trim_spaces();
        }
    }

    pub fn start_heading(&mut self, level: u8) {
        self.end_paragraph();
        self.line = Some(Line::Heading(level));
    }

    pub fn end_line(&mut self) {
        self.end_paragraph();
        self.line = None;
    }

    pub fn rule(&mut self) {
        self.boundary();
        if self.markdown && self.line.is_none() {
            self.start_block(Leaf::Closed);
            // Inside an item, dashes would join its bullet or underline its text.
            self.out.push_str(if self.containers.is_empty() { "---" } else { "***" });
        }
    }

    /// Takes back the last paragraphs, for as long as they pass the test.
    pub fn retract(&mut self, test: impl Fn(&str) -> bool) {
        self.boundary();
        while let Some((start, _, last)) =
            self.recent.pop_if(|(_, text, _)| test(&self.out[*text..]))
        {
            self.out.truncate(start);
            self.last = last;
            if self.started == 0 {
                self.blocks.pop();
            }
        }
    }

    /// `code` has a newline after each line.
    pub fn code_block(&mut self, language: &str, code: &str) {
        if self.line.is_some() {
            for line in code.lines() {
                self.boundary();
                self.code(line);
            }
            return self.boundary();
        }
        let ticks = "`".repeat(longest_run(code, b'`').max(2) + 1);
        self.fenced(if self.markdown { &ticks } else { "" }, language, code);
    }

    /// `tex` is one line.
    pub fn formula(&mut self, tex: &str, display: bool) {
        let fence = if display { "$$" } else { "$" };
        if !self.markdown {
            self.atom(tex);
        } else if display && self.line.is_none() {
            // Empty braces mean nothing to TeX, and keep `- x` from starting a list.
            let guard = if escape::block_start(tex.as_bytes(), true).is_some() { "{}" } else { "" };
            self.fenced(fence, "", &[guard, tex].concat());
            self.last = Leaf::Open;
        } else {
            self.atom(fence);
            self.out.extend([tex, fence]);
        }
        self.note_data();
    }

    fn fenced(&mut self, fence: &str, language: &str, body: &str) {
        self.end_paragraph();
        self.start_block(Leaf::Closed);
        self.note_data();
        if !fence.is_empty() {
            self.out.extend([fence, language]);
        }
        for (index, line) in body.split_terminator('\n').enumerate() {
            if index > 0 || !fence.is_empty() {
                self.new_line(line.is_empty());
            }
            self.out.push_str(line);
        }
        if !fence.is_empty() {
            self.new_line(false);
            self.out.push_str(fence);
        }
    }

    pub fn start_row(&mut self, first: bool) {
        self.end_paragraph();
        if first {
            self.start_block(Leaf::Open);
            self.note_data();
        } else {
            self.new_line(false);
        }
        if self.markdown {
            self.out.push('|');
        }
    }

    /// The row under a table's header.
    pub fn rule_row(&mut self, rules: &[&str]) {
        self.start_row(false);
        self.out.extend(rules.iter().flat_map(|rule| [" ", rule, " |"]));
    }

    /// Gives what `end_cell` needs.
    pub fn start_cell(&mut self, first: bool) -> usize {
        if self.markdown || !first {
            self.out.push(if self.markdown { ' ' } else { '\t' });
        }
        self.line = Some(Line::Cell);
        self.out.len()
    }

    pub fn end_cell(&mut self, start: usize) {
        self.end_line();
        if self.markdown {
            if self.out[start..].contains('|') {
                let cell = self.out.split_off(start);
                self.out.push_str(&cell.replace('|', "\\|"));
            }
            self.out.push_str(if self.out.len() == start { "|" } else { " |" });
        }
    }

    fn trim_spaces(&mut self) {
        self.out.truncate(self.out.trim_end_matches(' ').len());
    }

    fn new_line(&mut self, blank: bool) {
        self.out.push('\n');
        self.out.push_str(if blank { self.prefix.trim_end() } else { &self.prefix });
    }

    /// Whether the next block follows with no blank line, as blocks do in a tight list.
    fn follows_directly(&self, leaf: Leaf) -> bool {
        let next = self.containers.get(self.started).map(|(container, _)| *container);
        if let Some(Container::Item { first: false, tight, sign, .. }) = next {
            let in_list = |block: &Block| block.shape == Shape::List(sign);
            return tight && (self.started > 0 || self.blocks.last().is_some_and(in_list));
        }
        let around = self.containers[..self.started].last();
        let closed = self.last != Leaf::Open;
        matches!(around, Some((Container::Item { tight: true, .. }, _)))
            && match next {
                Some(Container::Item { number, .. }) => {
                    closed || (leaf != Leaf::Nothing && number.unwrap_or(1) == 1)
                }
                Some(Container::Quote) => !self.after_quote,
                Some(Container::Note(_)) => false,
                None => closed || leaf == Leaf::Closed,
            }
    }

    fn start_block(&mut self, leaf: Leaf) {
        let start = self.out.len();
        let stands_apart = start == 0 || !self.follows_directly(leaf);
        if start > 0 {
            if stands_apart {
                self.new_line(true);
            }
            self.new_line(false);
        }
        if stands_apart && self.started == 0 {
            self.note_block();
        }
        if self.containers.iter().any(|(container, _)| matches!(container, Container::Note(_))) {
            self.note_data();
        }
        let count = self.containers.len();
        if leaf == Leaf::Open && self.started == count && !self.after_quote {
            self.recent.push((start, self.out.len(), self.last));
        } else {
            self.recent.clear();
        }
        for (index, (container, before)) in self.containers.iter_mut().enumerate() {
            if index < self.started {
                continue;
            }
            *before = self.prefix.len();
            let start = self.out.len();
            match *container {
                _ if !self.markdown => {}
                Container::Quote => {
                    self.out.push_str("> ");
                    self.prefix.push_str("> ");
                }
                Container::Item { number, sign, task, .. } => {
                    if let Some(number) = number {
                        _ = write!(self.out, "{number}");
                    }
                    self.out.extend([char::from(sign), ' ']);
                    self.prefix.extend(std::iter::repeat_n(' ', self.out.len() - start));
                    if let (Some(done), Leaf::Open, true) = (task, leaf, index + 1 == count) {
                        self.out.push_str(if done { "[x] " } else { "[ ] " });
                    }
                }
                Container::Note(number) => {
                    _ = write!(self.out, "[^{number}]: ");
                    self.prefix.push_str("    ");
                }
            }
        }
        (self.started, self.last, self.after_quote) = (count, leaf, false);
    }
}
