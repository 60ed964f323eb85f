//! Prints the time that a page takes in each stage, with a job's options: `stages FILE...`.
//!
//! Each page's best of several runs counts, so that other work on the machine does not. It builds
//! for `wasm32-wasip2` as well, where it measures the code that ships.

use std::time::{Duration, Instant};
use std::{env, fs, io};

use sitesheaf_page::{Format, Options, Source, Stage, extract_in_stages};

const RUNS: usize = 5;
const STAGES: [Stage; 4] = [Stage::Parse, Stage::Choose, Stage::Write, Stage::Blocks];

fn main() -> io::Result<()> {
    let options = Options {
        format: Format::Markdown,
        full_page: false,
        selector: None,
        exclude: Vec::new(),
        metadata: false,
        links: false,
        blocks: true,
    };
    let (mut totals, mut pages, mut bytes) = ([Duration::ZERO; STAGES.len()], 0, 0);
    for file in env::args().skip(1) {
        let mut best = [Duration::MAX; STAGES.len()];
        let body = fs::read(file)?;
        bytes += body.len();
        for _ in 0..RUNS {
            let content_type = Some("text/html; charset=utf-8".into());
            let source = Source {
                url: Some("https://site.test/page".into()),
                content_type,
                body: body.clone(),
            };
            let (mut spent, mut start) = ([Duration::ZERO; STAGES.len()], Instant::now());
            let mut ended = |stage| {
                spent[stage as usize] += std::mem::replace(&mut start, Instant::now()).elapsed()
            };
            extract_in_stages(source, &options, &mut ended).map_err(io::Error::other)?;
            best = std::array::from_fn(|stage| best[stage].min(spent[stage]));
        }
        totals = std::array::from_fn(|stage| totals[stage] + best[stage]);
        pages += 1;
    }
    let mean = |total: Duration| total.as_secs_f64() * 1e6 / f64::from(pages);
    print!("{pages} pages of {} bytes; µs a page:", bytes / pages.max(1) as usize);
    for (stage, total) in STAGES.iter().zip(totals) {
        print!(" {stage:?} {:.1},", mean(total));
    }
    println!(" in all {:.1}", mean(totals.iter().sum()));
    Ok(())
}
