//! What one round of a tracked job hands on to the next: the pages that it could not check, and its templates.
//!
//! The store has only two rounds, so a page that fails in one would otherwise be forgotten by the one after.

use std::collections::{BTreeSet, HashMap};
use std::pin::pin;

use futures::{Stream, StreamExt, TryStreamExt, stream};
use sitesheaf_engine::shared::Record;
use sitesheaf_engine::{Failure, Fatal, Selection, address};

use super::curator::{CURATED, Templates};
use super::earlier::hash;
use super::{SharedJob, damaged, packed};

/// The value that says that a round has all its kept pages. Each of them is a value too.
const KEPT: &str = "kept";

/// What became of a page that the round before had.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Saved,
    /// The round neither got it nor showed that it is gone.
    Kept,
    Gone,
}

/// What a finished round found, by the hashes of URLs.
pub struct Findings {
    /// The hash of each saved page's title, and how many pages have each.
    titles: HashMap<u64, u64>,
    uses: HashMap<u64, u32>,
    failures: HashMap<u64, Miss>,
    /// The URLs whose absence means that they are gone, unless the round saw too little to tell.
    covered: Option<Selection>,
}

enum Miss {
    NotFound,
    LeadsTo(u64),
    Other,
}

impl Findings {
    pub async fn of(round: &SharedJob) -> Result<Self, Fatal> {
        let (job, status) = (round.spec().await?.job, round.stored_status().await?);
        let covered = (!round.is_partial(&job, &status).await?).then_some(job.selection);
        let (titles, uses, failures) = Default::default();
        let mut findings = Self { titles, uses, failures, covered };
        let mut all = pin!(round.records(false, 0).chain(round.records(true, 0)));
        while let Some(records) = all.try_next().await? {
            records.iter().try_for_each(|record| findings.add(record))?;
        }
        Ok(findings)
    }

    fn add(&mut self, record: &Record) -> Result<(), Fatal> {
        let miss = if record.is_saved {
            let (saved, sunk) = packed::unpack(record)?;
            let (url, title) = (hash(sunk.url(record, &saved)), hash(&saved.page.title));
            self.titles.insert(url, title);
            *self.uses.entry(title).or_default() += 1;
            sunk.is_moved.then_some(Miss::LeadsTo(url))
        } else {
            Some(match Failure::from_text(record.body.clone()) {
                Failure::Status(404 | 410) => Miss::NotFound,
                Failure::Duplicate(of) => Miss::LeadsTo(hash(&of)),
                _ => Miss::Other,
            })
        };
        self.failures.extend(miss.map(|miss| (hash(&record.url), miss)));
        Ok(())
    }

    /// Also gives the URL that the sinks have the page under.
    pub fn fate(&self, earlier: &Record) -> Result<(Fate, String), Fatal> {
        let (saved, sunk) = packed::unpack(earlier)?;
        let (url, title) = (sunk.url(earlier, &saved), hash(&saved.page.title));
        let is_gone = match self.failures.get(&hash(url)) {
            _ if self.titles.contains_key(&hash(url)) => return Ok((Fate::Saved, url.into())),
            Some(Miss::NotFound) => true,
            Some(Miss::LeadsTo(to)) if *to == hash(saved.url.as_str()) => {
                self.titles.contains_key(to)
            }
            // A title that other pages have too proves no move: a sign-in may have it.
            Some(Miss::LeadsTo(to)) => {
                self.titles.get(to) == Some(&title) && self.uses[&title] == 1
            }
            Some(Miss::Other) => false,
            None => self.covered.as_ref().is_some_and(|it| it.includes(url)),
        };
        Ok((if is_gone { Fate::Gone } else { Fate::Kept }, url.into()))
    }
}

impl SharedJob {
    /// The pages that a finished round kept from earlier ones, and then those that it saved.
    pub(super) fn pages(&self) -> impl Stream<Item = Result<Vec<Record>, Fatal>> + Send {
        let kept = stream::try_unfold(0, move |place: u64| async move {
            let value = self.store.jobs.get(&self.key(), &format!("{KEPT} {place}")).await?;
            Ok(value.as_deref().and_then(|it| it.split_once('\n')).map(|(url, body)| {
                let (url, body) = (url.into(), body.into());
                (vec![Record { index: 0, url, is_saved: true, body, at_ms: 0 }], place + 1)
            }))
        });
        kept.chain(self.records(true, 0))
    }

    /// How many pages it kept from earlier rounds, once it has taken them over.
    pub(super) async fn kept_count(&self) -> Result<Option<u64>, Fatal> {
        Ok(self.store.jobs.get(&self.key(), KEPT).await?.and_then(|it| it.parse().ok()))
    }

    /// Takes over what this finished round still needs of the one before, and deletes that.
    pub(super) async fn absorb_earlier(&self) -> Result<(), Fatal> {
        let (Some(earlier), store, key) = (self.earlier(), &self.store.jobs, self.key()) else {
            return Ok(());
        };
        if self.kept_count().await?.is_none() {
            let (findings, mut count) = (Findings::of(self).await?, 0);
            let mut pages = pin!(earlier.pages());
            while let Some(records) = pages.try_next().await? {
                for record in records {
                    if findings.fate(&record)?.0 == Fate::Kept {
                        let value = format!("{}\n{}", record.url, record.body);
                        store.put(&key, &format!("{KEPT} {count}"), Some(&value)).await?;
                        count += 1;
                    }
                }
            }
            store.put(&key, KEPT, Some(&count.to_string())).await?;
        }
        earlier.delete_round().await
    }

    /// A host that had too few pages for a template gets none later, or its pages would all change.
    pub(super) async fn inherit_templates(&self) -> Result<(), Fatal> {
        let Some(earlier) = self.earlier() else { return Ok(()) };
        if !earlier.stored_status().await?.marks.contains_key(CURATED) {
            return Ok(());
        }
        let (mut hosts, mut pages) = (BTreeSet::new(), pin!(earlier.pages()));
        while let Some(records) = pages.try_next().await? {
            for record in records {
                hosts.insert(address::host(&record.url.parse().map_err(damaged)?).to_owned());
            }
        }
        let (old, new) = (Templates::new(&earlier), Templates::new(self));
        for host in hosts {
            new.freeze(&host, &old.frozen(&host).await?.unwrap_or_default()).await?;
        }
        Ok(())
    }
}
