//! When a page that a rerun did not meet counts as gone.

use super::*;

#[test]
fn absence_means_nothing_after_a_limit_or_a_failure_that_may_hide_links() {
    let site = Site::new("a b c d");
    assert_eq!(site.rerun("crawl"), "new /, new /a, new /b, new /c, new /d");
    site.set("/d", "");
    assert_eq!(site.rerun("crawl --max-pages 2"), "");
    site.set("/a", "503");
    site.set("/b", "404");
    assert_eq!(site.rerun("crawl"), "removed /b");
    site.set("/a", "200");
    assert_eq!(site.rerun("crawl"), "");
    site.set("/a", "first");
    assert_eq!(site.rerun("crawl"), "removed /d");
    site.set("/c", "");
    assert_eq!(site.rerun("bulk --limit 1 --no-shuffle"), "");
    assert_eq!(site.rerun("bulk --include /a /c"), "removed /c");
}

#[test]
fn a_page_that_has_moved_for_good_hides_no_links() {
    let site = Server::site(0, |Request { path, repeats, .. }| match (&**path, repeats) {
        ("/", 0) => linking("Home", ["/old", "/dropped"]),
        ("/", _) => linking("Home", ["/old"]),
        ("/old", 1..) => Reply::moved("/new"),
        ("/new", _) => Reply::page("/old"),
        (path, _) => Reply::page(path),
    });
    let dir = Scratch::new();
    let command = format!("sheaf crawl {} --out out --track-changes --strict", site.base);
    dir.run(&command).exits(0);
    dir.run(&command).exits(0).says("1 new, 0 changed, 2 removed");
    dir.run(&command).exits(0).says("0 new, 0 changed, 0 removed");
}

#[test]
fn a_page_that_now_leads_to_another_may_hide_its_links() {
    for (place, (to, removed)) in
        PLACES.iter().flat_map(|it| [("/gate", 0), ("/new", 2)].map(|case| (it, case)))
    {
        let site = Server::site(0, move |Request { path, repeats, .. }| match (&**path, repeats) {
            ("/", _) => linking("Home", ["/gate", "/part"]),
            ("/part", 0) => linking("Part", ["/part/1"]),
            ("/part", _) => Reply::moved(to),
            ("/new", _) => linking("Part", ["/"]),
            (path, _) => Reply::page(path),
        });
        let dir = Scratch::new();
        let command = format!("sheaf crawl {} --out out --track-changes {place}", site.base);
        dir.run(&command).exits(0);
        dir.run(&command).exits(0).says(&format!("{removed} removed"));
    }
}

#[test]
fn a_page_that_was_always_empty_hides_no_links() {
    for place in PLACES {
        let site = Server::site(0, |Request { path, repeats, .. }| match (&**path, repeats) {
            ("/", 0) => linking("Home", ["/empty", "/kept", "/dropped"]),
            ("/", _) => linking("Home", ["/empty", "/kept"]),
            ("/empty", _) => Reply::html(""),
            (path, _) => Reply::page(path),
        });
        let dir = Scratch::new();
        let command = format!("sheaf crawl {} --out out --track-changes {place}", site.base);
        dir.run(&command).exits(0);
        dir.run(&command).exits(0).says("1 removed");
    }
}

/// Runs `bulk` twice on a site whose robots.txt names `/a.xml` and `/b.xml`. Gives the changes.
fn second_round(place: &str, rounds: [[&'static str; 2]; 2]) -> (Vec<String>, Ran) {
    let site = Server::start(move |Request { path, repeats, .. }| match path.as_str() {
        "/robots.txt" => Reply::text("Sitemap: /a.xml\nSitemap: /b.xml"),
        "/a.xml" | "/b.xml" => {
            let (kind, pages) =
                rounds[*repeats][usize::from(path == "/b.xml")].split_once(':').unwrap();
            let pages = pages.split_whitespace().map(|it| format!("/{it}"));
            let item = |it| format!("<item><link>{it}</link></item>");
            Reply::text(match kind {
                "map" => urlset(pages),
                _ => format!("<rss>{}</rss>", pages.map(item).collect::<String>()),
            })
        }
        path => Reply::page(path),
    });
    let dir = Scratch::new();
    let command = format!("sheaf bulk {} --out out --track-changes {place}", site.base);
    dir.run(&command).exits(0);
    let ran = dir.run(&command).exits(0);
    let changes = dir.by_path("out/changes.csv", "change");
    (changes.iter().map(|(path, change)| format!("{change} {path}")).collect(), ran)
}

#[test]
fn what_scrolls_off_a_feed_is_kept_unless_a_sitemap_covers_the_feed() {
    for place in PLACES {
        let apart = [["map: doc", "feed: 2 1"], ["map: doc", "feed: 3 2"]];
        assert_eq!(second_round(place, apart).0, ["new /3"]);
        for covered in [
            [["map: 1 2", "feed: 2"], ["map: 2 3", "feed: 3"]],
            [["feed: 2", "map: 1 2"], ["feed: 3", "map: 2 3"]],
        ] {
            assert_eq!(second_round(place, covered).0, ["removed /1", "new /3"]);
        }
    }
}

#[test]
fn an_empty_child_sitemap_is_reported_and_removes_nothing() {
    for place in PLACES {
        let (changes, ran) = second_round(place, [["map: 1", "map: 2"], ["map: 1", "map:"]]);
        assert!(changes.is_empty(), "{changes:?}");
        ran.says("/b.xml lists no URLs");
    }
}

#[test]
fn an_empty_source_among_others_removes_nothing() {
    let site = Server::site(0, |request| Reply::page(&request.path));
    let dir = Scratch::new();
    dir.write("a.xml", urlset([site.url("/a")]));
    dir.write("b.xml", urlset([site.url("/b")]));
    dir.run("sheaf bulk a.xml b.xml --out out --track-changes").exits(0);
    dir.write("b.xml", urlset([]));
    dir.run("sheaf bulk --out out --track-changes --strict").exits(0).says("0 removed");
}
