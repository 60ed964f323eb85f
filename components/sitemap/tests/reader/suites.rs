//! The fixtures of crawler-commons and feed-rs.

use serde_json::{Map, Value};
use sitesheaf_sitemap::Fault;
use url::Url;

use crate::{BASE, data, read};

/// Its items have a `<guid>` and no `<link>`, and feed-rs gives them no URL. RSS 2.0, "<guid>
/// sub-element of <item>": `isPermaLink` is true by default, and the guid is then the item's URL.
const GUIDS_ONLY: &str = "rss2/rss_2.0_spec_1.xml";

fn check(set: &str, key: &str) {
    let folder = data::folder(set);
    let listing = std::fs::read(folder.join("expected.json")).unwrap();
    let cases: Map<String, Value> = serde_json::from_slice(&listing).unwrap();
    assert!(!cases.is_empty());
    for (name, case) in cases {
        let found = read(std::fs::read(folder.join(&name)).unwrap());
        let Some(listed) = case[key].as_array() else {
            assert!(matches!(found.fault, Some(Fault::Broken(_))), "{name}");
            continue;
        };
        let absolute = |text| {
            let mut url = Url::parse(BASE).unwrap().join(text).unwrap();
            url.set_fragment(None);
            String::from(url)
        };
        let mut expected: Vec<_> = listed.iter().filter_map(Value::as_str).map(absolute).collect();
        if name == GUIDS_ONLY {
            expected = vec!["http://scriptingnews.userland.com/backissues/2002/09/29".into(); 2];
        }
        assert_eq!([found.pages, found.sitemaps].concat(), expected, "{name}");
        assert_eq!(found.fault, None, "{name}");
    }
}

#[test]
#[ignore = "needs the public test files"]
fn sitemaps() {
    check("sitemaps", "derived_urls");
}

#[test]
#[ignore = "needs the public test files"]
fn feeds() {
    check("feeds", "entry_urls");
}
