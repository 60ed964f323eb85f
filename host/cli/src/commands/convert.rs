//! `sheaf convert`

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, anyhow, bail};
use futures::{StreamExt, stream};
use serde_json::json;
use sitesheaf::engine::page::{self, Absence, Options, Page};
use sitesheaf::engine::publish::front_matter;
use sitesheaf::engine::render::Mode;
use sitesheaf::engine::seam::Parser;
use sitesheaf::engine::{Failure, Fatal, MAX_PAGE_BYTES, address};
use sitesheaf::{Scraper, Seams, Source, file_error, is_vacant};
use url::Url;

use crate::Exit;
use crate::args::{AccessArgs, BrowserArgs, ContentArgs, FetchArgs, PluginArgs};
use crate::progress::Progress;
use crate::terminal::{counted, say};

const PAGE_ENDINGS: [&str; 4] = ["html", "htm", "xhtml", "shtml"];
const FILES_AT_ONCE: usize = 32;

#[derive(clap::Args)]
pub struct Args {
    /// A file, a URL, - for standard input, or a folder
    #[arg(value_name = "INPUT")]
    input: String,
    /// Where a folder's pages go, under the same paths; must be new or empty
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The address of the file or folder, to make its links absolute
    #[arg(long, value_name = "URL")]
    base_url: Option<Url>,
    #[arg(long, value_enum, default_value = "markdown")]
    format: Format,
    /// Put the page's metadata at the top, as YAML
    #[arg(long)]
    front_matter: bool,
    /// Exit 1 if any page of a folder failed
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    content: ContentArgs,
    #[command(flatten)]
    plugins: PluginArgs,
    #[command(flatten)]
    browser: BrowserArgs,
    #[command(flatten)]
    fetch: FetchArgs,
    #[command(flatten)]
    access: AccessArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Markdown,
    Text,
    /// The Markdown with the title, metadata and links
    Json,
}

struct Converter {
    scraper: Scraper,
    options: Arc<Options>,
    format: Format,
}

pub async fn run(mut args: Args) -> anyhow::Result<Exit> {
    let (mut access, mut sources) = args.access.resolve(std::slice::from_ref(&args.input))?;
    let json = args.format == Format::Json;
    let format =
        if args.format == Format::Text { page::Format::Text } else { page::Format::Markdown };
    let mut options =
        Options { format, metadata: json || args.front_matter, links: json, ..Options::default() };
    args.content.apply(&mut options)?;
    args.base_url.as_mut().map(address::strip_login);
    let mut settings = args.fetch.into_settings()?;
    args.browser.apply(&mut settings.render, &mut access.browser)?;
    sources[0] = sources[0].fitted_to(&settings.render);
    if settings.render.mode != Mode::Never && !matches!(sources[0], Source::Url(_)) {
        bail!(Fatal::Usage(
            "only a page that has a URL can be rendered: serve the file, and give its address"
                .into()
        ));
    }
    let plugins = args.plugins.into_plugins().load(Progress::shared()).await?;
    let seams = Seams::watched_by(Progress::shared());
    let scraper = Scraper::new(settings, access, plugins, &seams).await?;
    let converter = Converter { scraper, options: Arc::new(options), format: args.format };
    converter.scraper.sandbox.check(&converter.options).await?;

    let source = &sources[0];
    let usage = |text: &str| Err(Fatal::Usage(text.into()).into());
    let converted = match (source, args.out) {
        (Source::File(folder), Some(out)) if folder.is_dir() => {
            let failed = converter.folder(folder, &out, args.base_url).await?;
            return Ok(if args.strict && failed > 0 { Exit::Failed } else { Exit::Finished });
        }
        (Source::File(folder), None) if folder.is_dir() => {
            return usage("a folder needs --out DIR");
        }
        (Source::File(path), _) if !path.exists() => converter.file(path, None).await,
        (_, Some(_)) => return usage("--out is for a folder; one page goes to standard output"),
        (Source::File(path), None) => converter.file(path, args.base_url).await,
        (Source::Stdin | Source::Pages(_), None) => {
            converter.read(io::stdin(), args.base_url, None).await
        }
        (Source::Url(url), None) => {
            let saved = converter.scraper.page(url.clone(), &converter.options).await;
            saved.map(|saved| converter.render(saved.page, Some(&saved.url))).map_err(Into::into)
        }
    };
    io::stdout().write_all(converted.with_context(|| source.to_string())?.as_bytes())?;
    Ok(Exit::Finished)
}

