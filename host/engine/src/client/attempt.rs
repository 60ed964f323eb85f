//! One hop: wait for the host's turn, send, read, and try again if that may help.

use std::pin::pin;
use std::time::{Duration, UNIX_EPOCH};

use async_lock::SemaphoreGuardArc;
use bytes::{Bytes, BytesMut};
use futures::StreamExt;
use futures::future::{Either, pending, select};
use http::header::{ACCEPT, CONTENT_LENGTH, RETRY_AFTER, USER_AGENT};
use http::{HeaderMap, HeaderValue, StatusCode};
use url::Url;

use super::slots::Tally;
use super::stopwatch::Stopwatch;
use super::{Allowance, Answer, Ask, Client, Trail};
use crate::hosts::{Reception, Site};
use crate::seam::{Body, Request, Response};
use crate::{Failure, address, lock};

/// A host that asks for more fails its pages instead, so the job ends and can be resumed later.
const MAX_WAIT: Duration = Duration::from_secs(600);
const FIRST_BACK_OFF: Duration = Duration::from_millis(250);
const MAX_BACK_OFF: Duration = Duration::from_secs(30);
/// Further tries after a 429 under autothrottle.
const THROTTLED_RETRIES: u32 = 5;
const ROBOTS_RETRIES: u32 = 3;
/// How often an impatient request looks for a pause that another has met.
const LOOK: Duration = Duration::from_millis(100);
/// An error page or redirect up to this size is read, so that its connection can be used again.
const MAX_DRAINED_BYTES: usize = 64 << 10;

impl Client {
    pub(super) async fn request(
        &self,
        site: &Site,
        trail: &mut Trail,
        ask: &Ask,
        conditions: &HeaderMap,
    ) -> Result<Answer, Failure> {
        let (clock, url) = (&self.network.clock, trail.end());
        // `stalls` counts the free tries since the site last served anyone.
        let (mut retries, mut stalls, mut before) = (0, 0, *lock(&site.answers));
        loop {
            let back_off = back_off(u32::max(retries, stalls));
            let turn = self.take_turn(site, url);
            // Others share the result for robots.txt, and may have more time.
            let (slot, share) = match ask.is_robots {
                true => turn.await?,
                false => self.unless_paused(site, url, turn).await??,
            };
            let (start, watch) = (clock.now(), Stopwatch::start(&**clock));
            let time_left = self.settings.timeout().saturating_sub(trail.spent);
            let sending = self.send(url, ask, conditions, slot, back_off, &watch);
            let result = self.before(watch.reach(time_left), sending).await;
            let too_fast = result
                .as_ref()
                .is_ok_and(|it| self.pause(it.status, &it.headers, back_off).is_some());
            let result = result.and_then(|answer| match Failure::Status(answer.status.as_u16()) {
                failure if failure.is_transient() => Err(failure),
                _ => Ok(answer),
            });
            drop(share);
            if self.settings.autothrottle {
                self.adapt(site, start, &result);
            }
            let mut allowed = self.settings.retries;
            let reception = match result {
                Ok(_) => Reception::Served,
                Err(_) if too_fast => Reception::TooFast { is_first_try: retries + stalls == 0 },
                Err(_) => Reception::Failed,
            };
            let now = lock(&site.answers).count(reception, clock.now());
            let is_queueing = too_fast && now.is_limiting(&before, clock.now());
            stalls = if is_queueing && now.served == before.served { stalls + 1 } else { 0 };
            before = now;
            if is_queueing && allowed > 0 {
                continue;
            }
            // Finding a host's rate means passing it now and then, which is no fault of the page.
            if self.settings.autothrottle
                && matches!(result, Err(Failure::Status(429)))
                && allowed > 0
            {
                allowed = allowed.saturating_add(THROTTLED_RETRIES);
            }
            // Every page of the origin hangs on this one answer.
            if ask.is_robots && matches!(result, Err(Failure::Status(429 | 500..))) && allowed > 0 {
                allowed = allowed.max(ROBOTS_RETRIES);
            }
            match result {
                Ok(answer) => {
                    trail.spent += watch.elapsed().await;
                    return Ok(answer);
                }
                Err(failure) if !failure.is_transient() || retries >= allowed => {
                    return Err(failure);
                }
                Err(_) => clock.sleep(back_off).await,
            }
            retries += 1;
        }
    }

