//! A job, put together in the order in which it reads: source, output form, state, sinks, run.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, pending, select};
use sitesheaf_engine::Fatal;
use sitesheaf_engine::crawl::Crawl;
use sitesheaf_engine::render::Mode;
use sitesheaf_engine::seam::{
    Cache, Clock, Fetcher, Frontier, Pacer, Parser, Renderer, Sink, Watcher,
};
use sitesheaf_engine::shared::PageSink;
use tempfile::TempDir;

use crate::run::Run;
use crate::shared::{Place, Role, Sharing};
use crate::stores::Store;
use crate::stream::Pages;
use crate::{
    Access, Folder, Job, Kind, Layout, Opening, PluginFile, Seams, Source, Summary, file_error,
    sink_path,
};

/// Builds and runs a job. A bad argument is reported when the job is run, before any fetch.
#[must_use]
pub struct Sheaf {
    run: Run,
    state: State,
    sharing: Option<Sharing>,
    opening: Opening,
    fault: Option<Fatal>,
}

enum State {
    Temporary,
    Path(PathBuf),
    Folder(Box<Folder>),
    Frontier(Arc<dyn Frontier>),
}

/// # Source
impl Sheaf {
    /// The pages that sitemaps, feeds, URL lists or sites list. Each is a URL or a file's path.
    pub fn bulk(sources: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::of(Kind::Bulk, sources)
    }

    /// The pages that links lead to from these.
    pub fn crawl(seeds: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::of(Kind::Crawl(Crawl::default()), seeds)
            .configure(|job| job.selection.shuffle = false)
    }

    /// Exactly these pages.
    pub fn pages(urls: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut sheaf = Self::bulk(urls);
        let url = |source| match source {
            Source::Url(url) => Ok(url),
            other => Err(Fatal::Usage(format!("{other} is not an http or https URL"))),
        };
        let urls = std::mem::take(&mut sheaf.run.job.sources).into_iter().map(url).collect();
        sheaf.run.job.selection.shuffle = false;
        sheaf.attempt(urls, |job, urls| job.sources = vec![Source::Pages(urls)])
    }

    /// Whatever a frontier of your own gives. It is also the job's state, so results go only to
    /// [`sink`](Self::sink)s and the [`stream`](Self::stream), with their sites' templates left in.
    pub fn frontier(frontier: Arc<dyn Frontier>) -> Self {
        Self { state: State::Frontier(frontier), ..Self::job(Job::default(), Access::default()) }
    }

    /// A job that is already described in full, such as the one that [`Folder::job`] gives.
    pub fn job(job: Job, access: Access) -> Self {
        let (seams, sinks, stop) = (Seams::default(), Vec::new(), pending().boxed());
        let run =
            Run { job, access, seams, sinks, page_sinks: Vec::new(), name: None, feed: None, stop };
        Self {
            run,
            state: State::Temporary,
            sharing: None,
            opening: Opening::default(),
            fault: None,
        }
    }

    /// Takes at most this many pages.
    pub fn limit(self, pages: u64) -> Self {
        self.configure(|job| match &mut job.kind {
            Kind::Crawl(crawl) => crawl.max_pages = Some(pages),
            _ => job.selection.limit = Some(pages),
        })
    }

    /// Which pages have their scripts run in a browser first.
    pub fn render(self, mode: Mode) -> Self {
        self.configure(|job| job.fetch.render.mode = mode)
    }

    /// Changes any setting of the job, such as `job.fetch.delay_ms` or a crawl's bounds.
    pub fn configure(mut self, change: impl FnOnce(&mut Job)) -> Self {
        change(&mut self.run.job);
        self
    }

    /// Changes the headers, cookies, proxy or named origins. They are never stored.
    pub fn access(mut self, change: impl FnOnce(&mut Access)) -> Self {
        change(&mut self.run.access);
        self
    }

    fn of(kind: Kind, sources: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut access = Access::default();
        let sources = access.name_all(sources);
        Self::job(Job { kind, ..Job::default() }, access)
            .attempt(sources, |job, it| job.sources = it)
    }

    fn attempt<T>(mut self, value: Result<T, Fatal>, set: impl FnOnce(&mut Job, T)) -> Self {
        let fault = value.map(|value| set(&mut self.run.job, value)).err();
        self.fault = self.fault.or(fault);
        self
    }
}

/// # Output form
///
/// Without any of these, each page's main content, as Markdown.
impl Sheaf {
    /// The whole visible page.
    pub fn full_page(self) -> Self {
        self.configure(|job| job.extract.full_page = true)
    }

