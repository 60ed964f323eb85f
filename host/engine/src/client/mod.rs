//! The polite client. Every request of every command passes the same checks here, at each hop:
//! the address rule, robots.txt, and the host's pace.

mod attempt;
mod budget;
mod cached;
mod relay;
mod slots;
mod stopwatch;
mod turnstile;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use async_lock::SemaphoreGuardArc;
use bytes::Bytes;
use http::header::{LOCATION, SET_COOKIE, USER_AGENT};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use percent_encoding::{CONTROLS, percent_encode};
use url::{Position, Url};

pub use self::attempt::back_off;
pub(crate) use self::attempt::content_length;
pub use self::budget::{Allowance, Budget};
pub use self::relay::Relayed;
use self::slots::Slots;
use self::turnstile::Lines;
pub(crate) use self::turnstile::Turnstile;
use crate::hosts::{Site, Sites};
use crate::robots::Robots;
use crate::seam::{Body, BoxFuture, Event, Network};
use crate::{Credentials, Failure, Fatal, FetchSettings, address, lock};

const MAX_REDIRECTS: usize = 20;
/// RFC 9309 asks for at least 500 KiB.
const MAX_ROBOTS_BYTES: usize = 2 << 20;

pub struct Client {
    pub(crate) network: Network,
    pub(crate) settings: FetchSettings,
    user_agent: HeaderValue,
    named: Mutex<BTreeSet<String>>,
    credentials: Mutex<Credentials>,
    sites: Arc<Sites>,
    bodies: Arc<Budget>,
    /// For what a page in a browser requests, which must not wait for that page's own memory.
    relayed_bodies: Arc<Budget>,
    /// `None` unless it is a fork.
    lines: Option<Lines>,
    deadline: Option<Duration>,
    id: u64,
    pub(crate) slots: Slots,
}

/// What to request, and how much of the answer is worth reading.
pub(crate) struct Ask {
    pub method: Method,
    pub accept: &'static str,
    pub obey_robots: bool,
    /// Whether it is robots.txt that is wanted, wherever that redirects to.
    pub is_robots: bool,
    /// Refuses a successful answer by its headers, before its body is read.
    pub screen: fn(&HeaderMap) -> Result<(), Failure>,
    /// Reading stops once past this many bytes, and the rest is left in [`Answer::rest`].
    pub read_bytes: usize,
}

impl Ask {
    pub const ANYTHING: Self = Self {
        method: Method::GET,
        accept: "*/*",
        obey_robots: true,
        is_robots: false,
        screen: |_| Ok(()),
        read_bytes: 0,
    };
}

pub(crate) struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub rest: Option<Body>,
    /// Until this is dropped, the request counts as in flight.
    pub slot: SemaphoreGuardArc,
    /// Until this is dropped, its body does.
    pub allowance: Allowance,
}

impl Answer {
    /// Whether it is a permanent redirect. One that sets a cookie may well lead back.
    fn is_for_good(&self) -> bool {
        matches!(self.status.as_u16(), 301 | 308) && !self.headers.contains_key(SET_COOKIE)
    }
}

pub(crate) enum Hop {
    /// With a 2xx status.
    Arrived(Answer),
    /// The trail has a new end.
    Redirected { for_good: bool },
}

/// The way that one page has come.
pub(crate) struct Trail {
    /// The URL asked for, then each one that it was sent on to.
    pub hops: Vec<Url>,
    /// Time on the network, without waits and failed tries.
    pub spent: Duration,
}

impl Trail {
    pub fn new(url: Url) -> Self {
        Self { hops: vec![url], spent: Duration::ZERO }
    }

    pub fn end(&self) -> &Url {
        &self.hops[self.hops.len() - 1]
    }

    pub fn follow(&mut self, location: &str, route: Option<&str>) -> Result<(), Failure> {
        if self.hops.len() > MAX_REDIRECTS {
            return Err(Failure::TooManyRedirects(MAX_REDIRECTS));
        }
        let next = address::join(self.end(), location);
        let refused = || Failure::BadRedirect(format!("{location:.200} is not an http(s) URL"));
        self.hops.push_mut(next.ok_or_else(refused)?).set_fragment(route);
        Ok(())
    }
}

