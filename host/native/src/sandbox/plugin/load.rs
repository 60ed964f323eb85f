//! Compiles and links a plugin, or says why the file is none and how to mend that.

use std::num::NonZero;
use std::sync::Arc;
use std::time::Instant;

use sitesheaf_engine::Fatal;
use sitesheaf_engine::seam::{Event, Watcher};
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, StoreContextMut};
use wasmtime_wasi::clocks::WasiClocksView;
use wasmtime_wasi::p2::bindings::clocks::monotonic_clock::Host as _;

use super::{Chain, Plugin, PluginFile, Plugins, Visitor, bindings};
use crate::sandbox::guest::{self, Guest, Limit};
use crate::sandbox::{cache, cannot_start};

const EXPORT: &str = "sitesheaf:parse/extractor@";
const VERSION: &str = "0.1.";
const WASI: [&str; 6] = ["cli", "clocks", "filesystem", "io", "random", "sockets"];
/// The version that wasmtime-wasi links, which also serves plugins built for earlier ones.
const CLOCK: &str = "wasi:clocks/monotonic-clock@0.2.12";
const START_OVER: &str = "`sheaf plugin new` writes a project that builds one";
const MAX_FIELDS: usize = 1_000;
/// Past this size, compiling takes long enough to mention.
const SLOW_BYTES: usize = 1 << 20;

impl Plugins {
    /// Reads, compiles and checks every file. The first use of a large plugin takes a while.
    pub async fn load(&mut self, watcher: Arc<dyn Watcher>) -> Result<Arc<Chain>, Fatal> {
        if self.is_empty() {
            let fault = || Fatal::Usage("--plugin-option needs --plugin FILE.wasm".into());
            return self.options.is_empty().then(Arc::default).ok_or_else(fault);
        }
        let read = |file: &mut PluginFile| file.read().map(|wasm| (file.clone(), wasm));
        let files: Vec<_> = self.files.iter_mut().map(read).collect::<Result<_, _>>()?;
        let loading = tokio::task::spawn_blocking(move || {
            let linker = linker().map_err(cannot_start)?;
            let load = |(file, wasm): &(PluginFile, Vec<u8>)| {
                let refused = |why| Fatal::Other(format!("plugin {}: {why}", file.path.display()));
                load(&linker, file, wasm, &*watcher).map_err(refused)
            };
            files.iter().map(load).collect::<Result<_, _>>()
        });
        let plugins = loading.await.map_err(|error| cannot_start(error.into()))??;
        Ok(Arc::new(Chain { plugins, options: self.options.clone() }))
    }
}

/// With pooled, copy-on-write memories, a fresh instance costs about as much as the pages it touches.
fn engine() -> wasmtime::Result<Engine> {
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get) as u32 + 1;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(threads)
        .total_core_instances(256 * threads)
        .max_core_instances_per_component(256)
        .total_memories(4 * threads)
        .max_memories_per_component(4)
        .total_tables(16 * threads)
        .max_tables_per_component(16)
        .max_tables_per_module(16)
        .table_elements(1 << 18)
        .max_component_instance_size(64 << 20)
        .max_core_instance_size(64 << 20)
        .linear_memory_keep_resident(2 << 20)
        .table_keep_resident(4 << 10)
        .pagemap_scan(Enabled::Auto);
    let mut config = Config::new();
    config.allocation_strategy(pool);
    guest::engine(config, Limit::Time)
}

fn linker() -> wasmtime::Result<Linker<Guest<Visitor>>> {
    let mut linker = Linker::<Guest<Visitor>>::new(&engine()?);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
    bindings::Plugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| &mut guest.host)?;

    // A sleeping instance cannot be interrupted, so no timer outlasts its deadline.
    type Context<'a> = StoreContextMut<'a, Guest<Visitor>>;
    let wake = |mut store: Context<'_>, (nanos,): (u64,)| {
        let left = store.data().host.deadline.saturating_duration_since(Instant::now());
        Ok((store.data_mut().clocks().subscribe_duration(nanos.min(left.as_nanos() as u64))?,))
    };
    let mut clock = linker.allow_shadowing(true).instance(CLOCK)?;
    clock
        .func_wrap("now", |mut store: Context<'_>, ()| Ok((store.data_mut().clocks().now()?,)))?;
    clock.func_wrap("resolution", |mut store: Context<'_>, ()| {
        Ok((store.data_mut().clocks().resolution()?,))
    })?;
    clock.func_wrap("subscribe-duration", wake)?;
    clock.func_wrap("subscribe-instant", move |mut store: Context<'_>, (when,): (u64,)| {
        let now = store.data_mut().clocks().now()?;
        wake(store, (when.saturating_sub(now),))
    })?;
    Ok(linker)
}

