//! The HTTP cache.

use super::*;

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
