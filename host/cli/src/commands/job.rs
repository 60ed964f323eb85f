//! What every command that runs a job shares: its folder, stopping, resuming and the summary.

use std::path::{Path, PathBuf};
use std::time::Duration;

use sitesheaf::engine::Fatal;
use sitesheaf::engine::page::Format;
use sitesheaf::{Access, Folder, Job, Kind, Needs, Opening, Results, Sheaf, Source, Summary};
use tempfile::TempDir;

use crate::args::{AccessArgs, FetchArgs, LeaseArgs, StateArgs, set_list};
use crate::progress::{Progress, summary_lines};
use crate::terminal::say;
use crate::{Exit, signals};

#[derive(clap::Args)]
pub struct JobArgs {
    /// The folder to fill, which must be new or empty
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Continue the job in the folder: fetch what is missing, and try its failures again
    #[arg(long)]
    pub resume: bool,
    /// Exit 1 if any page or sitemap failed
    #[arg(long)]
    pub strict: bool,
    #[command(flatten)]
    fetch: FetchArgs,
    #[command(flatten)]
    access: AccessArgs,
    #[command(flatten)]
    state: StateArgs,
    #[command(flatten)]
    lease: LeaseArgs,
    /// Keep the shared job's queue on Azure Service Bus
    #[arg(long, value_name = "URL", requires = "state")]
    queue: Option<String>,
}

/// A job that is ready to run once the command has applied its own settings.
pub struct Plan {
    pub job: Job,
    pub access: Access,
    /// Stops the job, resumably, after this long.
    pub time_cap: Option<Duration>,
    /// What the resuming command needs before its flags.
    pub resume_with: String,
    folder: Folder,
    place: Place,
    fetch: FetchArgs,
    strict: bool,
    sharing: Sharing,
}

struct Sharing {
    state: StateArgs,
    lease: LeaseArgs,
    opening: Opening,
}

/// A job without `--out` works in a temporary folder, which is kept only to resume from.
struct Place {
    path: PathBuf,
    temporary: Option<TempDir>,
}

pub struct Finished {
    pub summary: Summary,
    place: Place,
    strict: bool,
}

impl JobArgs {
    pub fn require_out(&self) -> Result<(), Fatal> {
        let is_placed = self.out.is_some() || self.state.state.is_some();
        is_placed
            .then_some(())
            .ok_or_else(|| Fatal::Usage("--out DIR is needed, to say where the pages go".into()))
    }

    /// Starts from the folder's job, if it has one. A rerun that gives its sources is a whole new
    /// command, and keeps only the form of the output.
    pub fn plan(self, kind: Kind, sources: &[String], track_changes: bool) -> anyhow::Result<Plan> {
        let is_shared = self.state.state.is_some();
        if is_shared && self.state.require().is_ok() && sources.is_empty() && kind != Kind::Batch {
            anyhow::bail!(Fatal::Usage(
                "repeat the job's sources and flags, or join it with `sheaf worker`".into()
            ));
        } else if self.resume && self.out.is_none() && !is_shared {
            anyhow::bail!(Fatal::Usage("--resume needs --out DIR, to say which job".into()));
        }
        let (mut access, sources) = self.access.resolve(sources)?;
        access.queue = self.queue;
        let temporary = self.out.is_none().then(|| TempDir::with_prefix("sheaf-")).transpose()?;
        let path = temporary.as_ref().map(|it| it.path().into()).or(self.out).unwrap_or_default();
        let opening = Opening { resume: self.resume, track_changes };
        let folder = Folder::open(&path, if is_shared { Opening::EXPORT } else { opening })?;
        let mut job = folder.job().filter(|_| !is_shared).cloned().unwrap_or_default();
        if folder.is_rerun() && !sources.is_empty() {
            job = Job {
                extract: job.extract,
                plugins: job.plugins,
                output: job.output,
                ..Job::default()
            };
        }
        let resume_with = kind.name().into();
        // A crawl's seeds are no sitemaps, so with no others given it stays a crawl.
        let stays_a_crawl = job.crawl().is_some() && kind == Kind::Bulk && sources.is_empty();
        if job.kind.name() != kind.name() && !stays_a_crawl {
            job.kind = kind;
        }
        set_list(&mut job.sources, sources);
        job.track_changes |= track_changes;
        let place = Place { path, temporary };
        Ok(Plan {
            job,
            access,
            time_cap: None,
            resume_with,
            folder,
            place,
            fetch: self.fetch,
            strict: self.strict,
            sharing: Sharing { state: self.state, lease: self.lease, opening },
        })
    }
}

