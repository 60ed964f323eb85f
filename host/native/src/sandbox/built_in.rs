//! The components that the library carries. Each is loaded when it is first needed.

use std::sync::OnceLock;

use sitesheaf_engine::{Failure, Fatal};
use wasmtime::component::{Component, InstancePre, Linker};
use wasmtime::{Config, Engine};

use super::guest::{self, Guest, Limit};
use super::{cache, cannot_start, failure, meter};

static PAGE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/page.wasm"));
static SITEMAP: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sitemap.wasm"));

pub struct BuiltIn {
    name: &'static str,
    wasm: &'static [u8],
    limit: Limit,
    engine: Engine,
    linked: OnceLock<Result<InstancePre<Guest>, Failure>>,
}

impl BuiltIn {
    pub fn page(limit: Limit) -> Result<Self, Fatal> {
        Self::new("page", PAGE, limit)
    }

    pub fn sitemap() -> Result<Self, Fatal> {
        Self::new("sitemap", SITEMAP, Limit::Time)
    }

    fn new(name: &'static str, wasm: &'static [u8], limit: Limit) -> Result<Self, Fatal> {
        let mut config = Config::new();
        // Copy-on-write needs an in-memory file, and reused instances gain nothing from it.
        config.memory_init_cow(false);
        let engine = guest::engine(config, limit).map_err(cannot_start)?;
        Ok(Self { name, wasm, limit, engine, linked: OnceLock::new() })
    }

    pub fn linked(&self) -> Result<&InstancePre<Guest>, Failure> {
        self.linked.get_or_init(|| self.link().map_err(failure)).as_ref().map_err(Clone::clone)
    }

    fn link(&self) -> wasmtime::Result<InstancePre<Guest>> {
        let Self { name, wasm, engine, .. } = self;
        let component = match self.limit {
            Limit::Time => cache::load(engine, name, wasm, || Component::new(engine, wasm)),
            Limit::Steps(steps) => cache::load(engine, &format!("{name}-{steps}"), wasm, || {
                Component::new(engine, meter::metered(wasm, steps)?)
            }),
        };
        let mut linker = Linker::new(engine);
        wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
        linker.instantiate_pre(&component?)
    }
}
