//! Structural rules for the main content: drop the furniture, narrow down to where the prose is,
//! and then drop the clusters of links that are left.

use sitesheaf_html::{NodeId, NodeSet, Tag};

use super::outline::{Amount, Block};
use super::roles::{self, Role};
use super::{Choice, Outline};

/// A block with more of the page than this is a wrapper named for its layout, whatever it is called.
const LARGEST_FURNITURE: f32 = 0.8;
/// The same, for a block that holds the main heading.
const LARGEST_FURNITURE_WITH_HEADING: f32 = 0.2;
/// With less prose than this outside its comments, in bytes, a page is a thread.
const SHORTEST_ARTICLE: u32 = 1500;
/// A form with more prose than this wraps content, as some server frameworks have it do.
const MOST_PROSE_IN_A_FORM: u32 = 300;
const LONGEST_BUTTON: u32 = 30;
/// What a byte of labels or links is worth beside a byte of prose.
const LABEL_WEIGHT: f32 = 0.2;
/// The part of its score that a block loses by being all links.
const LINK_PENALTY: f32 = 0.6;
const BODY_BONUS: f32 = 2.5;
const LANDMARK_BONUS: f32 = 1.4;

struct Pruning<'a> {
    outline: Outline<'a>,
    roles: Vec<Role>,
    is_dropped: Vec<bool>,
    /// The position of the main heading.
    heading: Option<usize>,
}

impl Outline<'_> {
    pub fn main_content(self, heading: Option<NodeId>, mut excluded: NodeSet) -> Choice {
        let count = self.blocks.len();
        let heading = self.blocks.iter().position(|block| Some(block.node) == heading);
        let (roles, is_dropped) = (vec![Role::Unknown; count], vec![false; count]);
        let mut page = Pruning { outline: self, roles, is_dropped, heading };
        page.drop_furniture();
        page.drop_comments();
        let root = page.narrow();
        page.drop_link_clusters(root);
        if page.block(root).amount.text == 0 {
            return page.outline.whole(excluded);
        }

        let mut roots = page.outline.roots(root);
        if let Some(heading) = heading.filter(|&heading| !page.is_kept_in(root, heading)) {
            roots.insert(0, page.block(heading).node);
        }
        let dropped = (0..count).filter(|&position| page.is_dropped[position]);
        excluded.extend(dropped.map(|position| page.block(position).node));
        Choice { roots, dropped: excluded }
    }
}

