//! The `page` component: one HTML page in; its content, metadata and links out.

mod bindings;

pub use bindings::exports::sitesheaf::parse::extract::{Absence, Format, Link, Metadata, Options, Page, Source};
use sitesheaf_html::Tag;

pub fn extract(source: Source, _: &Options) -> Result<Page, String> {
    let document = sitesheaf_html::parse(String::from_utf8_lossy(&source.body));
    let mut text = String::new();
    let mut walk = document.walk(document.body());
    while let Some(node) = walk.next_node() {
        match document.tag(node) {
            Tag::Script => walk.skip_subtree(),
            _ => text.push_str(document.text(node)),
        }
    }
    let content = if text.trim().is_empty() { Err(Absence::Empty) } else { Ok(text + "\n") };
    Ok(Page { title: String::new(), content, metadata: None, links: Vec::new() })
}
