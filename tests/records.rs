//! `batch`, schemas and sinks.

use serde_json::{Value, json};

use crate::support::*;

fn shop(pages: usize) -> Server {
    Server::site(pages, |request| {
        std::thread::sleep(std::time::Duration::from_millis(if request.path == "/p/0" {
            100
        } else {
            8
        }));
        let items = "<div class=item><h2>=Kettle, <b>red</b></h2><a href=/k>Buy</a></div><div class=item><h2>Pot</h2></div>";
        match request.path.as_str() {
            "/gone" => Reply::status(404),
            "/old" => Reply::moved("/p/0"),
            path => Reply::html(article(path, items)),
        }
    })
}

fn schema() -> Value {
    json!({"base_selector": ".item", "fields": [
        {"name": "title", "selector": "h2"},
        {"name": "url", "selector": "a", "type": "attr", "attr": "href"},
    ]})
}

fn records() -> Value {
    json!([{"title": "=Kettle, red", "url": "/k"}, {"title": "Pot", "url": null}])
}

#[test]
fn a_batch_gives_one_line_for_each_url_in_order() {
    let (site, dir) = (shop(0), Scratch::new());
    let urls =
        [site.url("/p/0"), site.url("/gone"), "no URL".into(), site.url("/old"), site.url("/p/0")];
    let mut job = schema();
    (job["op"], job["urls"], job["output"]) = ("extract".into(), json!(urls), "lines.jsonl".into());
    dir.write("job.json", job.to_string());
    assert_eq!(dir.run("sheaf batch job.json").exits(0).stdout, "");
    let found = |at: usize| json!({"url": urls[at], "data": records()});
    let failed = |at: usize, error| json!({"url": urls[at], "error": error});
    let expected = [
        found(0),
        failed(1, "http 404"),
        failed(2, "not an http or https URL"),
        found(3),
        found(4),
    ];
    assert_eq!(dir.json_lines("lines.jsonl"), expected);

    dir.write("job.json", json!({"op": "fetch", "urls": [urls[0]], "concurrency": 2}).to_string());
    let line: Value = dir.run("sheaf batch job.json").exits(0).stdout.parse().unwrap();
    assert!(line["data"].as_str().unwrap().starts_with("Home\n\n/p/0\n\nThis is the page"));
    dir.run("sheaf batch job.json --sink text.csv").exits(0);
    assert!(dir.read("text.csv").contains("This is the page"));
}

#[test]
fn a_bad_job_is_reported_with_its_place_before_anything_is_fetched() {
    let (site, dir) = (shop(0), Scratch::new());
    for (mut job, place) in [
        (
            json!({"op": "extract", "base_selector": "p", "fields": [{"name": "a", "selector": "a["}]}),
            "fields[0].selector",
        ),
        (
            json!({"op": "extract", "fields": [{"name": "a", "type": "regex", "pattern": "("}]}),
            "fields[0].pattern",
        ),
        (json!({"op": "fetch", "concurency": 1}), "unknown key `concurency`"),
        (json!({"op": "fetch", "concurrency": "many"}), "`concurrency`"),
        (json!({"op": "eval"}), "`js` is missing"),
    ] {
        job["urls"] = json!([site.url("/p/0")]);
        dir.write("job.json", job.to_string());
        dir.run("sheaf batch job.json").refuses(2, place);
    }
    dir.run(&format!("sheaf bulk {} --out out --sink x.xlsx", site.base)).refuses(2, "must end in");
    assert!(site.requests("/").is_empty());
}

#[test]
fn bulk_crawl_and_convert_give_the_same_records() {
    let (site, dir) = (shop(1), Scratch::new());
    dir.write("schema.json", schema().to_string());
    let url = site.url("/p/0");
    let line = json!({"url": url, "data": records()});
    dir.run(&format!("sheaf bulk {} --out a --schema schema.json", site.base)).exits(0);
    dir.run(&format!("sheaf crawl {url} --out b --schema schema.json --max-depth 0")).exits(0);
    let converted: Value =
        dir.run(&format!("sheaf convert {url} --schema schema.json")).stdout.parse().unwrap();
    assert_eq!(
        [&dir.json_lines("a/records.jsonl")[0], &dir.json_lines("b/records.jsonl")[0], &converted],
        [&line; 3]
    );
}

#[test]
fn sinks_get_each_result_once_even_after_kills() {
    let (site, dir) = (shop(400), Scratch::new());
    dir.write("schema.json", schema().to_string());
    let flags = "--schema schema.json --sink r.jsonl --sink r.csv --sink sqlite:r.db --resume";
    for files in [10, 180, 350] {
        dir.kill_at(files, &format!("sheaf bulk {} --out out {flags} --concurrency 1", site.base));
    }
    // What a kill in the middle of a write leaves, and what another job adds.
    dir.write("r.jsonl", dir.read("r.jsonl") + "{\"url\":\"ht");
    dir.write("r.csv", dir.read("r.csv") + "other,new,job,\n");
    std::fs::remove_file(dir.path("out/00001.md")).unwrap();
    dir.run("sheaf bulk --out out --resume --concurrency 32").exits(0);
    dir.run("sheaf bulk --out out --resume").exits(0);

    let lines = dir.json_lines("r.jsonl");
    let urls: std::collections::BTreeSet<_> =
        lines.iter().map(|line| line["url"].to_string()).collect();
    assert_eq!((lines.len(), urls.len(), &lines[0]["data"]), (400, 400, &records()));
    let mut rows = dir.csv("r.csv");
    rows.remove(rows.iter().position(|row| row["page_url"] == "other").unwrap());
    assert_eq!((rows.len(), &*rows[0]["title"], &*rows[0]["url"]), (800, "'=Kettle, red", "/k"));
    let db = rusqlite::Connection::open(dir.path("r.db")).unwrap();
    let counts = "SELECT count(*), count(DISTINCT page_url), count(url) FROM records";
    assert_eq!(db.query_row(counts, [], |row| row.try_into()), Ok((800, 400, 400)));
}

#[test]
fn a_schema_can_gain_a_field_and_a_refused_one_changes_nothing() {
    let (site, dir) = (shop(1), Scratch::new());
    let field = |name| json!({"name": name, "selector": "title, h1, h2"});
    dir.write("one.json", json!({"fields": [field("a")]}).to_string());
    dir.write("two.json", json!({"fields": [field("a"), field("b")]}).to_string());
    for sink in ["r.csv", "r.db"] {
        let usual = format!("sheaf bulk --out {sink}-out --track-changes");
        dir.run(&format!("{usual} {} --schema one.json --sink {sink}", site.base)).exits(0);
        let edited = dir.run(&format!("{usual} --schema two.json"));
        match sink {
            "r.csv" => edited.refuses(1, "name another sink"),
            _ => drop(edited.exits(0)),
        }
        dir.run(&usual).exits(0);
    }
    let db = rusqlite::Connection::open(dir.path("r.db")).unwrap();
    assert_eq!(db.query_row("SELECT count(b) FROM records", [], |row| row.get(0)), Ok(1));
}
