//! Finds the content of a script shell in the data that its scripts would render.
//!
//! Content in `<noscript>` needs no finding: it is parsed and measured like any other.

use std::collections::BTreeSet;

use serde_json::Value;
use sitesheaf_html::{Document, NodeSet, parse};

use crate::content::Outline;
use crate::landmarks::Landmarks;

/// Page data holds JSON inside JSON strings, but not deeper than this.
const MOST_LAYERS: u8 = 2;

/// The posts or article in the page's JSON, as a document of their own.
pub fn find(page: &Landmarks, title: &str, shown: &Outline) -> Option<Document> {
    if !shown.is_bare() {
        return None;
    }
    let document = page.document;
    let scripts = page.scripts().filter_map(|(kind, code)| match kind.contains("json") {
        true => Some(code),
        false => assigned(&code).map(Into::into),
    });
    let attributes = document.descendants(document.root()).flat_map(|node| document.attrs(node));
    let attributes = attributes.filter(|(name, _)| name.starts_with("data-")).map(|(_, json)| json);
    let mut bodies = Vec::new();
    scripts.chain(attributes).for_each(|json| gather(&json, &mut bodies));

    if bodies.is_empty() {
        return None;
    }

    let mut seen = BTreeSet::new();
    let bodies = bodies.iter().filter(|body| seen.insert(*body));
    let html: String = bodies.map(|body| format!("<article>{body}</article>")).collect();
    let heading = if html.contains("<h1") { String::new() } else { escape(title) };
    let found = parse(format!("<h1>{heading}</h1>{html}"));
    let size = Outline::measure(&found, &NodeSet::default()).text();
    // Small pages carry bits of HTML for banners and dialogs, which must not replace their text.
    (size as usize > 2 * shown.text() as usize + title.len() + 20).then_some(found)
}

/// The JSON that a script starts by assigning, as in `window.state = {…}` or `= JSON.parse("…")`.
fn assigned(code: &str) -> Option<String> {
    let value = code.split_once('=')?.1.trim_start();
    let value = value.strip_prefix("JSON.parse(").unwrap_or(value);
    match serde_json::Deserializer::from_str(value).into_iter().next()?.ok()? {
        Value::String(json) => Some(json),
        data => Some(data.to_string()),
    }
}

/// Adds each string that is a body of HTML, or a schema.org text, in the data's order.
fn gather(json: &str, bodies: &mut Vec<String>) {
    let read = |json: &str| {
        json.trim_start()
            .starts_with(['{', '['])
            .then(|| serde_json::from_str::<Value>(json).ok())?
    };
    let mut unread = Vec::from_iter(read(json).map(|value| (String::new(), value, 1)));
    while let Some((key, value, layer)) = unread.pop() {
        match value {
            Value::Array(items) => {
                unread.extend(items.into_iter().rev().map(|item| (String::new(), item, layer)));
            }
            Value::Object(fields) => {
                let is_schema = fields.contains_key("@type");
                let key = |key: String| if is_schema { key } else { String::new() };
                unread.extend(
                    fields.into_iter().rev().map(|(name, field)| (key(name), field, layer)),
                );
            }
            Value::String(text) => match read(&text) {
                Some(inner) if layer < MOST_LAYERS => unread.push((key, inner, layer + 1)),
                None if text.contains("</p>") => bodies.push(text),
                None if key == "articleBody" || key == "text" => {
                    bodies.push(
                        text.lines().map(|line| format!("<p>{}</p>", escape(line))).collect(),
                    );
                }
                _ => {}
            },
            _ => {}
        }
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
