//! Compression, size limits and text encodings.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use sitesheaf_sitemap::Fault;

use crate::{numbered, paths, read, read_within, urlset};

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn gzip_is_told_by_its_bytes() {
    let map = urlset(numbered(20_000));
    let members = [gzip(&map[..99]), gzip(""), gzip(&map[99..])].concat();
    let padded = [gzip(&map), vec![0; 9]].concat();
    for packed in [gzip(&map), gzip(gzip(&map)), members, padded] {
        assert!(read(packed) == read(&map));
    }
}

#[test]
fn cut_gzip_gives_no_half_url() {
    let urls = numbered(2000);
    let packed = gzip(urls.join("\n"));
    for cut in (500..packed.len()).step_by(499) {
        let found = read(&packed[..cut]);
        assert!(!found.pages.is_empty() && urls.starts_with(&found.pages));
        assert!(matches!(found.fault, Some(Fault::Broken(_))));
    }
}

#[test]
fn the_limit_counts_inflated_bytes() {
    let map = urlset(numbered(100));
    assert_eq!(read_within(&gzip(&map), map.len() as u64).fault, None);
    assert_eq!(read_within(&gzip(&map), map.len() as u64 - 1).fault, Some(Fault::TooLarge));
    let bomb = gzip(gzip(vec![b' '; 1 << 20]).repeat(2000));
    assert_eq!(read_within(&bomb, 1 << 22).fault, Some(Fault::TooLarge));
}

#[test]
fn encodings_are_told_by_marks_declarations_and_bytes() {
    for text in [urlset(["/é"]), "https://a.test/é\r\n".into()] {
        for text in [format!("\u{feff}{text}"), text.clone()] {
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                let bytes: Vec<u8> = text.encode_utf16().flat_map(order).collect();
                assert_eq!(paths(bytes), ["/%C3%A9"]);
            }
        }
        let late = format!("{}{text}", "\n".repeat(100_000));
        assert_eq!(paths(encoding_rs::WINDOWS_1252.encode(&late).0), ["/%C3%A9"]);
    }
    let declared = format!("<?xml version='1.0' encoding='Shift_JIS'?>{}", urlset(["/本"]));
    assert_eq!(paths(encoding_rs::SHIFT_JIS.encode(&declared).0), ["/%E6%9C%AC"]);
}
