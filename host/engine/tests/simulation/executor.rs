//! Polls the workers in a seeded order, brings the planned mishaps on them, and starts again any that
//! ends before the job does. A step is one poll of one worker.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use sitesheaf_engine::seam::Clock;
use sitesheaf_engine::{Fatal, lock};

use crate::plan::{Mishap, Mode, Plan};
use crate::store::PLANNED;
use crate::worker::{self, Store};
use crate::world::{Faults, History, Life, World};

/// A job that passes either of these is taken never to end.
const MAX_TIME: Duration = Duration::from_secs(1_800);
const MAX_STEPS: u64 = 2_000_000;

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

struct Process<'a> {
    life: Life,
    work: LocalBoxFuture<'a, Result<bool, Fatal>>,
    woken: Arc<Woken>,
    /// Dropping it asks the process to stop.
    keep_going: Option<oneshot::Sender<()>>,
    /// While there is one, the process is frozen.
    thaw: Option<LocalBoxFuture<'a, ()>>,
}

impl<'a> Process<'a> {
    fn start(world: &'a Arc<World>, store: Option<&'a Store>, life: Life) -> Self {
        let (keep_going, stop) = oneshot::channel();
        let work = async move {
            if life > 0 {
                world.clock.sleep(world.plan.head_start).await;
                world.linger(0..=300).await;
            }
            worker::work(world, store, life, stop.map(drop)).await
        };
        let woken = Arc::new(Woken(true.into()));
        Self { life, work: work.boxed_local(), woken, keep_going: Some(keep_going), thaw: None }
    }

    /// Says whether the process lives on.
    fn suffer(&mut self, world: &World, mishap: Mishap) -> bool {
        match mishap {
            Mishap::Crash => return false,
            Mishap::Stop => self.keep_going = None,
            Mishap::SinkFails => lock(&world.faults).sink = true,
            Mishap::StoreFails { takes_effect } => lock(&world.faults).store = Some(takes_effect),
            Mishap::Freeze(length) => {
                let now = world.clock.elapsed();
                world.history().outages.push((self.life, now..=now + length));
                self.thaw = Some(world.clock.sleep(length));
            }
        }
        true
    }

    /// Gives whether the job is finished, once the process has ended.
    fn step(&mut self) -> Poll<bool> {
        self.woken.0.store(false, Relaxed);
        let waker = Waker::from(self.woken.clone());
        let context = &mut Context::from_waker(&waker);
        if self.thaw.as_mut().is_some_and(|thaw| thaw.poll_unpin(context).is_pending()) {
            return Poll::Pending;
        }
        self.thaw = None;
        self.work.poll_unpin(context).map(|ending| match ending {
            Ok(is_finished) => is_finished,
            Err(fatal) if fatal.to_string() == PLANNED => false,
            Err(fatal) => panic!("a worker failed: {fatal}"),
        })
    }
}

/// Runs a job until every worker has seen it finished.
pub fn simulate(plan: &Plan) -> History {
    let world = &World::new(plan.clone());
    let (store, workers) = match plan.mode {
        Mode::Local => (None, 1),
        Mode::Shared { workers } => (Some(alone(world, worker::create_job(world))), workers),
    };
    let mut starts = (0..).map(|life| Process::start(world, store.as_ref(), life));
    let mut processes: Vec<_> = starts.by_ref().take(workers).collect();
    let mut steps = 0;
    while !processes.is_empty() {
        assert!(steps < MAX_STEPS && world.clock.elapsed() < MAX_TIME, "the job does not end");
        let count = processes.len();
        let first = world.pick(0..=count as u64 - 1) as usize;
        let mut turns = (first..count).chain(0..first);
        let Some(nth) = turns.find(|nth| processes[*nth].woken.0.load(Relaxed)) else {
            assert!(world.clock.advance(), "every worker waits for something that cannot happen");
            continue;
        };
        let process = &mut processes[nth];
        let mut mishaps = plan.mishaps.iter().filter(|(step, _)| *step == steps);
        let lives = mishaps.all(|(_, mishap)| process.suffer(world, *mishap));
        steps += 1;
        match if lives { process.step() } else { Poll::Ready(false) } {
            Poll::Pending => {}
            Poll::Ready(true) => drop(processes.remove(nth)),
            Poll::Ready(false) => {
                let now = world.clock.elapsed();
                world.history().outages.push((process.life, now..=now));
                *process = starts.next().unwrap();
            }
        }
    }
    *lock(&world.faults) = Faults::default();
    let mut history = std::mem::take(&mut *world.history());
    history.records.extend(store.iter().flat_map(|store| alone(world, worker::records(store))));
    History { steps, ..history }
}

/// Runs a step that comes before or after the workers.
fn alone<T>(world: &World, step: impl Future<Output = Result<T, Fatal>>) -> T {
    let mut step = pin!(step);
    loop {
        match step.poll_unpin(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => return result.unwrap(),
            Poll::Pending => assert!(world.clock.advance()),
        }
    }
}
