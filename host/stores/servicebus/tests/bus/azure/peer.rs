//! One client's connection, frame by frame: the client library's own server cannot set delivery tags.

use std::collections::HashMap;
use std::io::{self, Cursor};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fe2o3_amqp::types::definitions::{AmqpError, ErrorCondition, Handle, Role, SenderSettleMode};
use fe2o3_amqp::types::messaging::message::__private::{Deserializable, Serializable};
use fe2o3_amqp::types::messaging::{
    Accepted, ApplicationProperties, Body, DeliveryState, Header, Message, Properties, Rejected,
    TargetArchetype,
};
use fe2o3_amqp::types::performatives::{Attach, Detach, Disposition, Flow, Performative, Transfer};
use fe2o3_amqp::types::primitives::{Binary, Symbol, Value};
use fe2o3_amqp::types::sasl::{SaslCode, SaslInit, SaslMechanisms, SaslOutcome};
use serde::Serialize;
use serde_amqp::{from_reader, from_slice, to_vec};
use sitesheaf_engine::lock;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{KEY, Queue};

const SASL: u8 = 1;
const WINDOW: u32 = 1 << 20;

#[derive(Default)]
struct Peer {
    out: Vec<u8>,
    /// The node at the far end of each of the client's senders.
    targets: HashMap<u32, String>,
    reply_links: HashMap<String, u32>,
    receiver: Option<u32>,
    delivered: u32,
    credit_ends_at: u32,
    /// The lock of each transfer, by its ID.
    transfers: Vec<u32>,
}

pub async fn serve(mut socket: TcpStream, queue: Arc<Mutex<Queue>>) -> io::Result<()> {
    let (mut peer, mut header) = (Peer::default(), [0; 8]);
    socket.set_nodelay(true)?;
    socket.read_exact(&mut header).await?;
    peer.out.extend(header);
    let sasl_server_mechanisms = vec![Symbol::from("PLAIN")].into();
    peer.send(SASL, SaslMechanisms { sasl_server_mechanisms }, &[]);
    peer.flush(&mut socket).await?;
    let init: SaslInit = from_slice(&frame(&mut socket).await?).unwrap();
    let is_known = init.initial_response == Some(Binary::from(format!("\0rule\0{KEY}")));
    let code = if is_known { SaslCode::Ok } else { SaslCode::Auth };
    peer.send(SASL, SaslOutcome { code, additional_data: None }, &[]);
    peer.flush(&mut socket).await?;
    socket.read_exact(&mut header).await?;
    peer.out.extend(header);
    loop {
        let waited = tokio::time::timeout(Duration::from_millis(5), socket.peek(&mut header)).await;
        let bytes = if waited.is_ok() { frame(&mut socket).await? } else { Vec::new() };
        {
            let queue = &mut *lock(&queue);
            if queue.is_down {
                return Ok(());
            }
            if !bytes.is_empty() {
                peer.answer(&bytes, queue);
            }
            peer.deliver(queue);
        }
        peer.flush(&mut socket).await?;
    }
}

async fn frame(socket: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; socket.read_u32().await? as usize - 4];
    socket.read_exact(&mut bytes).await?;
    Ok(bytes.split_off(4))
}

impl Peer {
    fn send(&mut self, kind: u8, performative: impl Serialize, payload: &[u8]) {
        let body = [&[2, kind, 0, 0], &*to_vec(&performative).unwrap(), payload].concat();
        self.out.extend((4 + body.len() as u32).to_be_bytes());
        self.out.extend(body);
    }

    async fn flush(&mut self, socket: &mut TcpStream) -> io::Result<()> {
        socket.write_all(&std::mem::take(&mut self.out)).await
    }

    fn answer(&mut self, bytes: &[u8], queue: &mut Queue) {
        let mut reader = Cursor::new(bytes);
        match from_reader(&mut reader).unwrap() {
            Performative::Begin(mut begin) => {
                begin.remote_channel = Some(0);
                self.send(0, begin, &[]);
            }
            Performative::Attach(attach) => self.attach(attach),
            Performative::Flow(flow) => {
                if flow.handle.is_some_and(|it| Some(it.0) == self.receiver) {
                    self.credit_ends_at = flow.delivery_count.unwrap() + flow.link_credit.unwrap();
                }
            }
            Performative::Transfer(transfer) => {
                self.receive(&transfer, &bytes[reader.position() as usize..], queue)
            }
            Performative::Disposition(Disposition { first, state, .. }) => {
                settle(queue, self.transfers[first as usize], state.unwrap())
            }
            echoed => self.send(0, echoed, &[]),
        }
    }

