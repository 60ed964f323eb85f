//! The distinct URLs that sources list, in flat memory.

use std::collections::HashSet;
use std::ops::ControlFlow;

use futures::Stream;
use rusqlite::Connection;
use sitesheaf_engine::sources::Collector;
use sitesheaf_engine::{Fatal, Selection};
use xxhash_rust::xxh3::xxh3_64;

use crate::folder::Sql;
use crate::seen::{Seen, scratch_database};

/// Takes each distinct URL as it is first listed.
pub type OnUrl<'a> = &'a mut (dyn FnMut(&str) -> ControlFlow<()> + Send);

pub struct Listing<'a> {
    selection: &'a Selection,
    seen: Seen,
    db: Connection,
    /// When set, URLs go here and are not kept.
    on_url: Option<OnUrl<'a>>,
    /// The hashes of the URLs that only feeds have listed.
    only_recent: HashSet<u64>,
    /// URLs before filtering, repeats included.
    pub offered: u64,
    pub distinct: u64,
}

impl<'a> Listing<'a> {
    pub fn new(selection: &'a Selection, on_url: Option<OnUrl<'a>>) -> Result<Self, Fatal> {
        let db = scratch_database("CREATE TABLE listed (url TEXT, rank INTEGER)").sql()?;
        let (seen, only_recent) = Default::default();
        Ok(Self { selection, seen, db, on_url, only_recent, offered: 0, distinct: 0 })
    }

    /// Whether a feed lists pages that nothing else does, so that its older ones are listed nowhere.
    pub fn leans_on_a_feed(&self) -> bool {
        !self.only_recent.is_empty()
    }

    /// The selected URLs, in the job's order, some thousands at a time.
    pub fn into_selected(self) -> impl Stream<Item = Result<Vec<String>, Fatal>> + Send + use<> {
        let (sender, mut receiver) = tokio::sync::mpsc::channel(2);
        let (db, limit) = (self.db, self.selection.limit);
        tokio::task::spawn_blocking(move || {
            let mut urls = Vec::new();
            let read = select(&db, limit, |url| {
                urls.push(url.to_owned());
                let sent = if urls.len() < 4_000 {
                    Ok(())
                } else {
                    sender.blocking_send(Ok(std::mem::take(&mut urls)))
                };
                sent.map_err(|_| rusqlite::Error::QueryReturnedNoRows)
            });
            sender.blocking_send(read.sql().map(|()| urls))
        });
        futures::stream::poll_fn(move |context| receiver.poll_recv(context))
    }

    /// Gives the selected URLs, in the job's order.
    pub fn select(&self, each: impl FnMut(&str) -> rusqlite::Result<()>) -> rusqlite::Result<()> {
        select(&self.db, self.selection.limit, each)
    }
}

fn select(
    db: &Connection,
    limit: Option<u64>,
    mut each: impl FnMut(&str) -> rusqlite::Result<()>,
) -> rusqlite::Result<()> {
    let limit = limit.map_or(-1, |limit| i64::try_from(limit).unwrap_or(-1));
    let mut query = db.prepare("SELECT url FROM listed ORDER BY rank, url LIMIT ?")?;
    let mut rows = query.query([limit])?;
    while let Some(row) = rows.next()? {
        each(row.get_ref(0)?.as_str()?)?;
    }
    Ok(())
}

impl Collector for Listing<'_> {
    fn collect(&mut self, urls: Vec<String>) -> Result<ControlFlow<()>, Fatal> {
        self.add(&urls, false)
    }

    fn collect_window(&mut self, urls: Vec<String>) -> Result<ControlFlow<()>, Fatal> {
        self.add(&urls, true)
    }
}

impl Listing<'_> {
    fn add(&mut self, urls: &[String], is_window: bool) -> Result<ControlFlow<()>, Fatal> {
        self.offered += urls.len() as u64;
        let mut insert = self.db.prepare_cached("INSERT INTO listed VALUES (?, ?)").sql()?;
        for url in urls {
            let is_new = self.seen.insert(url).sql()?;
            if is_window {
                self.only_recent.extend(is_new.then(|| xxh3_64(url.as_bytes())));
            } else if !is_new {
                self.only_recent.remove(&xxh3_64(url.as_bytes()));
            }
            if !is_new || !self.selection.includes(url) {
                continue;
            }
            let rank = self.selection.rank(url, self.distinct) as i64;
            self.distinct += 1;
            let declined = match &mut self.on_url {
                Some(on_url) => on_url(url).is_break(),
                None => insert.execute((url, rank)).sql().map(|_| false)?,
            };
            if declined || !self.selection.shuffle && Some(self.distinct) == self.selection.limit {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}
