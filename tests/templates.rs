//! What a site repeats on nearly every page.

use std::time::Duration;

use crate::support::*;

const NOTICE: &str =
    "We are moving to a new platform this spring, and some pages may look different.";
const WARNING: &str = "Warning: unplug the machine before you open it.";

fn shop(pages: usize) -> Server {
    Server::site(pages, move |request| {
        let path = &request.path;
        let number: u64 = path[3..].parse().unwrap();
        std::thread::sleep(Duration::from_millis(if number == 5 { 300 } else { number % 7 }));
        let story =
            format!("<p>Part {number} has a story of its own, told in a full sentence.</p>");
        let notice = if number == 3 {
            String::new()
        } else {
            format!("<div class=box><p>{NOTICE}</p></div>")
        };
        let content = format!(
            "{}{notice}<h2>Details</h2><p>Part {number} is made of steel, and it lasts.</p>\
             <p>Price: $19.99</p><p>In stock</p><p>{WARNING}</p>{story}\
             <h2>About the workshop</h2><p>Our workshop has made parts by hand for many years.</p>",
            story.repeat(number as usize % 3 + 1)
        );
        let links: String = (1..4)
            .map(|n| format!("<a href=/p/{}>More</a>", (number * 3 + n) % pages as u64))
            .collect();
        Reply::html(format!("{}<footer>{links}</footer>", article(path, &content)))
    })
}

#[test]
fn repeated_blocks_go_and_what_matters_stays() {
    let (site, dir) = (shop(60), Scratch::new());
    dir.run(&format!("sheaf bulk {} --out out --no-shuffle --front-matter", site.base)).exits(0);
    let sizes = dir.by_path("out/manifest.csv", "markdown_bytes");
    for (path, page) in dir.pages("out") {
        assert!(!page.contains(NOTICE) && !page.contains("workshop"), "{page}");
        for kept in
            ["---\nurl: ", &format!("# {path}\n"), "## Details", "19.99", "In stock", WARNING]
        {
            assert!(page.contains(kept), "no {kept} in {page}");
        }
        assert!(page.ends_with("sentence.\n"));
        assert_eq!(sizes[&path], page.len().to_string());
    }
    for (out, flag) in [("kept", "--keep-template"), ("few", "--limit 19")] {
        dir.run(&format!("sheaf bulk {} --out {out} --no-shuffle {flag}", site.base)).exits(0);
        assert!(dir.pages(out)["/p/0"].contains(NOTICE));
    }
}

#[test]
fn the_result_is_the_same_at_any_concurrency_and_across_a_kill() {
    let (site, dir) = (shop(60), Scratch::new());
    dir.run(&format!("sheaf bulk {} --out fast", site.base)).exits(0);
    for files in [5, 25, 40] {
        dir.kill_at(files, &format!("sheaf bulk {} --out out --concurrency 1 --resume", site.base));
    }
    dir.run("sheaf bulk --out out --resume").exits(0);
    assert_eq!(dir.pages("out"), dir.pages("fast"));
    dir.run(&format!("sheaf crawl {} --out bfs --max-pages 10", site.url("/p/0"))).exits(0);
    for strategy in ["bfs", "dfs"] {
        dir.run(&format!(
            "sheaf crawl {} --out {strategy} --strategy {strategy} --resume --max-pages 60",
            site.url("/p/0")
        ))
        .exits(0);
        assert_eq!(dir.pages(strategy), dir.pages("fast"));
    }
}
