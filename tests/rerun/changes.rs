//! What a rerun reports and writes.

use super::*;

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
fn a_rerun_that_could_not_begin_is_not_to_be_resumed() {
    let site = Site::new("a b");
    site.rerun("bulk");
    let limited = r#"sh -c 'ulimit -f 80; exec "$@"' sh"#;
    let ran = site.dir.run(&format!("{limited} sheaf bulk --out out --track-changes"));
    ran.exits(3).says("then run: the same command");
    site.dir.run("sheaf bulk --out out --resume").exits(0).says("only completes the last run");
}
