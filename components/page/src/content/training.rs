//! What `training/` needs to see of the model's inputs, by way of `examples/trainer.rs`.

use serde::Serialize;
use sitesheaf_html::{NodeId, NodeSet, decode, parse};

use super::features::{Features, inline_start};
use super::hints::Hints;
use super::model::Round;
use super::survey::{Survey, name_buckets};
use super::table::LANES;
use super::wording::Opening;
use super::{Model, Outline, context};
use crate::landmarks::Landmarks;
use crate::{Source, title};

/// The text and the hashed inputs of a page's open runs.
#[derive(Default, Serialize)]
pub struct Tokens {
    texts: Vec<String>,
    /// Each run's buckets in the table of words.
    words: Vec<Vec<usize>>,
    /// Each run's innermost element, as a position in `parents` and `names`.
    elements: Vec<usize>,
    parents: Vec<usize>,
    /// Each element's buckets in the table of names. The first element stands for none.
    names: Vec<Vec<usize>>,
}

pub fn tokens(source: Source, model: &Model) -> Tokens {
    with_survey(source, model, |survey, _| {
        let (outline, mut tokens) = (survey.outline, Tokens::default());
        let mut element = |node: Option<NodeId>, parent| {
            let mut buckets = Vec::new();
            if let Some(node) = node {
                name_buckets(outline.document, node, |bucket| buckets.push(bucket));
            }
            tokens.names.push(buckets);
            tokens.parents.push(parent);
            tokens.parents.len() - 1
        };
        for (position, (block, mark)) in outline.blocks.iter().zip(&survey.marks).enumerate() {
            element((position > 0 && !mark.is_frame).then_some(block.node), block.parent);
        }
        for run in survey.open.iter().map(|&run| &outline.runs[run]) {
            let inline = inline_start(outline, run).map(|node| element(Some(node), run.block));
            tokens.elements.push(inline.unwrap_or(run.block));
            tokens.texts.push(outline.pieces(run).collect::<Vec<_>>().join(" "));
            let mut buckets = Vec::new();
            Opening::of(outline.pieces(run)).buckets(|bucket| buckets.push(bucket), |_| {});
            tokens.words.push(buckets);
        }
        tokens
    })
}

/// The features of each open run, as the trees see them. The network's come first.
pub fn rows(source: Source, model: &Model) -> Vec<u8> {
    with_survey(source, model, |survey, hints| {
        let mut features = Features::of(survey, hints, model);
        let chances = model.chances(Round::Network, &features.table);
        context::add(&mut features, survey, &chances);
        let sheets = &features.table.sheets;
        let row = |row: usize| sheets[row / LANES].iter().map(move |column| column[row % LANES]);
        (0..features.table.rows).flat_map(row).map(|value| value as u8).collect()
    })
}

fn with_survey<T>(source: Source, model: &Model, read: impl Fn(&mut Survey, &Hints) -> T) -> T {
    let document = parse(decode(source.body, source.content_type.as_deref()));
    let page = Landmarks::find(&document, source.url.as_deref());
    let (title, heading) = title::find(&page);
    let outline = Outline::measure(&document, &NodeSet::default());
    read(&mut Survey::take(&outline, heading, model), &Hints::read(&page, &title))
}
