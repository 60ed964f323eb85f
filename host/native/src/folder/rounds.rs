//! A round is one pass over the sources: the first job in a folder, or a rerun that tracks changes.
//! This is where a round learns which URLs it wants, and which it can tell are gone.

use rusqlite::{Connection, Result};
use sitesheaf_engine::crawl::has_collapsed;
use sitesheaf_engine::{Failure, Fatal};

use super::files::Files;
use super::graph::Graph;
use super::state::{self, Sql};
use super::{names, pages};
use crate::listing::Listing;
use crate::{Job, Kind, Layout};

/// Failures of pages that are known to link to nothing that the crawl missed: those that are gone or
/// have moved, and those that never were pages.
const HID_NO_LINKS: &str = "
    error IN ('http 404', 'http 410')
    OR error GLOB 'duplicate of *' AND EXISTS (
        SELECT 1 FROM pages AS old, urls AS target JOIN pages AS new ON new.number = target.number
        WHERE old.number = failures.number AND target.url = substr(error, 14) AND new.title = old.title)
    OR number NOT IN (SELECT number FROM pages) AND (
        error IN ('blocked by robots.txt', 'http 200 but no content extracted') OR error GLOB 'duplicate of *'
        OR error GLOB 'not html*' OR error GLOB 'out of scope*' OR error GLOB 'private address*')";

/// Adds what the sources list to the round, all or none.
pub fn admit(db: &Connection, listing: &Listing<'_>, job: &mut Job) -> Result<(), Fatal> {
    let change = db.unchecked_transaction().sql()?;
    let is_first = state::selected(db).sql()? == 0;
    if std::mem::take(&mut job.record.round_is_due) || is_first {
        begin(db, job).sql()?;
    }
    let wanted = state::count(db, "SELECT count(*) FROM urls WHERE wanted").sql()?;
    let mut room = job.selection.limit.unwrap_or(u64::MAX).saturating_sub(wanted);
    let admit = |url: &str| match &job.kind {
        Kind::Crawl(_) => Graph::seed(db, url),
        _ if room == 0 => Ok(()),
        _ => want(db, url).map(|(_, is_new)| room -= u64::from(is_new)),
    };
    listing.select(admit).sql()?;
    job.record.partial |= room == 0;
    if is_first && job.output.layout == Layout::Tree {
        job.record.root_host = names::only_host(db).sql()?;
    }
    state::save(db, job)?;
    change.commit().sql()
}

fn begin(db: &Connection, job: &mut Job) -> Result<()> {
    db.execute_batch(
        "UPDATE urls SET wanted = 0; DELETE FROM found; DELETE FROM links; DELETE FROM traps",
    )?;
    // The changes of a round that never finished have not been reported, and carry over.
    if std::mem::take(&mut job.record.finished) {
        // A host that had too few pages for a template gets none later, or its files would all change.
        db.execute_batch(
            "INSERT OR IGNORE INTO templates SELECT host, '[]' FROM uncut; DELETE FROM uncut",
        )?;
        db.execute_batch("UPDATE reported SET seq = (SELECT coalesce(max(seq), 0) FROM changes)")?;
    }
    Ok(())
}

/// Gives a URL's number, and whether it is new to this round.
pub fn want(db: &Connection, url: &str) -> Result<(i64, bool)> {
    if db.prepare_cached("INSERT OR IGNORE INTO urls (url) VALUES (?)")?.execute([url])? == 1 {
        return Ok((db.last_insert_rowid(), true));
    }
    let mut query = db.prepare_cached("SELECT number, wanted FROM urls WHERE url = ?")?;
    let (number, wanted): (i64, bool) = query.query_row([url], |row| row.try_into())?;
    if !wanted {
        for step in [
            "UPDATE urls SET wanted = 1 WHERE number = ?",
            "UPDATE pages SET due = 1 WHERE number = ? AND due = 0",
            "DELETE FROM failures WHERE number = ?",
        ] {
            db.prepare_cached(step)?.execute([number])?;
        }
    }
    Ok((number, !wanted))
}

