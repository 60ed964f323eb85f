//! The job store whose leases are message locks.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use sitesheaf_engine::shared::{Holder, JobStore, Lease, Record, Status};
use sitesheaf_engine::{Fatal, forward, lock};
use tokio::time::timeout;

use crate::address::Address;
use crate::line::{Fault, Line};
use crate::pump;

const CONNECT_WITHIN: Duration = Duration::from_secs(4);
const ANSWER_WITHIN: Duration = Duration::from_secs(20);

/// A job store with its queue on a broker, and all else in another store.
#[derive(Clone)]
pub struct ServiceBus {
    inner: Arc<dyn JobStore>,
    address: Arc<Address>,
    line: Arc<Mutex<Option<Arc<Line>>>>,
    wait: Duration,
}

impl ServiceBus {
    /// Takes a connection string with `EntityPath`, or a `servicebus://`, `amqp://` or `amqps://` URL.
    pub async fn connect(url: &str, inner: Arc<dyn JobStore>) -> Result<Self, Fatal> {
        let address = Arc::new(Address::parse(url)?);
        let bus = Self { inner, address, line: Arc::default(), wait: Duration::from_millis(100) };
        bus.line().await?;
        Ok(bus)
    }

    /// How long `lease` waits for the messages that it has just sent, which may go to other workers.
    /// Later ones are kept for the next call. The default is 100 ms.
    pub fn waiting(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }

    fn forward<F>(&self, call: impl FnOnce() -> F) -> F {
        call()
    }

    fn current(&self) -> Option<Arc<Line>> {
        lock(&self.line).clone()
    }

    async fn line(&self) -> Result<Arc<Line>, Fatal> {
        if let Some(line) = self.current() {
            return Ok(line);
        }
        let line = self.within(CONNECT_WITHIN, Line::open(&self.address)).await?;
        Ok(lock(&self.line).get_or_insert(Arc::new(line)).clone())
    }

    async fn within<T>(
        &self,
        limit: Duration,
        step: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fatal> {
        let late = |_| Err(format!("no answer in {} s", limit.as_secs()).into());
        timeout(limit, step).await.unwrap_or_else(late).map_err(|fault| {
            let cause = fault.to_string().replace(['\r', '\n'], " ");
            Fatal::Away(format!("cannot use {}: {cause}", self.address.shown()))
        })
    }

    /// After a fault, the next call connects anew.
    async fn on<T>(
        &self,
        line: &Arc<Line>,
        step: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fatal> {
        self.within(ANSWER_WITHIN + self.wait, line.unless_closed(step)).await.inspect_err(|_| {
            lock(&self.line).take_if(|current| Arc::ptr_eq(current, line));
        })
    }

    /// Sends up to `count` URLs, and says how many. It is a task of its own, since a caller that
    /// stopped between the two steps would leave them to wait out the pump's long lease.
    async fn pump(
        &self,
        line: &Arc<Line>,
        job: &Status,
        holder: Holder<'static>,
        count: usize,
    ) -> Result<usize, Fatal> {
        let (bus, line, job) = (self.clone(), line.clone(), job.clone());
        let task = tokio::spawn(async move {
            let (indexes, bodies) = pump::draw(&*bus.inner, &job, holder, count).await?;
            if let Err(away) = bus.on(&line, pump::send(&line, bodies)).await {
                bus.inner.release(&job.name, pump::HOLDER, &indexes).await?;
                return Err(away);
            }
            Ok(indexes.len())
        });
        task.await.map_err(|error| Fatal::Other(error.to_string()))?
    }

    /// Takes other jobs' messages out of the queue, where they would come straight back. Their own
    /// stores still have the URLs, and if that is this store, they need not wait to be sent again.
    async fn clear_strays(&self, line: &Arc<Line>, job: &Status) -> Result<(), Fatal> {
        let strays = line.inbox.lock().await.strays(job);
        for (ticket, delivery) in strays {
            let is_ours =
                self.inner.status(&ticket.job).await?.is_some_and(|it| ticket.is_for(&it));
            if is_ours {
                self.inner.release(&ticket.job, pump::HOLDER, &[ticket.lease.index]).await?;
            }
            let inbox = line.inbox.lock().await;
            if is_ours {
                self.on(line, inbox.accept(delivery)).await?;
            } else {
                let why = format!("this queue now serves job {}", job.name);
                self.on(line, inbox.dead_letter(delivery, "AnotherJob", &why)).await?;
            }
        }
        Ok(())
    }
}

forward! {
    job store [impl JobStore for ServiceBus] {
        admit_listed(job: &str, urls: &[String]) -> ();
    }

    async fn lease(&self, job: &str, holder: Holder<'_>, count: usize) -> Result<Vec<Lease>, Fatal> {
        let Some(job) = self.inner.status(job).await? else { return Ok(Vec::new()) };
        let line = self.line().await?;
        let missing = self.on(&line, async { line.inbox.lock().await.ask(count).await }).await?;
        if missing > 0 {
            let sent = self.pump(&line, &job, pump::holder(holder), missing).await?;
            self.on(&line, async { line.inbox.lock().await.gather(sent, self.wait).await }).await?;
        }
        self.clear_strays(&line, &job).await?;
        let mut inbox = line.inbox.lock().await;
        self.on(&line, inbox.hand_out(&job, holder.worker, count)).await
    }

    async fn renew(&self, job: &str, holder: Holder<'_>, indexes: &[u64]) -> Result<(), Fatal> {
        self.inner.renew(job, pump::holder(holder), indexes).await?;
        // Locks go with their connection, so a new one would have none to renew.
        let Some(line) = self.current() else { return Ok(()) };
        let Some(renewer) = &line.renewer else { return Ok(()) };
        self.on(&line, async {
            let tokens = {
                let mut inbox = line.inbox.lock().await;
                inbox.gather(0, Duration::ZERO).await?;
                inbox.tokens(job, holder.worker, indexes)
            };
            let lost = renewer.lock().await.renew(&tokens).await?;
            line.inbox.lock().await.forget(&lost);
            Ok(())
        })
        .await
    }

    async fn release(&self, job: &str, worker: &str, indexes: &[u64]) -> Result<(), Fatal> {
        let Some(line) = self.current() else { return Ok(()) };
        self.on(&line, async {
            line.inbox.lock().await.abandon(job, worker, indexes).await?;
            line.flush(&self.address.queue).await
        })
        .await
    }

    async fn complete(&self, job: &str, records: &[Record]) -> Result<(), Fatal> {
        self.inner.complete(job, records).await?;
        let Some(line) = self.current() else { return Ok(()) };
        self.on(&line, async { line.inbox.lock().await.settle(job, records).await }).await
    }
}
