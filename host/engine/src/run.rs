//! The job loop: lease, visit, store, acknowledge.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{Fuse, FusedFuture};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt, select_biased};

use crate::page::Options;
use crate::seam::{Frontier, Parser, Room, Sink, Task};
use crate::visit::{ParseRoom, Twins, visit};
use crate::{Client, Fatal, Outcome, address};

/// Outcomes are stored once there are this many, or once the first has waited this long.
const BATCH: usize = 96;
const BATCH_WAIT: Duration = Duration::from_millis(20);
/// How many hosts can be paused, each with all its leases, before others have to wait.
const PAUSED_HOSTS: usize = 16;

/// Everything that a job runs on.
pub struct Pipeline<'a> {
    pub client: &'a Client,
    pub work: Work<'a>,
    pub frontier: &'a dyn Frontier,
    pub sink: &'a dyn Sink,
    /// Lease no further ahead than the concurrency, for a frontier whose order matters more than speed.
    pub in_order: bool,
}

/// What is done with each URL.
#[derive(Clone, Copy)]
pub enum Work<'a> {
    Parse(&'a dyn Parser, &'a Arc<Options>),
    /// Only find out whether it is alive.
    Probe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every URL has an outcome.
    Finished,
    /// Asked to stop. Finished pages are stored, and the rest wait in the frontier.
    Stopped,
}

/// Runs a job until its frontier is empty or `stop` resolves.
pub async fn run(pipeline: &Pipeline<'_>, stop: impl Future<Output = ()>) -> Result<Ending, Fatal> {
    let (parse_room, twins) = (ParseRoom::new(), Twins::default());
    let ahead = if pipeline.in_order { 0 } else { ParseRoom::PLACES + 2 * BATCH };
    let per_host = pipeline.client.settings.concurrency.max(1) + ahead;
    let mut room = Room { total: per_host * PAUSED_HOSTS, per_host, leased: HashMap::new() };
    let forecast = pipeline.client.slots.forecast();
    let mut visits = FuturesUnordered::new();
    let mut done = Vec::new();
    let mut overdue = false;
    let mut ending = Ending::Finished;

    let mut stop = pin!(stop.fuse());
    let mut timer = Fuse::terminated();
    let mut exchanging = pin!(exchange(pipeline, Vec::new(), Some(room.clone())).fuse());
    loop {
        if exchanging.is_terminated() {
            if visits.is_empty() && done.is_empty() {
                return Ok(ending);
            }
            if visits.is_empty() || overdue || done.len() >= BATCH {
                done.iter().for_each(|outcome: &Outcome| room.give_back(&outcome.task));
                let room = (ending == Ending::Finished).then(|| room.clone());
                exchanging.set(exchange(pipeline, std::mem::take(&mut done), room).fuse());
                (timer, overdue) = (Fuse::terminated(), false);
            } else if let Some(wait) =
                pipeline.frontier.look_again().filter(|_| timer.is_terminated())
            {
                timer = pipeline.client.network.clock.sleep(wait).fuse();
            }
        }
        select_biased! {
            () = stop => {
                ending = Ending::Stopped;
                visits.clear();
            }
            tasks = exchanging => {
                for task in tasks?.into_iter().filter(|_| ending == Ending::Finished) {
                    room.take(&task);
                    visits.push(visit(pipeline, &parse_room, &twins, task));
                }
                forecast.set_hosts_with_work(room.leased.len());
            }
            () = timer => overdue = true,
            outcome = visits.select_next_some() => {
                if done.is_empty() {
                    timer = pipeline.client.network.clock.sleep(BATCH_WAIT).fuse();
                }
                let (outcome, adopted) = outcome?;
                adopted.iter().for_each(|adopted| room.take(&adopted.task));
                done.extend([outcome].into_iter().chain(adopted));
            }
        }
    }
}

/// Trades outcomes for new tasks. Leases come back only this way, so a slow sink slows fetching.
async fn exchange(
    pipeline: &Pipeline<'_>,
    outcomes: Vec<Outcome>,
    room: Option<Room>,
) -> Result<Vec<Task>, Fatal> {
    if !outcomes.is_empty() {
        let outcomes: Arc<[Outcome]> = outcomes.into();
        pipeline.sink.write(outcomes.clone()).await?;
        pipeline.frontier.acknowledge(outcomes).await?;
    }
    match room {
        Some(room) => pipeline.frontier.lease(room).await,
        None => Ok(Vec::new()),
    }
}

impl Room {
    fn take(&mut self, task: &Task) {
        self.total = self.total.saturating_sub(1);
        *self.leased.entry(address::host(&task.url).into()).or_default() += 1;
    }

    fn give_back(&mut self, task: &Task) {
        self.total += 1;
        let host = address::host(&task.url);
        match self.leased.get_mut(host) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.leased.remove(host)),
        }
    }
}
