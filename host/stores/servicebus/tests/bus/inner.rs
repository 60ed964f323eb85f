//! The store beside the queue, and the steps that the tests share.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use futures::future::BoxFuture;
use rusqlite::types::Value as Cell;
use serde_json::Value;
use sitesheaf_engine::seam::Clock;
use sitesheaf_engine::shared::{Definition, Holder, JobStore, Record, SqlStore, Sqlite, mark};
use sitesheaf_engine::{Fatal, lock};
use sitesheaf_servicebus::ServiceBus;

pub const JOB: &str = "job";
pub const WORKER: Holder<'_> = Holder { worker: "w", length: Duration::from_secs(30) };
/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(30);

struct Memory(Mutex<rusqlite::Connection>);

#[async_trait]
impl Sqlite for Memory {
    async fn run(&self, sql: &str, parameters: Vec<Value>) -> Result<Vec<Vec<Value>>, Fatal> {
        let bound = parameters.iter().map(|it| match (it.as_str(), it.as_i64()) {
            (Some(text), _) => Cell::from(text.to_owned()),
            (_, number) => Cell::from(number),
        });
        let cells = |row: &rusqlite::Row<'_>| {
            let cell = |at| match row.get_unwrap(at) {
                Cell::Integer(it) => Value::from(it),
                Cell::Text(it) => Value::from(it),
                _ => Value::Null,
            };
            Ok((0..row.as_ref().column_count()).map(cell).collect())
        };
        lock(&self.0)
            .prepare(sql)
            .and_then(|mut it| it.query_map(rusqlite::params_from_iter(bound), cells)?.collect())
            .map_err(|error| Fatal::Other(error.to_string()))
    }
}

/// Moves only when a test moves it.
#[derive(Default)]
pub struct Minutes(AtomicU64);

impl Minutes {
    pub fn pass(&self, minutes: u64) {
        self.0.fetch_add(minutes, Ordering::Relaxed);
    }
}

impl Clock for Minutes {
    fn now(&self) -> Duration {
        Duration::from_secs(1 + 60 * self.0.load(Ordering::Relaxed))
    }

    fn sleep(&self, length: Duration) -> BoxFuture<'static, ()> {
        Box::pin(tokio::time::sleep(length))
    }
}

pub struct Inner {
    pub store: Arc<dyn JobStore>,
    pub clock: Arc<Minutes>,
}

impl Inner {
    pub async fn empty() -> Self {
        let db = Memory(rusqlite::Connection::open_in_memory().unwrap().into());
        let clock = Arc::new(Minutes::default());
        Self { store: Arc::new(SqlStore::open(db, clock.clone()).await.unwrap()), clock }
    }

    pub async fn with_pages(count: u64) -> Self {
        let inner = Self::empty().await;
        inner.list(JOB, count).await;
        inner
    }

    pub async fn list(&self, job: &str, count: u64) {
        let urls: Vec<_> = (1..=count).map(|n| format!("u{n}")).collect();
        self.store.create(job, &Definition::default()).await.unwrap();
        self.store.admit_listed(job, &urls).await.unwrap();
        self.store.mark(job, mark::LISTED, Some("")).await.unwrap();
    }

    /// A worker that gets what it sends within the same call.
    pub async fn alone(&self, url: &str) -> ServiceBus {
        self.worker(url).await.waiting(PATIENCE)
    }

    pub async fn worker(&self, url: &str) -> ServiceBus {
        ServiceBus::connect(url, self.store.clone()).await.unwrap()
    }
}

pub fn saved(index: u64) -> Record {
    Record { index, url: format!("u{index}"), is_saved: true, body: "page".into(), at_ms: 1 }
}

pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let poll = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    assert!(tokio::time::timeout(PATIENCE, poll).await.is_ok(), "never happened: {what}");
}

/// The next leases' indexes and lapses, by index.
pub async fn take(bus: &ServiceBus, job: &str, count: usize) -> Vec<(u64, u32)> {
    let mut taken = Vec::new();
    until("the leases arrive", async || {
        let leases = bus.lease(job, WORKER, count - taken.len()).await.unwrap();
        taken.extend(leases.iter().map(|it| (it.index, it.lapses)));
        taken.len() == count
    })
    .await;
    taken.sort_unstable();
    taken
}
