//! Chunking loses nothing, and rewriting links changes only where they lead. Plugins write
//! Markdown too, so it may be any text.
#![no_main]

use sitesheaf_engine::publish::{chunks, links};
use sitesheaf_fuzz::redirect;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let markdown = &*String::from_utf8_lossy(bytes);
    let solid = |text: &str| text.split_whitespace().collect::<String>();
    for limit in [1, 7, 60] {
        let chunks = chunks::split(markdown, limit);
        assert_eq!(chunks.iter().map(|it| solid(it.text)).collect::<String>(), solid(markdown));
    }
    assert!(links::steady(markdown).map(str::len).sum::<usize>() <= markdown.len());
    assert!(links::without_targets(markdown).map(str::len).sum::<usize>() <= markdown.len());

    // Changing a link can let stray marks on its two sides pair up and hide it.
    let (changed, count) = redirect(markdown);
    if !markdown.contains(['`', '$', '<']) {
        assert_eq!(count, redirect(&changed).1, "{markdown:?} became {changed:?}");
    }
});
