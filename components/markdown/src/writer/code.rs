//! Code, in blocks and in spans, without what highlighters put around it.

use sitesheaf_html::scan::{self, within};
use sitesheaf_html::{Document, Edge, NodeId, Tag};

use super::{Exit, Step, Writer, language};
use crate::bytes::{is_blank, is_unprintable};
use crate::traits::{self, Traits};
use crate::tree::{elements, near, next_element, previous_element, text_is};

impl Writer<'_> {
    pub(super) fn code(&mut self, node: NodeId, traits: Traits) -> Step {
        let document = self.document;
        let first = || document.descendants(node).take(16);
        if first().any(|below| matches!(document.tag(below), Tag::Pre | Tag::Table)) {
            return Step::Into;
        }
        let breaks = |below| matches!(document.tag(below), Tag::Br | Tag::Div);
        let styled = traits.has(traits::BLOCK)
            || (traits.has(traits::CODE_BLOCK) && first().any(|b| document.text(b).contains('\n')));
        if self.out.line().is_none()
            && (styled || (first().any(breaks) && stands_alone(document, node)))
        {
            return self.code_block(node);
        }
        self.code_span(node);
        Step::Over
    }

    /// A declaration that is laid out in pieces becomes one line of code.
    pub(super) fn signature(&mut self, node: NodeId) -> Step {
        self.block(node);
        self.code_span(node);
        Step::Over
    }

    /// A link inside the span cuts it, since code cannot hold one.
    pub(super) fn code_span(&mut self, root: NodeId) {
        let document = self.document;
        let mut code = std::mem::take(&mut self.code);
        let mut walk = document.walk(root);
        while let Some(edge) = walk.next() {
            match edge {
                Edge::Open(node) if node == root => {}
                Edge::Open(node) => match (document.tag(node), self.shown(node)) {
                    (_, None) => walk.skip_subtree(),
                    (Tag::A, Some(traits)) => {
                        if is_blank(&code) {
                            self.out.text(&std::mem::take(&mut code));
                        }
                        self.flush_span(&mut code);
                        if self.link(node, traits) == Step::Over {
                            walk.skip_subtree();
                        }
                    }
                    (tag, _) if tag == Tag::Br || tag.is_block() => code.push('\n'),
                    _ => push_printable(&mut code, document.text(node)),
                },
                Edge::Close(node) if node == root => self.flush_span(&mut code),
                Edge::Close(node) if document.tag(node).is_block() => code.push('\n'),

                Edge::Close(node) => {
                    if let Some((_, Exit::Mark)) = self.exits.pop_if(|(link, _)| *link == node) {
                        self.flush_span(&mut code);
                        self.out.close_mark();
                    }
                }
            }
        }
        self.code = code;
    }

    fn flush_span(&mut self, code: &mut String) {
        if code.contains(['\n', '\t']) {
            // White space that holds a line end is the source's layout, and not part of the code.
            let words = code.split_whitespace().collect::<Vec<_>>().join(" ");
            self.out.text(&code[..code.len() - code.trim_start().len()]);
            self.out.code(&words);
            self.out.text(&code[code.trim_end().len()..]);
        } else {
            self.out.code(code);
        }
        code.clear();
    }

    /// What the selector `pre code` finds.
    pub(super) fn is_listing_of_a_block(&self, node: NodeId) -> bool {
        let document = self.document;
        document.tag(node) == Tag::Code
            && document.parent(node).is_some_and(|parent| document.tag(parent) == Tag::Pre)
            && self.shown(node).is_some()
    }

    pub(super) fn code_block(&mut self, root: NodeId) -> Step {
        let document = self.document;
        if holds_versions(document, root) {
            for version in elements(document, root).filter(|&it| document.tag(it) == Tag::Code) {
                self.fence(version);
            }
        } else {
            self.fence(root);
        }
        Step::Over
    }

    fn fence(&mut self, root: NodeId) {
        let document = self.document;
        let mut code = std::mem::take(&mut self.code);
        let header = self.gather_lines(root, &mut code);
        if !code.is_ascii() {
            // Highlighters indent with no-break spaces, which no compiler takes.
            code = code.replace('\u{a0}', " ");
        }
        if !code.is_empty() && !code.ends_with('\n') {
            // The indentation of the end tag is no line.
            code.truncate(code.trim_end_matches([' ', '\t']).len());
            if !code.ends_with('\n') {
                code.push('\n');
            }
        }
        let is_meant = || {
            document.first_child(root).is_some_and(|inner| {
                document.tag(inner) == Tag::Code
                    && document.first_child(inner).is_none_or(|text| !document.is_element(text))
                    && document.raw_attrs(root).next().is_none()
                    && !document.has_attr(inner, "id")
                    && self.out.is_markdown()
            })
        };
        if !is_blank(&code) || is_meant() {
            let language = language::of(document, root, header);
            // The bar above a block shows the language and offers to copy.
            let labels = [&language, "copy", "copy code", "copied", "copied!", "copy to clipboard"];
            self.out.retract(|text| labels.iter().any(|label| text.eq_ignore_ascii_case(label)));
            self.out.code_block(&language, &code);
        } else {
            self.out.boundary();
        }
        code.clear();
        self.code = code;
    }

    /// Appends a block's text as it shows, and gives the header that was left out of it.
    fn gather_lines(&self, root: NodeId, code: &mut String) -> Option<NodeId> {
        let document = self.document;
        let mut header = None;
        // A line's element has ended. A line end in the source just after it is the same one.
        let mut owed = false;
        let mut lines: Vec<(NodeId, usize, bool)> = Vec::new();
        let mut walk = document.walk(root);
        walk.next();
        while let Some(edge) = walk.next() {
            let node = match edge {
                Edge::Open(node) => node,
                Edge::Close(node) => {
                    if let Some((_, start, counts)) = lines.pop_if(|(line, ..)| *line == node) {
                        owed |= if code.len() == start { counts } else { !code.ends_with('\n') };
                    }
                    continue;
                }
            };
            let tag = document.tag(node);
            let text = if tag == Tag::Br { "\n" } else { document.text(node) };
            if !text.is_empty() {
                let between_cells = document.parent(node).is_some_and(|parent| {
                    matches!(document.tag(parent), Tag::Table | Tag::Tbody | Tag::Tr | Tag::Ol)
                });
                if !between_cells {
                    if std::mem::take(&mut owed) && !text.starts_with('\n') {
                        code.push('\n');
                    }
                    push_printable(code, text);
                }
                walk.skip_subtree();
                continue;
            }
            let Some(traits) = self.shown(node).filter(|&t| !self.is_decoration(node, t)) else {
                header = header.or((tag == Tag::Div).then_some(node));
                walk.skip_subtree();
                continue;
            };
            let counts = traits.has(traits::CODE_LINE) || matches!(tag, Tag::Tr | Tag::Li);
            if (counts && tag != Tag::Code) || (tag.is_block() && tag != Tag::Td) {
                if std::mem::take(&mut owed) || !(code.is_empty() || code.ends_with('\n')) {
                    code.push('\n');
                }
                lines.push((node, code.len(), counts));
            }
        }
        header
    }

    /// A gutter, a button or a header inside a block.
    fn is_decoration(&self, node: NodeId, traits: Traits) -> bool {
        let document = self.document;
        let is_number = || text_is(document, node, 6, |text| text.parse::<u32>().is_ok());
        let is_bar = |class: &str| class.ends_with("header") || class.ends_with("toolbar");
        match document.tag(node) {
            Tag::Button | Tag::Script => true,
            Tag::Code => false,
            Tag::Div if traits.has(traits::UNSELECTABLE) || document.classes(node).any(is_bar) => {
                true
            }
            _ if traits.has(traits::GUTTER) => holds_only_numbers(document, node),
            _ if traits.has(traits::UNSELECTABLE) => is_number(),
            _ => {
                document.previous_sibling(node).is_none()
                    && document.next_sibling(node).is_some_and(|next| document.is_element(next))
                    && is_number()
                    && document
                        .parent(node)
                        .is_some_and(|p| Traits::of(document, p).has(traits::ROW))
            }
        }
    }

    /// For an element outside any block whose class is a gutter's.
    pub(super) fn is_gutter_beside_code(&self, node: NodeId) -> bool {
        let document = self.document;
        let is_code = |other| {
            near(document, other, Tag::Pre).is_some()
                || document.classes(other).any(|class| class.contains("code"))
        };
        let is_alone =
            |&cell: &NodeId| document.tag(cell) == Tag::Td && elements(document, cell).eq([node]);
        let column = document
            .parent(node)
            .filter(|cell| document.tag(node) == Tag::Pre && is_alone(cell))
            .unwrap_or(node);
        let beside = [next_element(document, column), previous_element(document, column)];
        let is_listing =
            document.tag(node) == Tag::Pre && near(document, node, Tag::Code).is_some();
        !is_listing
            && beside.into_iter().flatten().any(is_code)
            && holds_only_numbers(document, node)
            && !(document.tag(column) == Tag::Td && beside[0].is_none())
    }
}

