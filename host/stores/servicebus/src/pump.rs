//! Moves URLs from the inner store into the queue, only as fast as workers ask for them.

use std::time::{Duration, SystemTime};

use fe2o3_amqp::types::definitions::ErrorCondition;
use fe2o3_amqp::types::messaging::{Header, Message, Outcome, Properties, Rejected};
use fe2o3_amqp::types::primitives::Binary;
use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use sitesheaf_engine::shared::{Holder, JobStore, Lease, Record, Status};
use sitesheaf_engine::{Failure, Fatal};

use crate::line::{Fault, Line, unique_name};

/// Who holds, in the inner store, every URL that is in the queue.
pub const HOLDER: &str = "service bus";
/// Longer than Service Bus's longest lock, so that a dead worker's message is back before it is resent.
const RESEND_AFTER: Duration = Duration::from_secs(6 * 60);
/// What Service Bus asks for when a tier's operations for one second are used up.
const THROTTLED_WAIT: Duration = Duration::from_secs(2);
/// With its headers, this fits the smallest tier's 256 KB.
const MAX_BODY_BYTES: usize = 192 << 10;

/// A message's body, as JSON.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub job: String,
    /// Tells the job from a deleted one of the same name, whose indexes mean other URLs.
    pub created_ms: u64,
    #[serde(flatten)]
    pub lease: Lease,
}

impl Ticket {
    pub fn is_for(&self, job: &Status) -> bool {
        self.job == job.name && self.created_ms == job.created_ms
    }
}

/// The pump's lease has to outlast the time between a worker's renewals.
pub fn holder(worker: Holder<'_>) -> Holder<'static> {
    Holder { worker: HOLDER, length: RESEND_AFTER.max(worker.length) }
}

/// Leases URLs, and gives their indexes and bodies. One that no message could hold fails here.
pub async fn draw(
    inner: &dyn JobStore,
    job: &Status,
    holder: Holder<'_>,
    count: usize,
) -> Result<(Vec<u64>, Vec<Vec<u8>>), Fatal> {
    let (mut indexes, mut bodies) = (Vec::new(), Vec::new());
    for lease in inner.lease(&job.name, holder, count).await? {
        let ticket = Ticket { job: job.name.clone(), created_ms: job.created_ms, lease };
        let body = serde_json::to_vec(&ticket).map_err(|it| Fatal::Other(it.to_string()))?;
        let Lease { index, url, .. } = ticket.lease;
        if body.len() <= MAX_BODY_BYTES {
            indexes.push(index);
            bodies.push(body);
        } else {
            let at_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
            let body = Failure::TooLargeToStore(MAX_BODY_BYTES).to_string();
            inner
                .complete(&job.name, &[Record { index, url, is_saved: false, body, at_ms }])
                .await?;
        }
    }
    Ok((indexes, bodies))
}

/// Returns once the broker has stored them all. Those that it throttles are sent again.
pub async fn send(line: &Line, mut bodies: Vec<Vec<u8>>) -> Result<(), Fault> {
    loop {
        let mut throttled = Vec::new();
        for (outcome, body) in offer(line, &bodies).await?.into_iter().zip(bodies) {
            if is_throttling(&outcome) {
                throttled.push(body);
            } else {
                outcome.accepted_or_else(|it| format!("a message was refused: {it:?}"))?;
            }
        }
        if throttled.is_empty() {
            return Ok(());
        }
        bodies = throttled;
        tokio::time::sleep(THROTTLED_WAIT).await;
    }
}

async fn offer(line: &Line, bodies: &[Vec<u8>]) -> Result<Vec<Outcome>, Fault> {
    let (mut sender, mut outcomes) = (line.sender.lock().await, Vec::new());
    for body in bodies {
        // With an ID made from the URL, duplicate detection would drop a message that is sent again.
        let properties = Properties::builder().message_id(unique_name());
        let message = Message::builder()
            .header(Header { durable: true, ..Header::default() })
            .properties(properties.content_type("application/json").build())
            .data(Binary::from(body.clone()));
        outcomes.push(sender.send_batchable(message.build()).await?);
    }
    drop(sender);
    Ok(try_join_all(outcomes).await?)
}

fn is_throttling(outcome: &Outcome) -> bool {
    let busy = ErrorCondition::Custom("com.microsoft:server-busy".into());
    matches!(outcome, Outcome::Rejected(Rejected { error: Some(error) }) if error.condition == busy)
}
