//! `validate` and `rank`, and the commands in a pipe.

use crate::support::*;

#[test]
fn validate_tries_head_then_get_and_feeds_bulk() {
    let site = Server::site(4, |request| match (&*request.method, &*request.path) {
        (_, "/p/1") => Reply::status(404),
        ("HEAD", "/p/2") => Reply::status(405),
        (_, "/p/3") => Reply::new("application/pdf", "%PDF"),
        (_, path) => Reply::page(path),
    });
    let dir = Scratch::new();
    let mapped = dir.run(&format!("sheaf map {}", site.base)).stdout;
    let live =
        dir.pipe(mapped, "sheaf validate - --allow-private").exits(0).says("/p/1: http 404").stdout;
    assert_eq!(live, ["/p/0\n", "/p/2\n", "/p/3\n"].map(|path| site.url(path)).concat());
    let methods =
        |path| site.requests(path).into_iter().map(|it| it.method).collect::<Vec<_>>().join(" ");
    assert_eq!([methods("/p/0"), methods("/p/2")], ["HEAD", "HEAD GET"]);
    dir.pipe(live, "sheaf bulk - --allow-private --out out").exits(0).says("2 saved");
    assert_eq!(
        dir.run(&format!("sheaf validate {}", site.url("/p/0"))).exits(0).stdout,
        site.url("/p/0\n")
    );
}

#[test]
fn rank_prefers_rare_words_and_short_items_in_any_script() {
    let dir = Scratch::new();
    let lines = "the cat sat on the mat and then slept\nthe dog\nthe CAT\n東京都の天気予報\n京都の東にある寺\nภาษาไทยง่าย\n";
    let best =
        |query: &str| dir.pipe(lines, &format!("sheaf rank '{query}' --top-k 2")).exits(0).stdout;
    assert_eq!(best("the cat"), "the CAT\nthe cat sat on the mat and then slept\n");
    assert!(best("東京").starts_with("東京都の天気予報\n"));
    assert_eq!(best("ไทย"), "ภาษาไทยง่าย\n");
    for (query, text) in [("straße", "STRASSE"), ("istanbul", "İstanbul"), ("كتاب", "كِتَاب\u{200f}")]
    {
        assert_eq!(dir.pipe(text, &format!("sheaf rank {query}")).stdout.trim_end(), text);
    }
    dir.write(
        "items.jsonl",
        "{\"text\": \"a dog\"}\r\n{\"data\": [{\"note\": \"plain text\"}]}\r\n",
    );
    assert_eq!(
        dir.run("sheaf rank text items.jsonl").stdout,
        "{\"data\": [{\"note\": \"plain text\"}]}\n"
    );
    dir.run("sheaf rank '?' items.jsonl").refuses(2, "no words");
}

#[test]
fn rank_reads_an_output_folder() {
    let site = Server::site(3, |request| {
        Reply::page(if request.path == "/p/1" { "Sourdough" } else { "Soup" })
    });
    let dir = Scratch::new();
    dir.run(&format!("sheaf bulk {} --out out", site.base)).exits(0);
    let best: serde_json::Value =
        dir.run("sheaf rank 'sourdough page' out --top-k 1").stdout.parse().unwrap();
    assert_eq!([&best["url"], &best["title"]], [&site.url("/p/1"), "Sourdough"]);
}