impl Converter {
    async fn file(&self, path: &Path, url: Option<Url>) -> anyhow::Result<String> {
        let is_xhtml = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("xhtml"));
        self.read(File::open(path)?, url, is_xhtml.then(|| "application/xhtml+xml".into())).await
    }

    async fn read(
        &self,
        input: impl Read,
        url: Option<Url>,
        content_type: Option<String>,
    ) -> anyhow::Result<String> {
        let mut body = Vec::new();
        if input.take(MAX_PAGE_BYTES + 1).read_to_end(&mut body)? as u64 > MAX_PAGE_BYTES {
            bail!(Failure::TooLarge(MAX_PAGE_BYTES));
        }
        let source = page::Source {
            url: url.clone(),
            content_type,
            body: body.into(),
            ..page::Source::default()
        };
        let mut page = self.scraper.sandbox.page(source, &self.options).await?;
        match page.take_absence() {
            None => Ok(self.render(page, url.as_ref())),
            Some(Absence::Empty) if self.options.selector.is_some() => {
                bail!("--selector matched no content")
            }
            Some(absence) => bail!(Failure::from(absence).of_file()),
        }
    }

    fn render(&self, page: Page, url: Option<&Url>) -> String {
        match self.format {
            Format::Json => format!("{}\n", page.to_json(url)),
            _ if let Some(records) = &page.records
                && (self.options.schema.is_some() || page.content.is_empty()) =>
            {
                format!("{{\"url\":{},\"data\":{records}}}\n", json!(url))
            }
            _ if self.options.metadata => front_matter::write(url, &page) + &page.content,
            _ => page.content,
        }
    }

    /// Gives how many pages failed.
    async fn folder(
        &self,
        folder: &Path,
        out: &Path,
        mut base: Option<Url>,
    ) -> anyhow::Result<u64> {
        if !is_vacant(out)? {
            bail!("{} is not empty: choose a new or empty folder", out.display());
        }
        if let Some(mut path) = base.as_mut().and_then(|base| base.path_segments_mut().ok()) {
            path.pop_if_empty();
        }
        let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
        let is_page = |path: &Path| {
            let ending = path.extension().unwrap_or_default();
            PAGE_ENDINGS.iter().any(|it| ending.eq_ignore_ascii_case(it)) && !path.is_dir()
        };
        let mut unnamed = Vec::new();
        let entries = entries.inspect(|entry| {
            unnamed.extend(entry.iter().filter(|it| may_be_unnamed_page(it)).cloned());
        });
        let pages = entries.filter(|entry| entry.as_ref().ok().is_none_or(|it| is_page(it.path())));
        let conversions = pages.map(|entry| async {
            let path = entry?.into_path();
            let name = path.strip_prefix(folder)?.to_owned();
            let mut url = base.clone();
            if let Some(mut path) = url.as_mut().and_then(|url| url.path_segments_mut().ok()) {
                path.extend(name.iter().map(|part| part.to_string_lossy()));
            }
            let text = self.file(&path, url).await.with_context(|| name.display().to_string())?;
            anyhow::Ok((name, text))
        });
        let mut conversions = stream::iter(conversions).buffered(FILES_AT_ONCE);
        let (mut saved, mut failed) = (0, 0);
        while let Some(converted) = conversions.next().await {
            match converted {
                Ok((name, text)) => saved += self.save(&out.join(name), &text).map(|()| 1)?,
                Err(error) => {
                    failed += 1;
                    say(format_args!("warning: {error:#}"));
                }
            }
        }
        say(format_args!("{}: {saved} saved, {failed} failed", counted(saved + failed, "page")));
        drop(conversions);
        if let Some(first) = unnamed.first() {
            let (count, first) = (counted(unnamed.len() as u64, "file"), first.path().display());
            say(format_args!(
                "warning: left out {count} with no page's ending, such as {first}: add .html to those that are pages"
            ));
        }
        (saved > 0)
            .then_some(failed)
            .ok_or_else(|| anyhow!("no page in {} was saved", folder.display()))
    }

    /// `a.html` becomes `a.md`, or `a.html.md` where `a.htm` took that name.
    fn save(&self, page: &Path, text: &str) -> Result<(), Fatal> {
        let ending = match self.format {
            _ if self.options.schema.is_some() => "json",
            Format::Markdown => "md",
            Format::Text => "txt",
            Format::Json => "json",
        };
        let mut path = page.with_extension(ending);
        if path.exists() {
            path = page.with_added_extension(ending);
        }
        while path.exists() {
            path.add_extension(ending);
        }
        let written =
            fs::create_dir_all(page.parent().unwrap_or(page)).and_then(|()| fs::write(&path, text));
        written.map_err(|error| {
            let _ = fs::remove_file(&path);
            file_error(&path, error)
        })
    }
}

/// wget names files for their URLs, such as `guide` and `view.php?id=1`, unless it is given `-E`.
fn may_be_unnamed_page(entry: &walkdir::DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let mut below_root = entry.path().iter().rev().take(entry.depth());
    entry.file_type().is_file()
        && (!name.contains('.') || name.contains(".php") && !name.ends_with(".html"))
        && !below_root.any(|part| part.as_encoded_bytes().starts_with(b"."))
}
