//! Flags that may hold secrets. They are checked here and not by clap, whose errors repeat the value.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use clap::Args;
use http::{HeaderName, HeaderValue};
use sitesheaf::engine::{Cookies, Fatal, address};
use sitesheaf::{Access, Source, read_text};
use url::Url;

use crate::terminal::say;

#[derive(Args)]
#[command(next_help_heading = "Credentials and proxy")]
pub struct AccessArgs {
    /// A header to send; may be repeated
    #[arg(long, value_name = "'NAME: VALUE'")]
    header: Vec<String>,
    /// Cookies to send, as a cookies.txt or a browser's JSON export
    #[arg(long, value_name = "FILE")]
    cookies: Option<PathBuf>,
    /// Where headers and cookies may go; may be repeated [default: the origins on the command line,
    /// and a list's single origin]
    #[arg(long, value_name = "ORIGIN")]
    credentials_for: Vec<String>,
    /// An http, https, socks5 or socks5h proxy [default: HTTP_PROXY, HTTPS_PROXY, ALL_PROXY]
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,
}

impl AccessArgs {
    /// Also reads the sources, since naming one is what grants access to it.
    pub fn resolve(self, sources: &[String]) -> Result<(Access, Vec<Source>), Fatal> {
        let mut access = Access::default();
        let credentials = &mut access.credentials;
        for (number, text) in (1..).zip(&self.header) {
            let bad = || Fatal::Usage(format!("--header number {number} is not 'Name: value'"));
            let (name, value) = header(text).ok_or_else(bad)?;
            credentials.headers.append(name, value);
        }
        credentials.cookies = self.cookies.as_deref().map(cookies).transpose()?;
        for text in &self.credentials_for {
            let Source::Url(mut url) = Source::parse(text)? else {
                return Err(Fatal::Usage(
                    "--credentials-for takes an origin, such as https://example.com".into(),
                ));
            };
            address::strip_login(&mut url);
            credentials.origins.insert(address::origin(&url).into());
            credentials.origins_are_final = true;
        }
        access.proxy = self.proxy.as_deref().map(proxy).transpose()?;
        let sources = access.name_all(sources)?;
        Ok((access, sources))
    }
}

fn header(text: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = text.split_once(':').filter(|(_, value)| !value.starts_with("//"))?;
    let mut value = HeaderValue::from_bytes(value.trim().as_bytes()).ok()?;
    value.set_sensitive(true);
    Some((name.trim().parse().ok()?, value))
}

fn cookies(path: &Path) -> Result<Cookies, Fatal> {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let jar = Cookies::parse(&read_text(path)?, now);
    let jar = jar.map_err(|error| Fatal::Other(format!("{}: {error}", path.display())))?;
    if jar.is_empty() {
        let path = path.display();
        say(format_args!("warning: {path} has no cookies, or all have expired: export them again"));
    }
    Ok(jar)
}

pub fn proxy(text: &str) -> Result<Url, Fatal> {
    let url = if text.contains("://") { text.parse() } else { format!("http://{text}").parse() };
    let supported = |url: &Url| matches!(url.scheme(), "http" | "https" | "socks5" | "socks5h");
    let bad = || Fatal::Usage("--proxy takes an http, https, socks5 or socks5h URL".into());
    url.ok().filter(supported).ok_or_else(bad)
}