    fn adapt(&self, site: &Site, sent: Duration, result: &Result<Answer, Failure>) {
        let (now, mut throttle) = (self.network.clock.now(), lock(&site.throttle));
        let blocked = match result {
            Ok(answer) => answer.status == StatusCode::FORBIDDEN,
            Err(failure) => failure.is_transient(),
        };
        if blocked {
            let [floor, cap] = [self.settings.delay_ms, self.settings.autothrottle_max_ms]
                .map(Duration::from_millis);
            throttle.blocked(sent, now, floor, cap);
        } else {
            throttle.succeeded(now - sent);
        }
    }

    /// The delay that the user chose, or that autothrottle has come to.
    fn delay(&self, site: &Site) -> Duration {
        let cap = if self.settings.autothrottle { self.settings.autothrottle_max_ms } else { 0 };
        let throttled = lock(&site.throttle).delay(Duration::from_millis(cap));
        throttled.max(Duration::from_millis(self.settings.delay_ms))
    }

    /// Fails with a timeout unless `work` ends in time.
    pub fn within<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> impl Future<Output = Result<T, Failure>> {
        self.before(self.network.clock.sleep(limit), work)
    }

    async fn before<T>(
        &self,
        expiry: impl Future<Output = ()>,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        match select(pin!(work), pin!(expiry)).await {
            Either::Left((result, _)) => result,
            Either::Right(_) => Err(Failure::Timeout(self.settings.timeout_ms)),
        }
    }

    /// Gives up a wait for a site once that is known to be paused past this client's deadline.
    pub(super) async fn unless_paused<T>(
        &self,
        site: &Site,
        url: &Url,
        wait: impl Future<Output = T>,
    ) -> Result<T, Failure> {
        let (clock, deadline) = (&self.network.clock, self.deadline);
        let paused = async {
            let Some(deadline) = deadline else { return pending().await };
            loop {
                let until = *lock(&site.paused_until);
                if until > deadline {
                    let secs = until.saturating_sub(clock.now()).as_secs() + 1;
                    return Failure::Paused { host: address::host(url).into(), secs };
                }
                clock.sleep(LOOK).await;
            }
        };
        match select(pin!(wait), pin!(paused)).await {
            Either::Left((value, _)) => Ok(value),
            Either::Right((failure, _)) => Err(failure),
        }
    }

    /// The turn is claimed with a slot in hand, so nothing comes between the claim and the request.
    async fn take_turn(
        &self,
        site: &Site,
        url: &Url,
    ) -> Result<(SemaphoreGuardArc, Tally), Failure> {
        let want = self.slots.want(address::host(url));
        let own = self.lines.as_ref().map(|lines| lines.to(address::origin(url)));
        let shared = self.lines.as_ref().is_none_or(|lines| !lines.stands_apart);
        let mut first_in = [None, None];
        let lines = [own.as_deref(), shared.then_some(&site.turnstile)].into_iter().flatten();
        for (line, ticket) in lines.zip(&mut first_in) {
            *ticket = Some(line.enter().await);
        }
        loop {
            let slot = want.slot().await;
            let Some(wait) = self.claim_turn(site, url).await? else { return Ok(slot) };
            let _resting = want.rest();
            drop(slot);
            self.network.clock.sleep(wait).await;
        }
    }

    /// Takes the host's turn, or gives the time until it is worth trying again.
    pub(super) async fn claim_turn(
        &self,
        site: &Site,
        url: &Url,
    ) -> Result<Option<Duration>, Failure> {
        let crawl_delay = match site.robots.get() {
            Some(Ok(robots)) if !self.settings.ignore_robots => robots.crawl_delay(),
            _ => Duration::ZERO,
        };
        let delay = self.delay(site);
        let wait = self.network.pacer.claim(address::host(url), delay.max(crawl_delay)).await;
        if wait > MAX_WAIT.max(delay) {
            let asked = wait.as_secs_f64().ceil() as u64;
            return Err(Failure::LongWait { asked, limit: MAX_WAIT.as_secs() });
        }
        if wait > delay {
            *lock(&site.paused_until) = self.network.clock.now() + wait;
        }
        Ok(Some(wait).filter(|wait| !wait.is_zero()))
    }

