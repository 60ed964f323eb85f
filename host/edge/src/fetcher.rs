//! The fetcher: wasi-http. The platform resolves names, so only its runtime configuration can keep
//! one from leading to a private address.

use async_trait::async_trait;
use futures::{TryStreamExt, stream};
use http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderValue, Method};
use http_body_util::BodyExt;
use sitesheaf_engine::seam::{Body, Fetcher, Request, Response};
use sitesheaf_engine::{Failure, address, coding};
use spin_sdk::wasip3::http::types::{self, ErrorCode};
use spin_sdk::wasip3::wit_future;
use url::{Position, Url};

use crate::memory::Pass;

/// The most that a page may hold, after decompression. Sitemaps are streamed, and need no such limit.
pub const MAX_PAGE_BYTES: usize = 8 << 20;

pub struct WasiFetcher;

#[async_trait(?Send)]
impl Fetcher for WasiFetcher {
    async fn fetch(&self, mut request: Request) -> Result<Response, Failure> {
        let origin = address::origin(&request.url).to_owned();
        if is_chained(&request.url) {
            return Err(Failure::Connection(format!("{origin} is a part of this application")));
        }
        let wants_html = names_html(request.headers.get(ACCEPT));
        let is_read = request.method != Method::HEAD;
        coding::offer(&mut request.headers);
        let sent = async { spin_sdk::http::send(outgoing(request)?).await };
        let (mut head, body) = sent.await.map_err(|code| failure(origin, code))?.into_parts();

        let body = body.into_data_stream().map_err(|code| Failure::Body(describe(&code)));
        let body = coding::decode(&mut head.headers, Box::pin(body));
        // A caller can replace `Accept`, so the answer has a say too.
        let is_page = wants_html || names_html(head.headers.get(CONTENT_TYPE));
        let most = if is_page { MAX_PAGE_BYTES } else { usize::MAX };
        let length = head.headers.get(CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse().ok());
        let mut pass = Pass::default();
        let body = if length.is_some_and(|length: usize| length > most) {
            // The engine would set that much memory aside. It may also never want the body.
            head.headers.remove(CONTENT_LENGTH);
            Box::pin(stream::iter([Err(Failure::TooLarge(most as u64))]))
        } else if is_read {
            pass.wait().await;
            rationed(body, pass, most)
        } else {
            body
        };
        Ok(Response { status: head.status, headers: head.headers, body })
    }
}

fn names_html(header: Option<&HeaderValue>) -> bool {
    header
        .and_then(|it| it.to_str().ok())
        .is_some_and(|it| it.to_ascii_lowercase().contains("html"))
}

/// Spin would hand such a request to one of this application's private components.
fn is_chained(url: &Url) -> bool {
    url.domain().is_some_and(|name| name.trim_end_matches('.').ends_with("spin.internal"))
}

/// The SDK would attach an empty body, which goes out chunked, and some servers refuse that.
fn outgoing(request: Request) -> Result<types::Request, ErrorCode> {
    let Request { method, url, headers, .. } = request;
    let headers = headers.try_into().map_err(|_| ErrorCode::HttpRequestHeaderSize(None))?;
    let (_, trailers) = wit_future::new(|| Ok(None));
    let (outgoing, _) = types::Request::new(headers, None, trailers, None);
    let scheme = if url.scheme() == "https" { types::Scheme::Https } else { types::Scheme::Http };
    outgoing
        .set_method(&method.into())
        .and(outgoing.set_scheme(Some(&scheme)))
        .and(outgoing.set_authority(Some(&url[Position::BeforeHost..Position::AfterPort])))
        .and(outgoing.set_path_with_query(Some(&url[Position::BeforePath..Position::AfterQuery])))
        .map_err(|()| ErrorCode::HttpRequestUriInvalid)?;
    Ok(outgoing)
}

fn rationed(body: Body, pass: Pass, most: usize) -> Body {
    Box::pin(stream::try_unfold((body, pass, most), move |(mut body, mut pass, left)| async move {
        let Some(chunk) = body.try_next().await? else { return Ok(None) };
        let left = left.checked_sub(chunk.len()).ok_or(Failure::TooLarge(most as u64))?;
        pass.wait().await;
        Ok(Some((chunk, (body, pass, left))))
    }))
}

fn failure(origin: String, code: ErrorCode) -> Failure {
    match code {
        ErrorCode::DestinationIpProhibited => Failure::Private(origin),
        other => Failure::Connection(describe(&other)),
    }
}

fn describe(code: &ErrorCode) -> String {
    match code {
        ErrorCode::DnsError(_) | ErrorCode::DnsTimeout => "the name could not be resolved".into(),
        ErrorCode::ConnectionRefused => "connection refused".into(),
        ErrorCode::HttpRequestDenied => "allowed_outbound_hosts does not list this host".into(),
        ErrorCode::HttpProtocolError => "the answer was cut off, or is not HTTP".into(),
        ErrorCode::InternalError(Some(cause)) => cause.clone(),
        other => format!("{other:?}").replace("ErrorCode::", ""),
    }
}
