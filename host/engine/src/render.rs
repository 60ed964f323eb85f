//! What a browser is asked to do with a page, and what it gives back.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::address;
use crate::page::Link;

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
