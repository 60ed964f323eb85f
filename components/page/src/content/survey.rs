//! What the markup says of each block, and which runs are left once the site's frame is set aside.

use sitesheaf_html::{Document, NodeId, Tag};

use super::hashing::{self, Tally, mix};
use super::names::Word;
use super::outline::Run;
use super::roles::{self, Role};
use super::{Model, Outline, names};

/// A block with more of the page's prose than this is a wrapper, whatever it is called.
const LARGEST_CLUTTER: f32 = 0.8;
/// The same, for a block that holds the main heading.
const LARGEST_CLUTTER_WITH_HEADING: f32 = 0.2;
/// A form with more prose than this wraps content, as some server frameworks have it do.
const MOST_PROSE_IN_A_FORM: u32 = 300;
const MOST_PROSE_IN_A_CONTROL: u32 = 150;
const LONGEST_CONTROL: u32 = 600;
const LONGEST_BUTTON: u32 = 30;
const MOST_NAMES: usize = 8;

/// What an element's tag and attributes say, wherever it stands.
#[derive(Clone, Copy, Default)]
pub struct Naming {
    /// Equal for elements that are marked up alike.
    pub signature: u32,
    /// Equal also where only the later classes differ, as they do from one product's card to the next.
    pub family: u32,
    /// Above zero where the names speak for content.
    pub score: i32,
    pub role: Role,
    pub is_named: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Mark {
    pub naming: Naming,
    /// The sum of its and its ancestors' scores.
    pub lineage: i32,
    /// It or an ancestor is clutter by its markup. The model may still keep it.
    pub is_clutter: bool,
    /// It or an ancestor is never content, and so is not scored.
    pub is_frame: bool,
    /// It or an ancestor holds readers' comments.
    pub is_comment: bool,
    /// It or an ancestor is a `<main>` or an `<article>`.
    pub in_landmark: bool,
}

pub struct Survey<'a> {
    pub outline: &'a Outline<'a>,
    /// One for each block.
    pub marks: Vec<Mark>,
    /// The positions of the runs outside the frame.
    pub open: Vec<usize>,
    /// The position of the main heading's block.
    pub heading: Option<usize>,

    model: &'a Model<'a>,
    /// Namings so far, each with the hash of its element's id.
    known: Tally<Option<(Naming, u32)>>,
}

impl<'a> Survey<'a> {
    pub fn take(outline: &'a Outline, heading: Option<NodeId>, model: &'a Model) -> Self {
        let blocks = &outline.blocks;
        let heading = blocks.iter().position(|block| Some(block.node) == heading);
        let (marks, known) = (vec![Mark::default(); blocks.len()], blocks.len().min(4096) / 2);
        let (open, known) = (Vec::new(), Tally::with_room(known));
        let mut survey = Self { outline, marks, open, heading, model, known };
        let mut position = 1;
        while position < blocks.len() {
            let mark = survey.mark(position);
            let end = if mark.is_frame { blocks[position].end } else { position + 1 };
            survey.marks[position..end].fill(mark);
            position = end;
        }
        let is_open = |&run: &usize| !survey.marks[outline.runs[run].block].is_frame;
        survey.open = (0..outline.runs.len()).filter(is_open).collect();
        survey
    }

