//! The connection to one browser: commands out, and answers and events in.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use chromiumoxide_types::Command;
use futures::channel::{mpsc, oneshot};
use futures::stream::BoxStream;
use futures::{SinkExt, StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sitesheaf_engine::lock;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{Connector, connect_async_tls_with_config};
use url::Url;

use super::events::Listeners;
use super::launch::Process;
use crate::fetcher::tls;

const MAX_MESSAGE_BYTES: usize = 256 << 20;

pub enum Refusal {
    /// The connection has closed.
    Gone,
    /// The browser's own words.
    Said(String),
}

type Answer = oneshot::Sender<Result<Box<RawValue>, String>>;

pub struct Link {
    outgoing: mpsc::UnboundedSender<String>,
    last_id: AtomicU64,
    /// `None` once the connection has closed.
    awaited: Mutex<Option<HashMap<u64, Answer>>>,
    pub listeners: Listeners,
    pub process: Mutex<Option<Process>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outgoing<'a, C> {
    id: u64,
    method: &'a str,
    params: &'a C,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<&'a str>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Incoming<'a> {
    id: Option<u64>,
    result: Option<Box<RawValue>>,
    error: Option<Said>,
    method: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    session_id: Option<&'a str>,
}

#[derive(Deserialize)]
struct Said {
    message: String,
}

type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// Asks a DevTools endpoint for the address of its WebSocket.
async fn socket_of(endpoint: &Url, tls: rustls::ClientConfig) -> Result<Url, AnyError> {
    let mut about = endpoint.clone();
    let root = endpoint.path().trim_end_matches('/').trim_end_matches("/json/version");
    about.set_path(&format!("{root}/json/version"));
    let client = reqwest::Client::builder().tls_backend_preconfigured(tls).no_proxy().build()?;
    let ask = async |url: &Url| client.get(url.clone()).send().await.map_err(|it| it.without_url());
    let mut answer = ask(&about).await?;
    // Chromium answers to no name but `localhost`, and so not to its container's.
    if let (500, Some(reached)) = (answer.status().as_u16(), answer.remote_addr())
        && about.set_ip_host(reached.ip()).is_ok()
    {
        answer = ask(&about).await?;
    }
    let body = async { answer.error_for_status()?.bytes().await };
    let about: serde_json::Value =
        serde_json::from_slice(&body.await.map_err(reqwest::Error::without_url)?)?;
    Ok(about["webSocketDebuggerUrl"].as_str().ok_or("it is no DevTools endpoint")?.parse()?)
}

impl Link {
    /// Over pipes, which unlike a port are closed to the machine's other users.
    pub fn launch(program: &Path) -> std::io::Result<Arc<Self>> {
        let (process, mut input, output) = Process::start(program)?;
        let messages = stream::unfold(
            BufReader::with_capacity(1 << 16, output).split(0),
            |mut reader| async { Some((reader.next_segment().await.ok()??, reader)) },
        );
        let (link, mut outgoing) = Self::over(messages.boxed(), Some(process));
        tokio::spawn(async move {
            while let Some(message) = outgoing.next().await
                && input.write_all((message + "\0").as_bytes()).await.is_ok()
            {}
        });
        Ok(link)
    }

    pub async fn connect(url: &Url) -> Result<Arc<Self>, AnyError> {
        let mut tls = tls::config(true)?;
        tls.alpn_protocols.clear();
        let is_socket = url.scheme().starts_with("ws");
        let socket_url = if is_socket { url.clone() } else { socket_of(url, tls.clone()).await? };
        let config = WebSocketConfig::default()
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        let connector = Some(Connector::Rustls(Arc::new(tls)));
        let (socket, _) =
            connect_async_tls_with_config(socket_url.as_str(), Some(config), true, connector)
                .await?;
        let (mut sink, frames) = socket.split();
        let messages = frames
            .map_ok(|frame| Vec::from(frame.into_data()))
            .scan((), |(), it| std::future::ready(it.ok()));
        let (link, outgoing) = Self::over(messages.boxed(), None);
        tokio::spawn(async move {
            let _ = sink.send_all(&mut outgoing.map(|message| Ok(Frame::text(message)))).await;
            sink.close().await
        });
        Ok(link)
    }

    fn over(
        mut messages: BoxStream<'static, Vec<u8>>,
        process: Option<Process>,
    ) -> (Arc<Self>, mpsc::UnboundedReceiver<String>) {
        let (outgoing, to_send) = mpsc::unbounded();
        let (awaited, process) = (Mutex::new(Some(HashMap::new())), Mutex::new(process));
        let link = Arc::new(Self {
            outgoing,
            last_id: 0.into(),
            awaited,
            listeners: Listeners::default(),
            process,
        });
        let weak = Arc::downgrade(&link);
        tokio::spawn(async move {
            while let (Some(message), Some(link)) = (messages.next().await, weak.upgrade()) {
                link.receive(&message);
            }
            weak.upgrade().inspect(|link| link.close());
        });
        (link, to_send)
    }

    pub fn is_open(&self) -> bool {
        lock(&self.awaited).is_some()
    }

    /// Fails every command and every tab.
    pub fn close(&self) {
        lock(&self.awaited).take();
        self.outgoing.close_channel();
        self.listeners.clear();
    }

    /// Sends a command to the browser, or to one of its sessions, and does not wait for the answer.
    pub fn tell<C: Command>(&self, session_id: Option<&str>, command: &C) {
        self.send(self.last_id.fetch_add(1, Ordering::Relaxed), session_id, command);
    }

    /// The command is sent at once. Its answer is read as `R`, which can be less than the protocol's type.
    pub fn ask<C: Command, R: DeserializeOwned>(
        &self,
        session_id: Option<&str>,
        command: &C,
    ) -> impl Future<Output = Result<R, Refusal>> + use<C, R> {
        let (id, (sender, answer)) =
            (self.last_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        if let Some(awaited) = &mut *lock(&self.awaited) {
            // A tab that is closed in the middle of a command may never answer it.
            awaited.retain(|_, sender| !sender.is_canceled());
            awaited.insert(id, sender);
        }
        self.send(id, session_id, command);
        async move {
            let result = answer.await.map_err(|_| Refusal::Gone)?.map_err(Refusal::Said)?;
            serde_json::from_str(result.get()).map_err(|error| Refusal::Said(error.to_string()))
        }
    }

    fn send<C: Command>(&self, id: u64, session_id: Option<&str>, params: &C) {
        if let Ok(message) = serde_json::to_string(&Outgoing {
            id,
            method: &params.identifier(),
            params,
            session_id,
        }) {
            let _ = self.outgoing.unbounded_send(message);
        }
    }

    fn receive(&self, message: &[u8]) {
        match serde_json::from_slice(message) {
            Ok(Incoming { id: Some(id), result, error, .. }) => {
                let sender = lock(&self.awaited).as_mut().and_then(|awaited| awaited.remove(&id));
                let answer = result.ok_or_else(|| error.map(|it| it.message).unwrap_or_default());
                drop(sender.map(|sender| sender.send(answer)));
            }
            Ok(Incoming { method: Some(method), params: Some(params), session_id, .. }) => {
                self.listeners.hear(self, session_id, method, params.get());
            }
            _ => {}
        }
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Self::Gone => "the browser has gone",
            Self::Said(words) => words,
        })
    }
}
