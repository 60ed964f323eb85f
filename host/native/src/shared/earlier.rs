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
        let hash = hash(url);
        let (store, key) = (&shared.store.jobs, format!("title {hash:016x}"));
        let title = match self.0.get_or_try_init(|| read(&earlier)).await?.get(&hash) {
            Some(title) => Some(title.clone()),
            None => store.get(&earlier.key(), &key).await?,
        };
        // A page that is diverted now will have no record for the next round to ask.
        if title.is_some() {
            store.put(&shared.key(), &key, title.as_deref()).await?;
        }
        Ok(title)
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

fn hash(url: &str) -> u64 {
    xxh3_64(url.as_bytes())
}

async fn read(round: &SharedJob) -> Result<HashMap<u64, String>, Fatal> {
    let (mut titles, mut all) = (HashMap::new(), pin!(round.records(true, 0)));
    while let Some(records) = all.try_next().await? {
        for record in records {
            let (saved, _) = packed::unpack(&record)?;
            titles.insert(hash(saved.url.as_str()), saved.page.title);
        }
    }
    Ok(titles)
}
