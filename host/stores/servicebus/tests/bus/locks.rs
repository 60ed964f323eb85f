//! Locks, dead letters and outages, on the stand-in.

use sitesheaf_engine::shared::{JobStore, Phase, Record};
use sitesheaf_engine::{Failure, Fatal};

use crate::azure::{Azure, MAX_DELIVERIES};
use crate::inner::{Inner, JOB, WORKER, saved, take, until};

async fn until_only_dead_letters(azure: &Azure, reasons: &[&str]) {
    until("the queue empties", async || azure.queue().messages.is_empty()).await;
    assert_eq!(azure.queue().dead_letters, reasons);
}

#[tokio::test]
async fn a_lock_lapses_unless_it_is_renewed() {
    let (azure, inner) = (Azure::start().await, Inner::with_pages(3).await);
    let (first, second) = (inner.alone(&azure.url).await, inner.worker(&azure.url).await);
    assert_eq!(take(&first, JOB, 3).await, [(1, 0), (2, 0), (3, 0)]);
    azure.queue().pass(40);
    first.renew(JOB, WORKER, &[1, 3]).await.unwrap();
    azure.queue().pass(40);
    assert_eq!(take(&second, JOB, 1).await, [(2, 1)]);

    // The lock that it has lost does not cost it the others.
    first.renew(JOB, WORKER, &[1, 2, 3]).await.unwrap();
    azure.queue().pass(40);
    first.complete(JOB, &[saved(1), saved(3)]).await.unwrap();
    second.complete(JOB, &[saved(2)]).await.unwrap();
    until_only_dead_letters(&azure, &[]).await;
    assert_eq!(first.status(JOB).await.unwrap().unwrap().phase(), Phase::Finished);
}

#[tokio::test]
async fn a_page_is_sent_again_only_if_nobody_renews_it() {
    let (azure, inner) = (Azure::start().await, Inner::with_pages(2).await);
    let bus = inner.alone(&azure.url).await;
    take(&bus, JOB, 2).await;
    inner.clock.pass(4);
    bus.renew(JOB, WORKER, &[1]).await.unwrap();
    inner.clock.pass(4);
    let again = bus.lease(JOB, WORKER, 9).await.unwrap();
    assert_eq!(Vec::from_iter(again.iter().map(|it| (it.index, it.lapses))), [(2, 1)]);
    bus.complete(JOB, &[saved(1), saved(2)]).await.unwrap();
    until_only_dead_letters(&azure, &[]).await;
}

#[tokio::test]
async fn what_the_service_dead_letters_comes_round_again() {
    let (azure, inner) = (Azure::start().await, Inner::with_pages(1).await);
    let bus = inner.worker(&azure.url).await;
    for lapses in 0..MAX_DELIVERIES {
        assert_eq!(take(&bus, JOB, 1).await, [(1, lapses)]);
        azure.queue().pass(60);
    }
    until_only_dead_letters(&azure, &["MaxDeliveryCountExceeded"]).await;
    inner.clock.pass(6);
    assert_eq!(take(&bus, JOB, 1).await, [(1, 1)]);
}

#[tokio::test]
async fn abandoned_pages_and_unreadable_messages_are_dead_lettered() {
    let (azure, inner) = (Azure::start().await, Inner::with_pages(2).await);
    azure.queue().push(b"not JSON");
    let bus = inner.worker(&azure.url).await;
    take(&bus, JOB, 2).await;
    let failed = |index, body| Record { is_saved: false, body, ..saved(index) };
    let records = [failed(1, Failure::Abandoned.to_string()), failed(2, "http 404".into())];
    for _ in 0..2 {
        bus.complete(JOB, &records).await.unwrap();
    }
    until_only_dead_letters(&azure, &["Unreadable", "Abandoned"]).await;
    assert_eq!(bus.records(JOB, false, 0, 9, 999).await.unwrap(), records);
}

#[tokio::test]
async fn another_jobs_page_is_not_lost() {
    let (azure, inner) = (Azure::start().await, Inner::with_pages(1).await);
    inner.list("other", 1).await;
    let bus = inner.worker(&azure.url).await;
    take(&bus, "other", 1).await;
    bus.release("other", WORKER.worker, &[1]).await.unwrap();
    take(&bus, JOB, 1).await;
    bus.complete(JOB, &[saved(1)]).await.unwrap();
    until_only_dead_letters(&azure, &[]).await;
    assert_eq!(take(&bus, "other", 1).await, [(1, 0)]);
}

#[tokio::test]
async fn a_deleted_jobs_message_is_not_given_to_its_namesake() {
    let (azure, inner) = (Azure::start().await, Inner::with_pages(1).await);
    let bus = inner.worker(&azure.url).await;
    take(&bus, JOB, 1).await;
    bus.release(JOB, WORKER.worker, &[1]).await.unwrap();
    bus.delete(JOB).await.unwrap();
    inner.clock.pass(1);
    inner.list(JOB, 0).await;
    until("it is set aside", async || {
        assert_eq!(bus.lease(JOB, WORKER, 1).await.unwrap(), []);
        azure.queue().dead_letters == ["AnotherJob"]
    })
    .await;
}

#[tokio::test]
async fn a_url_that_no_message_can_hold_is_a_named_failure() {
    let (azure, inner) = (Azure::start().await, Inner::with_pages(0).await);
    let bus = inner.worker(&azure.url).await;
    bus.admit_listed(JOB, &["x".repeat(300_000)]).await.unwrap();
    assert_eq!(bus.lease(JOB, WORKER, 1).await.unwrap(), []);
    let failures = bus.records(JOB, false, 0, 9, 999).await.unwrap();
    assert_eq!(failures[0].body, Failure::TooLargeToStore(192 << 10).to_string());
}

#[tokio::test]
async fn work_goes_on_after_an_outage_or_a_full_queue() {
    let (azure, inner) = (Azure::start().await, Inner::with_pages(3).await);
    let bus = inner.alone(&azure.url).await;
    take(&bus, JOB, 1).await;
    azure.queue().is_down = true;
    for _ in 0..2 {
        assert!(matches!(bus.lease(JOB, WORKER, 1).await, Err(Fatal::Away(_))));
    }
    azure.queue().is_down = false;
    azure.queue().is_full = true;
    assert!(matches!(bus.lease(JOB, WORKER, 1).await, Err(Fatal::Away(_))));
    azure.queue().is_full = false;
    assert_eq!(take(&bus, JOB, 2).await, [(2, 0), (3, 0)]);
    azure.queue().pass(60);
    assert_eq!(take(&bus, JOB, 1).await, [(1, 1)]);
}

#[tokio::test]
async fn a_throttled_message_is_sent_again_and_costs_no_lock() {
    let (azure, inner) = (Azure::start().await, Inner::with_pages(3).await);
    let bus = inner.alone(&azure.url).await;
    take(&bus, JOB, 1).await;
    azure.queue().throttles = 1;
    assert_eq!(take(&bus, JOB, 2).await.len(), 2);
    bus.complete(JOB, &[saved(1), saved(2), saved(3)]).await.unwrap();
    until_only_dead_letters(&azure, &[]).await;
}
