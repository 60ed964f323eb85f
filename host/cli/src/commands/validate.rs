//! `sheaf validate`

use std::io::{self, BufWriter, Write};

use sitesheaf::engine::Verdict;
use sitesheaf::{Kind, UrlResult};

use super::job::{Finished, JobArgs};
use crate::Exit;
use crate::args::FilterArgs;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Args {
    /// A URL list, sitemap, feed or site, as for bulk; or a page's URL
    #[arg(value_name = "SOURCE", required_unless_present = "resume")]
    sources: Vec<String>,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    job: JobArgs,
}

pub async fn run(args: Args) -> anyhow::Result<Exit> {
    let mut plan = args.job.plan(Kind::Validate, &args.sources, false)?;
    plan.job.selection.shuffle = false;
    args.filter.apply(&mut plan.job.selection);
    let Some(finished) = plan.run().await? else { return Ok(Exit::Stopped) };
    print_live(&finished, |url, error| {
        say(format_args!("{}: {url}: {error}", Verdict::of(error)))
    })?;
    finished.exit()
}

/// Prints the URLs that did not fail, and hands the rest to `dead` with their errors.
pub fn print_live(finished: &Finished, dead: impl Fn(&str, &str)) -> anyhow::Result<()> {
    let mut out = BufWriter::new(io::stdout());
    finished.results()?.for_each(|UrlResult { url, error, .. }| {
        match error {
            Some(error) => dead(&url, &error),
            None => writeln!(out, "{url}")?,
        }
        anyhow::Ok(())
    })?;
    Ok(out.flush()?)
}
