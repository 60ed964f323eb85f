//! Front matter, chunks, the tree layout and llms.txt.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::support::*;

#[test]
fn the_tree_layout_has_no_collisions_and_links_saved_pages() {
    static MENDED: AtomicBool = AtomicBool::new(false);
    let site = Server::site(0, |request| match request.path.as_str() {
        "/late" if !MENDED.load(SeqCst) => Reply::status(404),
        "/old" => Reply::redirect("/"),
        path => Reply::html(article(
            path,
            "<p>See <a href='/docs/a.html#top'>A</a>, <a href='/old'>home</a>, <a href='/late'>late</a> \
             and <a href='/unlisted'>more</a> for the rest of the story, which goes on for a while.</p>",
        )),
    });
    let dir = Scratch::new();
    let paths = ["/", "/docs/a.html", "/docs/A", "/docs/a", "/docs/", "/late", "/old"];
    dir.write("list.txt", paths.map(|path| site.url(path)).join("\n"));
    dir.run("sheaf bulk list.txt --out out --layout tree --no-shuffle --chunk-chars 500").exits(0);
    let files = dir.by_path("out/manifest.csv", "file");
    assert_eq!(
        [&files["/"], &files["/docs/"], &files["/docs/a.html"]],
        ["index.md", "docs/index.md", "docs/a.md"]
    );
    assert!(files["/docs/A"].starts_with("docs/A-") && files["/docs/a"].starts_with("docs/a-"));
    let links = format!("[A](a.md#top), [home](../index.md), [late]({})", site.url("/late"));
    assert!(dir.read("out/docs/index.md").contains(&links));

    MENDED.store(true, SeqCst);
    dir.run("sheaf bulk --out out --resume").exits(0);
    let page = dir.read("out/docs/index.md");
    assert!(page.contains(&format!("[late](../late.md) and [more]({})", site.url("/unlisted"))));
    assert_eq!(dir.by_path("out/manifest.csv", "markdown_bytes")["/docs/"], page.len().to_string());
    assert!(dir.read("out/chunks.jsonl").contains(&site.url("/docs/a.html#top")));
}

#[test]
fn metadata_chunks_and_llms_txt_describe_the_pages() {
    let site = Server::site(2, |request| {
        let head = r#"<html lang=en><meta name=description content='Say "hi": [now]'><meta property=og:type content=article>"#;
        Reply::html(
            head.to_owned()
                + &article(&request.path, "<h2>Next</h2><p>A second section, with a sentence.</p>"),
        )
    });
    let dir = Scratch::new();
    let flags = "--no-shuffle --front-matter --chunk-chars 200 --llms-txt";
    dir.run(&format!("sheaf bulk {} --out out {flags}", site.base)).exits(0);
    let url = site.url("/p/0");
    let front = format!(
        "---\nurl: \"{url}\"\ntitle: \"/p/0\"\ndescription: \"Say \\\"hi\\\": [now]\"\nlanguage: \"en\"\n\
         open_graph: {{\"type\":\"article\"}}\n---\n\n# /p/0\n"
    );
    assert!(dir.read("out/00001.md").starts_with(&front), "{}", dir.read("out/00001.md"));
    assert!(dir.run(&format!("sheaf convert {url} --front-matter")).stdout.starts_with(&front));

    let chunks = dir.json_lines("out/chunks.jsonl");
    assert_eq!((chunks.len(), &chunks[1]["url"]), (4, &url.as_str().into()));
    assert_eq!(chunks[1]["headings"], serde_json::json!(["/p/0", "Next"]));
    assert_eq!(chunks[1]["text"], "## Next\n\nA second section, with a sentence.");
    assert!(
        dir.read("out/llms.txt")
            .contains(&format!("## p\n\n- [/p/0]({url}): Say \"hi\": \\[now\\]\n"))
    );
    let full = dir.read("out/llms-full.txt");
    assert_eq!((full.matches("## Next").count(), full.contains("language:")), (2, false));
}

#[test]
fn content_options_work_in_jobs() {
    let site =
        Server::site(1, |request| Reply::html(article(&request.path, "<p class=x>An aside.</p>")));
    let dir = Scratch::new();
    for (out, flags) in [("a", "--full-page"), ("b", "--selector .x"), ("c", "--exclude .x")] {
        dir.run(&format!("sheaf bulk {} --out {out} {flags}", site.base)).exits(0);
        let converted = dir.run(&format!("sheaf convert {} {flags}", site.url("/p/0"))).stdout;
        assert_eq!(dir.read(&format!("{out}/00001.md")), converted);
    }
}

#[test]
fn a_reader_of_the_sqlite_sink_does_not_hold_up_the_job() {
    let (site, dir) = (Server::site(3, |request| Reply::page(&request.path)), Scratch::new());
    let job =
        |flags| dir.run(&format!("sheaf bulk {} --sink pages.sqlite {flags}", site.base)).exits(0);
    job("--out first --limit 1");
    let reader = rusqlite::Connection::open(dir.path("pages.sqlite")).unwrap();
    let count =
        || reader.query_row("SELECT count(*) FROM pages", [], |row| row.get::<_, i64>(0)).unwrap();
    reader.execute_batch("BEGIN").unwrap();
    assert_eq!(count(), 1);
    job("--out second");
    reader.execute_batch("COMMIT").unwrap();
    assert_eq!(count(), 3);
}
