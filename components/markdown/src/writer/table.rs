//! Tables: telling data from layout, and setting spanned cells in a plain grid.

use sitesheaf_html::{Document, NodeId, Tag};

use super::{Step, Writer};
use crate::bytes::is_blank;
use crate::traits::{self, Traits};
use crate::tree::{elements, near, number, short_text};
use crate::visibility::is_invisible;

/// How many places of the grid each cell may bring, so that output grows in line with input.
const PLACES_PER_CELL: usize = 32;
const LONGEST_VALUE: usize = 200;

struct Cell {
    node: NodeId,
    row: usize,
    column: usize,
}

/// What the cells hold.
#[derive(Default)]
struct Survey {
    has_headers: bool,
    has_content: bool,
    /// Holds what only a page does: another table, a heading or a listing.
    has_page: bool,
    has_table: bool,
    most_blocks: usize,
}

impl Writer<'_> {
    pub(super) fn table(&mut self, table: NodeId, traits: Traits) -> Step {
        let document = self.document;
        let mut cells = match document.tag(table) {
            _ if self.out.line().is_some() => Vec::new(),
            Tag::Table => self.cells(table),
            _ => self.cells_by_role(table).unwrap_or_default(),
        };
        let is_gutter = |cell: &Cell| {
            Traits::of(document, cell.node).has(traits::GUTTER)
                && self.is_gutter_beside_code(cell.node)
        };
        let is_listing = cells.first().is_some_and(is_gutter);
        if is_listing && cells.get(1).is_some_and(|c| near(document, c.node, Tag::Pre).is_none()) {
            return self.code_block(table);
        }
        // A row with the file's name may come first.
        let is_listing = is_listing || cells.get(1).is_some_and(|c| c.column == 0 && is_gutter(c));
        let is_layout = traits.has(traits::LAYOUT) && !is_grid_of_values(document, &cells);
        let is_callout = cells.first().is_some_and(|it| self.is_in_callout_table(it.node));
        if is_listing || is_layout || is_callout || !self.is_data(&cells) {
            self.block(table);
            return Step::Into;
        }
        for caption in elements(document, table).filter(|&n| document.tag(n) == Tag::Caption) {
            self.subtree(caption);
        }
        let width = place(document, &mut cells);
        self.grid(&cells, width);
        Step::Over
    }

    /// The cells that show, in the order that they do. Columns ignore spans as yet.
    fn cells(&self, table: NodeId) -> Vec<Cell> {
        let document = self.document;
        let shown = |parent, tags: &'static [Tag]| {
            let children = document.children(parent);
            children.filter(move |&n| tags.contains(&document.tag(n)) && self.shown(n).is_some())
        };
        let groups = [&[Tag::Thead], &[Tag::Tbody], &[Tag::Tfoot]].into_iter();
        let rows = groups.flat_map(|tag| shown(table, tag)).flat_map(|g| shown(g, &[Tag::Tr]));
        let mut cells = Vec::new();
        for line in rows {
            let row = cells.last().map_or(0, |last: &Cell| last.row + 1);
            // A dropped cell still holds its place.
            let own = document.children(line).filter(|&node| {
                matches!(document.tag(node), Tag::Td | Tag::Th) && !is_invisible(document, node)
            });
            cells.extend(own.enumerate().map(|(column, node)| Cell { node, row, column }));
        }
        cells
    }

    /// Nothing unless all the text of the element is in cells.
    fn cells_by_role(&self, table: NodeId) -> Option<Vec<Cell>> {
        let document = self.document;
        let (mut cells, mut starts_row) = (Vec::<Cell>::new(), true);
        let mut walk = document.walk(table);
        walk.next();
        while let Some(node) = walk.next_node() {
            match document.attr(node, "role").as_deref() {
                _ if is_invisible(document, node) => walk.skip_subtree(),
                Some("cell" | "gridcell" | "columnheader" | "rowheader") => {
                    let (row, column) = match (cells.last(), std::mem::take(&mut starts_row)) {
                        (Some(last), false) => (last.row, last.column + 1),
                        (last, _) => (last.map_or(0, |last| last.row + 1), 0),
                    };
                    cells.push(Cell { node, row, column });
                    walk.skip_subtree();
                }
                _ if self.dropped.contains(node) => walk.skip_subtree(),
                Some("row") => starts_row = true,
                Some("table" | "grid") => return None,
                _ if !is_blank(document.text(node)) => return None,
                _ => {}
            }
        }
        Some(cells)
    }

    fn is_data(&self, cells: &[Cell]) -> bool {
        let Some(last) = cells.last() else { return false };
        let mut survey = Survey::default();
        cells.iter().for_each(|cell| self.survey(cell.node, &mut survey));
        let is_grid = last.row > 0 && cells.iter().any(|cell| cell.column > 0);
        survey.has_content
            && match survey.has_headers {
                true => survey.most_blocks <= 40 && (is_grid || !survey.has_table),
                false => is_grid && !survey.has_page && survey.most_blocks <= 6,
            }
    }

    /// Passes over inner tables, so that no node is surveyed twice.
    fn survey(&self, cell: NodeId, survey: &mut Survey) {
        let document = self.document;
        survey.has_headers |= is_header(document, cell);
        let mut blocks = 0;
        let mut walk = document.walk(cell);
        while let Some(node) = walk.next_node() {
            match document.tag(node) {
                _ if self.dropped.contains(node) => walk.skip_subtree(),
                Tag::Text => {
                    survey.has_content = survey.has_content || !is_blank(document.text(node))
                }
                Tag::Img => survey.has_content = true,
                tag @ (Tag::Table | Tag::Div)
                    if tag == Tag::Table || Traits::of(document, node).has(traits::TABLE) =>
                {
                    (survey.has_page, survey.has_table) = (true, true);
                    walk.skip_subtree();
                }
                Tag::H1 | Tag::H2 | Tag::Pre | Tag::Blockquote => survey.has_page = true,
                Tag::Math => {
                    survey.has_content = true;
                    survey.has_page |= document.attr(node, "display").as_deref() == Some("block");
                    walk.skip_subtree();
                }
                Tag::P | Tag::H3 | Tag::H4 | Tag::Ul | Tag::Ol => blocks += 1,
                _ => {}
            }
        }
        survey.most_blocks = survey.most_blocks.max(blocks);
    }

    fn grid(&mut self, cells: &[Cell], width: usize) {
        let document = self.document;
        let mut rows = cells.chunk_by(|a, b| a.row == b.row).peekable();
        let height = cells.last().map_or(0, |last| last.row + 1);
        // Only the header must be as wide as the table.
        let padded = if width.saturating_mul(height) <= budget(cells) { width } else { 0 };
        let header = rows.next_if(|row| heads_columns(document, row)).unwrap_or_default();
        let mut first = !self.out.is_markdown() && header.is_empty();
        if !first {
            self.row(header, width, true);
        }
        if self.out.is_markdown() {
            let mut rules = vec!["---"; width];
            header.iter().for_each(|cell| rules[cell.column] = rule(document, cell.node));
            self.out.rule_row(&rules);
        }
        for row in rows {
            self.row(row, padded, std::mem::take(&mut first));
        }
    }

    fn row(&mut self, cells: &[Cell], width: usize, first: bool) {
        self.out.start_row(first);
        let width = cells.last().map_or(0, |last| last.column + 1).max(width);
        let mut cells = cells.iter().peekable();
        for column in 0..width {
            let start = self.out.start_cell(column == 0);
            if let Some(cell) = cells.next_if(|cell| cell.column == column) {
                self.subtree(cell.node);
                if self.out.place().0 == start {
                    self.icon(cell.node);
                }
            }
            self.out.end_cell(start);
        }
    }

    /// Says what a cell with no text means, as comparison tables answer with icons.
    fn icon(&mut self, cell: NodeId) {
        let document = self.document;
        let kept = document.descendants(cell).take(12).take_while(|&n| !self.dropped.contains(n));
        let is_for_readers = |class: &str| class == "sr-only" || class.starts_with("visually");
        let named = kept.clone().find_map(|node| match document.tag(node) {
            Tag::Button | Tag::Input => None,
            _ if document.classes(node).any(is_for_readers) => short_text(document, node, 40),
            _ => document.attr(node, "aria-label").filter(|_| node != cell),
        });
        let sign = |class: &str| match class.split_once('-')? {
            ("fa" | "bi" | "icon" | "lucide" | "glyphicon" | "mdi", name) => {
                match name.split('-').next()? {
                    "check" | "checkmark" | "tick" | "ok" => Some("✓"),
                    "times" | "xmark" | "x" | "cross" | "close" => Some("✗"),
                    _ => None,
                }
            }
            _ => None,
        };
        let drawn = kept.flat_map(|node| document.classes(node)).find_map(sign);
        self.out.text(named.as_deref().or(drawn).unwrap_or_default());
    }
}

