//! Drops clutter that often has no name in the markup, and is known by how it opens in English.

use super::outline::{Outline, Run};
use super::survey::Survey;
use crate::text::contains_ignoring_case;

const LONGEST_PROMPT: u32 = 40;
const LONGEST_NOTICE: u32 = 600;
const MOST_SUGGESTIONS: usize = 12;
#[rustfmt::skip]
const SUGGESTIONS: [&str; 10] = [
    "related articles", "related posts", "related stories", "related links", "related products",
    "you may also like", "you might also like", "customers also", "read next", "share this",
];
const CONTENTS: [&str; 3] = ["contents", "table of contents", "on this page"];
const PAGERS: [&str; 3] = ["Next:", "Previous:", "Up:"];
const NOTICES: [&str; 5] =
    ["©", "copyright ©", "we use cookies", "this site uses cookies", "this website uses cookies"];

pub fn drop_stock(survey: &Survey, kept: &mut [bool]) {
    let outline = survey.outline;
    let content_end = content_end(survey);
    for (position, run) in outline.runs.iter().enumerate() {
        let is_short = run.amount.text <= LONGEST_PROMPT;
        let may_be_notice = position >= content_end
            && run.amount.text <= LONGEST_NOTICE
            && !survey.marks[run.block].in_landmark;
        let may_be_pager = run.links > 1 && run.amount.prose == 0;
        if !kept[position] || !(is_short || may_be_notice || may_be_pager) {
            continue;
        }
        let text = first_piece(outline, run);
        let opens = |with: &str| opens_with(text, with);
        let is_prompt = || {
            opens("skip to ") && run.amount.linked > 0 && contains_ignoring_case(text, "content")
                || opens("was this ") && contains_ignoring_case(text, "helpful?")
        };
        let is_pager = may_be_pager && PAGERS.iter().any(|it| text == it.as_bytes());
        if is_pager || is_short && is_prompt() || may_be_notice && NOTICES.into_iter().any(opens) {
            kept[position] = false;
        } else if is_short && outline.is_heading(run) && SUGGESTIONS.into_iter().any(opens) {
            let links = links_below(outline, position);
            kept[position..][..links + usize::from(links > 0)].fill(false);
        }
    }
}

/// The position past the runs of the nearest block that holds the main heading and more than a line.
fn content_end(survey: &Survey) -> usize {
    let (blocks, mut position) = (&survey.outline.blocks, survey.heading.unwrap_or(0));
    let own = blocks[position].amount.text;
    while position > 0 && blocks[position].amount.text <= own + LONGEST_PROMPT {
        position = blocks[position].parent;
    }
    blocks[position].runs.end
}

/// Whether a heading is that of suggestions or of the page's own contents.
pub fn heads_stock(outline: &Outline, heading: &Run) -> bool {
    let text = first_piece(outline, heading);
    SUGGESTIONS.into_iter().chain(CONTENTS).any(|with| opens_with(text, with))
}

fn first_piece<'a>(outline: &Outline<'a>, run: &Run) -> &'a [u8] {
    outline.pieces(run).next().unwrap_or_default().trim_ascii().as_bytes()
}

fn opens_with(text: &[u8], with: &str) -> bool {
    text.get(..with.len()).is_some_and(|start| start.eq_ignore_ascii_case(with.as_bytes()))
}

/// How many runs a heading's section has, if they are a few bare links. Otherwise zero.
fn links_below(outline: &Outline, heading: usize) -> usize {
    let parent = &outline.blocks[outline.blocks[outline.runs[heading].block].parent];
    let later = outline.runs[heading + 1..parent.runs.end].iter().take(MOST_SUGGESTIONS + 1);
    let section = later.take_while(|run| !outline.is_heading(run) || run.amount.linked > 0);
    let are_links = section.clone().all(|run| run.amount.linked == run.amount.text);
    Some(section.count()).filter(|&count| are_links && count <= MOST_SUGGESTIONS).unwrap_or(0)
}