/// A `<div>` that is a code block only by its style.
pub fn is_unmarked_block(document: &Document, node: NodeId) -> bool {
    let monospaced = document.attr(node, "style").is_some_and(|style| style.contains("monospace"));
    let only_text = document.children(node).all(|child| !document.is_element(child));
    let named =
        || document.classes(node).any(|class| class.starts_with("code") || class == "mermaid");
    let is_editor = |class| matches!(class, "cm-content" | "syntaxhighlighter");
    let has_lines =
        || elements(document, node).next().is_some_and(|it| document.has_class(it, "line"));
    monospaced
        || document.has_class(node, "fragment") && has_lines()
        || (only_text && named())
        || document.classes(node).any(is_editor)
}

/// Whether a block holds only one example in several dialects, of which a switch shows one.
fn holds_versions(document: &Document, block: NodeId) -> bool {
    let dialect = |code| document.attr(code, "class").filter(|it| it.contains("language-"));
    let is_listing = |&node: &NodeId| document.tag(node) == Tag::Code;
    let mut dialects = document.children(block).filter(is_listing).map(dialect);
    let is_switch = |node| match document.tag(node) {
        Tag::Text => is_blank(document.text(node)),
        tag => matches!(tag, Tag::Input | Tag::Button),
    };
    matches!([dialects.next(), dialects.next()], [Some(Some(one)), Some(Some(other))] if one != other)
        && document.children(block).all(|node| is_listing(&node) || is_switch(node))
}

/// Whether an element shares its line with nothing.
fn stands_alone(document: &Document, node: NodeId) -> bool {
    let parts = |beside: Option<NodeId>| {
        beside.is_none_or(|beside| match document.tag(beside) {
            Tag::Text => is_blank(document.text(beside)),
            tag => tag == Tag::Br || tag.is_block(),
        })
    };
    document.parent(node).is_some_and(|parent| document.tag(parent).is_block())
        && parts(document.previous_sibling(node))
        && parts(document.next_sibling(node))
}

fn holds_only_numbers(document: &Document, node: NodeId) -> bool {
    let numeric = |c: char| c.is_ascii_digit() || c.is_whitespace() || matches!(c, '.' | ':' | '|');
    document.descendants(node).all(|below| document.text(below).chars().all(numeric))
}

fn push_printable(code: &mut String, text: &str) {
    if !scan::any(text.as_bytes(), text.len(), |it| {
        !(within(it, b' ', b'~') | within(it, b'\t', b'\n'))
    }) {
        return code.push_str(text);
    }
    code.extend(text.chars().filter(|&c| !is_unprintable(c) && !matches!(c, '\r' | '\x0c')));
}
