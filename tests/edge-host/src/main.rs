//! As much of `spin up` as the edge needs, with the same flags and variables.
//!
//! It is harsher than Spin: each request has a fresh instance, which ends the moment that its caller
//! hangs up, or after 30 s. It fetches only plain HTTP.

mod app;
mod compose;
mod guest;
mod outbound;
mod services;

use std::collections::HashMap;
use std::convert::Infallible;
use std::path::Path;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use wasmtime::error::Context;
use wasmtime::{Result, bail};
use wasmtime_wasi_http::io::TokioIo;

use self::app::App;

const USAGE: &str = "usage: edge-host plug SOCKET --plug PLUGIN -o OUT
       edge-host up --from spin.toml --listen ADDR --state-dir DIR [--runtime-config-file FILE]
           [--max-instance-memory BYTES]";

/// Each flag's value.
pub struct Flags<'a>(HashMap<&'a str, &'a str>);

impl<'a> Flags<'a> {
    fn new(words: &'a [String]) -> Self {
        Self(words.as_chunks().0.iter().map(|[flag, value]| (&**flag, &**value)).collect())
    }

    fn needed(&self, name: &str) -> Result<&'a str> {
        self.0.get(name).copied().context(USAGE)
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    match &Vec::from_iter(std::env::args())[..] {
        [_, command, flags @ ..] if command == "up" => up(&Flags::new(flags)).await,
        [_, command, socket, flags @ ..] if command == "plug" => {
            let flags = Flags::new(flags);
            let plugged = compose::plug(Path::new(socket), Path::new(flags.needed("--plug")?))?;
            Ok(std::fs::write(flags.needed("-o")?, plugged)?)
        }
        _ => bail!(USAGE),
    }
}

async fn up(flags: &Flags<'_>) -> Result<()> {
    let app: &'static App = Box::leak(Box::new(App::load(flags)?));
    let listener = tokio::net::TcpListener::bind(flags.needed("--listen")?).await?;
    println!("Serving http://{}", listener.local_addr()?);
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let service =
            service_fn(move |request| async move { Ok::<_, Infallible>(app.route(request).await) });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}
