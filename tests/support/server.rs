//! A loopback HTTP/1.1 server that answers from a closure and remembers what it was asked.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub headers: HashMap<String, String>,
    /// The server's own origin.
    pub base: String,
    /// How many earlier requests had this path.
    pub repeats: usize,
    pub at: Instant,
}

pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    /// Claims this many more bytes than it sends, and then waits this long before closing.
    short: Option<(usize, Duration)>,
}

impl Reply {
    pub fn new(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, headers: Vec::new(), body: body.into(), short: None }
            .header("Content-Type", content_type)
    }

    pub fn html(body: impl Into<Vec<u8>>) -> Self {
        Self::new("text/html", body)
    }

    pub fn page(name: &str) -> Self {
        Self::html(article(name, ""))
    }

    pub fn text(body: impl Into<Vec<u8>>) -> Self {
        Self::new("text/plain", body)
    }

    pub fn status(status: u16) -> Self {
        Self { status, ..Self::text("no") }
    }

    pub fn redirect(to: &str) -> Self {
        Self::status(302).header("Location", to)
    }

    pub fn moved(to: &str) -> Self {
        Self::status(301).header("Location", to)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn cut_short(self, stall: Duration) -> Self {
        Self { short: Some((100, stall)), ..self }
    }
}

/// A page whose heading and text hold `name`, with `extra` at the end of its content.
pub fn article(name: &str, extra: &str) -> String {
    format!(
        "<!doctype html><title>{name}</title><nav><a href='/'>Home</a></nav><main><h1>{name}</h1>\
         <p>This is the page called {name}, and it says enough to be worth keeping.</p>{extra}</main>"
    )
}

/// A page that links to each of `targets`.
pub fn linking<T: std::fmt::Display>(name: &str, targets: impl IntoIterator<Item = T>) -> Reply {
    let links: String =
        targets.into_iter().map(|to| format!("<li><a href='{to}'>link</a>")).collect();
    Reply::html(format!("{}<footer><ul>{links}</ul></footer>", article(name, "")))
}

pub fn urlset(urls: impl IntoIterator<Item = String>) -> String {
    let entries: String =
        urls.into_iter().map(|url| format!("<url><loc>{url}</loc></url>")).collect();
    format!("<urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>{entries}</urlset>")
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

pub struct Server {
    pub base: String,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let base = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { base, log: Arc::default() };
        let shared = Arc::new((server.base.clone(), server.log.clone(), answer));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || serve(&stream, &shared.0, &shared.1, &shared.2));
            }
        });
        server
    }

    /// Has no robots.txt, and lists `/p/0` and so on in `/sitemap.xml`.
    pub fn site(pages: usize, answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(move |request| match request.path.as_str() {
            "/robots.txt" => Reply::status(404),
            "/sitemap.xml" => {
                Reply::text(urlset((0..pages).map(|n| format!("{}/p/{n}", request.base))))
            }
            _ => answer(request),
        })
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.base)
    }

    /// The requests whose path starts with `prefix`.
    pub fn requests(&self, prefix: &str) -> Vec<Request> {
        self.log.lock().unwrap().iter().filter(|it| it.path.starts_with(prefix)).cloned().collect()
    }

    /// The paths requested, in order, without robots.txt.
    pub fn paths(&self) -> Vec<String> {
        self.requests("/").into_iter().map(|it| it.path).filter(|it| it != "/robots.txt").collect()
    }

    pub fn forget(&self) {
        self.log.lock().unwrap().clear();
    }
}

fn serve(
    mut stream: &TcpStream,
    base: &str,
    log: &Mutex<Vec<Request>>,
    answer: &dyn Fn(&Request) -> Reply,
) -> io::Result<()> {
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    while let Some(first) = lines.next() {
        let mut words = first.split(' ').map(String::from);
        let (method, path) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let headers = lines.by_ref().map_while(|line| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        });
        let headers = headers.collect();
        let mut log = log.lock().unwrap();
        let repeats = log.iter().filter(|earlier| earlier.path == path).count();
        let request =
            Request { method, path, headers, base: base.into(), repeats, at: Instant::now() };
        log.push(request.clone());
        drop(log);

        let reply = answer(&request);
        let length = reply.body.len() + reply.short.map_or(0, |(missing, _)| missing);
        let mut head = format!("HTTP/1.1 {} X\r\nContent-Length: {length}\r\n", reply.status);
        head.extend(reply.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        let body =
            if request.method == "HEAD" || reply.status == 304 { &[][..] } else { &reply.body };
        stream.write_all(&[head.as_bytes(), b"\r\n", body].concat())?;
        if let Some((_, stall)) = reply.short {
            thread::sleep(stall);
            break;
        }
    }
    Ok(())
}
