//! Stopping in every way, and going on.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use crate::support::*;

fn slow_site(pages: usize) -> Server {
    Server::site(pages, |request| {
        std::thread::sleep(Duration::from_millis(10));
        Reply::page(&request.path)
    })
}

#[test]
fn any_number_of_kills_gives_the_unbroken_result() {
    let site = slow_site(400);
    let dir = Scratch::new();
    dir.run(&format!("sheaf bulk {} --out whole", site.base)).exits(0);
    let line = format!("sheaf bulk {} --out out --concurrency 4 --resume", site.base);
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..16 {
        let mut child = dir.spawn(&line);
        std::thread::sleep(Duration::from_millis(random.u64(..=round * 10)));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    dir.run(&line).exits(0);
    assert_eq!(dir.pages("out"), dir.pages("whole"));
    assert_eq!(dir.read("out/urls.txt"), dir.read("whole/urls.txt"));
    assert_eq!((dir.csv("out/manifest.csv").len(), dir.markdown_files("out")), (400, 400));
}

#[test]
fn resuming_fetches_only_what_is_missing() {
    static MENDED: AtomicBool = AtomicBool::new(false);
    let site = Server::site(6, |request| match request.path.as_str() {
        "/p/2" if !MENDED.load(SeqCst) => Reply::status(403),
        "/p/3" => Reply::redirect("/p/4"),
        path => Reply::page(path),
    });
    let dir = Scratch::new();
    let line = format!("sheaf bulk {} --out out --no-shuffle", site.base);
    dir.run(&line).exits(0);
    dir.run(&line).refuses(1, "--resume");
    dir.run(&format!("{line} --resume --limit 2")).refuses(2, "--limit");
    fs::remove_file(dir.path("out/00001.md")).unwrap();
    dir.write("out/00002.md", "");
    MENDED.store(true, SeqCst);
    site.forget();
    dir.run("sheaf bulk --out out --resume --strict").exits(0).says("5 saved");
    let mut fetched: Vec<_> = site.requests("/").into_iter().map(|it| it.path).collect();
    fetched.sort();
    assert_eq!(fetched, ["/p/0", "/p/1", "/p/2", "/robots.txt"]);
}

#[test]
fn ctrl_c_stops_cleanly_and_a_second_run_is_kept_out() {
    let site = slow_site(3000);
    let dir = Scratch::new();
    let child = dir
        .spawn(&format!("sheaf bulk {} --out out --concurrency 1 --header 'K: secret'", site.base));
    wait_until(|| dir.markdown_files("out") > 3);
    dir.run("sheaf bulk --out out --resume").refuses(1, "in use by another run");
    assert!(dir.run("sheaf status out").exits(0).stdout.contains("pending"));
    dir.run(&format!("kill -INT {}", child.id())).exits(0);
    Ran::of(child).exits(3).says("sheaf bulk --header 'k: <VALUE>' --out out --resume");
    assert_eq!(dir.csv("out/manifest.csv").len(), dir.markdown_files("out"));
    dir.run("sheaf bulk --header 'K: secret' --out out --resume --concurrency 64")
        .exits(0)
        .says("3000 saved");
}

#[test]
fn running_out_of_room_stops_resumably() {
    let long = article("Long", &"<p>More words, and a sentence to hold them.</p>".repeat(20_000));
    let site = Server::site(4, move |request| match request.path.as_str() {
        "/p/2" => Reply::html(long.clone()),
        path => Reply::page(path),
    });
    let dir = Scratch::new();
    let limited = r#"sh -c 'ulimit -f 600; exec "$@"' sh"#;
    dir.run(&format!("{limited} sheaf bulk {} --out out --no-shuffle", site.base))
        .exits(3)
        .says("--resume");
    assert!(!dir.path("out/00003.md").exists());
    dir.run("sheaf bulk --out out --resume --strict").exits(0).says("4 saved");
}

#[test]
fn a_later_state_format_is_refused_by_name() {
    let site = slow_site(1);
    let dir = Scratch::new();
    dir.run(&format!("sheaf bulk {} --out out", site.base)).exits(0);
    let state = rusqlite::Connection::open(dir.path("out/.sheaf/state.sqlite")).unwrap();
    state.execute_batch("PRAGMA user_version = 99").unwrap();
    dir.run("sheaf bulk --out out --resume").refuses(1, "format version 99");
    assert_eq!(dir.pages("out").len(), 1);
}
