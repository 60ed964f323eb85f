//! Where each start tag does no more than open its element: section 13.2.6.4 of the HTML standard,
//! less every case in which the tree builder would close, move or reopen something.

use crate::Tag;

#[derive(Clone, Copy)]
pub enum Kind {
    Plain,
    Void,
    /// Holds only text, with no references.
    Raw,
    /// Plain if its name [`is_custom`].
    Custom,
    Pre,
    /// Brings a `<tbody>` with it, if there is none.
    Row,
}

#[derive(Clone, Copy)]
pub struct Rule {
    pub kind: Kind,
    /// What marks everything inside the element.
    pub bit: u32,
    /// The marks under which the tag is left to the builder.
    pub barred: u32,
    /// The [`class`]es of parent that it may have.
    pub parents: u16,
}

const IN_PARAGRAPH: u32 = 1;
const IN_SELECT: u32 = 1 << 1;
pub const IN_FORM: u32 = 1 << 2;
/// The builder may be following the rules for a table, though no ancestor shows it.
pub const TANGLED: u32 = 1 << 3;

const PLAIN: u16 = 1;
const HEADING: u16 = 1 << 1;
const LIST: u16 = 1 << 2;
const TERMS: u16 = 1 << 3;
const SELECT: u16 = 1 << 4;
const FLOW: u16 = PLAIN | HEADING | LIST | TERMS | SELECT;
const HEAD: u16 = 1 << 5;
const TABLE: u16 = 1 << 6;
const ROWS: u16 = 1 << 7;
const ROW: u16 = 1 << 8;

/// The elements that can affect an open one of their own name.
#[rustfmt::skip]
const UNNESTED: [Tag; 10] =
    [Tag::A, Tag::B, Tag::I, Tag::Em, Tag::Strong, Tag::Code, Tag::Small, Tag::U, Tag::S, Tag::Button];

#[rustfmt::skip]
const fn rule(tag: Tag) -> Rule {
    use Tag::*;
    let (kind, bit, barred, parents) = match tag {
        Span | Label | Picture | Time | Abbr | Cite | Sub | Sup | Kbd | Mark | Noscript | Video
        | Ins | Del | Q | Var | Samp | Dfn | Legend | Bdi | Data => (Kind::Plain, 0, 0, FLOW),
        Div | Ul | Ol | Dl | Section | Article | Aside | Nav | Header | Footer | Main | Figure
        | Figcaption | Blockquote | Details | Summary | Fieldset | Address | Dialog => {
            (Kind::Plain, 0, IN_PARAGRAPH, FLOW)
        }
        P => (Kind::Plain, IN_PARAGRAPH, IN_PARAGRAPH, FLOW),
        Pre => (Kind::Pre, 0, IN_PARAGRAPH, FLOW),
        H1 | H2 | H3 | H4 | H5 | H6 => (Kind::Plain, 0, IN_PARAGRAPH, FLOW & !HEADING),
        Li => (Kind::Plain, 0, IN_PARAGRAPH, LIST),
        Dt | Dd => (Kind::Plain, 0, IN_PARAGRAPH, TERMS),
        Img | Br | Source | Wbr => (Kind::Void, 0, 0, FLOW),
        Hr => (Kind::Void, 0, IN_PARAGRAPH | IN_SELECT, FLOW),
        Meta | Link => (Kind::Void, 0, 0, FLOW | HEAD),
        Script | Style => (Kind::Raw, 0, 0, FLOW | HEAD),
        Iframe => (Kind::Raw, 0, 0, FLOW),
        Form => (Kind::Plain, IN_FORM, IN_PARAGRAPH | IN_FORM | TANGLED, FLOW),
        Input => (Kind::Void, 0, IN_SELECT, FLOW),
        Select => (Kind::Plain, IN_SELECT, IN_SELECT, FLOW),
        Option => (Kind::Plain, 0, 0, SELECT),
        Table => (Kind::Plain, 0, IN_PARAGRAPH | TANGLED, FLOW),
        Thead | Tbody | Tfoot => (Kind::Plain, 0, 0, TABLE),
        Tr => (Kind::Row, 0, 0, TABLE | ROWS),
        Td | Th => (Kind::Plain, 0, 0, ROW),
        Other => (Kind::Custom, 0, 0, FLOW),
        _ => (Kind::Plain, 0, 0, 0),
    };
    Rule { kind, bit, barred, parents }
}

/// Each tag's rule, and its class as a parent.
static RULES: [(Rule, u16); 256] = {
    let (mut rules, mut index) = ([(rule(Tag::Other), PLAIN); 256], 0);
    rules[Tag::Document as usize].0 = rule(Tag::Document);
    while index < Tag::NAMED.len() {
        let tag = Tag::NAMED[index].0;
        let class = match tag {
            Tag::H1 | Tag::H2 | Tag::H3 | Tag::H4 | Tag::H5 | Tag::H6 => HEADING,
            Tag::Ul | Tag::Ol => LIST,
            Tag::Dl => TERMS,
            Tag::Select => SELECT,
            Tag::Head => HEAD,
            Tag::Table => TABLE,
            Tag::Thead | Tag::Tbody | Tag::Tfoot => ROWS,
            Tag::Tr => ROW,
            _ => PLAIN,
        };
        rules[tag as usize] = (rule(tag), class);
        index += 1;
    }
    index = 0;
    while index < UNNESTED.len() {
        let bit = TANGLED << (index + 1);
        rules[UNNESTED[index] as usize].0 = Rule { bit, barred: bit, ..rule(Tag::Span) };
        index += 1;
    }
    rules
};

impl Rule {
    #[inline(always)]
    pub fn of(tag: Tag) -> Self {
        RULES[tag as usize].0
    }
}

#[inline(always)]
pub fn class(parent: Tag) -> u16 {
    RULES[parent as usize].1
}

/// Whether only blank text stays where it is put.
#[inline(always)]
pub fn is_strict(parent: Tag) -> bool {
    class(parent) & FLOW == 0
}

/// Whether the builder's rules are the same inside the element as around it. A `<noscript>` may be
/// in the head.
pub fn is_ordinary(tag: Tag) -> bool {
    let Rule { kind, parents, .. } = Rule::of(tag);
    matches!(kind, Kind::Plain | Kind::Pre)
        && parents & FLOW != 0
        && !matches!(tag, Tag::Table | Tag::Form | Tag::Noscript)
}

/// The other elements whose content follows the rules for the body.
pub fn holds_flow(tag: Tag) -> bool {
    matches!(tag, Tag::Body | Tag::Td | Tag::Th | Tag::Form)
}

/// No element that the standard treats specially has a hyphen.
pub fn is_custom(name: &str) -> bool {
    name.bytes().any(|byte| byte == b'-')
}
