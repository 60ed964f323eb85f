//! One page in a tab: load it, wait until it is ready, take its steps, and read it.

use std::pin::pin;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use chromiumoxide_cdp::cdp::browser_protocol::{input, page};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use sitesheaf_engine::render::{Product, Rendered, Step};
use sitesheaf_engine::{Client, Failure, MAX_PAGE_BYTES, Relayed, lock};
use tokio::time::{sleep, timeout};
use url::Url;

use super::assets::Assets;
use super::requests::Traffic;
use super::script::{self, Ended, failed};
use super::tab::{Session, Tab};
use super::{Fault, screenshot};

const IN_PAGE: &str = include_str!("page.js");
/// How long the network and the DOM must both be still.
const QUIET: Duration = Duration::from_millis(500);
/// A page that never stops changing or polling is read after this long.
const RESTLESS: Duration = Duration::from_secs(5);
const OVERDUE: Duration = Duration::from_secs(2);
/// The page before can hang a tab after it has been read.
const REUSED_LOAD_TIME: Duration = Duration::from_secs(5);
const MAX_REQUESTS_AT_ONCE: usize = 16;
#[rustfmt::skip]
const KEYS: [(&str, i64, &str); 14] = [
    ("Enter", 13, "\r"), ("Tab", 9, ""), ("Escape", 27, ""), ("Backspace", 8, ""), ("Delete", 46, ""),
    ("Space", 32, " "), ("PageUp", 33, ""), ("PageDown", 34, ""), ("End", 35, ""), ("Home", 36, ""),
    ("ArrowLeft", 37, ""), ("ArrowUp", 38, ""), ("ArrowRight", 39, ""), ("ArrowDown", 40, ""),
];

struct Visit<'a> {
    client: &'a Client,
    session: &'a Session,
    traffic: Traffic<'a>,
    deadline: Instant,
    /// What a timeout would say.
    doing: Mutex<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Navigated {
    error_text: Option<String>,
}

pub async fn run(
    tab: &mut Tab,
    client: &Client,
    assets: &Assets,
    url: &Url,
    page: Relayed,
) -> Result<Rendered, Fault> {
    let Tab { session, requests, uses, .. } = tab;
    let (settings, traffic) = (client.settings(), Traffic::new(client, assets, session, url, page));
    let doing = Mutex::new("the page was still loading or running".into());
    let visit =
        Visit { client, session, traffic, deadline: Instant::now() + settings.timeout(), doing };
    let mut driving = pin!(timeout(settings.timeout(), visit.drive(url, *uses > 0)));
    let mut answers = FuturesUnordered::new();
    loop {
        tokio::select! {
            biased;
            Some(answered) = answers.next() => Result::map_err(answered, Fault::Page)?,
            paused = requests.next(), if answers.len() < MAX_REQUESTS_AT_ONCE => {
                let paused = paused.ok_or_else(|| Fault::Lost("the tab crashed or was closed".into()))?;
                answers.push(visit.traffic.answer(paused));
            }
            driven = &mut driving => {
                let late = |_| Fault::Page(Failure::Unfinished(lock(&visit.doing).clone(), settings.timeout_ms));
                return driven.map_err(late)?;
            }
        }
    }
}

