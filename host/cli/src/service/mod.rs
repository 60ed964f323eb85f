//! The API on this machine's parts, as `serve` and `mcp` share it.

mod foreman;

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use futures::future::OptionFuture;
use serde_json::json;
use sitesheaf::engine::{Client, Credentials, address};
use sitesheaf::stores::open_sqlite;
use sitesheaf::{Access, HttpFetcher, Sandbox, Seams};
use sitesheaf_api::{Api, Config, Limits, Parts};

pub use self::foreman::Foreman;
use crate::args::{BrowserArgs, FetchArgs, PluginArgs, access, age, set, state};
use crate::progress::Progress;

#[derive(clap::Args)]
pub struct ServiceArgs {
    /// The folder for stored jobs [default: sitesheaf in your data folder]
    #[arg(long, value_name = "DIR", env = "SHEAF_DATA_DIR")]
    data_dir: Option<PathBuf>,
    /// Keep jobs in this store instead: a redis://, rediss://, mongodb://, cosmos:// or sqlite: URL
    #[arg(long, value_name = "URL")]
    state: Option<String>,
    /// Jobs that may run at once [default: 16]
    #[arg(long, value_name = "N")]
    max_jobs: Option<NonZero<usize>>,
    /// Pages that one job may have [default: 100000]
    #[arg(long, value_name = "N")]
    max_pages: Option<NonZero<u64>>,
    /// How long a job is kept after its last result, such as 90m or 7d [default: 24h]
    #[arg(long, value_name = "AGE", value_parser = age)]
    keep: Option<Duration>,
    /// Let callers turn off the checking of certificates with skipTlsVerification
    #[arg(long)]
    allow_skip_tls: bool,
    /// An http, https, socks5 or socks5h proxy [default: HTTP_PROXY, HTTPS_PROXY, ALL_PROXY]
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,
    #[command(flatten)]
    fetch: FetchArgs,
    #[command(flatten)]
    plugins: PluginArgs,
    #[command(flatten)]
    browser: BrowserArgs,
}

pub struct Service {
    pub api: Arc<Api>,
    /// Jobs advance only while [`Foreman::run`] does.
    pub foreman: Arc<Foreman>,
}

impl ServiceArgs {
    pub async fn start(self, key: Option<String>) -> anyhow::Result<Service> {
        let mut settings = self.fetch.into_settings()?;
        let proxy = self.proxy.as_deref().map(access::proxy).transpose()?;
        let mut access = Access { proxy: proxy.clone(), ..Access::default() };
        self.browser.apply(&mut settings.render, &mut access.browser)?;
        let mut plugins = self.plugins.into_plugins();
        let has_plugins = !plugins.files.is_empty();
        // `serve` and each `mcp` use the same file by default, whatever their flags.
        let ways =
            (settings.allow_private, settings.ignore_robots, settings.render.mode, has_plugins);
        let via = proxy.as_ref().map(address::host);
        let operator = self.state.is_none().then(|| json!([ways, via]).to_string());
        let shared =
            OptionFuture::from(self.state.as_deref().map(state::connect)).await.transpose()?;
        let seams = Seams { pacer: shared.as_ref().map(|it| it.pacer.clone()), ..Seams::default() };
        let network = seams.network(&settings, &access).await?;
        let client = Client::new(network, settings, Credentials::default())?;
        let unverified =
            self.allow_skip_tls.then(|| HttpFetcher::unverified(proxy.as_ref())).transpose()?;
        let sandbox = Sandbox::new(plugins.load(Progress::shared()).await?)?;
        // Compiled now, and not on the first caller's time.
        sandbox.check(&Arc::default()).await?;
        let store = match shared {
            Some(shared) => shared.jobs,
            None => {
                let folder =
                    self.data_dir.or_else(|| Some(dirs::data_local_dir()?.join("sitesheaf")));
                let folder = folder
                    .context("there is no home folder to keep jobs in: give --data-dir DIR")?;
                Arc::new(open_sqlite(&folder.join("jobs.sqlite")).await?)
            }
        };

        let mut limits = Limits::default();
        set(&mut limits.jobs_at_once, self.max_jobs.map(NonZero::get));
        set(&mut limits.pages_a_job, self.max_pages.map(NonZero::get));
        set(&mut limits.keep, self.keep);
        let foreman = Arc::new(Foreman::default());
        let parts = Parts {
            client,
            parser: Arc::new(sandbox),
            store,
            unverified: unverified.map(|fetcher| Arc::new(fetcher) as _),
            foreman: Some(foreman.clone()),
        };
        Ok(Service {
            api: Arc::new(Api::new(Config { key, limits, slices: None, operator }, parts)),
            foreman,
        })
    }
}
