//! Cuts a page into pieces for retrieval: at headings, then at blocks, then between sentences or words.

use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};
use serde::Serialize;

/// In bytes. More than this between two dollar signs is prose.
const LONGEST_INLINE_FORMULA: usize = 400;

#[derive(Debug, PartialEq, Serialize)]
pub struct Chunk<'a> {
    /// The headings that the piece stands under, outermost first.
    pub headings: Vec<String>,
    pub text: &'a str,
    /// For a piece that starts in the middle of a table, that table's header.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table_header: Option<&'a str>,
}

/// A piece is longer than `limit` characters only where one code block, table row, formula, link or
/// heading is. Joined, the pieces are the whole page.
pub fn split(markdown: &str, limit: usize) -> Vec<Chunk<'_>> {
    let outline = Outline::of(markdown);
    let mut chunks = Vec::new();
    let ends = outline.sections.iter().skip(1).map(|next| next.start).chain([markdown.len()]);
    for (section, end) in outline.sections.iter().zip(ends) {
        // Blank runs are passed once here, and not again for each piece.
        let end = section.start + markdown[section.start..end].trim_end().len();
        let (mut start, body) = (section.start, outline.skip_space(section.body));
        while start < end {
            let cut = outline.cut(start..end, body, limit.max(1));
            let text = markdown[start..cut].trim_start_matches('\n').trim_end();
            if !text.is_empty() {
                let table_header = outline.table_header_at(start);
                chunks.push(Chunk { headings: section.headings.clone(), text, table_header });
            }
            start = outline.skip_space(cut);
        }
    }
    chunks
}

#[derive(Default)]
struct Section {
    start: usize,
    /// Where its headings end.
    body: usize,
    headings: Vec<String>,
}

/// The worst of seams, between a term or a signature and what explains it.
const AFTER_LABEL: usize = usize::MAX;

/// Each list is in the page's order.
struct Outline<'a> {
    markdown: &'a str,
    /// Where each line starts.
    lines: Vec<usize>,
    sections: Vec<Section>,
    /// Where a block's first line starts, and how deeply the block is nested, or else [`AFTER_LABEL`].
    seams: Vec<(usize, usize)>,
    /// What is never cut.
    atoms: Vec<Range<usize>>,
    /// Each table's rows, and its header.
    tables: Vec<(Range<usize>, &'a str)>,
    /// Whether the latest block is a paragraph of one line of code or bold text.
    is_after_label: bool,
}

impl<'a> Outline<'a> {
    fn of(markdown: &'a str) -> Self {
        let (seams, atoms, tables, is_after_label) = Default::default();
        let ends = memchr::memchr_iter(b'\n', markdown.as_bytes());
        let lines = [0].into_iter().chain(ends.map(|at| at + 1)).collect();
        let mut outline = Self {
            markdown,
            lines,
            sections: vec![Section::default()],
            seams,
            atoms,
            tables,
            is_after_label,
        };
        let mut path: Vec<(pulldown_cmark::HeadingLevel, String)> = Vec::new();
        let (mut depth, mut in_heading) = (0, false);
        for (event, span) in super::events(markdown) {
            match event {
                Event::Start(tag) => {
                    if let (Tag::Heading { level, .. }, 0) = (&tag, depth) {
                        let is_child = path.last().is_some_and(|(above, _)| above < level);
                        outline.open_section(&span, is_child);
                        path.retain(|(above, _)| above < level);
                        path.push((*level, String::new()));
                        in_heading = true;
                    }
                    outline.note(&tag, span, depth);
                    depth += 1;
                }
                Event::End(tag) => {
                    depth -= 1;
                    if let (TagEnd::Heading(_), 0, Some(section)) =
                        (tag, depth, outline.sections.last_mut())
                    {
                        section.headings =
                            path.iter().map(|(_, text)| text.trim().into()).collect();
                        in_heading = false;
                    }
                }
                Event::Text(text) | Event::Code(text) | Event::InlineMath(text) if in_heading => {
                    path.last_mut().into_iter().for_each(|(_, heading)| heading.push_str(&text));
                }
                Event::InlineMath(text) if text.len() > LONGEST_INLINE_FORMULA => {}
                Event::Code(_) | Event::InlineMath(_) | Event::DisplayMath(_) => {
                    outline.protect(span)
                }
                _ => {}
            }
        }
        outline
    }

    /// A heading with nothing under it but a subsection goes with that subsection.
    fn open_section(&mut self, heading: &Range<usize>, is_child: bool) {
        match self.sections.last_mut() {
            Some(open) if is_child && self.markdown[open.body..heading.start].trim().is_empty() => {
                open.body = heading.end;
            }
            _ => self.sections.push(Section {
                start: heading.start,
                body: heading.end,
                headings: Vec::new(),
            }),
        }
    }

    fn note(&mut self, tag: &Tag<'_>, span: Range<usize>, depth: usize) {
        let line = || self.lines[self.lines.partition_point(|at| *at <= span.start) - 1];
        match tag {
            Tag::Link { .. } | Tag::Image { .. } => self.protect(span),
            Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::TableCell | Tag::TableHead => {}
            Tag::Table(_) => {
                // The header, its rule and the first row stay together.
                let start = line();
                let mut lines = self.markdown[start..span.end].split_inclusive('\n').map(str::len);
                let rows = start + lines.by_ref().take(2).sum::<usize>();
                self.tables.push((rows..span.end, self.markdown[start..rows].trim_end()));
                self.seams.push((start, depth));
                self.is_after_label = false;
                self.protect(start..rows + lines.next().unwrap_or(0));
            }
            _ => {
                let start = line();
                if self.atoms.last().is_none_or(|atom| atom.end <= start) {
                    self.seams.push((start, if self.is_after_label { AFTER_LABEL } else { depth }));
                }
                self.is_after_label =
                    *tag == Tag::Paragraph && is_label(&self.markdown[span.clone()]);
                if matches!(tag, Tag::CodeBlock(_) | Tag::TableRow | Tag::Heading { .. }) {
                    self.protect(start..span.end);
                }
            }
        }
    }

