//! What a page says about itself, in `<meta>`, `<link>` and JSON-LD, or else in its byline.

use std::cell::LazyCell;

use serde_json::Value;
use sitesheaf_html::{NodeId, Tag, parse};

use crate::byline::Byline;
use crate::landmarks::Landmarks;
use crate::text::one_line;
use crate::{Metadata, dates};

const DESCRIPTION: [&str; 3] = ["description", "og:description", "twitter:description"];
const AUTHOR: [&str; 5] =
    ["citation_author", "author", "dc.creator", "parsely-author", "article:author"];
const PUBLISHED: [&str; 10] = [
    "article:published_time",
    "datePublished",
    "citation_publication_date",
    "citation_date",
    "parsely-pub-date",
    "pubdate",
    "dcterms.issued",
    "dcterms.created",
    "dc.date",
    "date",
];
const MODIFIED: [&str; 5] = [
    "article:modified_time",
    "dateModified",
    "og:updated_time",
    "dcterms.modified",
    "last-modified",
];

/// Each may be a reference that takes a search of the whole graph.
const MOST_AUTHORS: usize = 100;

pub fn read(page: &Landmarks, heading: Option<NodeId>) -> Metadata {
    let blocks = page.scripts().filter(|(kind, _)| kind.starts_with("application/ld+json"));
    let (json_ld, values): (Vec<_>, Vec<_>) = blocks.filter_map(|(_, json)| repair(&json)).unzip();
    let things: Vec<_> = values
        .iter()
        .flat_map(each)
        .flat_map(|top| each(top.get("@graph").unwrap_or(top)))
        .collect();
    let stated = |key: &str| things.iter().find_map(|thing| line(thing.get(key)?));
    let published = page.meta(&PUBLISHED).or_else(|| stated("datePublished"));
    let byline = LazyCell::new(|| Byline::near(page.document, heading));
    Metadata {
        description: page.meta(&DESCRIPTION).or_else(|| stated("description")),
        author: authors(&things).or_else(|| tagged_authors(page)).or_else(|| byline.author()),
        published: published
            .or_else(|| marked_time(page))
            .or_else(|| byline.date())
            .map(dates::normalise),
        modified: page.meta(&MODIFIED).or_else(|| stated("dateModified")).map(dates::normalise),
        language: language(page),
        canonical: canonical(page),
        open_graph: open_graph(page),
        json_ld,
    }
}

/// Sites wrap JSON in comments or CDATA, end it with `;`, and leave line breaks in its strings.
fn repair(block: &str) -> Option<(String, Value)> {
    let block = block.replace("<![CDATA[", "").replace("]]>", "");
    let json = block.get(block.find(['{', '['])?..=block.rfind(['}', ']'])?)?;
    let json = json.replace(|c: char| c.is_ascii_control(), " ");
    let value = serde_json::from_str(&json).ok()?;
    Some((json, value))
}

/// JSON-LD allows a list wherever it allows one value.
fn each(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Templates escape JSON-LD's strings as they do HTML.
fn line(value: &Value) -> Option<String> {
    let text = value.as_str()?;
    let decoded = text.contains('&').then(|| parse(text.replace('<', "&lt;")));
    let text = decoded.as_ref().map_or(text.into(), |page| page.text_content(page.body()));
    Some(one_line(&text)).filter(|line| !line.is_empty())
}

/// Leaves out addresses and account numbers, which some sites give for names.
fn joined(names: impl Iterator<Item = String>) -> Option<String> {
    let mut kept = Vec::new();
    for name in names.take(MOST_AUTHORS) {
        let name = name.trim_matches(['"', ',', ' ']).to_owned();
        if name.contains(char::is_alphabetic) && !name.contains("://") && !kept.contains(&name) {
            kept.push(name);
        }
    }
    (!kept.is_empty()).then(|| kept.join(", "))
}

/// Papers have a tag for each author.
fn tagged_authors(page: &Landmarks) -> Option<String> {
    AUTHOR.iter().find_map(|key| joined(page.contents(key)))
}

fn authors(things: &[&Value]) -> Option<String> {
    let name = |author: &Value| {
        let referenced =
            || things.iter().find(|thing| thing.get("@id").is_some_and(|id| *id == author["@id"]));
        line(author).or_else(|| line(&author["name"])).or_else(|| line(&referenced()?["name"]))
    };
    let listed = each(things.iter().find_map(|thing| thing.get("author"))?);
    joined(listed.iter().take(MOST_AUTHORS).filter_map(name))
}

/// A `<time>` that says it is the date of publication, or else the page's only one.
fn marked_time(page: &Landmarks) -> Option<String> {
    let document = page.document;
    let is_marked = |&time: &_| {
        document.has_attr(time, "pubdate")
            || document.has_class(time, "published")
            || document.attr(time, "itemprop").is_some_and(|name| name == "datePublished")
    };
    let only = || page.all(Tag::Time).next().filter(|_| page.all(Tag::Time).count() == 1);
    let time = page.all(Tag::Time).find(is_marked).or_else(only)?;
    Some(one_line(&document.attr(time, "datetime")?)).filter(|date| !date.is_empty())
}

fn language(page: &Landmarks) -> Option<String> {
    let html = page.all(Tag::Html).next()?;
    let declared =
        ["lang", "xml:lang"].map(|name| page.document.attr(html, name).map(String::from));
    let mut candidates =
        declared.into_iter().chain([page.meta(&["content-language", "og:locale"])]);
    candidates.find_map(|list| {
        let tag = list?.split(',').next()?.trim().replace('_', "-");
        let is_subtag = |part: &str| {
            (1..=8).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_alphanumeric())
        };
        tag.split('-').all(is_subtag).then_some(tag)
    })
}

fn canonical(page: &Landmarks) -> Option<String> {
    let document = page.document;
    let link = page.all(Tag::Link).find(|&link| {
        let relations = document.attr(link, "rel").unwrap_or_default();
        relations
            .split_ascii_whitespace()
            .any(|relation| relation.eq_ignore_ascii_case("canonical"))
    })?;
    page.resolve(&document.attr(link, "href")?).map(String::from)
}

fn open_graph(page: &Landmarks) -> Vec<(String, String)> {
    let properties = page
        .metas()
        .filter_map(|(key, meta)| Some((key.strip_prefix("og:")?.into(), page.content(meta)?)));
    let mut properties: Vec<_> = properties.collect();
    // Some tags give the same key as both `name` and `property`.
    properties.dedup();
    properties
}
