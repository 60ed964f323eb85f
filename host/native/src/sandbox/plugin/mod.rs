//! Plugins: a stranger's extractors, each in a fresh instance for each page.

mod console;
mod document;
mod files;
mod load;

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use sitesheaf_engine::Failure;
use sitesheaf_engine::page::{Absence, Options, Page};
use wasmtime::{Store, Trap};
use wasmtime_wasi::WasiCtxBuilder;

use self::console::Console;
use self::document::{OpenPage, Visitor};
pub use self::files::{PluginFile, Plugins};
use super::failure;
use super::guest::{self, Guest};
use super::page::{Answer, Extractor, Input, Opened};

mod bindings {
    wasmtime::component::bindgen!({ path: "../../wit", world: "plugin", imports: { default: trappable } });
}

const MAX_ANSWER_BYTES: usize = 32 << 20;
const MAX_CAUSE_CHARS: usize = 400;

/// A job's plugins, compiled and checked, in the order in which they see a page.
#[derive(Default)]
pub struct Chain {
    plugins: Vec<Plugin>,
    options: Vec<(String, String)>,
}

/// One plugin, as it describes itself.
pub struct Plugin {
    /// The name in its failures.
    pub name: String,
    /// The keys that its records may have.
    pub fields: Vec<String>,
    /// Such as `sitesheaf:parse/extractor@0.1.0`.
    pub interface: String,
    /// The interfaces that it imports.
    pub imports: Vec<String>,
    linked: bindings::PluginPre<Guest<Visitor>>,
    /// What its latest instance printed.
    printed: Mutex<Console>,
    answered: AtomicU64,
}

impl Chain {
    /// In order.
    pub fn plugins(&self) -> &[Plugin] {
        &self.plugins
    }

    pub(super) fn is_empty(&self) -> bool {
        self.plugins.is_empty()
    }

    /// Adds the plugins' fields to a schema's, if either has any.
    pub(crate) fn fields(&self, mut all: Option<Vec<String>>) -> Option<Vec<String>> {
        for field in self.plugins.iter().flat_map(|plugin| &plugin.fields) {
            let all = all.get_or_insert_default();
            all.extend((!all.contains(field)).then(|| field.clone()));
        }
        all
    }

    pub(super) fn extract(
        &self,
        mut extractor: Extractor,
        input: &Input,
        options: &Options,
    ) -> Result<(Extractor, Page), Failure> {
        let handle = match extractor.open(input, options).map_err(failure)? {
            Opened::Html(handle) => handle,
            Opened::NotHtml(kind) => {
                return Ok((
                    extractor,
                    Page { absence: Some(Absence::NotHtml(kind)), ..Page::default() },
                ));
            }
        };
        let mut page = OpenPage::new(extractor, handle);
        for plugin in &self.plugins {
            let answer;
            (page, answer) = plugin.ask(page, input.url(), &self.options)?;
            if let Some(answer) = answer {
                let (extractor, page) = page
                    .close(Some(&answer), &plugin.fields)
                    .map_err(|it| plugin.failed(guest::cause(&it)))?;
                return Ok((extractor, page.map_err(|fault| plugin.failed(fault))?));
            }
        }
        let (extractor, page) = page.close(None, &[]).map_err(failure)?;
        Ok((extractor, page.map_err(Failure::Parser)?))
    }
}

impl Plugin {
    /// The end of what the plugin wrote to its standard output and error for the latest page.
    pub fn printed(&self) -> String {
        sitesheaf_engine::lock(&self.printed).text()
    }

    /// How many pages it has answered, and not passed on.
    pub fn answered(&self) -> u64 {
        self.answered.load(Ordering::Relaxed)
    }

    fn ask(
        &self,
        page: OpenPage,
        url: &str,
        options: &Vec<(String, String)>,
    ) -> Result<(OpenPage, Option<Answer>), Failure> {
        let (answer, page) = self.call(Some(page), |exports, store| {
            let extractor = exports.sitesheaf_parse_extractor();
            if !extractor.call_wants(&mut *store, url, options)? {
                return Ok(Ok(None));
            }
            extractor.call_extract(store, wasmtime::component::Resource::new_own(0), options)
        })?;
        let answer = answer.map_err(|cause| self.failed(cause))?;
        let answer = answer.map(|it| Answer {
            markdown: it.markdown,
            records: it.records,
            metadata: it.metadata,
            links: it.links,
        });
        self.answered.fetch_add(answer.is_some().into(), Ordering::Relaxed);
        Ok((page.expect("the page is given back"), answer))
    }

    /// Runs `work` on a fresh instance, which has `page` in hand.
    fn call<T>(
        &self,
        page: Option<OpenPage>,
        work: impl FnOnce(&bindings::Plugin, &mut Store<Guest<Visitor>>) -> wasmtime::Result<T>,
    ) -> Result<(T, Option<OpenPage>), Failure> {
        let (console, mut wasi) = (Console::default(), WasiCtxBuilder::new());
        *sitesheaf_engine::lock(&self.printed) = console.clone();
        wasi.stdout(console.clone()).stderr(console.clone());
        let deadline = Instant::now() + guest::MAX_CALL;
        let mut store = Guest::store(self.linked.engine(), wasi, Visitor::new(page, deadline));
        store.set_hostcall_fuel(MAX_ANSWER_BYTES);
        let done =
            self.linked.instantiate(&mut store).and_then(|exports| work(&exports, &mut store));
        // A sleep is cut short at the deadline, and the plugin can return before it is stopped.
        let done = if Instant::now() < deadline { done } else { Err(Trap::Interrupt.into()) };
        let value = done.map_err(|error| self.failed(explain(&error, &console)))?;
        Ok((value, store.into_data().host.page))
    }

    fn failed(&self, cause: String) -> Failure {
        let words: Vec<_> = cause.split_whitespace().take(MAX_CAUSE_CHARS).collect();
        Failure::Plugin {
            name: self.name.clone(),
            cause: format!("{:.MAX_CAUSE_CHARS$}", words.join(" ")),
        }
    }
}

/// A panic or an uncaught exception is only a trap here, and what was printed says which.
fn explain(error: &wasmtime::Error, console: &Console) -> String {
    let cause = guest::cause(error);
    match error.downcast_ref() {
        _ if cause.contains("too much data") => {
            format!("its answer is too large: over {} MiB", MAX_ANSWER_BYTES >> 20)
        }
        Some(Trap::Interrupt | Trap::StackOverflow) => cause,
        Some(Trap::MemoryOutOfBounds) => {
            "stack overflow, or a read or write outside its memory".into()
        }
        _ if cause.starts_with("over the ") => cause,
        _ => console.last_words(MAX_CAUSE_CHARS).unwrap_or(cause),
    }
}
