//! Change tracking: each page's Markdown, held against that of its last scrape.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use similar::{ChangeTag, TextDiff};
use sitesheaf_engine::publish::links;
use sitesheaf_engine::{Client, Fatal};
use url::Url;
use xxhash_rust::xxh3::xxh3_128;

use crate::types::{ChangeTracking, Diff, ScrapeOptions};
use crate::{Api, ApiError, timestamp};

/// After this long, the diff is still right but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);

pub struct Tracking {
    /// Scrapes are compared only if they have the same tag and secrets, and ask for the same part of the page.
    history: String,
    wants_diff: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Version {
    /// `None` once the page has gone.
    markdown: Option<String>,
    at_ms: u64,
}

#[derive(Serialize, Deserialize)]
struct History {
    latest: Version,
    /// The job that saw the latest, and what that job compared it with, in case it visits again.
    job: Option<(String, Option<Version>)>,
}

impl Tracking {
    pub fn new(
        modes: Option<Vec<String>>,
        tag: Option<String>,
        options: &ScrapeOptions,
    ) -> Result<Self, ApiError> {
        let modes = modes.unwrap_or_default();
        if let Some(mode) = modes.iter().find(|mode| *mode != "git-diff") {
            return Err(ApiError::unsupported(format!("the `changeTracking` mode `{mode:.60}`")));
        }
        let [included, excluded] =
            [&options.include_tags, &options.exclude_tags].map(|it| it.clone().unwrap_or_default());
        let history =
            json!([tag, options.only_main_content.unwrap_or(true), included, excluded]).to_string();
        Ok(Self { history, wants_diff: !modes.is_empty() })
    }

    /// What was seen with some secrets is never shown to a caller who has others.
    pub fn keep_apart(&mut self, client: &Client, named: &Url) {
        let identity = client.credentials().identity(named);
        if !identity.is_empty() {
            self.history += &format!(" {:032x}", xxh3_128(&identity));
        }
    }

    fn key(&self, url: &Url) -> String {
        format!("page {:032x}", xxh3_128(format!("{} {url}", self.history).as_bytes()))
    }
}

impl Api {
    /// Whether a page had content when it was last seen, before this job.
    pub(crate) async fn was_there(
        &self,
        tracking: &Tracking,
        url: &Url,
        job: &str,
    ) -> Result<bool, Fatal> {
        let previous = self.previous(&tracking.key(url), Some(job)).await?;
        Ok(previous.is_some_and(|it| it.markdown.is_some()))
    }

    async fn previous(&self, key: &str, job: Option<&str>) -> Result<Option<Version>, Fatal> {
        let history = self.parts.store.get("", key).await?;
        let history = history.and_then(|it| serde_json::from_str(&it).ok());
        Ok(history.and_then(|History { latest, job: by }| match by {
            Some((by, before)) if Some(&*by) == job => before,
            _ => Some(latest),
        }))
    }

    /// Records what a page is now, or that it has gone.
    pub(crate) async fn track(
        &self,
        tracking: &Tracking,
        url: &Url,
        markdown: Option<&str>,
        job: Option<&str>,
    ) -> Result<ChangeTracking, Fatal> {
        let (store, key) = (&self.parts.store, tracking.key(url));
        let previous = self.previous(&key, job).await?;
        let latest =
            Version { markdown: markdown.map(String::from), at_ms: self.now().as_millis() as u64 };
        let history = json!(History { latest, job: job.map(|job| (job.into(), previous.clone())) })
            .to_string();
        if history.len() <= store.max_body_bytes() {
            store.put("", &key, Some(&history)).await?;
        }

        let before = previous.as_ref().and_then(|it| it.markdown.as_deref());
        let change_status = match (before, markdown) {
            (_, None) => "removed",
            (None, _) => "new",
            (Some(old), Some(new)) if links::steady(old).eq(links::steady(new)) => "same",
            _ => "changed",
        };
        let changed =
            before.zip(markdown).filter(|_| tracking.wants_diff && change_status == "changed");
        Ok(ChangeTracking {
            previous_scrape_at: previous.as_ref().map(|it| timestamp(it.at_ms)),
            change_status: change_status.into(),
            visibility: "visible".into(),
            diff: changed.map(|(old, new)| diff(old, new)),
        })
    }
}

fn diff(old: &str, new: &str) -> Diff {
    let lines = TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new);
    let mut unified = lines.unified_diff();
    let chunks = unified.iter_hunks().map(|hunk| {
        let changes = hunk.iter_changes().map(|change| {
            let content = format!("{}{}", change.tag(), change.value().trim_end_matches('\n'));
            let [old, new] = [change.old_index(), change.new_index()].map(|it| it.map(|index| index + 1));
            match change.tag() {
                ChangeTag::Equal => json!({ "type": "normal", "normal": true, "ln1": old, "ln2": new, "content": content }),
                ChangeTag::Delete => json!({ "type": "del", "del": true, "ln": old, "content": content }),
                ChangeTag::Insert => json!({ "type": "add", "add": true, "ln": new, "content": content }),
            }
        });
        json!({ "content": hunk.header().to_string(), "changes": changes.collect::<Vec<_>>() })
    });
    let json = json!({ "files": [{ "from": "previous", "to": "current", "chunks": chunks.collect::<Vec<_>>() }] });
    Diff { text: unified.header("previous", "current").to_string(), json }
}
