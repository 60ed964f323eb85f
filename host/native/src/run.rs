//! Runs a job in a folder: checks it, lists its URLs, and hands them to the engine's loop.

use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use futures::future::{BoxFuture, Either, select};
use sitesheaf_engine::crawl::{Scope, Strategy};
use sitesheaf_engine::page::Options;
use sitesheaf_engine::seam::{Frontier, Sink};
use sitesheaf_engine::shared::PageSink;
use sitesheaf_engine::{Ending, Fatal, Pipeline};

use crate::folder::Remote;
use crate::listing::Listing;
use crate::stream::{Feed, Tee};
use crate::{Access, Folder, Job, Kind, Scraper, Seams, Source, Summary, stores};

/// A job with all that it runs on, but its state.
pub struct Run {
    pub job: Job,
    pub access: Access,
    pub seams: Seams,
    pub sinks: Vec<Arc<dyn Sink>>,
    pub page_sinks: Vec<Arc<dyn PageSink>>,
    /// What the job is called in stores and in sinks on servers.
    pub name: Option<String>,
    pub feed: Option<Feed>,
    pub stop: BoxFuture<'static, ()>,
}

impl Run {
    /// Starts the job in `folder`, or continues or reruns it there.
    pub async fn in_folder(self, folder: Folder) -> Result<Summary, Fatal> {
        let Self { mut job, mut access, seams, mut sinks, page_sinks, name, feed, mut stop } = self;
        let start = Instant::now();
        let Either::Left((plugins, _)) =
            select(pin!(job.plugins.load(seams.watcher())), &mut stop).await
        else {
            return Err(Fatal::Other("stopped while the plugins were loading".into()));
        };
        let plugins = plugins?;
        if let Some(stored) = folder.job() {
            job.follow(stored, folder.is_rerun())?;
        }
        job.reconcile(&mut access)?;
        let of_folder =
            || std::path::absolute(folder.path()).ok()?.file_name()?.to_str().map(String::from);
        let name = name.or(job.record.name.take()).or_else(of_folder).unwrap_or_default();
        let remotes = remotes(&access, page_sinks, &name, &seams).await?;
        job.record.name = (!remotes.is_empty()).then_some(name);
        job.record.place = folder.path().canonicalize().ok().filter(|_| !job.sinks.is_empty());
        let scraper = Scraper::new(job.fetch.clone(), access, plugins.clone(), &seams).await?;
        let options = Arc::new(job.parser_options());
        let scope = job.crawl().map(|crawl| Scope::new(&crawl.bounds)).transpose()?;
        let can_be_wrong = options.can_be_wrong();
        let fields = if can_be_wrong { scraper.sandbox.check(&options).await? } else { None };
        let fields = plugins.fields(fields);
        folder.save(&job)?;

        let unloaded = (!can_be_wrong && job.kind != Kind::Validate).then_some(&options);
        let prepared =
            match select(pin!(prepare(&scraper, &folder, &mut job, unloaded)), &mut stop).await {
                Either::Left((prepared, _)) => Some(prepared),
                Either::Right(_) => None,
            };
        let ending = match prepared {
            None => Ok(Ending::Stopped),
            Some(Err(fatal)) => {
                return folder.job().map_or(Ok(()), |stored| folder.save(stored)).and(Err(fatal));
            }
            Some(Ok(())) => {
                sinks.extend(feed.as_ref().map(Feed::of_failures));
                let outlets = (feed, remotes);
                let store =
                    match folder.start(&job, scope, fields.as_deref(), outlets, seams.watcher()) {
                        Ok(store) => Arc::new(store),
                        Err(fatal) => return forget_refused(&folder, job).and(Err(fatal)),
                    };
                sinks.push(store.clone());
                match visit_all(&job, (&scraper, &options), &*store, &Tee::new(sinks), stop).await {
                    Ok(ending) => store.end(ending).await,
                    fatal => fatal,
                }
            }
        };
        job.record.finished |= matches!(ending, Ok(Ending::Finished));
        job.record.elapsed_ms += start.elapsed().as_millis() as u64;
        let summary = folder.close(&job);
        let stopped = ending? == Ending::Stopped;
        summary.map(|summary| Summary { stopped, ..summary })
    }

