//! The title, metadata and links.

use sitesheaf_page::Metadata;

use super::*;

#[test]
fn the_title_is_one_line_with_the_heading_as_a_fallback() {
    assert_eq!(page("<title> Oats\n &amp; rye </title><h1>Other</h1>").title, "Oats & rye");
    assert_eq!(page("<svg><title>Icon</title></svg><h1>Oats<br>rye</h1>").title, "Oats rye");
    assert_eq!(page("<p>Text").title, "");
}

#[test]
fn links_are_absolute_and_listed_once() {
    let html = "<base href=/v2/><nav><a href='a#x'><img></a></nav><a href=a>First <b>one</b></a>\
        <a href=mailto:a@a.test>Mail</a><a href='//b.test/?p=1&amp;q'><img alt=Logo></a>";
    let links: Vec<_> = page(html).links.into_iter().map(|link| [link.url, link.text]).collect();
    assert_eq!(links, [["https://a.test/v2/a", "First one"], ["https://b.test/?p=1&q", "Logo"]]);
}

#[test]
fn metadata_comes_from_tags_and_json_ld() {
    let json = r##"{"@graph": [{"author": {"@id": "#a"}, "dateModified": "2024-05-06"}, {"@id": "#a", "name": "Ann"}]}"##;
    let html = format!(
        "<html lang=en_GB><meta name=Description content=' About  oats '><link rel=canonical href=/oats>\
         <meta property=og:type content=article><meta name=date content='March 4th, 2024'>\
         <script type=application/ld+json>/*<![CDATA[*/{json};/*]]>*/</script>\
         <script type=application/ld+json>{{broken}}</script>"
    );
    let expected = Metadata {
        description: Some("About oats".into()),
        author: Some("Ann".into()),
        published: Some("2024-03-04".into()),
        modified: Some("2024-05-06".into()),
        language: Some("en-GB".into()),
        canonical: Some("https://a.test/oats".into()),
        open_graph: vec![("type".into(), "article".into())],
        json_ld: vec![json.into()],
    };
    assert_eq!(page(&html).metadata, Some(expected));
}

#[test]
fn only_unambiguous_dates_are_rewritten() {
    for (written, expected) in [
        ("2024/3/4", "2024-03-04"),
        ("2024-03-04 10:00:00 +0100", "2024-03-04T10:00:00+01:00"),
        ("Mon, 04 Mar 2024 10:00:00 GMT", "2024-03-04T10:00:00Z"),
        ("03/04/2024", "03/04/2024"),
        ("4 March 2024 10:00 pm", "4 March 2024 10:00 pm"),
        ("été", "été"),
    ] {
        let metadata = page(&format!("<meta name=date content='{written}'>")).metadata.unwrap();
        assert_eq!(metadata.published.unwrap(), expected);
    }
}

#[test]
fn the_author_and_date_come_from_a_byline_where_nothing_declares_them() {
    let declared = "<script type=application/ld+json>{\"author\": \"Ann &amp; Bo\"}</script>";
    let tagged = "<meta name=citation_author content=Ann><meta name=citation_author content=Bo>";
    for (html, author, date) in [
        ("<p>By Ann Lee | March 4, 2024", Some("Ann Lee"), Some("2024-03-04")),
        ("<a rel=author href=/a>ann</a><p>Posted on 4 Mar 2024", Some("ann"), Some("2024-03-04")),
        ("<div class=post-author><span>By</span> <b>Ann Lee</b></div>", Some("Ann Lee"), None),
        ("<p>By the river<p>Updated March 4, 2024", None, None),
        (&format!("{declared}<p>By Cy Fox"), Some("Ann & Bo"), None),
        (tagged, Some("Ann, Bo"), None),
    ] {
        let metadata = page(&format!("<h1>Oats</h1>{html}")).metadata.unwrap();
        assert_eq!(
            (metadata.author.as_deref(), metadata.published.as_deref()),
            (author, date),
            "{html}"
        );
    }
}
