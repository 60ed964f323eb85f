//! Finding URLs: sites, indexes and lists.

use crate::support::*;

fn index(children: impl IntoIterator<Item = String>) -> Reply {
    let entries: String =
        children.into_iter().map(|it| format!("<sitemap><loc>{it}</loc></sitemap>")).collect();
    Reply::html(format!("<sitemapindex>{entries}</sitemapindex>"))
}

#[test]
fn nested_and_looping_indexes_give_every_url_once_and_report_bad_children() {
    let site = Server::start(|Request { path, base, .. }| match path.as_str() {
        "/robots.txt" => Reply::text("sitemap: /s?from=1"),
        "/s?from=1" => index(
            ["/s?from=1", "/inner", "/gone", "/empty", "/cut"].map(|it| format!("{base}{it}")),
        ),
        "/inner" => index((0..70).map(|n| format!("{base}/child/{n}"))),
        "/gone" => Reply::status(404),
        "/empty" => Reply::text(""),
        "/cut" => {
            Reply::text(format!("<urlset><url><loc>{base}/before-the-cut</loc></url><url><loc>ht"))
        }
        child => Reply::html(gzip(&gzip(
            urlset([format!("{base}{child}/page"), format!("{base}/all")]).as_bytes(),
        ))),
    });
    let dir = Scratch::new();
    let ran = dir.run(&format!("sheaf map {}", site.base)).exits(0);
    assert_eq!(ran.says("/gone: http 404").says("/empty").says("/cut").stdout.lines().count(), 72);
    let json = dir.run(&format!("sheaf map {} --json --strict", site.base)).exits(1).stdout;
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(
        (&json["count"], &json["urls"][0]),
        (&72.into(), &site.url("/before-the-cut").into())
    );
    assert_eq!(json["sources"][0], site.url("/s?from=1"));
}

#[test]
fn a_site_with_no_sitemap_is_an_error_that_says_what_was_tried() {
    let site = Server::start(|_| Reply::status(404));
    Scratch::new()
        .run(&format!("sheaf map {}", site.base))
        .refuses(1, "/sitemap.xml gave: http 404");
}

#[test]
fn a_folder_of_a_site_gives_the_pages_under_it() {
    let site = Server::start(|Request { path, base, .. }| match path.as_str() {
        "/sitemap.xml" => Reply::text(urlset([format!("{base}/docs/a"), format!("{base}/blog/b")])),
        "/docs/" => Reply::page("Docs"),
        _ => Reply::status(404),
    });
    let ran = Scratch::new().run(&format!("sheaf map {}/docs/", site.base)).exits(0);
    assert_eq!(ran.stdout, site.url("/docs/a\n"));
}

#[test]
fn a_list_saved_on_windows_gives_the_same_urls_and_names_bad_lines() {
    let list =
        "\u{feff}URL\r\n\"https://a.example/1\"\r\n\r\n# later\r\nsee above\r\na.example/2\r\n";
    let dir = Scratch::new();
    dir.write("list.csv", list.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let ran = dir.run("sheaf map list.csv").exits(0).says("line 5");
    assert_eq!(ran.stdout, "https://a.example/1\nhttps://a.example/2\n");
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let dir = Scratch::new();
    dir.write(
        "list.txt",
        (0..50_000).map(|n| format!("https://a.example/{n}\n")).collect::<String>(),
    );
    let mut child = dir.spawn("sheaf map list.txt");
    drop(child.stdout.take());
    assert_eq!(Ran::of(child).exits(0).stderr, "");
}

#[test]
fn a_folders_own_sitemap_is_found_beside_others() {
    let site = Server::start(|Request { path, base, .. }| match path.as_str() {
        "/robots.txt" => Reply::text("Sitemap: /blog.xml"),
        "/blog.xml" => Reply::text(urlset([format!("{base}/blog/b")])),
        "/docs/sitemap.xml" => Reply::text(urlset([format!("{base}/docs/a")])),
        "/docs" => Reply::moved("/docs/"),
        "/docs/" => Reply::page("Docs"),
        _ => Reply::status(404),
    });
    let ran = Scratch::new().run(&format!("sheaf map {}/docs", site.base)).exits(0);
    assert_eq!(ran.stdout, site.url("/docs/a\n"));
}

#[test]
fn routes_are_one_page_without_a_browser() {
    let site = Server::site(0, |request| Reply::page(&request.path));
    let dir = Scratch::new();
    dir.write("list.txt", format!("{0}/#/a\n{0}/#!b\n", site.base));
    dir.run(&format!("sheaf crawl list.txt {}/#/c --out out", site.base)).exits(0);
    assert_eq!(dir.read("out/urls.txt"), site.url("/\n"));
}
