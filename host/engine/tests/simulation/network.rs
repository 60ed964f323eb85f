//! A fetcher that answers from the simulated web, and sometimes goes wrong.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, future, stream};
use http::header::{CONTENT_TYPE, LOCATION, RETRY_AFTER};
use http::{HeaderName, StatusCode};
use sitesheaf_engine::Failure;
use sitesheaf_engine::seam::{Fetcher, Request, Response};

use crate::clock::START;
use crate::web::{Resource, Robots, host_of};
use crate::world::{Life, Pause, Sent, World};

pub struct FakeNetwork {
    world: Arc<World>,
    life: Life,
    /// Each open request holds a clone.
    open: Arc<()>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Silence,
    Reset,
    CutBody,
    StalledBody,
    ServerError,
    Busy { status: u16, seconds: u64 },
}

impl FakeNetwork {
    pub fn new(world: Arc<World>, life: Life) -> Self {
        Self { world, life, open: Arc::default() }
    }

    /// A 429 for robots.txt would lift its rules, so that file is only ever busy with a 503.
    fn fault(&self, url: &str) -> Option<Fault> {
        let World { plan, clock, .. } = &*self.world;
        let is_robots = url.ends_with("/robots.txt");
        let closed = plan.web.hosts[host_of(url)].opens.saturating_sub(clock.elapsed());
        if !closed.is_zero() && !is_robots {
            return Some(Fault::Busy { status: 429, seconds: closed.as_secs() + 1 });
        }
        let seconds = self.world.pick(1..=2);
        let faults = [
            Fault::Silence,
            Fault::Reset,
            Fault::CutBody,
            Fault::StalledBody,
            Fault::ServerError,
            Fault::Busy { status: 503, seconds },
            Fault::Busy { status: if is_robots { 503 } else { 429 }, seconds },
        ];
        (self.world.pick(1..=100) <= plan.network_faults.into())
            .then(|| faults[self.world.pick(0..=faults.len() as u64 - 1) as usize])
    }

    /// Asks for a pause, in seconds or by a date.
    fn busy(&self, url: &str, status: u16, seconds: u64) -> Response {
        let from = self.world.clock.elapsed();
        let (until, value) = if self.world.pick(0..=1) == 0 {
            (from + Duration::from_secs(seconds), seconds.to_string())
        } else {
            let until = Duration::from_secs(from.as_secs() + seconds + 1);
            (until, httpdate::fmt_http_date(UNIX_EPOCH + START + until))
        };
        let pause = Pause { life: self.life, host: host_of(url).into(), from, until };
        self.world.history().pauses.push(pause);
        response(status, Some((RETRY_AFTER, &value)))
    }

    /// The true answer, and its body if that is worth reading.
    fn answer(&self, url: &str) -> (Response, Option<String>) {
        let web = &self.world.plan.web;
        let typed = |kind| response(200, Some((CONTENT_TYPE, kind)));
        if url.ends_with("/robots.txt") {
            return match web.hosts[host_of(url)].robots {
                Robots::Missing => (response(404, None), None),
                Robots::Broken => (response(500, None), None),
                Robots::Rules { crawl_delay } => {
                    let delay = crawl_delay.as_secs_f64();
                    let rules = format!("User-agent: *\nCrawl-delay: {delay}\nDisallow: /private/");
                    (typed("text/plain"), Some(rules))
                }
            };
        }
        match web.resources.get(url) {
            None => (response(404, None), None),
            Some(Resource::Image) => (typed("image/png"), None),
            Some(Resource::Redirect { status, to }) => {
                (response(*status, Some((LOCATION, to))), None)
            }
            Some(Resource::Refresh { to }) => (typed("text/html"), Some(format!("refresh {to}"))),
            Some(Resource::Page { .. }) => (typed("text/html"), Some(web.text(url))),
        }
    }
}

fn response(status: u16, header: Option<(HeaderName, &str)>) -> Response {
    Response {
        status: StatusCode::from_u16(status).unwrap(),
        headers: header.map(|(name, value)| (name, value.parse().unwrap())).into_iter().collect(),
        body: stream::empty().boxed(),
    }
}

#[async_trait]
impl Fetcher for FakeNetwork {
    async fn fetch(&self, request: Request) -> Result<Response, Failure> {
        let (world, url, open) = (self.world.clone(), request.url.as_str(), self.open.clone());
        let nth = world.history().requests.len();
        world.history().requests.push(Sent {
            life: self.life,
            url: url.into(),
            at: world.clock.elapsed(),
            in_flight: Arc::strong_count(&open) - 1,
            is_answered: false,
        });
        let fault = self.fault(url);
        world.linger(world.plan.web.hosts[host_of(url)].latency_ms.clone()).await;
        let (response, text) = match fault {
            Some(Fault::Silence) => future::pending().await,
            Some(Fault::Reset) => return Err(Failure::Connection("reset".into())),
            Some(Fault::ServerError) => return Ok(response(500, None)),
            Some(Fault::Busy { status, seconds }) => return Ok(self.busy(url, status, seconds)),
            _ => self.answer(url),
        };
        let Some(mut head) = text.map(Bytes::from) else {
            world.history().requests[nth].is_answered = true;
            return Ok(response);
        };
        let tail = head.split_off(head.len() / 2);
        let rest = async move {
            let _open = open;
            world.linger(0..=3).await;
            match fault {
                Some(Fault::StalledBody) => future::pending().await,
                Some(_) => Err(Failure::Body("cut off".into())),
                None => {
                    world.history().requests[nth].is_answered = true;
                    Ok(tail)
                }
            }
        };
        Ok(Response {
            body: stream::iter([Ok(head)]).chain(stream::once(rest)).boxed(),
            ..response
        })
    }
}
