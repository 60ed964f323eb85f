//! What a crawl has found: each URL once, at the depth of its shortest path.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::time::UNIX_EPOCH;

use rusqlite::{Connection, OptionalExtension, Result, Row};
use sitesheaf_engine::crawl::{Crawl, Judge, Scope, Trap, Traps};
use sitesheaf_engine::page::Link;
use sitesheaf_engine::{Failure, Outcome, address};
use url::Url;
use xxhash_rust::xxh3::xxh3_128;

use super::queue::Queue;

/// Most links have been seen before, and this many are known without parsing or a query. It is the
/// most that a table of 2^21 buckets takes before it grows.
const REMEMBERED_LINKS: usize = 7 << 18;
/// How far [`Graph::walk`] goes. Without a depth limit, links are kept only for it.
const WALKED_PAGES: usize = 5_000;

pub struct Graph {
    pub crawl: Crawl,
    pub scope: Scope,
    /// Whether the site links to itself both with and without `www.`.
    two_names: bool,
    traps: Traps,
    /// By the hash of a link as written. `None` is a link that is never followed.
    remembered: HashMap<[u64; 2], Option<Standing>>,
    noted: BTreeSet<(Trap, String)>,
    /// Traps that nobody has been told of.
    pub warnings: Vec<String>,
    expanded: usize,
}

#[derive(Clone, Copy, PartialEq)]
struct Standing {
    id: i64,
    depth: u32,
    score: u32,
}

pub struct Node {
    standing: Standing,
    pub url: Url,
    /// Whether it has its place in `urls.txt`.
    pub taken: bool,
}

impl Graph {
    pub fn open(
        db: &Connection,
        queue: &mut Queue,
        crawl: Crawl,
        mut scope: Scope,
    ) -> Result<Self> {
        let mut query = db.prepare("SELECT * FROM found WHERE depth = 0 OR NOT taken")?;
        for node in query.query_map([], read)? {
            let node = node?;
            if node.standing.depth == 0 {
                scope.widen(&node.url);
            }
            enqueue(db, queue, &crawl, &node)?;
        }
        let expanded =
            db.query_row("SELECT count(*) FROM links", [], |row| row.get::<_, i64>(0))? as usize;
        let (remembered, noted, warnings) = Default::default();
        Ok(Self {
            crawl,
            scope,
            two_names: false,
            traps: Traps::new(UNIX_EPOCH.elapsed().unwrap_or_default()),
            remembered,
            noted,
            warnings,
            expanded,
        })
    }

    pub fn seed(db: &Connection, url: &str) -> Result<()> {
        Self::add(db, url, 0)
    }

    pub fn add(db: &Connection, url: &str, depth: u32) -> Result<()> {
        db.prepare_cached("INSERT OR IGNORE INTO found (url, depth, score) VALUES (?, ?, 0)")?
            .execute((url, depth))
            .map(drop)
    }

    /// Starts afresh from the seeds, with every URL of the round taken.
    pub fn replace(db: &Connection, seeds: &[Url], depth: u32) -> Result<()> {
        let change = db.unchecked_transaction()?;
        db.execute_batch("DELETE FROM links; DELETE FROM found")?;
        seeds.iter().try_for_each(|seed| Self::seed(db, seed.as_str()))?;
        let take = "INSERT INTO found (url, depth, score, taken) SELECT url, ?, 0, 1 FROM urls WHERE wanted
            ON CONFLICT DO UPDATE SET taken = 1";
        if !seeds.is_empty() {
            db.execute(take, [depth])?;
        }
        change.commit()
    }

    pub fn find(db: &Connection, url: &Url) -> Result<Option<Node>> {
        db.prepare_cached("SELECT * FROM found WHERE url = ?")?.query_row([url], read).optional()
    }

    pub fn take(db: &Connection, id: i64) -> Result<()> {
        db.prepare_cached("UPDATE found SET taken = 1 WHERE id = ?")?.execute([id]).map(drop)
    }

    /// A seed may redirect anywhere.
    pub fn may_redirect(&self, db: &Connection, from: &Url, to: &Url) -> Result<bool> {
        Ok(from == to || self.scope.holds(to) || depth_of(db, from)? == 0)
    }

