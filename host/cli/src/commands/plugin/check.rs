//! `sheaf plugin check`

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use sitesheaf::engine::page::{Options, Source};
use sitesheaf::engine::publish::front_matter;
use sitesheaf::engine::seam::Parser;
use sitesheaf::{Failure, PluginFile, Plugins, Sandbox, file_error};
use url::Url;

use super::new::SAMPLE;
use crate::Exit;
use crate::args::plugin::option;
use crate::progress::Progress;
use crate::terminal::inert;

#[derive(clap::Args)]
pub struct Args {
    /// The built plugin
    #[arg(value_name = "FILE.wasm")]
    file: PathBuf,
    /// The page to try [default: sample.html if there is one here, else a built-in page]
    #[arg(long, value_name = "FILE.html")]
    page: Option<PathBuf>,
    /// The address that the plugin is told the page has
    #[arg(long, value_name = "URL", default_value = "https://example.com/sample.html")]
    base_url: Url,
    /// An option for the plugin; may be repeated
    #[arg(long, value_name = "K=V", value_parser = option)]
    plugin_option: Vec<(String, String)>,
}

pub async fn run(args: Args) -> anyhow::Result<Exit> {
    let mut plugins =
        Plugins { files: vec![PluginFile::new(&args.file)], options: args.plugin_option };
    let chain = plugins.load(Progress::shared()).await?;
    let plugin = &chain.plugins()[0];
    print(&format!("name: {}\ninterface: {}", plugin.name, plugin.interface))?;
    if !plugin.fields.is_empty() {
        print(&format!("fields: {}", plugin.fields.join(", ")))?;
    }
    print(&format!("imports:\n  {}", plugin.imports.join("\n  ")))?;

    let path = args.page.or(Some(PathBuf::from("sample.html")).filter(|it| it.is_file()));
    let body = match &path {
        Some(path) => std::fs::read(path).map_err(|error| file_error(path, error))?,
        None => SAMPLE.into(),
    };
    let source =
        Source { url: Some(args.base_url.clone()), body: body.into(), ..Source::default() };
    let options = Arc::new(Options { metadata: true, links: true, ..Options::default() });
    let tried = Sandbox::new(chain.clone())?.page(source, &options).await;
    if !plugin.printed().is_empty() {
        print(&format!("\nIt printed:\n{}", plugin.printed()))?;
    }
    let mut page = tried?;
    if let Some(absence) = page.take_absence() {
        anyhow::bail!(Failure::from(absence).of_file());
    }
    let shown = path.map_or("the built-in page".into(), |path| path.display().to_string());
    match plugin.answered() {
        0 => print(&format!(
            "\nIt passed on {shown}, or does not want {} (see --base-url). The built-in result:\n",
            args.base_url
        ))?,
        _ => print(&format!("\nOn {shown}:\n"))?,
    }
    print(&(front_matter::write(Some(&args.base_url), &page) + &page.content))?;
    if let Some(records) = &page.records {
        print(&format!("\nrecords: {records}"))?;
    }
    for link in &page.links {
        print(&format!("link: {}", link.url))?;
    }
    Ok(Exit::Finished)
}

/// All of this comes from a stranger's plugin.
fn print(text: &str) -> io::Result<()> {
    text.lines()
        .try_for_each(|line| writeln!(io::stdout(), "{}", inert(line.replace('\t', "    "))))
}
