//! One browser: its link, which is made again when it breaks, and as many tabs as there is room for.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use chromiumoxide_cdp::cdp::browser_protocol::target::SetDiscoverTargetsParams;
use serde::de::IgnoredAny;
use sitesheaf_engine::{Client, address, lock};
use tokio::sync::{Notify, Semaphore};
use tokio::time::timeout;
use url::Url;

use super::link::Link;
use super::tab::Tab;

const CONNECT_TIME: Duration = Duration::from_secs(4);
/// For a browser to start or to open a tab, on a busy machine.
const START_TIME: Duration = Duration::from_secs(30);
/// A browser that could not be reached is left alone for this long.
const DOWN_TIME: Duration = Duration::from_secs(5);
const IDLE_TIME: Duration = Duration::from_secs(1);
/// A tab's memory only grows, so it is replaced after this many pages.
const MAX_USES: u32 = 100;
/// Opening a tab costs several pages' work, so pages take the tabs that come free while a few open.
const OPENING_AT_ONCE: usize = 2;
/// No tab is opened with less memory free, unless it is the only one. With half of it, tabs are closed.
const ROOM_BYTES: u64 = 512 << 20;

pub enum Place {
    Program(PathBuf),
    Running(Url),
}

pub struct Station {
    place: Place,
    link: tokio::sync::Mutex<Option<Arc<Link>>>,
    /// When and why the browser last could not be had.
    down: Mutex<Option<(Instant, String)>>,
    idle: Mutex<Vec<(Tab, Instant)>>,
    most_tabs: usize,
    places: Arc<Semaphore>,
    opening: Semaphore,
    changed: Notify,
}

impl Station {
    pub fn new(place: Place, most_tabs: usize) -> Arc<Self> {
        let (link, down, idle, changed) = Default::default();
        let (places, opening) =
            (Arc::new(Semaphore::new(most_tabs)), Semaphore::new(OPENING_AT_ONCE));
        let station =
            Arc::new(Self { place, link, down, idle, most_tabs, places, opening, changed });
        tokio::spawn(close_idle_tabs(Arc::downgrade(&station)));
        station
    }

    pub fn is_down(&self) -> bool {
        self.why_down().is_some()
    }

    fn why_down(&self) -> Option<String> {
        lock(&self.down)
            .as_ref()
            .filter(|(since, _)| since.elapsed() < DOWN_TIME)
            .map(|(_, why)| why.clone())
    }

    pub async fn link(&self) -> Result<Arc<Link>, String> {
        let mut kept = self.link.lock().await;
        if let Some(link) = kept.as_ref().filter(|link| link.is_open()) {
            return Ok(link.clone());
        }
        self.why_down().map_or(Ok(()), Err)?;
        lock(&self.idle).clear();
        drop(kept.take().map(|link| lock(&link.process).take()));
        let link = self
            .reach()
            .await
            .inspect_err(|why| *lock(&self.down) = Some((Instant::now(), why.clone())))?;
        Ok(kept.insert(link).clone())
    }

    async fn reach(&self) -> Result<Arc<Link>, String> {
        let (name, time) = match &self.place {
            Place::Program(program) => (program.display().to_string(), START_TIME),
            Place::Running(url) => (format!("the browser at {}", address::host(url)), CONNECT_TIME),
        };
        let reaching = async {
            let link = match &self.place {
                Place::Program(program) => {
                    Link::launch(program).map_err(|error| error.to_string())?
                }
                Place::Running(url) => {
                    Link::connect(url).await.map_err(|error| crate::fetcher::root_cause(&*error))?
                }
            };
            let answer =
                link.ask::<_, IgnoredAny>(None, &SetDiscoverTargetsParams::new(true)).await;
            answer.map_err(|refusal| {
                lock(&link.process).as_ref().map_or(refusal.to_string(), |it| it.last_words())
            })?;
            Ok(link)
        };
        let reached = timeout(time, reaching)
            .await
            .unwrap_or_else(|_| Err(format!("no answer in {} s", time.as_secs())));
        reached.map_err(|cause| format!("cannot use {name}: {cause}"))
    }

    /// A tab that this client has used before, or else a new one.
    pub async fn tab(&self, client: &Client, must_be_new: bool) -> Result<Tab, String> {
        loop {
            let link = self.link().await?;
            {
                let mut idle = lock(&self.idle);
                match idle.iter().rposition(|(tab, _)| tab.client == client.id() && !must_be_new) {
                    Some(at) => return Ok(idle.remove(at).0),
                    None if !idle.is_empty() && !self.has_room(ROOM_BYTES) => drop(idle.remove(0)),
                    None => {}
                }
            }
            if let Ok(_turn) = self.opening.try_acquire()
                && self.has_room(ROOM_BYTES)
                && let Ok(place) = self.places.clone().try_acquire_owned()
            {
                // On a task, so that a tab whose page has been called off is still opened whole, and closed.
                let opening = Tab::open(
                    link.clone(),
                    client.id(),
                    client.settings().user_agent.clone(),
                    place,
                );
                let opened = tokio::spawn(timeout(START_TIME, opening)).await;
                self.changed.notify_one();
                return match opened {
                    Ok(Ok(tab)) => tab.map_err(|refusal| refusal.to_string()),
                    _ => {
                        link.close();
                        Err("the browser stopped answering".into())
                    }
                };
            }
            // Memory and failed tabs come free without notice.
            let _ = timeout(Duration::from_millis(250), self.changed.notified()).await;
        }
    }

    pub fn put_back(&self, mut tab: Tab) {
        tab.uses += 1;
        if tab.uses < MAX_USES && self.has_memory(ROOM_BYTES / 2) {
            lock(&self.idle).push((tab, Instant::now()));
        }
        self.changed.notify_one();
    }

    fn has_room(&self, bytes: u64) -> bool {
        let free = self.places.available_permits();
        free == self.most_tabs || free > 0 && self.has_memory(bytes)
    }

    /// Another machine's memory cannot be seen from here.
    fn has_memory(&self, bytes: u64) -> bool {
        matches!(&self.place, Place::Running(url) if !address::spells_private(url))
            || free_memory() >= bytes
    }
}

async fn close_idle_tabs(station: Weak<Station>) {
    while station
        .upgrade()
        .map(|it| lock(&it.idle).retain(|(_, since)| since.elapsed() < IDLE_TIME))
        .is_some()
    {
        tokio::time::sleep(IDLE_TIME / 2).await;
    }
}

/// The machine's, or the container's if that is less. Cached files count as free.
fn free_memory() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else { return u64::MAX };
    system.refresh_memory();
    let in_container =
        system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    system.available_memory().min(in_container.unwrap_or(u64::MAX))
}
