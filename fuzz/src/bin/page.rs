//! Any bytes can be decoded and extracted, and blocks tile the Markdown, and its links can be moved.
#![no_main]

use sitesheaf_fuzz::{cut, options, redirect, source};
use sitesheaf_html::{decode, sniff_encoding};
use sitesheaf_page::{Format, extract};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (body, header) = cut(bytes);
    for (body, header) in [(bytes, None), (body, str::from_utf8(header).ok())] {
        let expected = sniff_encoding(body, header).decode(body).0;
        assert_eq!(decode(body.into(), header), expected);
    }
    let format = if bytes.len().is_multiple_of(4) { Format::Text } else { Format::Markdown };
    for full_page in [false, true] {
        let page = extract(source(bytes), &options(format, full_page)).unwrap();
        let Ok(content) = page.content else { continue };
        assert!(content.ends_with('\n') && !content.ends_with("\n\n"), "{content:?}");
        let mut start = 0;
        for end in page.blocks.iter().map(|block| block.end as usize) {
            assert!(start < end && content.is_char_boundary(end), "{end} in {content:?}");
            start = end;
        }
        if format == Format::Markdown {
            assert_eq!(start, content.len(), "{content:?}");
            let (changed, count) = redirect(&content);
            assert_eq!(count, redirect(&changed).1, "{content:?} became {changed:?}");
        }
    }
});
