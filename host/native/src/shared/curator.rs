//! Keeps a shared job's sinks as one process would leave them: it learns each host's template, cuts it
//! from the pages that came before it, and in a rerun removes the pages that are gone.
//!
//! One worker at a time does this, by following the records. One that takes over starts from the first
//! record, which is harmless.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::TryStreamExt;
use sitesheaf_engine::page::{Block, Page};
use sitesheaf_engine::publish::template::{MIN_SAMPLE, SAMPLE, Template};
use sitesheaf_engine::seam::{Event, Watcher};
use sitesheaf_engine::shared::{Holder, PageSink, Phase, Record, Status};
use sitesheaf_engine::{Fatal, address, lock};
use url::Url;

use super::rounds::{Fate, Findings};
use super::{SharedJob, damaged, packed};

/// The mark that says that the sinks are final.
pub const CURATED: &str = "curated";
const INTERVAL: Duration = Duration::from_millis(100);

/// The templates that are frozen in the store.
pub struct Templates {
    shared: SharedJob,
    known: Mutex<HashMap<String, Arc<Template>>>,
}

impl Templates {
    pub fn new(shared: &SharedJob) -> Self {
        Self { shared: shared.clone(), known: Mutex::default() }
    }

    pub async fn frozen(&self, host: &str) -> Result<Option<Arc<Template>>, Fatal> {
        if let Some(template) = lock(&self.known).get(host) {
            return Ok(Some(template.clone()));
        }
        let Some(json) =
            self.shared.store.jobs.get(&self.shared.key(), &format!("template {host}")).await?
        else {
            return Ok(None);
        };
        let template = Arc::new(serde_json::from_str(&json).map_err(damaged)?);
        Ok(Some(lock(&self.known).entry(host.into()).or_insert(template).clone()))
    }

    /// Leaves a page as it is if its host has no template yet.
    pub async fn cut(&self, url: &Url, page: &mut Page) -> Result<(), Fatal> {
        if !page.blocks.is_empty()
            && let Some(template) = self.frozen(address::host(url)).await?
        {
            page.content = template.cut(&page.content, &std::mem::take(&mut page.blocks)).into();
        }
        Ok(())
    }

    pub async fn freeze(&self, host: &str, template: &Template) -> Result<(), Fatal> {
        let json = serde_json::to_string(template).map_err(damaged)?;
        self.shared
            .store
            .jobs
            .put(&self.shared.key(), &format!("template {host}"), Some(&json))
            .await
    }
}

/// Whether `content` is still the text that `blocks` describe.
pub fn is_whole(content: &str, blocks: &[Block]) -> bool {
    blocks.last().is_some_and(|last| last.end as usize == content.len())
}

pub struct Curator<'a> {
    shared: &'a SharedJob,
    watcher: &'a dyn Watcher,
    sinks: &'a [Arc<dyn PageSink>],
    templates: Templates,
    /// How many failures and how many pages have been read.
    read: [u64; 2],
    /// Every index up to here has its record, and so do those in `ahead`.
    settled: u64,
    ahead: BTreeSet<u64>,
    /// For each host with no template yet, its pages' indexes and places among the records.
    uncut: HashMap<String, BTreeMap<u64, u64>>,
    /// The hosts that have enough pages for a sample.
    ripe: BTreeSet<String>,
}

impl<'a> Curator<'a> {
    pub fn new(
        shared: &'a SharedJob,
        sinks: &'a [Arc<dyn PageSink>],
        watcher: &'a dyn Watcher,
    ) -> Self {
        let (read, settled, ahead, uncut, ripe) = Default::default();
        Self {
            shared,
            watcher,
            sinks,
            templates: Templates::new(shared),
            read,
            settled,
            ahead,
            uncut,
            ripe,
        }
    }

