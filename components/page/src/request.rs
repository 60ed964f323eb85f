//! From a parsed page to its result: choose the content, write it, and add what else was asked for.

use sitesheaf_html::{NodeId, NodeSet};
use sitesheaf_markdown::Style;
use sitesheaf_schema::{Selectors, render};

use crate::content::{Choice, Outline};
use crate::landmarks::Landmarks;
use crate::{Absence, Block, Format, Model, Options, Page, Stage};
use crate::{absence, blocks, embedded, links, metadata, rules, title};

/// The options, checked and ready.
pub struct Request<'a> {
    model: &'a Model<'a>,
    selector: Option<Selectors>,
    exclude: Vec<Selectors>,
    full_page: bool,
    blocks: bool,
    html: bool,
    metadata: bool,
    links: bool,
}

#[derive(Default)]
struct Written {
    content: String,
    blocks: Vec<Block>,
    html: Option<String>,
}

/// One pass over a page.
struct Pass<'a> {
    request: &'a Request<'a>,
    style: Style,
    ended: &'a dyn Fn(Stage),
}

impl<'a> Request<'a> {
    pub fn new(model: &'a Model<'a>, options: &Options, html: bool) -> Result<Self, String> {
        let selector = options.selector.as_deref().map(Selectors::parse).transpose()?;
        let exclude = options.exclude.iter().map(|list| Selectors::parse(list));
        let exclude = exclude.collect::<Result<_, _>>()?;
        let Options { full_page, blocks, metadata, links, .. } = *options;
        Ok(Self { model, selector, exclude, full_page, blocks, html, metadata, links })
    }

    pub fn wants_html(&self) -> bool {
        self.html
    }

    pub fn wants_links(&self) -> bool {
        self.links
    }

    /// The page, and its content as HTML if that was asked for.
    pub fn answer(
        &self,
        page: &Landmarks,
        format: Format,
        lacks_records: bool,
        ended: &dyn Fn(Stage),
    ) -> (Page, Option<String>) {
        let (title, heading) = title::find(page);
        let style = if format == Format::Markdown { Style::Markdown } else { Style::Text };
        let pass = Pass { request: self, style, ended };
        let written = match format {
            Format::None => pass.no_content(page, &title, lacks_records),
            _ => pass.content(page, &title, heading),
        };
        let (content, blocks, html) = match written {
            Ok(Written { content, blocks, html }) => (Ok(content), blocks, html),
            Err(absence) => (Err(absence), Vec::new(), None),
        };
        let metadata = self.metadata.then(|| metadata::read(page, heading));
        let links = if self.links { links::collect(page) } else { Vec::new() };
        (Page { title, content, metadata, links, blocks }, html)
    }
}

impl Pass<'_> {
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
        if let Some(selector) = &self.request.selector {
            let roots = selector.outermost(document, &excluded);
            return self.write(page, &Choice { roots, dropped: excluded }, heading);
        }
        if let Some(content) = self.embedded_content(page, title, &outline) {
            return Ok(content);
        }
        if self.is_script_shell(page, outline.text()) {
            return Err(Absence::ScriptShell);
        }
        if self.request.full_page {
            return self.write(page, &outline.whole(excluded), heading);
        }
        self.write(
            page,
            &outline.main_content(page, title, heading, self.request.model, excluded),
            heading,
        )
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
        self.request.exclude.is_empty() && absence::is_script_shell(page, shown)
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
        for list in &self.request.exclude {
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
        let (mut content, mut spans) =
            sitesheaf_markdown::write_blocks(page.document, &choice.roots, &options);
        if !self.request.full_page && self.request.selector.is_none() {
            rules::trim(&mut content, &mut spans);
        }
        ended(Stage::Write);
        if content.trim().is_empty() {
            return Err(Absence::Empty);
        }
        let blocks = (self.request.blocks && style == Style::Markdown)
            .then(|| blocks::describe(page.document, &content, &spans, heading));
        ended(Stage::Blocks);
        let clean = |&root| render::clean_html(page.document, root, dropped, base);
        let html = self.request.html.then(|| choice.roots.iter().map(clean).collect());
        Ok(Written { content, blocks: blocks.unwrap_or_default(), html })
    }
}
