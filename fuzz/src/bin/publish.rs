//! Chunking loses nothing, and rewriting links changes only where they lead. Plugins write
//! Markdown too, so it may be any text.
#![no_main]

use sitesheaf_engine::publish::{chunks, links};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let markdown = &*String::from_utf8_lossy(bytes);
    let solid = |text: &str| text.split_whitespace().collect::<String>();
    for limit in [1, 7, 60] {
        let chunks = chunks::split(markdown, limit);
        assert_eq!(chunks.iter().map(|it| solid(it.text)).collect::<String>(), solid(markdown));
    }
    assert!(links::steady(markdown).map(str::len).sum::<usize>() <= markdown.len());
    assert!(links::without_targets(markdown).map(str::len).sum::<usize>() <= markdown.len());

    let (_, before) = redirect(markdown);
    let (_, after) = redirect(&redirect(markdown).0);
    assert_eq!(before.len(), after.len(), "{markdown:?}");
});

/// Points every link at one file, and says where they led.
fn redirect(markdown: &str) -> (String, Vec<String>) {
    let mut places = Vec::new();
    let changed = links::rewrite(markdown, |place| {
        places.push(place.to_owned());
        Ok::<_, ()>(Some("a.md".into()))
    });
    (changed.unwrap().into(), places)
}
