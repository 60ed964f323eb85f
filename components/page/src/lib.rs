//! The `page` component: one HTML page in; its content, metadata, links and records out.
//!
//! [`extract`] is the whole path: refuse other kinds of file, parse, note the page's landmarks,
//! choose the content, and write it. [`select`] also runs a schema on the same tree.
//! [`inspect`] holds a tree open for plugins. `wit/page.wit` documents the types.

mod absence;
mod bindings;
mod blocks;
mod byline;
mod content;
mod dates;
mod embedded;
pub mod inspect;
mod kind;
mod landmarks;
mod links;
mod metadata;
mod request;
mod rules;
mod text;
mod title;

use std::cell::RefCell;
use std::rc::Rc;

pub use bindings::exports::sitesheaf::parse::extract::{
    Absence, Block, Format, Link, Metadata, Options, Page, Role, Source,
};
pub use bindings::exports::sitesheaf::parse::select::Selection;
#[doc(hidden)]
pub use content::{Model, training};
use landmarks::Landmarks;
use request::Request;
use sitesheaf_html::{Document, decode, parse, parse_xhtml};
use sitesheaf_schema::Schema;

/// The parts of the work on a page, for measuring them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Decoding and parsing.
    Parse,
    /// Landmarks, the title and the choice of content.
    Choose,
    Write,
    Blocks,
}

/// Reads one page. Only bad options are an error.
pub fn extract(source: Source, options: &Options) -> Result<Page, String> {
    extract_with(&Model::BUILT_IN, source, options)
}

/// The names of a record's fields, or the schema's first fault.
pub fn check(schema: &str) -> Result<Vec<String>, String> {
    Ok(compiled(schema)?.names().map(String::from).collect())
}

/// [`extract`], with the schema's records. Only bad options or a bad schema are an error.
pub fn select(source: Source, options: &Options, schema: &str) -> Result<Selection, String> {
    let (schema, mut records) = (compiled(schema)?, String::from("[]"));
    let mut comes_up_empty = |page: &Landmarks| {
        let found = schema.records(page.document, page.base.as_ref());
        records = found.json;
        !found.has_values
    };
    let page = run(&Model::BUILT_IN, source, options, &mut comes_up_empty, &|_| {})?;
    Ok(Selection { page, records })
}

/// A job brings one schema with every page, so the latest is kept.
fn compiled(text: &str) -> Result<Rc<Schema>, String> {
    thread_local!(static LATEST: RefCell<Option<(String, Rc<Schema>)>> = const { RefCell::new(None) });
    LATEST.with_borrow_mut(|latest| match latest {
        Some((known, schema)) if known == text => Ok(schema.clone()),
        _ => Ok(latest.insert((text.into(), Schema::parse(text)?.into())).1.clone()),
    })
}

/// [`extract`] with another model, for cross-validation.
#[doc(hidden)]
pub fn extract_with(model: &Model, source: Source, options: &Options) -> Result<Page, String> {
    run(model, source, options, &mut |_| false, &|_| {})
}

/// [`extract`], calling `ended` after each stage.
#[doc(hidden)]
pub fn extract_in_stages(
    source: Source,
    options: &Options,
    ended: &mut dyn FnMut(Stage),
) -> Result<Page, String> {
    let ended = RefCell::new(ended);
    run(&Model::BUILT_IN, source, options, &mut |_| false, &|stage| ended.borrow_mut()(stage))
}

/// `lacks_records` runs a schema, if there is one, and says whether it found nothing.
fn run(
    model: &Model,
    source: Source,
    options: &Options,
    lacks_records: &mut dyn FnMut(&Landmarks) -> bool,
    ended: &dyn Fn(Stage),
) -> Result<Page, String> {
    let request = Request::new(model, options, false)?;
    let document = match read(source.body, source.content_type.as_deref()) {
        Ok(document) => document,
        Err(kind) => return Ok(absent(Absence::NotHtml(kind))),
    };
    ended(Stage::Parse);
    let page = Landmarks::find(&document, source.url.as_deref());
    let lacks_records = lacks_records(&page);
    Ok(request.answer(&page, options.format, lacks_records, ended).0)
}

/// Fails with the media type of bytes that are not HTML.
fn read(body: Vec<u8>, content_type: Option<&str>) -> Result<Document, String> {
    let mut document = match kind::other_than_html(&body, content_type) {
        Some(kind) => return Err(kind),
        None if kind::is_xhtml(&body, content_type) => parse_xhtml(decode(body, content_type)),
        None => parse(decode(body, content_type)),
    };
    document.show_shadow_trees();
    Ok(document)
}

fn absent(absence: Absence) -> Page {
    let (title, metadata, links, blocks) = Default::default();
    Page { title, content: Err(absence), metadata, links, blocks }
}
