//! A folder's URL and its index file's, which most servers answer with one page.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use url::{Position, Url};

use crate::Saved;
use crate::page::Link;
use crate::publish::links::steady;

const INDEX_NAMES: [&str; 3] = ["index.html", "index.htm", "index.php"];

/// Which index names a crawl has met. Most sites use none, and their folders need no look-up.
#[derive(Default)]
pub(crate) struct Twins([AtomicBool; INDEX_NAMES.len()]);

impl Twins {
    pub fn note(&self, url: &str) {
        let name = url.split('?').next().and_then(|path| path.rsplit('/').next());
        if let Some(nth) = INDEX_NAMES.iter().position(|it| Some(*it) == name) {
            self.0[nth].store(true, Relaxed);
        }
    }

    /// The other URLs that the page at `url`, which has these links, may have.
    pub fn of(&self, url: &Url, links: &[Link]) -> Vec<Url> {
        let (folder, name) = url.path().rsplit_once('/').unwrap_or_default();
        if !name.is_empty() && !INDEX_NAMES.contains(&name) {
            return Vec::new();
        }
        links.iter().for_each(|link| self.note(&link.url));
        let met = INDEX_NAMES.into_iter().zip(&self.0).filter(|(_, is_met)| is_met.load(Relaxed));
        let twin = |other| {
            let mut twin = url.clone();
            twin.set_path(&format!("{folder}/{other}"));
            twin
        };
        met.map(|(other, _)| other).chain([""]).filter(|other| *other != name).map(twin).collect()
    }
}

/// Whether two twins say and link to the same, but for how each spells its own address.
pub(crate) fn are_same(pages: [(&Saved, &[Link]); 2]) -> bool {
    let mut spellings = pages.map(|(saved, _)| &saved.url[..Position::AfterPath]);
    spellings.sort_by_key(|it| it.len());
    let plain = |text: &str| steady(&text.replace(spellings[1], spellings[0])).collect::<String>();
    let [one, other] = pages.map(|(Saved { page, html_bytes, .. }, links)| {
        let links: BTreeSet<_> = links.iter().map(|link| plain(&link.url)).collect();
        // With no content extracted, the size is the best sign of whether two pages are one.
        let size = page.content.is_empty().then_some(html_bytes);
        (&page.title, plain(&page.content), page.records.as_deref().map(plain), links, size)
    });
    one == other
}