    /// Takes `to`, which is new or waiting, as the page that `from` redirected to.
    pub fn adopt(
        &mut self,
        db: &Connection,
        queue: &mut Queue,
        from: &Url,
        to: &Url,
    ) -> Result<()> {
        let depth = depth_of(db, from)?;
        let Standing { id, depth: old_depth, score } = match Self::find(db, to)? {
            Some(node) => node.standing,
            None => insert(db, to, depth, 0)?,
        };
        queue.remove(db, self.crawl.rank(old_depth, score), id, to)?;
        Self::take(db, id)?;
        if depth == 0 {
            self.scope.widen(to);
            self.remembered.clear();
        }
        self.improve(db, queue, Standing { id, depth, score })
    }

    /// Admits a page's links, or the original of a duplicate, which is no step deeper.
    pub fn expand(&mut self, db: &Connection, queue: &mut Queue, outcome: &Outcome) -> Result<()> {
        let Outcome { task, result, links } = outcome;
        // A duplicate lends its depth to the original, which brings the links.
        let links = if matches!(result, Err(Failure::Duplicate(_))) { &[][..] } else { links };
        let Some(Node { standing: page, .. }) = Self::find(db, &task.url)? else { return Ok(()) };
        let mut targets = Vec::new();
        if let Err(Failure::Duplicate(of)) = result
            && let Some(original) = of.parse().map_or(Ok(None), |of| Self::find(db, &of))?
        {
            self.improve(db, queue, Standing { depth: page.depth, ..original.standing })?;
            targets.push(-original.standing.id);
        }
        self.scope.learn(links);
        let judge = self.traps.observe(outcome);
        for link in links {
            targets.extend(self.discover(db, queue, (&task.url, &judge), link, page.depth + 1)?);
        }
        self.expanded += 1;
        if self.crawl.max_depth.is_some() || self.expanded <= 2 * WALKED_PAGES {
            let targets: Vec<u8> = targets.into_iter().flat_map(i64::to_le_bytes).collect();
            db.prepare_cached("REPLACE INTO links VALUES (?, ?)")?.execute((page.id, targets))?;
        }
        Ok(())
    }

    fn discover(
        &mut self,
        db: &Connection,
        queue: &mut Queue,
        (from, judge): (&Url, &Judge),
        link: &Link,
        depth: u32,
    ) -> Result<Option<i64>> {
        let (hash, score) = (xxh3_128(link.url.as_bytes()), self.crawl.score(link));
        let key = [hash as u64, (hash >> 64) as u64];
        let known = match self.remembered.get(&key).copied() {
            Some(None) => return Ok(None),
            Some(known) => known,
            None => match self.followed(db, link)? {
                None => None,
                Some(url) => match self.find_by_either_name(db, from, &url)? {
                    Some(node) => Some(node.standing),
                    None => {
                        // Not remembered, since another page may lead here in a harmless way.
                        if let Some(trap) =
                            judge.check(&url).filter(|_| !self.crawl.bounds.follow_traps)
                        {
                            return self.note(db, trap, &url, url.as_str()).map(|()| None);
                        }
                        let node =
                            Node { standing: insert(db, &url, depth, score)?, url, taken: false };
                        enqueue(db, queue, &self.crawl, &node)?;
                        Some(node.standing)
                    }
                },
            },
        };
        let best = known.map(|known| Standing {
            depth: known.depth.min(depth),
            score: known.score.max(score),
            ..known
        });
        if let Some(best) = best.filter(|_| best != known) {
            self.improve(db, queue, best)?;
        }
        if self.remembered.len() >= REMEMBERED_LINKS {
            self.remembered.clear();
        }
        self.remembered.insert(key, best);
        Ok(best.map(|it| it.id))
    }

    fn find_by_either_name(
        &mut self,
        db: &Connection,
        from: &Url,
        url: &Url,
    ) -> Result<Option<Node>> {
        let (host, linking) = (address::host(url), address::host(from));
        self.two_names |= host.strip_prefix("www.") == Some(linking)
            || linking.strip_prefix("www.") == Some(host);
        let found = Self::find(db, url)?;
        if found.is_some() || !self.two_names {
            return Ok(found);
        }
        let (old, new) = if host.starts_with("www.") { ("//www.", "//") } else { ("//", "//www.") };
        url.as_str().replacen(old, new, 1).parse().map_or(Ok(None), |twin| Self::find(db, &twin))
    }

    fn followed(&mut self, db: &Connection, link: &Link) -> Result<Option<Url>> {
        let Ok(mut url) = Url::parse(&link.url) else { return Ok(None) };
        address::strip_login(&mut url);
        let had_session = self.scope.clean(&mut url);
        let follows = self.scope.follows(&url);
        if follows && had_session {
            self.note(db, Trap::SessionIds, &url, &format!("a link to {url}"))?;
        }
        Ok(follows.then_some(url))
    }

