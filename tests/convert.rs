//! `sheaf convert`

use crate::support::*;

#[test]
fn a_file_standard_input_and_a_url_give_the_same_markdown() {
    let html = article("Guide", "<p>Now read <a href='next'>the next part</a> of this guide.</p>");
    let served = html.clone();
    let site = Server::site(0, move |_| Reply::html(served.clone()));
    let (dir, url) = (Scratch::new(), site.url("/docs/guide"));
    dir.write("guide.html", &html);
    let fetched = dir.run(&format!("sheaf convert {url}")).exits(0).stdout;
    assert!(fetched.contains(&format!("[the next part]({})", site.url("/docs/next"))), "{fetched}");
    assert!(!fetched.contains("Home"));
    assert_eq!(dir.run(&format!("sheaf convert guide.html --base-url {url}")).stdout, fetched);
    assert_eq!(dir.pipe(&html, &format!("sheaf convert - --base-url {url}")).stdout, fetched);

    let json = dir.run(&format!("sheaf convert {url} --format json")).stdout;
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!((&json["title"], &json["markdown"]), (&"Guide".into(), &fetched.into()));
    assert_eq!(json["links"][1]["text"], "the next part");
}

#[test]
fn content_options_choose_what_is_kept() {
    let dir = Scratch::new();
    dir.write("a.html", article("Guide", "<p class=x>An aside in <b>bold</b>.</p>"));
    let with = |flags: &str| dir.run(&format!("sheaf convert a.html {flags}")).exits(0).stdout;
    assert!(with("--full-page").contains("Home"));
    assert!(!with("--exclude .x").contains("aside"));
    assert_eq!(with("--selector 'p:has(b)' --format text"), "An aside in bold.\n");
    dir.run("sheaf convert a.html --selector table").refuses(1, "--selector matched no content");
    dir.run("sheaf convert b.html").refuses(1, "No such file");
}

#[test]
fn a_folder_is_mirrored_and_one_bad_page_does_not_end_it() {
    let dir = Scratch::new();
    for name in ["a.htm", "a.html", "deep/b.HTML"] {
        dir.write(&format!("site/{name}"), article(name, ""));
    }
    dir.write("site/empty.html", "");
    dir.write("site/style.css", "p {}");
    dir.write("site/guide", article("Guide", ""));
    let ran = dir.run("sheaf convert site --out out").exits(0);
    ran.says("empty.html").says("3 saved, 1 failed").says("left out 1 file");
    for (file, name) in [("a.md", "a.htm"), ("a.html.md", "a.html"), ("deep/b.md", "deep/b.HTML")] {
        assert!(dir.read(&format!("out/{file}")).starts_with(&format!("# {name}\n")));
    }
    dir.run("sheaf convert site --out out").refuses(1, "not empty");
}
