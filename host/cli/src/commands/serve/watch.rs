//! Firecrawl's clients watch a job over a WebSocket. They poll if it closes, and give up if it is refused.

use std::time::Duration;

use axum::extract::ws::Message;
use axum::extract::{FromRequestParts, WebSocketUpgrade};
use axum::response::Response;
use http::request::Parts;

const CLOSING_TIME: Duration = Duration::from_secs(5);
const JOB_PATHS: [&str; 2] = ["/v2/crawl/", "/v2/batch/scrape/"];

/// Opens and closes a WebSocket, if one is asked for on a job.
pub async fn turn_to_polling(head: &mut Parts) -> Option<Response> {
    JOB_PATHS.iter().find(|start| head.uri.path().starts_with(*start))?;
    let mut upgrade = WebSocketUpgrade::from_request_parts(head, &()).await.ok()?;
    let first = upgrade.requested_protocols().next().cloned();
    first.into_iter().for_each(|protocol| upgrade.set_selected_protocol(protocol));
    Some(upgrade.max_frame_size(1 << 10).max_message_size(1 << 10).on_upgrade(
        async |mut socket| {
            if socket.send(Message::Close(None)).await.is_ok() {
                let _ = tokio::time::timeout(CLOSING_TIME, socket.recv()).await;
            }
        },
    ))
}
