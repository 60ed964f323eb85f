//! Writes a shared job's results as the usual folder, by giving them to a folder as a run would.

use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;

use futures::TryStreamExt;
use sitesheaf_engine::crawl::Crawl;
use sitesheaf_engine::seam::{Frontier, Room, Sink};
use sitesheaf_engine::shared::{PageSink, Phase, Status, mark};
use sitesheaf_engine::sources::Collector;
use sitesheaf_engine::{Ending, Fatal, Selection};
use xxhash_rust::xxh3::xxh3_64;

use super::curator::Templates;
use super::spool::Purpose;
use super::{SharedJob, work};
use crate::folder::Sql;
use crate::listing::Listing;
use crate::stream::Feed;
use crate::{Folder, Job, Kind, Needs, Opening, Sandbox, Seams, Summary, stores};

const BATCH: usize = 128;

/// What the exporting process brings of its own.
pub struct Destination {
    pub folder: Folder,
    pub seams: Seams,
    pub file_sinks: Vec<PathBuf>,
    pub screenshots: Option<PathBuf>,
    /// Where the pages are, for a job whose sink has no URL.
    pub page_sink: Option<Arc<dyn PageSink>>,
    pub feed: Option<Feed>,
}

impl SharedJob {
    /// A folder that has an earlier export of the job is brought up to date.
    pub(crate) async fn export_to(&self, mut to: Destination) -> Result<Summary, Fatal> {
        if let (None, Some(earlier)) = (to.folder.job(), self.earlier()) {
            // Changes are told by a folder that has the round before.
            let (path, seams) = (to.folder.path().to_owned(), to.seams.clone());
            let (page_sink, screenshots) = (to.page_sink.clone(), to.screenshots.clone());
            earlier
                .export_round(
                    Purpose::Baseline,
                    Destination {
                        folder: to.folder,
                        seams,
                        file_sinks: Vec::new(),
                        screenshots,
                        page_sink,
                        feed: None,
                    },
                )
                .await?;
            to.folder = Folder::open(&path, Opening::EXPORT)?;
        }
        self.export_round(Purpose::Results, to).await
    }

