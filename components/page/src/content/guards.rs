//! Puts back what the model dropped from inside the content: a loss is worse than some clutter.

use sitesheaf_html::{NodeId, Tag};

use super::excuses::MOST_RUNS_IN_A_CARD;
use super::features::Features;
use super::hashing::Tally;
use super::outline::{Block, Outline, Run};
use super::roles::{self, Role};
use super::survey::Survey;
use super::table::size;

/// One with more has lost its end tag.
const MOST_RUNS_IN_A_HEADING: usize = 3;

/// One entry before each value, and one after the last.
pub fn running_total(values: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut sum = 0;
    let sums = values.map(|value| {
        sum += value;
        sum
    });
    [0].into_iter().chain(sums).collect()
}

pub fn mend(survey: &Survey, features: &Features, kept: &mut [bool]) {
    complete_series(survey, features, kept);
    credit_posts(survey, features, kept);
    keep_declaration(survey, kept);
    let runs = survey.outline.runs.iter().zip(&*kept);
    let before = running_total(runs.map(|(run, &kept)| if kept { run.amount.text } else { 0 }));
    let mut guard = Guard { survey, before, kept };
    let (mut position, mut filled) = (0, 0);
    while let Some(block) = survey.outline.blocks.get(position) {
        let letters = guard.kept_letters(block);
        position = if letters == 0 || letters == block.amount.text {
            block.end
        } else if guard.is_indivisible(position) {
            guard.restore(position);
            block.end
        } else {
            // Authors mark these out as one whole, so less of them need be kept.
            let is_one_text = matches!(block.tag, Tag::Section | Tag::Article)
                && survey.holds_heading(position)
                || block.tag == Tag::Dl;
            let quarters = if is_one_text { 1 } else { 3 };
            if position >= filled && letters >= block.amount.text / 4 * quarters {
                guard.fill_document(position, features);
                filled = block.end;
            }
            guard.fill_flow(position);
            position + 1
        };
    }
    guard.restore_companions();
    guard.restore_short_sections();
}

/// What is kept of most cards, posts or lines that are marked up alike is kept of them all.
fn complete_series(survey: &Survey, features: &Features, kept: &mut [bool]) {
    let runs = &survey.outline.runs;
    let members = survey.open.iter().enumerate().filter_map(|(row, &run)| {
        let place = &features.places[runs[run].block];
        (if runs[run].amount.prose > 0 {
            !features.is_copy(row)
        } else {
            place.item.is_some() || place.alike[0] >= size(3)
        })
        .then_some((run, place.path))
    });
    let mut paths = Tally::<[u32; 2]>::with_room(survey.open.len());
    for (run, path) in members.clone() {
        paths.at(path)[usize::from(kept[run])] += runs[run].amount.text;
    }
    for (run, path) in members {
        let [dropped, found] = *paths.at(path);
        kept[run] |= found > dropped && !survey.marks[runs[run].block].is_clutter;
    }
}

/// A post that stays keeps its author and its date, and a card its title and its price.
fn credit_posts(survey: &Survey, features: &Features, kept: &mut [bool]) {
    let outline = survey.outline;
    let before = running_total(kept.iter().map(|&kept| u32::from(kept)));
    let mut credited = [None; 3];
    for (row, &position) in survey.open.iter().enumerate() {
        let run = &outline.runs[position];
        let Some(item) = features.places[run.block].item else { continue };
        let runs = &outline.blocks[item].runs;
        if run.amount.prose > 0 || before[runs.end] == before[runs.start] {
            continue;
        }
        if features.has_price(row) && !survey.marks[run.block].is_clutter {
            kept[position] |= credited[2].replace(item) != Some(item);
        }
        let is_title = outline.is_heading(run);
        kept[position] |=
            is_title && runs.len() <= MOST_RUNS_IN_A_CARD && !survey.marks[run.block].is_clutter;
        if credited[..2] == [Some(item); 2] {
            continue;
        }
        if let Some(credit) = credit(survey, row) {
            let sort = usize::from(outline.document.tag(credit) == Tag::Time);
            kept[position] |= credited[sort].replace(item) != Some(item);
        }
    }
}

