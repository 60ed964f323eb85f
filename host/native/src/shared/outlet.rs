//! Gives a worker's pages to the job's sinks, before the store hears that they are done.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde_json::value::RawValue;
use sitesheaf_engine::seam::Sink;
use sitesheaf_engine::shared::{PageSink, SinkPage};
use sitesheaf_engine::{Failure, Fatal, Outcome, address, lock};

use super::SharedJob;
use super::curator::Templates;
use super::packed::{self, Sunk};
use crate::Job;

pub struct Outlet {
    name: String,
    sinks: Vec<Arc<dyn PageSink>>,
    templates: Templates,
    has_schema: bool,
    /// A crawl files a page under the URL that it was redirected to.
    is_crawl: bool,
    /// A later round compares its pages with these, so the store keeps them too.
    keeps_copies: bool,
    receipts: Mutex<HashMap<u64, Result<Sunk, Failure>>>,
}

impl Outlet {
    pub fn new(shared: &SharedJob, job: &Job, sinks: Vec<Arc<dyn PageSink>>) -> Self {
        Self {
            name: shared.name.clone(),
            sinks,
            templates: Templates::new(shared),
            has_schema: job.extract.schema.is_some(),
            is_crawl: job.crawl().is_some(),
            keeps_copies: job.track_changes,
            receipts: Mutex::default(),
        }
    }

    /// What became of a page that has just been written, if there are sinks.
    pub fn take_receipt(&self, index: u64) -> Option<Result<Sunk, Failure>> {
        lock(&self.receipts).remove(&index)
    }
}

#[async_trait]
impl Sink for Outlet {
    async fn write(&self, outcomes: Arc<[Outcome]>) -> Result<(), Fatal> {
        let Some(most) = self.sinks.iter().map(|sink| sink.max_page_bytes()).min() else {
            return Ok(());
        };
        let (mut pages, mut templates) = (Vec::new(), HashMap::new());
        for Outcome { task, result, .. } in outcomes.iter() {
            let Ok(saved) = result else { continue };
            let url = if self.is_crawl { &saved.url } else { &task.url };
            let (page, host) = (&saved.page, address::host(&task.url));
            let has_blocks = !page.blocks.is_empty() && !self.has_schema;
            if has_blocks && !templates.contains_key(host) {
                templates.insert(host, self.templates.frozen(host).await?);
            }
            let template = templates.get(host).and_then(Option::as_ref);
            let content = template
                .map_or(page.content.as_str().into(), |it| it.cut(&page.content, &page.blocks));
            let sunk = SinkPage {
                url: url.to_string(),
                index: task.index,
                title: page.title.clone(),
                markdown: (!self.has_schema && !content.is_empty()).then(|| content.into()),
                data: packed::data(page).and_then(|json| RawValue::from_string(json.clone()).ok()),
            };
            let receipt = Sunk {
                is_uncut: has_blocks && template.is_none(),
                content: sunk.markdown.is_some() && !self.keeps_copies,
                records: sunk.data.is_some() && !self.keeps_copies,
                is_moved: *url != task.url,
            };
            let fits = sunk.fits(most);
            pages.extend(fits.then_some(sunk));
            lock(&self.receipts)
                .insert(task.index, fits.then_some(receipt).ok_or(Failure::TooLargeToStore(most)));
        }
        for sink in &self.sinks {
            sink.put(&self.name, &pages).await?;
        }
        Ok(())
    }
}
