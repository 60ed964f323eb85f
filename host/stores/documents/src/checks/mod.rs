//! The checks that each database must pass. They panic at the first broken promise.

mod interrupted;

use std::collections::BTreeSet;
use std::time::{Duration, UNIX_EPOCH};

use futures::future::{BoxFuture, try_join_all};
use sitesheaf_engine::Fatal;
use sitesheaf_engine::seam::Clock;
use sitesheaf_engine::shared::{
    Definition, Entry, Holder, JobStore, Lease, PageSink, Phase, Record, conformance, mark,
};

pub use self::interrupted::interrupted;
use crate::cell::Cell;
use crate::{Connect, Store};

const LONG: Duration = Duration::from_secs(600);

struct Wall;

impl Clock for Wall {
    fn now(&self) -> Duration {
        UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    fn sleep(&self, length: Duration) -> BoxFuture<'static, ()> {
        Box::pin(tokio::time::sleep(length))
    }
}

fn entries(numbers: impl Iterator<Item = u64>) -> Vec<Entry> {
    numbers.map(|n| Entry { url: format!("u{n}"), depth: 0, rank: n as i64 % 2 }).collect()
}

/// Too long to lie in the record's own row.
fn body_of(url: &str) -> String {
    url.repeat(300)
}

fn saved(Lease { index, url, .. }: Lease) -> Record {
    Record { index, body: body_of(&url), url, is_saved: true, at_ms: 1 }
}

/// The engine's suites, on an empty database.
pub async fn conforms<D: Connect + PageSink>(url: &str) -> Result<(), Fatal> {
    let (store, other) = (Store::<D>::connect(url).await?, Store::<D>::connect(url).await?);
    conformance::job_store(&store, &Wall).await?;
    conformance::unfinished(&store).await?;
    conformance::retried(&store).await?;
    conformance::pacer(&store, &other, &Wall).await;
    conformance::sink(&store).await
}

/// Four workers admit the same URLs, and lease and complete them, all at once.
pub async fn crowd<D: Connect>(url: &str) -> Result<(), Fatal> {
    let store = Store::<D>::connect(url).await?;
    for (job, max_pages, expected) in [("all", None, 120), ("limited", Some(77), 77)] {
        let definition = Definition { max_pages, ..Definition::default() };
        let workers = ["a", "b", "c", "d"].map(|worker| work::<D>(url, job, &definition, worker));
        let shares = try_join_all(workers).await?;
        store.mark(job, mark::LISTED, Some("")).await?;

        let status = store.status(job).await?.unwrap_or_default();
        assert_eq!((status.admitted, status.saved, status.leased), (120, expected, 0));
        assert_eq!(status.phase(), Phase::Finished);
        assert_eq!(shares.concat().len() as u64, expected, "a URL was leased twice");
        let records = store.records(job, true, 0, 999, usize::MAX).await?;
        for share in shares {
            let stored: Vec<_> = records.iter().filter(|it| share.contains(it)).cloned().collect();
            assert_eq!(stored, share, "a worker's records are in the order that it gave them");
        }
        let mut all = store.unfinished(job, 0, 999).await?;
        all.extend(records.into_iter().map(|it| (it.index, it.url)));
        all.sort();
        assert!(all.iter().map(|it| it.0).eq(1..=120), "{all:?}");
        assert_eq!(all.iter().map(|it| &it.1).collect::<BTreeSet<_>>().len(), 120);
    }
    Ok(())
}

async fn work<D: Connect>(
    url: &str,
    job: &str,
    definition: &Definition,
    worker: &str,
) -> Result<Vec<Record>, Fatal> {
    let (store, mut done) = (Store::<D>::connect(url).await?, Vec::new());
    store.create(job, definition).await?;
    for round in 0.. {
        store.admit(job, &entries((round * 15..round * 15 + 25).filter(|n| *n < 120))).await?;
        let leases = store.lease(job, Holder { worker, length: LONG }, 4).await?;
        if leases.is_empty() && round >= 8 {
            break;
        }
        let records: Vec<_> = leases.into_iter().map(saved).collect();
        store.complete(job, &records).await?;
        done.extend(records);
    }
    Ok(done)
}

/// A spec, a value, a body and a set of leases that each outgrow a document of 2 MB.
pub async fn large<D: Connect>(url: &str) -> Result<(), Fatal> {
    let (store, job) = (Store::<D>::connect(url).await?, "large");
    let text = "é\u{1}\"".repeat(550_000);
    let definition = Definition { spec: text.clone(), ..Definition::default() };
    store.create(job, &definition).await?;
    assert!(store.definition(job).await? == Some(definition));
    store.put("", "large", Some(&text)).await?;
    assert!(store.get("", "large").await?.as_ref() == Some(&text));
    store.put("", "large", None).await?;

    let urls: Vec<_> = (0..110).map(|n| format!("{n:020000}")).collect();
    store.admit_listed(job, &urls).await?;
    let holder = Holder { worker: "a", length: LONG };
    let leases = store.lease(job, holder, 999).await?;
    assert!((1..110).contains(&leases.len()));
    let record = Record { body: text, ..saved(leases[0].clone()) };
    store.complete(job, std::slice::from_ref(&record)).await?;
    assert!(store.records(job, true, 0, 9, 1).await? == [record]);
    assert_eq!(store.lease(job, holder, 999).await?.len(), 1);
    store.delete(job).await
}

/// Leaves the database in a format that is not this one.
pub async fn later_format<D: Connect>(url: &str) -> Result<(), Fatal> {
    let documents = D::connect(url).await?;
    let mut cell = Cell::new(&documents, "store", "format");
    cell.read::<u64>().await?;
    assert!(cell.write(&99).await?);
    let refusal = Store::<D>::connect(url).await.err().map(|it| it.to_string());
    assert!(refusal.is_some_and(|it| it.contains("format version 99")));
    Ok(())
}
