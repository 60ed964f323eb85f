//! Flags for how pages are fetched.

use clap::{Args, value_parser};
use sitesheaf::engine::FetchSettings;

use super::set;

const DAY_MS: u64 = 24 * 60 * 60 * 1000;

#[derive(Args)]
#[command(next_help_heading = "Fetching")]
pub struct FetchArgs {
    /// Requests in flight [default: 32]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=10_000))]
    concurrency: Option<u16>,
    /// The least gap between any two requests to a host [default: 0]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(..=DAY_MS))]
    delay_ms: Option<u64>,
    /// Time on the network for one page [default: 30000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=DAY_MS))]
    timeout_ms: Option<u64>,
    /// Further tries after a transport error, 429 or 5xx [default: 1]
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// Do not apply robots.txt or its Crawl-delay
    #[arg(long)]
    ignore_robots: bool,
    /// Fetch private addresses even at origins that you did not name
    #[arg(long)]
    allow_private: bool,
    /// The User-Agent header, whose first word picks the robots.txt group
    #[arg(long, value_name = "TEXT")]
    user_agent: Option<String>,
}

impl FetchArgs {
    pub fn apply(self, settings: &mut FetchSettings) {
        set(&mut settings.concurrency, self.concurrency.map(usize::from));
        set(&mut settings.delay_ms, self.delay_ms);
        set(&mut settings.timeout_ms, self.timeout_ms);
        set(&mut settings.retries, self.retries);
        set(&mut settings.user_agent, self.user_agent);
        settings.ignore_robots |= self.ignore_robots;
        settings.allow_private |= self.allow_private;
    }

    pub fn into_settings(self) -> FetchSettings {
        let mut settings = FetchSettings::default();
        self.apply(&mut settings);
        settings
    }
}
