//! The `sheaf` binary: it reads flags, calls the library and reports.

mod allocator;
mod args;
mod commands;
mod job_file;
mod progress;
mod service;
mod signals;
mod terminal;

use std::num::NonZero;
use std::process::ExitCode;

use clap::FromArgMatches;
use sitesheaf::engine::Fatal;

use crate::args::{Cli, Command};

#[global_allocator]
static ALLOCATOR: allocator::BySize = allocator::BySize;

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Finished = 0,
    Failed = 1,
    Usage = 2,
    /// Stopped early, and resumable.
    Stopped = 3,
}

fn main() -> ExitCode {
    let matches = args::definition().try_get_matches_from(args::spread(std::env::args_os()));
    let exit = match matches.and_then(|it| Cli::from_arg_matches(&it)) {
        Ok(cli) => run(cli.command).unwrap_or_else(report),
        Err(error) if error.to_string().starts_with("error:") => {
            terminal::say(args::one_line(&error));
            Exit::Usage
        }
        Err(help) => help.exit(),
    };
    ExitCode::from(exit as u8)
}

fn run(command: Command) -> anyhow::Result<Exit> {
    // The usual soft limit of 1,024 is too low for a high --concurrency.
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit, setrlimit};
        let mut files = getrlimit(Resource::Nofile);
        files.current = files.maximum.map(|most| most.min(1 << 16)).max(files.current);
        let _ = setrlimit(Resource::Nofile, files);
    }
    // Parsing has its own threads. With few cores, more threads for the network only add hand-overs.
    let mut runtime = match std::thread::available_parallelism().map_or(1, NonZero::get) / 4 {
        0 | 1 => tokio::runtime::Builder::new_current_thread(),
        threads => {
            let mut builder = tokio::runtime::Builder::new_multi_thread();
            builder.worker_threads(threads);
            builder
        }
    };
    let runtime = runtime.enable_all().build()?;
    let exit = runtime.block_on(async {
        match command {
            Command::Bulk(args) => commands::bulk::run(args).await,
            Command::Crawl(args) => commands::crawl::run(args).await,
            Command::Batch(args) => commands::batch::run(args).await,
            Command::Validate(args) => commands::validate::run(args).await,
            Command::Rank(args) => commands::rank::run(&args),
            Command::Convert(args) => commands::convert::run(args).await,
            Command::Map(args) => commands::map::run(args).await,
            Command::Plugin(command) => commands::plugin::run(command).await,
            Command::Serve(args) => commands::serve::run(args).await,
            Command::Mcp(args) => commands::mcp::run(args).await,
            Command::Status(args) => commands::status::run(&args).await,
            Command::Worker(args) => commands::shared::worker(args).await,
            Command::Export(args) => commands::shared::export(args).await,
            Command::Cancel(args) => commands::shared::cancel(args).await,
            Command::Delete(args) => commands::shared::delete(args).await,
            Command::Completions { shell } => commands::manual::completions(shell),
            Command::Man { out } => commands::manual::man(out),
        }
    });
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    exit
}

fn report(error: anyhow::Error) -> Exit {
    if terminal::is_closed_pipe(&error) {
        return Exit::Finished;
    }
    terminal::say(format_args!("error: {error:#}"));
    match error.downcast_ref() {
        Some(Fatal::Usage(_)) => Exit::Usage,
        _ => Exit::Failed,
    }
}
