//! One tab, alone in a browser context of its own. Dropping it closes both, with any pop-ups.

use std::sync::Arc;

use chromiumoxide_cdp::cdp::browser_protocol::{browser, emulation, page, target};
use chromiumoxide_types::Command;
use futures::channel::mpsc::{UnboundedReceiver, unbounded};
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::sync::OwnedSemaphorePermit;

use super::events::{Paused, intercept};
use super::link::{Link, Refusal};

pub const WIDTH: i64 = 1280;
const HEIGHT: i64 = 800;
/// What cannot be intercepted, such as a WebSocket, is sent to a proxy that does not exist.
const NO_PROXY: &str = "http://no-network.invalid:1";
/// Peer connections go around proxies, and a service worker would answer for the tab's later pages.
const BEFORE_SCRIPTS: &str = "delete globalThis.RTCPeerConnection; delete globalThis.webkitRTCPeerConnection; \
    if (navigator.serviceWorker) ServiceWorkerContainer.prototype.register = async () => { throw Error('refused') };";

pub struct Tab {
    pub session: Session,
    pub requests: UnboundedReceiver<Paused>,
    /// The client that it serves. Its cookies and storage are that client's.
    pub client: u64,
    pub uses: u32,
    _context: Context,
}

/// What commands are sent through.
pub struct Session {
    pub link: Arc<Link>,
    id: String,
    /// Also the id of the main frame.
    pub target: String,
}

struct Context {
    link: Arc<Link>,
    id: browser::BrowserContextId,
    _place: OwnedSemaphorePermit,
}

impl Tab {
    pub async fn open(
        link: Arc<Link>,
        client: u64,
        user_agent: String,
        place: OwnedSemaphorePermit,
    ) -> Result<Self, Refusal> {
        let made: target::CreateBrowserContextReturns = link
            .ask(
                None,
                &target::CreateBrowserContextParams {
                    dispose_on_detach: Some(true),
                    proxy_server: Some(NO_PROXY.into()),
                    proxy_bypass_list: Some("<-loopback>".into()),
                    ..Default::default()
                },
            )
            .await?;
        let context = Context { link: link.clone(), id: made.browser_context_id, _place: place };
        let browser_context_id = Some(context.id.clone());
        let deny =
            browser::SetDownloadBehaviorParams::new(browser::SetDownloadBehaviorBehavior::Deny);
        link.tell(
            None,
            &browser::SetDownloadBehaviorParams {
                browser_context_id: browser_context_id.clone(),
                ..deny
            },
        );
        let blank = target::CreateTargetParams {
            browser_context_id,
            ..target::CreateTargetParams::new("about:blank")
        };
        let target::CreateTargetReturns { target_id } = link.ask(None, &blank).await?;
        let attach =
            target::AttachToTargetParams { target_id: target_id.clone(), flatten: Some(true) };
        let target::AttachToTargetReturns { session_id } = link.ask(None, &attach).await?;

        let session =
            Session { link: link.clone(), id: session_id.into(), target: target_id.into() };
        let (sender, requests) = unbounded();
        link.listeners.add(context.id.as_ref(), &session.target, &session.id, sender);
        intercept(&link, &session.id);
        session.tell(&page::EnableParams::default());
        session.tell(&page::AddScriptToEvaluateOnNewDocumentParams::new(BEFORE_SCRIPTS));
        session.tell(&emulation::SetDeviceMetricsOverrideParams::new(WIDTH, HEIGHT, 1.0, false));
        session
            .ask::<_, IgnoredAny>(&emulation::SetUserAgentOverrideParams::new(user_agent))
            .await?;
        Ok(Self { session, requests, client, uses: 0, _context: context })
    }
}

impl Session {
    pub fn tell<C: Command>(&self, command: &C) {
        self.link.tell(Some(&self.id), command);
    }

    pub async fn ask<C: Command, R: DeserializeOwned>(&self, command: &C) -> Result<R, Refusal> {
        self.link.ask(Some(&self.id), command).await
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.link.listeners.remove(self.id.as_ref());
        self.link.tell(None, &target::DisposeBrowserContextParams::new(self.id.clone()));
    }
}