impl Client {
    pub fn new(
        network: Network,
        settings: FetchSettings,
        credentials: Credentials,
    ) -> Result<Self, Fatal> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let user_agent = HeaderValue::try_from(&settings.user_agent)
            .map_err(|_| Fatal::Usage("the user agent holds a control character".into()))?;
        Ok(Self {
            slots: Slots::new(settings.concurrency.max(1)),
            network,
            settings,
            user_agent,
            named: Mutex::default(),
            credentials: Mutex::new(credentials),
            sites: Arc::default(),
            bodies: Arc::default(),
            relayed_bodies: Arc::default(),
            lines: None,
            deadline: None,
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
        })
    }

    /// A client for one caller of a server, with its own settings, secrets and cookies. It shares each
    /// host's pace and robots.txt with this one, and the memory for bodies.
    pub fn fork(
        &self,
        network: Network,
        settings: FetchSettings,
        credentials: Credentials,
    ) -> Result<Self, Fatal> {
        Ok(Self {
            sites: self.sites.clone(),
            bodies: self.bodies.clone(),
            relayed_bodies: self.relayed_bodies.clone(),
            lines: Some(Lines::new(settings.delay_ms > self.settings.delay_ms)),
            ..Self::new(network, settings, credentials)?
        })
    }

    /// For a caller who waits only this long from now, and so is told at once of a longer pause.
    pub fn impatient(self, limit: Duration) -> Self {
        Self { deadline: Some(self.network.clock.now() + limit), ..self }
    }

    /// Tells this client from every other, whose secrets and cookies must stay apart from its own.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn network(&self) -> &Network {
        &self.network
    }

    pub fn settings(&self) -> &FetchSettings {
        &self.settings
    }

    /// The origins that the user named, which alone may have private addresses.
    pub fn named_origins(&self) -> MutexGuard<'_, BTreeSet<String>> {
        lock(&self.named)
    }

    pub fn credentials(&self) -> MutexGuard<'_, Credentials> {
        lock(&self.credentials)
    }

    pub fn warn(&self, text: String) {
        self.network.watcher.notice(Event::Warning(address::mask_logins(&text)));
    }

    /// Requests the end of the trail, and follows redirects to a 2xx answer.
    pub(crate) async fn get(&self, trail: &mut Trail, ask: &Ask) -> Result<Answer, Failure> {
        loop {
            if let Hop::Arrived(answer) = self.hop(trail, ask).await? {
                return Ok(answer);
            }
        }
    }

    pub(crate) async fn hop(&self, trail: &mut Trail, ask: &Ask) -> Result<Hop, Failure> {
        let site = self.admit(trail.end(), ask.obey_robots).await?;
        let answer = self.recall_or_request(&site, trail, ask).await?;
        match (answer.status.as_u16(), answer.headers.get(LOCATION)) {
            (200..=299, _) => Ok(Hop::Arrived(answer)),
            (301..=303 | 307 | 308, Some(location)) => {
                let location = percent_encode(location.as_bytes(), CONTROLS).to_string();
                // As in a browser, a redirect that has no route of its own keeps the one before.
                let route = address::route(&location).or(trail.end().fragment());
                let route = route.filter(|it| self.settings.render.keeps(it)).map(String::from);
                trail.follow(&location, route.as_deref())?;
                Ok(Hop::Redirected { for_good: answer.is_for_good() })
            }
            (status, _) => Err(Failure::Status(status)),
        }
    }

    /// Applies the address rule and robots.txt.
    async fn admit(&self, url: &Url, obey_robots: bool) -> Result<Arc<Site>, Failure> {
        if !self.may_be_private(url) && address::spells_private(url) {
            return Err(Failure::Private(address::origin(url).into()));
        }
        let site = self.site(url);
        if obey_robots && !self.settings.ignore_robots {
            let target = &url[Position::BeforePath..Position::AfterQuery];
            if !self.robots(&site, url).await?.allows(target) {
                return Err(Failure::Robots);
            }
        }
        Ok(site)
    }

    /// The sitemaps that an origin's robots.txt lists, if it could be seen.
    pub(crate) async fn sitemaps_of(&self, url: &Url) -> Result<Option<Vec<Url>>, Failure> {
        let site = self.site(url);
        let robots = self.robots(&site, url).await?;
        let root = address::join(url, "/");
        let listed = robots.sitemaps.iter().filter_map(|it| address::join(root.as_ref()?, it));
        Ok((!robots.withheld).then(|| listed.collect()))
    }

    /// A header of the user's can replace the setting.
    fn user_agent_for(&self, url: &Url) -> String {
        let mut headers = HeaderMap::from_iter([(USER_AGENT, self.user_agent.clone())]);
        self.credentials().send(url, &mut headers);
        String::from_utf8_lossy(headers[USER_AGENT].as_bytes()).into_owned()
    }

    fn site(&self, url: &Url) -> Arc<Site> {
        self.sites.of(url, self.lines.is_some().then(|| self.network.clock.now()))
    }

    fn may_be_private(&self, url: &Url) -> bool {
        self.settings.allow_private || self.named_origins().contains(address::origin(url))
    }

    async fn robots<'a>(&self, site: &'a Site, url: &Url) -> Result<&'a Robots, Failure> {
        let robots = site.robots.get_or_init(|| self.fetch_robots(url));
        self.unless_paused(site, url, robots).await?.as_ref().map_err(Clone::clone)
    }

    /// Boxed because it is a request made on the way to a request.
    fn fetch_robots<'a>(&'a self, url: &'a Url) -> BoxFuture<'a, Result<Robots, Failure>> {
        Box::pin(async move {
            let mut trail = Trail::new(address::join(url, "/robots.txt").ok_or(Failure::Robots)?);
            let ask = Ask {
                obey_robots: false,
                is_robots: true,
                read_bytes: MAX_ROBOTS_BYTES,
                ..Ask::ANYTHING
            };
            let robots = match self.get(&mut trail, &ask).await {
                Ok(answer) => Robots::parse(&answer.body, &self.user_agent_for(url)),
                Err(Failure::Status(429)) => Robots::withheld(),
                // A 407 is the proxy's answer, and not the site's.
                Err(Failure::Status(..=406 | 408..500) | Failure::TooManyRedirects(_)) => {
                    Robots::default()
                }
                Err(private @ Failure::Private(_)) if trail.hops.len() == 1 => return Err(private),
                Err(cause) => return Err(Failure::RobotsUnavailable(Box::new(cause))),
            };
            let delay = robots.crawl_delay();
            if !delay.is_zero() && !self.settings.ignore_robots {
                let host = address::host(url).into();
                self.network.watcher.notice(Event::CrawlDelay { host, delay });
            }
            Ok(robots)
        })
    }
}
