//! Sitesheaf's HTTP API as a Spin component.
//!
//! Spin may give one instance several requests at once, but a task cannot be woken by another. So
//! each request builds its own [`Api`], and requests share only what is in the store.

// The engine shares its seams through `Arc` on every target, and WASI has one thread.
#![allow(clippy::arc_with_non_send_sync)]

mod fetcher;
mod memory;
mod parser;
mod robots;
mod variables;

use std::sync::Arc;

use bytes::Bytes;
use http::header::CONTENT_LENGTH;
use http::{Response, StatusCode};
use http_body_util::{BodyExt, Full};
use sitesheaf_api::{Api, ApiError, Parts};
use sitesheaf_edge_stores::{Stores, WasiClock};
use sitesheaf_engine::seam::{Network, Unwatched};
use sitesheaf_engine::{Client, Credentials};
use spin_sdk::http::{IntoResponse, Request};

use self::fetcher::WasiFetcher;
use self::parser::Components;
use self::robots::RobotsMemory;
use self::variables::Variables;

const MAX_DRAINED_BYTES: usize = 64 << 10;

#[spin_sdk::http_service]
async fn handle(request: Request) -> impl IntoResponse {
    answer(request).await.unwrap_or_else(ApiError::into_response).map(Full::new)
}

async fn answer(request: Request) -> Result<Response<Bytes>, ApiError> {
    let Variables { config, settings, store, plugin_options } = Variables::read()
        .await
        .map_err(|fault| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, "BAD_VARIABLE", fault))?;
    let stores = Stores::open(store).await?;
    let network = Network {
        fetcher: Arc::new(RobotsMemory { fetcher: WasiFetcher, store: stores.jobs.clone() }),
        cache: None,
        renderer: None,
        pacer: stores.pacer.clone(),
        clock: Arc::new(WasiClock),
        // What a caller should know is in its answer or its job.
        watcher: Arc::new(Unwatched),
    };
    let parts = Parts {
        client: Client::new(network, settings, Credentials::default())?,
        parser: Arc::new(Components { plugin_options }),
        store: stores.jobs.clone(),
        unverified: None,
        foreman: None,
    };
    let api = Api::new(config, parts);
    let response = api.handle(read(&api, request).await?).await;
    stores.close().await?;
    Ok(response)
}

async fn read(api: &Api, request: Request) -> Result<http::Request<Bytes>, ApiError> {
    let (head, mut body) = request.into_parts();
    if let Err(refusal) = api.screen(&head) {
        // Closing a connection that has unread bytes resets it, which can cut the refusal off.
        let length = head.headers.get(CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse().ok());
        if length.is_some_and(|length: usize| length <= MAX_DRAINED_BYTES) {
            let _ = body.collect().await;
        }
        return Err(refusal);
    }
    let (mut bytes, mut pass) = (Vec::new(), memory::Pass::default());
    while let Some(frame) = body.frame().await {
        let frame =
            frame.map_err(|error| ApiError::bad(format!("the body was cut off: {error}")))?;
        pass.wait().await;
        bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
        api.check_size(bytes.len() as u64)?;
    }
    Ok(http::Request::from_parts(head, bytes.into()))
}
