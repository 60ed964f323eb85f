//! Against a real broker. It is slow to start, so the checks share one, each with its own queue.

use sitesheaf_engine::Failure;
use sitesheaf_engine::shared::{JobStore, Phase, Record, conformance};

use crate::connecting::assert_refused;
use crate::inner::{Inner, JOB, WORKER, saved, take, until};
use crate::rabbitmq::RabbitMq;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs rabbitmq"]
async fn a_real_broker_serves_as_the_queue() {
    let rabbit = RabbitMq::start(&["conformance", "shared", "returns"]);
    conforms(&rabbit.url("conformance")).await;
    three_workers_get_each_page_once(&rabbit.url("shared")).await;
    pages_come_back_or_are_dead_lettered(&rabbit).await;
    assert_refused(&rabbit.url("missing"), "does not exist").await;
    assert_refused(&rabbit.url("shared").replace(":pass", ":SECRET"), "login was refused").await;
}

/// The checks `queue` and `lapses` need a store that knows its workers and takes a lease's length from them.
async fn conforms(url: &str) {
    let bus = Inner::empty().await.alone(url).await;
    conformance::definitions(&bus, "check one: \"é\" {x}").await.unwrap();
    conformance::limit_and_levels(&bus).await.unwrap();
    conformance::records(&bus, "check-records").await.unwrap();
    conformance::unfinished(&bus).await.unwrap();
}

async fn three_workers_get_each_page_once(url: &str) {
    let inner = Inner::with_pages(300).await;
    let work = async || {
        let (bus, mut visited) = (inner.worker(url).await, Vec::new());
        until("the job ends", async || {
            let leases = bus.lease(JOB, WORKER, 16).await.unwrap();
            visited.extend(leases.iter().map(|it| it.index));
            let records: Vec<_> = leases.iter().map(|it| saved(it.index)).collect();
            bus.complete(JOB, &records).await.unwrap();
            bus.status(JOB).await.unwrap().unwrap().phase() == Phase::Finished
        })
        .await;
        visited
    };
    let mut visited = futures::future::join_all([work(), work(), work()]).await.concat();
    visited.sort_unstable();
    assert_eq!(visited, Vec::from_iter(1..=300));
}

async fn pages_come_back_or_are_dead_lettered(rabbit: &RabbitMq) {
    let (inner, url) = (Inner::with_pages(3).await, rabbit.url("returns"));
    let (relayed, wire) = rabbit.relay("returns").await;
    let (first, second) = (inner.alone(&relayed).await, inner.worker(&url).await);
    assert_eq!(take(&first, JOB, 3).await, [(1, 0), (2, 0), (3, 0)]);
    first.complete(JOB, &[saved(1)]).await.unwrap();
    first.renew(JOB, WORKER, &[2, 3]).await.unwrap();
    first.release(JOB, "someone else", &[3]).await.unwrap();
    first.release(JOB, WORKER.worker, &[2]).await.unwrap();
    assert_eq!(take(&second, JOB, 1).await, [(2, 0)]);
    wire.abort();
    assert_eq!(take(&second, JOB, 1).await, [(3, 1)]);

    let abandoned = Record { is_saved: false, body: Failure::Abandoned.to_string(), ..saved(3) };
    second.complete(JOB, &[saved(2), abandoned]).await.unwrap();
    assert_eq!(rabbit.dead_letters().await, 1);
}
