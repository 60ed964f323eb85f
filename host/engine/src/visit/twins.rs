//! URLs that most servers answer with one page: a folder's and its index file's, and a list's and its
//! first page's.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use url::{Position, Url};

use super::{ParseRoom, Saved, Stop, Visit};
use crate::Fatal;
use crate::page::{Link, Options};
use crate::publish::links::steady;
use crate::seam::Parser;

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
    fn of(&self, url: &Url, links: &[Link]) -> Vec<Url> {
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

/// The same URL without `page=1`, if it has that.
fn unpaged(url: &Url) -> Option<Url> {
    let (first, others): (Vec<_>, Vec<_>) = url.query()?.split('&').partition(|it| *it == "page=1");
    let mut twin = url.clone();
    twin.set_query(Some(&*others.join("&")).filter(|it| !it.is_empty()));
    (!first.is_empty()).then_some(twin)
}

impl Visit<'_> {
    /// A twin that the crawl took up before this page, and that is the same page. It is fetched again
    /// to tell, since its result may be anywhere or still to come.
    pub(super) async fn original(
        &self,
        saved: &mut Saved,
        twins: &Twins,
        parser: &dyn Parser,
        options: &Arc<Options>,
        room: &ParseRoom,
    ) -> Result<Option<Url>, Fatal> {
        let Some((frontier, task)) = self.job else { return Ok(None) };
        for twin in twins.of(&saved.url, &self.links).into_iter().chain(unpaged(&saved.url)) {
            if frontier.index_of(&twin).await?.is_none_or(|index| index >= task.index) {
                continue;
            }
            // A page that an earlier run saved is kept up to date.
            if frontier.earlier_title(&saved.url).await?.is_some() {
                break;
            }
            // The twin may need this place.
            saved._place = None;
            let mut visit = Visit::new(self.client, self.job, twin.clone());
            if let Ok(other) = Stop::part(visit.load(parser, options, room).await)?
                && other.url == twin
                && are_same([(saved, &self.links), (&other, &visit.links)])
            {
                return Ok(Some(twin));
            }
        }
        Ok(None)
    }
}

/// Whether two twins say and link to the same, but for how each spells its own address.
fn are_same(pages: [(&Saved, &[Link]); 2]) -> bool {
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
