//! The `page` component: one HTML page in; its content, metadata, links and records out.
//!
//! [`extract`] is the whole path: refuse other kinds of file, parse, note the page's landmarks,
//! choose the content, and write it. [`select`] also runs a schema on the same tree.
//! `wit/page.wit` documents the types.

mod absence;
mod bindings;
mod blocks;
mod byline;
mod content;
mod dates;
mod embedded;
mod kind;
mod landmarks;
mod links;
mod metadata;
mod text;
mod title;

use std::cell::RefCell;
use std::rc::Rc;

pub use bindings::exports::sitesheaf::parse::extract::{
    Absence, Block, Format, Link, Metadata, Options, Page, Role, Source,
};
pub use bindings::exports::sitesheaf::parse::select::Selection;
use content::{Choice, Outline};
#[doc(hidden)]
pub use content::{Model, training};
use landmarks::Landmarks;
use sitesheaf_html::{NodeId, NodeSet, decode, parse};
use sitesheaf_markdown::Style;
use sitesheaf_schema::{Schema, Selectors};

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
    let page = run(&Model::BUILT_IN, source, options, &mut comes_up_empty, &mut |_| {})?;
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
    run(model, source, options, &mut |_| false, &mut |_| {})
}

/// [`extract`], calling `ended` after each stage.
#[doc(hidden)]
pub fn extract_in_stages(
    source: Source,
    options: &Options,
    ended: &mut dyn FnMut(Stage),
) -> Result<Page, String> {
    run(&Model::BUILT_IN, source, options, &mut |_| false, ended)
}

/// `lacks_records` runs a schema, if there is one, and says whether it found nothing.
fn run(
    model: &Model,
    source: Source,
    options: &Options,
    lacks_records: &mut dyn FnMut(&Landmarks) -> bool,
    ended: &mut dyn FnMut(Stage),
) -> Result<Page, String> {
    let selector = options.selector.as_deref().map(Selectors::parse).transpose()?;
    let exclude = options.exclude.iter().map(|list| Selectors::parse(list));
    let exclude = exclude.collect::<Result<_, _>>()?;

    let content_type = source.content_type.as_deref();
    if let Some(kind) = kind::other_than_html(&source.body, content_type) {
        let content = Err(Absence::NotHtml(kind));
        return Ok(Page {
            title: String::new(),
            content,
            metadata: None,
            links: Vec::new(),
            blocks: Vec::new(),
        });
    }
    let document = parse(decode(source.body, content_type));
    ended(Stage::Parse);
    let page = Landmarks::find(&document, source.url.as_deref());
    let (title, heading) = title::find(&page);
    let lacks_records = lacks_records(&page);

    let ended = RefCell::new(ended);
    let ended = &|stage| ended.borrow_mut()(stage);
    let full_page = options.full_page;
    let request =
        |style, blocks| Request { model, style, blocks, full_page, selector, exclude, ended };
    let written = match options.format {
        Format::Markdown => {
            request(Style::Markdown, options.blocks).content(&page, &title, heading)
        }
        Format::Text => request(Style::Text, false).content(&page, &title, heading),
        Format::None => request(Style::Text, false).no_content(&page, &title, lacks_records),
    };
    let (content, blocks) = match written {
        Ok((content, blocks)) => (Ok(content), blocks),
        Err(absence) => (Err(absence), Vec::new()),
    };
    Ok(Page {
        content,
        metadata: options.metadata.then(|| metadata::read(&page, heading)),
        links: if options.links { links::collect(&page) } else { Vec::new() },
        blocks,
        title,
    })
}

type Written = (String, Vec<Block>);

/// The options that shape the content, checked and ready.
struct Request<'a> {
    model: &'a Model<'a>,
    style: Style,
    blocks: bool,
    full_page: bool,
    selector: Option<Selectors>,
    exclude: Vec<Selectors>,
    ended: &'a dyn Fn(Stage),
}

impl Request<'_> {
    fn content(
        &self,
        page: &Landmarks,
        title: &str,
        heading: Option<NodeId>,
    ) -> Result<Written, Absence> {
        let document = page.document;
        let excluded = self.excluded(page);
        if document
            .ancestors(document.body())
            .chain([document.body()])
            .any(|node| excluded.contains(node))
        {
            return Err(Absence::Empty);
        }
        let outline = Outline::measure(document, &excluded);
        if let Some(absence) = absence::stand_in(page, title, outline.text()) {
            return Err(absence);
        }
        if let Some(selector) = &self.selector {
            let roots = selector.outermost(document, &excluded);
            return self.write(page, &Choice { roots, dropped: excluded }, heading);
        }
        if let Some(content) = self.embedded_content(page, title, &outline) {
            return Ok(content);
        }
        if self.is_script_shell(page, outline.text()) {
            return Err(Absence::ScriptShell);
        }
        if self.full_page {
            return self.write(page, &outline.whole(excluded), heading);
        }
        self.write(page, &outline.main_content(page, title, heading, self.model, excluded), heading)
    }

    /// Chooses and writes nothing, but still tells of a page that stands in for the one asked for.
    fn no_content(
        &self,
        page: &Landmarks,
        title: &str,
        lacks_records: bool,
    ) -> Result<Written, Absence> {
        let shown = Outline::measure(page.document, &self.excluded(page)).text();
        let is_shell = || lacks_records && self.is_script_shell(page, shown);
        let absence = absence::stand_in(page, title, shown);
        absence
            .or_else(|| is_shell().then_some(Absence::ScriptShell))
            .map_or(Ok(Written::default()), Err)
    }

    /// A page emptied by `exclude` is no shell.
    fn is_script_shell(&self, page: &Landmarks, shown: u32) -> bool {
        self.exclude.is_empty() && absence::is_script_shell(page, shown)
    }

    fn embedded_content(&self, page: &Landmarks, title: &str, shown: &Outline) -> Option<Written> {
        let document = embedded::find(page, title, shown)?;
        let inner = Landmarks::find(&document, page.base.as_ref().map(|base| base.as_str()));
        self.write(
            &inner,
            &Choice { roots: vec![document.body()], dropped: self.excluded(&inner) },
            None,
        )
        .ok()
    }

    fn excluded(&self, page: &Landmarks) -> NodeSet {
        let mut excluded = NodeSet::new(page.document);
        for list in &self.exclude {
            excluded.extend(list.outermost(page.document, &excluded));
        }
        excluded
    }

    fn write(
        &self,
        page: &Landmarks,
        choice: &Choice,
        heading: Option<NodeId>,
    ) -> Result<Written, Absence> {
        let ended = self.ended;
        ended(Stage::Choose);
        let (style, base, dropped) = (self.style, page.base.as_ref(), &choice.dropped);
        let options = sitesheaf_markdown::Options { style, base, dropped };
        let (content, spans) =
            sitesheaf_markdown::write_blocks(page.document, &choice.roots, &options);
        ended(Stage::Write);
        if content.trim().is_empty() {
            return Err(Absence::Empty);
        }
        let blocks =
            self.blocks.then(|| blocks::describe(page.document, &content, &spans, heading));
        ended(Stage::Blocks);
        Ok((content, blocks.unwrap_or_default()))
    }
}
