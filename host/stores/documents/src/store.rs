//! An open store, and the moves that a job's steps are made of.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use async_trait::async_trait;
use sitesheaf_engine::Fatal;
use sitesheaf_engine::shared::{PageSink, SinkPage, later_format};

use crate::cell::Cell;
use crate::head::{Filed, Head, Seen, in_line};
use crate::{Connect, Row};

/// A change to any row or to the head needs a new format. The second only adds retried failures, so a store
/// stays in the first until it has some.
const FORMATS: RangeInclusive<u64> = 1..=2;
pub const JOBS: &str = "jobs";

/// A job store, a pacer and a sink.
#[derive(Clone)]
pub struct Store<D> {
    pub(crate) documents: D,
}

impl<D: Connect> Store<D> {
    /// Makes what is missing in the database. No error holds a secret of the URL's.
    pub async fn connect(url: &str) -> Result<Self, Fatal> {
        Self::open(D::connect(url).await?).await
    }

    pub(crate) async fn open(documents: D) -> Result<Self, Fatal> {
        let store = Self { documents };
        store.require_format(*FORMATS.start()).await.map(|()| store)
    }

    pub(crate) async fn raise_format(&self) -> Result<(), Fatal> {
        self.require_format(*FORMATS.end()).await
    }

    async fn require_format(&self, least: u64) -> Result<(), Fatal> {
        let mut cell = Cell::new(&self.documents, "store", "format");
        loop {
            match cell.read::<u64>().await? {
                Some(later) if !FORMATS.contains(&later) => {
                    return Err(later_format(later, *FORMATS.end()));
                }
                Some(found) if found >= least => return Ok(()),
                _ if cell.write(&least).await? => return Ok(()),
                _ => {}
            }
        }
    }

    pub(crate) fn step(&self, job: &str) -> Result<Step<'_>, Fatal> {
        self.documents.check_fit_for_jobs()?;
        Ok(Step { cell: Cell::new(&self.documents, JOBS, job) })
    }

    pub(crate) async fn head(&self, job: &str) -> Result<Option<Head>, Fatal> {
        self.step(job)?.head().await
    }

    /// Writes out what the head owes. This comes before any reading of rows, or owing of more.
    pub(crate) async fn settle(&self, head: &mut Head) -> Result<(), Fatal> {
        let mut owed = std::mem::take(&mut head.owed);
        let written = self.present(head, owed.iter().map(|it| it.key.clone()).collect()).await?;
        owed.retain(|row| !written.contains(&row.key));
        self.documents.insert(&owed).await
    }

    /// Those of the keys that have rows.
    pub(crate) async fn present(
        &self,
        head: &Head,
        keys: Vec<String>,
    ) -> Result<HashSet<String>, Fatal> {
        Ok(self.documents.fetch(&head.part, &keys).await?.into_iter().map(|it| it.key).collect())
    }

    /// The URLs of a rank, after an index.
    pub(crate) async fn line(
        &self,
        head: &Head,
        rank: i64,
        after: u64,
        count: usize,
    ) -> Result<Vec<Seen>, Fatal> {
        let (from, to) = (in_line(rank, after), in_line(rank, head.status.admitted + 1));
        self.documents.scan(&head.part, [&from, &to], count).await?.iter().map(Row::read).collect()
    }

    /// The saved pages or the failures, after the first `skip`.
    pub(crate) async fn filed(
        &self,
        head: &Head,
        is_saved: bool,
        skip: u64,
        count: usize,
    ) -> Result<Vec<Filed>, Fatal> {
        let [from, to] = [skip, head.count(is_saved) + 1].map(|it| head.in_records(is_saved, it));
        self.documents.scan(&head.part, [&from, &to], count).await?.iter().map(Row::read).collect()
    }

    /// Explains rows that a head counts and the database lacks. A deletion is the only good reason.
    pub(crate) async fn expect_deleted(&self, head: &Head) -> Result<(), Fatal> {
        let job = &head.status.name;
        match self.head(job).await? {
            Some(now) if now.part == head.part => {
                Err(crate::documents::damaged(format!("documents of job {job} are missing")))
            }
            _ => Ok(()),
        }
    }

    /// Ends a deletion. The head goes last, so that anyone can end one that was cut short.
    pub(crate) async fn sweep(&self, step: &Step<'_>, head: &Head) -> Result<(), Fatal> {
        for part in head.parts() {
            self.documents.clear(&part).await?;
        }
        step.cell.remove().await.map(drop)
    }
}

/// One change to a job: read the head, change it, and start again if the commit is refused.
pub struct Step<'a> {
    pub cell: Cell<'a>,
}

impl Step<'_> {
    pub async fn head(&mut self) -> Result<Option<Head>, Fatal> {
        Ok(self.cell.read::<Head>().await?.filter(|head| !head.is_deleted))
    }

    pub async fn commit(&mut self, head: &Head) -> Result<bool, Fatal> {
        self.cell.write(head).await
    }
}

#[async_trait]
impl<D: PageSink> PageSink for Store<D> {
    async fn put(&self, job: &str, pages: &[SinkPage]) -> Result<(), Fatal> {
        // A database writes several at once, so of two states of a page it gets only the later.
        let mut urls = HashSet::new();
        let latest: Vec<_> = pages.iter().rev().filter(|it| urls.insert(&it.url)).collect();
        if latest.len() == pages.len() {
            return self.documents.put(job, pages).await;
        }
        self.documents.put(job, &latest.into_iter().cloned().collect::<Vec<_>>()).await
    }

    async fn get(&self, job: &str, urls: &[String]) -> Result<Vec<SinkPage>, Fatal> {
        self.documents.get(job, urls).await
    }

    async fn remove(&self, job: &str, urls: &[String]) -> Result<(), Fatal> {
        self.documents.remove(job, urls).await
    }

    fn max_page_bytes(&self) -> usize {
        self.documents.max_page_bytes()
    }
}
