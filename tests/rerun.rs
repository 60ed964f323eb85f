//! The HTTP cache, and tracking changes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::support::*;

/// A site whose pages a test can change. A text that is a number is answered as that status.
struct Site {
    server: Server,
    pages: Arc<Mutex<BTreeMap<String, String>>>,
    dir: Scratch,
}

impl Site {
    fn new(names: &str) -> Self {
        let pages: BTreeMap<_, _> =
            names.split(' ').map(|name| (format!("/{name}"), "first".to_owned())).collect();
        let pages = Arc::new(Mutex::new(pages));
        let shared = pages.clone();
        let server = Server::start(move |Request { path, base, .. }| {
            let pages = shared.lock().unwrap();
            match (path.as_str(), pages.get(path)) {
                ("/", _) => linking("Home", pages.keys()),
                ("/sitemap.xml", _) => {
                    Reply::text(urlset(pages.keys().map(|it| format!("{base}{it}"))))
                }
                (_, None) => Reply::status(404),
                (_, Some(text)) => text.parse().map(Reply::status).unwrap_or_else(|_| {
                    let nonce = fastrand::u64(..);
                    Reply::html(article(
                        path,
                        &format!("<p>The <a href='https://a.example/?_wpnonce=a1{nonce:016x}'>{text}</a> edition.</p><script>n={nonce}</script>"),
                    ))
                }),
            }
        });
        Self { server, pages, dir: Scratch::new() }
    }

    fn set(&self, path: &str, text: &str) {
        let mut pages = self.pages.lock().unwrap();
        drop(if text.is_empty() {
            pages.remove(path)
        } else {
            pages.insert(path.into(), text.into())
        });
    }

