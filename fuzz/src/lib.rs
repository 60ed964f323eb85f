//! What the fuzz targets share. `docs/fuzzing.md` says what each one checks.

use sitesheaf_engine::publish::links;
use sitesheaf_page::{Format, Options, Source};

/// The bytes before the first `0xff`, which no UTF-8 holds, and those after it.
pub fn cut(bytes: &[u8]) -> (&[u8], &[u8]) {
    memchr::memchr(0xff, bytes).map_or((bytes, &[]), |at| (&bytes[..at], &bytes[at + 1..]))
}

pub fn source(body: &[u8]) -> Source {
    Source { url: Some("https://a.test/docs/page".into()), content_type: None, body: body.into() }
}

/// Asks for all that a page can give.
pub fn options(format: Format, full_page: bool) -> Options {
    let (selector, exclude) = (None, Vec::new());
    Options { format, full_page, selector, exclude, metadata: true, links: true, blocks: true }
}

/// Points every link at one file, and counts them.
pub fn redirect(markdown: &str) -> (String, usize) {
    let mut count = 0;
    let changed = links::rewrite(markdown, |_| {
        count += 1;
        Ok::<_, ()>(Some("a.md".into()))
    });
    (changed.unwrap().into(), count)
}
