//! Which selectors are understood, and the types that the `selectors` crate keeps them in.

use std::fmt;

use cssparser::{ParseError, ToCss};
use selectors::parser::{self, ParseRelative, SelectorParseErrorKind};
use selectors::{SelectorImpl, SelectorList};

use super::Selectors;
use super::siblings::{Run, Runs};

/// Only what the markup settles, since a fetched page has no state such as `:hover`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Css;

impl SelectorImpl for Css {
    type ExtraMatchingData<'a> = Option<&'a mut Runs>;
    type AttrValue = Word;
    type Identifier = Word;
    type LocalName = Word;
    type NamespaceUrl = Word;
    type NamespacePrefix = Word;
    type BorrowedNamespaceUrl = Word;
    type BorrowedLocalName = Word;
    type NonTSPseudoClass = PseudoClass;
    type PseudoElement = Never;
}

impl<'i> parser::Parser<'i> for Css {
    type Impl = Self;
    type Error = SelectorParseErrorKind;

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    fn parse_non_ts_pseudo_class(&self, name: &str) -> Parsed {
        match &*name.to_ascii_lowercase() {
            "link" | "any-link" => Ok(PseudoClass::Link),
            "checked" => Ok(PseudoClass::Checked),
            "disabled" => Ok(PseudoClass::Disabled),
            _ => unsupported(),
        }
    }

    fn parse_non_ts_functional_pseudo_class(
        &self,
        name: &str,
        input: &mut cssparser::Parser<'i>,
        _: bool,
    ) -> Parsed {
        let class = match &*name.to_ascii_lowercase() {
            "contains" | "-soup-contains" => PseudoClass::Contains,
            "-soup-contains-own" => PseudoClass::ContainsOwn,
            side @ ("-up-to" | "-from") => {
                let selectors = Selectors(SelectorList::parse(self, input, ParseRelative::No)?);
                return Ok(PseudoClass::Run(Run { selectors, is_after: side == "-up-to" }));
            }
            _ => return unsupported(),
        };
        input
            .parse_comma_separated(|part| Ok(part.expect_ident_or_string()?.to_string()))
            .map(class)
    }

    /// A mistake inside `:is()` is reported, where a browser would ignore it.
    fn allow_forgiving_selectors(&self) -> bool {
        false
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Word(pub String);

impl From<&str> for Word {
    fn from(word: &str) -> Self {
        Self(word.into())
    }
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl ToCss for Word {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// Only Bloom filters read the hash, and none is in use.
impl precomputed_hash::PrecomputedHash for Word {
    fn precomputed_hash(&self) -> u32 {
        0
    }
}

#[derive(Clone, PartialEq, Eq)]
pub enum Never {}

impl ToCss for Never {
    fn to_css<W: fmt::Write>(&self, _: &mut W) -> fmt::Result {
        match *self {}
    }
}

impl parser::PseudoElement for Never {}

/// The pseudo-classes that the crate lacks. Those about text are Beautiful Soup's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PseudoClass {
    Link,
    Checked,
    Disabled,
    Contains(Vec<String>),
    ContainsOwn(Vec<String>),
    Run(Run),
}

type Parsed = Result<PseudoClass, ParseError<SelectorParseErrorKind>>;

fn unsupported() -> Parsed {
    Err(ParseError::custom(SelectorParseErrorKind::UnsupportedPseudoClassOrElement))
}

/// Required, though no selector is ever written out.
impl ToCss for PseudoClass {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        write!(out, ":{self:?}")
    }
}

impl parser::NonTSPseudoClass for PseudoClass {
    fn is_active_or_hover(&self) -> bool {
        false
    }

    fn is_user_action_state(&self) -> bool {
        false
    }
}
