//! `validate` and `rank`.

use futures::future::join_all;
use serde_json::{Value, json};
use sitesheaf_engine::probe;
use sitesheaf_engine::rank::Ranker;

use crate::order::web_url;
use crate::types::{Document, Liveness, RankRequest, Ranked, ValidateRequest};
use crate::{Api, ApiError};

const MAX_VALIDATED: usize = 1_000;

impl Api {
    /// In the order of the request.
    pub async fn validate(&self, request: ValidateRequest) -> Result<Vec<Liveness>, ApiError> {
        let _place = self.enter()?;
        if request.urls.len() > MAX_VALIDATED {
            return Err(ApiError::too_large(format!("too many `urls`: over {MAX_VALIDATED}")));
        }
        let base = &self.parts.client;
        let client =
            base.fork(base.network().clone(), base.settings().clone(), Default::default())?;
        let time = self.timeout(Some(u64::MAX));
        let client = &client.impatient(time);
        let checks = request.urls.into_iter().map(|text| async move {
            let checked = async {
                let mut url = web_url(&text)?;
                client.credentials().take_login(&mut url);
                Ok::<_, ApiError>(client.within(time, probe(client, url)).await?)
            };
            let error = checked.await.err().map(|error| error.error);
            Liveness {
                url: sitesheaf_engine::address::mask_logins(&text),
                alive: error.is_none(),
                error,
            }
        });
        Ok(join_all(checks).await)
    }

    /// The best first, by BM25.
    pub async fn rank(&self, request: RankRequest) -> Result<Vec<Ranked>, ApiError> {
        let _place = self.enter()?;
        let mut ranker =
            Ranker::new(&request.query).ok_or_else(|| ApiError::bad("the `query` has no words"))?;
        match (request.items, request.job) {
            (Some(items), None) => (0..)
                .zip(&items)
                .for_each(|(index, item)| ranker.add_json(item, || (index, item.clone()))),
            (None, Some(id)) => self.rank_job(&id, &mut ranker).await?,
            _ => return Err(ApiError::bad("give either `items` or a `job`")),
        }
        let best = ranker.top(request.top_k.unwrap_or(10)).into_iter();
        Ok(best.map(|((index, item), score)| Ranked { index, score, item }).collect())
    }

    async fn rank_job(&self, id: &str, ranker: &mut Ranker<(u64, Value)>) -> Result<(), ApiError> {
        let mut index = 0;
        loop {
            let page = self.job_page(id, index, usize::MAX).await?;
            if page.data.is_empty() {
                return Ok(());
            }
            for stored in page.data {
                let Document { markdown, records, metadata, .. } =
                    serde_json::from_str(stored.get()).unwrap_or_default();
                let named =
                    json!({ "url": metadata.source_url, "title": metadata.facts.get("title") });
                ranker.add_json(&json!([markdown, records]), || (index, named));
                index += 1;
            }
        }
    }
}
