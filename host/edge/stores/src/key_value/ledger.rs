//! A job's queue and visited set, as one value. It does no I/O.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sitesheaf_engine::shared::{Definition, Entry, Holder, Lease, Record, mark, millis};

use super::MAX_VALUE_BYTES;
use super::bundle::Bundle;

/// What a URL adds to the ledger beside its own bytes, at most, and what all of them may add.
const BYTES_A_URL: usize = 64;
const MAX_URL_BYTES: usize = MAX_VALUE_BYTES * 3 / 4;

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    /// In the order of admission, so a URL's index is its position from 1.
    urls: Vec<(String, u32, i64, Stage)>,
    aliases: BTreeMap<String, u64>,
    lister: (String, u64),
    pub marks: BTreeMap<String, String>,
    pub values: BTreeMap<String, String>,
    pub bundles: Vec<Bundle>,
    pub saved: u64,
    pub failed: u64,
    pub updated_ms: u64,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Stage {
    Waiting,
    /// A lease that was released has no worker.
    Leased {
        worker: Option<String>,
        until: u64,
        lapses: u32,
    },
    Done,
}

impl Ledger {
    pub fn admitted(&self) -> u64 {
        self.urls.len() as u64
    }

    pub fn leased(&self) -> u64 {
        self.urls.iter().filter(|(.., stage)| matches!(stage, Stage::Leased { .. })).count() as u64
    }

    fn known(&self) -> impl Iterator<Item = (&str, u64)> {
        let admitted = self.urls.iter().map(|(url, ..)| &**url).zip(1..);
        admitted.chain(self.aliases.iter().map(|(url, index)| (&**url, *index)))
    }

    fn room(&self) -> usize {
        MAX_URL_BYTES.saturating_sub(self.known().map(|(url, _)| url.len() + BYTES_A_URL).sum())
    }

    pub fn admit(&mut self, entries: &[Entry]) {
        let mut known: std::collections::HashSet<_> = self.known().map(|(url, _)| url).collect();
        let new: Vec<_> = entries.iter().filter(|entry| known.insert(&entry.url)).collect();
        let mut room = self.room();
        for Entry { url, depth, rank } in new {
            let Some(left) = room.checked_sub(url.len() + BYTES_A_URL) else {
                let most = self.urls.len();
                let warning = format!(
                    "URLs were left out: the key-value store holds only the job's first {most}"
                );
                self.marks.insert(format!("{}store", mark::WARNING), warning);
                return;
            };
            self.urls.push((url.clone(), *depth, *rank, Stage::Waiting));
            room = left;
        }
    }

    pub fn seen(&mut self, url: &str, claim: Option<u64>) -> Option<u64> {
        let index = self.known().find(|(known, _)| *known == url).map(|(_, index)| index);
        if let Some(claim) = claim.filter(|_| index.is_none() && self.room() > url.len()) {
            self.aliases.insert(url.into(), claim);
        }
        index.or(claim)
    }

    pub fn lease(
        &mut self,
        terms: &Definition,
        holder: Holder<'_>,
        count: usize,
        now: u64,
    ) -> Vec<Lease> {
        let (mut again, mut anew, mut level) = (Vec::new(), Vec::new(), i64::MAX);
        for (position, (_, _, rank, stage)) in self.urls.iter().enumerate() {
            match stage {
                Stage::Done => continue,
                Stage::Waiting => anew.push((*rank, position)),
                Stage::Leased { until, .. } => again.extend((*until <= now).then_some(position)),
            }
            level = level.min(*rank);
        }
        anew.retain(|(rank, _)| !terms.by_levels || *rank == level);
        anew.sort_unstable();
        let room = terms.max_pages.unwrap_or(u64::MAX).saturating_sub(self.saved + self.leased());
        let anew = anew.into_iter().zip(0..room).map(|((_, position), _)| position);
        let take = |position: usize| {
            let (url, depth, _, stage) = &mut self.urls[position];
            let lapses = match stage {
                Stage::Leased { worker, lapses, .. } => *lapses + u32::from(worker.is_some()),
                _ => 0,
            };
            let (worker, until) = (Some(holder.worker.into()), now + millis(holder.length));
            *stage = Stage::Leased { worker, until, lapses };
            Lease { index: position as u64 + 1, url: url.clone(), depth: *depth, lapses }
        };
        again.into_iter().chain(anew).take(count).map(take).collect()
    }

    fn stage(&mut self, index: u64) -> Option<&mut Stage> {
        Some(&mut self.urls.get_mut(usize::try_from(index).ok()?.checked_sub(1)?)?.3)
    }

    /// Moves the end of the leases that are still `owner`'s. With no end, it releases them.
    pub fn extend(&mut self, owner: &str, indexes: &[u64], end: Option<u64>) {
        for index in indexes {
            if let Some(Stage::Leased { worker, until, .. }) = self.stage(*index)
                && worker.as_deref() == Some(owner)
            {
                *until = end.unwrap_or(0);
                worker.take_if(|_| end.is_none());
            }
        }
    }

    /// Says whether this is the URL's first record.
    pub fn complete(&mut self, record: &Record) -> bool {
        let Some(stage) = self.stage(record.index).filter(|it| **it != Stage::Done) else {
            return false;
        };
        *stage = Stage::Done;
        *if record.is_saved { &mut self.saved } else { &mut self.failed } += 1;
        self.updated_ms = self.updated_ms.max(record.at_ms);
        true
    }

    pub fn workers(&self, now: u64) -> Vec<(String, u64)> {
        let mut counts = BTreeMap::new();
        for (.., stage) in &self.urls {
            if let Stage::Leased { worker: Some(worker), until, .. } = stage
                && *until > now
            {
                *counts.entry(worker.clone()).or_default() += 1;
            }
        }
        counts.into_iter().collect()
    }

    pub fn hold(&mut self, holder: Holder<'_>, now: u64) -> bool {
        let is_free = self.lister.0 == holder.worker || self.lister.1 <= now;
        if is_free {
            self.lister = (holder.worker.into(), now + millis(holder.length));
        }
        is_free
    }
}
