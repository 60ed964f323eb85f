//! The walk over the tree, which says what each element becomes.
//!
//! It keeps its own stack, so depth costs nothing. Only a table's cells and a tab's label are
//! written by a nested walk, and those do not nest further.

mod callout;
mod code;
mod image;
mod language;
mod link;
mod list;
mod media;
mod notes;
mod table;
mod tabs;

use sitesheaf_html::scan::{self, is};
use sitesheaf_html::{Document, Edge, NodeId, NodeSet, Tag};

use crate::bytes::is_blank;
use crate::join::Joiner;
use crate::output::{Block, Container, Mark, Output};
use crate::traits::{self, Traits};
use crate::tree::{elements, is_bare, number, text_is};
use crate::visibility::is_invisible_with;
use crate::{Options, math};

/// What is owed when an element ends.
#[derive(Clone, Copy)]
enum Exit {
    Boundary,
    Space,
    Mark,
    Heading,
    Container,
    List,
    Item,
    Note,
    /// The mark that closes a quotation or a side note.
    Text(&'static str),
    Row(Option<NodeId>),
    KeptLines,
}

/// Whether the walk goes on into an element's children.
#[derive(PartialEq)]
enum Step {
    Into,
    Over,
}

pub struct Writer<'a> {
    document: &'a Document,
    roots: &'a [NodeId],
    dropped: &'a NodeSet,
    joiner: Option<Joiner<'a>>,
    out: Output,
    exits: Vec<(NodeId, Exit)>,
    /// The innermost element that lays its children out as boxes.
    row: Option<NodeId>,
    /// Inside an element that shows the line ends in its text.
    keeps_lines: bool,
    lists: list::Lists,
    notes: notes::Notes<'a>,
    tabs: tabs::Tabs,
    last_image: String,
    code: String,
    target: String,
    scratch: String,
}

impl<'a> Writer<'a> {
    pub fn new(document: &'a Document, roots: &'a [NodeId], options: &Options<'a>) -> Self {
        Self {
            document,
            roots,
            dropped: options.dropped,
            joiner: options.base.map(Joiner::new),
            out: Output::new(options.style, document.root()),
            exits: Vec::with_capacity(32),
            row: None,
            keeps_lines: false,
            lists: Default::default(),
            notes: Default::default(),
            tabs: Default::default(),
            last_image: String::new(),
            code: String::new(),
            target: String::new(),
            scratch: String::new(),
        }
    }

    pub fn write(mut self) -> (String, Vec<Block>) {
        let mut next = None;
        for &root in self.roots {
            if next != Some(root) {
                self.out.boundary();
            }
            if self.is_listing_of_a_block(root) {
                self.out.set_source(root);
                self.code_block(root);
            } else {
                self.subtree(root);
            }
            next = self.document.next_sibling(root);
        }
        self.out.finish()
    }

    fn subtree(&mut self, root: NodeId) {
        let floor = self.exits.len();
        let mut walk = self.document.walk(root);
        while let Some(edge) = walk.next() {
            let ended = match edge {
                Edge::Open(node) if self.enter(node) == Step::Into => continue,
                Edge::Open(node) => {
                    walk.skip_subtree();
                    node
                }
                Edge::Close(node) => node,
            };
            while let Some((_, exit)) = self.exits.pop_if(|(node, _)| *node == ended) {
                self.leave(ended, exit, ended == root);
            }
        }
        debug_assert_eq!(self.exits.len(), floor);
    }

    /// An element's traits, if it is to be written.
    fn shown(&self, node: NodeId) -> Option<Traits> {
        let traits = Traits::of(self.document, node);
        let hidden = self.dropped.contains(node) || is_invisible_with(self.document, node, traits);
        (!hidden).then_some(traits)
    }

