//! The messages that this process has locked, from their arrival to their settlement.

use std::collections::HashMap;
use std::time::Duration;

use fe2o3_amqp::Receiver;
use fe2o3_amqp::link::delivery::DeliveryInfo;
use fe2o3_amqp::link::receiver::CreditMode;
use fe2o3_amqp::link::{ReceiverAttachError, RecvError};
use fe2o3_amqp::session::SessionHandle;
use fe2o3_amqp::types::definitions::{Error, ErrorCondition, Fields, SenderSettleMode};
use fe2o3_amqp::types::messaging::{Body, Modified};
use fe2o3_amqp::types::primitives::{Uuid, Value};
use sitesheaf_engine::Failure;
use sitesheaf_engine::shared::{Lease, Record, Status};
use tokio::time::{Instant, timeout_at};

use crate::line::{Fault, unique_name};
use crate::locks::token;
use crate::pump::Ticket;

pub struct Inbox {
    receiver: Receiver,
    /// Locked, and not yet given to a worker. They wait here so that a cancelled call loses none.
    arrived: Vec<(Ticket, DeliveryInfo)>,
    held: HashMap<(String, u64), Held>,
}

struct Held {
    worker: String,
    delivery: DeliveryInfo,
}

impl Inbox {
    pub async fn attach(
        session: &mut SessionHandle<()>,
        queue: &str,
    ) -> Result<Self, ReceiverAttachError> {
        // Unsettled transfers are peek-lock. A lock's time runs from the transfer, so nothing is prefetched.
        let receiver = Receiver::builder()
            .name(unique_name())
            .source(queue)
            .sender_settle_mode(SenderSettleMode::Unsettled)
            .credit_mode(CreditMode::Manual)
            .auto_accept(false);
        let receiver = receiver.attach(session).await?;
        Ok(Self { receiver, arrived: Vec::new(), held: HashMap::new() })
    }

    pub fn name(&self) -> &str {
        self.receiver.name()
    }

    /// Asks for enough messages to have `count`, and gives how many are still to come.
    pub async fn ask(&mut self, count: usize) -> Result<usize, Fault> {
        let missing = count.saturating_sub(self.arrived.len());
        self.receiver.set_credit(missing.try_into().unwrap_or(u32::MAX)).await?;
        self.gather(0, Duration::ZERO).await?;
        Ok(count.saturating_sub(self.arrived.len()))
    }

    /// Waits a while for `expected` messages, and takes any more that are already here.
    pub async fn gather(&mut self, mut expected: usize, wait: Duration) -> Result<(), Fault> {
        let start = Instant::now();
        while self.receiver.credit() > 0 {
            let deadline = if expected > 0 { start + wait } else { start };
            let Ok(received) = timeout_at(deadline, self.receiver.recv()).await else { break };
            expected = expected.saturating_sub(1);
            let (delivery, ticket) = match received {
                Ok(delivery) => {
                    let (delivery, message) = delivery.into_parts();
                    let earlier = message.header.map_or(0, |it| it.delivery_count);
                    (delivery, read(&message.body, earlier))
                }
                Err(RecvError::MessageDecode(error)) => (error.info, None),
                Err(error) => return Err(error.into()),
            };
            match ticket {
                Some(ticket) => self.arrived.push((ticket, delivery)),
                None => self.dead_letter(delivery, "Unreadable", "not a page of a job").await?,
            }
        }
        Ok(())
    }

    pub fn strays(&mut self, job: &Status) -> Vec<(Ticket, DeliveryInfo)> {
        self.arrived.extract_if(.., |(ticket, _)| !ticket.is_for(job)).collect()
    }

