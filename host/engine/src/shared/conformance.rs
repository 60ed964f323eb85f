//! The checks that every back end must pass. They panic at the first broken promise.

use std::time::Duration;

use super::{Definition, Entry, Holder, JobStore, Lease, PageSink, Phase, Record, SinkPage, mark};
use crate::Fatal;
use crate::seam::{Clock, Pacer};

const SHORT: Duration = Duration::from_millis(300);
const LONG: Duration = Duration::from_secs(600);
const A: Holder<'_> = Holder { worker: "a", length: LONG };
const B: Holder<'_> = Holder { worker: "b", length: LONG };

fn entry(url: &str, rank: i64) -> Entry {
    Entry { url: url.into(), depth: rank.unsigned_abs().min(9) as u32, rank }
}

fn record(index: u64, is_saved: bool, body: &str) -> Record {
    Record { index, url: format!("u{index}"), is_saved, body: body.into(), at_ms: 7 }
}

fn indexes(leases: Vec<Lease>) -> Vec<u64> {
    leases.into_iter().map(|lease| lease.index).collect()
}

/// Uses jobs whose names start with `check`, in a store that has no others.
pub async fn job_store(store: &dyn JobStore, clock: &dyn Clock) -> Result<(), Fatal> {
    definitions(store, "check one: \"é\" {x}").await?;
    queue(store, "check-queue").await?;
    lapses(store, clock, "check-lapses").await?;
    limit_and_levels(store).await?;
    records(store, "check-records").await?;
    for job in store.jobs().await? {
        store.delete(&job.name).await?;
    }
    assert_eq!(store.jobs().await?, []);
    Ok(())
}

async fn fill(
    store: &dyn JobStore,
    job: &str,
    definition: Definition,
    ranks: &[i64],
) -> Result<(), Fatal> {
    store.create(job, &definition).await?;
    let entries: Vec<_> =
        (1..).zip(ranks).map(|(n, rank)| entry(&format!("u{n}"), *rank)).collect();
    store.admit(job, &entries).await
}

pub async fn definitions(store: &dyn JobStore, job: &str) -> Result<(), Fatal> {
    let first = Definition { spec: "{\"a\": \"é\"}".into(), max_pages: Some(3), by_levels: true };
    assert_eq!((store.definition(job).await?, store.status(job).await?), (None, None));
    assert_eq!(store.create(job, &first).await?, first);
    assert_eq!(store.create(job, &Definition::default()).await?, first);
    store.mark(job, "a.b $c", Some("x")).await?;
    store.mark(job, mark::CANCELLED, Some("")).await?;
    assert_eq!(store.jobs().await?[0].phase(), Phase::Cancelled);
    store.mark(job, mark::CANCELLED, None).await?;
    assert_eq!(
        Vec::from_iter(store.jobs().await?.remove(0).marks),
        [("a.b $c".into(), "x".into())]
    );

    store.put(job, "k", Some("own")).await?;
    store.put("", "k", Some("lasting")).await?;
    assert_eq!(store.get(job, "k").await?.as_deref(), Some("own"));
    store.admit(job, &[entry("u1", 0)]).await?;
    store.delete(job).await?;
    store.admit(job, &[entry("u2", 0)]).await?;
    store.mark(job, mark::LISTED, Some("")).await?;
    assert_eq!((store.status(job).await?, store.lease(job, A, 9).await?), (None, vec![]));
    store.create(job, &first).await?;
    assert_eq!((store.get(job, "k").await?, store.seen(job, "u1", None).await?), (None, None));
    assert_eq!(store.get("", "k").await?.as_deref(), Some("lasting"));
    store.put("", "k", None).await?;
    assert_eq!(store.get("", "k").await?, None);
    Ok(())
}

async fn queue(store: &dyn JobStore, job: &str) -> Result<(), Fatal> {
    fill(store, job, Definition::default(), &[2, 1, 1, 3 - (5 << 32)]).await?;
    assert_eq!(store.seen(job, "alias", Some(2)).await?, Some(2));
    assert_eq!(store.seen(job, "alias", Some(3)).await?, Some(2));
    assert_eq!(store.seen(job, "u1", Some(3)).await?, Some(1));
    store.admit(job, &[entry("u2", 0), entry("alias", 0), entry("u5", 2), entry("u5", 0)]).await?;
    assert_eq!(indexes(store.lease(job, A, 3).await?), [4, 2, 3]);
    let rest = store.lease(job, B, 9).await?;
    assert_eq!(rest[1..], [Lease { index: 5, url: "u5".into(), depth: 2, lapses: 0 }]);
    let mut workers = store.workers(job).await?;
    workers.sort();
    assert_eq!(workers, [("a".into(), 3), ("b".into(), 2)]);
    let status = store.status(job).await?.unwrap_or_default();
    assert_eq!((status.admitted, status.leased, status.pending()), (5, 5, 5));
    Ok(())
}

