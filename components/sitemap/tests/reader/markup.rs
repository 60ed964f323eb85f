//! Sitemaps, indexes and feeds.

use sitesheaf_sitemap::Fault;

use crate::{numbered, paths, read, urlset};

#[test]
fn what_comes_before_the_root_is_passed_over() {
    let warning = "<br />\n<b>Warning</b>: it's < 3 in <b>/srv/map.php</b><br />\n";
    for junk in ["\u{feff}", "\n\r\n  ", warning, "Notice: undefined index\n", "<!-- <html> -->"] {
        assert_eq!(paths(format!("{junk}<?xml version='1.0'?>{}", urlset(["/1"]))), ["/1"]);
    }
}

#[test]
fn locs_give_the_url_meant() {
    let locs = [
        "\n  https://a.test/1\n",
        " <![CDATA[https://a.test/?a=1&b=2]]> ",
        "https://a.test/?a=1&amp;b=2&c=3&#38;d&copy=5",
        "https://a.test/a b#part",
        "a.test/2",
        "near.html",
    ];
    let meant = ["/1", "/?a=1&b=2", "/?a=1&b=2&c=3&d&copy=5", "/a%20b", "/2", "/maps/near.html"];
    assert_eq!(paths(urlset(locs)), meant);
}

#[test]
fn extensions_are_not_pages() {
    let map = "<s:urlset><s:url><image:image><image:loc>/i</image:loc></image:image>\
        <video:loc>/v</video:loc><image><loc>/j</loc></image><xhtml:link href='/de'/>\
        <s:loc>/1</s:loc></s:url></s:urlset>";
    assert_eq!(paths(map), ["/1"]);
}

#[test]
fn an_index_gives_sitemaps() {
    let found = read("<sitemapindex><sitemap><loc>b.xml</loc></sitemap></sitemapindex>");
    assert_eq!(found.sitemaps, ["https://a.test/maps/b.xml"]);
    assert_eq!((found.pages.len(), found.fault), (0, None));
}

#[test]
fn a_cut_anywhere_gives_whole_entries_and_a_fault() {
    let urls = numbered(3);
    let map = urlset(&urls);
    for cut in 1..map.len() {
        let found = read(&map[..cut]);
        assert_eq!(found.pages, urls[..map[..cut].matches("</url>").count()]);
        assert!(matches!(found.fault, Some(Fault::Broken(_))), "{cut}");
    }
}

#[test]
fn tokens_may_straddle_blocks() {
    let entry = "<url><!-- é --><loc><![CDATA[/é]]>?a&amp;b</loc></url>\r\n";
    let map = format!("<urlset>{}<url><loc>tel:1</loc></url></urlset>", entry.repeat(40_000));
    let found = read(map);
    assert_eq!(found.pages, vec!["https://a.test/%C3%A9?a&b"; 40_000]);
    assert_eq!(found.skipped[0].line, 40_001);
}

#[test]
fn a_bad_entry_spoils_no_other() {
    let giant = format!("/{}", "x".repeat(1 << 20));
    let found = read(urlset(["/1", "mailto:me@a.test", &giant, "/2"]));
    assert_eq!((found.pages.len(), found.skipped.len(), found.fault), (2, 2, None));
    let unclosed = "<urlset><url><loc>/1</loc><x a=\"></x><url><loc>/2</loc></url></urlset>";
    assert_eq!(paths(unclosed), ["/1", "/2"]);
}

#[test]
fn entities_of_a_dtd_are_not_expanded() {
    let dtd = "<!DOCTYPE urlset [<!ENTITY e SYSTEM 'secret.txt'>]>";
    let found = read(format!("{dtd}{}", urlset(["/&e;", "/1"])));
    assert_eq!((found.pages, found.skipped.len()), (vec!["https://a.test/1".to_owned()], 1));
}

#[test]
fn feeds_give_one_url_an_entry() {
    let rss = "<rss><channel><link>/home</link><image><url>/logo</url></image>\
        <item><guid>https://a.test/id</guid><description>a<br>b</description><link>/1</link></item>\
        <item><guid>https://a.test/2</guid></item><item><guid>17</guid></item></channel></rss>";
    assert_eq!(paths(rss), ["/1", "/2"]);
    let atom = "<feed xml:base='/blog/'><link href='/home'/><entry xml:base='2020/'>\
        <source><link href='/source'/></source><link rel='edit' href='e'/>\
        <link type='application/pdf' href='p'/><link rel='alternate' href='1?a&amp;b'/></entry></feed>";
    assert_eq!(paths(atom), ["/blog/2020/1?a&b"]);
    let json = r#"{"url":"/no","items":[{"author":{"url":"/no"},"title":"\"url\":","url":"\/1"}]}"#;
    assert_eq!(paths(json), ["/1"]);
}

#[test]
fn feeds_and_news_sitemaps_are_windows() {
    let news = "<urlset><url><loc>/1</loc><news:news/></url></urlset>";
    for window in ["<rss/>", "<feed/>", r#"{"items":[]}"#, news] {
        assert!(read(window).is_window, "{window}");
    }
    assert!(!read(urlset(["/news"])).is_window && !read("https://a.test/1").is_window);
}

#[test]
fn a_fragment_comes_beside_its_page() {
    let found = read(urlset(numbered(5000).into_iter().chain(["/app#/a".into()])));
    assert_eq!(found.pages[5000], "https://a.test/app");
    assert_eq!(found.fragments, [(5000, "/a".into())]);
}

#[test]
fn other_documents_are_named() {
    for (text, what) in [
        ("<!DOCTYPE html><title>Lost</title>", "an HTML page"),
        ("<h1>Not found</h1>", "an HTML page"),
        ("%PDF-1.7\n", "a PDF"),
        ("<Error><Code>Denied</Code></Error>", "XML that is neither a sitemap nor a feed"),
        (r#"{"error":1}"#, "JSON that is not a JSON Feed"),
        ("Dear reader,\nsee https://a.test/ for more.\n", "text that is not a list of URLs"),
        ("Page not found", "text that is not a list of URLs"),
    ] {
        assert_eq!(read(text).fault, Some(Fault::Unrecognised(what)), "{text}");
    }
    assert_eq!(read(" \t\r\n").fault, Some(Fault::Empty));
}
