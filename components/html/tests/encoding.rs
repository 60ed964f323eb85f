//! Choosing a page's encoding.

#[path = "../../../tests/support/data.rs"]
mod data;

use encoding_rs::Encoding;
use memchr::memmem;
use sitesheaf_html::{decode, sniff_encoding};

#[test]
fn each_source_outranks_the_next() {
    let header = Some("text/html; Charset=\"Shift_JIS\"");
    let page = |start: &[u8], text: &[u8]| [start, b"<meta charset=gb2312>", text].concat();
    assert_eq!(decode(page(b"\xef\xbb\xbf", "日".as_bytes()), header), "<meta charset=gb2312>日");
    assert!(decode(page(b"", b"\x93\xfa"), header).ends_with(">日"));
    assert!(decode(page(b"", b"\xc8\xd5"), Some("text/html; charset=nope")).ends_with(">日"));
    assert_eq!(decode("café".into(), None), "café");
    assert_eq!(decode(b"caf\xe9 \x80".into(), None), "café €");
}

#[test]
fn utf16_and_broken_utf8() {
    assert_eq!(decode(b"\xff\xfeh\0i\0".into(), None), "hi");
    assert_eq!(decode(b"a\xffb".into(), Some("text/html;charset=utf-8")), "a\u{fffd}b");
}

#[test]
fn a_late_meta_counts_when_the_page_is_not_utf8() {
    let page = [" ".repeat(100_000).as_bytes(), b"<meta charset=koi8-r>\xc4\xc1"].concat();
    assert!(decode(page, None).ends_with("да"));
}

#[test]
#[ignore = "needs the public test files"]
fn html5lib_suite() {
    let (mut count, mut failed) = (0, Vec::new());
    for file in ["tests1.dat", "tests2.dat", "test-yahoo-jp.dat"] {
        let bytes = std::fs::read(data::folder("html5lib-encoding").join(file)).unwrap();
        for (index, start) in memmem::find_iter(&bytes, "#data\n").enumerate() {
            let record = &bytes[start + "#data\n".len()..];
            let (page, rest) = record.split_at(memmem::find(record, b"\n#encoding\n").unwrap());
            let label = rest.split(|&byte| byte == b'\n').nth(2).unwrap();
            if Some(sniff_encoding(page, None)) != Encoding::for_label(label) {
                failed.push(format!("{file} {}", index + 1));
            }
            count += 1;
        }
    }
    assert!(count > 80, "only {count} records");
    assert_eq!(failed, [""; 0]);
}

#[test]
fn an_xml_declaration_counts_where_nothing_else_does() {
    let page = b"<?xml version='1.0' encoding='Shift_JIS'?><p>\x93\xfa\x96\x7b";
    assert!(sitesheaf_html::decode(page.to_vec(), None).ends_with("日本"));
}