    fn protect(&mut self, span: Range<usize>) {
        match self.atoms.last_mut() {
            Some(last) if last.end > span.start => last.end = last.end.max(span.end),
            _ => self.atoms.push(span),
        }
    }

    /// Where the first piece of `rest` ends. `body` is where the text under the headings starts.
    fn cut(&self, rest: Range<usize>, body: usize, limit: usize) -> usize {
        let Some(reach) = self.reach(&rest, limit) else { return rest.end };
        let floor = rest.start.max(body);
        let seams = &self.seams[self.seams.partition_point(|(at, _)| *at <= floor)..];
        let furthest = self.skip_space(reach);
        let within = seams.iter().take_while(|(at, _)| *at <= furthest);
        if let Some(&(at, depth)) =
            within.max_by_key(|(at, depth)| (std::cmp::Reverse(*depth), *at))
        {
            let later = (depth == AFTER_LABEL).then(|| self.break_in_text(at..reach)).flatten();
            let ends_word = |later: &usize| self.markdown[..*later].ends_with([' ', '\n']);
            return later.filter(ends_word).unwrap_or(at).min(rest.end);
        }
        if let Some(at) = self.break_in_text(floor..reach) {
            return at;
        }
        // Nothing can be cut within reach. The headings go alone if that keeps the next piece in bounds.
        let end = self.atom_at(floor + 1).map_or(floor, |atom| atom.end).min(rest.end);
        let fits_alone = self.reach(&(floor.min(end)..end), limit).is_none();
        let cut = if floor > rest.start && fits_alone { floor } else { self.skip_space(end) };
        cut.max(self.markdown.ceil_char_boundary(rest.start + 1)).min(rest.end)
    }

    /// Where the limit falls, unless all of `span` is within it.
    fn reach(&self, span: &Range<usize>, limit: usize) -> Option<usize> {
        let text = self.markdown[span.clone()].trim_end();
        text.char_indices().nth(limit).map(|(at, _)| span.start + at)
    }

    /// The last end of a sentence in the later half of `span`, else of a word, else of a character.
    fn break_in_text(&self, span: Range<usize>) -> Option<usize> {
        let text = self.markdown.get(span.clone())?;
        let places = text.char_indices().rev().map(|(at, c)| span.start + at + c.len_utf8());
        let places = places.filter(|at| self.atom_at(*at).is_none());
        let before = |at: usize| &self.markdown[..at];
        let ends_sentence = |at: &usize| {
            let marks = [". ", "! ", "? ", "\n", "。", "！", "？", "। ", "؟ ", "۔ "];
            marks.iter().any(|mark| before(*at).ends_with(mark))
        };
        let late =
            places.clone().take_while(|at| *at > span.start + text.len() / 2).find(ends_sentence);
        late.or_else(|| places.clone().find(|at| before(*at).ends_with(' ')))
            .or_else(|| places.clone().next())
    }

    /// The atom that a cut at `at` would split.
    fn atom_at(&self, at: usize) -> Option<&Range<usize>> {
        self.atoms
            .get(self.atoms.partition_point(|atom| atom.end <= at))
            .filter(|atom| atom.start < at)
    }

    fn table_header_at(&self, at: usize) -> Option<&'a str> {
        let (rows, header) =
            self.tables.get(self.tables.partition_point(|(rows, _)| rows.end <= at))?;
        (rows.start <= at).then_some(header)
    }

    fn skip_space(&self, at: usize) -> usize {
        self.markdown.len() - self.markdown[at..].trim_start_matches('\n').len()
    }
}

fn is_label(paragraph: &str) -> bool {
    let text = paragraph.trim_end();
    let is_wrapped = |mark: &str| {
        let inner = text.strip_prefix(mark).and_then(|it| it.strip_suffix(mark));
        inner.is_some_and(|inner| !inner.contains(mark))
    };
    is_wrapped("`") || is_wrapped("**")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_term_stays_with_its_definition() {
        let text = "It does a thing. ".repeat(4);
        let page = format!("`first()`\n\n{text}\n\n**Second**\n\n{text}");
        for limit in [50, 100] {
            let chunks = super::split(&page, limit);
            assert!(chunks.iter().all(|it| it.text.ends_with('.')), "{chunks:?}");
        }
    }

    #[test]
    fn long_blank_runs_add_no_pieces() {
        let (lines, words) = ("\n".repeat(1 << 20), "word ".repeat(100_000));
        let page = format!("# H{lines}{words}{lines}[a]: b\n\nend{lines}");
        let chunks = super::split(&page, 6);
        assert_eq!(chunks.iter().filter(|chunk| chunk.text == "word").count(), 100_000);
        assert_eq!(chunks.len(), 100_003);
    }

    #[test]
    fn a_line_of_nested_quotations_is_kept() {
        let page = ">".repeat(500_000) + "x";
        assert_eq!(super::split(&page, 1 << 20)[0].text, page);
    }
}
