//! A page as a shared job's record holds it: one line of JSON, and then the content as it is.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use sitesheaf_engine::page::{Block, Metadata, Page, Role};
use sitesheaf_engine::render::Product;
use sitesheaf_engine::shared::Record;
use sitesheaf_engine::{Fatal, Saved};
use url::Url;

use super::damaged;

const BLOCK_BYTES: usize = 22;
const ROLES: [Role; 3] = [Role::Plain, Role::LeadIn, Role::Kept];

/// What the job's sinks have of a page.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Sunk {
    /// They got it before its site had a template.
    pub is_uncut: bool,
    /// The record leaves these out.
    pub content: bool,
    pub records: bool,
    /// They have it under the URL that it was redirected to.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_moved: bool,
}

impl Sunk {
    pub fn url<'a>(&self, record: &'a Record, saved: &'a Saved) -> &'a str {
        if self.is_moved { saved.url.as_str() } else { &record.url }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Head {
    #[serde(skip_serializing_if = "Option::is_none")]
    final_url: Option<Url>,
    title: String,
    html_bytes: u64,
    fetch_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Box<Metadata>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    records: Option<String>,
    /// In base64, as are the blocks.
    #[serde(skip_serializing_if = "Option::is_none")]
    png: Option<String>,
    blocks: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    sunk: Option<Sunk>,
}

/// A page's records, or the value of a script.
pub fn data(page: &Page) -> Option<&String> {
    match page.products.last() {
        Some(Product::Value(json)) => Some(json),
        _ => page.records.as_ref(),
    }
}

pub fn pack(asked: &Url, saved: &Saved, sunk: Option<Sunk>) -> Result<String, Fatal> {
    let (page, gone) = (&saved.page, sunk.unwrap_or_default());
    let mut blocks = Vec::with_capacity(page.blocks.len() * BLOCK_BYTES);
    for Block { end, role, level, hashes } in
        page.blocks.iter().filter(|_| gone.is_uncut || !gone.content)
    {
        blocks.extend(end.to_le_bytes().into_iter().chain([*role as u8, *level]));
        blocks.extend(hashes.iter().flat_map(|hash| hash.to_le_bytes()));
    }
    let head = Head {
        final_url: Some(&saved.url).filter(|url| *url != asked).cloned(),
        title: page.title.clone(),
        html_bytes: saved.html_bytes,
        fetch_ms: saved.fetch_ms,
        metadata: page.metadata.clone(),
        records: data(page).filter(|_| !gone.records).cloned(),
        png: if let Some(Product::Png(png)) = page.products.last() {
            Some(STANDARD.encode(png))
        } else {
            None
        },
        blocks: STANDARD.encode(blocks),
        sunk,
    };
    let content = if gone.content { "" } else { &page.content };
    Ok([&serde_json::to_string(&head).map_err(damaged)?, "\n", content].concat())
}

pub fn unpack(record: &Record) -> Result<(Saved, Sunk), Fatal> {
    let (head, content) = record.body.split_once('\n').unwrap_or_default();
    let Head { final_url, title, html_bytes, fetch_ms, metadata, records, png, blocks, sunk } =
        serde_json::from_str(head).map_err(damaged)?;
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |sum, byte| sum << 8 | u64::from(*byte));
    let block = |it: &[u8; BLOCK_BYTES]| Block {
        end: number(&it[..4]) as u32,
        role: ROLES[usize::from(it[4]).min(2)],
        level: it[5],
        hashes: [number(&it[6..14]), number(&it[14..])],
    };
    let blocks =
        STANDARD.decode(blocks).map_err(damaged)?.as_chunks().0.iter().map(block).collect();
    let products =
        png.into_iter().map(|png| STANDARD.decode(png).map(|png| Product::Png(png.into())));
    let products = products.collect::<Result<_, _>>().map_err(damaged)?;
    let page = Page {
        title,
        content: content.into(),
        metadata,
        records,
        blocks,
        products,
        ..Page::default()
    };
    let url = final_url.map_or_else(|| record.url.parse(), Ok).map_err(damaged)?;
    Ok((Saved::new(url, page, html_bytes, fetch_ms), sunk.unwrap_or_default()))
}
