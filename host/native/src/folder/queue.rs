//! The URLs that are waiting or leased. It is rebuilt for each run, so a lease needs no record:
//! whatever has no result is waiting.

use std::collections::BTreeSet;

use rusqlite::{Connection, OptionalExtension, Result};
use sitesheaf_engine::address;
use sitesheaf_engine::seam::{Room, Task};

const TABLE: &str = "
    CREATE TEMP TABLE queue (host TEXT, number INTEGER, url TEXT, PRIMARY KEY (host, number)) WITHOUT ROWID;
    PRAGMA temp.journal_mode = MEMORY; PRAGMA temp.cache_size = -16384;
    INSERT INTO queue
        SELECT substr(rest, 1, instr(rest, '/') - 1), number, url
        FROM (SELECT number, url, substr(url, instr(url, '//') + 2) AS rest FROM urls)
        WHERE number NOT IN (SELECT number FROM pages) AND number NOT IN (SELECT number FROM failures);
";

#[derive(Default)]
pub struct Queue {
    /// Hosts take turns, starting after this one.
    last_host: String,
    leased: BTreeSet<(String, i64)>,
}

impl Queue {
    pub fn build(db: &Connection) -> Result<Self> {
        db.execute_batch(TABLE).map(|()| Self::default())
    }

    pub fn lease(&mut self, db: &Connection, room: &Room) -> Result<Vec<Task>> {
        let mut next_host = db.prepare_cached("SELECT host FROM queue WHERE host > ? LIMIT 1")?;
        let mut first =
            db.prepare_cached("SELECT number, url FROM queue WHERE host = ? LIMIT ?")?;
        let mut remove = db.prepare_cached("DELETE FROM queue WHERE host = ? AND number <= ?")?;
        let began_after = self.last_host.clone();
        let (mut tasks, mut wrapped) = (Vec::new(), false);
        while tasks.len() < room.total() {
            let host = next_host.query_row([&self.last_host], |row| row.get(0)).optional()?;
            let Some(host): Option<String> = host.filter(|it| !wrapped || *it <= began_after)
            else {
                if std::mem::replace(&mut wrapped, true) {
                    break;
                }
                self.last_host.clear();
                continue;
            };
            let wanted = room.for_host(&host).min(room.total() - tasks.len()) as i64;
            let rows = first.query_map((&host, wanted), |row| {
                Ok(Task { index: row.get::<_, i64>(0)? as u64, url: row.get(1)? })
            })?;
            let leased: Vec<Task> = rows.collect::<Result<_>>()?;
            if let Some(last) = leased.last() {
                remove.execute((&host, last.index as i64))?;
            }
            self.leased.extend(leased.iter().map(|task| (host.clone(), task.index as i64)));
            tasks.extend(leased);
            self.last_host = host;
        }
        Ok(tasks)
    }

    pub fn release(&mut self, task: &Task) {
        self.leased.remove(&(address::host(&task.url).into(), task.index as i64));
    }

    /// The lowest number among a host's URLs that have no result yet.
    pub fn first_open(&self, db: &Connection, host: &str) -> Result<Option<i64>> {
        let leased = self.leased.range((host.to_owned(), 0)..=(host.to_owned(), i64::MAX)).next();
        let mut waiting = db.prepare_cached("SELECT min(number) FROM queue WHERE host = ?")?;
        let waiting: Option<i64> = waiting.query_row([host], |row| row.get(0))?;
        Ok(leased.map(|(_, number)| *number).into_iter().chain(waiting).min())
    }
}
