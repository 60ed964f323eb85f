//! What a user can name as a source of URLs.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fmt, thread};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use sitesheaf_engine::render::Render;
use sitesheaf_engine::seam::Body;
use sitesheaf_engine::sources::Input;
use sitesheaf_engine::{Failure, Fatal, address};
use url::Url;

use crate::{file_error, folder};

/// A name with no scheme that ends like this is a file, even a missing one, and not a host.
const FILE_ENDINGS: [&str; 16] = [
    "atom", "csv", "gz", "htm", "html", "json", "jsonl", "list", "lst", "md", "rss", "tsv", "txt",
    "urls", "xhtml", "xml",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Url(Url),
    /// An absolute path, so that a job resumes from any folder.
    File(PathBuf),
    Stdin,
    /// Pages named one by one, as in a batch.
    Pages(Vec<Url>),
}

impl Source {
    /// Reads `-`, a URL, a path, or a site's name with no scheme.
    pub fn parse(text: &str) -> Result<Self, Fatal> {
        if text == "-" {
            return Ok(Self::Stdin);
        }
        if let Some((scheme, _)) = text.split_once("://") {
            // The text is not repeated, since it may hold a password.
            let bad =
                |why: &dyn fmt::Display| Fatal::Usage(format!("bad {} URL: {why}", scheme.trim()));
            let mut url = Url::parse(text).map_err(|error| bad(&error))?;
            url.set_fragment(address::route(text));
            return match url.to_file_path() {
                _ if address::is_web(&url) => Ok(Self::Url(url)),
                Ok(path) if url.scheme() == "file" => Ok(Self::File(path)),
                _ => Err(bad(&"only http, https and file are supported")),
            };
        }
        let path = Path::new(text);
        match site(text).filter(|_| !path.exists()) {
            Some(url) => Ok(Self::Url(url)),
            None => std::path::absolute(path).map(Self::File).map_err(|it| file_error(path, it)),
        }
    }

    /// Without the routes of apps, unless pages are rendered.
    pub fn fitted_to(&self, render: &Render) -> Self {
        let mut fitted = self.clone();
        let urls = match &mut fitted {
            Self::Url(url) => std::slice::from_mut(url),
            Self::Pages(urls) => urls,
            Self::File(_) | Self::Stdin => &mut [],
        };
        for url in urls.iter_mut().filter(|it| it.fragment().is_some_and(|it| !render.keeps(it))) {
            url.set_fragment(None);
        }
        fitted
    }

    pub fn open(&self) -> Result<Input, Fatal> {
        let name = self.to_string();
        Ok(match self {
            Self::Url(url) => Input::Remote(url.clone()),
            Self::Pages(urls) => Input::Pages(urls.iter().map(Url::to_string).collect()),
            Self::Stdin => Input::Local { name, body: stream(io::stdin()), names_origins: false },
            Self::File(path) => {
                let file = File::open(path).map_err(|error| file_error(path, error))?;
                // What a job wrote came from remote sitemaps, and not from the user.
                let real = path.canonicalize().unwrap_or_else(|_| path.clone());
                let names_origins = !folder::is_url_list(&real) && name != "/dev/stdin";
                Input::Local { name, body: stream(file), names_origins }
            }
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url(url) => url.fmt(out),
            Self::File(path) => path.display().fmt(out),
            Self::Pages(urls) => write!(out, "{} URLs", urls.len()),
            Self::Stdin => out.write_str("standard input"),
        }
    }
}

fn site(text: &str) -> Option<Url> {
    let secure =
        Url::parse(&format!("https://{text}")).ok().filter(|_| !text.starts_with(['.', '/']))?;
    if address::spells_private(&secure) {
        let plain = Url::parse(&format!("http://{text}")).ok();
        return plain.filter(|_| text.contains(['.', ':']) || text.starts_with("localhost"));
    }
    let (_, ending) = secure.host_str()?.rsplit_once('.')?;
    (!FILE_ENDINGS.contains(&ending)).then_some(secure)
}

/// Reads on its own thread, so that a pipe with nothing in it does not hold up a stop.
fn stream(mut reader: impl Read + Send + 'static) -> Body {
    let (sender, mut receiver) = tokio::sync::mpsc::channel(4);
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            let chunk = match reader.read(&mut buffer) {
                Ok(0) => return,
                Ok(length) => Ok(Bytes::copy_from_slice(&buffer[..length])),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => Err(Failure::Unreadable(error.to_string())),
            };
            if sender.blocking_send(chunk).is_err() {
                return;
            }
        }
    });
    Box::pin(futures::stream::poll_fn(move |context| receiver.poll_recv(context)))
}