    fn rerun(&self, command: &str) -> String {
        let (command, flags) = command.split_once(' ').unwrap_or((command, ""));
        self.dir
            .run(&format!("sheaf {command} {} --out out --track-changes {flags}", self.server.base))
            .exits(0);
        let changes = self.dir.by_path("out/changes.csv", "change");
        changes
            .iter()
            .map(|(path, change)| format!("{change} {path}"))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

#[test]
fn a_rerun_reports_and_writes_only_what_changed() {
    let site = Site::new("same edited gone unlisted broken");
    let dir = &site.dir;
    dir.run(&format!("sheaf bulk {} --out out --sink all.sqlite", site.server.base)).exits(0);
    let (files, urls) = (dir.by_path("out/manifest.csv", "file"), dir.read("out/urls.txt"));
    let file = |path: &str| dir.path("out").join(&files[path]);
    let written = file("/same").metadata().unwrap().modified().unwrap();

    for (path, text) in [
        ("/edited", "second"),
        ("/gone", "410"),
        ("/unlisted", ""),
        ("/broken", "500"),
        ("/fresh", "first"),
    ] {
        site.set(path, text);
    }
    let changes = site.rerun("bulk --sink news.jsonl --sink all.sqlite");
    assert_eq!(changes, "changed /edited, new /fresh, removed /gone, removed /unlisted");
    assert_eq!(dir.read("out/urls.txt"), urls + &site.server.url("/fresh\n"));
    assert_eq!(file("/same").metadata().unwrap().modified().unwrap(), written);
    assert!(file("/broken").exists() && !file("/gone").exists() && !file("/unlisted").exists());
    assert!(dir.pages("out")["/edited"].contains("second"));
    assert_eq!(
        [dir.pages("out").len(), dir.errors().len(), dir.json_lines("news.jsonl").len()],
        [3, 3, 4]
    );
    let all = rusqlite::Connection::open(dir.path("all.sqlite")).unwrap();
    assert_eq!(all.query_row("SELECT count(*) FROM pages", [], |row| row.get(0)), Ok(4));

    site.set("/broken", "first");
    site.set("/gone", "");
    assert_eq!(site.rerun("bulk --strict --sink news.jsonl"), "");
    site.set("/unlisted", "first");
    assert_eq!(site.rerun("bulk --sink news.jsonl"), "new /unlisted");
    assert_eq!(dir.json_lines("news.jsonl").len(), 5);
}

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
fn a_rerun_whose_source_is_unreadable_changes_nothing() {
    let site = Site::new("a");
    site.rerun("bulk");
    site.dir
        .run(&format!("sheaf bulk {} --out out --track-changes", site.server.url("/typo.xml")))
        .refuses(1, "http 404");
    site.dir
        .run("sheaf bulk --out out --track-changes")
        .exits(0)
        .says("0 new, 0 changed, 0 removed");
    assert_eq!(site.dir.pages("out").len(), 1);
}

#[test]
fn the_cache_revalidates_spares_fresh_pages_and_keeps_identities_apart() {
    let site = Server::site(2, |Request { path, headers, .. }| match path.as_str() {
        _ if headers.contains_key("authorization") => {
            Reply::page("Members only").header("ETag", "\"m\"")
        }
        _ if headers.get("if-none-match").is_some_and(|it| it == "\"1\"") => Reply::status(304),
        _ if headers.contains_key("if-modified-since") => Reply::status(304),
        "/p/0" => Reply::page(path).header("ETag", "\"1\""),
        _ => Reply::page(path).header("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT"),
    });
    let dir = Scratch::new();
    let run = |out: &str, flags: &str| {
        site.forget();
        dir.run(&format!(
            "sheaf bulk {} --out {out} --http-cache cache --strict {flags}",
            site.base
        ))
        .exits(0);
        dir.pages(out)
    };
    assert!(run("private", "--header 'Authorization: x'")["/p/0"].contains("Members only"));
    let first = run("first", "--max-age 1h");
    assert!(first["/p/0"].starts_with("# /p/0"));
    assert_eq!(run("fresh", "--max-age 1h --delay-ms 60000"), first);
    assert!(site.requests("/").is_empty());
    assert_eq!(run("checked", ""), first);
    assert!(site.requests("/p/0")[0].headers.contains_key("if-none-match"));
    assert!(site.requests("/p/1")[0].headers.contains_key("if-modified-since"));
}

#[test]
fn a_sign_in_page_and_a_refused_robots_txt_harm_no_file() {
    let site =
        Server::start(|Request { path, base, repeats, .. }| match (path.as_str(), repeats) {
            ("/robots.txt", 0) => Reply::text("Sitemap: /all.xml"),
            ("/robots.txt", _) => Reply::status(403),
            ("/all.xml", _) => Reply::text(urlset(["a", "b"].map(|it| format!("{base}/{it}")))),
            ("/sitemap.xml", _) => Reply::text(urlset([format!("{base}/a")])),
            ("/a", 1..) => Reply::redirect("/sign-in"),
            (path, _) => Reply::page(path),
        });
    let dir = Scratch::new();
    let command =
        format!("sheaf bulk {} --out out --track-changes --no-shuffle --strict", site.base);
    dir.run(&command).exits(0);
    dir.run(&command).exits(1).says("0 new, 0 changed, 0 removed");
    assert!(dir.errors()["/a"].starts_with("diverted"));
    assert!(
        dir.read("out/00001.md").starts_with("# /a")
            && dir.read("out/00002.md").starts_with("# /b")
    );
}

#[test]
fn records_csv_is_the_present_catalogue() {
    let site = Server::site(2, |Request { path, repeats, .. }| {
        let items = ["<li>rye, whole<li>oats", "<li>=1+1"][*repeats.min(&1)];
        Reply::html(article(path, &format!("<ol>{}</ol>", if path == "/p/0" { items } else { "" })))
    });
    let dir = Scratch::new();
    let run = |out: &str, selector: &str| {
        dir.write(
            "s.json",
            format!(r#"{{"base_selector": "{selector}", "fields": [{{"name": "name"}}]}}"#),
        );
        dir.run(&format!("sheaf bulk {} --out {out} --schema s.json --track-changes", site.base))
            .exits(0)
    };
    let url = site.url("/p/0");
    run("out", "ol li");
    assert_eq!(
        dir.read("out/records.csv"),
        format!("url,name\n{url},\"rye, whole\"\n{url},oats\n")
    );
    run("out", "ol li");
    assert_eq!(dir.read("out/records.csv"), format!("url,name\n{url},'=1+1\n"));
    run("typo", "ol il").says("no record on any page");
}

#[test]
fn a_crawl_that_meets_a_sign_in_removes_nothing_behind_it() {
    let site = Server::start(|Request { path, repeats, .. }| match (path.as_str(), repeats) {
        ("/robots.txt", _) => Reply::status(404),
        ("/", _) => linking("Home", ["/part"]),
        ("/part", 0) => linking("Part", ["/part/1"]),
        ("/part", _) => Reply::redirect("/sign-in"),
        (path, _) => Reply::page(path),
    });
    let dir = Scratch::new();
    dir.run(&format!("sheaf crawl {} --out out --track-changes", site.base)).exits(0);
    dir.run("sheaf crawl --out out --track-changes").exits(0).says("0 changed, 0 removed");
    assert!(dir.read("out/00003.md").starts_with("# /part/1"));
}

#[test]
fn a_sign_in_is_told_however_the_site_sends_a_reader_there() {
    let ways: [fn() -> Reply; 5] = [
        || Reply::moved("/login?next=/part/"),
        || Reply::moved("/wp-login.php"),
        || Reply::redirect("/gate"),
        || Reply::redirect("/blank"),
        || Reply::html("<meta http-equiv=refresh content='0; url=/anmelden'>"),
    ];
    for way in ways {
        let site = Server::site(0, move |Request { path, repeats, .. }| match (&**path, repeats) {
            ("/", _) => linking("Home", ["/anmelden", "/blank", "/part"]),
            ("/gate", _) => Reply::moved("/anmelden"),
            ("/blank", _) => Reply::html(""),
            ("/part", _) => Reply::moved("/part/"),
            ("/part/", 0) => linking("Part", ["/part/1"]),
            ("/part/", _) => way(),
            (path, _) => Reply::page(path),
        });
        let dir = Scratch::new();
        dir.run(&format!("sheaf crawl {} --out out --track-changes", site.base)).exits(0);
        dir.run("sheaf crawl --out out --track-changes").exits(0).says("0 changed, 0 removed");
        assert!(dir.errors()["/part"].starts_with("diverted"), "{:?}", dir.errors());
    }
}

#[test]
fn a_wall_behind_a_seed_that_always_redirects_removes_nothing() {
    let site = Server::site(0, |Request { path, repeats, .. }| match (&**path, repeats) {
        ("/", 0) => Reply::redirect("/en/"),
        ("/", _) => Reply::redirect("/gate"),
        ("/en/", _) => linking("Home", ["/en/1", "/en/2"]),
        (path, _) => Reply::page(path),
    });
    let dir = Scratch::new();
    for _ in 0..3 {
        let ran = dir.run(&format!("sheaf crawl {} --out out --track-changes", site.base));
        ran.exits(0).says("0 removed");
    }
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
fn a_notice_of_maintenance_at_the_seed_removes_nothing() {
    for place in PLACES {
        let site = Server::site(0, |Request { path, repeats, .. }| match (&**path, repeats) {
            ("/", 0) => linking("Home", ["/1", "/2", "/3"]),
            ("/", _) => Reply::page("Back soon"),
            (path, _) => Reply::page(path),
        });
        let dir = Scratch::new();
        let command = format!("sheaf crawl {} --out out --track-changes {place}", site.base);
        dir.run(&command).exits(0);
        dir.run(&command).exits(0).says("0 removed").says("did not reach: 3. They are kept");
        dir.run(&command).exits(0).says("0 removed");
    }
}

#[test]
fn pages_that_all_have_one_title_have_not_moved_to_the_sign_in() {
    let site = Server::site(3, |Request { path, repeats, .. }| match (&**path, repeats) {
        ("/p/1" | "/p/2", 1..) => Reply::redirect("/p/0"),
        _ => Reply::page("Shop"),
    });
    let dir = Scratch::new();
    let command = format!("sheaf bulk {} --out out --track-changes", site.base);
    dir.run(&command).exits(0);
    dir.run(&command).exits(0).says("0 removed");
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

#[test]
fn a_broken_sitemap_is_not_served_from_the_cache() {
    let site = Server::start(|Request { path, repeats, .. }| match (&**path, repeats) {
        ("/map.xml", 0) => Reply::html("<h1>Back soon</h1>"),
        ("/map.xml", _) => Reply::text(urlset(["/a".to_owned()])),
        (path, _) => Reply::page(path),
    });
    let dir = Scratch::new();
    let flags = format!("{} --http-cache cache --max-age 1h", site.url("/map.xml"));
    dir.run(&format!("sheaf bulk {flags} --out one")).exits(1);
    dir.run(&format!("sheaf bulk {flags} --out two --strict")).exits(0);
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

#[test]
fn a_shared_rerun_saves_no_sign_in_page_round_after_round() {
    let site = Server::site(2, |Request { path, repeats, .. }| match (path.as_str(), repeats) {
        ("/p/0", _) => Reply::redirect("/p/0/"),
        ("/p/0/", 1 | 2) => Reply::redirect("/gate"),
        (path, _) => Reply::page(path),
    });
    let dir = Scratch::new();
    let command = format!("sheaf bulk {} --out out --track-changes {}", site.base, PLACES[1]);
    dir.run(&command).exits(0);
    for is_diverted in [true, true, false] {
        dir.run(&command).exits(0).says("0 new, 0 changed, 0 removed");
        assert_eq!(
            dir.errors().get("/p/0").is_some_and(|it| it.starts_with("diverted")),
            is_diverted
        );
    }
}

#[test]
fn repeating_a_shared_job_gives_a_file_nothing_twice() {
    let site = Site::new("a b");
    let line = format!("sheaf bulk {} {} --sink all.jsonl", site.server.base, PLACES[1]);
    for _ in 0..2 {
        site.dir.run(&line).exits(0);
        assert_eq!(site.dir.json_lines("all.jsonl").len(), 2);
    }
}

#[test]
fn a_crawls_folder_goes_on_as_a_crawl_whichever_command_is_given() {
    for (place, command) in PLACES.into_iter().zip(["crawl", "bulk"]).chain([(PLACES[1], "crawl")])
    {
        let site = Server::site(0, |request| match request.path.as_str() {
            "/a" if request.repeats == 0 => Reply::status(503),
            "/" => linking("Home", ["/a"]),
            path => linking(path, ["/", "/b"]),
        });
        let dir = Scratch::new();
        dir.run(&format!("sheaf crawl {} --out out --retries 0 {place}", site.base))
            .says("1 saved");
        dir.run(&format!("sheaf {command} --out out --resume")).exits(0).says("3 saved");
        assert_eq!(site.paths().iter().filter(|path| *path == "/").count(), 1);
        dir.run("sheaf bulk --out out --track-changes").exits(0).says("0 changed, 0 removed");
    }
}

#[test]
fn a_deleted_database_is_filled_again_and_one_left_out_catches_up() {
    let site = Site::new("a b");
    let rows = || {
        let db = rusqlite::Connection::open(site.dir.path("all.db")).unwrap();
        db.query_row("SELECT count(*) FROM pages", [], |row| row.get::<_, i64>(0)).unwrap()
    };
    site.rerun("bulk --sink all.db");
    site.set("/c", "first");
    site.rerun("bulk");
    site.rerun("bulk --sink all.db");
    assert_eq!(rows(), 3);
    std::fs::remove_file(site.dir.path("all.db")).unwrap();
    site.rerun("bulk --sink all.db");
    assert_eq!(rows(), 3);
}

#[test]
fn a_page_that_loses_its_records_gets_a_warning() {
    let site = Server::site(2, |request| match (request.path.as_str(), request.repeats) {
        ("/p/0", 1) => Reply::page("Redesigned"),
        (path, _) => Reply::html(article(path, "<p class=item>Pot")),
    });
    let dir = Scratch::new();
    dir.write("s.json", r#"{"base_selector": ".item", "fields": [{"name": "text"}]}"#);
    let line = format!("sheaf bulk {} --out out --schema s.json --track-changes", site.base);
    assert!(!dir.run(&line).exits(0).stderr.contains("warning"));
    dir.run(&line).exits(0).says("had records and now have none: 1");
}

#[test]
fn an_exported_crawl_goes_on_with_its_queue() {
    let site = Site::new("a b c d");
    site.dir
        .run(&format!("sheaf crawl {} --out out --max-pages 2 {}", site.server.base, PLACES[1]))
        .says("2 saved");
    site.dir.run("sheaf crawl --out out --resume --max-pages 9").exits(0).says("5 saved");
}

#[test]
fn a_shared_job_fills_a_deleted_database_again() {
    let site = Site::new("a b");
    let line =
        format!("sheaf bulk {} {} --track-changes --sink all.db", site.server.base, PLACES[1]);
    for _ in 0..2 {
        site.dir.run(&line).exits(0);
        let db = rusqlite::Connection::open(site.dir.path("all.db")).unwrap();
        assert_eq!(db.query_row("SELECT count(*) FROM pages", [], |row| row.get(0)), Ok(2));
        drop(db);
        std::fs::remove_file(site.dir.path("all.db")).unwrap();
    }
}