    fn attach(&mut self, mut attach: Attach) {
        let handle = attach.handle.0;
        let TargetArchetype::Target(target) = *attach.target.clone().unwrap();
        let target = target.address.unwrap_or_default();
        let source = attach.source.as_ref().and_then(|it| it.address.clone()).unwrap_or_default();
        let is_sender = attach.role == Role::Sender;
        match if is_sender { &*target } else { &*source } {
            "pages" | "pages/$management" if is_sender => drop(self.targets.insert(handle, target)),
            "pages/$management" => drop(self.reply_links.insert(target, handle)),
            "pages" => {
                assert_eq!(attach.snd_settle_mode, SenderSettleMode::Unsettled);
                self.receiver = Some(handle);
            }
            _ => (attach.source, attach.target) = (None, None),
        }
        attach.role = if is_sender { Role::Receiver } else { Role::Sender };
        attach.initial_delivery_count = (!is_sender).then_some(0);
        let is_found = attach.target.is_some();
        self.send(0, attach, &[]);
        if !is_found {
            let error = Some(AmqpError::NotFound.into());
            self.send(0, Detach { handle: Handle(handle), closed: true, error }, &[]);
        } else if is_sender {
            let flow = Flow {
                next_incoming_id: Some(0),
                incoming_window: WINDOW,
                next_outgoing_id: self.transfers.len() as u32,
                outgoing_window: WINDOW,
                handle: Some(Handle(handle)),
                delivery_count: Some(0),
                link_credit: Some(WINDOW),
                available: None,
                drain: false,
                echo: false,
                properties: None,
            };
            self.send(0, flow, &[]);
        }
    }

    fn receive(&mut self, transfer: &Transfer, payload: &[u8], queue: &mut Queue) {
        let Deserializable::<Message<Body<Value>>>(message) = from_slice(payload).unwrap();
        let mut state = DeliveryState::Accepted(Accepted {});
        match (&*self.targets[&transfer.handle.0], &message.body) {
            ("pages", _) if queue.is_full => {
                state = DeliveryState::Rejected(Rejected { error: None })
            }
            ("pages", _) if queue.throttles > 0 => {
                queue.throttles -= 1;
                let busy = ErrorCondition::Custom("com.microsoft:server-busy".into());
                let error = fe2o3_amqp::types::definitions::Error::new(busy, None, None);
                state = DeliveryState::Rejected(Rejected { error: Some(error) })
            }
            ("pages", Body::Data(sections)) => queue.push(&sections[0].0),
            _ => self.renew(message, queue),
        }
        let disposition = Disposition {
            role: Role::Receiver,
            first: transfer.delivery_id.unwrap(),
            last: None,
            settled: true,
            state: Some(state),
            batchable: false,
        };
        self.send(0, disposition, &[]);
    }

    fn renew(&mut self, request: Message<Body<Value>>, queue: &mut Queue) {
        let fields = request.application_properties.unwrap();
        assert_eq!(fields.get("operation"), Some(&"com.microsoft:renew-lock".into()));
        let Ok(Value::Map(body)) = request.body.try_into_value() else { panic!("no map") };
        let Some(Value::Array(tokens)) = body.get(&Value::from("lock-tokens")) else {
            panic!("no array of tokens")
        };
        let number = |token: &Value| match token {
            Value::Uuid(it) if it.as_inner()[4..] == *b"badcefghijkl" => {
                u32::from_be_bytes(*it.as_inner().first_chunk().unwrap())
            }
            other => panic!("{other:?} is no lock token"),
        };
        let is_renewed = queue.renew(&tokens.iter().map(number).collect::<Vec<_>>());
        let status: i32 = if is_renewed { 200 } else { 410 };
        let Properties { message_id, reply_to, .. } = request.properties.unwrap();
        let reply = Message::builder()
            .properties(Properties { correlation_id: message_id, ..Properties::default() })
            .application_properties(
                ApplicationProperties::builder().insert("statusCode", status).build(),
            )
            .value(Value::Null);
        let reply = to_vec(&Serializable(reply.build())).unwrap();
        self.transfer(self.reply_links[&reply_to.unwrap()], 0, &reply);
    }

    fn deliver(&mut self, queue: &mut Queue) {
        while self.delivered < self.credit_ends_at
            && let Some((lock, delivery_count, body)) = queue.lock_next()
        {
            let header = Header { delivery_count, ..Header::default() };
            let message = Message::builder().header(header).data(Binary::from(body)).build();
            self.transfer(self.receiver.unwrap(), lock, &to_vec(&Serializable(message)).unwrap());
            self.delivered += 1;
        }
    }

    fn transfer(&mut self, handle: u32, lock: u32, payload: &[u8]) {
        let transfer = Transfer {
            handle: Handle(handle),
            delivery_id: Some(self.transfers.len() as u32),
            delivery_tag: Some([&lock.to_le_bytes()[..], b"abcdefghijkl"].concat().into()),
            message_format: Some(0),
            settled: Some(false),
            more: false,
            rcv_settle_mode: None,
            state: None,
            resume: false,
            aborted: false,
            batchable: false,
        };
        self.transfers.push(lock);
        self.send(0, transfer, payload);
    }
}

fn settle(queue: &mut Queue, lock: u32, state: DeliveryState) {
    match state {
        DeliveryState::Accepted(_) => queue.remove(lock, None),
        DeliveryState::Modified(it) if it.undeliverable_here != Some(true) => queue.abandon(lock),
        DeliveryState::Rejected(Rejected { error: Some(error) }) => {
            assert_eq!(error.condition, ErrorCondition::Custom("com.microsoft:dead-letter".into()));
            let reason = error.info.unwrap().swap_remove(&Symbol::from("DeadLetterReason"));
            queue.remove(lock, Some(reason.unwrap().try_into().unwrap()));
        }
        other => panic!("settled as {other:?}"),
    }
}
