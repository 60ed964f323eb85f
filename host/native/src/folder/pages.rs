//! Stores one URL's result: its file, its rows, and a note of what changed.

use std::fs;

use rusqlite::{Connection, OptionalExtension};
use sitesheaf_engine::publish::template::Template;
use sitesheaf_engine::publish::{front_matter, links, paths};
use sitesheaf_engine::render::Product;
use sitesheaf_engine::seam::Task;
use sitesheaf_engine::{Failure, Fatal, Saved, address};
use url::Url;
use xxhash_rust::xxh3::Xxh3Default;

use super::files::Files;
use super::state::{Sql, execute};
use super::{names, templates};
use crate::{Job, Kind, file_error};

const EARLIER: &str = "SELECT file, digest, json, due = 2 FROM pages LEFT JOIN records USING (number) WHERE number = ?";

struct Earlier {
    file: String,
    digest: i64,
    data: Option<String>,
    file_is_lost: bool,
}

/// What tells one content from another.
pub fn digest(content: &str) -> i64 {
    let mut hash = Xxh3Default::new();
    links::steady(content).for_each(|piece| hash.update(piece.as_bytes()));
    hash.digest() as i64
}

/// Says whether the page had records, and now has none.
pub fn save(
    db: &Connection,
    files: &Files,
    job: &Job,
    (task, saved): (&Task, &Saved),
    template: Option<&Template>,
) -> Result<bool, Fatal> {
    let (number, page) = (task.index as i64, &saved.page);
    let mut content = match template {
        Some(template) => template.cut(&page.content, &page.blocks),
        None => page.content.as_str().into(),
    };
    if template.is_none() && !page.blocks.is_empty() {
        templates::note_uncut(db, address::host(&task.url), number, &page.blocks)?;
    }
    let mut data = page.records.clone();
    if job.kind == Kind::Batch {
        data = page.products.last().map(|it| product(job, task, it)).transpose()?.or(data);
        data.get_or_insert_with(|| serde_json::Value::from(content.trim_end()).to_string());
        content = "".into();
    }
    let digest = digest(&content);
    let earlier = earlier(db, number)?;
    let unchanged = earlier.as_ref().filter(|it| it.digest == digest && it.data == data);
    if unchanged.is_some_and(|it| !it.file_is_lost) {
        return execute(db, "UPDATE pages SET due = 0 WHERE number = ?", [number]).map(|()| false);
    }
    let is_emptied = data.as_deref() == Some("[]")
        && earlier.as_ref().is_some_and(|it| it.data.is_some() && it.data != data);

    let mut name = String::new();
    if !content.is_empty() {
        name = names::of(db, job, number).sql()?;
        if job.output.front_matter {
            content = (front_matter::write(Some(&task.url), page) + &content).into();
        }
        files.write(&name, &content)?;
    }
    // Outside a rerun, a page is fetched again only for its file, and the sinks have had it.
    if earlier.is_none() || unchanged.is_none() && job.track_changes {
        note_change(db, number, if earlier.is_none() { "new" } else { "changed" }, &name)?;
    }
    let description = page.metadata.as_ref().and_then(|metadata| metadata.description.as_ref());
    let (html_bytes, bytes, fetch_ms) =
        (saved.html_bytes as i64, content.len() as i64, saved.fetch_ms as i64);
    let final_url = Some(&saved.url).filter(|url| **url != task.url);
    let row =
        (number, &name, html_bytes, bytes, fetch_ms, &page.title, description, final_url, digest);
    execute(db, "REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0)", row)?;
    match data {
        Some(data) => execute(db, "REPLACE INTO records VALUES (?, ?)", (number, data)),
        None if earlier.is_some() => execute(db, "DELETE FROM records WHERE number = ?", [number]),
        None => Ok(()),
    }
    .map(|()| is_emptied)
}

/// The title of the page that an earlier round found at a URL, if this one has not checked it yet.
pub fn earlier_title(db: &Connection, url: &Url) -> Result<Option<String>, Fatal> {
    let query = "SELECT title FROM pages JOIN urls USING (number)
        WHERE number IN (SELECT number FROM urls WHERE url = ?1 UNION SELECT number FROM pages WHERE final_url = ?1)
            AND coalesce(final_url, url) = ?1 AND (due OR NOT wanted)";
    db.prepare_cached(query).sql()?.query_row([url], |row| row.get(0)).optional().sql()
}

/// What a browser's step gave, as JSON. A screenshot is saved, and gives its path.
fn product(job: &Job, task: &Task, product: &Product) -> Result<String, Fatal> {
    let text = match product {
        Product::Value(json) => return Ok(json.clone()),
        Product::Html(html) => html.clone(),
        Product::Png(png) => {
            let (folder, name) =
                (job.output.screenshots.clone().unwrap_or_default(), paths::flat(&task.url, "png"));
            let (path, partial) = (folder.join(&name), folder.join(format!(".{name}")));
            let written = fs::write(&partial, png).and_then(|()| fs::rename(&partial, &path));
            written
                .inspect_err(|_| drop(fs::remove_file(&partial)))
                .map_err(|error| file_error(&path, error))?;
            path.to_string_lossy().into()
        }
    };
    Ok(serde_json::Value::from(text).to_string())
}

/// A page that an earlier round saved is removed only if it is known to be gone.
pub fn fail(
    db: &Connection,
    files: &Files,
    job: &Job,
    number: i64,
    failure: &Failure,
) -> Result<(), Fatal> {
    match earlier(db, number)? {
        // A run that was killed may have written it without recording it.
        None => files.remove(&names::of(db, job, number).sql()?)?,
        Some(Earlier { file, .. })
            if matches!(failure, Failure::Status(404 | 410) | Failure::Delisted) =>
        {
            remove(db, files, number, &file)?
        }
        Some(_) => {}
    }
    execute(db, "REPLACE INTO failures VALUES (?, ?)", (number, failure.to_string()))
}

/// Removes a page that an earlier round saved.
pub fn remove(db: &Connection, files: &Files, number: i64, file: &str) -> Result<(), Fatal> {
    if !file.is_empty() {
        files.remove(file)?;
    }
    note_change(db, number, "removed", file)?;
    for table in ["pages", "records", "uncut"] {
        execute(db, &format!("DELETE FROM {table} WHERE number = ?"), [number])?;
    }
    Ok(())
}

fn earlier(db: &Connection, number: i64) -> Result<Option<Earlier>, Fatal> {
    let row = db
        .prepare_cached(EARLIER)
        .sql()?
        .query_row([number], |row| row.try_into())
        .optional()
        .sql()?;
    Ok(row.map(|(file, digest, data, file_is_lost)| Earlier { file, digest, data, file_is_lost }))
}

fn note_change(db: &Connection, number: i64, change: &str, file: &str) -> Result<(), Fatal> {
    execute(
        db,
        "INSERT INTO changes (number, change, file) VALUES (?, ?, ?)",
        (number, change, file),
    )
}
