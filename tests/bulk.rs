//! The output folder, and what `bulk` says about it.

use crate::support::*;

#[test]
fn every_url_ends_in_exactly_one_ledger() {
    let site = Server::site(8, |request| match request.path.as_str() {
        "/p/1" => Reply::status(404),
        "/p/2" => Reply::new("application/pdf", "%PDF-1.7"),
        "/p/3" => Reply::html("<html><body> </body></html>"),
        "/p/4" => Reply::redirect("/p/0"),
        "/p/5" => Reply::html("<div id=root></div><script src=app.js></script>"),
        "/p/6" => Reply::page("=1+1, \"quoted\""),
        path => Reply::page(path),
    });
    let dir = Scratch::new();
    let ran = dir.run(&format!("sheaf bulk {} --out out --no-shuffle", site.base)).exits(0);
    assert_eq!(ran.says("3 saved, 4 failed, 1 duplicate").says("1  http 404").stdout, "");

    assert_eq!(dir.read("out/urls.txt").lines().nth(7), Some(&*site.url("/p/7")));
    assert!(dir.read("out/00008.md").starts_with("# /p/7\n\nThis is the page"));
    let header = "index,url,file,status,html_bytes,markdown_bytes,fetch_ms,title\n";
    assert!(dir.read("out/manifest.csv").starts_with(header));
    assert_eq!(dir.by_path("out/manifest.csv", "title")["/p/6"], "'=1+1, \"quoted\"");
    let errors = dir.errors();
    assert_eq!((errors.len(), dir.markdown_files("out")), (5, 3));
    assert_eq!(errors["/p/1"], "http 404");
    assert_eq!(errors["/p/2"], "not html: application/pdf");
    assert_eq!(errors["/p/3"], "http 200 but no content extracted");
    assert_eq!(errors["/p/4"], format!("duplicate of {}", site.url("/p/0")));
    assert!(errors["/p/5"].contains("script shell"));

    let status = dir.run("sheaf status out --json").exits(0).stdout;
    assert_eq!(status, dir.read("out/summary.json"));
    assert!(dir.run("sheaf status out").stdout.contains("1  not html: application/pdf"));
}

#[test]
fn strict_counts_failures_and_not_duplicates() {
    let site = Server::site(3, |request| match request.path.as_str() {
        "/p/1" => Reply::redirect("/p/0"),
        "/p/2" => Reply::status(410),
        path => Reply::page(path),
    });
    let dir = Scratch::new();
    dir.run(&format!("sheaf bulk {} --out a --strict --no-shuffle --limit 2", site.base)).exits(0);
    dir.run(&format!("sheaf bulk {} --out b --strict", site.base)).exits(1);
    dir.run(&format!("sheaf bulk {} --out c --include /p/2", site.base))
        .exits(1)
        .says("no page was saved");
}

#[test]
fn include_filters_before_the_shuffle_and_the_limit() {
    let site = Server::site(200, |request| Reply::page(&request.path));
    let dir = Scratch::new();
    let urls = |out: &str, flags: &str| {
        dir.run(&format!("sheaf bulk {} --include /p/1 --out {out} {flags}", site.base)).exits(0);
        dir.read(&format!("{out}/urls.txt"))
    };
    let five = urls("a", "--limit 5");
    assert_eq!(five.lines().filter(|url| url.contains("/p/1")).count(), 5);
    assert!(urls("b", "--limit 9").starts_with(&five));
    assert_ne!(urls("c", "--limit 5 --seed 1"), five);
}

#[test]
fn a_folder_with_other_files_is_left_alone() {
    let dir = Scratch::new();
    dir.write("out/00001.md", "mine");
    dir.write("urls", "http://127.0.0.1:1/");
    dir.run("sheaf bulk urls --out out").refuses(1, "not empty");
    dir.run("sheaf bulk urls --out out --resume").refuses(1, "not empty");
    assert_eq!(dir.read("out/00001.md"), "mine");
    assert!(!dir.path("out/.sheaf").exists());
}

#[test]
fn bad_input_gets_one_line_and_leaves_nothing_behind() {
    let dir = Scratch::new();
    dir.write("page.html", article("A page", ""));
    dir.run("sheaf bulk missing.xml --out out").refuses(1, "missing.xml: No such file");
    dir.run("sheaf bulk page.html --out out").refuses(1, "not a sitemap");
    dir.run("sheaf bulk page.html --out page.html/out").refuses(1, "Not a directory");
    dir.run("sheaf bulk page.html --out out --concurrency 0").refuses(2, "--concurrency");
    dir.run("sheaf bulk page.html --out out --limt 1").refuses(2, "--limit");
    dir.run("sheaf bulk page.html --out out --selector 'p['").refuses(2, "p[");
    dir.run("sheaf bulk --out out --resume").refuses(1, "no job to resume");
    dir.run("sheaf status .").refuses(1, "holds no job");
    assert!(!dir.path("out").exists());
}
