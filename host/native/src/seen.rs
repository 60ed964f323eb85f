//! A set of URLs whose memory stays flat, however many it holds.
//!
//! Recent members are hashes in memory. Older ones go to a temporary database in sorted batches,
//! since one random insert each would thrash its cache. A Bloom filter over those spares nearly
//! every lookup of a new URL.

use std::collections::HashSet;

use rusqlite::{Connection, Result};
use xxhash_rust::xxh3::xxh3_128;

/// The most that a table of 2^20 buckets takes before it grows.
const RECENT: usize = 7 << 17;
const FILTER_WORDS: usize = 1 << 22;

pub struct Seen {
    recent: HashSet<u128>,
    most_recent: usize,
    older: Option<Older>,
}

struct Older {
    filter: Vec<u64>,
    db: Connection,
}

impl Default for Seen {
    fn default() -> Self {
        Self { recent: HashSet::new(), most_recent: RECENT, older: None }
    }
}

impl Seen {
    /// Says whether the URL is new.
    pub fn insert(&mut self, url: &str) -> Result<bool> {
        let hash = xxh3_128(url.as_bytes());
        if self.holds(hash)? {
            return Ok(false);
        }
        self.recent.insert(hash);
        if self.recent.len() >= self.most_recent {
            self.spill()?;
        }
        Ok(true)
    }

    fn holds(&self, hash: u128) -> Result<bool> {
        let (word, bits) = filter_bits(hash);
        match &self.older {
            _ if self.recent.contains(&hash) => Ok(true),
            Some(Older { filter, db }) if filter[word] & bits == bits => {
                db.prepare_cached("SELECT 1 FROM seen WHERE hash = ?")?.exists([hash.to_be_bytes()])
            }
            _ => Ok(false),
        }
    }

    fn spill(&mut self) -> Result<()> {
        let older = match &mut self.older {
            Some(older) => older,
            none => {
                let db =
                    scratch_database("CREATE TABLE seen (hash BLOB PRIMARY KEY) WITHOUT ROWID")?;
                none.insert(Older { filter: vec![0; FILTER_WORDS], db })
            }
        };
        let mut hashes: Vec<_> = self.recent.drain().collect();
        hashes.sort_unstable();
        let mut insert = older.db.prepare_cached("INSERT INTO seen VALUES (?)")?;
        for hash in hashes {
            let (word, bits) = filter_bits(hash);
            older.filter[word] |= bits;
            insert.execute([hash.to_be_bytes()])?;
        }
        Ok(())
    }
}

fn filter_bits(hash: u128) -> (usize, u64) {
    let bits = (0..4).fold(0, |bits, nth| bits | 1 << (hash >> (6 * nth) & 63));
    ((hash >> 64) as usize % FILTER_WORDS, bits)
}

/// A database in a temporary file that goes when it is closed.
pub fn scratch_database(table: &str) -> Result<Connection> {
    let db = Connection::open("")?;
    db.execute_batch(&format!(
        "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16384; BEGIN; {table}"
    ))?;
    Ok(db)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_are_known_before_and_after_they_leave_memory() {
        let mut seen = Seen { most_recent: 100, ..Seen::default() };
        let mut insert_all = || (0..1050).filter(|n| seen.insert(&n.to_string()).unwrap()).count();
        assert_eq!([insert_all(), insert_all()], [1050, 0]);
    }
}