/// Makes pages whose file is gone, and failures, open again. A crawl keeps within its page limit.
pub fn reopen(db: &Connection, files: &Files, job: &Job) -> Result<()> {
    let most = job.crawl().and_then(|crawl| crawl.max_pages);
    let mut query = db.prepare("SELECT number, file FROM pages WHERE file != '' AND due < 2")?;
    for page in query.query_map([], |row| <(i64, String)>::try_from(row))? {
        let (number, file) = page?;
        if !files.has_content(&file) {
            db.prepare_cached("UPDATE pages SET due = 2 WHERE number = ?")?.execute([number])?;
        }
    }
    if job.crawl().is_none() {
        db.execute_batch("UPDATE urls SET wanted = 1 WHERE NOT wanted AND number IN (SELECT number FROM pages WHERE due = 2)")?;
    }
    let unfailed =
        "SELECT count(*) FROM urls WHERE wanted AND number NOT IN (SELECT number FROM failures)";
    let room = most.map_or(Ok(-1), |most| {
        state::count(db, unfailed).map(|it| most.saturating_sub(it) as i64)
    })?;
    // A duplicate is settled for as long as its original is saved.
    let retry = "DELETE FROM failures WHERE number IN (
        SELECT number FROM failures JOIN urls USING (number) WHERE wanted AND NOT (error GLOB 'duplicate of *'
            AND EXISTS (SELECT 1 FROM urls JOIN saved USING (number) WHERE url = substr(error, 14)))
        LIMIT ?)";
    db.execute(retry, [room]).map(drop)
}

/// Removes the old copies of pages that are now saved, with the same title, at the URL that they lead to.
/// A title that other pages have too proves nothing: a sign-in may have it.
pub fn remove_moved(db: &Connection, files: &Files) -> Result<(), Fatal> {
    let moved = "SELECT number, old.file FROM failures JOIN pages AS old USING (number)
        WHERE error GLOB 'duplicate of *' AND old.title IN (
            SELECT title FROM urls JOIN saved USING (number) WHERE url = substr(error, 14))
        AND old.title IN (SELECT title FROM pages GROUP BY title HAVING count(*) = 2)";
    let mut moved = db.prepare(moved).sql()?;
    let moved: Result<Vec<(i64, String)>> =
        moved.query_map([], |row| row.try_into()).sql()?.collect();
    moved.sql()?.iter().try_for_each(|(number, file)| pages::remove(db, files, *number, file))
}

/// Removes the pages that the round did not come across, if it saw all that there is. Gives how many
/// it kept because it did not.
pub fn remove_absent(db: &Connection, files: &Files, job: &Job) -> Result<u64, Fatal> {
    let count = |query: &str| state::count(db, query).sql();
    let pages = "SELECT count(*) FROM pages JOIN urls USING (number) WHERE";
    let (found, missed) =
        (count(&format!("{pages} wanted"))?, count(&format!("{pages} NOT wanted"))?);
    // A seed that redirects or leads nowhere may have met a sign-in or a notice of maintenance, which has
    // fewer pages than the site behind it.
    let saw_most = found >= missed;
    let blind_spots = format!(
        "SELECT EXISTS (SELECT 1 FROM found WHERE NOT taken) OR EXISTS (SELECT 1 FROM traps WHERE prunes)
         OR (SELECT max(depth) FROM found) IS 0 AND NOT {saw_most}
         OR EXISTS (SELECT 1 FROM failures JOIN urls USING (number) JOIN found USING (url)
                    WHERE NOT ({HID_NO_LINKS}) OR depth = 0 AND NOT (error GLOB 'duplicate of *' AND {saw_most}))"
    );
    if job.record.partial
        || job.record.unread_sitemaps > 0
        || job.crawl().is_some() && has_collapsed(found, missed)
        || count(&blind_spots)? > 0
    {
        return Ok(missed);
    }
    let absent = "SELECT number, url FROM urls LEFT JOIN failures USING (number) WHERE NOT wanted AND error IS NOT ?";
    let mut absent = db.prepare(absent).sql()?;
    for row in absent
        .query_map([Failure::Delisted.to_string()], |row| <(i64, String)>::try_from(row))
        .sql()?
    {
        let (number, url) = row.sql()?;
        if job.selection.includes(&url) {
            pages::fail(db, files, job, number, &Failure::Delisted)?;
        }
    }
    Ok(0)
}