    /// The open run in a row of the table.
    pub fn run(&self, row: usize) -> &'a Run {
        &self.outline.runs[self.open[row]]
    }

    pub fn mark_of(&self, row: usize) -> &Mark {
        &self.marks[self.run(row).block]
    }

    pub fn holds_heading(&self, position: usize) -> bool {
        let end = self.outline.blocks[position].end;
        self.heading.is_some_and(|heading| (position..end).contains(&heading))
    }

    fn mark(&mut self, position: usize) -> Mark {
        let (document, block) = (self.outline.document, &self.outline.blocks[position]);
        let (above, holds_heading) = (self.marks[block.parent], self.holds_heading(position));
        let (mut naming, amount) = (self.naming(block.node), block.amount);
        // It is named for a control that leads to it or lies in it, as `skip-to-products` is.
        if naming.role == Role::Control && amount.text - amount.prose > LONGEST_CONTROL {
            naming.role = Role::Unknown;
        }
        let page = self.outline.blocks[0].amount;
        let is_clutter = naming.role >= Role::Furniture
            || match block.tag {
                Tag::Header => {
                    !holds_heading
                        && (!above.in_landmark && amount.prose == 0
                            || amount.linked > amount.text / 3)
                }
                Tag::Aside => !roles::is_note(document, block.node),
                Tag::Form => !holds_heading && amount.prose < MOST_PROSE_IN_A_FORM,
                Tag::Button => {
                    amount.text < LONGEST_BUTTON && !roles::is_disclosure(document, block.node)
                }
                _ => false,
            };
        let is_excused =
            is_clutter && !above.is_clutter && self.outline.is_excused(position, naming.role);
        if is_excused {
            naming.role = Role::Unknown;
        }
        let largest = if holds_heading { LARGEST_CLUTTER_WITH_HEADING } else { LARGEST_CLUTTER };
        let is_clutter = is_clutter
            && !is_excused
            && (amount.prose as f32 <= largest * page.prose as f32
                || !holds_heading && self.heading.is_some() && amount.prose < MOST_PROSE_IN_A_FORM);
        let is_frame = naming.role == Role::Frame
            || naming.role == Role::Control && amount.prose < MOST_PROSE_IN_A_CONTROL
            || block.tag == Tag::Footer && !above.in_landmark;
        Mark {
            is_comment: above.is_comment || naming.role == Role::Comments && !holds_heading,
            naming,
            lineage: above.lineage + naming.score,
            is_clutter: is_clutter || above.is_clutter,
            is_frame: is_clutter && is_frame && !holds_heading,
            in_landmark: above.in_landmark || matches!(block.tag, Tag::Main | Tag::Article),
        }
    }

    /// Most elements are marked up like an earlier one, which saves the work.
    pub fn naming(&mut self, node: NodeId) -> Naming {
        let (document, tag) = (self.outline.document, self.outline.document.tag(node));
        let (mut signature, mut id, mut is_named) = (mix(1, tag as u32), 0, false);
        for (name, value) in naming_attrs(document, node) {
            let hash = if name == "id" { &mut id } else { &mut signature };
            *hash = hashing::of_start(*hash, document.with_slack(value), value.len());
            is_named |= name == "class";
        }
        let known = self.known.at(mix(signature, id));
        if let Some((naming, _)) =
            known.filter(|known| (known.0.signature, known.1) == (signature, id))
        {
            return naming;
        }
        let (mut sum, mut count) = (0, 0);
        name_buckets(document, node, |bucket| {
            (sum, count) = (sum + self.model.name_weight(bucket), count + 1);
        });
        let (score, role) = (normalised(sum, count), roles::of(document, node, tag));
        let family = hashing::of_bytes(tag as u32, first_class(document, node).as_bytes());
        known.insert((Naming { signature, family, score, role, is_named }, id)).0
    }
}

/// A sum of weights, scaled so that many do not outweigh a few.
pub fn normalised(sum: i32, count: u32) -> i32 {
    (sum as f32 / (count.max(1) as f32).sqrt()) as i32
}

/// Without a serial number, as in `post-1024`.
fn first_class(document: &Document, node: NodeId) -> &str {
    let class = document.classes(node).next().unwrap_or_default();
    let stem = class.trim_end_matches(|it: char| it.is_ascii_digit());
    if stem.len() + 3 <= class.len() && stem.ends_with(['-', '_']) { stem } else { class }
}

fn naming_attrs(document: &Document, node: NodeId) -> impl Iterator<Item = (&str, &str)> {
    let attrs = document.raw_attrs(node);
    attrs.filter(|(name, _)| matches!(*name, "class" | "id" | "role" | "itemprop" | "data-testid"))
}

/// The model's buckets for an element's tag and for the words of its names, alone and in pairs.
pub fn name_buckets(document: &Document, node: NodeId, mut each: impl FnMut(usize)) {
    let tag = document.name(node);
    each(hashing::bucket(hashing::of_bytes(1, tag.as_bytes())));
    let custom = (document.tag(node) == Tag::Other).then_some(tag);
    let mut room = MOST_NAMES;
    for list in naming_attrs(document, node).map(|(_, value)| value).chain(custom) {
        for name in names::of(document, list).take(room) {
            room -= 1;
            let mut last = None;
            for Word { hash, .. } in name.words().filter(|word| word.length > 1).take(MOST_NAMES) {
                each(hashing::bucket(hash));
                if let Some(last) = last.replace(hash) {
                    each(hashing::bucket(mix(mix(last, 5), hash)));
                }
            }
        }
    }
}