fn load(
    linker: &Linker<Guest<Visitor>>,
    file: &PluginFile,
    wasm: &[u8],
    watcher: &dyn Watcher,
) -> Result<Plugin, String> {
    match wasm {
        [0, b'a', b's', b'm', _, _, 1, 0, ..] => {}
        [0, b'a', b's', b'm', ..] => {
            return Err(
                "it is a core WebAssembly module and not a component: build it for wasm32-wasip2"
                    .into(),
            );
        }
        _ => {
            return Err(format!(
                "it is not a WebAssembly component: give the built .wasm file; {START_OVER}"
            ));
        }
    }
    let (engine, shown) = (linker.engine(), file.path.display());
    let compile = || {
        if wasm.len() > SLOW_BYTES {
            watcher.notice(Event::Note(format!("Compiling {shown}, which is needed only once.")));
        }
        Component::new(engine, wasm)
    };
    let component = cache::load(engine, &file.sha256, wasm, compile).map_err(|error| {
        format!("it is not a valid component ({}): build it again", guest::cause(&error))
    })?;

    let shape = component.component_type();
    let exports: Vec<_> = shape.exports(engine).map(|(name, _)| name.to_owned()).collect();
    let Some(interface) = exports.iter().find(|name| name.starts_with(EXPORT)).cloned() else {
        let has = if exports.is_empty() { "nothing".into() } else { exports.join(", ") };
        return Err(format!(
            "it has the wrong interface: it exports {has:.200} and not {EXPORT}{VERSION}0; {START_OVER}"
        ));
    };
    let rebuild = "build it against the wit/plugin.wit that `sheaf plugin new` writes";
    if !interface[EXPORT.len()..].starts_with(VERSION) {
        return Err(format!("it exports {interface}, and this sheaf speaks {VERSION}x: {rebuild}"));
    }
    let imports = shape.imports(engine).filter(|(_, import)| !has_only_types(engine, &import.ty));
    let imports: Vec<_> = imports.map(|(name, _)| name.to_owned()).collect();
    let foreign: Vec<_> = imports.iter().filter(|name| !is_offered(name)).cloned().collect();
    if !foreign.is_empty() {
        return Err(format!(
            "it imports {:.400}, which plugins do not get: build it without that (with jco, add `--disable http fetch-event`)",
            foreign.join(", ")
        ));
    }
    let linked = linker.instantiate_pre(&component).and_then(bindings::PluginPre::new);
    let linked =
        linked.map_err(|error| format!("it has the wrong interface ({error:#}): {rebuild}"))?;

    let name = file.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut plugin = Plugin {
        name,
        fields: Vec::new(),
        interface,
        imports,
        linked,
        printed: Default::default(),
        answered: 0.into(),
    };
    let described = plugin
        .call(None, |exports, store| exports.sitesheaf_parse_extractor().call_describe(store));
    let (description, _) = described.map_err(|failure| format!("it does not start: {failure}"))?;
    let name: String =
        description.name.trim().chars().filter(|c| !c.is_control() && *c != ':').take(60).collect();
    if !name.is_empty() {
        plugin.name = name;
    }
    plugin.fields = description.fields;
    if plugin.fields.len() > MAX_FIELDS {
        return Err(format!("it lists too many fields: over {MAX_FIELDS}"));
    }
    Ok(plugin)
}

/// Such an import gives a plugin nothing to call. componentize-py adds one.
fn has_only_types(engine: &Engine, import: &ComponentItem) -> bool {
    let ComponentItem::ComponentInstance(interface) = import else { return false };
    let mut items = interface.exports(engine).peekable();
    items.peek().is_some() && items.all(|(_, it)| matches!(it.ty, ComponentItem::Type(_)))
}

fn is_offered(import: &str) -> bool {
    let is_wasi = WASI.iter().any(|package| import.starts_with(&format!("wasi:{package}/")));
    is_wasi && import.contains("@0.2.")
        || import.starts_with(&format!("sitesheaf:parse/document@{VERSION}"))
}
