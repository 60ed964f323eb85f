//! From a URL to a database that answers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use mongodb::bson::{Document, doc};
use mongodb::options::{Acknowledgment, ClientOptions, CollectionOptions, ReadPreference};
use mongodb::{Client, Collection, Database, IndexModel};
use sitesheaf_documents::{Connect, ServerClock};
use sitesheaf_engine::Fatal;
use tokio::sync::OnceCell;
use tokio::time::timeout;

use crate::errors::explain;

const FIND_SERVER: Duration = Duration::from_secs(3);
const FIRST_ANSWER: Duration = Duration::from_millis(4_500);
/// The driver itself would wait for ever on a connection that has gone silent.
const ANSWER: Duration = Duration::from_secs(60);

/// One database of a MongoDB deployment.
#[derive(Clone)]
pub struct Server {
    /// Its hosts, for messages.
    pub(crate) address: String,
    pub(crate) state: Collection<Document>,
    pub(crate) pages: Collection<Document>,
    pub(crate) pages_indexed: Arc<OnceCell<()>>,
    pub(crate) clock: Arc<ServerClock>,
    database: Database,
}

#[async_trait]
impl Connect for Server {
    const MAX_BODY_BYTES: usize = 256 << 20;

    async fn connect(url: &str) -> Result<Self, Fatal> {
        let silent = |_| Fatal::Away("cannot reach MongoDB: no answer in time".into());
        let server = timeout(FIRST_ANSWER, Self::reach(url)).await.map_err(silent)??;
        // The address is right by now, and a busy server may take its time over this.
        server.index(&server.state, doc! { "part": 1, "sort": 1 }).await.map(|()| server)
    }
}

impl Server {
    async fn reach(url: &str) -> Result<Self, Fatal> {
        let options = options(url).await?;
        let address = options.hosts.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
        let client = Client::with_options(options).map_err(|it| explain(&address, &it))?;
        let database = client.default_database().unwrap_or_else(|| client.database("sitesheaf"));
        let hello = database.run_command(doc! { "hello": 1 }).await;
        let hello = hello.map_err(|it| explain(&address, &it))?;
        let mut concern = database.write_concern().cloned().unwrap_or_default();
        // Asked for a majority, a standalone 8.3 answers before it has journaled, whatever else is asked.
        if !hello.contains_key("setName") && hello.get_str("msg").ok() != Some("isdbgrid") {
            concern.w = Some(Acknowledgment::Nodes(1));
        }
        let options = CollectionOptions::builder().write_concern(concern).build();
        Ok(Self {
            address,
            state: database.collection_with_options("sheaf_state", options.clone()),
            pages: database.collection_with_options("pages", options),
            pages_indexed: Arc::default(),
            clock: Arc::default(),
            database,
        })
    }

    pub(crate) async fn index(&self, of: &Collection<Document>, by: Document) -> Result<(), Fatal> {
        self.ask(of.create_index(IndexModel::builder().keys(by).build())).await.map(drop)
    }

    pub(crate) async fn ask<T>(
        &self,
        request: impl IntoFuture<Output = mongodb::error::Result<T>>,
    ) -> Result<T, Fatal> {
        let silent = |_| Fatal::Away(format!("MongoDB at {} does not answer", self.address));
        timeout(ANSWER, request).await.map_err(silent)?.map_err(|it| explain(&self.address, &it))
    }

    pub(crate) async fn read_clock(&self) -> Result<(), Fatal> {
        let asked = Instant::now();
        let hello = self.ask(self.database.run_command(doc! { "hello": 1 })).await?;
        let time = hello.get_datetime("localTime").map_err(|it| self.unexpected(it))?;
        self.clock.observe(time.to_system_time(), asked.elapsed());
        Ok(())
    }

    pub(crate) fn unexpected(&self, cause: impl std::fmt::Display) -> Fatal {
        Fatal::Other(format!("MongoDB at {} gave an unexpected document: {cause}", self.address))
    }
}

async fn options(url: &str) -> Result<ClientOptions, Fatal> {
    // The driver's own account of a bad URL quotes it.
    let malformed = || {
        Fatal::Usage(
            "not a MongoDB URL: write mongodb://USER:PASSWORD@HOST:PORT/DATABASE, with the password percent-encoded, any other @ as %40, and only options that the driver knows".into(),
        )
    };
    // A bare `/` or `?` in a password would make its first half a host, which messages name.
    let rest = url.split_once("://").ok_or_else(malformed)?.1;
    if rest.split_once(['/', '?']).is_some_and(|(_, tail)| tail.contains('@')) {
        return Err(malformed());
    }
    let mut options = ClientOptions::parse(url).await.map_err(|error| match *error.kind {
        mongodb::error::ErrorKind::DnsResolve { .. } => {
            Fatal::Away("cannot reach MongoDB: its SRV record was not found".into())
        }
        _ => malformed(),
    })?;
    options.server_selection_timeout.get_or_insert(FIND_SERVER);
    options.app_name.get_or_insert_with(|| "sitesheaf".into());
    // A secondary may lack rows that a job's head counts.
    options.selection_criteria = Some(ReadPreference::Primary.into());
    let concern = options.write_concern.get_or_insert_default();
    concern.journal.get_or_insert(true);
    if *concern.w.get_or_insert(Acknowledgment::Majority) == Acknowledgment::Nodes(0) {
        return Err(Fatal::Usage(
            "MongoDB must acknowledge writes: remove w=0 from its URL".into(),
        ));
    }
    Ok(options)
}
