//! URL lists as people and spreadsheets save them.

use sitesheaf_sitemap::Reader;

use crate::{paths, read};

#[test]
fn untidy_lists_equal_the_clean_one() {
    for list in [
        "@/1\r@/2",
        "\u{feff}URL\r\n\r\n\"@/1\"\r\n# later\r\n \u{a0}'@/2' \r\n\x1a",
        "My reading list\na.test/1\n<@/2>",
        "@/1,,\n,,\n@/2;",
        "@/1 # first\n@/2\tsecond",
        "@/1 @/2",
        "@/1,@/2",
        "@/1; @/2;",
        "['@/1', '@/2']",
        "[\n  '@/1',\n  '@/2',\n]",
        "@/1,@/a.png\n@/2,",
        "- @/1\n2. [Two](@/2)",
        "Export of May;;\n;;\nid;Address;note\n1;@/1;a, b\n2;@/2;\"two\nlines\"",
        "sep=,\nimage url,url\n@/a.png,@/1\n@/b.png,@/2",
        "#,page,hits\n1,a.test/1,5\n2,a.test/2,6",
        "Titel\tZiel\nOne, two\t@/1\n\t@/2",
        "@/1,First page\n@/2,Second",
        "@/1,2024-01-31\n@/2,2024-02-01",
        "\"One, two\",@/1\nThree,@/2",
        "url,hits\n@/1,5\n@/2",
        "Domain,IP Address\n@/1,10.0.0.1\n@/2,10.0.0.2",
        "@/1,200\n@/2,404",
        "Source,Address\n@/a,@/1\n@/b,@/2",
    ] {
        assert_eq!(paths(list.replace('@', "https://a.test")), ["/1", "/2"], "{list}");
    }
}

#[test]
fn a_local_file_may_be_json() {
    for list in [
        r#"["@/1", "@/2"]"#,
        r#"[{"name": "a", "url": "@/1", "tags": ["b"]}, {"url": "@/2", "by": {"url": "@/3"}}]"#,
        r#"{"urls": ["@/1", "@/2"], "count": 2, "sources": ["@/map.xml"]}"#,
        "{\"url\": \"@/1\", \"data\": [{\"url\": \"@/3\"}]}\n{\"url\": \"@/2\"}",
    ] {
        let (list, mut reader) = (list.replace('@', "https://a.test"), Reader::new(None, 1 << 20));
        let mut found = reader.feed(list.as_bytes());
        found.append(reader.finish());
        assert_eq!(found.pages, ["https://a.test/1", "https://a.test/2"], "{list}");
        assert_eq!((found.fault, found.skipped), (None, vec![]));
        assert!(read(&list).fault.is_some(), "a site's own JSON is no list: {list}");
    }
}

#[test]
fn a_json_object_with_no_url_is_reported() {
    let items =
        [r#"{"URL": "https://a.test/1"}"#, r#"{"url": null, "by": {}}"#, r#"{"link": "x"}"#];
    for list in [format!("[{}]", items.join(",\n")), items.join("\n")] {
        let mut reader = Reader::new(None, 1 << 20);
        let mut found = reader.feed(list.as_bytes());
        found.append(reader.finish());
        assert_eq!(found.pages, ["https://a.test/1"]);
        assert_eq!(found.skipped.iter().map(|it| it.line).collect::<Vec<_>>(), [2, 3], "{list}");
    }
}

#[test]
fn delimiters_inside_a_url_stay() {
    for list in [
        "@/a,b;c\n@/d,e;f",
        "url\n@/a,b;c,\n@/d,e;f,",
        "url,n\n\"@/a,b;c\",1\n\"@/d,e;f\",2",
        "n,url\n1,@/a,b;c\n2,@/d,e;f",
        "@/a,b;c\tx\n@/d,e;f\ty",
    ] {
        assert_eq!(paths(list.replace('@', "https://a.test")), ["/a,b;c", "/d,e;f"], "{list}");
    }
}

#[test]
fn an_id_after_a_comma_stays() {
    assert_eq!(paths("https://a.test/a,200\nhttps://a.test/b,7731"), ["/a,200", "/b,7731"]);
}

#[test]
fn a_missing_scheme_is_assumed() {
    let list = "b.test\nlocalhost/x\n10.0.0.1\n[::1]:81/x\nb.test:81\nb.test:443/x";
    let meant = "https://b.test/ http://localhost/x http://10.0.0.1/ http://[::1]:81/x \
        http://b.test:81/ https://b.test/x";
    assert_eq!(paths(list).join(" "), meant);
}

#[test]
fn other_lines_are_reported_by_number() {
    let long = "x".repeat(1 << 20);
    let list = format!(
        "\r\nurl\r\nsee above\r\na.test/1\r\nnotes.txt\r\n3.14\r\nme@a.test\r\nftp://a.test/\r\n\
         {long}\r\nword\r\na.test/2"
    );
    let found = read(list);
    assert_eq!(found.pages, ["https://a.test/1", "https://a.test/2"]);
    assert_eq!(found.skipped.iter().map(|s| s.line).collect::<Vec<_>>(), [3, 5, 6, 7, 8, 9, 10]);
    assert_eq!(found.skipped[0].reason, "not a URL: \"see above\"");
    assert_eq!(read("htps://a.test/1\na.test/2").skipped[0].line, 1);
}
