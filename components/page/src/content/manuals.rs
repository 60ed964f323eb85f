//! Reference manuals. The model has learnt from sites with a great deal of clutter, and takes a
//! manual's contents, and its terse or repetitive parts, for more of it.

use std::cell::LazyCell;

use sitesheaf_html::Tag;

use super::genres::LONGEST_INTRODUCTION;
use super::outline::{Amount, Outline};
use super::roles::{self, Role};
use super::survey::Survey;
use crate::landmarks::Landmarks;

/// Programs that put nothing around a text but links.
#[rustfmt::skip]
const GENERATORS: [&str; 9] = [
    "asciidoc", "docbook", "doxygen", "groff", "javadoc", "latex2html", "makeinfo", "pandoc", "texi",
];
/// A page with more scripts than this has a site around it. A generator may add as many again.
const MOST_SCRIPTS: usize = 12;
/// Listings and terms.
const FEWEST_ENTRIES: usize = 4;
/// The brackets and arrows around a link to the next page.
const MOST_MARKS: u32 = 8;

fn is_generated(page: &Landmarks) -> bool {
    let is_known = |name: String| GENERATORS.iter().any(|known| name.starts_with(known));
    page.contents("generator").map(|name| name.to_ascii_lowercase()).any(is_known)
}

/// Keeps all but links and clutter: to the end of a generator's page, to the last paragraph of a bare one, or else
/// to the last entry.
pub fn keep_whole(survey: &Survey, page: &Landmarks, kept: &mut [bool]) {
    let (outline, scripts) = (survey.outline, page.all(Tag::Script).count());
    let is_generated = scripts <= 2 * MOST_SCRIPTS && is_generated(page);
    if scripts > MOST_SCRIPTS && !is_generated {
        return;
    }
    let block = |run: usize| &outline.blocks[outline.runs[run].block];
    let own = (0..kept.len()).filter(|&run| {
        let mark = &survey.marks[outline.runs[run].block];
        !mark.is_clutter && !mark.is_comment
    });
    let is_entry = |run: &usize| matches!(block(*run).tag, Tag::Pre | Tag::Dt);
    // Footers are set as lists of terms too, with only links below each.
    let is_explained = |run: &usize| {
        block(*run).tag == Tag::Pre
            || outline.runs.get(run + 1).is_some_and(|it| it.amount.linked < it.amount.text)
    };
    let end = match own.clone().filter(is_entry).filter(is_explained).enumerate().last() {
        _ if is_generated => Some(kept.len()),
        Some((before, last)) if before + 1 >= FEWEST_ENTRIES => Some(last),
        _ => None,
    };
    let is_paragraph = |run: &usize| {
        let Amount { prose, linked, .. } = outline.runs[*run].amount;
        matches!(block(*run).tag, Tag::P | Tag::Pre) && (prose > 0 || linked == 0)
    };
    // Nearly every site that has clutter also describes its pages for search engines.
    let is_bare = page.meta(&["og:title", "twitter:card", "description"]).is_none();
    let of_text = is_bare.then(|| end_of_column(outline, kept)).flatten();
    let of_text = of_text.and_then(|end| own.clone().filter(|run| *run < end).rfind(is_paragraph));
    let Some(end) = end.max(of_text) else { return };
    // Doxygen's title is no heading.
    let is_title = |run: usize| {
        Some(outline.runs[run].block) == survey.heading
            || is_generated && outline.document.has_class(block(run).node, "title")
    };
    let Some(start) = own.clone().find(|&run| kept[run] || is_title(run)) else { return };
    for run in own.filter(|run| (start..=end).contains(run)) {
        let Amount { text, linked, .. } = outline.runs[run].amount;
        let has_words = linked == 0 || text - linked > linked.max(MOST_MARKS);
        kept[run] |= has_words || is_entry(&run) || block(run).tag == Tag::Dd;
    }
}

/// The position past the runs of the innermost block that holds all that is kept.
fn end_of_column(outline: &Outline, kept: &[bool]) -> Option<usize> {
    let (first, last) = (kept.iter().position(|it| *it)?, kept.iter().rposition(|it| *it)?);
    let mut around = outline.above(outline.runs[last].block).map(|it| &outline.blocks[it].runs);
    Some(around.find(|runs| runs.start <= first).map_or(kept.len(), |runs| runs.end))
}

/// A book's or a chapter's own page may be little but its heading and its table of contents.
pub fn keep_contents(survey: &Survey, page: &Landmarks, kept: &mut [bool]) {
    let (outline, is_generated) = (survey.outline, LazyCell::new(|| is_generated(page)));
    let later = outline.blocks.iter().zip(&survey.marks).skip(survey.heading.unwrap_or(0) + 1);
    let mut named = later.filter(|(_, mark)| mark.naming.role == Role::Furniture);
    let Some((contents, _)) = named.find(|(block, _)| {
        roles::is_contents(outline.document, block.node)
            && (survey.holds_heading(block.parent) || *is_generated)
    }) else {
        return;
    };
    let others = (0..kept.len()).filter(|run| kept[*run] && !contents.runs.contains(run));
    let letters: u32 = others.map(|run| outline.runs[run].amount.text).sum();
    if letters < 2 * contents.amount.text && (letters < LONGEST_INTRODUCTION || *is_generated) {
        kept[contents.runs.clone()].fill(true);
    }
}
