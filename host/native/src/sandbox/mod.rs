//! Runs the components on wasmtime, with no files, network or environment.

mod cache;
mod page;
mod pool;
mod sitemap;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use sitesheaf_engine::page::{Options, Page, Source};
use sitesheaf_engine::seam::{Parser, UrlReader};
use sitesheaf_engine::{Failure, Fatal};
use url::Url;
use wasmtime::component::{InstancePre, Linker, ResourceTable};
use wasmtime::{Config, Engine, ResourceLimiter, Store, Trap};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use self::pool::Pool;

const PAGE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/page.wasm"));
const SITEMAP: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sitemap.wasm"));

const MAX_MEMORY_BYTES: usize = 512 << 20;
const MAX_CALL: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_millis(100);

/// The built-in components. Each is loaded when it is first needed.
pub struct Sandbox {
    engine: Engine,
    pages: Pool,
    sitemap: OnceLock<Result<InstancePre<Guest>, Failure>>,
}

impl Sandbox {
    pub fn new() -> Result<Self, Fatal> {
        let mut config = Config::new();
        config.epoch_interruption(true).native_unwind_info(cfg!(windows));
        // Copy-on-write needs an in-memory file, and reused instances gain nothing from it.
        config.memory_init_cow(false);
        if std::env::var_os("SHEAF_PERF_MAP").is_some() {
            config.profiler(wasmtime::ProfilingStrategy::PerfMap);
        }
        let engine = Engine::new(&config)
            .map_err(|error| Fatal::Other(format!("cannot start the sandbox: {error:#}")))?;
        let ticked = engine.weak();
        std::thread::spawn(move || {
            while ticked.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                std::thread::sleep(TICK);
            }
        });
        Ok(Self { pages: Pool::new(engine.clone()), engine, sitemap: OnceLock::new() })
    }

    /// Finds a bad selector or schema before anything is fetched. Gives the schema's field names.
    pub async fn check(&self, options: &Arc<Options>) -> Result<Option<Vec<String>>, Fatal> {
        let options = options.clone();
        let checked = self.pages.call(move |extractor| {
            let fields = options
                .schema
                .as_deref()
                .map(|schema| extractor.check(schema))
                .transpose()?
                .transpose();
            let nothing = Source { url: None, content_type: None, body: bytes::Bytes::new() };
            let page = extractor.extract(nothing, &options)?;
            Ok(fields.and_then(|fields| page.map(|_| fields)))
        });
        checked.await.map_err(|failure| Fatal::Other(failure.to_string()))?.map_err(Fatal::Usage)
    }
}

#[async_trait]
impl Parser for Sandbox {
    async fn page(&self, source: Source, options: &Arc<Options>) -> Result<Page, Failure> {
        let options = options.clone();
        self.pages
            .call(move |extractor| extractor.extract(source, &options))
            .await?
            .map_err(Failure::Parser)
    }

    fn url_reader(
        &self,
        base: Option<&Url>,
        max_bytes: u64,
    ) -> Result<Box<dyn UrlReader>, Failure> {
        let component = self.sitemap.get_or_init(|| link(&self.engine, "sitemap", SITEMAP));
        let reader =
            sitemap::Reader::new(component.as_ref().map_err(Clone::clone)?, base, max_bytes);
        Ok(Box::new(reader.map_err(failure)?))
    }
}

fn link(engine: &Engine, name: &str, wasm: &[u8]) -> Result<InstancePre<Guest>, Failure> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker).map_err(failure)?;
    linker.instantiate_pre(&cache::load(engine, name, wasm).map_err(failure)?).map_err(failure)
}

fn failure(error: wasmtime::Error) -> Failure {
    Failure::Parser(match error.downcast_ref() {
        Some(Trap::Interrupt) => format!("over the time limit of {} s", MAX_CALL.as_secs()),
        _ => error.root_cause().to_string(),
    })
}

/// What one instance may touch: a WASI context with nothing in it.
struct Guest {
    wasi: WasiCtx,
    table: ResourceTable,
    memory_bytes: usize,
}

impl Guest {
    fn store(engine: &Engine) -> Store<Self> {
        let wasi = WasiCtx::builder().allow_tcp(false).allow_udp(false).build();
        let mut store =
            Store::new(engine, Self { wasi, table: ResourceTable::new(), memory_bytes: 0 });
        store.limiter(|guest| guest);
        Self::restart_clock(&mut store);
        store
    }

    fn restart_clock(store: &mut Store<Self>) {
        store.set_epoch_deadline(MAX_CALL.div_duration_f32(TICK) as u64 + 1);
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl ResourceLimiter for Guest {
    fn memory_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.memory_bytes += to - from;
        if self.memory_bytes > MAX_MEMORY_BYTES {
            wasmtime::bail!("over the memory limit of {} MiB", MAX_MEMORY_BYTES >> 20);
        }
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, to: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(to <= 1 << 20)
    }
}
