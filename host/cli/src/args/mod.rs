//! The command line. A flag that several commands share has one definition here.
//!
//! A flag that was not given leaves its setting alone, so the same code starts a job from the
//! defaults and resumes one from its folder.

pub mod access;
pub mod browser;
mod content;
mod examples;
mod fetch;
mod output;
pub mod plugin;
pub mod state;

use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, Subcommand};
use sitesheaf::engine::Selection;

pub use self::access::AccessArgs;
pub use self::browser::BrowserArgs;
pub use self::content::ContentArgs;
pub use self::fetch::{FetchArgs, age};
pub use self::output::{OutputArgs, SinkArgs};
pub use self::plugin::PluginArgs;
pub use self::state::{LeaseArgs, StateArgs};
use crate::commands::{self, batch, bulk, convert, crawl, map, rank, status, validate};

/// Turns whole sites into clean Markdown.
#[derive(Parser)]
#[command(name = "sheaf", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

/// What `--help`, the man pages and the completions are all made from.
pub fn definition() -> clap::Command {
    examples::add(Cli::command())
}

#[derive(Subcommand)]
pub enum Command {
    /// Save the pages of sitemaps, feeds, URL lists or sites as a folder of Markdown
    Bulk(bulk::Args),
    /// Follow links from a page, and save the site as a folder of Markdown
    Crawl(crawl::Args),
    /// Get the text or the records of many URLs, as JSON Lines in their order
    Batch(batch::Args),
    /// Convert one page to standard output, or a folder of pages to another
    Convert(convert::Args),
    /// Print the URLs that sitemaps, feeds, URL lists or sites list
    Map(map::Args),
    /// Print the URLs that are alive, and report the dead
    Validate(validate::Args),
    /// Keep the lines or pages that best match a query, by BM25
    Rank(rank::Args),
    /// Show a folder's or a shared job's counts, and its failures by reason
    Status(status::Args),
    /// Join a shared job, and work until all of it is done
    Worker(commands::shared::WorkerArgs),
    /// Write what a shared job has so far as a folder
    Export(commands::shared::ExportArgs),
    /// Stop every worker of a shared job, and keep its results
    Cancel(StateArgs),
    /// Remove a shared job and its results from its store
    Delete(StateArgs),
    /// Serve the HTTP API, which Firecrawl's clients can call, and a web page
    Serve(commands::serve::Args),
    /// Give an agent these tools, by the Model Context Protocol on standard input and output
    Mcp(commands::mcp::Args),
    /// Start or check a plugin: an extractor of your own, run in the sandbox
    #[command(subcommand)]
    Plugin(commands::plugin::Command),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page, or write one for each command to a folder
    Man {
        /// The folder, such as ~/.local/share/man/man1
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct FilterArgs {
    /// Keep only URLs that start with this: a whole URL or a path
    #[arg(long, value_name = "PREFIX", num_args = 1..)]
    include: Vec<String>,
    /// Take at most this many URLs
    #[arg(long, value_name = "N")]
    limit: Option<NonZero<u64>>,
}

impl FilterArgs {
    pub fn apply(self, selection: &mut Selection) {
        set_list(&mut selection.include, self.include);
        selection.limit = self.limit.map(NonZero::get).or(selection.limit);
    }
}

pub fn set<T>(setting: &mut T, flag: Option<T>) {
    if let Some(value) = flag {
        *setting = value;
    }
}

pub fn set_list<T>(setting: &mut Vec<T>, flag: Vec<T>) {
    set(setting, Some(flag).filter(|values| !values.is_empty()));
}

/// clap's message and tips, without the usage text.
pub fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let parts =
        text.split("\n\n").map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "));
    let said = parts.filter(|part| !part.starts_with("Usage:") && !part.starts_with("For more"));
    said.collect::<Vec<_>>().join("; ") + " (see --help)"
}

/// Lets `--plugin a.wasm b.wasm` name two plugins, while `--plugin a.wasm page.html` names one.
pub fn spread(words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut spread: Vec<OsString> = Vec::new();
    for word in words {
        let follows_plugin = spread.iter().nth_back(1).is_some_and(|flag| flag == "--plugin");
        if follows_plugin && word.as_encoded_bytes().ends_with(b".wasm") {
            spread.push("--plugin".into());
        }
        spread.push(word);
    }
    spread
}
