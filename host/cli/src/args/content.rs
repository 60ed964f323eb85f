//! Flags for what is kept of a page.

use clap::Args;
use sitesheaf::engine::page::Options;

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
}

impl ContentArgs {
    pub fn apply(self, options: &mut Options) {
        options.full_page |= self.full_page;
        options.selector = self.selector.or(options.selector.take());
        set_list(&mut options.exclude, self.exclude);
    }
}
