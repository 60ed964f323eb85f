//! Bounds the memory of the bodies in flight, over all of a client's forks.
//!
//! A body's first bytes are free, and further ones come from a pool. One that finds the pool empty
//! waits for one of a few places, where it may grow to any size. Whoever has a place waits for no more
//! memory, so some body can always end and be freed.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use async_lock::{Semaphore, SemaphoreGuardArc};

const FREE_BYTES: usize = 512 << 10;
const POOL_BYTES: usize = 128 << 20;
const PLACES: usize = 4;

pub struct Budget {
    pooled: AtomicUsize,
    places: Arc<Semaphore>,
}

/// What one body has of a budget, until this is dropped.
pub struct Allowance {
    budget: Arc<Budget>,
    pooled: usize,
    place: Option<SemaphoreGuardArc>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { pooled: AtomicUsize::new(0), places: Arc::new(Semaphore::new(PLACES)) }
    }
}

impl Budget {
    pub fn allowance(self: &Arc<Self>) -> Allowance {
        Allowance { budget: self.clone(), pooled: 0, place: None }
    }
}

impl Allowance {
    /// Counts a body that has grown to this size. Gives false if it must [`wait`](Self::wait) now.
    pub fn covers(&mut self, bytes: usize) -> bool {
        let more = bytes.saturating_sub(FREE_BYTES + self.pooled);
        if more == 0 || self.place.is_some() {
            return true;
        }
        self.pooled += more;
        self.budget.pooled.fetch_add(more, Relaxed) + more <= POOL_BYTES
    }

    pub async fn wait(&mut self) {
        self.place = Some(self.budget.places.acquire_arc().await);
        self.leave_pool();
    }

    fn leave_pool(&mut self) {
        self.budget.pooled.fetch_sub(std::mem::take(&mut self.pooled), Relaxed);
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        self.leave_pool();
    }
}
