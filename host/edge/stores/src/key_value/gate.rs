//! Keeps an instance's calls to the store apart from its listings of the keys.
//!
//! Spin's default store holds its one connection while it streams the keys, and any other call blocks
//! the caller's instance until the connection is free. Were that the instance which reads the stream,
//! nothing would free it, and every later request to the app would hang.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

static CALLS: AtomicUsize = AtomicUsize::new(0);
static IS_LISTING: AtomicBool = AtomicBool::new(false);

pub struct Call(());
pub struct Listing(());

/// Polls, because one request cannot wake another.
async fn until(is_ready: impl Fn() -> bool) {
    while !is_ready() {
        spin_sdk::time::sleep(Duration::from_millis(1)).await;
    }
}

impl Call {
    pub async fn enter() -> Self {
        until(|| !IS_LISTING.load(Relaxed)).await;
        CALLS.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Listing {
    pub async fn enter() -> Self {
        until(|| !IS_LISTING.swap(true, Relaxed)).await;
        let listing = Self(());
        until(|| CALLS.load(Relaxed) == 0).await;
        listing
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        CALLS.fetch_sub(1, Relaxed);
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        IS_LISTING.store(false, Relaxed);
    }
}