    /// Visits what a frontier of the user's gives. The frontier is the state, so there is no folder.
    pub async fn on_frontier(self, frontier: &dyn Frontier) -> Result<Summary, Fatal> {
        let Self { mut job, access, seams, mut sinks, feed, stop, .. } = self;
        let plugins = job.plugins.load(seams.watcher()).await?;
        let scraper = Scraper::new(job.fetch.clone(), access, plugins, &seams).await?;
        let options = Arc::new(Options { links: true, blocks: false, ..job.parser_options() });
        scraper.sandbox.check(&options).await?;
        sinks.extend(feed.as_ref().map(Feed::of_everything));
        let sinks = Tee::new(sinks);
        let ending = visit_all(&job, (&scraper, &options), frontier, &sinks, stop).await?;
        let [saved, failed] = sinks.counts();
        let (selected, stopped) = (saved + failed, ending == Ending::Stopped);
        Ok(Summary { selected, saved, failed, stopped, ..Summary::default() })
    }
}

/// A schema or a sink that could not start must not become the folder's, or its usual command would fail too.
fn forget_refused(folder: &Folder, mut job: Job) -> Result<(), Fatal> {
    let Some(stored) = folder.job() else { return Ok(()) };
    job.extract.schema.clone_from(&stored.extract.schema);
    job.sinks.clone_from(&stored.sinks);
    folder.save(&job)
}

async fn remotes(
    access: &Access,
    own: Vec<Arc<dyn PageSink>>,
    name: &str,
    seams: &Seams,
) -> Result<Vec<Remote>, Fatal> {
    let watcher = seams.watcher();
    let mut sinks: Vec<_> =
        (1..).zip(own).map(|(place, sink)| (format!("sink {place}"), sink)).collect();
    for url in &access.sinks {
        sinks.push((stores::shown(url), stores::connect_sink(url, &watcher).await?));
    }
    Ok(sinks
        .into_iter()
        .map(|(shown, sink)| Remote::new(&shown, name, sink, watcher.clone()))
        .collect())
}

async fn visit_all(
    job: &Job,
    (scraper, options): (&Scraper, &Arc<Options>),
    frontier: &dyn Frontier,
    sink: &dyn Sink,
    stop: BoxFuture<'static, ()>,
) -> Result<Ending, Fatal> {
    let work = job.work(&*scraper.parser, options);
    let in_order =
        job.crawl().is_some_and(|it| it.strategy != Strategy::Bfs || job.fetch.concurrency == 1);
    let pipeline = Pipeline { client: &scraper.client, work, frontier, sink, in_order };
    sitesheaf_engine::run(&pipeline, stop).await
}

/// A page component that is needed and not yet loaded loads while the sources are read.
async fn prepare(
    scraper: &Scraper,
    folder: &Folder,
    job: &mut Job,
    unloaded: Option<&Arc<Options>>,
) -> Result<(), Fatal> {
    let Some(options) = unloaded else { return list(scraper, folder, job).await };
    futures::try_join!(scraper.sandbox.check(options), list(scraper, folder, job)).map(drop)
}

/// Adds the selected URLs to the folder, unless an earlier run read every source to its end.
async fn list(scraper: &Scraper, folder: &Folder, job: &mut Job) -> Result<(), Fatal> {
    let under_way = folder.selected()? > 0 && !job.record.round_is_due;
    if job.record.listed || under_way && job.sources.contains(&Source::Stdin) {
        return Ok(());
    }
    let inputs = job.sources.iter().map(|source| job.input(source)).collect::<Result<_, _>>();
    let selection = job.selection.clone();
    let mut listing = Listing::new(&selection, None)?;
    let report = match async { scraper.list(inputs?, &mut listing).await }.await {
        Ok(report) => report,
        // The URLs that are already selected can still be fetched.
        Err(Fatal::Other(text)) if under_way => {
            scraper.client.warn(text);
            return Ok(());
        }
        Err(fatal) => return Err(fatal),
    };
    let credentials = scraper.client.credentials();
    // Passwords inside a list are in no other place, so that list is read again on resuming.
    let has_passwords = credentials.has_logins() && !job.record.needs.login;
    job.record.listed = report.faults == 0 && !has_passwords;
    job.record.unread_sitemaps = report.faults;
    job.record.partial |= report.is_partial;
    // robots.txt listed sitemaps last time, and may be refused only for now.
    job.record.partial |=
        job.record.has_guessed.replace(report.has_guessed) == Some(false) && report.has_guessed;
    job.record.credential_origins.clone_from(&credentials.origins);
    job.record.named_origins.clone_from(&scraper.client.named_origins());
    folder.admit(&listing, job)
}
