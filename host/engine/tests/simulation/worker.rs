//! One process: the real engine, wired to the simulated world as a host would wire it.

use std::pin::pin;
use std::sync::Arc;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::FusedFuture;
use sitesheaf_engine::page::Link;
use sitesheaf_engine::seam::{Clock, Event, Network, Pacer, Task, Watcher};
use sitesheaf_engine::shared::{
    Definition, Duties, Holder, JobStore, Phase, Record, Rules, Shift, SqlStore,
};
use sitesheaf_engine::{
    Client, Credentials, Ending, Failure, Fatal, LocalPacer, Pipeline, Saved, Work, run,
};

use crate::list::List;
use crate::network::FakeNetwork;
use crate::store::Database;
use crate::world::{Life, World};

const JOB: &str = "job";

pub type Store = Arc<SqlStore<Database>>;

pub async fn create_job(world: &Arc<World>) -> Result<Store, Fatal> {
    let store = SqlStore::open(Database::new(world.clone()), Arc::new(world.clock.clone())).await?;
    let crawl = world.plan.crawl.clone().unwrap_or_default();
    let definition = Definition {
        spec: String::new(),
        max_pages: crawl.max_pages,
        by_levels: crawl.max_depth.is_some(),
    };
    store.create(JOB, &definition).await?;
    Ok(Arc::new(store))
}

pub async fn records(store: &Store) -> Result<Vec<Record>, Fatal> {
    let read = |are_saved| store.records(JOB, are_saved, 0, usize::MAX, usize::MAX);
    Ok([read(true).await?, read(false).await?].concat())
}

/// Says whether the job is finished.
pub async fn work(
    world: &Arc<World>,
    store: Option<&Store>,
    life: Life,
    stop: impl Future<Output = ()>,
) -> Result<bool, Fatal> {
    let (plan, clock) = (&world.plan, Arc::new(world.clock.clone()));
    let pacer: Arc<dyn Pacer> = match store {
        Some(store) => store.clone(),
        None => Arc::new(LocalPacer::new(clock.clone())),
    };
    let network = Network {
        fetcher: Arc::new(FakeNetwork::new(world.clone(), life)),
        renderer: None,
        cache: None,
        pacer,
        clock,
        watcher: world.clone(),
    };
    let client = &Client::new(network, plan.settings.clone(), Credentials::default())?;
    let (world, options) = (&**world, Arc::default());
    let work = Work::Parse(world, &options);
    let Some(store) = store else {
        let frontier = &List::resume(world);
        let pipeline = Pipeline { client, work, frontier, sink: world, in_order: false };
        return Ok(run(&pipeline, stop).await? == Ending::Finished);
    };
    let seeds = plan.crawl.iter().map(|_| plan.listed[0].parse().unwrap()).collect();
    let shift = Shift {
        store: &**store,
        job: JOB,
        holder: Holder { worker: &life.to_string(), length: plan.lease },
        client,
        work,
        sink: Some(world),
        rules: &Rules { crawl: plan.crawl.clone(), seeds, merges: true, max_urls: None },
        duties: world,
        last_lease: None,
    };
    let mut stop = pin!(stop.fuse());
    loop {
        let last_lease = plan.slice.map(|length| world.clock.now() + length);
        let status = Shift { last_lease, ..shift }.run(&mut stop).await?;
        let is_finished = status.phase() == Phase::Finished;
        if is_finished || last_lease.is_none() || stop.is_terminated() {
            return Ok(is_finished);
        }
        world.linger(0..=200).await;
    }
}

#[async_trait]
impl Duties for World {
    /// In parts, so that a worker can die with half of the list admitted.
    async fn list(&self, shift: &Shift<'_>) -> Result<(), Fatal> {
        for urls in self.plan.listed.chunks(self.plan.listed.len().div_ceil(3)) {
            shift.store.admit_listed(shift.job, urls).await?;
        }
        Ok(())
    }

    async fn pack(
        &self,
        _: &Task,
        saved: &Saved,
        _: &[Link],
    ) -> Result<Result<String, Failure>, Fatal> {
        Ok(Ok(saved.page.content.clone()))
    }
}

impl Watcher for World {
    fn notice(&self, _: Event) {}
}