/// A reference page gives its subject's declaration between the main heading and the text.
fn keep_declaration(survey: &Survey, kept: &mut [bool]) {
    let (outline, Some(heading)) = (survey.outline, survey.heading) else { return };
    let below = outline.blocks[heading].runs.end..kept.len();
    let Some(text) = below.clone().find(|&run| kept[run]) else { return };
    for run in below.start..text {
        let block = outline.runs[run].block;
        kept[run] = outline.blocks[block].tag == Tag::Pre && !survey.marks[block].is_clutter;
    }
}

/// The element that marks a row as a post's author or date.
pub fn credit(survey: &Survey, row: usize) -> Option<NodeId> {
    let (document, run) = (survey.outline.document, survey.run(row));
    let mut around = document.ancestors(survey.outline.texts[run.texts.end - 1]).take(3);
    around.find(|&node| run.amount.prose == 0 && roles::is_credit(document, node))
}

struct Guard<'a> {
    survey: &'a Survey<'a>,
    /// The letters that the model kept before each run.
    before: Vec<u32>,
    kept: &'a mut [bool],
}

impl<'a> Guard<'a> {
    fn block(&self, position: usize) -> &'a Block {
        &self.survey.outline.blocks[position]
    }

    fn kept_letters(&self, block: &Block) -> u32 {
        self.before[block.runs.end] - self.before[block.runs.start]
    }

    fn restore(&mut self, position: usize) {
        for run in self.block(position).runs.clone() {
            self.kept[run] |= !self.survey.marks[self.survey.outline.runs[run].block].is_clutter;
        }
    }

    /// A heading; or a list or table of plain items, of which a fair part is kept. Others lay out cards or pages.
    fn is_indivisible(&self, position: usize) -> bool {
        use Tag::*;
        let block = self.block(position);
        if block.tag.heading_level().is_some() {
            return block.runs.len() <= MOST_RUNS_IN_A_HEADING;
        }
        if !matches!(block.tag, Ul | Ol | Dl | Table | Tr | Blockquote)
            || self.kept_letters(block) < block.amount.text / 4
            || block.end - position > 8 * block.runs.len()
        {
            return false;
        }
        let inside = &self.survey.outline.blocks[position + 1..block.end];
        let items = inside.iter().filter(|inner| matches!(inner.tag, Li | Dt | Dd | Td | Th | P));
        2 * block.runs.len() <= 3 * items.count()
    }

    /// Among a block's own kept paragraphs, brings back the other things that authors write.
    fn fill_flow(&mut self, position: usize) {
        let children = self.survey.outline.children(position);
        let is_paragraph = |&child: &usize| {
            let block = self.block(child);
            block.tag == Tag::P && block.amount.prose > 0 && self.kept_letters(block) > 0
        };
        let mut paragraphs = children.clone().filter(is_paragraph);
        let Some(first) = paragraphs.next() else { return };
        let last = paragraphs.last().unwrap_or(first);
        for child in children {
            let is_inside = (first..last).contains(&child);
            if self.is_exhibit(child) || is_inside && self.is_writing(child) {
                self.restore(child);
            }
            // What is named as a control but was too wordy for the frame is part of the text.
            let mark = self.survey.marks[child];
            if is_inside && mark.naming.role == Role::Control && !mark.is_frame {
                for run in self.block(child).runs.clone() {
                    self.kept[run] |= self.survey.outline.runs[run].amount.prose > 0;
                }
            }
        }
    }

    /// Code, a table or a figure, with little else around it.
    fn is_exhibit(&self, position: usize) -> bool {
        let block = self.block(position);
        let outermost = self.survey.outline.blocks[position..block.end].iter().take(6);
        let mut most_of_it = outermost.filter(|inner| inner.amount.text > block.amount.text / 2);
        most_of_it.any(|inner| matches!(inner.tag, Tag::Pre | Tag::Table | Tag::Figure))
    }

    fn is_writing(&self, position: usize) -> bool {
        use Tag::*;
        let Block { tag, amount, has_image, ref runs, .. } = *self.block(position);
        let is_captioned_image = has_image && runs.len() <= 2;
        (is_captioned_image || matches!(tag, P | Ul | Ol | Dl | Blockquote | Details))
            && amount.linked <= amount.text / 2
    }

    /// Inside a block that is nearly all kept, brings back all that has the markup of a document.
    fn fill_document(&mut self, position: usize, features: &Features) {
        use Tag::*;
        let (outline, runs) = (self.survey.outline, self.block(position).runs.clone());
        let is_technical = |run: &Run| {
            let block = &outline.blocks[run.block];
            matches!(block.tag, Pre | Dt | Dd)
                || outline.blocks[block.parent].tag == Dd
                || is_formula(outline, run)
                || [block, &outline.blocks[block.parent]]
                    .iter()
                    .any(|block| roles::is_footnote(outline.document, block.node))
        };
        // Plain paragraphs at either end are often bylines and appeals.
        let is_anchor = |&run: &usize| self.kept[run] || is_technical(&outline.runs[run]);
        let first = runs.clone().find(|&run| self.kept[run]).unwrap_or(runs.end);
        let last = runs.clone().rfind(is_anchor).unwrap_or(runs.start);
        for at in first..=last {
            let run = &outline.runs[at];
            let in_card = || {
                features.places[run.block]
                    .item
                    .is_some_and(|item| matches!(self.block(item).tag, Div | Article | Other))
            };
            let is_written = || match self.block(run.block).tag {
                P | Td | Th | Figcaption | Caption | Summary => true,
                Li => run.amount.linked < run.amount.text,
                // A notice between a manual's heading and its text.
                Div => {
                    let before = self.block(outline.runs[at.saturating_sub(1)].block);
                    before.tag.heading_level().is_some()
                        && self.block(run.block).runs.len() == 1
                        && run.amount.linked < run.amount.text
                }
                H3 | H4 => outline.blocks[self.block(run.block).parent].tag == Section,
                _ => false,
            };
            if !self.kept[at] && !self.survey.marks[run.block].is_clutter {
                self.kept[at] = is_technical(run) || is_written() && !in_card();
            }
        }
    }

    /// A section of one line, such as the links of a "See also", stays with its heading.
    fn restore_short_sections(&mut self) {
        for position in 1..self.survey.outline.blocks.len() {
            let Block { tag, parent, ref runs, .. } = *self.block(position);
            let is_pair =
                self.block(parent).runs == (runs.start..runs.start + 2) && runs.len() == 1;
            if is_pair && matches!(tag, Tag::H2 | Tag::H3) && self.kept[runs.start] {
                self.restore(parent);
            }
        }
    }

    /// A heading, a tab's label or a listing's file name stays if what follows it does, and code or an
    /// announced paragraph if what it follows does.
    fn restore_companions(&mut self) {
        let (outline, marks) = (self.survey.outline, &self.survey.marks);
        for (position, run) in outline.runs.iter().enumerate().rev() {
            let tag = self.block(run.block).tag;
            let stays = |beside: usize| self.kept.get(beside) == Some(&true);
            if !self.kept[position] && !marks[run.block].is_clutter {
                let is_label = || outline.is_tab_label(run) || names_a_file(outline, position);
                self.kept[position] = stays(position + 1)
                    && (outline.is_heading(run) || is_label())
                    || stays(position.wrapping_sub(1))
                        && (tag == Tag::Pre || tag == Tag::P && is_announced(outline, position));
            }
        }
    }
}

/// Whether a run, which is not the last, is a path just above a listing.
fn names_a_file(outline: &Outline, position: usize) -> bool {
    let [run, next] = [position, position + 1].map(|at| &outline.runs[at]);
    outline.blocks[next.block].tag == Tag::Pre
        && run.amount.linked == 0
        && outline.pieces(run).any(|it| it.trim_end_matches('.').contains(['.', '/']))
}

/// Whether a run, which is not the first, follows a colon in the same box.
fn is_announced(outline: &Outline, position: usize) -> bool {
    let holder = &outline.blocks[outline.blocks[outline.runs[position].block].parent];
    let before = outline.pieces(&outline.runs[position - 1]).next_back().unwrap_or_default();
    holder.runs.start < position && before.trim_end().ends_with([':', '：'])
}

fn is_formula(outline: &Outline, run: &Run) -> bool {
    let start = outline.pieces(run).next().unwrap_or_default().trim_ascii_start();
    run.has_math || ["\\[", "$$", "\\begin"].iter().any(|mark| start.starts_with(mark))
}
