//! Renews message locks through a Service Bus queue's management node.

use fe2o3_amqp::session::SessionHandle;
use fe2o3_amqp::types::messaging::{ApplicationProperties, Body, Message, MessageId, Properties};
use fe2o3_amqp::types::primitives::{Array, OrderedMap, SimpleValue, Uuid, Value};
use fe2o3_amqp::{Receiver, Sender};

use crate::line::{Fault, unique_name};

pub struct Renewer {
    requests: Sender,
    replies: Receiver,
    reply_to: String,
    /// The link that the messages came by. Naming it keeps the service from closing it as idle.
    link: String,
}

/// A delivery tag is a .NET GUID, whose first three fields are little-endian.
pub fn token(tag: &[u8]) -> Option<Uuid> {
    let mut bytes: [u8; 16] = tag.try_into().ok()?;
    [0..4, 4..6, 6..8].into_iter().for_each(|field| bytes[field].reverse());
    Some(bytes.into())
}

impl Renewer {
    pub async fn attach(
        session: &mut SessionHandle<()>,
        queue: &str,
        link: &str,
    ) -> Result<Self, Fault> {
        let (node, reply_to) = (format!("{queue}/$management"), unique_name());
        let requests = Sender::attach(session, unique_name(), &node).await?;
        let replies = Receiver::builder().name(unique_name()).source(&node).target(&reply_to);
        let replies = replies.auto_accept(true).attach(session).await?;
        Ok(Self { requests, replies, reply_to, link: link.into() })
    }

    /// Gives the tokens whose locks are gone.
    pub async fn renew(&mut self, tokens: &[Uuid]) -> Result<Vec<Uuid>, Fault> {
        let mut lost = Vec::new();
        // One lost lock fails a whole request, and the reply does not say which it was.
        if !tokens.is_empty() && !self.ask(tokens).await? {
            for token in tokens {
                if !self.ask(std::slice::from_ref(token)).await? {
                    lost.push(token.clone());
                }
            }
        }
        Ok(lost)
    }

    async fn ask(&mut self, tokens: &[Uuid]) -> Result<bool, Fault> {
        let id = MessageId::String(unique_name());
        let tokens = Value::Array(Array(tokens.iter().cloned().map(Value::Uuid).collect()));
        let properties = Properties::builder().message_id(id.clone()).reply_to(&self.reply_to);
        let operation = ApplicationProperties::builder()
            .insert("operation", "com.microsoft:renew-lock")
            .insert("associated-link-name", &*self.link);
        let request = Message::builder()
            .properties(properties.build())
            .application_properties(operation.build())
            .value(OrderedMap::from_iter([("lock-tokens".to_owned(), tokens)]));
        let outcome = self.requests.send(request.build()).await?;
        outcome.accepted_or("a request to renew locks was refused")?;
        loop {
            let reply = self.replies.recv::<Body<Value>>().await?.into_message();
            // A call that was cancelled leaves its reply behind.
            if reply.properties.and_then(|it| it.correlation_id).as_ref() != Some(&id) {
                continue;
            }
            let fields = reply.application_properties.unwrap_or_default();
            return match fields.get("statusCode") {
                // A throttled request loses nothing, and the next renewal comes long before the locks end.
                Some(SimpleValue::Int(200 | 503)) => Ok(true),
                Some(SimpleValue::Int(404 | 410)) => Ok(false),
                Some(SimpleValue::Int(code)) => Err(format!("renewing locks gave {code}").into()),
                _ => Err("renewing locks gave no status".into()),
            };
        }
    }
}
