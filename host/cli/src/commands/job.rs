//! What every command that fills a folder shares: opening it, stopping, resuming and the summary.

use std::path::{Path, PathBuf};

use sitesheaf::engine::Fatal;
use sitesheaf::{Folder, Job, Needs};

use crate::Exit;
use crate::args::{AccessArgs, ContentArgs, FetchArgs, OutputArgs, set_list};
use crate::progress::{Progress, summary_lines};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct JobArgs {
    /// The folder to fill, which must be new or empty
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Continue the job in the folder: fetch what is missing, and try its failures again
    #[arg(long)]
    resume: bool,
    /// Exit 1 if any page or sitemap failed
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    content: ContentArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    fetch: FetchArgs,
    #[command(flatten)]
    access: AccessArgs,
}

impl JobArgs {
    /// `configure` applies the command's own flags.
    pub async fn run(
        self,
        command: &str,
        sources: &[String],
        configure: impl FnOnce(&mut Job) -> Result<(), Fatal>,
    ) -> anyhow::Result<Exit> {
        let stop = stop_signal()?;
        let (access, sources) = self.access.resolve(sources)?;
        let folder = Folder::open(&self.out, self.resume)?;
        let mut job = folder.job().cloned().unwrap_or_default();
        set_list(&mut job.sources, sources);
        if job.sources.is_empty() {
            anyhow::bail!(
                "{} holds no job to resume: repeat the first command",
                self.out.display()
            );
        }
        self.content.apply(&mut job.extract);
        self.output.apply(&mut job.output);
        self.fetch.apply(&mut job.fetch);
        configure(&mut job)?;

        let resume = resume_command(command, &self.out, self.strict, &access.secrets());
        let progress = Progress::shared();
        let ran = sitesheaf::run(folder, job, access, progress.clone(), stop).await;
        progress.clear();
        let summary = match ran {
            Err(Fatal::Full(cause))
                if Folder::status(&self.out).is_ok() || self.out.join("urls.txt").exists() =>
            {
                say(format_args!("error: {cause}. Make room, then run: {resume}"));
                return Ok(Exit::Stopped);
            }
            ran => ran?,
        };
        summary_lines(&summary).iter().for_each(say);
        if summary.stopped {
            say(format_args!("Stopped. To go on, run: {resume}"));
            return Ok(Exit::Stopped);
        }
        if summary.saved == 0 {
            anyhow::bail!("no page was saved: see {}", self.out.join("failures.csv").display());
        }
        let flawed = summary.failed > 0 || summary.unread_sitemaps > 0;
        Ok(if self.strict && flawed { Exit::Failed } else { Exit::Finished })
    }
}

fn resume_command(command: &str, out: &Path, strict: bool, secrets: &Needs) -> String {
    let out = out.to_string_lossy();
    let mut words = vec![format!("sheaf {command}")];
    words.extend(secrets.missing_from(&Needs::default()));
    words.push(format!("--out {} --resume", shlex::try_quote(&out).unwrap_or_default()));
    words.extend(strict.then(|| "--strict".into()));
    words.join(" ")
}

/// Listens from now on, so that a signal during start-up also stops the job cleanly.
#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    // With a handler, passing a file size limit is a write error, and stops the job like a full disk.
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}
