//! The distinct URLs that sources list, in a temporary database so that memory stays flat.

use std::ops::ControlFlow;

use rusqlite::Connection;
use sitesheaf_engine::sources::Collector;
use sitesheaf_engine::{Fatal, Selection};

use crate::folder::Sql;

/// Takes each distinct URL as it is first listed.
pub type OnUrl<'a> = &'a mut (dyn FnMut(&str) -> ControlFlow<()> + Send);

pub struct Listing<'a> {
    db: Connection,
    selection: &'a Selection,
    on_url: Option<OnUrl<'a>>,
    /// URLs seen before filtering, repeats included.
    pub seen: u64,
    pub distinct: u64,
}

impl<'a> Listing<'a> {
    pub fn new(selection: &'a Selection, on_url: Option<OnUrl<'a>>) -> Result<Self, Fatal> {
        let db = Connection::open("").sql()?;
        db.execute_batch(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -65536; BEGIN;
             CREATE TABLE listed (url TEXT PRIMARY KEY, rank INTEGER NOT NULL) WITHOUT ROWID;",
        )
        .sql()?;
        Ok(Self { db, selection, on_url, seen: 0, distinct: 0 })
    }

    /// Gives the selected URLs, in the job's order.
    pub fn select(
        &self,
        mut each: impl FnMut(&str) -> rusqlite::Result<()>,
    ) -> rusqlite::Result<()> {
        let limit = self.selection.limit.map_or(-1, |limit| i64::try_from(limit).unwrap_or(-1));
        let mut query = self.db.prepare("SELECT url FROM listed ORDER BY rank, url LIMIT ?")?;
        let mut rows = query.query([limit])?;
        while let Some(row) = rows.next()? {
            each(row.get_ref(0)?.as_str()?)?;
        }
        Ok(())
    }
}

impl Collector for Listing<'_> {
    fn collect(&mut self, urls: Vec<String>) -> Result<ControlFlow<()>, Fatal> {
        self.seen += urls.len() as u64;
        let mut insert =
            self.db.prepare_cached("INSERT OR IGNORE INTO listed VALUES (?, ?)").sql()?;
        for url in urls.iter().filter(|url| self.selection.includes(url)) {
            let rank = self.selection.rank(url, self.distinct) as i64;
            if insert.execute((url, rank)).sql()? == 0 {
                continue;
            }
            self.distinct += 1;
            let declined = self.on_url.as_mut().is_some_and(|on_url| on_url(url).is_break());
            if declined || !self.selection.shuffle && Some(self.distinct) == self.selection.limit {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}
