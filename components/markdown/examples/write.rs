//! Writes each `<main>` or body as Markdown: `cargo run --example write -- [--time] FILE...`.
//!
//! With `--time` it prints each page's best time in microseconds and its output's size instead.

use std::error::Error;
use std::time::Instant;

use sitesheaf_html::{NodeSet, Tag, parse};
use sitesheaf_markdown::{Options, Style, write};

fn main() -> Result<(), Box<dyn Error>> {
    let mut files = std::env::args().skip(1).peekable();
    let timed = files.next_if_eq("--time").is_some();
    let base = "https://example.test/docs/page.html".parse()?;
    let options =
        Options { style: Style::Markdown, base: Some(&base), dropped: &NodeSet::default() };
    for file in files {
        let page = parse(String::from_utf8_lossy(&std::fs::read(&file)?));
        let main = page.descendants(page.body()).find(|&node| page.tag(node) == Tag::Main);
        let roots = [main.unwrap_or(page.body())];
        let markdown = write(&page, &roots, &options);
        if timed {
            let runs = (0..9).map(|_| {
                let start = Instant::now();
                std::hint::black_box(write(&page, &roots, &options));
                start.elapsed().as_micros()
            });
            println!("{} {} {file}", runs.min().unwrap_or(0), markdown.len());
        } else {
            print!("{markdown}");
        }
    }
    Ok(())
}