    /// Exactly what a CSS selector list matches.
    pub fn selector(self, css: impl Into<String>) -> Self {
        self.configure(|job| job.extract.selector = Some(css.into()))
    }

    /// Without what a CSS selector list matches.
    pub fn exclude(self, css: impl Into<String>) -> Self {
        self.configure(|job| job.extract.exclude.push(css.into()))
    }

    /// Records, by a schema in JSON.
    pub fn schema(self, json: impl Into<String>) -> Self {
        self.configure(|job| job.extract.schema = Some(json.into()))
    }

    /// Shows each page to a plugin, after those that were added before it.
    pub fn plugin(self, wasm: impl AsRef<Path>) -> Self {
        self.configure(|job| job.plugins.files.push(PluginFile::new(wasm)))
    }

    /// An option for every plugin.
    pub fn plugin_option(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.configure(|job| job.plugins.options.push((name.into(), value.into())))
    }

    /// Puts each page's metadata at the top of its file, as YAML.
    pub fn front_matter(self) -> Self {
        self.configure(|job| job.output.front_matter = true)
    }

    /// How the folder's files are named.
    pub fn layout(self, layout: Layout) -> Self {
        self.configure(|job| job.output.layout = layout)
    }
}

/// # State
///
/// Without any of these, a temporary folder that goes when the job ends.
impl Sheaf {
    /// Writes the pages, the ledgers and the state to a folder, which must be new or empty.
    pub fn folder(self, path: impl Into<PathBuf>) -> Self {
        self.keep_in(State::Path(path.into()))
    }

    /// As [`folder`](Self::folder), with one that is already open.
    pub fn opened(self, folder: Folder) -> Self {
        self.keep_in(State::Folder(Box::new(folder)))
    }

    /// Continues the folder's job if it has one, which must be this job.
    pub fn resume(mut self) -> Self {
        self.opening.resume = true;
        self
    }

    /// Runs the folder's job again if it has one, and gives only what is new, changed or removed.
    pub fn track_changes(mut self) -> Self {
        self.opening.track_changes = true;
        self.configure(|job| job.track_changes = true)
    }

    fn keep_in(mut self, state: State) -> Self {
        if let State::Frontier(_) = std::mem::replace(&mut self.state, state) {
            self.fault
                .get_or_insert(Fatal::Usage("a job on its own frontier has no folder".into()));
        }
        self
    }
}

/// # Many workers
///
/// A shared job lives in a store under its [`name`](Self::name). A folder, file sinks and the stream get
/// its results once it is done.
impl Sheaf {
    /// Works on a job that is already in a store, with this concurrency or else the job's.
    pub fn worker(url: &str, name: &str, concurrency: Option<usize>) -> Self {
        Self::job(Job::default(), Access::default())
            .name(name)
            .share(Place::Url(url.into()), Role::Worker { concurrency })
    }

    /// Does no work, and gives the results that a shared job has so far.
    pub fn export(url: &str, name: &str) -> Self {
        Self::job(Job::default(), Access::default())
            .name(name)
            .share(Place::Url(url.into()), Role::Exporter)
    }

    /// Keeps the job in the store at a URL that [`Store::connect`] takes, or joins it there.
    pub fn state(self, url: &str) -> Self {
        self.share(Place::Url(url.into()), Role::Owner)
    }

    /// As [`state`](Self::state), with a store that is ready, or is your own.
    pub fn store(self, store: Store) -> Self {
        let role = self.sharing.as_ref().map_or(Role::Owner, |it| it.role);
        self.share(Place::Ready(store), role)
    }

    /// What the job is called in its store, and in sinks on servers.
    pub fn name(mut self, name: &str) -> Self {
        self.run.name = Some(name.into());
        self
    }

    /// How long a dead worker's pages wait, instead of 15 s. It comes after the store.
    pub fn lease(mut self, length: Duration) -> Self {
        self.sharing.iter_mut().for_each(|sharing| sharing.lease = Some(length));
        self
    }

    /// Puts a shared job's queue on Azure Service Bus.
    pub fn queue(self, url: &str) -> Self {
        self.access(|access| access.queue = Some(url.into()))
    }

    fn share(mut self, store: Place, role: Role) -> Self {
        self.sharing = Some(Sharing { store, lease: self.sharing.and_then(|it| it.lease), role });
        self
    }
}

/// # Sinks and seams
impl Sheaf {
    /// Gives each page once to a `.jsonl`, `.csv` or `.sqlite` file.
    pub fn sink_file(self, path: &str) -> Self {
        self.attempt(sink_path(path), |job, path| job.sinks.push(path))
    }

