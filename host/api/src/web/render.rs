//! Scraped text as HTML that can run nothing, load nothing and name no element of the page.

use pulldown_cmark::{Alignment, Event, LinkType, Options, Parser, Tag, TagEnd, html};
use url::Url;

use crate::types::{RenderRequest, Rendered};
use crate::{Api, ApiError};

/// Rendering shares its thread with other requests.
const MAX_MARKDOWN_BYTES: usize = 4 << 20;

impl Api {
    pub fn render(&self, request: &RenderRequest) -> Result<Rendered, ApiError> {
        if request.markdown.len() > MAX_MARKDOWN_BYTES {
            let most = MAX_MARKDOWN_BYTES >> 20;
            return Err(ApiError::too_large(format!("`markdown` is too large: over {most} MiB")));
        }
        let options = Options::ENABLE_TABLES
            | Options::ENABLE_STRIKETHROUGH
            | Options::ENABLE_TASKLISTS
            | Options::ENABLE_FOOTNOTES;
        let mut html = String::new();
        html::push_html(&mut html, Parser::new_ext(&request.markdown, options).map(defuse));
        Ok(Rendered { html })
    }
}

fn defuse(event: Event<'_>) -> Event<'_> {
    let own = |html: String| Event::InlineHtml(html.into());
    match event {
        // A table's cell has no other way to break a line.
        Event::InlineHtml(tag) if &*tag == "<br>" => Event::HardBreak,
        Event::InlineHtml(tag) if matches!(&*tag, "<sub>" | "</sub>" | "<sup>" | "</sup>") => {
            Event::InlineHtml(tag)
        }
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => own("<pre>".into()),
        Event::End(TagEnd::HtmlBlock) => own("</pre>".into()),
        Event::Start(Tag::Link { link_type: LinkType::Email, dest_url, .. }) => {
            own(anchor(&format!("mailto:{dest_url}")))
        }
        Event::Start(Tag::Link { dest_url, .. }) => own(anchor(&dest_url)),
        Event::Start(Tag::Image { .. }) => own("<span class=\"image\">".into()),
        Event::End(TagEnd::Image) => own("</span>".into()),
        // Alignment would be a `style` attribute, and a footnote's name an `id`.
        Event::Start(Tag::Table(columns)) => {
            Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
        }
        Event::FootnoteReference(name) => own(format!("<sup>{}</sup>", escape(&name))),
        Event::Start(Tag::FootnoteDefinition(name)) => {
            own(format!("<div class=\"footnote\"><sup>{}</sup>", escape(&name)))
        }
        other => other,
    }
}

/// An opening tag, which leads nowhere unless the address is a web or mail one.
fn anchor(address: &str) -> String {
    match Url::parse(address) {
        Ok(url) if matches!(url.scheme(), "http" | "https" | "mailto") => format!(
            "<a href=\"{}\" target=\"_blank\" rel=\"noopener noreferrer nofollow\">",
            escape(url.as_str())
        ),
        _ => "<a>".into(),
    }
}

/// A link that shows its own address.
pub fn link(address: &str) -> String {
    format!("{}{}</a>", anchor(address), escape(address))
}

/// For text, and for attributes in double quotes.
pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
