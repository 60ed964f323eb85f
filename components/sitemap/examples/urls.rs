//! Prints what the reader finds in a file: `cargo run --example urls -- FILE [BASE]`.

use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Read, Write, stdout};

use sitesheaf_sitemap::Reader;

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let mut file = File::open(args.next().ok_or("usage: urls FILE [BASE]")?)?;
    let mut reader = Reader::new(args.next().as_deref(), 1 << 30);
    let mut out = BufWriter::new(stdout().lock());
    let mut chunk = vec![0; 64 * 1024];
    loop {
        let length = file.read(&mut chunk)?;
        let found = if length == 0 { reader.finish() } else { reader.feed(&chunk[..length]) };
        for url in found.pages.iter().chain(&found.sitemaps) {
            writeln!(out, "{url}")?;
        }
        for skipped in found.skipped {
            eprintln!("line {}: {}", skipped.line, skipped.reason);
        }
        match found.fault {
            Some(fault) => return Err(fault.into()),
            None if length == 0 => return Ok(out.flush()?),
            None => {}
        }
    }
}
