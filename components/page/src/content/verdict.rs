//! Decides which runs stay, and turns that into the nodes to write.

use sitesheaf_html::{NodeId, NodeSet, Tag};

use super::features::Features;
use super::hints::Hints;
use super::survey::Survey;
use super::{Choice, Model, Outline, context, genres, guards, manuals, phrases, plain};
use crate::landmarks::Landmarks;

/// A page with more runs than this is a book or a data dump, and its table would fill the memory.
const MOST_SCORED_RUNS: usize = 100_000;

impl Outline<'_> {
    pub fn main_content(
        &self,
        page: &Landmarks,
        title: &str,
        heading: Option<NodeId>,
        model: &Model,
        excluded: NodeSet,
    ) -> Choice {
        let mut survey = Survey::take(self, heading, model);
        let mut kept = vec![false; self.runs.len()];
        let hints = || Hints::read(page, title);
        let scope = plain::scope(&survey);
        if plain::is_plain(&survey, scope) || survey.open.len() > MOST_SCORED_RUNS {
            plain::keep(&survey, scope, || hints().is_thread(), &mut kept);
        } else {
            let hints = hints();
            let mut features = Features::of(&mut survey, &hints, model);
            let chances = context::chances(&mut features, &survey, model);
            keep_by_chance(&survey, &chances, &mut kept);
            genres::mend(&survey, &features, &hints, &mut kept);
            if !hints.is_thread() {
                manuals::keep_whole(&survey, page, &mut kept);
            }
            guards::mend(&survey, &features, &mut kept);
        }
        phrases::drop_stock(&survey, &mut kept);
        manuals::keep_contents(&survey, page, &mut kept);
        if let Some(heading) = survey.heading {
            kept[self.blocks[heading].runs.clone()].fill(true);
        }
        if kept.contains(&true) { self.choice(&kept, excluded) } else { self.whole(excluded) }
    }

    fn choice(&self, kept: &[bool], mut dropped: NodeSet) -> Choice {
        let counts = guards::running_total(kept.iter().map(|&kept| u32::from(kept)));
        let mut root = 0;
        let mut position = 1;
        while let Some(block) = self.blocks.get(position) {
            let count = counts[block.runs.end] - counts[block.runs.start];
            if count == counts[kept.len()] && is_container(block.tag) && block.parent == root {
                root = position;
            } else if count == 0 {
                dropped.insert(block.node);
            }
            position = if count == 0 { block.end } else { position + 1 };
        }
        for (run, _) in self.runs.iter().zip(kept).filter(|(_, kept)| !**kept) {
            let runs = &self.blocks[run.block].runs;
            if counts[runs.end] > counts[runs.start] {
                dropped.extend(self.texts[run.texts.clone()].iter().copied());
            }
        }
        let is_kept = |run: usize| kept.get(run) == Some(&true);
        let stray = |&&(_, run): &&(NodeId, usize)| !is_kept(run) && !is_kept(run.wrapping_sub(1));
        dropped.extend(self.pictures.iter().filter(stray).map(|picture| picture.0));
        dropped.extend(self.ornaments.iter().copied());
        self.choose(root, dropped)
    }
}

fn is_container(tag: Tag) -> bool {
    matches!(tag, Tag::Div | Tag::Main | Tag::Article | Tag::Section | Tag::Other | Tag::Form)
}

/// Keeps the runs that raise the expected F1, which are those with a chance above half of it.
fn keep_by_chance(survey: &Survey, chances: &[f32], kept: &mut [bool]) {
    let lengths = survey.open.iter().map(|&run| survey.outline.runs[run].amount.text as f32);
    let runs = chances.iter().zip(lengths);
    let expected: f32 = runs.clone().map(|(chance, length)| chance * length).sum();
    let cut = (0..4).fold(0.0, |cut, _| {
        let above = runs.clone().filter(|(chance, _)| **chance >= cut);
        let (found, text) = above.fold((0.0, 1.0), |(found, text), (chance, length)| {
            (found + chance * length, text + length)
        });
        found / (text + expected)
    });
    survey.open.iter().zip(chances).for_each(|(&run, &chance)| kept[run] = chance >= cut);
}