    async fn export_round(&self, purpose: Purpose, to: Destination) -> Result<Summary, Fatal> {
        let Destination { folder, seams, file_sinks, screenshots, mut page_sink, feed } = to;
        let (status, spec, watcher) =
            (self.stored_status().await?, self.spec().await?, seams.watcher());
        let (is_crawl, is_partial) =
            (spec.job.crawl().is_some(), self.is_partial(&spec.job, &status).await?);
        let mut job = Job { sinks: file_sinks, ..spec.job };
        job.output.screenshots = screenshots.or_else(|| Some(folder.path().into()));
        // The folder takes a crawl's results as a list, and becomes a crawl's when it has them.
        let kind = job.kind.clone();
        job = as_list(&job);
        let (mark, stored) =
            (Some((self.name.clone(), status.created_ms)), folder.job().map(as_list));
        match stored.as_ref().map(|stored| (stored, &stored.record.exported)) {
            None => {}
            Some((stored, exported)) if *exported == mark => job.follow(stored, false)?,
            Some((stored, Some((name, _)))) if *name == self.name && job.track_changes => {
                job.follow(stored, true)?
            }
            Some(_) => {
                return Err(Fatal::Other(format!(
                    "{} holds another job: choose a new folder",
                    folder.path().display()
                )));
            }
        }
        let record = &mut job.record;
        (record.exported, record.listed, record.partial) = (mark, true, is_partial);
        record.unread_sitemaps =
            status.marks.get(work::UNREAD).and_then(|it| it.parse().ok()).unwrap_or(0);
        record.elapsed_ms = status.updated_ms.saturating_sub(status.created_ms);
        // What the folder needs in order to try its failures again by itself.
        if let Some(listed) = self.find_access("listed").await? {
            (record.named_origins, record.credential_origins) =
                (listed.named, listed.credentials.origins);
            record.needs = Needs { sinks: Default::default(), ..spec.needs };
        }
        let given = self.load_access("given").await?;
        record.set_proxy(given.proxy);
        if let (None, Some(url)) = (&page_sink, given.sinks.first()) {
            page_sink = Some(stores::connect_sink(url, &watcher).await?);
        }
        let fields = match job.sinks.is_empty()
            && job.extract.schema.is_none()
            && spec.plugins.is_empty()
        {
            true => None,
            false => {
                let chain = self.plugins(&job, &spec.plugins, watcher.clone()).await?;
                chain.fields(
                    Sandbox::new(Arc::default())?.check(&Arc::new(job.parser_options())).await?,
                )
            }
        };

        let mut spool = self.spool(is_crawl, purpose).await?;
        let in_order = Selection { shuffle: false, ..Selection::default() };
        let mut listing = Listing::new(&in_order, None)?;
        for url in spool
            .prepare("SELECT url FROM spool ORDER BY place")
            .sql()?
            .query_map([], |row| row.get(0))
            .sql()?
        {
            let _ = listing.collect(vec![url.sql()?])?;
        }
        folder.admit(&listing, &mut job)?;
        folder.forget_links()?;
        for path in &job.sinks {
            folder.expect_sink(path, self.sink_start(path).await?)?;
        }
        let failures = feed.as_ref().map(Feed::of_failures);
        let (store, templates) = (
            folder.start(&job, None, fields.as_deref(), (feed, Vec::new()), watcher)?,
            Templates::new(self),
        );
        let mut is_finished = status.phase() == Phase::Finished;
        while let tasks @ [_, ..] = &*store.lease(Room::of(BATCH)).await? {
            let outcomes: Arc<[_]> =
                self.outcomes(&mut spool, tasks, page_sink.as_deref(), &templates).await?.into();
            // A crawl may reach its limit before it comes back to an earlier failure.
            is_finished &= is_crawl || outcomes.len() == tasks.len();
            for sink in failures.as_deref().into_iter().chain([&store as &dyn Sink]) {
                sink.write(outcomes.clone()).await?;
            }
            store.acknowledge(outcomes).await?;
        }
        store.end(if is_finished { Ending::Finished } else { Ending::Stopped }).await?;
        job.record.finished |= is_finished;
        job.kind = kind;
        if let Some(crawl) = job.crawl() {
            self.hand_over_crawl(crawl, &status, &folder).await?;
        }
        folder.close(&job).map(|summary| Summary { stopped: !is_finished, ..summary })
    }

    /// Gives a folder what it needs to go on with a crawl.
    async fn hand_over_crawl(
        &self,
        crawl: &Crawl,
        status: &Status,
        folder: &Folder,
    ) -> Result<(), Fatal> {
        let mut seeds = self.seeds().await?;
        seeds.extend(status.marked(mark::ROOT).filter_map(|root| root.parse().ok()));
        // Records have no depth, so only a seed's links are surely within a limit.
        let (depth, mut queued) = (crawl.max_depth.unwrap_or(1).max(1), pin!(self.unfinished()));
        folder.set_links(&seeds, depth)?;
        while let Some(urls) = queued.try_next().await? {
            folder.add_links(urls.iter().map(|(_, url)| &**url), depth)?;
        }
        Ok(())
    }

    /// How long a file sink was before this round's first export to it. What a later export finds
    /// there, it does not write again.
    async fn sink_start(&self, path: &Path) -> Result<u64, Fatal> {
        let (store, key) = (
            &self.store.jobs,
            format!("sink {:016x}", xxh3_64(path.as_os_str().as_encoded_bytes())),
        );
        let size = path.metadata().map_or(0, |file| file.len());
        match store.get(&self.key(), &key).await?.and_then(|it| it.parse().ok()) {
            Some(start) if start <= size => Ok(start),
            _ => store.put(&self.key(), &key, Some(&size.to_string())).await.map(|()| size),
        }
    }
}

fn as_list(job: &Job) -> Job {
    Job { kind: if job.crawl().is_some() { Kind::Bulk } else { job.kind.clone() }, ..job.clone() }
}
