//! Refusals and failures, in Firecrawl's shape.

use std::fmt;

use bytes::Bytes;
use http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderValue, Response, StatusCode};
use schemars::JsonSchema;
use serde::Serialize;
use sitesheaf_engine::{Failure, Fatal, address};

use crate::routes::json_response;

#[derive(Debug, Serialize, JsonSchema)]
pub struct ApiError {
    #[serde(skip)]
    pub status: StatusCode,
    /// Always false.
    success: bool,
    /// Such as `BAD_REQUEST`, `UNSUPPORTED_FEATURE` or `SCRAPE_TIMEOUT`.
    pub code: &'static str,
    /// The cause, and where there is one, the fix.
    pub error: String,
    /// For a 429.
    #[serde(skip)]
    retry_secs: u64,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &'static str, error: impl fmt::Display) -> Self {
        let error = address::mask_logins(&error.to_string());
        Self { status, success: false, code, error, retry_secs: 1 }
    }

    pub fn bad(error: impl fmt::Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "BAD_REQUEST", error)
    }

    pub fn unsupported(feature: impl fmt::Display) -> Self {
        let error = format!("{feature} is not supported by this server");
        Self::new(StatusCode::BAD_REQUEST, "UNSUPPORTED_FEATURE", error)
    }

    pub fn too_large(error: impl fmt::Display) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "TOO_LARGE", error)
    }

    pub fn too_many(error: impl fmt::Display) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "RATE_LIMIT_EXCEEDED", error)
    }

    pub fn not_found(error: impl fmt::Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, "NOT_FOUND", error)
    }

    pub fn conflict(error: impl fmt::Display) -> Self {
        Self::new(StatusCode::CONFLICT, "CONFLICT", error)
    }

    pub fn into_response(self) -> Response<Bytes> {
        let mut response = json_response(self.status, &self);
        let header = match self.status {
            StatusCode::UNAUTHORIZED => {
                Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")))
            }
            StatusCode::TOO_MANY_REQUESTS => Some((RETRY_AFTER, self.retry_secs.into())),
            _ => None,
        };
        response.headers_mut().extend(header);
        response
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.error)
    }
}

impl std::error::Error for ApiError {}

/// Never 502, on which Firecrawl's clients send the request again.
impl From<Failure> for ApiError {
    fn from(failure: Failure) -> Self {
        let cause = if let Failure::RobotsUnavailable(cause) = &failure { cause } else { &failure };
        let (status, code) = match cause {
            Failure::Private(origin) => return Self::private(origin),
            &(Failure::Paused { secs, .. } | Failure::LongWait { asked: secs, .. }) => {
                let error = Self::new(StatusCode::TOO_MANY_REQUESTS, "HOST_PAUSED", failure);
                return Self { retry_secs: secs, ..error };
            }
            Failure::Robots => (StatusCode::FORBIDDEN, "BLOCKED_BY_ROBOTS"),
            Failure::Timeout(_) | Failure::Unfinished(..) => {
                (StatusCode::REQUEST_TIMEOUT, "SCRAPE_TIMEOUT")
            }
            Failure::Parser(_) | Failure::Plugin { .. } => {
                (StatusCode::INTERNAL_SERVER_ERROR, "PARSER_ERROR")
            }
            Failure::NotHtml(_) => {
                (StatusCode::UNPROCESSABLE_ENTITY, "SCRAPE_UNSUPPORTED_FILE_ERROR")
            }
            _ => (StatusCode::UNPROCESSABLE_ENTITY, "SCRAPE_SITE_ERROR"),
        };
        Self::new(status, code, failure)
    }
}

impl ApiError {
    pub(crate) fn private(origin: &str) -> Self {
        let error = format!(
            "private address: {origin} is refused unless the server has --allow-private, or on Spin, \
             `allow_private` and no `block_networks`"
        );
        Self::new(StatusCode::FORBIDDEN, "PRIVATE_ADDRESS", error)
    }
}

impl From<Fatal> for ApiError {
    fn from(fatal: Fatal) -> Self {
        match fatal {
            Fatal::Usage(fault) => Self::bad(fault),
            Fatal::Full(cause) => Self::new(StatusCode::INSUFFICIENT_STORAGE, "STORE_FULL", cause),
            Fatal::Away(cause) => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "STORE_UNAVAILABLE", cause)
            }
            Fatal::Other(cause) => {
                Self::new(StatusCode::INTERNAL_SERVER_ERROR, "INTERNAL_ERROR", cause)
            }
        }
    }
}
