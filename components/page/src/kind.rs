//! Tells HTML from other kinds of file, by the first bytes and then by the header.

use crate::text::contains_ignoring_case;

const SIGNATURES: [(&[u8], &str); 10] = [
    (b"%PDF-", "application/pdf"),
    (b"\x89PNG\r\n", "image/png"),
    (b"\xff\xd8\xff", "image/jpeg"),
    (b"GIF87a", "image/gif"),
    (b"GIF89a", "image/gif"),
    (b"PK\x03\x04", "application/zip"),
    (b"\x1f\x8b", "application/gzip"),
    (b"\x28\xb5\x2f\xfd", "application/zstd"),
    (b"\0asm", "application/wasm"),
    (b"%!PS", "application/postscript"),
];

/// The media type of `body`, unless it is HTML.
pub fn other_than_html(body: &[u8], content_type: Option<&str>) -> Option<String> {
    if let Some((_, kind)) = SIGNATURES.iter().find(|(signature, _)| body.starts_with(signature)) {
        return Some((*kind).into());
    }
    let header = content_type.unwrap_or_default().to_ascii_lowercase();
    let declared = header.split([';', ',']).next().unwrap_or_default().trim();
    let start = &body[..body.len().min(1024)];
    let start = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start).trim_ascii_start();
    let is_html =
        || ["<!doctype html", "<html"].iter().any(|tag| contains_ignoring_case(start, tag));
    let is_utf16 = header.contains("utf-16") || matches!(body, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let kind = match declared {
        // Servers give these to files whose kind they do not know, and to XHTML.
        "application/octet-stream" | "application/xml" | "text/xml" if is_html() => return None,
        "" | "text/html" | "application/xhtml+xml" => match start {
            _ if is_web_archive(start) => {
                "multipart/related (MHTML: save the page as HTML instead)"
            }
            _ if is_utf16 || is_html() => return None,
            _ if is_binary(start) => "application/octet-stream",
            [b'{' | b'[', ..] if serde_json::from_slice::<serde::de::IgnoredAny>(body).is_ok() => {
                "application/json"
            }
            _ => sniff_xml(start)?,
        },
        other => other,
    };
    Some(kind.into())
}

/// Whether tags may close themselves, as in `<script src="a.js"/>`.
pub fn is_xhtml(body: &[u8], content_type: Option<&str>) -> bool {
    match content_type {
        Some(header) => contains_ignoring_case(header.as_bytes(), "xml"),
        None => body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(body).starts_with(b"<?xml"),
    }
}

fn is_web_archive(start: &[u8]) -> bool {
    !start.starts_with(b"<")
        && ["mime-version:", "multipart/related"].iter().all(|it| contains_ignoring_case(start, it))
}

/// A stray control byte occurs in real pages, and in binary data about one byte in ten is one.
fn is_binary(start: &[u8]) -> bool {
    let controls = start.iter().filter(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31)).count();
    controls > 2 && controls * 25 > start.len()
}

fn sniff_xml(start: &[u8]) -> Option<&'static str> {
    let mut tags = start.strip_prefix(b"<")?.split(|&byte| byte == b'<');
    let root = tags.find(|tag| !matches!(tag, [b'?' | b'!', ..]))?;
    match root.split(|byte| *byte == b'>' || byte.is_ascii_whitespace()).next()? {
        b"rss" | b"feed" | b"urlset" | b"sitemapindex" | b"rdf:RDF" => Some("application/xml"),
        b"svg" if start.starts_with(b"<?xml") => Some("image/svg+xml"),
        _ => None,
    }
}
