//! `sheaf status`

use std::io::{self, Write};
use std::path::PathBuf;

use sitesheaf::Folder;

use crate::Exit;
use crate::progress::summary_lines;

#[derive(clap::Args)]
pub struct Args {
    /// An output folder, whose job may be finished, stopped or running
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print what summary.json would hold
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let summary = Folder::status(&args.folder)?;
    let text = if args.json {
        serde_json::to_string_pretty(&summary)?
    } else {
        summary_lines(&summary).join("\n")
    };
    writeln!(io::stdout(), "{text}")?;
    Ok(Exit::Finished)
}
