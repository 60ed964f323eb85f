//! Flags for rendering pages in a browser.

use std::path::PathBuf;

use clap::Args;
use sitesheaf::engine::render::{Mode, Render};
use sitesheaf::{BrowserChoice, Fatal};
use url::Url;

use super::set_list;

#[derive(Args)]
#[command(next_help_heading = "Browser")]
pub struct BrowserArgs {
    /// Run pages' scripts in Chromium: never, auto (only script shells) or always [default: never]
    #[arg(long, value_name = "WHEN", value_parser = |name: &str| serde_json::from_value::<Mode>(name.into()))]
    render: Option<Mode>,
    /// Also wait until this CSS selector matches; without --render, renders every page
    #[arg(long, value_name = "CSS")]
    wait_for: Option<String>,
    /// Use these running browsers instead of starting one
    #[arg(long, value_name = "URL", num_args = 1..)]
    cdp_url: Vec<String>,
    /// The browser to start [default: SHEAF_CHROMIUM, or Chromium or Chrome on the path]
    #[arg(long, value_name = "PATH")]
    chromium: Option<PathBuf>,
}

impl BrowserArgs {
    pub fn apply(self, render: &mut Render, choice: &mut BrowserChoice) -> Result<(), Fatal> {
        let implied = match () {
            () if self.wait_for.is_some() => Mode::Always,
            () if !self.cdp_url.is_empty() => Mode::Auto,
            () => Mode::Never,
        };
        render.mode =
            self.render.unwrap_or(if render.mode == Mode::Never { implied } else { render.mode });
        if render.mode == Mode::Never && self.wait_for.is_some() {
            return Err(Fatal::Usage("--wait-for needs a browser, and --render is never".into()));
        }
        if render.mode != Mode::Always && !render.steps.is_empty() {
            return Err(Fatal::Usage(
                "this operation runs in the browser on every page: leave out --render".into(),
            ));
        }
        render.wait_for = self.wait_for.or(render.wait_for.take());
        choice.program = self.chromium;
        set_list(&mut choice.cdp_urls, cdp_urls(&self.cdp_url)?);
        Ok(())
    }
}

/// The text is not repeated in an error, since it may hold a token.
pub fn cdp_urls(texts: &[String]) -> Result<Vec<Url>, Fatal> {
    let parse = |text: &String| {
        let url: Option<Url> =
            if text.contains("://") { text.parse() } else { format!("http://{text}").parse() }.ok();
        let bad = || {
            Fatal::Usage("a browser's address is an http, https, ws or wss URL, such as http://127.0.0.1:9222".into())
        };
        url.filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss")).ok_or_else(bad)
    };
    texts.iter().map(parse).collect()
}
