//! The titles of the round before, by which a rerun tells a page from a sign-in that stands in its place.

use std::collections::HashMap;
use std::pin::pin;

use futures::TryStreamExt;
use sitesheaf_engine::Fatal;
use tokio::sync::OnceCell;
use xxhash_rust::xxh3::xxh3_64;

use super::{SharedJob, packed};

/// Records cannot be looked up by URL, so all are read when the first is needed. Most reruns need none.
#[derive(Default)]
pub struct Titles(OnceCell<HashMap<u64, String>>);

impl Titles {
    pub async fn at(&self, shared: &SharedJob, url: &str) -> Result<Option<String>, Fatal> {
        let Some(earlier) = shared.earlier() else { return Ok(None) };
        Ok(self.0.get_or_try_init(|| read(&earlier)).await?.get(&hash(url)).cloned())
    }
}

/// Holds this round's failures against the pages of the round before.
#[derive(Default)]
pub struct Comparison {
    before: Titles,
    now: OnceCell<HashMap<u64, String>>,
}

impl Comparison {
    pub async fn was_saved(&self, shared: &SharedJob, url: &str) -> Result<bool, Fatal> {
        Ok(self.before.at(shared, url).await?.is_some())
    }

    /// Whether a page of the round before now leads to one with another title. That may stand in front
    /// of the old page, whose links were then not seen.
    pub async fn hides_a_page(
        &self,
        shared: &SharedJob,
        from: &str,
        to: &str,
    ) -> Result<bool, Fatal> {
        let Some(title) = self.before.at(shared, from).await? else { return Ok(false) };
        Ok(self.now.get_or_try_init(|| read(shared)).await?.get(&hash(to)) != Some(&title))
    }
}

pub fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

async fn read(round: &SharedJob) -> Result<HashMap<u64, String>, Fatal> {
    let (mut titles, mut all) = (HashMap::new(), pin!(round.pages()));
    while let Some(records) = all.try_next().await? {
        for record in records {
            let (saved, _) = packed::unpack(&record)?;
            titles.insert(hash(saved.url.as_str()), saved.page.title);
        }
    }
    Ok(titles)
}
