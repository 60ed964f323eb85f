//! The titles of the round before, by which a rerun tells a page from a sign-in that stands in its place.

use std::collections::HashMap;
use std::pin::pin;

use futures::TryStreamExt;
use sitesheaf_engine::Fatal;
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

impl SharedJob {
    /// Whether a page of the round before now leads to one with another title. It may stand in front of
    /// the old page, whose links were then not seen. `moves` are URLs, each with the one it duplicates.
    pub(super) async fn hides_a_page(&self, moves: &[(Url, Url)]) -> Result<bool, Fatal> {
        let (before, now) = (Titles::default(), OnceCell::new());
        for (from, to) in moves {
            if let Some(title) = before.at(self, from).await?
                && now.get_or_try_init(|| read(self)).await?.get(&hash(to)) != Some(&title)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn hash(url: &Url) -> u64 {
    xxh3_64(url.as_str().as_bytes())
}

async fn read(round: &SharedJob) -> Result<HashMap<u64, String>, Fatal> {
    let (mut titles, mut all) = (HashMap::new(), pin!(round.records(true, 0)));
    while let Some(records) = all.try_next().await? {
        for record in records {
            let (saved, _) = packed::unpack(&record)?;
            titles.insert(hash(&saved.url), saved.page.title);
        }
    }
    Ok(titles)
}
