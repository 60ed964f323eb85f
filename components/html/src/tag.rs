//! Element names as an enum, so that matching one is an integer comparison.

use html5ever::{LocalName, local_name};

use crate::scan;
use crate::tree::Span;

macro_rules! tags {
    ($($variant:ident $name:tt,)*) => {
        /// What a node is. The namespace is ignored.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Tag {
            /// The root, which is no element.
            Document,
            /// A run of text, which is no element.
            Text,
            /// A custom, MathML or rare element: see [`Document::name`](crate::Document::name).
            Other,
            $($variant,)*
        }

        impl Tag {
            pub(crate) const NAMED: &[(Self, &'static str)] = &[$((Self::$variant, $name),)*];

            /// The tag for a lower-case element name.
            #[inline(never)]
            pub fn from_name(name: &str) -> Self {
                match name {
                    $($name => Self::$variant,)*
                    _ => Self::Other,
                }
            }

            /// Empty for `Document`, `Text` and `Other`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    _ => "",
                }
            }

            pub(crate) fn atom(self) -> LocalName {
                match self {
                    $(Self::$variant => local_name!($name),)*
                    _ => local_name!(""),
                }
            }
        }
    };
}

tags! {
    A "a", Abbr "abbr", Address "address", Annotation "annotation", AnnotationXml "annotation-xml",
    Area "area", Article "article", Aside "aside", Audio "audio", B "b", Base "base", Bdi "bdi",
    Bdo "bdo", Big "big", Blockquote "blockquote", Body "body", Br "br", Button "button",
    Canvas "canvas", Caption "caption", Center "center", Cite "cite", Code "code", Col "col",
    Colgroup "colgroup", Data "data", Datalist "datalist", Dd "dd", Del "del", Details "details",
    Dfn "dfn", Dialog "dialog", Dir "dir", Div "div", Dl "dl", Dt "dt", Em "em", Embed "embed",
    Fieldset "fieldset", Figcaption "figcaption", Figure "figure", Font "font", Footer "footer",
    Form "form", Frame "frame", Frameset "frameset", H1 "h1", H2 "h2", H3 "h3", H4 "h4", H5 "h5",
    H6 "h6", Head "head", Header "header", Hgroup "hgroup", Hr "hr", Html "html", I "i",
    Iframe "iframe", Img "img", Input "input", Ins "ins", Kbd "kbd", Label "label", Legend "legend",
    Li "li", Link "link", Listing "listing", Main "main", Map "map", Mark "mark", Math "math",
    Menu "menu", Meta "meta", Meter "meter", Nav "nav", Nobr "nobr", Noembed "noembed",
    Noframes "noframes", Noscript "noscript", Object "object", Ol "ol", Optgroup "optgroup",
    Option "option", Output "output", P "p", Picture "picture", Plaintext "plaintext", Pre "pre",
    Progress "progress", Q "q", Rp "rp", Rt "rt", Ruby "ruby", S "s", Samp "samp", Script "script",
    Search "search", Section "section", Select "select", Slot "slot", Small "small",
    Source "source", Span "span", Strike "strike", Strong "strong", Style "style", Sub "sub",
    Summary "summary", Sup "sup", Svg "svg", Table "table", Tbody "tbody", Td "td",
    Template "template", Textarea "textarea", Tfoot "tfoot", Th "th", Thead "thead", Time "time",
    Title "title", Tr "tr", Track "track", Tt "tt", U "u", Ul "ul", Var "var", Video "video",
    Wbr "wbr", Xmp "xmp",
}

/// Gives the names of up to eight letters a slot each. The build fails if two share one.
const fn slot(name: u64) -> usize {
    (name.wrapping_mul(0xdb5e_8c9c_3bc2_c64b) >> 54) as usize
}

/// Each slot's name as a number, and its tag.
static SHORT_NAMES: [(u64, Tag); 1024] = {
    let (mut slots, mut index) = ([(0, Tag::Other); 1024], 0);
    while index < Tag::NAMED.len() {
        let ((tag, name), mut padded) = (Tag::NAMED[index], [0; 8]);
        if let Some((letters, _)) = padded.split_at_mut_checked(name.len()) {
            letters.copy_from_slice(name.as_bytes());
            let name = u64::from_le_bytes(padded);
            assert!(slots[slot(name)].0 == 0, "choose another multiplier");
            slots[slot(name)] = (name, tag);
        }
        index += 1;
    }
    slots
};

impl Tag {
    /// As [`from_name`](Self::from_name), for a name in the source that has no NUL.
    #[inline(always)]
    pub(crate) fn at(source: &str, name: Span) -> Self {
        if name.len() > 8 {
            return Self::from_name(&source[name.range()]);
        }
        let name = scan::number(source.as_bytes(), name.start as usize, name.len());
        let (known, tag) = SHORT_NAMES[slot(name)];
        if known == name { tag } else { Self::Other }
    }

    /// 1 to 6 for `h1` to `h6`.
    pub fn heading_level(self) -> Option<u8> {
        let level = (self as u8).wrapping_sub(Self::H1 as u8);
        (level < 6).then(|| level + 1)
    }

    /// Whether browsers start a new line or cell for this element by default.
    #[rustfmt::skip]
    pub fn is_block(self) -> bool {
        use Tag::*;
        matches!(
            self,
            Address | Article | Aside | Blockquote | Body | Caption | Center | Dd | Details | Dialog
                | Dir | Div | Dl | Dt | Fieldset | Figcaption | Figure | Footer | Form | H1 | H2
                | H3 | H4 | H5 | H6 | Header | Hgroup | Hr | Html | Legend | Li | Listing | Main
                | Menu | Nav | Ol | P | Plaintext | Pre | Search | Section | Summary | Table | Tbody
                | Td | Tfoot | Th | Thead | Tr | Ul | Xmp
        )
    }

    /// The elements that the tree builder reopens after a misplaced end tag.
    pub(crate) fn is_formatting(self) -> bool {
        use Tag::*;
        matches!(
            self,
            A | B | Big | Code | Em | Font | I | Nobr | S | Small | Strike | Strong | Tt | U
        )
    }
}
