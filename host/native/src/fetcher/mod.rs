//! The fetcher: reqwest, with the address rule applied to what names resolve to.

mod cache;
mod dns;
mod pool;
mod resend;
pub mod tls;

use std::error::Error;
use std::sync::Arc;

use async_trait::async_trait;
use futures::stream;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::ClientBuilder;
use sitesheaf_engine::seam::{Fetcher, Request, Response};
use sitesheaf_engine::{Failure, Fatal, address, coding};
use url::Url;

pub use self::cache::FolderCache;
use self::dns::{Names, PrivateAddress, Resolver};
use self::pool::Pool;

/// hyper's default of 100 is too few for some sites' cookies.
const MOST_HEADERS: usize = 256;
/// What a body that waits for memory can have arrived unread. Its connection's window has room for a
/// thousand, so that it holds up no other.
const STREAM_WINDOW: u32 = 1 << 20;

/// HTTP/1.1 and HTTP/2, with decompression and proxies.
pub struct HttpFetcher {
    /// Connects anywhere, which it must to reach a proxy.
    open: Pool,
    /// Connects only to public addresses. It shares no connection with `open`.
    guarded: Pool,
    public_names: Resolver,
    /// The environment's proxies; `None` when one proxy was given for everything.
    environment: Option<Matcher>,
}

impl HttpFetcher {
    /// Verifies certificates against the system's roots.
    pub fn new(proxy: Option<&Url>) -> Result<Self, Fatal> {
        Self::build(proxy, true)
    }

    /// Accepts any certificate, so anyone on the way can read and change what it fetches.
    pub fn unverified(proxy: Option<&Url>) -> Result<Self, Fatal> {
        Self::build(proxy, false)
    }

    fn build(proxy: Option<&Url>, verifies: bool) -> Result<Self, Fatal> {
        let tls = tls::config(verifies).map_err(|error| Fatal::Other(format!("TLS: {error}")))?;
        let names = Arc::new(Names::default());
        let builder = move |resolver: &Resolver| {
            reqwest::Client::builder()
                .tls_backend_preconfigured(tls.clone())
                .dns_resolver(resolver.clone())
                .redirect(reqwest::redirect::Policy::none())
                .retry(resend::unprocessed())
                .http2_initial_stream_window_size(STREAM_WINDOW)
                .http2_initial_connection_window_size(STREAM_WINDOW << 10)
                .http1_max_headers(MOST_HEADERS)
                .http1_allow_obsolete_multiline_headers_in_responses(true)
                .http1_ignore_invalid_headers_in_responses(true)
                .http1_allow_spaces_after_header_name_in_responses(true)
        };
        let broken = |error| Fatal::Other(format!("cannot set up HTTP: {}", root_cause(&error)));
        let public_names = Resolver { names: names.clone(), public_only: true };
        let (any_name, only_public) =
            (Resolver { names, public_only: false }, public_names.clone());
        let through = proxy.cloned().map(reqwest::Proxy::all).transpose().map_err(broken)?;
        let direct = builder.clone();
        let open = move || through.iter().cloned().fold(builder(&any_name), ClientBuilder::proxy);
        Ok(Self {
            open: Pool::new(Box::new(open)).map_err(broken)?,
            guarded: Pool::new(Box::new(move || direct(&only_public).no_proxy()))
                .map_err(broken)?,
            public_names,
            environment: proxy.is_none().then(Matcher::from_system),
        })
    }

    fn is_proxied(&self, origin: &str) -> bool {
        let intercepts =
            |matcher: &Matcher| origin.parse().is_ok_and(|it| matcher.intercept(&it).is_some());
        self.environment.as_ref().is_none_or(intercepts)
    }

    async fn pool_for(&self, request: &Request) -> Result<&Pool, Failure> {
        if request.may_be_private {
            return Ok(&self.open);
        }
        let origin = address::origin(&request.url);
        if !self.is_proxied(origin) {
            return Ok(&self.guarded);
        }
        // The proxy makes the connection, so the name is all that can be checked.
        if let Some(name) = request.url.domain() {
            self.public_names.lookup(name).await.map_err(|error| failure(origin, &*error))?;
        }
        Ok(&self.open)
    }
}

#[async_trait]
impl Fetcher for HttpFetcher {
    async fn fetch(&self, request: Request) -> Result<Response, Failure> {
        let origin = address::origin(&request.url);
        let failed = |error| match failure(origin, &error) {
            Failure::Connection(cause) if self.is_proxied(origin) => {
                Failure::Connection(format!("{cause}, by way of the proxy"))
            }
            other => other,
        };
        let client = self.pool_for(&request).await?.client_for(origin).map_err(failed)?;
        let mut outgoing = reqwest::Request::new(request.method, request.url.clone());
        *outgoing.headers_mut() = request.headers;
        coding::offer(outgoing.headers_mut());
        *outgoing.body_mut() = (!request.body.is_empty()).then(|| request.body.into());
        let mut response = client.execute(outgoing).await.map_err(failed)?;
        let (status, mut headers) = (response.status(), std::mem::take(response.headers_mut()));
        let body = stream::try_unfold(response, |mut response| async {
            let chunk =
                response.chunk().await.map_err(|error| Failure::Body(root_cause(&error)))?;
            Ok(chunk.map(|chunk| (chunk, response)))
        });
        let body = coding::decode(&mut headers, Box::pin(body));
        Ok(Response { status, headers, body })
    }
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    // The source of an I/O error is not the error that it wraps, but that one's source.
    std::iter::successors(Some(error), |error| match error.downcast_ref::<std::io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => (*error).source(),
    })
}

/// The outer errors only repeat the URL, or may hold the proxy's.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

fn failure(origin: &str, error: &(dyn Error + 'static)) -> Failure {
    if causes(error).any(|cause| cause.is::<PrivateAddress>()) {
        Failure::Private(origin.into())
    } else {
        let explained = causes(error).find_map(|cause| tls::explain(cause.downcast_ref()?));
        Failure::Connection(explained.unwrap_or_else(|| root_cause(error)))
    }
}