    /// Ends when the job has, and some worker has done this to the end.
    pub async fn run(mut self, holder: Holder<'_>) -> Result<(), Fatal> {
        let (store, key) = (self.shared.store.jobs.clone(), self.shared.key());
        loop {
            let status = self.shared.stored_status().await?;
            let is_finished = status.phase() == Phase::Finished;
            if status.marks.contains_key(CURATED)
                || !is_finished && status.phase() != Phase::Running
            {
                return Ok(());
            }
            if store.hold(&key, holder).await? {
                if self.read_on(&status).await? {
                    continue;
                }
                if is_finished {
                    self.finish().await?;
                    return store.mark(&key, CURATED, Some("")).await;
                }
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }

    /// Says whether there was anything new.
    async fn read_on(&mut self, status: &Status) -> Result<bool, Fatal> {
        let (shared, before) = (self.shared, self.read);
        for (are_saved, count) in [(false, status.failed), (true, status.saved)] {
            let skip = self.read[usize::from(are_saved)];
            let records = if skip < count {
                pin!(shared.records(are_saved, skip)).try_next().await?
            } else {
                None
            };
            for record in records.unwrap_or_default() {
                self.ahead.insert(record.index);
                if are_saved {
                    self.note(&record).await?;
                }
                self.read[usize::from(are_saved)] += 1;
            }
        }
        while self.ahead.remove(&(self.settled + 1)) {
            self.settled += 1;
        }
        let is_settled = |host: &String| {
            self.uncut[host].keys().nth(SAMPLE - 1).is_some_and(|last| *last <= self.settled)
        };
        for host in self.ripe.extract_if(.., is_settled).collect::<Vec<_>>() {
            self.learn(&host).await?;
        }
        Ok(self.read != before)
    }

    async fn note(&mut self, record: &Record) -> Result<(), Fatal> {
        if !packed::unpack(record)?.1.is_uncut {
            return Ok(());
        }
        let url = record.url.parse().map_err(damaged)?;
        let host = address::host(&url);
        if !self.uncut.contains_key(host)
            && let Some(template) = self.templates.frozen(host).await?
        {
            return self.cut(record, &template).await;
        }
        let pages = self.uncut.entry(host.into()).or_default();
        pages.insert(record.index, self.read[1]);
        self.ripe.extend((pages.len() == SAMPLE).then(|| host.into()));
        Ok(())
    }

    async fn record_at(&self, place: u64) -> Result<Record, Fatal> {
        let mut records =
            self.shared.store.jobs.records(&self.shared.key(), true, place, 1, 1).await?;
        records.pop().ok_or_else(|| self.shared.missing())
    }

    async fn learn(&mut self, host: &str) -> Result<(), Fatal> {
        let (pages, mut sample) = (self.uncut.remove(host).unwrap_or_default(), Vec::new());
        if self.templates.frozen(host).await?.is_none() {
            for place in pages.values().take(SAMPLE) {
                sample.push(packed::unpack(&self.record_at(*place).await?)?.0.page.blocks);
            }
            self.templates.freeze(host, &Template::learn(&sample)).await?;
        }
        if let Some(template) = self.templates.frozen(host).await?.filter(|it| !it.is_empty()) {
            for place in pages.into_values() {
                self.cut(&self.record_at(place).await?, &template).await?;
            }
        }
        Ok(())
    }

    async fn cut(&self, record: &Record, template: &Template) -> Result<(), Fatal> {
        let (name, (saved, sunk)) = (&self.shared.name, packed::unpack(record)?);
        let (url, blocks) = ([sunk.url(record, &saved).to_owned()], saved.page.blocks);
        for sink in self.sinks.iter().filter(|_| !template.is_empty()) {
            let mut pages = sink.get(name, &url).await?;
            pages.retain_mut(|page| {
                let whole = page.markdown.as_mut().filter(|content| is_whole(content, &blocks));
                whole
                    .map(|content| *content = template.cut(content, &blocks).into_owned())
                    .is_some()
            });
            sink.put(name, &pages).await?;
        }
        Ok(())
    }

    async fn finish(&mut self) -> Result<(), Fatal> {
        self.uncut.retain(|_, pages| pages.len() >= MIN_SAMPLE);
        for host in self.uncut.keys().cloned().collect::<Vec<_>>() {
            self.learn(&host).await?;
        }
        let Some(earlier) = self.shared.earlier() else { return Ok(()) };
        let (findings, mut before) = (Findings::of(self.shared).await?, pin!(earlier.pages()));
        let mut removed = 0;
        while let Some(records) = before.try_next().await? {
            let mut gone = Vec::new();
            for record in &records {
                let (fate, url) = findings.fate(record)?;
                gone.extend((fate == Fate::Gone).then_some(url));
            }
            for sink in self.sinks {
                sink.remove(&self.shared.name, &gone).await?;
            }
            removed += gone.len();
        }
        if removed > 0 {
            self.watcher.notice(Event::Note(format!("Pages removed from the sinks: {removed}.")));
        }
        Ok(())
    }
}
