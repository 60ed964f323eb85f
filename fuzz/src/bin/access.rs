//! Any bytes can be tried as a robots.txt or a cookies file, and how lines end does not matter.
#![no_main]

use sitesheaf_engine::{Cookies, robots::Robots};
use sitesheaf_fuzz::cut;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (file, path) = cut(bytes);
    let path = format!("/{}", String::from_utf8_lossy(path));
    let windows = file.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
    let [first, second] = [file, &windows].map(|file| {
        let robots = Robots::parse(file, "sheaf/1");
        let cookies = Cookies::parse(&String::from_utf8_lossy(file), 1 << 30);
        (robots.allows(&path), robots.crawl_delay(), robots.sitemaps, cookies.is_ok())
    });
    assert_eq!(first, second);
});
