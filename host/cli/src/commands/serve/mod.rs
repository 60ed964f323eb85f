//! `sheaf serve`

mod metrics;
mod watch;

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::response::Response;
use axum::serve::ListenerExt;
use futures::{FutureExt, StreamExt};
use http::StatusCode;
use sitesheaf::Fatal;
use sitesheaf::engine::{Allowance, Budget};
use sitesheaf_api::{Api, ApiError, RouteName};
use tokio::net::TcpSocket;

use self::metrics::Metrics;
use super::mcp::{OverHttp, ToolArgs};
use crate::service::{Service, ServiceArgs};
use crate::terminal::say;
use crate::{Exit, signals};

const KEY_VARIABLE: &str = "SHEAF_API_KEY";
const BODY_TIME: Duration = Duration::from_secs(60);
/// How long requests that are under way get to finish, after a signal.
const GRACE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen. Any address but loopback needs SHEAF_API_KEY
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:3002", value_parser = address)]
    listen: SocketAddr,
    #[command(flatten)]
    tools: ToolArgs,
    #[command(flatten)]
    service: ServiceArgs,
}

struct Server {
    api: Arc<Api>,
    mcp: OverHttp,
    metrics: Metrics,
    /// For the requests' own bodies, which are held while their pages are fetched.
    bodies: Arc<Budget>,
}

pub async fn run(args: Args) -> anyhow::Result<Exit> {
    let key = key()?;
    if key.is_none() && !args.listen.ip().is_loopback() {
        let fault = format!(
            "{} is open to other machines, so it needs a key: set {KEY_VARIABLE}",
            args.listen
        );
        return Err(Fatal::Usage(fault).into());
    }
    let Service { api, foreman } = args.service.start(key).await?;
    let mcp = args.tools.over_http(&api)?;
    let listener =
        listen(args.listen).with_context(|| format!("cannot listen on {}", args.listen))?;
    let stop = signals::stop()?.boxed().shared();
    say(format_args!("Listening on http://{}", listener.local_addr()?));

    let server =
        Arc::new(Server { api: api.clone(), mcp, metrics: Metrics::new(), bodies: Arc::default() });
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let serving = axum::serve(listener, Router::new().fallback(answer).with_state(server))
        .with_graceful_shutdown(stop.clone());
    let overdue = stop.clone().then(|()| tokio::time::sleep(GRACE));
    tokio::select! {
        (served, ()) = async { tokio::join!(serving.into_future(), foreman.run(&api, stop)) } => served?,
        () = overdue => {}
    }
    say("Stopped. Jobs go on when the server is started again.");
    Ok(Exit::Finished)
}

/// A key that is set and empty is most likely a mistake in a script, and must not open the server.
fn key() -> Result<Option<String>, Fatal> {
    let key = std::env::var_os(KEY_VARIABLE).map(|key| key.to_string_lossy().trim().to_owned());
    match key {
        Some(key)
            if key.is_empty() || !key.bytes().all(|it| it == b' ' || it.is_ascii_graphic()) =>
        {
            Err(Fatal::Usage(format!(
                "{KEY_VARIABLE} is empty or not printable ASCII: give it a key, or unset it"
            )))
        }
        key => Ok(key),
    }
}

/// A bare port is on loopback.
fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = match text.trim_start_matches(':').parse::<u16>() {
        Ok(port) => ("127.0.0.1", port).to_socket_addrs(),
        Err(_) => text.to_socket_addrs(),
    };
    found.ok().and_then(Iterator::min).ok_or("expected a host and port, such as 127.0.0.1:3002")
}

/// With a backlog that a burst of hundreds of clients fits in.
fn listen(address: SocketAddr) -> std::io::Result<tokio::net::TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(4096)
}

async fn answer(State(server): State<Arc<Server>>, request: Request) -> Response {
    let start = Instant::now();
    let response =
        server.answer(request).await.unwrap_or_else(|it| it.into_response().map(Body::from));
    let route = response.extensions().get().map_or("other", |RouteName(name)| name);
    server.metrics.count(route, response.status(), start.elapsed());
    response
}

impl Server {
    async fn answer(&self, request: Request) -> Result<Response, ApiError> {
        let (mut head, body) = request.into_parts();
        self.api.screen(&head)?;
        if let Some(response) = watch::turn_to_polling(&mut head).await {
            return Ok(response);
        }
        let late = |_| {
            ApiError::new(
                StatusCode::REQUEST_TIMEOUT,
                "BAD_REQUEST",
                "the request's body did not arrive in time",
            )
        };
        let mut allowance = self.bodies.allowance();
        let reading = self.read(body, &mut allowance);
        let body = tokio::time::timeout(BODY_TIME, reading).await.map_err(late)??;
        Ok(match head.uri.path() {
            "/metrics" => self.metrics.response(&self.api.jobs().await?),
            "/mcp" | "/mcp/" => {
                let mut response =
                    self.mcp.handle(Request::from_parts(head, Body::from(body))).await;
                response.extensions_mut().insert(RouteName("/mcp"));
                response.map(Body::new)
            }
            _ => self.api.handle(Request::from_parts(head, body)).await.map(Body::from),
        })
    }

    async fn read(&self, body: Body, allowance: &mut Allowance) -> Result<Bytes, ApiError> {
        let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
        while let Some(chunk) = chunks.next().await {
            bytes.extend_from_slice(&chunk.map_err(ApiError::bad)?);
            self.api.check_size(bytes.len() as u64)?;
            if !allowance.covers(bytes.len()) {
                allowance.wait().await;
            }
        }
        Ok(bytes.into())
    }
}