    pub async fn hand_out(
        &mut self,
        job: &Status,
        worker: &str,
        count: usize,
    ) -> Result<Vec<Lease>, Fault> {
        let (mut leases, mut replaced) = (Vec::<Lease>::new(), Vec::new());
        for (ticket, delivery) in self.arrived.extract_if(.., |it| it.0.is_for(job)).take(count) {
            let Ticket { job, lease, .. } = ticket;
            let held = Held { worker: worker.into(), delivery };
            replaced.extend(self.held.insert((job, lease.index), held).map(|it| it.delivery));
            leases.retain(|it| it.index != lease.index);
            leases.push(lease);
        }
        // The earlier delivery is either a second copy, or one whose lock is gone and settles nothing.
        for delivery in replaced {
            self.accept(delivery).await?;
        }
        Ok(leases)
    }

    /// The locks of a worker's pages, and of the messages that are waiting for one.
    pub fn tokens(&self, job: &str, worker: &str, indexes: &[u64]) -> Vec<Uuid> {
        let held = indexes.iter().filter_map(|index| self.held.get(&(job.into(), *index)));
        let held = held.filter(|it| it.worker == worker).map(|it| &it.delivery);
        let deliveries = held.chain(self.arrived.iter().map(|(_, delivery)| delivery));
        deliveries.filter_map(|it| token(it.delivery_tag())).collect()
    }

    pub fn forget(&mut self, lost: &[Uuid]) {
        let holds =
            |it: &DeliveryInfo| token(it.delivery_tag()).is_none_or(|it| !lost.contains(&it));
        self.held.retain(|_, it| holds(&it.delivery));
        self.arrived.retain(|(_, delivery)| holds(delivery));
    }

    pub async fn settle(&mut self, job: &str, records: &[Record]) -> Result<(), Fault> {
        let abandoned = Failure::Abandoned.to_string();
        for record in records {
            let Some(held) = self.held.remove(&(job.into(), record.index)) else { continue };
            if !record.is_saved && record.body == abandoned {
                self.dead_letter(held.delivery, "Abandoned", &abandoned).await?;
            } else {
                self.accept(held.delivery).await?;
            }
        }
        Ok(())
    }

    /// A worker that gives pages back is leaving, so it stops asking, and gives up what was waiting too.
    pub async fn abandon(&mut self, job: &str, worker: &str, indexes: &[u64]) -> Result<(), Fault> {
        self.gather(0, Duration::ZERO).await?;
        self.receiver.set_credit(0).await?;
        let held = self.held.extract_if(|(of, index), held| {
            of == job && held.worker == worker && indexes.contains(index)
        });
        let waiting = self.arrived.drain(..).map(|(_, delivery)| delivery);
        let deliveries: Vec<_> = held.map(|(_, it)| it.delivery).chain(waiting).collect();
        for delivery in deliveries {
            // With `undeliverable_here`, Service Bus would defer the message.
            let outcome = Modified {
                delivery_failed: Some(false),
                undeliverable_here: Some(false),
                message_annotations: None,
            };
            self.receiver.modify(delivery, outcome).await?;
        }
        Ok(())
    }

    pub async fn accept(&self, delivery: DeliveryInfo) -> Result<(), Fault> {
        Ok(self.receiver.accept(delivery).await?)
    }

    pub async fn dead_letter(
        &self,
        delivery: DeliveryInfo,
        reason: &str,
        description: &str,
    ) -> Result<(), Fault> {
        let fields = [("DeadLetterReason", reason), ("DeadLetterErrorDescription", description)];
        let fields = Fields::from_iter(fields.map(|(name, text)| (name.into(), text.into())));
        let condition = ErrorCondition::Custom("com.microsoft:dead-letter".into());
        Ok(self.receiver.reject(delivery, Error::new(condition, None, fields)).await?)
    }
}

/// The lapses of the pump's own lease are in the body, and those of the message's locks add to them.
fn read(body: &Body<Value>, earlier_deliveries: u32) -> Option<Ticket> {
    let Body::Data(sections) = body else { return None };
    let mut ticket: Ticket = serde_json::from_slice(&sections.first()?.0).ok()?;
    ticket.lease.lapses = ticket.lease.lapses.saturating_add(earlier_deliveries);
    Some(ticket)
}
