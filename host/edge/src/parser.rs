//! The parser seam. Pages go to the private `parser` component, one instance each. The `sitemap`
//! component is linked into this one, because it is fed a stream and needs little memory.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use futures::future::{Either, select};
use futures::{TryStreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use sitesheaf_edge_wire::{Order, Pairs, Reply};
use sitesheaf_engine::Failure;
use sitesheaf_engine::page::{Options, Page, Source};
use sitesheaf_engine::seam::{Parser, UrlReader};
use sitesheaf_engine::sources::Found;
use url::Url;

use self::bindings::sitesheaf::parse::urls;

mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        inline: "package sitesheaf:edge; world api { import sitesheaf:parse/urls@0.1.0; }",
        world: "sitesheaf:edge/api",
        generate_all,
    });
}

sitesheaf_engine::sitemap_conversions!(urls);

const PARSER: &str = "http://parser.spin.internal/";
/// With the time for fetching, this leaves a page's failure time to be stored within its slice.
const MAX_PARSE: Duration = Duration::from_secs(8);
const MAX_REPLY_BYTES: usize = 16 << 20;
/// Each piece is copied on its way out, which a whole page should not be.
const PIECE_BYTES: usize = 256 << 10;

pub struct Components {
    pub plugin_options: Pairs,
}

#[async_trait(?Send)]
impl Parser for Components {
    async fn page(&self, source: Source, options: &Arc<Options>) -> Result<Page, Failure> {
        let order = Order {
            headers: source.open_headers(),
            url: source.url.map(String::from),
            content_type: source.content_type,
            options: Options::clone(options),
            wishes: (options.html, options.source),
            plugin_options: self.plugin_options.clone(),
            is_check: false,
        };
        match select(pin!(ask(order, source.body)), pin!(spin_sdk::time::sleep(MAX_PARSE))).await {
            Either::Left((page, _)) => page,
            Either::Right(_) => {
                Err(Failure::Parser(format!("over the limit of {} s", MAX_PARSE.as_secs())))
            }
        }
    }

    async fn fault_in(&self, options: &Arc<Options>) -> Option<String> {
        let order = Order { options: Options::clone(options), is_check: true, ..Order::default() };
        // A parser that cannot be reached is no fault of the options.
        exchange(order, Bytes::new()).await.ok()?.err().map(|refusal| match refusal.into() {
            Failure::Parser(fault) => fault,
            other => other.to_string(),
        })
    }

    fn url_reader(
        &self,
        base: Option<&Url>,
        max_bytes: u64,
    ) -> Result<Box<dyn UrlReader>, Failure> {
        Ok(Box::new(urls::Reader::new(base.map(Url::as_str), max_bytes)))
    }
}

async fn ask(order: Order, page: Bytes) -> Result<Page, Failure> {
    Ok(exchange(order, page).await??)
}

async fn exchange(order: Order, page: Bytes) -> Result<Reply, Failure> {
    let trapped = || {
        Failure::Parser(
            "it or its plugin trapped or ran out of memory: see the log of `parser`".into(),
        )
    };
    let starts = (0..page.len()).step_by(PIECE_BYTES);
    let pieces = starts.map(move |start| page.slice(start..page.len().min(start + PIECE_BYTES)));
    let frames = [order.to_line().into()].into_iter().chain(pieces).map(http_body::Frame::data);
    let body = StreamBody::new(stream::iter(frames.map(Ok::<_, Infallible>)));
    let request = http::Request::post(PARSER).body(body).map_err(|_| trapped())?;
    let response = spin_sdk::http::send(request).await.map_err(|_| trapped())?;
    let (mut chunks, mut json) = (response.into_body().into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.try_next().await.map_err(|_| trapped())? {
        if json.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(Failure::Parser(format!(
                "its answer is too large: over {} MiB",
                MAX_REPLY_BYTES >> 20
            )));
        }
        json.extend_from_slice(&chunk);
    }
    serde_json::from_slice(&json).map_err(|_| trapped())
}

impl UrlReader for urls::Reader {
    fn feed(&mut self, chunk: Option<&[u8]>) -> Result<Found, Failure> {
        Ok(lift(chunk.map_or_else(|| self.finish(), |chunk| Self::feed(self, chunk))))
    }
}
