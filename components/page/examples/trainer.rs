//! Shows `training/` what the model sees and what it yields: `trainer tokens|rows|markdown|text`.
//!
//! Each line of input names a model's file, a page's file and the page's address, with tabs
//! between. Each answer is its length, in four little-endian bytes, and then its bytes.

use std::io::{self, BufWriter, Write};
use std::{env, fs};

use sitesheaf_page::{Format, Model, Options, Source, extract_with, training};

fn main() -> io::Result<()> {
    let wanted = env::args().nth(1).unwrap_or_default();
    let mut out = BufWriter::new(io::stdout().lock());
    for line in io::stdin().lines() {
        let line = line?;
        let [model, page, address] = line.split('\t').collect::<Vec<_>>()[..] else {
            return Err(io::Error::other(format!("expected three fields: {line}")));
        };
        let model = fs::read(model)?;
        let model = Model::read(&model).ok_or_else(|| io::Error::other("the model is cut off"))?;
        let source =
            Source { url: Some(address.into()), content_type: None, body: fs::read(page)? };
        let answer = match wanted.as_str() {
            "tokens" => serde_json::to_vec(&training::tokens(source, &model))?,
            "rows" => training::rows(source, &model),
            "markdown" => content(&model, source, Format::Markdown)?,
            "text" => content(&model, source, Format::Text)?,
            _ => return Err(io::Error::other("usage: trainer tokens|rows|markdown|text")),
        };
        out.write_all(&(answer.len() as u32).to_le_bytes())?;
        out.write_all(&answer)?;
    }
    out.flush()
}

fn content(model: &Model, source: Source, format: Format) -> io::Result<Vec<u8>> {
    let options = Options {
        format,
        full_page: false,
        selector: None,
        exclude: Vec::new(),
        metadata: false,
        links: false,
        blocks: false,
    };
    let page = extract_with(model, source, &options).map_err(io::Error::other)?;
    Ok(page.content.unwrap_or_default().into_bytes())
}