impl Plan {
    pub fn out(&self) -> &Path {
        &self.place.path
    }

    /// Gives nothing when the job stopped early, which it has then told the user.
    pub async fn run(self) -> anyhow::Result<Option<Finished>> {
        let Self { mut job, access, time_cap, resume_with, folder, place, fetch, strict, sharing } =
            self;
        if job.sources.is_empty() {
            anyhow::bail!(
                "{} holds no job to resume: repeat the first command",
                place.path.display()
            );
        }
        fetch.apply(&mut job.fetch)?;
        let resume = resume_command(&resume_with, &job, &place.path, strict, &access.secrets());
        let is_shared = sharing.state.state.is_some();
        let resume = if is_shared { "the same command, with --resume".into() } else { resume };
        // These commands print their results, which they read from the folder.
        let is_read = place.temporary.is_none()
            || job.kind != Kind::Bulk && job.crawl().is_none()
            || job.extract.format == Format::None;
        let is_settled = || Folder::status(&place.path).map_or(true, |it| it.pending == 0);
        let is_rerun = folder.is_rerun();
        if folder.job().is_some_and(|it| it.track_changes && !it.record.round_is_due)
            && !(is_shared || is_rerun)
            && is_settled()
        {
            say(
                "This only completes the last run. To look for new changes, give --track-changes without --resume.",
            );
        }
        let signal = signals::stop()?;
        let stop = async move {
            if tokio::time::timeout(time_cap.unwrap_or(Duration::MAX), signal).await.is_err() {
                say("The time is up.");
            }
        };
        let progress = Progress::shared();
        let mut sheaf =
            sharing.apply(Sheaf::job(job, access)).watcher(progress.clone()).stop_when(stop);
        if is_read || !is_shared {
            sheaf = sheaf.opened(folder);
        }
        let ran = sheaf.run().await;
        progress.clear();
        match ran {
            Err(Fatal::Full(cause)) if place.path.join(".sheaf").exists() => {
                // A rerun that could not begin has left nothing to resume.
                let resume = if is_rerun && is_settled() { "the same command" } else { &resume };
                say(format_args!("error: {cause}. Make room, then run: {resume}"));
            }
            Err(fatal) => return Err(fatal.into()),
            Ok(summary) => {
                summary_lines(&summary).iter().for_each(say);
                if !summary.stopped {
                    return Ok(Some(Finished { summary, place, strict }));
                }
                say(format_args!("Stopped. To go on, run: {resume}"));
            }
        }
        drop(place.temporary.filter(|_| !is_shared).map(TempDir::keep));
        Ok(None)
    }
}

impl Sharing {
    fn apply(&self, mut sheaf: Sheaf) -> Sheaf {
        if let Some(name) = &self.state.name {
            sheaf = sheaf.name(name);
        }
        let Some(url) = &self.state.state else { return sheaf };
        sheaf = self.lease.apply(sheaf.state(url));
        sheaf = if self.opening.resume { sheaf.resume() } else { sheaf };
        if self.opening.track_changes { sheaf.track_changes() } else { sheaf }
    }
}

impl Finished {
    pub fn results(&self) -> Result<Results, Fatal> {
        Results::open(&self.place.path)
    }

    pub fn exit(&self) -> anyhow::Result<Exit> {
        match (self.summary.saved, &self.place.temporary) {
            (0, Some(_)) => anyhow::bail!("every URL failed"),
            (0, None) => anyhow::bail!(
                "no page was saved: see {}",
                self.place.path.join("failures.csv").display()
            ),
            _ if self.strict && (self.summary.failed > 0 || self.summary.unread_sitemaps > 0) => {
                Ok(Exit::Failed)
            }
            _ => Ok(Exit::Finished),
        }
    }
}

fn resume_command(command: &str, job: &Job, out: &Path, strict: bool, secrets: &Needs) -> String {
    let mut words = vec![format!("sheaf {command}")];
    // A batch's passwords are in its job file.
    let in_file =
        Needs { login: matches!(job.sources[..], [Source::Pages(_)]), ..Needs::default() };
    words.extend(secrets.missing_from(&in_file));
    words.push(format!("--out {} --resume", quoted(out)));
    words.extend(strict.then(|| "--strict".into()));
    words.join(" ")
}

pub fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}
