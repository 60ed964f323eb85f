//! One instance of the `page` component.

use sitesheaf_engine::page::{Options, Page, Source};
use wasmtime::Store;
use wasmtime::component::{InstancePre, ResourceAny};

pub use self::bindings::exports::sitesheaf::parse::document::{Answer, Guest as Document};
pub use self::bindings::exports::sitesheaf::parse::inspect::Opened;
use self::bindings::exports::sitesheaf::parse::{extract as wit, inspect};
use super::Guest;

mod bindings {
    wasmtime::component::bindgen!({ path: "../../wit", world: "page" });
}

sitesheaf_engine::page_conversions!(wit, inspect);

/// A page, or what is wrong with the options.
pub type Extracted = Result<Page, String>;

/// A page as the component takes it.
pub struct Input {
    source: wit::Source,
    /// Has only the headers, which few calls read.
    rest: Source,
}

impl From<Source> for Input {
    fn from(Source { url, content_type, body, headers }: Source) -> Self {
        let source = wit::Source { url: url.map(String::from), content_type, body: body.into() };
        Self { source, rest: Source { headers, ..Source::default() } }
    }
}

impl Input {
    pub fn url(&self) -> &str {
        self.source.url.as_deref().unwrap_or_default()
    }
}

pub struct Extractor {
    store: Store<Guest>,
    exports: bindings::Page,
}

impl Extractor {
    pub fn new(component: &InstancePre<Guest>) -> wasmtime::Result<Self> {
        let mut store = Guest::built_in(component.engine());
        let exports = bindings::PagePre::new(component.clone())?.instantiate(&mut store)?;
        Ok(Self { store, exports })
    }

    pub fn memory_bytes(&self) -> usize {
        self.store.data().memory_bytes
    }

    pub fn extract(&mut self, input: &Input, options: &Options) -> wasmtime::Result<Extracted> {
        let source = &input.source;
        Guest::restart_clock(&mut self.store);
        let Some(schema) = &options.schema else {
            let extract = self.exports.sitesheaf_parse_extract();
            return Ok(extract.call_extract(&mut self.store, source, &lower(options))?.map(lift));
        };
        let select = self.exports.sitesheaf_parse_select();
        let selection = select.call_select(&mut self.store, source, &lower(options), schema)?;
        Ok(selection.map(|it| Page { records: Some(it.records), ..lift(it.page) }))
    }

    /// Gives a schema's field names, or what is wrong with it.
    pub fn check(&mut self, schema: &str) -> wasmtime::Result<Result<Vec<String>, String>> {
        Guest::restart_clock(&mut self.store);
        self.exports.sitesheaf_parse_select().call_check(&mut self.store, schema)
    }

    /// Parses a page and holds it open.
    pub fn open(&mut self, input: &Input, options: &Options) -> wasmtime::Result<Opened> {
        let (headers, source) = (input.rest.open_headers(), &input.source);
        let wishes = lower_wishes(options);
        Guest::restart_clock(&mut self.store);
        let inspect = self.exports.sitesheaf_parse_inspect();
        let page =
            inspect.call_open(&mut self.store, source, &headers, &lower(options), &wishes)?;
        page.map_err(wasmtime::Error::msg)
    }

    /// The functions of open pages, and the store to call them in.
    pub fn document(&mut self) -> (&Document, &mut Store<Guest>) {
        (self.exports.sitesheaf_parse_document(), &mut self.store)
    }

    /// Gives the page's result, or what is wrong with the answer.
    pub fn close(
        &mut self,
        page: ResourceAny,
        answer: Option<&Answer>,
        fields: &[String],
    ) -> wasmtime::Result<Extracted> {
        Guest::restart_clock(&mut self.store);
        let inspect = self.exports.sitesheaf_parse_inspect();
        Ok(inspect.call_close(&mut self.store, page, answer, fields)?.map(lift_outcome))
    }
}
