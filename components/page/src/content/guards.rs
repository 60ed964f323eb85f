//! Puts back what the model dropped from inside the content: a loss is worse than some clutter.

use sitesheaf_html::Tag;

use super::outline::Block;
use super::survey::Survey;

/// One entry before each value, and one after the last.
pub fn running_total(values: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut sum = 0;
    let sums = values.map(|value| {
        sum += value;
        sum
    });
    [0].into_iter().chain(sums).collect()
}

pub fn mend(survey: &Survey, kept: &mut [bool]) {
    let runs = survey.outline.runs.iter().zip(&*kept);
    let before = running_total(runs.map(|(run, &kept)| if kept { run.amount.text } else { 0 }));
    let mut guard = Guard { survey, before, kept };
    let mut position = 0;
    while let Some(block) = survey.outline.blocks.get(position) {
        let letters = guard.kept_letters(block);
        position = if letters == 0 || letters == block.amount.text {
            block.end
        } else if guard.is_indivisible(position) {
            guard.restore(position);
            block.end
        } else {
            guard.fill_flow(position);
            position + 1
        };
    }
    guard.restore_headings();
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

    /// A list or table of plain items, of which a fair part is kept. Others lay out cards or pages.
    fn is_indivisible(&self, position: usize) -> bool {
        use Tag::*;
        let block = self.block(position);
        if !matches!(block.tag, Ul | Ol | Dl | Table | Tr | Blockquote)
            || self.kept_letters(block) < block.amount.text / 4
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
        let Block { tag, amount, .. } = *self.block(position);
        matches!(tag, P | Ul | Ol | Dl | Blockquote | Details) && amount.linked <= amount.text / 2
    }

    /// A heading stays if what follows it does.
    fn restore_headings(&mut self) {
        for run in (1..self.kept.len()).rev() {
            let block = self.survey.outline.runs[run - 1].block;
            if self.kept[run] && self.block(block).tag.heading_level().is_some() {
                self.kept[run - 1] |= !self.survey.marks[block].is_clutter;
            }
        }
    }
}
