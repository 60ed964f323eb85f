//! Spin's default key-value store, and the pacer on it.

use std::time::Duration;

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sitesheaf_engine::Fatal;
use sitesheaf_engine::seam::{Clock, Pacer};
use sitesheaf_engine::shared::millis;
use spin_sdk::key_value::{Error, Store};
use xxhash_rust::xxh3::xxh3_128;

use super::gate::{Call, Listing};
use crate::WasiClock;

pub struct Values(Store);

/// Platforms limit a key's length and its characters, so names are hashed.
pub fn key(kind: &str, name: &str) -> String {
    format!("sheaf1-{kind}-{:032x}", xxh3_128(name.as_bytes()))
}

pub fn now_ms() -> u64 {
    millis(WasiClock.now())
}

pub fn damaged(cause: impl std::fmt::Display) -> Fatal {
    Fatal::Other(format!("the job store is damaged: {cause}"))
}

fn fatal(error: Error) -> Fatal {
    Fatal::Other(format!("the key-value store failed: {error}"))
}

impl Values {
    pub async fn open() -> Result<Self, Fatal> {
        Store::open_default().await.map(Self).map_err(fatal)
    }

    pub async fn bytes(&self, key: &str) -> Result<Option<Vec<u8>>, Fatal> {
        let _call = Call::enter().await;
        self.0.get(key).await.map_err(fatal)
    }

    pub async fn set_bytes(&self, key: &str, bytes: &[u8]) -> Result<(), Fatal> {
        let _call = Call::enter().await;
        self.0.set(key, bytes).await.map_err(fatal)
    }

    pub async fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Fatal> {
        self.bytes(key).await?.map(|it| serde_json::from_slice(&it).map_err(damaged)).transpose()
    }

    pub async fn set(&self, key: &str, value: &impl Serialize) -> Result<(), Fatal> {
        self.set_bytes(key, &serde_json::to_vec(value).map_err(damaged)?).await
    }

    /// Reads first, since platforms ration writes and a deletion is one.
    pub async fn delete(&self, key: &str) -> Result<(), Fatal> {
        let _call = Call::enter().await;
        if self.0.exists(key).await.map_err(fatal)? {
            self.0.delete(key).await.map_err(fatal)?;
        }
        Ok(())
    }

    /// The store can only list all its keys, so this is for rare calls.
    pub async fn keys(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<String>, Fatal> {
        let _listing = Listing::enter().await;
        let (mut all, mut keys) = (self.0.get_keys().await, Vec::new());
        while let Some(key) = all.next().await {
            keys.extend(wanted(&key).then_some(key));
        }
        all.result().await.map(|()| keys).map_err(fatal)
    }

    async fn pace(&self, host: &str) -> Result<Pace, Fatal> {
        Ok(self.get(&key("pace", host)).await?.unwrap_or_default())
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Pace {
    turn: u64,
    paused: u64,
}

/// Two requests that ask at the same moment can both get the turn. While the store is failing,
/// nobody does.
#[async_trait(?Send)]
impl Pacer for Values {
    async fn claim(&self, host: &str, gap: Duration) -> Duration {
        let claim = async {
            let (pace, now) = (self.pace(host).await?, now_ms());
            let next = if gap.is_zero() { 0 } else { pace.turn + millis(gap) };
            let wait = next.max(pace.paused).saturating_sub(now);
            if wait == 0 && !gap.is_zero() {
                self.set(&key("pace", host), &Pace { turn: now, ..pace }).await?;
            }
            Ok::<_, Fatal>(wait)
        };
        Duration::from_millis(claim.await.unwrap_or(250))
    }

    async fn pause(&self, host: &str, length: Duration) {
        let paused = now_ms() + millis(length);
        if let Ok(pace) = self.pace(host).await
            && pace.paused < paused
        {
            // The request that met the refusal backs off in any case.
            let _ = self.set(&key("pace", host), &Pace { paused, ..pace }).await;
        }
    }
}