    fn enter(&mut self, node: NodeId) -> Step {
        let tag = self.document.tag(node);
        self.out.set_source(node);
        if tag == Tag::Text {
            if !self.dropped.contains(node) {
                self.text(self.document.text(node));
            }
            return Step::Over;
        }
        let Some(traits) = self.shown(node) else {
            // What stood between two words must not join them by going.
            if self.dropped.contains(node) && tag.is_block() {
                self.out.boundary();
            } else if matches!(tag, Tag::Iframe | Tag::Video | Tag::Audio) {
                self.media(node, tag);
            }
            return Step::Over;
        };
        if self.by_traits(node, tag, traits) == Step::Over {
            return Step::Over;
        }
        self.by_tag(node, tag, traits)
    }

    fn by_traits(&mut self, node: NodeId, tag: Tag, traits: Traits) -> Step {
        let document = self.document;
        if (traits.has(traits::MATH) || matches!(tag, Tag::Math | Tag::Script))
            && let Some(formula) = math::rendered(document, node)
        {
            // White space just inside the wrapper still parts the formula from the words around it.
            let edge = |child: Option<NodeId>| child.map_or("", |child| document.text(child));
            let [before, after] = [document.first_child(node), document.last_child(node)].map(edge);
            self.out.text(if is_blank(before) { before } else { "" });
            self.formula(&formula);
            self.out.text(if is_blank(after) { after } else { "" });
            return Step::Over;
        }
        if traits.has(traits::BARE_TEX)
            && let Some(formula) = math::bare(document, node)
        {
            self.formula(&formula);
            return Step::Over;
        }
        if (traits.has(traits::GUTTER) && self.is_gutter_beside_code(node))
            || (traits.has(traits::NOTE_LABEL) && self.notes.is_open())
            || (traits.has(traits::TAB_LIST) && self.pair_tabs(node))
        {
            return Step::Over;
        }
        if self.tabs.awaits_panels() {
            self.label_panel(node);
        }
        if traits.has(traits::KEEPS_LINES) && !std::mem::replace(&mut self.keeps_lines, true) {
            self.exits.push((node, Exit::KeptLines));
        }
        if tag.is_block() {
            let is_titled = traits.has(traits::TITLED_CALLOUT) && self.opens_with_title(node);
            if (traits.has(traits::CALLOUT) || is_titled) && tag != Tag::Blockquote {
                self.callout(node);
            }
        } else if traits.has(traits::BLOCK) && tag != Tag::Img {
            self.out.space();
            self.exits.push((node, Exit::Space));
        } else {
            self.keep_apart(node, tag, traits);
        }
        if traits.has(traits::TICKED | traits::UNTICKED) {
            self.out.check_box(traits.has(traits::TICKED));
        }
        if traits.has(traits::STRUCK) && matches!(tag, Tag::Span | Tag::P) {
            self.mark(node, Mark::Strike);
        }
        if traits.has(traits::CALLOUT_TITLE)
            || traits.has(traits::NOTE_LABEL) && self.labels_a_callout(node)
        {
            self.title(node);
        }
        if traits.has(traits::ROW) {
            self.exits.push((node, Exit::Row(self.row.replace(node))));
        }
        Step::Into
    }

    /// Inline elements that touch in the source are often set apart by a style sheet.
    fn keep_apart(&mut self, node: NodeId, tag: Tag, traits: Traits) {
        let document = self.document;
        let boxed = self.row.is_some() && document.parent(node) == self.row;
        if boxed || traits.has(traits::SPACED) || matches!(tag, Tag::Button | Tag::Label) {
            // Animations put each letter of a word in a box of its own.
            if !text_is(document, node, 1, |text| text.len() == 1) {
                self.out.space();
                self.exits.push((node, Exit::Space));
            }
        } else if (traits.has(traits::CLASSED) || matches!(tag, Tag::A | Tag::Time))
            && document.previous_sibling(node).is_some_and(|before| document.is_element(before))
        {
            self.out.likely_space();
        }
    }

