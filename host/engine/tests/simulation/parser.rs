//! Reads the simulated web's pages. It takes half a page as gladly as a whole one, as HTML parsers do.

use std::sync::Arc;

use async_trait::async_trait;
use sitesheaf_engine::Failure;
use sitesheaf_engine::page::{Absence, Link, Options, Page, Source};
use sitesheaf_engine::seam::{Parser, UrlReader};
use url::Url;

use crate::world::World;

#[async_trait]
impl Parser for World {
    async fn page(&self, source: Source, _: &Arc<Options>) -> Result<Page, Failure> {
        self.linger(0..=2).await;
        let content = String::from_utf8_lossy(&source.body).into_owned();
        if let Some(to) = content.strip_prefix("refresh ") {
            return Ok(Page { absence: Some(Absence::Refresh(to.into())), ..Page::default() });
        }
        let urls = content.lines().filter(|line| line.starts_with("http"));
        let links = urls.map(|url| Link { url: url.into(), text: String::new() }).collect();
        Ok(Page { content, links, ..Page::default() })
    }

    fn url_reader(&self, _: Option<&Url>, _: u64) -> Result<Box<dyn UrlReader>, Failure> {
        Err(Failure::Parser("the simulated web has no sitemaps".into()))
    }
}
