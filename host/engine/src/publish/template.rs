//! What a site repeats inside the content of nearly every page.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::page::{Block, Role};

/// A template is learnt from this many of a host's pages, chosen without regard to timing.
pub const SAMPLE: usize = 32;
pub const MIN_SAMPLE: usize = 20;
const SHARE_PERCENT: usize = 90;

/// The hashes of the repeated blocks.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Template(BTreeSet<u64>);

impl Template {
    pub fn learn(sample: &[Vec<Block>]) -> Self {
        if sample.len() < MIN_SAMPLE {
            return Self::default();
        }
        let mut pages_with = HashMap::<u64, usize>::new();
        for blocks in sample {
            let candidates = blocks.iter().filter(|block| block.role != Role::Kept);
            for hash in candidates.flat_map(|block| block.hashes).collect::<BTreeSet<_>>() {
                *pages_with.entry(hash).or_default() += 1;
            }
        }
        pages_with.retain(|_, pages| *pages * 100 >= sample.len() * SHARE_PERCENT);
        Self(pages_with.into_keys().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A page that would be left with only headings is given whole.
    pub fn cut<'a>(&self, content: &'a str, blocks: &[Block]) -> Cow<'a, str> {
        if self.is_empty() {
            return content.into();
        }
        let stays = self.survivors(blocks);
        let has_body = blocks.iter().zip(&stays).any(|(block, stays)| *stays && block.level == 0);
        if !has_body || !stays.contains(&false) {
            return content.into();
        }
        let (mut kept, mut start) = (String::with_capacity(content.len()), 0);
        for (block, stays) in blocks.iter().zip(stays) {
            let Some(text) = content.get(start..block.end as usize) else { return content.into() };
            kept += if stays { text } else { "" };
            start = block.end as usize;
        }
        kept.truncate(kept.trim_end_matches('\n').len());
        (kept + "\n").into()
    }

    /// Works backwards, since a lead-in goes only with all that it introduces.
    fn survivors(&self, blocks: &[Block]) -> Vec<bool> {
        let mut stays = vec![true; blocks.len()];
        // Whether anything stays between here and the next heading of each level.
        let mut section_stays = [false; 7];
        for (at, block) in blocks.iter().enumerate().rev() {
            let level = usize::from(block.level).min(6);
            let repeated = block.hashes.iter().any(|hash| self.0.contains(hash));
            stays[at] = match block.role {
                Role::Plain => !repeated,
                Role::LeadIn if level > 0 => !repeated || section_stays[level],
                Role::LeadIn => {
                    !repeated || stays.get(at + 1) == Some(&true) && blocks[at + 1].level == 0
                }
                Role::Kept => true,
            };
            section_stays.iter_mut().for_each(|section| *section |= stays[at]);
            if level > 0 {
                section_stays[level..].fill(false);
            }
        }
        stays
    }
}
