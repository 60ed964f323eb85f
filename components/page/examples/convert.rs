//! Converts saved pages natively, for scoring and profiling: `convert markdown|text OUT FILE...`.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs, io};

use sitesheaf_page::{Format, Options, Source, extract};

fn main() -> io::Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [format, out, files @ ..] = &arguments[..] else {
        return Err(io::Error::other("usage: convert markdown|text OUT FILE..."));
    };
    let options = Options {
        format: if format == "text" { Format::Text } else { Format::Markdown },
        full_page: false,
        selector: None,
        exclude: Vec::new(),
        metadata: false,
        links: false,
        blocks: false,
    };
    fs::create_dir_all(out)?;
    let mut spent = Duration::ZERO;
    for file in files.iter().map(Path::new) {
        let url = Some("https://site.test/page".into());
        let source = Source { url, content_type: None, body: fs::read(file)? };
        let start = Instant::now();
        let page = extract(source, &options).map_err(io::Error::other)?;
        spent += start.elapsed();
        let content = page.content.inspect_err(|why| eprintln!("{}: {why:?}", file.display()));
        let target = Path::new(out).join(file.file_name().unwrap_or_default());
        fs::write(target.with_extension("md"), content.unwrap_or_default())?;
    }
    eprintln!("{:?} a page", spent / files.len().max(1) as u32);
    Ok(())
}
