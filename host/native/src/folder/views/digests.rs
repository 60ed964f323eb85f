//! Files that gather all the pages: `records.jsonl`, `records.csv`, `chunks.jsonl`, `llms.txt` and `llms-full.txt`.

use std::io::{self, Write};

use rusqlite::Connection;
use serde::Serialize;
use sitesheaf_engine::publish::chunks::{self, Chunk};
use sitesheaf_engine::publish::links;
use sitesheaf_engine::{Fatal, address};
use url::Url;

use super::{relink, results};
use crate::folder::files::Files;
use crate::folder::sinks::Table;
use crate::folder::state::{self, Sql};
use crate::{Job, Kind, UrlResult};

struct Entry {
    index: i64,
    url: Url,
    file: String,
    title: String,
    description: Option<String>,
}

#[derive(Serialize)]
struct Line<'a> {
    url: &'a Url,
    title: &'a str,
    file: &'a str,
    index: i64,
    /// Its position in the page, from 1.
    chunk: usize,
    #[serde(flatten)]
    piece: Chunk<'a>,
}

/// `fields` are those of the job's records, if they are known.
pub fn write(
    db: &Connection,
    files: &Files,
    job: &Job,
    fields: Option<&[String]>,
) -> Result<(), Fatal> {
    let content = |page: &Entry| {
        relink::portable(db, files, &page.file)
            .map(Option::unwrap_or_default)
            .map_err(io::Error::other)
    };
    let is_sink = |name| job.sinks.iter().any(|sink| files.is(name, sink));
    let has_records = job.extract.schema.is_some()
        || state::count(db, "SELECT EXISTS (SELECT 1 FROM records)").sql()? > 0;
    if has_records && job.kind != Kind::Batch && !is_sink("records.jsonl") {
        files.write_with("records.jsonl", |out| {
            each_result(db, |result| {
                serde_json::to_writer(&mut *out, &result)?;
                out.write_all(b"\n")
            })
        })?;
    }
    if let Some(fields) = fields.filter(|_| job.kind != Kind::Batch && !is_sink("records.csv")) {
        files.write_with("records.csv", |out| {
            let table = Table::start(fields, out)?;
            each_result(db, |result| table.add(result, out))
        })?;
    }
    if let Some(limit) = job.output.chunk_chars {
        files.write_with("chunks.jsonl", |out| {
            each_page(db, "number", |page| {
                let Entry { index, url, file, title, .. } = page;
                for (chunk, piece) in (1..).zip(chunks::split(&content(page)?, limit)) {
                    serde_json::to_writer(
                        &mut *out,
                        &Line { url, title, file, index: *index, chunk, piece },
                    )?;
                    out.write_all(b"\n")?;
                }
                Ok(())
            })
        })?;
    }
    if job.output.llms_txt {
        files.write_with("llms.txt", |out| write_index(db, out))?;
        files.write_with("llms-full.txt", |out| {
            each_page(db, "url", |page| {
                write!(out, "Source: {}\n\n{}\n---\n\n", page.url, content(page)?)
            })
        })?;
    }
    Ok(())
}

fn each_result(
    db: &Connection,
    mut each: impl FnMut(UrlResult) -> io::Result<()>,
) -> io::Result<()> {
    let query = "SELECT url, json, NULL FROM records JOIN urls USING (number) ORDER BY number";
    let mut query = db.prepare(query).map_err(io::Error::other)?;
    let mut results = query.query_map([], results::read).map_err(io::Error::other)?;
    results.try_for_each(|result| each(result.map_err(io::Error::other)?))
}

/// The format of llmstxt.org: a title, a summary, and lists of links under headings.
fn write_index(db: &Connection, out: &mut dyn Write) -> io::Result<()> {
    each_page(db, "length(url), url LIMIT 1", |top| {
        let is_front_page = top.url.path().ends_with('/') || top.url.path().contains("/index.");
        let named = is_front_page && !top.title.is_empty();
        writeln!(
            out,
            "# {}",
            links::text(if named { &top.title } else { address::host(&top.url) })
        )?;
        let summary = top.description.as_deref().filter(|_| is_front_page);
        summary.map_or(Ok(()), |summary| write!(out, "\n> {}\n", links::text(summary)))
    })?;
    // A section is a host with the first folder of a path. Pages in no folder come first.
    let by_section = "url GLOB '*://*/*/*', url";
    let mut open = None;
    each_page(db, by_section, |page| {
        let section = page.url.path()[1..].split_once('/').map_or("Pages", |(folder, _)| folder);
        if open.as_deref() != Some(section) {
            write!(out, "\n## {}\n\n", links::text(section))?;
            open = Some(section.to_owned());
        }
        let title = if page.title.is_empty() { page.url.as_str() } else { &page.title };
        write!(out, "- [{}]({})", links::text(title), links::destination(page.url.as_str()))?;
        match &page.description {
            Some(description) => writeln!(out, ": {}", links::text(description)),
            None => writeln!(out),
        }
    })
}

fn each_page(
    db: &Connection,
    order: &str,
    mut each: impl FnMut(&Entry) -> io::Result<()>,
) -> io::Result<()> {
    let query = format!(
        "SELECT number, url, file, title, description FROM pages JOIN urls USING (number) ORDER BY {order}"
    );
    let mut query = db.prepare(&query).map_err(io::Error::other)?;
    let pages = query.query_map([], |row| {
        let (index, url, file, title, description) = row.try_into()?;
        Ok(Entry { index, url, file, title, description })
    });
    pages.map_err(io::Error::other)?.try_for_each(|page| each(&page.map_err(io::Error::other)?))
}
