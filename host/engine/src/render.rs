//! What a browser is asked to do with a page, and what it gives back.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use url::{Position, Url};

use crate::page::{Absence, Link, Page};
use crate::{Failure, address};

/// An app's notice of an error is no longer than this.
const LONGEST_NOTICE_BYTES: usize = 400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Never,
    /// Only a page whose HTML is a script shell.
    Auto,
    Always,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Render {
    pub mode: Mode,
    /// A CSS selector that must match before a page counts as ready.
    pub wait_for: Option<String>,
    /// What is done, in order, once the page is ready.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    WaitMs(u64),
    WaitFor(String),
    /// Runs the body of an async function, and lets the page settle again.
    Interact(String),
    /// Gives the value of an expression, a script or a function's body.
    Eval(String),
    /// Types into the element that has the focus.
    Write(String),
    /// Presses a key, named as in a `KeyboardEvent`.
    Press(String),
    Screenshot {
        full_page: bool,
    },
    /// Gives the HTML as it is at this point.
    Snapshot,
}

/// What a step gave.
#[derive(Clone, Debug)]
pub enum Product {
    /// JSON.
    Value(String),
    Png(Bytes),
    Html(String),
}

pub struct Rendered {
    /// The last document that the tab went to.
    pub url: Url,
    pub html: String,
    pub products: Vec<Product>,
    /// Its links that have a fragment, which the parser would drop. Those to an app's routes are kept.
    pub anchors: Vec<Link>,
    /// A script or data that the page asked for and did not get, and why.
    pub missed: Option<(Url, Failure)>,
}

/// The failure of a page that has nothing, or only a notice, for want of what it `missed`.
pub(crate) fn incompleteness(page: &Page, (url, cause): (Url, Failure)) -> Option<Failure> {
    let is_bare = match page.absence {
        Some(Absence::Empty) => true,
        None => cause.is_transient() && (1..=LONGEST_NOTICE_BYTES).contains(&page.content.len()),
        Some(_) => false,
    };
    // A query may hold a key.
    let url = url[..Position::AfterPath].into();
    (is_bare && page.products.is_empty()).then(|| Failure::Incomplete { url, cause: cause.into() })
}

impl Render {
    /// Whether a fragment names a page of its own: an app's route, which only a browser can show.
    pub fn keeps(&self, fragment: &str) -> bool {
        self.mode != Mode::Never && address::is_route(fragment)
    }

    pub fn is_off(&self) -> bool {
        *self == Self::default()
    }
}
