//! Sitemaps, feeds and lists give the same sound URLs however they are cut or packed.
#![no_main]

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use sitesheaf_fuzz::cut;
use sitesheaf_sitemap::{Found, Reader};
use url::Url;

/// The size of the pieces that the reader's stages see.
const BLOCK: usize = 32 * 1024;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let found = read(bytes, usize::MAX);
    for url in found.pages.iter().chain(&found.sitemaps) {
        let parsed = Url::parse(url).expect(url);
        assert!(matches!(parsed.scheme(), "http" | "https") && parsed.fragment().is_none());
        assert_eq!(parsed.as_str(), url);
    }
    assert_eq!(found, read(bytes, 1 + bytes.len() % 7));
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        assert_eq!(found, read(&gzip(bytes), usize::MAX));
    }

    // A short input never leaves the first block, so padding puts a block's end inside it.
    if let (head, tail @ [at, ..]) = cut(bytes)
        && head.len() < BLOCK / 2
    {
        let padding = vec![b'\n'; 2 * BLOCK - head.len() - usize::from(*at) % tail.len()];
        let long = [head, &padding, &tail[1..]].concat();
        assert_eq!(read(&long, usize::MAX), read(&long, 1000));
    }
});

fn read(bytes: &[u8], chunk_size: usize) -> Found {
    let mut reader = Reader::new(Some("https://a.test/maps/all.xml"), 1 << 20);
    let mut found = Found::default();
    bytes.chunks(chunk_size).for_each(|chunk| found.append(reader.feed(chunk)));
    found.append(reader.finish());
    found
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::none());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}
