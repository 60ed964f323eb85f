//! What is worth keeping of an answer, and when a kept one may stand in for a request.

use std::time::Duration;

use async_lock::SemaphoreGuardArc;
use http::header::{CACHE_CONTROL, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};
use http::{HeaderMap, Method, StatusCode};
use url::Url;

use super::{Answer, Ask, Client, Trail};
use crate::Failure;
use crate::hosts::Site;
use crate::page::is_secret;
use crate::seam::Stored;

/// RFC 9309, section 2.4.
const MAX_ROBOTS_AGE: Duration = Duration::from_secs(24 * 60 * 60);

impl Client {
    /// A fresh answer from the cache takes no turn, since the host sees nothing of it.
    pub(super) async fn recall_or_request(
        &self,
        site: &Site,
        trail: &mut Trail,
        ask: &Ask,
    ) -> Result<Answer, Failure> {
        let wants_body = ask.method == Method::GET && ask.read_bytes > 0;
        // A URL that is come back to, as after a cookie, is expected to answer differently.
        let is_return = trail.hops.iter().filter(|hop| *hop == trail.end()).count() > 1;
        let Some(cache) = self.network.cache.as_deref().filter(|_| wants_body && !is_return) else {
            return self.request(site, trail, ask, &HeaderMap::new()).await;
        };
        let key = self.cache_key(trail.end());
        let max_age = Duration::from_secs(self.settings.max_age_secs);
        let max_age = if ask.is_robots { max_age.min(MAX_ROBOTS_AGE) } else { max_age };

        let slot = self.slots.take_unshared().await;
        let mut conditions = HeaderMap::new();
        // The body is not held while waiting for a turn, which many requests may be doing.
        if let Some(stored) = cache.load(&key, max_age).await {
            if stored.body.is_some() {
                return self.recall(stored, ask, slot);
            }
            for (validator, condition) in
                [(ETAG, IF_NONE_MATCH), (LAST_MODIFIED, IF_MODIFIED_SINCE)]
            {
                conditions.extend(stored.headers.get(validator).map(|it| (condition, it.clone())));
            }
        }
        drop(slot);

        let mut answer = self.request(site, trail, ask, &conditions).await?;
        if answer.status == StatusCode::NOT_MODIFIED && !conditions.is_empty() {
            if let Some(stored) = cache.renew(&key).await {
                return self.recall(stored, ask, answer.slot);
            }
            drop(answer);
            answer = self.request(site, trail, ask, &HeaderMap::new()).await?;
        }
        match worth_keeping(&answer, ask.is_robots) {
            Some(stored) => cache.store(&key, stored).await,
            None => cache.remove(&key).await,
        }
        Ok(answer)
    }

    /// Forgets an answer that turned out not to be the page, so that a later run asks again.
    pub(crate) async fn distrust(&self, url: &Url) {
        if let Some(cache) = &self.network.cache {
            cache.remove(&self.cache_key(url)).await;
        }
    }

    /// Runs with other secrets, or none, share nothing.
    fn cache_key(&self, url: &Url) -> Vec<u8> {
        let parts = [
            url.as_str().as_bytes(),
            self.user_agent.as_bytes(),
            &self.credentials().identity(url),
        ];
        parts.join(&b'\n')
    }

    fn recall(
        &self,
        stored: Stored,
        ask: &Ask,
        slot: SemaphoreGuardArc,
    ) -> Result<Answer, Failure> {
        let (Stored { status, headers, body }, allowance) = (stored, self.bodies.allowance());
        if status.is_success() {
            (ask.screen)(&headers)?;
        }
        Ok(Answer { status, headers, body: body.unwrap_or_default(), rest: None, slot, allowance })
    }
}

fn worth_keeping(answer: &Answer, is_robots: bool) -> Option<Stored> {
    let Answer { status, headers, .. } = answer;
    let lasts = match status.as_u16() {
        200 => answer.rest.is_none(),
        404 | 410 => is_robots,
        _ => answer.is_for_good(),
    };
    let mut directives =
        headers.get_all(CACHE_CONTROL).iter().filter_map(|value| value.to_str().ok());
    if !lasts || directives.any(|it| it.to_ascii_lowercase().contains("no-store")) {
        return None;
    }
    let open = headers.iter().filter(|(name, _)| !is_secret(name));
    let headers = open.map(|(name, value)| (name.clone(), value.clone())).collect();
    Some(Stored { status: *status, headers, body: Some(answer.body.clone()) })
}
