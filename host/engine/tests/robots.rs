//! robots.txt matching, on cases of our own and on Google's public suite.

#[path = "../../../tests/support/data.rs"]
mod data;

use std::time::Duration;

use base64::Engine as _;
use sitesheaf_engine::robots::Robots;

/// The suite predates RFC 9309, which decides these cases the other way.
const EXCEPTIONS: [&str; 7] = [
    // Section 2.2.2: "/robots.txt" is implicitly allowed.
    "stress/327748/0/5",
    "stress/369883/0/5",
    "stress/369883/0/9",
    "stress/860237/0/9",
    // Section 2.2.2: non-ASCII octets are encoded, and unreserved ones decoded, before comparing.
    "correctness/non-ascii-paths/1/1",
    "correctness/non-ascii-paths/2/1",
    "correctness/non-ascii-paths/3/0",
];

#[test]
fn our_own_groups_merge_and_replace_the_general_one() {
    let file =
        b"User-agent: *\nDisallow: /\n\nUser-agent: other\nUser-agent: MyBot\nDisallow: /a$\n\
        Crawl-delay: 1.5\nUser-agent: mybot/2\nDisallow: /*.pdf\nAllow: /%7Eann/*.pdf\n";
    let robots = Robots::parse(file, "Mozilla/5.0 (compatible; MyBot/1.0)");
    let allowed = ["/", "/a", "/ab", "/x/y.pdf?z", "/~ann/y.pdf"].map(|path| robots.allows(path));
    assert_eq!(allowed, [true, false, true, false, true]);
    assert_eq!(robots.crawl_delay(), Duration::from_millis(1500));
    assert!(!Robots::parse(file, "Sitesheaf/1").allows("/ab"));
}

#[test]
#[ignore = "needs the public test files"]
fn the_public_suite_passes_but_for_the_named_exceptions() {
    let cases = std::fs::read_to_string(data::folder("robots").join("cases.jsonl")).unwrap();
    let mut failed = Vec::new();
    for line in cases.lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let text = |key: &str| case[key].as_str().unwrap();
        let file = base64::engine::general_purpose::STANDARD.decode(text("robots_base64")).unwrap();
        let url = url::Url::parse(text("url")).ok();
        let target = url
            .as_ref()
            .map_or("/", |it| &it[url::Position::BeforePath..url::Position::AfterQuery]);
        let allowed = Robots::parse(&file, text("user_agent")).allows(target);
        if text("type") == "standard" && allowed != (text("expected") == "allowed") {
            failed.push(text("id").to_owned());
        }
    }
    let mut expected = EXCEPTIONS;
    expected.sort_unstable();
    failed.sort();
    assert_eq!(failed, expected);
}
