//! The reader through its public interface. Every input is also read in random chunks.

#[path = "../../../../tests/support/data.rs"]
mod data;
mod lists;
mod markup;
mod packing;
mod suites;

use sitesheaf_sitemap::{Found, Reader};

const BASE: &str = "https://a.test/maps/all.xml";

fn read_within(bytes: &[u8], max_bytes: u64) -> Found {
    let mut rng = fastrand::Rng::with_seed(bytes.len() as u64);
    let [whole, small, large] = [usize::MAX, 9, 70_000].map(|most| {
        let mut reader = Reader::new(Some(BASE), max_bytes);
        let (mut found, mut rest) = (Found::default(), bytes);
        while !rest.is_empty() {
            let (chunk, after) = rest.split_at(rng.usize(..most).min(rest.len()));
            found.append(reader.feed(chunk));
            rest = after;
        }
        found.append(reader.finish());
        found
    });
    assert!(whole == small && whole == large, "the result depends on where chunks are cut");
    whole
}

fn read(bytes: impl AsRef<[u8]>) -> Found {
    read_within(bytes.as_ref(), 1 << 28)
}

/// The pages of a document that must be read without complaint, less the usual origin.
#[track_caller]
fn paths(bytes: impl AsRef<[u8]>) -> Vec<String> {
    let found = read(bytes);
    assert_eq!((found.fault, found.skipped), (None, vec![]));
    found.pages.iter().map(|url| url.trim_start_matches("https://a.test").to_owned()).collect()
}

fn urlset(locs: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let urls: String = locs.into_iter().map(|loc| format!("<url><loc>{loc}</loc></url>")).collect();
    format!("<urlset>{urls}</urlset>")
}

fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("https://a.test/page/{number}/end")).collect()
}
