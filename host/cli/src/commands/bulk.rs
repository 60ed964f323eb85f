//! `sheaf bulk`

use sitesheaf::engine::Fatal;

use super::job::JobArgs;
use crate::Exit;
use crate::args::{FilterArgs, set};

#[derive(clap::Args)]
pub struct Args {
    /// A sitemap, feed or URL list, as a URL, a file or - for standard input; or a site's address
    #[arg(value_name = "SOURCE", required_unless_present = "resume")]
    sources: Vec<String>,
    #[command(flatten)]
    filter: FilterArgs,
    /// Seeds the shuffle that comes before --limit [default: 42]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Keep the sources' order
    #[arg(long)]
    no_shuffle: bool,
    #[command(flatten)]
    job: JobArgs,
}

pub async fn run(args: Args) -> anyhow::Result<Exit> {
    let Args { sources, filter, seed, no_shuffle, job } = args;
    job.run("bulk", &sources, |job| {
        filter.apply(&mut job.selection);
        set(&mut job.selection.seed, seed);
        job.selection.shuffle &= !no_shuffle;
        Ok::<_, Fatal>(())
    })
    .await
}
