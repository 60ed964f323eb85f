//! One request: signed, repeated while it is throttled, and its failure put in one line.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, redirect};
use rustls_platform_verifier::BuilderVerifierExt;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sitesheaf_documents::ServerClock;
use sitesheaf_engine::Fatal;

use crate::address::Address;

pub const NOT_FOUND: u16 = 404;
pub const CONFLICT: u16 = 409;
pub const CHANGED: u16 = 412;
/// The service's "2 MB", read as the smaller unit, less room for the fields that it adds.
pub const MAX_ITEM_BYTES: usize = 1_999_000;

const API_VERSION: &str = "2018-12-31";
const ANSWER: Duration = Duration::from_secs(60);
/// A store that throttles one request for longer counts as away.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Rest {
    pub address: Address,
    pub clock: ServerClock,
    client: Client,
}

pub struct Request {
    method: Method,
    path: String,
    headers: Vec<(&'static str, String)>,
    body: Option<(&'static str, String)>,
}

pub struct Reply {
    pub status: u16,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Request {
    pub fn new(method: Method, path: impl Into<String>) -> Self {
        Self { method, path: path.into(), headers: Vec::new(), body: None }
    }

    pub fn header(mut self, name: &'static str, value: Option<&str>) -> Self {
        self.headers.extend(value.map(|it| (name, it.into())));
        self
    }

    pub fn partition(self, key: &str) -> Self {
        self.header("x-ms-documentdb-partitionkey", Some(&json!([key]).to_string()))
    }

    pub fn json(self, body: &Value) -> Self {
        Self { body: Some(("application/json", body.to_string())), ..self }
    }

    pub fn query(self, query: &Value) -> Self {
        Self { body: Some(("application/query+json", query.to_string())), ..self }
            .header("x-ms-documentdb-isquery", Some("True"))
            .header("x-ms-max-item-count", Some("1000"))
    }
}

impl Reply {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Fatal> {
        serde_json::from_slice(&self.body).map_err(unexpected)
    }
}

pub fn unexpected(cause: impl std::fmt::Display) -> Fatal {
    Fatal::Other(format!("Cosmos DB gave an unexpected reply: {cause}"))
}

impl Rest {
    pub fn new(address: Address) -> Result<Self, Fatal> {
        let client = client(address.has_tls)
            .map_err(|it| Fatal::Other(format!("cannot make a client for Cosmos DB: {it}")))?;
        Ok(Self { address, clock: ServerClock::default(), client })
    }

    /// Gives a success, or a refusal with one of the `expected` statuses.
    pub async fn send(&self, request: Request, expected: &[u16]) -> Result<Reply, Fatal> {
        let began = Instant::now();
        loop {
            let reply = self.send_once(&request).await.map_err(|it| self.away(&root_cause(&it)))?;
            let is_being_made =
                reply.status == 404 && reply.header("x-ms-substatus") == Some("1013");
            if reply.is_success() || expected.contains(&reply.status) && !is_being_made {
                return Ok(reply);
            }
            // Only these promise that nothing was written. After any other, the caller must look.
            if !matches!(reply.status, 429 | 449) && !is_being_made {
                return Err(self.explain(&reply));
            }
            let asked = reply.header("x-ms-retry-after-ms").and_then(|it| it.parse().ok());
            let rest = Duration::from_millis(asked.unwrap_or(100)).min(PATIENCE);
            tokio::time::sleep(rest).await;
            if began.elapsed() >= PATIENCE {
                return Err(self.away(match is_being_made {
                    true => "its container is still being made",
                    false => "it keeps throttling requests: give it more throughput",
                }));
            }
        }
    }

    async fn send_once(&self, request: &Request) -> reqwest::Result<Reply> {
        let Request { method, path, headers, body } = request;
        let scheme = if self.address.has_tls { "https" } else { "http" };
        let date = httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_millis(self.clock.now()));
        let mut outgoing = self
            .client
            .request(method.clone(), format!("{scheme}://{}/{path}", self.address.host))
            .header("authorization", self.address.authorization(method.as_str(), path, &date))
            .header("x-ms-date", date)
            .header("x-ms-version", API_VERSION);
        for (name, value) in headers {
            outgoing = outgoing.header(*name, value);
        }
        if let Some((kind, text)) = body {
            outgoing = outgoing.header("content-type", *kind).body(text.clone());
        }
        let sent = Instant::now();
        let response = outgoing.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let date = headers.get("date").and_then(|it| it.to_str().ok());
        if let Some(time) = date.and_then(|it| httpdate::parse_http_date(it).ok()) {
            // It is cut to a whole second, and a front end may keep one for a while.
            self.clock.observe(time, sent.elapsed() + Duration::from_secs(2));
        }
        Ok(Reply { status, headers, body: response.bytes().await?.into() })
    }

    pub fn away(&self, cause: &str) -> Fatal {
        Fatal::Away(format!("cannot reach Cosmos DB at {}: {cause}", self.address.host))
    }

    fn explain(&self, reply: &Reply) -> Fatal {
        let line = |what: &str| format!("Cosmos DB at {} {what}", self.address.host);
        match (reply.status, reply.header("x-ms-substatus")) {
            // 403 with 3 is a write during a change of the write region.
            (status @ (408 | 410 | 500..), _) | (status @ 403, Some("3")) => {
                self.away(&format!("http {status}"))
            }
            (401, _) => Fatal::Other(line("refused the key")),
            (403, Some("1014")) => Fatal::Full(line("has no more room in a partition")),
            (413, _) => Fatal::Other(line("refused an item of over 2 MB")),
            (status, _) => {
                let body: Value = reply.read().unwrap_or_default();
                let message = body["message"].as_str().and_then(|it| it.lines().next());
                Fatal::Other(line(&format!(
                    "answered {status}: {:.300}",
                    message.unwrap_or("no reason")
                )))
            }
        }
    }
}

fn client(has_tls: bool) -> Result<Client, Box<dyn Error>> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let tls = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?;
    let builder = Client::builder().timeout(ANSWER).redirect(redirect::Policy::none());
    let (builder, tls) = match has_tls {
        true => (builder, tls.with_platform_verifier()?),
        false => (builder.no_proxy(), tls.with_root_certificates(rustls::RootCertStore::empty())),
    };
    Ok(builder.tls_backend_preconfigured(tls.with_no_client_auth()).build()?)
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
