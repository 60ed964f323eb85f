//! The steps of a job.

use std::collections::{BTreeMap, HashSet};

use async_trait::async_trait;
use sitesheaf_engine::Fatal;
use sitesheaf_engine::shared::{
    Definition, Entry, Holder, JobStore, Lease, Record, Status, millis,
};

use crate::cell::Cell;
use crate::documents::{damaged, unique_name};
use crate::head::{Filed, Head, Seen, url_key};
use crate::store::JOBS;
use crate::text::Text;
use crate::{Connect, Row, Store, in_parallel};

/// What one step may add, since its rows travel in the head.
const STEP_ROWS: usize = 250;
const STEP_URL_BYTES: usize = 100_000;
const LASTING: &str = "values";

/// The items that the next step takes, which it cuts from the front of `rest`.
fn next_batch<'a, T>(rest: &mut &'a [T], url: impl Fn(&T) -> &str) -> Option<&'a [T]> {
    let mut bytes = 0;
    let fitting = rest.iter().take(STEP_ROWS).take_while(|it| {
        bytes += url(it).len();
        bytes <= STEP_URL_BYTES
    });
    rest.split_off(..fitting.count().max(1))
}

impl<D: Connect> Store<D> {
    /// A step that touches only the head. `change` is given the time, and says whether to commit.
    async fn amend(
        &self,
        job: &str,
        change: impl Fn(&mut Head, u64) -> bool + Send,
    ) -> Result<bool, Fatal> {
        let mut step = self.step(job)?;
        while let Some(mut head) = step.head().await? {
            let now = self.documents.now().await?;
            if !change(&mut head, now) {
                break;
            }
            if step.commit(&head).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn admit_batch(&self, job: &str, entries: &[Entry]) -> Result<(), Fatal> {
        let mut step = self.step(job)?;
        let mut unseen: Vec<_> = entries.iter().map(|it| (url_key(&it.url), it)).collect();
        while let Some(mut head) = step.head().await? {
            self.settle(&mut head).await?;
            let keys = unseen.iter().map(|(key, _)| key.clone()).collect();
            let mut seen: HashSet<_> = self.present(&head, keys).await?;
            unseen.retain(|(key, _)| seen.insert(key.clone()));
            unseen.iter().try_for_each(|(_, entry)| head.admit(entry))?;
            if unseen.is_empty() || step.commit(&head).await? {
                break;
            }
        }
        Ok(())
    }

    async fn complete_batch(&self, job: &str, records: &[Record]) -> Result<(), Fatal> {
        let mut step = self.step(job)?;
        let Some(first) = step.head().await? else { return Ok(()) };
        let (mut pieces, mut files) = (Vec::new(), Vec::new());
        for Record { index, url, is_saved, body, at_ms } in records {
            if first.leases.contains_key(index) {
                let (index, url, at_ms, bytes) = (*index, url.clone(), *at_ms, body.len());
                let body = Text::cut(body, &first.body_part(index), &mut pieces);
                files.push((*is_saved, Filed { index, url, at_ms, bytes, body }));
            }
        }
        if files.is_empty() {
            return Ok(());
        }
        // Bodies are slow to write, so they go before the step that others can overtake.
        self.documents.insert(&pieces).await?;
        while let Some(mut head) = step.head().await?.filter(|it| it.part == first.part) {
            self.settle(&mut head).await?;
            files.iter().try_for_each(|(is_saved, filed)| head.file(*is_saved, filed))?;
            if head.owed.is_empty() || step.commit(&head).await? {
                return Ok(());
            }
        }
        // The job was deleted, perhaps before these arrived.
        for (_, filed) in &files {
            filed.body.discard(&self.documents).await?;
        }
        Ok(())
    }

    async fn part_of_values(&self, job: &str) -> Result<Option<String>, Fatal> {
        if job.is_empty() {
            return self.documents.check_fit_for_jobs().map(|()| Some(LASTING.into()));
        }
        Ok(self.head(job).await?.map(|head| head.part))
    }
}

#[async_trait]
impl<D: Connect> JobStore for Store<D> {
    async fn create(&self, job: &str, definition: &Definition) -> Result<Definition, Fatal> {
        let mut step = self.step(job)?;
        loop {
            match step.cell.read::<Head>().await? {
                Some(head) if head.is_deleted => self.sweep(&step, &head).await?,
                Some(_) => {
                    if let Some(earlier) = self.definition(job).await? {
                        return Ok(earlier);
                    }
                }
                None => {
                    let (part, now) = (unique_name(), self.documents.now().await?);
                    let spec = Text::store(&self.documents, &definition.spec, &part).await?;
                    let head = Head::new(job, definition, part, spec, now);
                    if step.commit(&head).await? {
                        return Ok(definition.clone());
                    }
                    if self.head(job).await?.is_none_or(|winner| winner.part != head.part) {
                        head.spec.discard(&self.documents).await?;
                    }
                }
            }
        }
    }

    async fn definition(&self, job: &str) -> Result<Option<Definition>, Fatal> {
        let Some(head) = self.head(job).await? else { return Ok(None) };
        let Some(spec) = head.spec.load(&self.documents).await? else {
            return self.expect_deleted(&head).await.map(|()| None);
        };
        Ok(Some(Definition { spec, max_pages: head.status.max_pages, by_levels: head.by_levels }))
    }

    async fn status(&self, job: &str) -> Result<Option<Status>, Fatal> {
        Ok(self.head(job).await?.map(Head::into_status))
    }

    async fn jobs(&self) -> Result<Vec<Status>, Fatal> {
        self.documents.check_fit_for_jobs()?;
        let rows = self.documents.scan(JOBS, ["", "z"], i32::MAX as usize).await?;
        let heads = rows.iter().map(Row::read).collect::<Result<Vec<Head>, _>>()?;
        Ok(heads.into_iter().filter(|it| !it.is_deleted).map(Head::into_status).collect())
    }

    async fn mark(&self, job: &str, name: &str, value: Option<&str>) -> Result<(), Fatal> {
        let change = |head: &mut Head, now| {
            match value {
                Some(value) => head.status.marks.insert(name.into(), value.into()),
                None => head.status.marks.remove(name),
            };
            head.status.updated_ms = now;
            true
        };
        self.amend(job, change).await.map(drop)
    }

    async fn delete(&self, job: &str) -> Result<(), Fatal> {
        let condemn = |head: &mut Head, _| {
            head.is_deleted = true;
            true
        };
        self.amend(job, condemn).await?;
        let mut step = self.step(job)?;
        match step.cell.read::<Head>().await? {
            Some(head) if head.is_deleted => self.sweep(&step, &head).await,
            _ => Ok(()),
        }
    }

    async fn admit(&self, job: &str, mut entries: &[Entry]) -> Result<(), Fatal> {
        while let Some(batch) = next_batch(&mut entries, |it| &it.url) {
            self.admit_batch(job, batch).await?;
        }
        Ok(())
    }

    async fn seen(&self, job: &str, url: &str, claim: Option<u64>) -> Result<Option<u64>, Fatal> {
        let mut step = self.step(job)?;
        while let Some(mut head) = step.head().await? {
            self.settle(&mut head).await?;
            if let Some(row) = self.documents.fetch(&head.part, &[url_key(url)]).await?.pop() {
                return Ok(Some(row.read::<Seen>()?.index));
            }
            let Some(index) = claim else { break };
            head.alias(url, index)?;
            if step.commit(&head).await? {
                return Ok(claim);
            }
        }
        Ok(None)
    }

    async fn lease(
        &self,
        job: &str,
        holder: Holder<'_>,
        count: usize,
    ) -> Result<Vec<Lease>, Fatal> {
        let mut step = self.step(job)?;
        while let Some(mut head) = step.head().await? {
            let now = self.documents.now().await?;
            let mut leases = head.lease_again(holder, now, count);
            while let Some((rank, line, count)) = head.next_line(count - leases.len()) {
                self.settle(&mut head).await?;
                let front = self.line(&head, rank, line.after, count).await?;
                if front.len() < count {
                    return self.expect_deleted(&head).await.map(|()| Vec::new());
                }
                // Settling can be slow on a throttled store, and must not use the lease up.
                let now = self.documents.now().await?;
                leases.extend(head.lease_anew(rank, front, holder, now));
            }
            if leases.is_empty() || step.commit(&head).await? {
                return Ok(leases);
            }
        }
        Ok(Vec::new())
    }

    async fn renew(&self, job: &str, holder: Holder<'_>, indexes: &[u64]) -> Result<(), Fatal> {
        let extend = |head: &mut Head, now| {
            head.reschedule(holder.worker, indexes, Some(now + millis(holder.length)))
        };
        self.amend(job, extend).await.map(drop)
    }

    async fn release(&self, job: &str, worker: &str, indexes: &[u64]) -> Result<(), Fatal> {
        self.amend(job, |head, _| head.reschedule(worker, indexes, None)).await.map(drop)
    }

    async fn complete(&self, job: &str, mut records: &[Record]) -> Result<(), Fatal> {
        while let Some(batch) = next_batch(&mut records, |it| &it.url) {
            self.complete_batch(job, batch).await?;
        }
        Ok(())
    }

    async fn records(
        &self,
        job: &str,
        is_saved: bool,
        skip: u64,
        count: usize,
        bytes: usize,
    ) -> Result<Vec<Record>, Fatal> {
        let Some(mut head) = self.head(job).await? else { return Ok(Vec::new()) };
        let count = head.count(is_saved).saturating_sub(skip).min(count as u64) as usize;
        if count == 0 {
            return Ok(Vec::new());
        }
        self.settle(&mut head).await?;
        let rows = self.filed(&head, is_saved, skip, count).await?;
        let is_whole = rows.len() == count;
        let (mut loads, mut taken) = (Vec::new(), 0);
        for (nth, row) in rows.into_iter().enumerate() {
            if taken >= bytes {
                break;
            }
            let Filed { index, url, at_ms, bytes, body } = row;
            taken += bytes;
            loads.push(async move {
                let body = body.load(&self.documents).await?;
                Ok(body.map(|body| (nth, Record { index, url, is_saved, body, at_ms })))
            });
        }
        let loaded: Option<BTreeMap<_, _>> = in_parallel(loads).await?.into_iter().collect();
        match loaded.filter(|_| is_whole) {
            Some(records) => Ok(records.into_values().collect()),
            None => self.expect_deleted(&head).await.map(|()| Vec::new()),
        }
    }

    async fn unfinished(
        &self,
        job: &str,
        after: u64,
        count: usize,
    ) -> Result<Vec<(u64, String)>, Fatal> {
        let head = self.head(job).await?.filter(|_| count > 0);
        let Some(mut head) = head else { return Ok(Vec::new()) };
        self.settle(&mut head).await?;
        let mut urls: BTreeMap<_, _> =
            head.leases.iter().map(|(index, held)| (*index, held.url.clone())).collect();
        for (rank, line) in &head.lines {
            let most = line.waiting.min(count as u64) as usize;
            let front = self.line(&head, *rank, line.after.max(after), most).await?;
            urls.extend(front.into_iter().map(|it| (it.index, it.url)));
        }
        Ok(urls.into_iter().filter(|(index, _)| *index > after).take(count).collect())
    }

    async fn retry(&self, job: &str) -> Result<(), Fatal> {
        let (mut step, mut end) = (self.step(job)?, None);
        while let Some(mut head) = step.head().await? {
            // What fails meanwhile stays failed.
            let end = *end.get_or_insert(head.retried + head.status.failed);
            let count = end.saturating_sub(head.retried).min(head.status.failed) as usize;
            if count == 0 {
                break;
            }
            self.raise_format().await?;
            self.settle(&mut head).await?;
            let failures = self.filed(&head, false, 0, count.min(STEP_ROWS)).await?;
            let Some(batch) = next_batch(&mut &failures[..], |it| &it.url) else {
                return self.expect_deleted(&head).await;
            };
            head.retry(batch)?;
            step.commit(&head).await?;
        }
        Ok(())
    }

    async fn workers(&self, job: &str) -> Result<Vec<(String, u64)>, Fatal> {
        let Some(head) = self.head(job).await? else { return Ok(Vec::new()) };
        let (now, mut workers) = (self.documents.now().await?, BTreeMap::new());
        for worker in
            head.leases.into_values().filter_map(|it| it.worker.filter(|_| it.until > now))
        {
            *workers.entry(worker).or_default() += 1;
        }
        Ok(workers.into_iter().collect())
    }

    async fn hold(&self, job: &str, holder: Holder<'_>) -> Result<bool, Fatal> {
        let take = |head: &mut Head, now| {
            let earlier = head.lister.replace((holder.worker.into(), now + millis(holder.length)));
            earlier.is_none_or(|(worker, until)| worker == holder.worker || until <= now)
        };
        self.amend(job, take).await
    }

    async fn get(&self, job: &str, key: &str) -> Result<Option<String>, Fatal> {
        let Some(part) = self.part_of_values(job).await? else { return Ok(None) };
        let (mut cell, mut missing) = (Cell::new(&self.documents, &part, key), None);
        // A `put` discards the pieces of the value that it replaces, so a reader may have to follow.
        while let Some(text) = cell.read::<Text>().await? {
            if let Some(value) = text.load(&self.documents).await? {
                return Ok(Some(value));
            }
            if missing.replace(text.clone()) == Some(text) {
                return Err(damaged("a value lacks some of its documents"));
            }
        }
        Ok(None)
    }

    async fn put(&self, job: &str, key: &str, value: Option<&str>) -> Result<(), Fatal> {
        let Some(part) = self.part_of_values(job).await? else { return Ok(()) };
        let new = match value {
            Some(value) => Some(Text::store(&self.documents, value, &part).await?),
            None => None,
        };
        let mut cell = Cell::new(&self.documents, &part, key);
        loop {
            let old = cell.read::<Text>().await?;
            let is_done = match &new {
                _ if old == new => return Ok(()),
                Some(text) => cell.write(text).await?,
                None => cell.remove().await?,
            };
            match old {
                Some(old) if is_done => return old.discard(&self.documents).await,
                None if is_done => return Ok(()),
                _ => {}
            }
        }
    }

    fn max_body_bytes(&self) -> usize {
        D::MAX_BODY_BYTES
    }
}
