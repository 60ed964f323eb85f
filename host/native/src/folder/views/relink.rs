//! In the tree layout, points links between saved pages at their files.

use rusqlite::{Connection, OptionalExtension, Result};
use sitesheaf_engine::Fatal;
use sitesheaf_engine::publish::{front_matter, links, paths};

use crate::folder::files::Files;
use crate::folder::state::Sql;

/// The saved page at a URL, or that the URL is a duplicate of, or that was redirected there.
const FILE_OF: &str = "
    SELECT file FROM urls JOIN pages USING (number) WHERE url = ?1
    UNION ALL SELECT file FROM pages WHERE final_url = ?1
    UNION ALL SELECT file FROM urls JOIN pages USING (number) WHERE url = (
        SELECT substr(error, 14) FROM urls JOIN failures USING (number) WHERE url = ?1)
    LIMIT 1";

/// Can be run again at any time: a link to a page that is no longer saved gets its URL back.
pub fn all_pages(db: &Connection, files: &Files) -> Result<(), Fatal> {
    let change = db.unchecked_transaction().sql()?;
    let mut pages = db.prepare("SELECT number, file FROM pages WHERE file != ''").sql()?;
    let mut update = db
        .prepare("UPDATE pages SET markdown_bytes = ?1 WHERE number = ?2 AND markdown_bytes != ?1")
        .sql()?;
    for page in
        pages.query_map([], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?))).sql()?
    {
        let (number, name) = page.sql()?;
        let Some(file) = files.read(&name)? else { continue };
        let (front, content) = front_matter::split(&file);
        let linked = links::rewrite(content, |to| relink(db, &name, to)).sql()?;
        if linked != content {
            files.write(&name, &[front, &linked].concat())?;
        }
        update.execute(((front.len() + linked.len()) as i64, number)).sql()?;
    }
    change.commit().sql()
}

/// A page's content for use away from the folder: no front matter, and URLs in place of links to files.
pub fn portable(db: &Connection, files: &Files, name: &str) -> Result<Option<String>, Fatal> {
    files.read(name)?.map(|file| absolute(db, name, front_matter::split(&file).1)).transpose()
}

pub fn absolute(db: &Connection, name: &str, content: &str) -> Result<String, Fatal> {
    if !content.contains(".md") {
        return Ok(content.into());
    }
    links::rewrite(content, |to| url_of(db, name, to)).map(String::from).sql()
}

fn relink(db: &Connection, from: &str, to: &str) -> Result<Option<String>> {
    let restored = url_of(db, from, to)?;
    let mut file_of = db.prepare_cached(FILE_OF)?;
    let file: Option<String> =
        file_of.query_row([restored.as_deref().unwrap_or(to)], |row| row.get(0)).optional()?;
    Ok(file.map(|file| paths::link(from, &file)).or(restored))
}

fn url_of(db: &Connection, from: &str, link: &str) -> Result<Option<String>> {
    if link.contains(':') || !link.ends_with(".md") {
        return Ok(None);
    }
    let mut query =
        db.prepare_cached("SELECT url FROM tree JOIN urls USING (number) WHERE folded = ?")?;
    query.query_row([paths::fold(&paths::target(from, link))], |row| row.get(0)).optional()
}
