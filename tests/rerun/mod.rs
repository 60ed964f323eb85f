//! Running a job again.

mod absence;
mod cache;
mod changes;
mod exports;
mod sinks;
mod walls;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::support::*;

/// A site whose pages a test can change. A text that is a number is answered as that status.
struct Site {
    server: Server,
    pages: Arc<Mutex<BTreeMap<String, String>>>,
    dir: Scratch,
}

impl Site {
    fn new(names: &str) -> Self {
        let pages: BTreeMap<_, _> =
            names.split(' ').map(|name| (format!("/{name}"), "first".to_owned())).collect();
        let pages = Arc::new(Mutex::new(pages));
        let shared = pages.clone();
        let server = Server::start(move |Request { path, base, .. }| {
            let pages = shared.lock().unwrap();
            match (path.as_str(), pages.get(path)) {
                ("/", _) => linking("Home", pages.keys()),
                ("/sitemap.xml", _) => {
                    Reply::text(urlset(pages.keys().map(|it| format!("{base}{it}"))))
                }
                (_, None) => Reply::status(404),
                (_, Some(text)) => text.parse().map(Reply::status).unwrap_or_else(|_| {
                    let nonce = fastrand::u64(..);
                    Reply::html(article(
                        path,
                        &format!("<p>The <a href='https://a.example/?_wpnonce=a1{nonce:016x}'>{text}</a> edition.</p><script>n={nonce}</script>"),
                    ))
                }),
            }
        });
        Self { server, pages, dir: Scratch::new() }
    }

    fn set(&self, path: &str, text: &str) {
        let mut pages = self.pages.lock().unwrap();
        drop(if text.is_empty() {
            pages.remove(path)
        } else {
            pages.insert(path.into(), text.into())
        });
    }

    fn rerun(&self, command: &str) -> String {
        let (command, flags) = command.split_once(' ').unwrap_or((command, ""));
        self.dir
            .run(&format!("sheaf {command} {} --out out --track-changes {flags}", self.server.base))
            .exits(0);
        let changes = self.dir.by_path("out/changes.csv", "change");
        changes
            .iter()
            .map(|(path, change)| format!("{change} {path}"))
            .collect::<Vec<_>>()
            .join(", ")
    }
}
