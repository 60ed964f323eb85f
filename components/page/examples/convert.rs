//! Converts saved pages natively, for scoring and reading: `convert FORM OUT FILE...`.
//!
//! `FORM` is `markdown`, `text`, `full` (the whole page as Markdown) or `metadata`.

use std::path::Path;
use std::{env, fs, io};

use sitesheaf_page::{Format, Options, Source, extract};

fn main() -> io::Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [form, out, files @ ..] = &arguments[..] else {
        return Err(io::Error::other("usage: convert markdown|text|full|metadata OUT FILE..."));
    };
    let options = Options {
        format: if form == "text" { Format::Text } else { Format::Markdown },
        full_page: form == "full",
        selector: None,
        exclude: Vec::new(),
        metadata: form == "metadata",
        links: false,
        blocks: false,
    };
    fs::create_dir_all(out)?;
    for file in files.iter().map(Path::new) {
        let url = Some("https://site.test/page".into());
        let source = Source { url, content_type: None, body: fs::read(file)? };
        let page = extract(source, &options).map_err(io::Error::other)?;
        let content = page.content.inspect_err(|why| eprintln!("{}: {why:?}", file.display()));
        let target = Path::new(out).join(file.file_name().unwrap_or_default());
        if let Some(facts) = page.metadata {
            let json = serde_json::json!({
                "title": page.title, "author": facts.author, "published": facts.published,
            });
            fs::write(target.with_extension("json"), json.to_string())?;
        } else {
            fs::write(target.with_extension("md"), content.unwrap_or_default())?;
        }
    }
    Ok(())
}
