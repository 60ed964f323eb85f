//! Pages whose markup says all that there is to know: they come whole, less their clutter.

use sitesheaf_html::Tag;

use super::features::inline_start;
use super::roles::{self, Role};
use super::survey::Survey;

/// A page is plain if its content has no more different class names than this.
const MOST_NAMES: usize = 8;
/// With less prose than this outside its comments, a page is a thread.
const SHORTEST_ARTICLE: u32 = 1500;

/// The block that holds the content: the `<main>` if it has most of the prose, or else the page.
pub fn scope(survey: &Survey) -> usize {
    let blocks = &survey.outline.blocks;
    let all = prose(survey, 0..survey.outline.runs.len());
    let main = blocks.iter().position(|block| block.tag == Tag::Main);
    main.filter(|&main| 2 * prose(survey, blocks[main].runs.clone()) >= all).unwrap_or(0)
}

pub fn is_plain(survey: &Survey, scope: usize) -> bool {
    has_few_names(survey, scope, MOST_NAMES)
}

/// Whether a block has at most this many different class names, clutter aside.
pub fn has_few_names(survey: &Survey, scope: usize, most: usize) -> bool {
    let marks = survey.marks[scope..survey.outline.blocks[scope].end].iter();
    let mut names = Vec::with_capacity(most + 1);
    marks.filter(|mark| mark.naming.is_named && !mark.is_clutter).all(|mark| {
        if !names.contains(&mark.naming.signature) {
            names.push(mark.naming.signature);
        }
        names.len() <= most
    })
}

pub fn keep(survey: &Survey, scope: usize, is_thread: impl Fn() -> bool, kept: &mut [bool]) {
    let outline = survey.outline;
    let mut runs = outline.blocks[scope].runs.clone();
    // Labels and links ahead of the heading are a masthead.
    let heading = survey.heading.map_or(0, |heading| outline.blocks[heading].runs.start);
    if scope == 0 && prose(survey, 0..heading) == 0 && heading + 1 < runs.end {
        runs.start = heading;
    }
    let is_comment = |run: usize| survey.marks[outline.runs[run].block].is_comment;
    let is_article = prose(survey, runs.clone().filter(|&run| !is_comment(run)))
        >= SHORTEST_ARTICLE
        && runs.clone().any(is_comment)
        && !is_thread();
    for position in runs {
        let run = &outline.runs[position];
        let is_control = || {
            let tag = outline.blocks[run.block].tag;
            let is_title = tag == Tag::Dt || outline.is_heading(run);
            let start = inline_start(outline, run).filter(|_| run.texts.len() == 1 && !is_title);
            start.is_some_and(|node| roles::of(outline.document, node, Tag::Span) >= Role::Control)
        };
        kept[position] = !(survey.marks[run.block].is_clutter
            || is_article && is_comment(position)
            || is_control());
    }
}

/// The prose in some runs, clutter aside.
fn prose(survey: &Survey, runs: impl Iterator<Item = usize>) -> u32 {
    let runs = runs.map(|run| &survey.outline.runs[run]);
    runs.filter(|run| !survey.marks[run.block].is_clutter).map(|run| run.amount.prose).sum()
}
