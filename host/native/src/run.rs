//! The main job: sources to a folder of Markdown.

use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use futures::future::{Either, select};
use sitesheaf_engine::seam::Watcher;
use sitesheaf_engine::{Ending, Fatal, Pipeline};

use crate::listing::Listing;
use crate::{Access, Folder, Job, Scraper, Source, Summary};

/// Starts `job` in `folder`, or continues it there. It ends early, and resumably, when `stop` resolves.
pub async fn run(
    folder: Folder,
    mut job: Job,
    mut access: Access,
    watcher: Arc<dyn Watcher>,
    stop: impl Future<Output = ()>,
) -> Result<Summary, Fatal> {
    let start = Instant::now();
    if let Some(stored) = folder.job() {
        job.check_continues(stored)?;
        job.record.clone_from(&stored.record);
    }
    job.reconcile(&mut access)?;
    let scraper = Scraper::new(job.fetch.clone(), access, watcher.clone())?;
    let options = Arc::new(job.parser_options());
    folder.save(&job)?;

    let mut stop = pin!(stop);
    let prepare = async {
        if options.selector.is_some() || !options.exclude.is_empty() {
            scraper.sandbox.check(&options).await?;
        }
        // The page component loads while the sources are read.
        futures::try_join!(scraper.sandbox.check(&options), list(&scraper, &folder, &mut job))
    };
    let prepared = match select(pin!(prepare), &mut stop).await {
        Either::Left((prepared, _)) => prepared.map(|_| true),
        Either::Right(_) => Ok(false),
    };
    let ending = match prepared {
        Ok(true) => {
            let store = folder.start(&job, watcher)?;
            let (client, parser) = (&scraper.client, &scraper.sandbox);
            sitesheaf_engine::run(
                &Pipeline { client, parser, options: &options, frontier: &store, sink: &store },
                stop,
            )
            .await
        }
        Ok(false) => Ok(Ending::Stopped),
        Err(fatal) => return Err(fatal),
    };
    let ending = match ending {
        Ok(Ending::Finished) => folder.complete(&job),
        early => early,
    };
    job.record.elapsed_ms += start.elapsed().as_millis() as u64;
    let summary = folder.close(&job);
    let stopped = ending? == Ending::Stopped;
    summary.map(|summary| Summary { stopped, ..summary })
}

/// Adds the selected URLs to the folder, unless an earlier run read every source to its end.
async fn list(scraper: &Scraper, folder: &Folder, job: &mut Job) -> Result<(), Fatal> {
    let started = folder.selected()? > 0;
    if job.record.listed || started && job.sources.contains(&Source::Stdin) {
        return Ok(());
    }
    let selection = job.selection.clone();
    let mut listing = Listing::new(&selection, None)?;
    let report = match scraper.list(&job.sources, &mut listing).await {
        Ok(report) => report,
        // The URLs that are already selected can still be fetched.
        Err(Fatal::Other(text)) if started => {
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
    job.record.credential_origins.clone_from(&credentials.origins);
    job.record.named_origins.clone_from(&scraper.client.named_origins());
    folder.admit(&listing, job)
}
