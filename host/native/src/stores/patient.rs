//! Waits out a store that is away. Every call of a store is safe to make again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use sitesheaf_engine::seam::{Event, Watcher};
use sitesheaf_engine::shared::{Holder, JobStore, Lease, PageSink, Record, SinkPage};
use sitesheaf_engine::{Fatal, forward};

const PATIENCE: Duration = Duration::from_secs(600);

pub struct Patient<T> {
    inner: Arc<T>,
    watcher: Arc<dyn Watcher>,
    is_away: AtomicBool,
}

impl<T> Patient<T> {
    pub fn new(inner: Arc<T>, watcher: Arc<dyn Watcher>) -> Self {
        Self { inner, watcher, is_away: AtomicBool::new(false) }
    }

    async fn forward<V, F: Future<Output = Result<V, Fatal>>>(
        &self,
        call: impl Fn() -> F,
    ) -> Result<V, Fatal> {
        let start = Instant::now();
        loop {
            match call().await {
                Err(Fatal::Away(cause)) if start.elapsed() < PATIENCE => {
                    if !self.is_away.swap(true, Ordering::Relaxed) {
                        self.watcher.notice(Event::Warning(format!(
                            "{cause}; waiting for it to come back"
                        )));
                    }
                    tokio::time::sleep(
                        (start.elapsed() / 4)
                            .clamp(Duration::from_millis(50), Duration::from_secs(2)),
                    )
                    .await;
                }
                answer => {
                    if answer.is_ok() && self.is_away.swap(false, Ordering::Relaxed) {
                        self.watcher.notice(Event::Note("The store is back.".into()));
                    }
                    return answer;
                }
            }
        }
    }
}

forward! {
    job store [impl<T: JobStore> JobStore for Patient<T>] {
        lease(job: &str, holder: Holder<'_>, count: usize) -> Vec<Lease>;
        renew(job: &str, holder: Holder<'_>, indexes: &[u64]) -> ();
        release(job: &str, worker: &str, indexes: &[u64]) -> ();
        complete(job: &str, records: &[Record]) -> ();
    }
}

forward! {
    [impl<T: PageSink> PageSink for Patient<T>] {
        put(job: &str, pages: &[SinkPage]) -> ();
        get(job: &str, urls: &[String]) -> Vec<SinkPage>;
        remove(job: &str, urls: &[String]) -> ();
    }

    fn max_page_bytes(&self) -> usize {
        self.inner.max_page_bytes()
    }
}