/// Help centres call every table a presentation, and some of theirs hold data.
fn is_grid_of_values(document: &Document, cells: &[Cell]) -> bool {
    let rows = || cells.chunk_by(|a, b| a.row == b.row).map(<[_]>::len);
    rows().count() > 2
        && rows().min() == rows().max()
        && cells.iter().all(|cell| short_text(document, cell.node, LONGEST_VALUE).is_some())
}

fn budget(cells: &[Cell]) -> usize {
    cells.len() * PLACES_PER_CELL + 256
}

/// Moves each cell to its column and gives the table's width. Absurd spans are ignored.
fn place(document: &Document, cells: &mut [Cell]) -> usize {
    if let Some(columns) = spanned_columns(document, cells) {
        cells.iter_mut().zip(columns).for_each(|(cell, column)| cell.column = column);
    }
    cells.iter().map(|cell| cell.column + 1).max().unwrap_or(0)
}

fn spanned_columns(document: &Document, cells: &[Cell]) -> Option<Vec<usize>> {
    let mut work = budget(cells);
    // For each column, the first row that no cell above reaches into.
    let mut free_from: Vec<usize> = Vec::new();
    let mut columns = Vec::with_capacity(cells.len());
    let mut group = None;
    for row in cells.chunk_by(|a, b| a.row == b.row) {
        let own_group = document.ancestors(row[0].node).nth(1);
        if std::mem::replace(&mut group, own_group) != own_group {
            free_from.clear();
        }
        let mut column = 0;
        for cell in row {
            while free_from.get(column).is_some_and(|&free| free > cell.row) {
                (column, work) = (column + 1, work.checked_sub(1)?);
            }
            columns.push(column);
            let across =
                number(document, cell.node, "colspan").unwrap_or(1).clamp(1, 1000) as usize;
            let down = number(document, cell.node, "rowspan").unwrap_or(1) as usize;
            if down != 1 {
                let end = column + across;
                work = work.checked_sub(across + end.saturating_sub(free_from.len()))?;
                free_from.resize(free_from.len().max(end), 0);
                let until = if down == 0 { usize::MAX } else { cell.row.saturating_add(down) };
                free_from[column..end].fill(until);
            }
            column = column.checked_add(across)?;
        }
    }
    // A column where no cell starts would be empty from top to bottom.
    let mut used = columns.clone();
    used.sort_unstable();
    used.dedup();
    columns.iter_mut().for_each(|column| *column = used.partition_point(|other| other < column));
    let height = cells.last()?.row + 1;
    (used.len().saturating_mul(height) <= budget(cells)).then_some(columns)
}

fn is_header(document: &Document, cell: NodeId) -> bool {
    document.tag(cell) == Tag::Th
        || document.attr(cell, "role").is_some_and(|role| role.ends_with("header"))
        || document.ancestors(cell).nth(1).is_some_and(|group| document.tag(group) == Tag::Thead)
}

/// Markdown's tables must have a header. A first row of data is not made into one.
fn heads_columns(document: &Document, row: &[Cell]) -> bool {
    row.iter().all(|cell| {
        is_header(document, cell.node)
            || [Tag::B, Tag::Strong].iter().any(|&tag| near(document, cell.node, tag).is_some())
            || (cell.column == 0 && crate::tree::text_is(document, cell.node, 0, str::is_empty))
    })
}

fn rule(document: &Document, cell: NodeId) -> &'static str {
    let style = document.attr(cell, "style").unwrap_or_default();
    let styled = style.split_once("text-align:").and_then(|(_, rest)| rest.split(';').next());
    match document.attr(cell, "align").as_deref().or(styled).map(str::trim) {
        Some("left") => ":--",
        Some("center") => ":-:",
        Some("right") => "--:",
        _ => "---",
    }
}