    fn by_tag(&mut self, node: NodeId, tag: Tag, traits: Traits) -> Step {
        use Tag::*;

        use crate::output::Mark;
        let document = self.document;
        if traits.has(traits::COUNTER)
            && text_is(document, node, 1, |text| text == "0")
            && let Some(end) = traits::COUNTER_ENDS
                .iter()
                .find_map(|name| document.attr(node, name))
                .filter(|it| it.parse::<f64>().is_ok())
        {
            if tag.is_block() {
                self.block(node);
            }
            self.out.text(&end);
            return Step::Over;
        }
        if traits.has(traits::HAS_ID) && self.open_note(node) {
            return Step::Into;
        }
        match tag {
            A => return self.link(node, traits),
            Table if document.has_class(node, "memname") => return self.signature(node),
            Table => return self.table(node, traits),
            Code | Kbd | Samp | Tt => return self.code(node, traits),
            Pre if document.has_class(node, "lines") && self.is_gutter_beside_code(node) => {
                return Step::Over;
            }
            Pre | Listing | Xmp | Plaintext | Textarea => return self.code_block(node),
            Div if traits.has(traits::CODE_BLOCK) && code::is_unmarked_block(document, node) => {
                return self.code_block(node);
            }
            Div if traits.has(traits::TABLE) => return self.table(node, traits),
            Div | P | Span if traits.has(traits::HEADING) => {
                let level = number(document, node, "aria-level").unwrap_or(2);
                self.heading(node, Some(level.clamp(1, 6) as u8));
            }
            Div if traits.has(traits::PAGE_TITLE)
                && elements(document, node).all(|it| document.has_class(it, "title")) =>
            {
                self.heading(node, Some(1))
            }
            Span if traits.has(traits::CODE_SPAN) && elements(document, node).next().is_none() => {
                return self.code(node, traits);
            }
            Img => self.image(node),
            Other if document.name(node) == "amp-img" => {
                self.image(node);
                return Step::Over;
            }
            Span if traits.has(traits::SIDE_NOTE) && !text_is(document, node, 0, str::is_empty) => {
                self.out.text(" (");
                self.exits.push((node, Exit::Text(")")));
            }
            Span if traits.has(traits::RAISED) => self.script(node, Sup),
            Span if traits.has(traits::LOWERED) => self.script(node, Sub),
            Span if traits.has(traits::BOLD) && self.out.line().is_none() => {
                self.mark(node, Mark::Strong)
            }
            Span if traits.has(traits::ITALIC) => self.mark(node, Mark::Emphasis),
            // Word processors wrap all that is pasted from them in one of these.
            B if traits.has(traits::NOT_BOLD) => {}
            Ins if document.previous_sibling(node).is_some_and(|old| document.tag(old) == Del) => {
                self.out.space();
            }
            Sup if self.cite_bracketed_note(node) => return Step::Over,
            Br => self.out.line_break(),
            Hr => self.out.rule(),
            Em | I => self.mark(node, Mark::Emphasis),
            Strong | B => self.mark(node, Mark::Strong),
            Del | S | Strike => self.mark(node, Mark::Strike),
            Sup | Sub => self.script(node, tag),
            Ul | Ol | Menu | Dir => self.open_list(node, traits),
            Li => self.open_item(node),
            Dt if document.has_class(node, "sig") => return self.signature(node),
            Dt | Summary | Legend => self.title(node),
            Blockquote => self.contain(node, Container::Quote, Exit::Container),
            H1 | H2 | H3 | H4 | H5 | H6 => self.heading(node, tag.heading_level()),
            Input if document.attr(node, "type").as_deref() == Some("checkbox") => {
                self.out.check_box(document.has_attr(node, "checked"));
            }
            Input => self.out.space(),
            Q => {
                self.out.text("“");
                self.exits.push((node, Exit::Text("”")));
            }
            Rt => return Step::Over,
            Td | Th if self.out.line().is_some() => self.out.space(),
            Td | Th if self.is_in_callout_table(node) => return self.callout_cell(node),
            _ if tag.is_block() => self.block(node),
            _ => {}
        }
        Step::Into
    }

