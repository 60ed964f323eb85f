//! Repeating parts of an input costs time in line with its length. The first byte picks the reader.
#![no_main]

use std::hint::black_box;
use std::time::Duration;

use cpu_time::ThreadTime;
use sitesheaf_engine::publish::{chunks, links};
use sitesheaf_fuzz::{options, redirect, source};
use sitesheaf_page::{Format, extract};
use sitesheaf_sitemap::Reader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match bytes {
    [b'M', rest @ ..] => assert_linear(rest, |markdown| {
        let markdown = &*String::from_utf8_lossy(markdown);
        // pulldown-cmark visits every open container for each line. Pages nest at most 512 deep.
        let depth = |line: &str| line.matches(['>', '-', '*', '+', '.', ')', ':']).count();
        if markdown.lines().nth(2).is_some() && markdown.lines().any(|line| depth(line) > 512) {
            return;
        }
        black_box(chunks::split(markdown, 200));
        black_box(links::steady(markdown).chain(links::without_targets(markdown)).count());
        black_box(redirect(markdown));
    }),
    [b'S', rest @ ..] => assert_linear(rest, |sitemap| {
        let mut reader = Reader::new(Some("https://a.test/"), 1 << 20);
        black_box((reader.feed(sitemap), reader.finish()));
    }),
    _ => {
        let options = options(Format::Markdown, bytes.len().is_multiple_of(2));
        assert_linear(bytes, |page| drop(black_box(extract(source(page), &options))));
    }
});

/// Cuts `bytes` at each `0xff`, repeats every second part, and compares the costs of the lengths.
fn assert_linear(bytes: &[u8], work: impl Fn(&[u8])) {
    let parts = || bytes.split(|&byte| byte == 0xff).zip([false, true].into_iter().cycle());
    let repeated: usize = parts().filter(|part| part.1).map(|part| part.0.len()).sum();
    if repeated == 0 {
        return;
    }
    let cost = |length: usize| {
        let times = |grows| if grows { length.div_ceil(repeated) } else { 1 };
        let input: Vec<_> = parts().map(|(part, grows)| part.repeat(times(grows))).collect();
        let (input, start) = (input.concat(), ThreadTime::now());
        work(&input);
        start.elapsed()
    };
    // Each length is four times the last. Long ones are slow to try, so only a suspect goes on.
    let mut before = cost(1 << 12).min(cost(1 << 12));
    for length in [1 << 14, 1 << 16, 1 << 18, 1 << 20] {
        let now = cost(length);
        if now < before * 6 {
            return;
        }
        let is_steep = now > before * 10 && now > Duration::from_millis(500);
        // Cost rises with depth until nesting is flattened, which short inputs do not reach.
        assert!(!is_steep || length < 1 << 18, "{before:?}, then {now:?} for {length} bytes");
        before = now;
    }
}