impl Visit<'_> {
    async fn drive(&self, url: &Url, is_reused: bool) -> Result<Rendered, Fault> {
        let navigate = page::NavigateParams::new(url.as_str());
        let patience =
            if is_reused { REUSED_LOAD_TIME.min(self.time_left() / 2) } else { Duration::MAX };
        let loaded = timeout(patience, self.session.ask(&navigate)).await;
        if let Navigated { error_text: Some(error) } =
            loaded.map_err(|_| Fault::Lost("the tab hung".into()))??
        {
            return Err(Fault::Lost(format!("the page did not load: {error}")));
        }
        if !self.traffic.has_begun() {
            return Err(Fault::Lost("the tab never asked for the page".into()));
        }
        self.settle().await?;
        let (render, mut products) = (&self.client.settings().render, Vec::new());
        for step in render.wait_for.clone().map(Step::WaitFor).iter().chain(&render.steps) {
            products.extend(self.take(step).await?);
        }
        let html = self.html().await?;
        let anchors = serde_json::from_str(&self.call("anchors()").await?).unwrap_or_default();
        self.call("forget()").await?;
        Ok(Rendered {
            url: self.traffic.url(),
            html,
            products,
            anchors,
            missed: self.traffic.missed(),
        })
    }

    async fn take(&self, step: &Step) -> Result<Option<Product>, Fault> {
        *lock(&self.doing) = match step {
            Step::WaitFor(selector) => format!("nothing matched `{selector}`"),
            Step::Interact(_) | Step::Eval(_) => "the script had not finished".into(),
            _ => "the steps had not finished".into(),
        };
        match step {
            Step::Eval(script) => {
                return Ok(Some(Product::Value(script::value_of(self.session, script).await?)));
            }
            Step::Snapshot => return Ok(Some(Product::Html(self.html().await?))),
            Step::Screenshot { full_page } => {
                self.call("loadImages()").await?;
                sleep(QUIET / 10).await;
                self.settle().await?;
                return Ok(Some(Product::Png(screenshot::take(self.session, *full_page).await?)));
            }
            Step::WaitMs(millis) => sleep(Duration::from_millis(*millis)).await,
            Step::WaitFor(selector) => {
                drop(self.call(&format!("appeared({})", json!(selector))).await?)
            }
            Step::Interact(body) => {
                let without_value = format!("{}.then(() => {{}})", script::as_body(body));
                if let Ended::Malformed(message) =
                    script::evaluate(self.session, without_value, true).await?
                {
                    return Err(failed(message));
                }
            }
            Step::Write(text) => {
                self.session.ask(&input::InsertTextParams::new(text)).await.map(|IgnoredAny| ())?
            }
            Step::Press(key) => self.press(key).await?,
        }
        if !matches!(step, Step::WaitMs(_) | Step::WaitFor(_)) {
            self.call("disturb()").await?;
        }
        self.settle().await.map(|()| None)
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// A request that is still open is waited for longer than mere activity, since it may bring the content.
    async fn settle(&self) -> Result<(), Fault> {
        let (start, most) = (Instant::now(), self.time_left() / 2);
        let mut restless_since = start;
        while start.elapsed() < most {
            let allowed = RESTLESS
                .saturating_sub(restless_since.elapsed())
                .min(most.saturating_sub(start.elapsed()));
            let settled = format!("settled({}, {})", QUIET.as_millis(), allowed.as_millis());
            // In a page that its server sandboxes, no timer ever fires.
            let Ok(answer) = timeout(allowed + OVERDUE, self.call(&settled)).await else { break };
            answer?;
            let silence = self.traffic.silence();
            if silence >= QUIET || allowed.is_zero() && !silence.is_zero() {
                break;
            }
            let waiting = Instant::now();
            while self.traffic.silence().is_zero() && start.elapsed() < most {
                sleep(QUIET / 20).await;
            }
            // What a slow answer sets off gets its own time.
            if waiting.elapsed() > QUIET {
                restless_since = Instant::now();
            }
            sleep(QUIET.saturating_sub(self.traffic.silence())).await;
        }
        Ok(())
    }

    /// Calls a method of `page.js`, and again in each document that the tab goes on to.
    async fn call(&self, method: &str) -> Result<String, Fault> {
        loop {
            match script::evaluate(self.session, format!("{IN_PAGE}.{method}"), false).await? {
                Ended::Value(json) => return Ok(json),
                Ended::Malformed(message) => return Err(failed(message)),
                Ended::Navigated => sleep(QUIET / 25).await,
            }
        }
    }

    async fn html(&self) -> Result<String, Fault> {
        let json =
            self.call(&format!("html({MAX_PAGE_BYTES}, {})", json!(self.traffic.url()))).await?;
        let html: Option<String> =
            serde_json::from_str(&json).map_err(|error| failed(error.to_string()))?;
        html.ok_or(Fault::Page(Failure::TooLarge(MAX_PAGE_BYTES)))
    }

    async fn press(&self, key: &str) -> Result<(), Fault> {
        let (key, code, text) = match KEYS.iter().find(|(name, ..)| name.eq_ignore_ascii_case(key))
        {
            Some(&(name, code, text)) => (if text == " " { text } else { name }, code, text),
            None if key.chars().count() == 1 => {
                // The codes of other characters are those of editing keys.
                let code = key.to_ascii_uppercase().bytes().find(u8::is_ascii_alphanumeric);
                (key, code.unwrap_or(0).into(), key)
            }
            None => return Err(failed(format!("`{key:.40}` is not a key that can be pressed"))),
        };
        use input::DispatchKeyEventType::{KeyDown, KeyUp};
        for (kind, text) in [(KeyDown, text), (KeyUp, "")] {
            let (key, text, windows_virtual_key_code) =
                (Some(key.into()), Some(text.into()), Some(code));
            let event = input::DispatchKeyEventParams {
                key,
                text,
                windows_virtual_key_code,
                ..input::DispatchKeyEventParams::new(kind)
            };
            self.session.ask::<_, IgnoredAny>(&event).await?;
        }
        Ok(())
    }
}
