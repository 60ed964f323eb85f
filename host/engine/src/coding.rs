//! Undoes a response's content codings, a chunk at a time, for any [`Fetcher`](crate::seam::Fetcher).

use std::io;

use async_compression::futures::bufread as codec;
use futures::stream::{self, IntoAsyncRead};
use futures::{AsyncBufReadExt, AsyncRead, AsyncReadExt, StreamExt, TryStreamExt};
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH};
use http::{HeaderMap, HeaderValue};

use crate::Failure;
use crate::seam::{Body, Movable};

/// The value for `Accept-Encoding` that [`offer`] sets.
pub const ACCEPTED: HeaderValue = HeaderValue::from_static(match cfg!(feature = "zstd") {
    true => "zstd,gzip,deflate,br",
    false => "gzip,deflate,br",
});
const CHUNK_BYTES: usize = 32 << 10;
const MOST_CODINGS: usize = 2;
/// What one coding may hand to the next, which can work through any amount and give nothing.
const MOST_INNER_BYTES: usize = 8 << 20;

#[derive(Clone, Copy)]
enum Coding {
    Brotli,
    Deflate,
    Gzip,
    #[cfg(feature = "zstd")]
    Zstd,
}

/// Asks for the codings that [`decode`] undoes. A caller's own choice among them stands.
pub fn offer(headers: &mut HeaderMap) {
    let is_known = |item: &str| {
        let name = item.split(';').next().unwrap_or_default().trim();
        name.eq_ignore_ascii_case("identity") || Coding::named(name).is_some()
    };
    let own = headers.get(ACCEPT_ENCODING).and_then(|it| it.to_str().ok());
    if !own.is_some_and(|list| list.split(',').all(is_known)) {
        headers.insert(ACCEPT_ENCODING, ACCEPTED);
    }
}

/// Also removes the headers that are true only of the encoded body. As in browsers, a name that is not
/// known is no coding: servers put character sets there.
pub fn decode(headers: &mut HeaderMap, body: Body) -> Body {
    let lists = headers.get_all(CONTENT_ENCODING).into_iter().filter_map(|it| it.to_str().ok());
    let codings: Vec<_> = lists.flat_map(|it| it.split(',')).filter_map(Coding::named).collect();
    if !codings.is_empty() {
        headers.remove(CONTENT_ENCODING);
        headers.remove(CONTENT_LENGTH);
    }
    if codings.len() > MOST_CODINGS {
        let failure = Failure::Unreadable(format!("it is compressed over {MOST_CODINGS} times"));
        return Box::pin(stream::iter([Err(failure)]));
    }
    match codings[..] {
        [inner, outer] => inner.undo(bounded(outer.undo(body))),
        [only] => only.undo(body),
        _ => body,
    }
}

fn bounded(body: Body) -> Body {
    let mut left = MOST_INNER_BYTES;
    Box::pin(body.map(move |chunk| {
        let chunk = chunk?;
        left = left.checked_sub(chunk.len()).ok_or(Failure::TooLarge(MOST_INNER_BYTES as u64))?;
        Ok(chunk)
    }))
}

type Encoded = IntoAsyncRead<stream::MapErr<Body, fn(Failure) -> io::Error>>;

trait Decoder: AsyncRead + Unpin + Movable {
    fn into_rest(self: Box<Self>) -> Encoded;
}

impl Decoder for Encoded {
    fn into_rest(self: Box<Self>) -> Encoded {
        *self
    }
}

macro_rules! decoders {
    ($($(#[$gate:meta])? $name:ident)*) => {$(
        $(#[$gate])?
        impl Decoder for codec::$name<Encoded> {
            fn into_rest(self: Box<Self>) -> Encoded {
                self.into_inner()
            }
        }
    )*};
}
decoders!(BrotliDecoder DeflateDecoder GzipDecoder ZlibDecoder #[cfg(feature = "zstd")] ZstdDecoder);

enum Place {
    Start(Encoded),
    Within(Box<dyn Decoder>),
    Between(Encoded),
}

impl Coding {
    fn named(name: &str) -> Option<Self> {
        match &*name.trim().to_ascii_lowercase() {
            "br" => Some(Self::Brotli),
            "deflate" => Some(Self::Deflate),
            "gzip" | "x-gzip" => Some(Self::Gzip),
            #[cfg(feature = "zstd")]
            "zstd" => Some(Self::Zstd),
            _ => None,
        }
    }

    fn undo(self, body: Body) -> Body {
        let encoded = body.map_err(io::Error::other as _).into_async_read();
        let chunks = stream::try_unfold(Place::Start(encoded), move |place| self.next(place));
        let failure =
            |error: io::Error| error.downcast().unwrap_or_else(|it| Failure::Body(it.to_string()));
        Box::pin(chunks.map_err(failure))
    }

    async fn next(self, mut place: Place) -> io::Result<Option<(bytes::Bytes, Place)>> {
        loop {
            let is_start = matches!(place, Place::Start(_));
            place = match place {
                Place::Within(mut decoder) => {
                    let mut chunk = vec![0; CHUNK_BYTES];
                    let length = decoder.read(&mut chunk).await?;
                    if length > 0 {
                        chunk.truncate(length);
                        return Ok(Some((chunk.into(), Place::Within(decoder))));
                    }
                    Place::Between(decoder.into_rest())
                }
                Place::Start(mut encoded) | Place::Between(mut encoded) => {
                    match encoded.fill_buf().await?.first() {
                        Some(&first) if is_start || self.goes_on(first) => {
                            Place::Within(self.decoder(first, encoded))
                        }
                        _ => return Ok(None),
                    }
                }
            };
        }
    }

    /// Whether a byte after the end starts another member. Anything else there is a server's litter.
    fn goes_on(self, first: u8) -> bool {
        match self {
            Self::Brotli | Self::Deflate => false,
            Self::Gzip => first == 0x1f,
            #[cfg(feature = "zstd")]
            Self::Zstd => matches!(first, 0x28 | 0x50..=0x5f),
        }
    }

    fn decoder(self, first: u8, encoded: Encoded) -> Box<dyn Decoder> {
        match self {
            Self::Brotli => Box::new(codec::BrotliDecoder::new(encoded)),
            // Some servers leave out the zlib header that the standard asks for.
            Self::Deflate if first & 0x8f == 8 => Box::new(codec::ZlibDecoder::new(encoded)),
            Self::Deflate => Box::new(codec::DeflateDecoder::new(encoded)),
            // A proxy may repeat the header, or undo the coding and leave it.
            Self::Gzip if first != 0x1f => Box::new(encoded),
            Self::Gzip => Box::new(codec::GzipDecoder::new(encoded)),
            #[cfg(feature = "zstd")]
            Self::Zstd => Box::new(codec::ZstdDecoder::new(encoded)),
        }
    }
}