impl Pruning<'_> {
    fn block(&self, position: usize) -> &Block {
        &self.outline.blocks[position]
    }

    fn holds(&self, outer: usize, inner: usize) -> bool {
        (outer..self.block(outer).end).contains(&inner)
    }

    fn holds_heading(&self, position: usize) -> bool {
        self.heading.is_some_and(|heading| self.holds(position, heading))
    }

    fn is_kept_in(&self, root: usize, position: usize) -> bool {
        let hides = |outer| self.is_dropped[outer] && self.holds(outer, position);
        self.holds(root, position) && !(root..position).any(hides)
    }

    /// The positions still kept, leaving out what lies in a block for which `is_leaf` holds.
    fn kept(&self, is_leaf: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
        let all = std::iter::successors(Some(0), move |&position| {
            let skips = self.is_dropped[position] || is_leaf(position);
            let next = if skips { self.block(position).end } else { position + 1 };
            (next < self.outline.blocks.len()).then_some(next)
        });
        all.filter(|&position| !self.is_dropped[position])
    }

    /// The outermost kept blocks that pass `test`.
    fn outermost(&self, test: impl Fn(usize) -> bool + Copy) -> impl Iterator<Item = usize> {
        self.kept(test).filter(move |&position| test(position))
    }

    /// Offers `should_drop` the blocks below `root` from the outside in, but none inside `whole`.
    fn prune(
        &mut self,
        root: usize,
        whole: &[Tag],
        mut should_drop: impl FnMut(&mut Self, usize) -> bool,
    ) {
        let mut position = root + 1;
        while position < self.block(root).end {
            let is_heading = Some(position) == self.heading;
            if !self.is_dropped[position] && !is_heading && should_drop(self, position) {
                self.drop(position);
            }
            let block = self.block(position);
            let skips = self.is_dropped[position] || is_heading || whole.contains(&block.tag);
            position = if skips { block.end } else { position + 1 };
        }
    }

    fn drop(&mut self, mut position: usize) {
        self.is_dropped[position] = true;
        let amount = self.block(position).amount;
        while position != 0 {
            position = self.block(position).parent;
            self.outline.blocks[position].amount -= amount;
        }
    }

    fn drop_furniture(&mut self) {
        let page_weight = weight(self.block(0).amount);
        self.prune(0, &[Tag::Pre], |page, position| {
            let (document, &Block { node, tag, amount, .. }) =
                (page.outline.document, page.block(position));
            page.roles[position] = roles::of(document, node, tag);
            let holds_heading = page.holds_heading(position);
            let is_furniture = page.roles[position] == Role::Furniture
                || match tag {
                    Tag::Header => !holds_heading && amount.linked > amount.text / 3,
                    Tag::Aside => !roles::is_note(document, node),
                    Tag::Form => !holds_heading && amount.prose < MOST_PROSE_IN_A_FORM,
                    Tag::Button => {
                        amount.text < LONGEST_BUTTON && !roles::is_disclosure(document, node)
                    }
                    _ => false,
                };
            let largest =
                if holds_heading { LARGEST_FURNITURE_WITH_HEADING } else { LARGEST_FURNITURE };
            is_furniture && weight(amount) <= largest * page_weight
        });
    }

    fn drop_comments(&mut self) {
        let is_comments =
            |position| self.roles[position] == Role::Comments && !self.holds_heading(position);
        let comments: Vec<_> = self.outermost(is_comments).collect();
        let prose: u32 = comments.iter().map(|&position| self.block(position).amount.prose).sum();
        if self.block(0).amount.prose - prose >= SHORTEST_ARTICLE {
            comments.into_iter().for_each(|position| self.drop(position));
        }
    }

    /// The block to which the page can be cut down with little loss of prose.
    fn narrow(&self) -> usize {
        // Of several posts or sections alike, none is the content by itself.
        let sole = |test: &dyn Fn(usize) -> bool| {
            let found: Vec<_> = self
                .outermost(test)
                .filter(|&position| self.block(position).amount.prose > 0)
                .collect();
            found.first().copied().filter(|_| found.len() == 1)
        };
        let body = sole(&|position| self.roles[position] == Role::Body);
        let article = sole(&|position| self.block(position).tag == Tag::Article);
        let score = |position: usize| {
            let Block { tag, amount, .. } = *self.block(position);
            let bonus = match Some(position) {
                found if found == body => BODY_BONUS,
                found if found == article || tag == Tag::Main => LANDMARK_BONUS,
                _ => 1.0,
            };
            bonus
                * weight(amount)
                * (1.0 - LINK_PENALTY * amount.linked as f32 / amount.text.max(1) as f32)
        };
        let containers =
            self.kept(|position| self.block(position).tag == Tag::Pre).filter(|&position| {
                use Tag::*;
                position == 0
                    || matches!(
                        self.block(position).tag,
                        Div | Main | Article | Section | Other | Form
                    )
            });
        // A tie goes to the later block, which is the inner one.
        let scored = containers.map(|position| (score(position), position));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, position)| position)
    }

    fn drop_link_clusters(&mut self, root: usize) {
        let is_mostly_links = |amount: Amount| amount.linked > amount.text / 2;
        // On an index page the links are the content.
        if is_mostly_links(self.block(root).amount) {
            return;
        }
        self.prune(root, &[Tag::Pre, Tag::Table, Tag::P, Tag::Dl], |page, position| {
            let block = page.block(position);
            // A list that has a heading of its own is a section, such as "See also".
            let previous = page.block(position - 1);
            let is_titled =
                previous.parent == block.parent && previous.tag.heading_level().is_some();
            matches!(block.tag, Tag::Div | Tag::Section | Tag::Other)
                && block.amount.prose == 0
                && is_mostly_links(block.amount)
                && !is_titled
                && !page.holds_heading(position)
        });
    }
}

fn weight(amount: Amount) -> f32 {
    amount.prose as f32 + LABEL_WEIGHT * (amount.text - amount.prose) as f32
}
