//! The titles of the round before, by which a rerun tells a page from a sign-in that stands in its place.

use std::collections::HashMap;
use std::pin::pin;

use futures::TryStreamExt;
use sitesheaf_engine::{Failure, Fatal};
use tokio::sync::OnceCell;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::{SharedJob, packed};

/// Records cannot be looked up by URL, so all are read when the first is needed. Most reruns need none.
#[derive(Default)]
pub struct Titles(OnceCell<HashMap<u64, String>>);

impl Titles {
    pub async fn at(&self, shared: &SharedJob, url: &Url) -> Result<Option<String>, Fatal> {
        let Some(earlier) = shared.earlier() else { return Ok(None) };
        let titles = self.0.get_or_try_init(|| read(&earlier)).await?;
        Ok(titles.get(&xxh3_64(url.as_str().as_bytes())).cloned())
    }
}

async fn read(round: &SharedJob) -> Result<HashMap<u64, String>, Fatal> {
    let mut titles = HashMap::new();
    for are_saved in [false, true] {
        let mut all = pin!(round.records(are_saved, 0));
        while let Some(records) = all.try_next().await? {
            for record in records {
                if are_saved {
                    let (saved, _) = packed::unpack(&record)?;
                    titles.insert(xxh3_64(saved.url.as_str().as_bytes()), saved.page.title);
                } else if Failure::reason_of(&record.body) == Failure::DIVERTED {
                    // Its title went with an older round. No page has this one, so it stays diverted.
                    titles.insert(xxh3_64(record.url.as_bytes()), record.body);
                }
            }
        }
    }
    Ok(titles)
}