    /// Records a shorter path or a better score, and carries a shorter path on to what lies beyond.
    fn improve(&self, db: &Connection, queue: &mut Queue, offer: Standing) -> Result<()> {
        let mut offers = VecDeque::from([offer]);
        while let Some(offer) = offers.pop_front() {
            let mut node = db
                .prepare_cached("SELECT * FROM found WHERE id = ?")?
                .query_row([offer.id], read)?;
            let old = node.standing;
            let new = Standing {
                depth: old.depth.min(offer.depth),
                score: old.score.max(offer.score),
                ..old
            };
            if new == old {
                continue;
            }
            db.prepare_cached("UPDATE found SET depth = ?, score = ? WHERE id = ?")?
                .execute((new.depth, new.score, new.id))?;
            if !node.taken {
                queue.remove(db, self.crawl.rank(old.depth, old.score), old.id, &node.url)?;
                node.standing = new;
                enqueue(db, queue, &self.crawl, &node)?;
            } else if new.depth < old.depth && self.crawl.max_depth.is_some() {
                let onward = |target: i64| Standing {
                    id: target.abs(),
                    depth: new.depth + u32::from(target > 0),
                    score: 0,
                };
                offers.extend(targets(db, new.id)?.into_iter().map(onward));
            }
        }
        Ok(())
    }

    fn note(&mut self, db: &Connection, trap: Trap, url: &Url, example: &str) -> Result<()> {
        let host = address::host(url);
        if self.noted.insert((trap, host.into())) {
            let row = (trap.to_string(), host, format!("{example:.200}"), trap != Trap::SessionIds);
            self.warnings.push(format!("trap: {trap}, such as {}", row.2));
            db.execute("INSERT OR IGNORE INTO traps VALUES (?, ?, ?, ?)", row)?;
        }
        Ok(())
    }

    /// Visits URLs in the order of a breadth-first crawl with one request in flight, which no timing
    /// can change, for as long as `visit` says to go on.
    pub fn walk(db: &Connection, mut visit: impl FnMut(&Url) -> Result<bool>) -> Result<()> {
        let mut seeds = db.prepare_cached("SELECT id FROM found WHERE depth = 0 AND id <= ?")?;
        let mut next: VecDeque<i64> =
            seeds.query_map([WALKED_PAGES as i64], |row| row.get(0))?.collect::<Result<_>>()?;
        let mut met: HashSet<i64> = next.iter().copied().collect();
        let mut url_of = db.prepare_cached("SELECT url FROM found WHERE id = ?")?;
        for _ in 0..WALKED_PAGES {
            let Some(id) = next.pop_front() else { break };
            if !visit(&url_of.query_row([id], |row| row.get(0))?)? {
                break;
            }
            next.extend(targets(db, id)?.into_iter().map(i64::abs).filter(|id| met.insert(*id)));
        }
        Ok(())
    }
}

fn read(row: &Row<'_>) -> Result<Node> {
    let (id, url, depth, score, taken) = row.try_into()?;
    Ok(Node { standing: Standing { id, depth, score }, url, taken })
}

fn depth_of(db: &Connection, url: &Url) -> Result<u32> {
    db.prepare_cached("SELECT depth FROM found WHERE url = ?")?.query_row([url], |row| row.get(0))
}

fn insert(db: &Connection, url: &Url, depth: u32, score: u32) -> Result<Standing> {
    let id = db
        .prepare_cached("INSERT INTO found (url, depth, score) VALUES (?, ?, ?)")?
        .insert((url, depth, score))?;
    Ok(Standing { id, depth, score })
}

/// A URL past the depth limit is kept, but waits for a shorter path.
fn enqueue(db: &Connection, queue: &mut Queue, crawl: &Crawl, node: &Node) -> Result<()> {
    let Standing { id, depth, score } = node.standing;
    if node.taken || crawl.max_depth.is_some_and(|most| depth > most) {
        return Ok(());
    }
    queue.push(db, crawl.rank(depth, score), id, &node.url)
}

/// The ids that a page links to. The original of a duplicate is negative.
fn targets(db: &Connection, id: i64) -> Result<Vec<i64>> {
    let mut query = db.prepare_cached("SELECT targets FROM links WHERE id = ?")?;
    let bytes: Vec<u8> = query.query_row([id], |row| row.get(0)).optional()?.unwrap_or_default();
    Ok(bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes).collect())
}
