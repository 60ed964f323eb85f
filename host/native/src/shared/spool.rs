//! Sorts a round's records by URL, and makes outcomes of them again.

use std::collections::HashMap;
use std::pin::pin;

use futures::{StreamExt, TryStreamExt};
use rusqlite::{Connection, OptionalExtension};
use sitesheaf_engine::seam::Task;
use sitesheaf_engine::shared::{PageSink, Record};
use sitesheaf_engine::{Failure, Fatal, Outcome};

use super::curator::{Templates, is_whole};
use super::{SharedJob, packed};
use crate::folder::Sql;
use crate::seen::scratch_database;

/// `asked` is the URL of the page's record. A URL with no record has no `body`.
const SPOOL: &str = "CREATE TABLE spool (url TEXT PRIMARY KEY, place INTEGER, asked TEXT, is_saved INTEGER, body TEXT)";

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Results,
    /// For the next round to be compared with, so with the pages that this one kept.
    Baseline,
}

impl SharedJob {
    /// Every URL of the job with its record, on disk, since they come in the order of their completion.
    pub(super) async fn spool(
        &self,
        is_crawl: bool,
        purpose: Purpose,
    ) -> Result<Connection, Fatal> {
        const ADD: &str = "REPLACE INTO spool VALUES (?, ?, ?, ?, ?)";
        let spool = scratch_database(SPOOL).sql()?;
        // A crawl lists only the URLs that it has taken up.
        let mut unfinished = pin!(self.unfinished().take(if is_crawl { 0 } else { usize::MAX }));
        while let Some(urls) = unfinished.try_next().await? {
            let mut add = spool.prepare_cached(ADD).sql()?;
            for (index, url) in urls {
                add.execute((&url, 2 * index as i64, &url, false, None::<&str>)).sql()?;
            }
        }
        let pages = match purpose {
            Purpose::Results => self.records(true, 0).left_stream(),
            Purpose::Baseline => self.pages().right_stream(),
        };
        let mut all = pin!(self.records(false, 0).chain(pages));
        while let Some(records) = all.try_next().await? {
            let mut add = spool.prepare_cached(ADD).sql()?;
            for record @ Record { url, is_saved, body, .. } in &records {
                let place = 2 * record.index as i64;
                // A crawl saves a page under the URL that it was redirected to.
                let saved = (is_crawl && *is_saved).then(|| packed::unpack(record)).transpose()?;
                match saved.map(|(saved, _)| String::from(saved.url)).filter(|to| to != url) {
                    Some(to) => {
                        let duplicate = Failure::Duplicate(to.clone()).to_string();
                        add.execute((url, place, url, false, duplicate)).sql()?;
                        add.execute((to, place + 1, url, true, body))
                    }
                    None => add.execute((url, place, url, is_saved, body)),
                }
                .sql()?;
            }
        }
        Ok(spool)
    }

    /// Those of the tasks that have a record, each with what the sink has of it.
    pub(super) async fn outcomes(
        &self,
        spool: &mut Connection,
        tasks: &[Task],
        sink: Option<&dyn PageSink>,
        templates: &Templates,
    ) -> Result<Vec<Outcome>, Fatal> {
        let (mut outcomes, mut in_sink) = (Vec::new(), HashMap::new());
        for task in tasks {
            let query =
                "SELECT asked, is_saved, body FROM spool WHERE url = ? AND body IS NOT NULL";
            let row = spool
                .prepare_cached(query)
                .sql()?
                .query_row([&task.url], |row| row.try_into())
                .optional()
                .sql()?;
            let Some((url, is_saved, body)) = row else { continue };
            let record = Record { index: task.index, url, is_saved, body, at_ms: 0 };
            let result = if is_saved {
                let (mut saved, sunk) = packed::unpack(&record)?;
                if sunk.content || sunk.records {
                    in_sink.insert(sunk.url(&record, &saved).to_owned(), (outcomes.len(), sunk));
                } else if sink.is_some() && self.round > 1 {
                    // The folder might learn another template than the first round left to the sinks.
                    templates.cut(&task.url, &mut saved.page).await?;
                }
                Ok(saved)
            } else {
                Err(Failure::from_text(record.body))
            };
            outcomes.push(Outcome { task: task.clone(), result, links: Vec::new() });
        }
        let urls: Vec<_> = in_sink.keys().cloned().collect();
        let found = match sink {
            Some(sink) if !urls.is_empty() => sink.get(&self.name, &urls).await?,
            _ => Vec::new(),
        };
        for page in found {
            let Some((at, sunk)) = in_sink.remove(&page.url) else { continue };
            let Outcome { task, result: Ok(saved), .. } = &mut outcomes[at] else { continue };
            let own = &mut saved.page;
            own.records = page.data.map(|data| data.get().into()).or(own.records.take());
            if let Some(content) = page.markdown.filter(|_| sunk.content) {
                if !is_whole(&content, &own.blocks) {
                    own.blocks.clear();
                }
                own.content = content;
                templates.cut(&task.url, own).await?;
            }
        }
        for (at, _) in in_sink.into_values() {
            outcomes[at].result =
                Err(Failure::Unreadable("the job's sink no longer has this page".into()));
        }
        Ok(outcomes)
    }
}
