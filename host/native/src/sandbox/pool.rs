//! A thread for each core, each with its own instance of the `page` component.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures::channel::oneshot;
use sitesheaf_engine::{Failure, lock};

use super::built_in::BuiltIn;
use super::failure;
use super::page::Extractor;

/// WebAssembly memory never shrinks, so an instance that one large page has grown is replaced.
const REUSED_MEMORY_BYTES: usize = 24 << 20;

/// While calls are waiting, answers are held for up to this long, so that the job loop is woken once
/// for several small pages.
const HELD: Duration = Duration::from_millis(1);

/// A plugin near the end of its stack can still call the `page` component, which has one of its own.
const STACK_BYTES: usize = 8 << 20;

pub struct Pool(Arc<Shared>);

struct Shared {
    component: BuiltIn,
    queue: Mutex<Queue>,
    arrived: Condvar,
}

struct Queue {
    calls: VecDeque<Call>,
    idle: usize,
    unstarted: usize,
    closed: bool,
}

/// Takes the thread's instance, if it has one yet, and gives what sends its answer.
type Call = Box<dyn FnOnce(&Shared, &mut Option<Extractor>) -> Reply + Send>;
type Reply = Box<dyn FnOnce()>;

impl Pool {
    pub fn new(component: BuiltIn) -> Self {
        let unstarted = std::thread::available_parallelism().map_or(1, NonZero::get);
        let queue = Mutex::new(Queue { calls: VecDeque::new(), idle: 0, unstarted, closed: false });
        Self(Arc::new(Shared { component, queue, arrived: Condvar::new() }))
    }

    /// Work that fails does not give the instance back, so a trap fails one page.
    pub async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(Extractor) -> Result<(Extractor, T), Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let (reply, answer) = oneshot::channel();
        self.submit(Box::new(move |shared, kept| {
            let answer = (!reply.is_canceled()).then(|| shared.run(kept, work));
            Box::new(move || drop(answer.map(|answer| reply.send(answer))))
        }));
        answer.await.unwrap_or_else(|_| Err(Failure::Parser("its thread stopped".into())))
    }

    fn submit(&self, call: Call) {
        let mut queue = lock(&self.0.queue);
        queue.calls.push_back(call);
        if queue.idle > 0 {
            drop(queue);
            self.0.arrived.notify_one();
        } else if queue.unstarted > 0 {
            queue.unstarted -= 1;
            let shared = self.0.clone();
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            thread.spawn(move || shared.work()).expect("the system has no room for a thread");
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        lock(&self.0.queue).closed = true;
        self.0.arrived.notify_all();
    }
}

impl Shared {
    fn work(&self) {
        let mut kept = None;
        while let Some(first) = self.next_call() {
            let start = Instant::now();
            let waiting =
                || (start.elapsed() < HELD).then(|| lock(&self.queue).calls.pop_front())?;
            let calls = std::iter::once(first).chain(std::iter::from_fn(waiting));
            let replies: Vec<_> = calls.map(|call| call(self, &mut kept)).collect();
            replies.into_iter().for_each(|reply| reply());
        }
    }

    fn next_call(&self) -> Option<Call> {
        let mut queue = lock(&self.queue);
        queue.idle += 1;
        let waited = self.arrived.wait_while(queue, |it| it.calls.is_empty() && !it.closed);
        let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
        queue.idle -= 1;
        queue.calls.pop_front()
    }

    fn run<T>(
        &self,
        kept: &mut Option<Extractor>,
        work: impl FnOnce(Extractor) -> Result<(Extractor, T), Failure>,
    ) -> Result<T, Failure> {
        let extractor = match kept.take() {
            Some(extractor) => extractor,
            None => Extractor::new(self.component.linked()?).map_err(failure)?,
        };
        let (extractor, value) = work(extractor)?;
        *kept = Some(extractor).filter(|it| it.memory_bytes() <= REUSED_MEMORY_BYTES);
        Ok(value)
    }
}
