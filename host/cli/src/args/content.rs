//! Flags for what is kept of a page.

use std::path::PathBuf;

use clap::Args;
use sitesheaf::engine::Fatal;
use sitesheaf::engine::page::Options;
use sitesheaf::read_text;

use super::set_list;

#[derive(Args)]
#[command(next_help_heading = "Content")]
pub struct ContentArgs {
    /// Keep the whole visible page, not only its main content
    #[arg(long)]
    full_page: bool,
    /// Keep exactly what this CSS selector matches
    #[arg(long, value_name = "CSS")]
    selector: Option<String>,
    /// Drop what this CSS selector matches; may be repeated
    #[arg(long, value_name = "CSS")]
    exclude: Vec<String>,
    /// Extract records by this JSON schema of selectors
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
}

impl ContentArgs {
    pub fn apply(self, options: &mut Options) -> Result<(), Fatal> {
        options.full_page |= self.full_page;
        options.selector = self.selector.or(options.selector.take());
        set_list(&mut options.exclude, self.exclude);
        options.schema =
            self.schema.as_deref().map(read_text).transpose()?.or(options.schema.take());
        Ok(())
    }
}