    /// Keeps each page's present state on a Redis, MongoDB or Cosmos DB server.
    pub fn sink_url(self, url: &str) -> Self {
        self.access(|access| access.sinks.push(url.into()))
    }

    /// As [`sink_url`](Self::sink_url), with one of your own. Give it to every worker of a shared job.
    pub fn page_sink(mut self, sink: Arc<dyn PageSink>) -> Self {
        self.run.page_sinks.push(sink);
        self
    }

    /// Gives each outcome to a sink before it counts as done, so after a crash it can come twice.
    /// It comes as it was parsed, before its site's template is cut.
    pub fn sink(mut self, sink: Arc<dyn Sink>) -> Self {
        self.run.sinks.push(sink);
        self
    }

    /// Replaces the HTTP client. robots.txt, pacing, retries and redirects still apply.
    pub fn fetcher(self, fetcher: Arc<dyn Fetcher>) -> Self {
        self.seam(|seams| seams.fetcher = Some(fetcher))
    }

    /// Replaces Chromium, for the pages that [`render`](Self::render) chooses.
    pub fn renderer(self, renderer: Arc<dyn Renderer>) -> Self {
        self.seam(|seams| seams.renderer = Some(renderer))
    }

    /// Keeps answers between runs.
    pub fn cache(self, cache: Arc<dyn Cache>) -> Self {
        self.seam(|seams| seams.cache = Some(cache))
    }

    /// Replaces what keeps each host's rate and back-off.
    pub fn pacer(self, pacer: Arc<dyn Pacer>) -> Self {
        self.seam(|seams| seams.pacer = Some(pacer))
    }

    /// Replaces the time behind delays and timeouts.
    pub fn clock(self, clock: Arc<dyn Clock>) -> Self {
        self.seam(|seams| seams.clock = Some(clock))
    }

    /// Replaces the sandbox. A parser that only adds to it can wrap a [`Sandbox`](crate::Sandbox).
    pub fn parser(self, parser: Arc<dyn Parser>) -> Self {
        self.seam(|seams| seams.parser = Some(parser))
    }

    /// Hears of progress and warnings.
    pub fn watcher(self, watcher: Arc<dyn Watcher>) -> Self {
        self.seam(|seams| seams.watcher = Some(watcher))
    }

    fn seam(mut self, set: impl FnOnce(&mut Seams)) -> Self {
        set(&mut self.run.seams);
        self
    }
}

/// # Run
impl Sheaf {
    /// Stops the job, resumably, when `signal` resolves.
    pub fn stop_when(mut self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        let earlier: BoxFuture<'static, ()> = self.run.stop;
        self.run.stop = select(earlier, signal.boxed()).map(drop).boxed();
        self
    }

    /// Runs the job to its end or its stop. Pages that fail are counted, and are no error.
    pub fn run(self) -> BoxFuture<'static, Result<Summary, Fatal>> {
        // Unboxed, the whole job would be compiled again in each program that awaits it.
        self.open_and_run().boxed()
    }

    async fn open_and_run(self) -> Result<Summary, Fatal> {
        let Self { run, state, sharing, opening, fault } = self;
        fault.map_or(Ok(()), Err)?;
        let needs_folder = sharing.is_none() || run.feed.is_some() || !run.job.sinks.is_empty();
        let of_folder = if sharing.is_some() { Opening::EXPORT } else { opening };
        let place;
        let folder = match state {
            State::Frontier(frontier) => return run.on_frontier(&*frontier).await,
            State::Folder(folder) => Some(*folder),
            State::Path(path) => Some(Folder::open(&path, of_folder)?),
            State::Temporary if needs_folder => {
                place = TempDir::with_prefix("sheaf-")
                    .map_err(|it| file_error(&std::env::temp_dir(), it))?;
                Some(Folder::open(place.path(), of_folder)?)
            }
            State::Temporary => None,
        };
        match (sharing, folder) {
            (Some(sharing), folder) => run.shared(sharing, opening, folder).await,
            (None, folder) => {
                run.in_folder(folder.expect("a job that is not shared needs a folder")).await
            }
        }
    }

    /// Runs the job on a tokio task, and gives each URL's result. A job that is resumed first gives
    /// the pages that it already has, so none is lost between a reader and a crash.
    pub fn stream(mut self) -> Pages {
        Pages::spawn(|feed| {
            self.run.feed = Some(feed.clone());
            self.stop_when(feed.closed()).run()
        })
    }
}
