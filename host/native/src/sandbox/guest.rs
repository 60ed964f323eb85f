//! What one instance may touch and use: a WASI context with nothing in it, 512 MiB and 10 s.

use std::time::{Duration, Instant};

use wasmtime::component::ResourceTable;
use wasmtime::{Config, Engine, ResourceLimiter, Store, Trap, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxBuilder, WasiCtxView, WasiView};

const MAX_MEMORY_BYTES: usize = 512 << 20;
const MAX_TABLE_ENTRIES: usize = 1 << 20;
pub const MAX_CALL: Duration = Duration::from_secs(10);
/// On a busy machine a call may take this long to get its share of a core.
const MAX_STARVED: Duration = Duration::from_secs(120);
const TICK: Duration = Duration::from_millis(100);

/// What stops a call that goes on too long.
#[derive(Clone, Copy, PartialEq)]
pub enum Limit {
    Time,
    /// The component must be [`metered`](super::meter::metered).
    Steps(i32),
}

/// For [`Limit::Time`], the engine's clock runs for as long as it lives.
pub fn engine(mut config: Config, limit: Limit) -> wasmtime::Result<Engine> {
    config.epoch_interruption(limit == Limit::Time).native_unwind_info(cfg!(windows));
    // By default each memory takes 4 GiB of addresses, which spares the code any check of bounds.
    #[cfg(unix)]
    if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
        config.memory_reservation(MAX_MEMORY_BYTES as u64).memory_guard_size(64 << 10);
    }
    if std::env::var_os("SHEAF_PERF_MAP").is_some() {
        config.profiler(wasmtime::ProfilingStrategy::PerfMap);
    }
    let engine = Engine::new(&config)?;
    if limit == Limit::Time {
        let ticked = engine.weak();
        std::thread::spawn(move || {
            while ticked.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                std::thread::sleep(TICK);
            }
        });
    }
    Ok(engine)
}

/// This thread's time on a core, where the system tells.
fn time_worked() -> Option<Duration> {
    #[cfg(unix)]
    return rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().ok();
    #[cfg(not(unix))]
    None
}

/// Why a call failed, in a user's words.
pub fn cause(error: &wasmtime::Error) -> String {
    match error.downcast_ref() {
        Some(Trap::Interrupt) => format!("over the time limit of {} s", MAX_CALL.as_secs()),
        Some(Trap::StackOverflow) => "stack overflow".into(),
        _ => error.root_cause().to_string(),
    }
}

pub struct Guest<T = ()> {
    wasi: WasiCtx,
    table: ResourceTable,
    pub memory_bytes: usize,
    /// When the present call began, by the clock and by [`time_worked`].
    began: (Instant, Option<Duration>),
    /// What stands behind the instance's other imports.
    pub host: T,
}

impl<T: Send + 'static> Guest<T> {
    pub fn store(engine: &Engine, mut wasi: WasiCtxBuilder, host: T) -> Store<Self> {
        let wasi = wasi.allow_tcp(false).allow_udp(false).build();
        let mut table = ResourceTable::new();
        table.set_max_capacity(1 << 12);
        let mut store = Store::new(
            engine,
            Self { wasi, table, memory_bytes: 0, began: (Instant::now(), None), host },
        );
        store.limiter(|guest| guest);
        Self::restart_clock(&mut store);
        store
    }

    pub fn restart_clock(store: &mut Store<Self>) {
        if store.engine().get_epoch_interruption() {
            store.data_mut().began = (Instant::now(), time_worked());
            store.set_epoch_deadline(MAX_CALL.div_duration_f32(TICK) as u64 + 1);
        }
    }
}

impl Guest {
    /// For our own components, which never sleep. Their time is counted on a core, so that a busy
    /// machine fails no page.
    pub fn built_in(engine: &Engine) -> Store<Self> {
        let mut store = Self::store(engine, WasiCtxBuilder::new(), ());
        store.epoch_deadline_callback(|store| {
            let (since, worked) = store.data().began;
            let spent = time_worked().zip(worked).map(|(now, then)| now.saturating_sub(then));
            let is_starved = spent.is_some_and(|it| it < MAX_CALL) && since.elapsed() < MAX_STARVED;
            Ok(if is_starved { UpdateDeadline::Continue(1) } else { UpdateDeadline::Interrupt })
        });
        store
    }
}

impl<T: Send> WasiView for Guest<T> {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl<T: Send> ResourceLimiter for Guest<T> {
    fn memory_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.memory_bytes = self.memory_bytes.saturating_add(to - from);
        if self.memory_bytes > MAX_MEMORY_BYTES {
            wasmtime::bail!("over the memory limit of {} MiB", MAX_MEMORY_BYTES >> 20);
        }
        Ok(true)
    }

    fn memory_grow_failed(&mut self, _: wasmtime::Error) -> wasmtime::Result<()> {
        wasmtime::bail!("out of memory: the system, or a limit on this process, allows no more")
    }

    fn table_growing(&mut self, _: usize, to: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(to <= MAX_TABLE_ENTRIES)
    }
}