async fn lapses(store: &dyn JobStore, clock: &dyn Clock, job: &str) -> Result<(), Fatal> {
    let brief = Holder { length: SHORT, ..A };
    fill(store, job, Definition::default(), &[0; 4]).await?;
    assert!(
        store.hold(job, A).await? && !store.hold(job, B).await? && store.hold(job, brief).await?
    );
    store.lease(job, brief, 3).await?;
    store.renew(job, A, &[1]).await?;
    store.renew(job, B, &[2]).await?;
    store.release(job, "b", &[1]).await?;
    store.release(job, "a", &[3]).await?;
    clock.sleep(2 * SHORT).await;
    assert!(store.hold(job, B).await? && !store.hold(job, A).await?);
    let mut again: Vec<_> =
        store.lease(job, B, 2).await?.iter().map(|it| (it.index, it.lapses)).collect();
    again.sort_unstable();
    assert_eq!(again, [(2, 1), (3, 0)]);
    assert_eq!(indexes(store.lease(job, B, 9).await?), [4]);
    Ok(())
}

pub async fn limit_and_levels(store: &dyn JobStore) -> Result<(), Fatal> {
    let job = "check-limit";
    fill(store, job, Definition { max_pages: Some(2), ..Definition::default() }, &[0; 5]).await?;
    store.mark(job, mark::LISTED, Some("")).await?;
    assert_eq!(indexes(store.lease(job, A, 9).await?), [1, 2]);
    store.complete(job, &[record(1, true, "")]).await?;
    assert_eq!(store.lease(job, B, 9).await?, []);
    store.complete(job, &[record(2, false, "")]).await?;
    assert_eq!(indexes(store.lease(job, B, 9).await?), [3]);
    store.complete(job, &[record(3, true, "")]).await?;
    assert_eq!(store.lease(job, B, 9).await?, []);
    assert_eq!(store.status(job).await?.map(|it| it.phase()), Some(Phase::Finished));

    let job = "check-levels";
    fill(store, job, Definition { by_levels: true, ..Definition::default() }, &[0, 1, 0]).await?;
    assert_eq!(indexes(store.lease(job, A, 9).await?), [1, 3]);
    store.complete(job, &[record(1, true, "")]).await?;
    assert_eq!(store.lease(job, B, 9).await?, []);
    store.complete(job, &[record(3, false, "")]).await?;
    assert_eq!(indexes(store.lease(job, B, 9).await?), [2]);
    Ok(())
}

pub async fn records(store: &dyn JobStore, job: &str) -> Result<(), Fatal> {
    fill(store, job, Definition::default(), &[0; 4]).await?;
    store.lease(job, A, 4).await?;
    let [third, first, second] =
        [record(3, true, "é\n\"3\""), record(1, true, "1111"), record(2, true, "2")];
    store.complete(job, &[third.clone(), record(4, false, "http 404")]).await?;
    store
        .complete(
            job,
            &[first.clone(), record(3, true, "late"), record(4, true, "late"), second.clone()],
        )
        .await?;
    assert_eq!(
        store.records(job, true, 0, 9, 99).await?,
        [third.clone(), first.clone(), second.clone()]
    );
    assert_eq!(store.records(job, true, 0, 9, 1).await?, [third]);
    assert_eq!(store.records(job, true, 1, 1, 99).await?, std::slice::from_ref(&first));
    assert_eq!(store.records(job, true, 1, 9, 5).await?, [first, second]);
    assert_eq!(store.records(job, true, 3, 9, 99).await?, []);
    assert_eq!(store.records(job, false, 0, 9, 99).await?, [record(4, false, "http 404")]);
    let status = store.status(job).await?.unwrap_or_default();
    assert_eq!(
        (status.saved, status.failed, status.leased, status.phase()),
        (3, 1, 0, Phase::Running)
    );
    Ok(())
}

