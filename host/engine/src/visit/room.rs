//! Where fetched pages wait for the parser.

use std::sync::{Arc, LazyLock};

use async_lock::{Semaphore, SemaphoreGuardArc};

const LARGE_BYTES: usize = 64 << 10;

/// A page keeps its request's slot until it has
/// a place, so fetching pauses when the room is full. Small pages are quick, and need a longer queue.
pub(crate) struct ParseRoom {
    small: Arc<Semaphore>,
    large: Arc<Semaphore>,
}

impl ParseRoom {
    pub const PLACES: usize = 64;

    pub fn new() -> Self {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        let places = |count| Arc::new(Semaphore::new(count));
        Self { small: places(Self::PLACES), large: places((6 * *CORES).min(Self::PLACES)) }
    }

    pub(super) async fn enter(&self, bytes: usize) -> SemaphoreGuardArc {
        if bytes > LARGE_BYTES { &self.large } else { &self.small }.acquire_arc().await
    }
}
