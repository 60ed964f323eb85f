//! One rate and one back-off for each host, in a document for each.

use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use sitesheaf_engine::Fatal;
use sitesheaf_engine::seam::Pacer;
use sitesheaf_engine::shared::millis;

use crate::cell::Cell;
use crate::{Connect, Store};

const PACES: &str = "paces";
const WHILE_AWAY: Duration = Duration::from_millis(250);

#[derive(Default, Serialize, Deserialize)]
struct Pace {
    turn: u64,
    paused: u64,
}

impl<D: Connect> Store<D> {
    async fn wait_for_turn(&self, host: &str, gap: u64) -> Result<u64, Fatal> {
        let mut cell = Cell::new(&self.documents, PACES, host);
        let pace: Pace = cell.read().await?.unwrap_or_default();
        let now = self.documents.now().await?;
        // Without a gap there is no turn to wait for, or to record.
        let next_turn = if gap == 0 || pace.turn == 0 { 0 } else { pace.turn + gap };
        let wait = next_turn.max(pace.paused).saturating_sub(now);
        if wait > 0 || gap == 0 {
            return Ok(wait);
        }
        Ok(if cell.write(&Pace { turn: now, ..pace }).await? { 0 } else { gap })
    }

    async fn pause_until_later(&self, host: &str, length: u64) -> Result<(), Fatal> {
        let mut cell = Cell::new(&self.documents, PACES, host);
        let paused = self.documents.now().await? + length;
        loop {
            let pace: Pace = cell.read().await?.unwrap_or_default();
            if pace.paused >= paused || cell.write(&Pace { paused, ..pace }).await? {
                return Ok(());
            }
        }
    }
}

/// While the database is failing, no turn is granted.
#[async_trait]
impl<D: Connect> Pacer for Store<D> {
    async fn claim(&self, host: &str, gap: Duration) -> Duration {
        let gap = millis(gap).max(u64::from(!gap.is_zero()));
        self.wait_for_turn(host, gap).await.map_or(WHILE_AWAY, Duration::from_millis)
    }

    async fn pause(&self, host: &str, length: Duration) {
        // Nothing is lost but the other workers' warning: each backs off when it is refused itself.
        let _ = self.pause_until_later(host, millis(length)).await;
    }
}