    fn leave(&mut self, node: NodeId, exit: Exit, is_root: bool) {
        match exit {
            Exit::Boundary => self.out.boundary(),
            Exit::Space => self.out.space(),
            Exit::Row(outer) => self.row = outer,
            Exit::KeptLines => self.keeps_lines = false,
            Exit::Mark => self.out.close_mark(),
            Exit::Heading => self.out.end_line(),
            Exit::Container => self.out.close(),
            Exit::List => self.close_list(),
            Exit::Item => self.close_item(node, is_root),
            Exit::Note => self.close_note(),
            Exit::Text(text) => self.out.text(text),
        }
    }

    fn text(&mut self, mut text: &str) {
        if text.trim_ascii_start().is_empty() && !self.keeps_lines {
            return if !text.is_empty() {
                self.out.space()
            };
        }
        let slack = self.document.with_slack(text);
        let may_have_math = scan::any(slack, text.len(), |it| is(it, b'$') | is(it, b'\\'));
        while may_have_math && let Some((before, formula, after)) = math::typed(text) {
            self.lines(before);
            self.formula(&formula);
            text = after;
        }
        self.lines(text);
    }

    fn lines(&mut self, mut text: &str) {
        while self.keeps_lines
            && let Some((line, rest)) = text.split_once('\n')
        {
            self.out.text(line);
            self.out.line_break();
            text = rest;
        }
        self.out.text_with_slack(text, self.document.with_slack(text));
    }

    fn formula(&mut self, formula: &math::Formula) {
        if !formula.tex.is_empty() {
            self.out.formula(&formula.tex, formula.display);
        }
    }

    fn block(&mut self, node: NodeId) {
        self.out.boundary();
        self.exits.push((node, Exit::Boundary));
    }

    fn contain(&mut self, node: NodeId, container: Container, exit: Exit) {
        self.out.open(container);
        if is_bare(self.document, node) {
            self.out.keep_empty();
        }
        self.exits.push((node, exit));
    }

    fn heading(&mut self, node: NodeId, level: Option<u8>) {
        let document = self.document;
        // A heading whose end tag was forgotten holds the text that follows it.
        let is_body =
            |&child: &NodeId| matches!(document.tag(child), Tag::P | Tag::Pre | Tag::Table);
        let runs_on = document.children(node).filter(is_body).nth(1).is_some();
        match level {
            Some(level) if self.out.line().is_none() && !runs_on => {
                self.out.start_heading(level);
                self.exits.push((node, Exit::Heading));
            }
            _ => self.block(node),
        }
    }

    fn mark(&mut self, node: NodeId, mark: Mark) {
        // `<b><strong>` is an editor's accident, while `<em>` in `<em>` is meant.
        let tag = self.document.tag(node);
        let nests = || {
            let mut above = self.document.ancestors(node).take(4);
            matches!(tag, Tag::Em | Tag::Strong) && above.any(|a| self.document.tag(a) == tag)
        };
        if (!self.out.is_inside(mark) || nests()) && self.out.open_mark(mark) {
            self.exits.push((node, Exit::Mark));
        }
    }

    /// Markdown has no way to raise or lower text, and without the tag 10⁶ would read as 106.
    fn script(&mut self, node: NodeId, tag: Tag) {
        let document = self.document;
        let reads_plainly = |text: &str| {
            matches!(text, "st" | "nd" | "rd" | "th" | "®" | "™" | "*" | "†")
                || text.starts_with('[')
        };
        let links = crate::tree::near(document, node, Tag::A).is_some();
        if !links && !text_is(document, node, 40, reads_plainly) {
            self.mark(node, if tag == Tag::Sup { Mark::Superscript } else { Mark::Subscript });
        }
    }
}
