//! Bounds the connections that are kept open, over all hosts.
//!
//! The HTTP client bounds them only for each host, so a list of many hosts would use up the process's
//! files. Past a number, it is replaced by a fresh one, which closes them as their requests end.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use reqwest::{Client, ClientBuilder};
use sitesheaf_engine::lock;
use tower::util::MapRequestLayer;

const MOST_CONNECTIONS: u64 = 1024;

type Recipe = Box<dyn Fn() -> ClientBuilder + Send + Sync>;

pub struct Pool {
    recipe: Recipe,
    most: usize,
    present: Mutex<Generation>,
}

struct Generation {
    client: Client,
    origins: HashSet<String>,
    opened: Arc<AtomicUsize>,
}

impl Pool {
    pub fn new(recipe: Recipe) -> reqwest::Result<Self> {
        #[cfg(unix)]
        let files = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
        #[cfg(not(unix))]
        let files = None::<u64>;
        let most = files.map_or(MOST_CONNECTIONS, |it| (it / 4).min(MOST_CONNECTIONS)) as usize;
        Ok(Self { present: Generation::new(&recipe)?.into(), recipe, most })
    }

    /// Only a new origin ends a generation, so a few busy hosts keep their connections.
    pub fn client_for(&self, origin: &str) -> reqwest::Result<Client> {
        let mut present = lock(&self.present);
        if !present.origins.contains(origin) {
            if present.opened.load(Ordering::Relaxed).max(present.origins.len()) >= self.most {
                *present = Generation::new(&self.recipe)?;
            }
            present.origins.insert(origin.into());
        }
        Ok(present.client.clone())
    }
}

impl Generation {
    fn new(recipe: &Recipe) -> reqwest::Result<Self> {
        let opened = Arc::<AtomicUsize>::default();
        let count = opened.clone();
        let counting = MapRequestLayer::new(move |target| {
            count.fetch_add(1, Ordering::Relaxed);
            target
        });
        Ok(Self {
            client: recipe().connector_layer(counting).build()?,
            origins: HashSet::new(),
            opened,
        })
    }
}
