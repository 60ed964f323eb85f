//! The distinct URLs that sources list, in flat memory.

use std::ops::ControlFlow;

use rusqlite::Connection;
use sitesheaf_engine::sources::Collector;
use sitesheaf_engine::{Fatal, Selection};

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
    /// URLs before filtering, repeats included.
    pub offered: u64,
    pub distinct: u64,
}

impl<'a> Listing<'a> {
    pub fn new(selection: &'a Selection, on_url: Option<OnUrl<'a>>) -> Result<Self, Fatal> {
        let db = scratch_database("CREATE TABLE listed (url TEXT, rank INTEGER)").sql()?;
        Ok(Self { selection, seen: Seen::default(), db, on_url, offered: 0, distinct: 0 })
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
        self.offered += urls.len() as u64;
        let mut insert = self.db.prepare_cached("INSERT INTO listed VALUES (?, ?)").sql()?;
        for url in urls.iter().filter(|url| self.selection.includes(url)) {
            if !self.seen.insert(url).sql()? {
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