    /// How long an answer pauses its host.
    fn pause(
        &self,
        status: StatusCode,
        headers: &HeaderMap,
        back_off: Duration,
    ) -> Option<Duration> {
        match status.as_u16() {
            429 => self.retry_after(headers).or(Some(back_off)),
            503 => self.retry_after(headers),
            _ => None,
        }
    }

    async fn send(
        &self,
        url: &Url,
        ask: &Ask,
        conditions: &HeaderMap,
        slot: SemaphoreGuardArc,
        back_off: Duration,
        watch: &Stopwatch<'_>,
    ) -> Result<Answer, Failure> {
        let mut headers = conditions.clone();
        headers.insert(USER_AGENT, self.user_agent.clone());
        headers.insert(ACCEPT, HeaderValue::from_static(ask.accept));
        self.credentials().send(url, &mut headers);
        self.warn_of_unsent_secrets(url);
        let (method, may_be_private) = (ask.method.clone(), self.may_be_private(url));
        let request =
            Request { method, url: url.clone(), headers, body: Bytes::new(), may_be_private };
        let Response { status, headers, body } = self.network.fetcher.fetch(request).await?;
        self.credentials().receive(url, &headers);

        let (length, mut allowance) = (content_length(&headers), self.bodies.allowance());
        if status.is_success() {
            (ask.screen)(&headers)?;
            let (body, rest) = read(body, length, ask.read_bytes, (&mut allowance, watch)).await?;
            return Ok(Answer { status, headers, body, rest, slot, allowance });
        }
        if let Some(pause) = self.pause(status, &headers, back_off) {
            self.network.pacer.pause(address::host(url), pause).await;
        }
        if length.is_some_and(|length| length <= MAX_DRAINED_BYTES) {
            // The status is the answer, whatever becomes of the body.
            let drain = read(body, length, MAX_DRAINED_BYTES, (&mut allowance, watch));
            let _ = self.within(FIRST_BACK_OFF, drain).await;
        }
        Ok(Answer { status, headers, body: Bytes::new(), rest: None, slot, allowance })
    }

    fn warn_of_unsent_secrets(&self, url: &Url) {
        let (origin, mut credentials) = (address::origin(url), self.credentials());
        let text = if credentials.first_withheld_from_own_site(url) {
            format!(
                "your headers and cookies are not sent to {origin}: if they should be, name each origin with --credentials-for"
            )
        } else if credentials.first_without_cookies(url) {
            format!("your cookie file has nothing for {origin}, or it has expired: export it again")
        } else {
            return;
        };
        drop(credentials);
        self.warn(text);
    }

    /// The wait that an answer asks for.
    pub fn retry_after(&self, headers: &HeaderMap) -> Option<Duration> {
        let value = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
        if let Ok(seconds) = value.parse() {
            return Duration::try_from_secs_f64(seconds).ok();
        }
        let date = httpdate::parse_http_date(value).ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some(date.saturating_sub(self.network.clock.now()))
    }
}

/// The wait after a try that follows so many others.
pub fn back_off(tries: u32) -> Duration {
    FIRST_BACK_OFF.saturating_mul(1 << tries.min(16)).min(MAX_BACK_OFF)
}

pub(crate) fn content_length(headers: &HeaderMap) -> Option<usize> {
    headers.get(CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

/// Reads to the end, or until past `limit`, when it also gives the unread rest.
pub(super) async fn read(
    mut body: Body,
    length: Option<usize>,
    limit: usize,
    (allowance, watch): (&mut Allowance, &Stopwatch<'_>),
) -> Result<(Bytes, Option<Body>), Failure> {
    let mut bytes = BytesMut::with_capacity(length.unwrap_or(0).min(limit));
    while let Some(chunk) = body.next().await {
        bytes.extend_from_slice(&chunk?);
        if bytes.len() > limit {
            return Ok((bytes.freeze(), Some(body)));
        }
        if !allowance.covers(bytes.len()) {
            watch.stop_for(allowance.wait()).await;
        }
    }
    Ok((bytes.freeze(), None))
}
