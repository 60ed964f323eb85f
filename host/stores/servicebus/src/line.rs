//! One connection and its links. Service Bus recovers no links, so after any fault it is replaced whole.

use std::error::Error;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use fe2o3_amqp::connection::{ConnectionHandle, OpenError};
use fe2o3_amqp::sasl_profile::SaslProfile;
use fe2o3_amqp::session::SessionHandle;
use fe2o3_amqp::{Connection, Sender, Session};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::net::TcpStream;
use tokio::sync::Mutex;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::ClientConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;

use crate::address::Address;
use crate::inbox::Inbox;
use crate::locks::Renewer;

/// Why the connection is of no more use.
pub type Fault = Box<dyn Error + Send + Sync>;

/// Without it, a connection that died in silence would look like an empty queue.
const IDLE_MS: u32 = 60_000;

pub struct Line {
    pub sender: Mutex<Sender>,
    pub inbox: Mutex<Inbox>,
    pub renewer: Option<Mutex<Renewer>>,
    session: Mutex<SessionHandle<()>>,
    connection: Mutex<ConnectionHandle<()>>,
}

impl Line {
    pub async fn open(address: &Address) -> Result<Self, Fault> {
        let mut connection = connect(address).await?;
        let mut session = Session::begin(&mut connection).await?;
        let queue = &address.queue;
        let sender = Sender::attach(&mut session, unique_name(), queue).await.map_err(refused)?;
        let inbox = Inbox::attach(&mut session, queue).await.map_err(refused)?;
        let mut renewer = None;
        if address.is_azure {
            renewer = Some(Renewer::attach(&mut session, queue, inbox.name()).await?.into());
        }
        Ok(Self {
            sender: sender.into(),
            inbox: inbox.into(),
            renewer,
            session: session.into(),
            connection: connection.into(),
        })
    }

    /// The client library never fails a send whose connection ends before the broker has answered.
    pub async fn unless_closed<T>(
        &self,
        step: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        let mut step = pin!(step);
        loop {
            if let Ok(done) = timeout(Duration::from_millis(100), &mut step).await {
                return done;
            }
            if self.connection.lock().await.is_closed() {
                return Err("the connection was lost".into());
            }
        }
    }

    /// Settlements get no reply. Once a later frame has had one, the process can exit without losing them.
    pub async fn flush(&self, queue: &str) -> Result<(), Fault> {
        let session = &mut *self.session.lock().await;
        Ok(Sender::attach(session, unique_name(), queue).await?.close().await?)
    }
}

pub fn unique_name() -> String {
    format!("sheaf-{:032x}", fastrand::u128(..))
}

fn refused(error: impl std::fmt::Display) -> Fault {
    format!("it does not exist, or the key may not both send and listen ({error})").into()
}

async fn connect(address: &Address) -> Result<ConnectionHandle<()>, Fault> {
    let socket = TcpStream::connect((&*address.host, address.port)).await?;
    socket.set_nodelay(true)?;
    // Service Bus takes a rule's name and key by SASL PLAIN, so there is no token to keep fresh.
    let login = address.login.clone().map_or(SaslProfile::Anonymous, |(username, password)| {
        SaslProfile::Plain { username, password }
    });
    let builder = Connection::builder()
        .container_id(unique_name())
        .hostname(&*address.host)
        .idle_time_out(IDLE_MS)
        .sasl_profile(login);
    let opened = if address.has_tls {
        let config = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()?
            .with_platform_verifier()?
            .with_no_client_auth();
        let name = address.host.clone().try_into()?;
        let socket = TlsConnector::from(Arc::new(config)).connect(name, socket).await?;
        builder.open_with_stream(socket).await
    } else {
        builder.open_with_stream(socket).await
    };
    opened.map_err(|error| match error {
        OpenError::SaslError { .. } => "the login was refused".into(),
        other => other.into(),
    })
}
