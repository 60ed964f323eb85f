//! Chromium as a renderer, over the DevTools protocol.
//!
//! Pages take turns among the browsers. Each `station` keeps one browser's `link` and its open `tab`s,
//! and `visit` takes one page through a tab, while `requests` answers what the page asks for.

mod assets;
mod events;
mod launch;
mod link;
mod requests;
mod screenshot;
mod script;
mod station;
mod tab;
mod visit;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use futures::future::join_all;
use sitesheaf_engine::render::Rendered;
use sitesheaf_engine::seam::{Event, Renderer, Watcher};
use sitesheaf_engine::{Client, Failure, Fatal, Relayed};
use url::Url;

use self::assets::Assets;
use self::station::{Place, Station};

/// How often a page is tried, when its tab or its browser dies.
const TRIES: usize = 3;

/// Which Chromium to use. It is not stored with a job, since an address may hold a token.
#[derive(Clone, Debug, Default)]
pub struct BrowserChoice {
    /// Without one, `SHEAF_CHROMIUM` or the path has it.
    pub program: Option<PathBuf>,
    /// Browsers that are already running, by `http`, `https`, `ws` or `wss` URL. None is started then.
    pub cdp_urls: Vec<Url>,
}

/// One or more browsers. Dropping it closes its tabs, and ends a browser that it started.
pub struct Browser {
    stations: Vec<Arc<Station>>,
    turn: AtomicUsize,
    assets: Assets,
}

enum Fault {
    /// The tab or its browser is gone, which need not be the page's doing.
    Lost(String),
    Page(Failure),
}

impl Browser {
    /// Starts or reaches the browsers, and fails unless at least one answers.
    pub async fn start(
        choice: &BrowserChoice,
        most_tabs: usize,
        watcher: &dyn Watcher,
    ) -> Result<Self, Fatal> {
        let mut places: Vec<_> = choice.cdp_urls.iter().cloned().map(Place::Running).collect();
        if places.is_empty() {
            places.push(Place::Program(launch::find(choice.program.as_deref())?));
        }
        let share = most_tabs.div_ceil(places.len()).max(1);
        let stations: Vec<_> = places.into_iter().map(|place| Station::new(place, share)).collect();
        let links = join_all(stations.iter().map(|station| station.link())).await;
        let faults: Vec<_> = links.into_iter().filter_map(Result::err).collect();
        if faults.len() == stations.len() {
            return Err(Fatal::Other(format!(
                "no browser: {}; {}",
                faults.join("; "),
                launch::ADVICE
            )));
        }
        faults.into_iter().for_each(|fault| watcher.notice(Event::Warning(fault)));
        Ok(Self { stations, turn: AtomicUsize::new(0), assets: Assets::default() })
    }

    /// The next that is not known to be down, or else the next.
    fn next_station(&self) -> &Arc<Station> {
        let next =
            || &self.stations[self.turn.fetch_add(1, Ordering::Relaxed) % self.stations.len()];
        std::iter::repeat_with(next)
            .take(self.stations.len())
            .find(|it| !it.is_down())
            .unwrap_or_else(next)
    }
}

#[async_trait]
impl Renderer for Browser {
    async fn render(&self, client: &Client, url: &Url, page: Relayed) -> Result<Rendered, Failure> {
        let mut cause = String::new();
        for tried in 0..TRIES + self.stations.len() - 1 {
            // Going to a fragment of the page that a tab already shows would load nothing.
            let (station, must_be_new) =
                (self.next_station(), tried > 0 || url.fragment().is_some());
            let rendering = async {
                let mut tab = station.tab(client, must_be_new).await.map_err(Fault::Lost)?;
                let rendered =
                    visit::run(&mut tab, client, &self.assets, url, page.clone()).await?;
                station.put_back(tab);
                Ok(rendered)
            };
            match rendering.await {
                Ok(rendered) => return Ok(rendered),
                Err(Fault::Page(failure)) => return Err(failure),
                Err(Fault::Lost(why)) => cause = why,
            }
        }
        Err(Failure::Browser(cause))
    }
}
