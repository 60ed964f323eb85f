//! A sign-in or a notice that stands in front of a site.

use super::*;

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
fn a_notice_with_a_link_removes_nothing_from_a_larger_site() {
    for place in PLACES {
        let site = Server::site(0, |Request { path, repeats, .. }| match (&**path, repeats) {
            ("/", 0) => linking("Home", (0..12).map(|n| format!("/{n}"))),
            ("/", _) => linking("Back soon", ["/contact"]),
            (path, _) => Reply::page(path),
        });
        let dir = Scratch::new();
        let command = format!("sheaf crawl {} --out out --track-changes {place}", site.base);
        dir.run(&command).exits(0);
        for _ in 0..2 {
            dir.run(&command).exits(0).says("0 removed").says("did not reach: 12");
        }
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
