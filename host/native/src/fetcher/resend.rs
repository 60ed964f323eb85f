//! Sends again what an HTTP/2 server says that it never began on.
//!
//! The HTTP client does so twice by default, which is too few where connections are closed after a
//! handful of requests and dozens are waiting.

use h2::Reason;
use reqwest::retry::{self, Builder};

use super::causes;

const MOST_TRIES: u32 = 64;

struct AnyHost;

impl PartialEq<&str> for AnyHost {
    fn eq(&self, _: &&str) -> bool {
        true
    }
}

pub fn unprocessed() -> Builder {
    retry::for_host(AnyHost).no_budget().max_retries_per_request(MOST_TRIES).classify_fn(|ended| {
        let error = ended.error().and_then(|it| causes(it).find_map(|it| it.downcast_ref()));
        if error.is_some_and(is_turned_away) { ended.retryable() } else { ended.success() }
    })
}

fn is_turned_away(error: &h2::Error) -> bool {
    let harmless = if error.is_go_away() { Reason::NO_ERROR } else { Reason::REFUSED_STREAM };
    error.is_remote() && error.reason() == Some(harmless)
}
