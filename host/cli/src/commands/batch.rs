//! `sheaf batch`

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sitesheaf::engine::page::{Format, Options};
use sitesheaf::engine::render::{Mode, Render, Step};
use sitesheaf::engine::{Fatal, address};
use sitesheaf::{Access, Kind, Results, Source, UrlResult, file_error};
use url::Url;

use super::job::{JobArgs, quoted};
use crate::Exit;
use crate::args::{BrowserArgs, PluginArgs, SinkArgs, browser, set};
use crate::job_file::JobFile;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Args {
    /// The job: {"op": ..., "urls": [...]}, where op is fetch, extract, interact, eval or screenshot
    #[arg(value_name = "JOB.json")]
    file: PathBuf,
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    sinks: SinkArgs,
    #[command(flatten)]
    plugins: PluginArgs,
    #[command(flatten)]
    browser: BrowserArgs,
}

/// A URL as the job wrote it, but without any password, and as it is fetched.
struct Entry {
    shown: String,
    url: Option<Url>,
}

pub async fn run(args: Args) -> anyhow::Result<Exit> {
    let mut file = JobFile::read(&args.file)?;
    let (op, texts): (String, _) = (file.require("op")?, file.list("urls")?);
    let concurrency: Option<NonZero<u16>> = file.take("concurrency")?;
    let output: Option<PathBuf> = file.take("output")?;
    if output.as_ref().is_some_and(|it| {
        it.canonicalize().ok() == args.file.canonicalize().ok().or(Some(args.file.clone()))
    }) {
        return Err(file.fault("`output` is the job file itself").into());
    }
    let cdp_urls = browser::cdp_urls(&file.list("cdp_urls")?)?;
    let Operation { extract, step, screenshots } = Operation::read(&op, &mut file)?;

    let strict = args.job.strict;
    let mut plan = args.job.plan(Kind::Batch, &[], false)?;
    let render = &mut plan.job.fetch.render;
    if step.is_some() || !cdp_urls.is_empty() {
        render.mode = Mode::Always;
    }
    (render.steps, plan.access.browser.cdp_urls) = (Vec::from_iter(step), cdp_urls);
    args.browser.apply(render, &mut plan.access.browser)?;
    let entries: Vec<_> =
        texts.into_iter().map(|text| Entry::new(text, &mut plan.access, render)).collect();
    let urls: Vec<_> = entries.iter().filter_map(|entry| entry.url.clone()).collect();
    let bad = entries.len() - urls.len();
    if urls.is_empty() {
        return Err(file.fault("`urls` must list at least one http or https URL").into());
    }
    if let Some(path) = &output {
        // Found out now, and not after the fetching.
        check_writable(path).map_err(|error| file_error(path, error))?;
    }
    if let Some(folder) = &screenshots {
        check_writable(&folder.join(".probe")).map_err(|error| file_error(folder, error))?;
    }
    plan.resume_with += &format!(" {}", quoted(&args.file));
    let job = &mut plan.job;
    (job.sources, job.extract, job.selection.shuffle) = (vec![Source::Pages(urls)], extract, false);
    job.output.screenshots = screenshots;
    args.sinks.apply(job, &mut plan.access)?;
    args.plugins.apply(&mut job.plugins);
    set(&mut job.fetch.concurrency, concurrency.map(|it| it.get().into()));

    let Some(finished) = plan.run().await? else { return Ok(Exit::Stopped) };
    let results = finished.results()?;
    match &output {
        Some(path) => {
            write(&entries, &results, File::create(path).map_err(|it| file_error(path, it))?)?
        }
        None => write(&entries, &results, io::stdout())?,
    }
    if bad > 0 {
        say(format_args!("{bad:>7}  not a URL"));
    }
    if strict && bad > 0 { Ok(Exit::Failed) } else { finished.exit() }
}

/// What a job's `op` does with each page.
struct Operation {
    extract: Options,
    step: Option<Step>,
    screenshots: Option<PathBuf>,
}

impl Operation {
    fn read(op: &str, file: &mut JobFile) -> Result<Self, Fatal> {
        let (step, screenshots) =
            match op {
                "fetch" | "extract" => (None, None),
                "interact" => (Some(Step::Interact(file.require("interaction")?)), None),
                "eval" => (Some(Step::Eval(file.require("js")?)), None),
                "screenshot" => {
                    let folder = file.take("dir")?.unwrap_or_else(|| PathBuf::from("screenshots"));
                    let folder =
                        std::path::absolute(&folder).map_err(|error| file_error(&folder, error))?;
                    (Some(Step::Screenshot { full_page: true }), Some(folder))
                }
                _ => return Err(file.fault(format_args!(
                    "`op`: expected fetch, extract, interact, eval or screenshot, and not `{op}`"
                ))),
            };
        let mut extract = Options { format: Format::None, ..Options::default() };
        if op == "extract" || op == "interact" && !file.rest.is_empty() {
            extract.schema = Some(Value::from(std::mem::take(&mut file.rest)).to_string());
        } else if matches!(op, "fetch" | "interact") {
            (extract.format, extract.full_page) = (Format::Text, true);
        }
        file.refuse_rest().map(|()| Self { extract, step, screenshots })
    }
}

impl Entry {
    fn new(text: String, access: &mut Access, render: &Render) -> Self {
        let Ok(Source::Url(mut url)) = Source::parse(text.trim()).map(|it| it.fitted_to(render))
        else {
            return Self { shown: address::mask_logins(&text), url: None };
        };
        let shown = if access.credentials.take_login(&mut url) { url.to_string() } else { text };
        Self { shown, url: Some(url) }
    }
}

fn check_writable(path: &Path) -> io::Result<()> {
    let existed = path.exists();
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    File::options().append(true).create(true).open(path)?;
    if existed { Ok(()) } else { std::fs::remove_file(path) }
}

fn write(entries: &[Entry], results: &Results, out: impl Write) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, out);
    for Entry { shown, url } in entries {
        let result = url.as_ref().map(|url| results.get(url.as_str())).transpose()?.flatten();
        let (data, error) = result
            .map_or((None, Some("not an http or https URL".into())), |it| (it.data, it.error));
        writeln!(
            out,
            "{}",
            serde_json::to_string(&UrlResult { url: shown.clone(), data, error })?
        )?;
    }
    Ok(out.flush()?)
}