/// `other` is the same pacer, as another worker has it.
pub async fn pacer(pacer: &dyn Pacer, other: &dyn Pacer, clock: &dyn Clock) {
    assert!(pacer.claim("paced", LONG).await.is_zero());
    assert!(other.claim("paced", LONG).await > LONG / 2);
    clock.sleep(2 * SHORT).await;
    assert!(other.claim("paced", SHORT).await.is_zero());

    pacer.pause("paused", LONG).await;
    pacer.pause("paused", SHORT).await;
    clock.sleep(SHORT).await;
    assert!(other.claim("paused", Duration::ZERO).await > LONG / 2);
    assert!(other.claim("free", Duration::ZERO).await.is_zero());
    assert!(pacer.claim("free", Duration::ZERO).await.is_zero());
}

/// For a store that jobs are resumed in. It has more failures than any takes back in one step.
pub async fn retried(store: &dyn JobStore) -> Result<(), Fatal> {
    const COUNT: u64 = 1_100;
    let job = "check-retried";
    fill(store, job, Definition::default(), &[0; COUNT as usize]).await?;
    for (round, body) in (1..).zip(["first", "second", "third"]) {
        let mut leased = Vec::new();
        while leased.len() as u64 <= COUNT - round {
            let leases = store.lease(job, A, 400).await?;
            assert!(leases.iter().all(|it| (it.depth == Lease::DEPTH_UNKNOWN) == (round > 1)));
            let results = leases.iter().rev().map(|it| record(it.index, it.index == round, body));
            store.complete(job, &results.collect::<Vec<_>>()).await?;
            assert_ne!(leases, []);
            leased.extend(indexes(leases));
        }
        leased.sort_unstable();
        assert_eq!(leased, Vec::from_iter(round..=COUNT));
        let failures = store.records(job, false, 1, 2_000, 1 << 20).await?;
        assert_eq!(failures.len() as u64, COUNT - round - 1);
        assert!(failures.iter().all(|it| it.body == body));
        store.retry(job).await?;
        store.retry(job).await?;
        let status = store.status(job).await?.unwrap_or_default();
        assert_eq!((status.saved, status.failed, status.pending()), (round, 0, COUNT - round));
        assert_eq!(store.records(job, false, 0, 9, 99).await?, []);
        assert_eq!(store.unfinished(job, 0, 1).await?, [(round + 1, format!("u{}", round + 1))]);
    }
    store.delete(job).await?;
    store.retry(job).await
}

/// For a store that jobs are exported from.
pub async fn unfinished(store: &dyn JobStore) -> Result<(), Fatal> {
    let job = "check-unfinished";
    fill(store, job, Definition::default(), &[3, 0, 0, 1, 2]).await?;
    store.lease(job, A, 2).await?;
    store.complete(job, &[record(2, true, "")]).await?;
    assert_eq!(store.unfinished(job, 0, 3).await?, [1, 3, 4].map(|n| (n, format!("u{n}"))));
    assert_eq!(store.unfinished(job, 4, 3).await?, [(5, "u5".into())]);
    store.delete(job).await
}

pub async fn sink(sink: &dyn PageSink) -> Result<(), Fatal> {
    let urls =
        ["https://a.test/?q=é#/\\$.x".to_owned(), format!("https://a.test/{}", "long".repeat(900))];
    let page = |at: usize, text: &str| SinkPage {
        url: urls[at].clone(),
        index: 1,
        markdown: Some(text.into()),
        ..SinkPage::default()
    };
    let data = r#"[{"z":1.5,"$a.b":[null,"é",9007199254740991],"_id":{"k":true}}]"#;
    let records = SinkPage { markdown: None, data: serde_json::from_str(data).ok(), ..page(1, "") };
    sink.put("check-sink", &[page(0, "old"), records]).await?;
    sink.put("check-sink", &[page(0, "new\0")]).await?;
    sink.put("check-other", &[page(0, &"x".repeat(sink.max_page_bytes().min(20 << 20) - 200))])
        .await?;
    sink.put("check-sink", &[]).await?;
    let mut found = sink.get("check-sink", &urls).await?;
    found.sort_by_key(|page| page.url.len());
    let found: Vec<_> = found
        .iter()
        .map(|it| (it.markdown.as_deref(), it.data.as_deref().map(|it| it.get())))
        .collect();
    assert_eq!(found, [(Some("new\0"), None), (None, Some(data))]);
    sink.remove("check-sink", &urls).await?;
    assert_eq!(
        (sink.get("check-sink", &urls).await?.len(), sink.get("check-other", &urls).await?.len()),
        (0, 1)
    );
    sink.remove("check-other", &urls).await
}
