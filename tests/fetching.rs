//! robots.txt, pacing, retries, redirects and bodies.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use crate::support::*;

fn bulk(site: &Server, paths: &[&str], flags: &str) -> (Scratch, Ran) {
    let dir = Scratch::new();
    dir.write("list.txt", paths.iter().map(|path| site.url(path) + "\n").collect::<String>());
    let ran = dir.run(&format!("sheaf bulk list.txt --out out --no-shuffle {flags}"));
    (dir, ran)
}

/// A busy machine can delay the server's view of one request, so gaps are checked in total.
fn span(requests: &[Request]) -> Duration {
    requests[requests.len() - 1].at - requests[0].at
}

#[test]
fn robots_txt_is_checked_at_every_hop() {
    let site = Server::start(|request| match request.path.as_str() {
        "/robots.txt" => {
            Reply::text("\u{feff}User-agent: *\rDisallow: /no\rAllow: /no/yes\rDisallow: /*?")
        }
        "/via" => Reply::redirect("/no/2"),
        path => Reply::page(path),
    });
    let paths = ["/no/1", "/no/yes", "/a?b", "/via"];
    let (dir, _) = bulk(&site, &paths, "");
    assert_eq!(Vec::from_iter(dir.pages("out").keys()), ["/no/yes"]);
    assert_eq!(Vec::from_iter(dir.errors().values()), ["blocked by robots.txt"; 3]);
    assert_eq!((site.requests("/no/").len(), site.requests("/robots.txt").len()), (1, 1));
    assert_eq!(bulk(&site, &paths, "--ignore-robots").0.pages("out").len(), 4);
}

#[test]
fn nothing_is_fetched_while_robots_txt_is_unavailable() {
    let site = Server::start(|_| Reply::status(503));
    let (dir, ran) = bulk(&site, &["/a"], "");
    ran.exits(1);
    assert_eq!(dir.errors()["/a"], "http 503 (fetching robots.txt)");
    assert!(site.requests("/a").is_empty());
}

#[test]
fn crawl_delay_and_delay_ms_space_out_requests_and_retries() {
    let site = Server::start(|request| match (request.path.as_str(), request.repeats) {
        ("/robots.txt", _) => Reply::text("User-agent: sitesheaf\nCrawl-delay: 0.3"),
        ("/p/0", 0) => Reply::status(500),
        (path, _) => Reply::page(path),
    });
    bulk(&site, &["/p/0", "/p/1", "/p/2"], "--strict").1.exits(0).says("Crawl-delay 0.3 s");
    assert!(span(&site.requests("/")) > Duration::from_millis(1000));
    site.forget();
    bulk(&site, &["/p/0", "/p/1", "/p/2"], "--strict --ignore-robots --delay-ms 400").1.exits(0);
    assert!(span(&site.requests("/p/")) > Duration::from_millis(1000));
}

#[test]
fn retry_after_pauses_one_host_while_another_goes_on() {
    let limited = Server::site(2, |request| match (request.path.as_str(), request.repeats) {
        ("/p/0", 0) => Reply::status(429).header("Retry-After", "3"),
        (path, _) => Reply::page(path),
    });
    let other = Server::site(20, |request| Reply::page(&request.path));
    let line = format!(
        "sheaf bulk {} {} --out out --concurrency 1 --no-shuffle --strict",
        limited.base, other.base
    );
    Scratch::new().run(&line).exits(0);
    let paused = limited.requests("/p/0");
    assert!(span(&paused) >= Duration::from_secs(3));
    assert!(other.requests("/p/")[10].at < paused[1].at);
}

#[test]
fn a_rate_limit_loses_no_page() {
    let refusals: [(u64, fn() -> Reply); 3] = [
        (200, || Reply::status(429).header("Retry-After", "0.3")),
        (900, || Reply::status(429)),
        (200, || Reply::status(503).header("Retry-After", "0.3")),
    ];
    for (window_ms, refusal) in refusals {
        let window = std::sync::Mutex::new((std::time::Instant::now(), 0));
        let site = Server::site(60, move |request| {
            let (start, count) = &mut *window.lock().unwrap();
            if start.elapsed() > Duration::from_millis(window_ms) {
                (*start, *count) = (std::time::Instant::now(), 0);
            }
            *count += 1;
            if *count > 10 { refusal() } else { Reply::page(&request.path) }
        });
        Scratch::new().run(&format!("sheaf bulk {} --out out --strict", site.base)).exits(0);
    }
}

#[test]
fn a_url_whose_host_put_it_off_is_not_called_dead() {
    let site = Server::site(1, |_| Reply::status(429));
    let ran = Scratch::new().run(&format!("sheaf validate {} --retries 0", site.base));
    ran.says(&format!("not checked: {}", site.url("/p/0")));
}

#[test]
fn a_proxy_that_is_down_is_named() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let site = Server::site(1, |request| Reply::page(&request.path));
    let line = format!("sheaf convert {} --proxy http://{closed}", site.url("/p/0"));
    Scratch::new().run(&line).refuses(1, "by way of the proxy");
}

#[test]
fn a_wait_of_hours_fails_by_name() {
    let site = Server::site(0, |_| {
        Reply::status(503).header("Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT")
    });
    assert!(bulk(&site, &["/a"], "").0.errors()["/a"].starts_with("host asks for too long a wait"));
}

#[test]
fn concurrency_bounds_requests_in_flight() {
    static NOW: AtomicUsize = AtomicUsize::new(0);
    static MOST: AtomicUsize = AtomicUsize::new(0);
    let site = Server::site(30, |request| {
        MOST.fetch_max(NOW.fetch_add(1, SeqCst) + 1, SeqCst);
        wait_until(|| MOST.load(SeqCst) >= 3);
        std::thread::sleep(Duration::from_millis(10));
        NOW.fetch_sub(1, SeqCst);
        Reply::page(&request.path)
    });
    Scratch::new()
        .run(&format!("sheaf bulk {} --out out --concurrency 3 --strict", site.base))
        .exits(0);
    assert_eq!(MOST.load(SeqCst), 3);
}

#[test]
fn redirects_carry_cookies_and_are_bounded() {
    let site = Server::site(0, |request| match request.path.as_str() {
        "/gate" if !request.headers.contains_key("cookie") => {
            Reply::redirect("/gate").header("Set-Cookie", "seen=1; Path=/gate")
        }
        "/ping" => Reply::redirect("/pong"),
        "/pong" => Reply::redirect("/ping"),
        "/refresh" => Reply::html("<meta http-equiv=refresh content='0; url=/target'>"),
        "/file" => Reply::redirect("file:///etc/hosts"),
        path => Reply::page(path),
    });
    let (dir, _) = bulk(&site, &["/gate", "/ping", "/pong", "/refresh", "/file"], "");
    assert!(dir.pages("out")["/gate"].starts_with("# /gate"));
    assert!(dir.pages("out")["/refresh"].starts_with("# /target"));
    let errors = dir.errors();
    assert!(
        errors["/ping"].starts_with("too many redirects") && errors["/pong"] == errors["/ping"]
    );
    assert!(errors["/file"].starts_with("bad redirect"));
}

#[test]
fn half_a_page_is_never_saved() {
    let bomb = gzip(&vec![b' '; 40 << 20]);
    let site = Server::site(0, move |request| match request.path.as_str() {
        "/cut" => Reply::page("Cut").cut_short(Duration::ZERO),
        "/stall" => Reply::page("Stall").cut_short(Duration::from_secs(30)),
        _ => Reply::html(bomb.clone()).header("Content-Encoding", "gzip"),
    });
    let errors = bulk(&site, &["/cut", "/bomb"], "").0.errors();
    assert!(errors["/cut"].starts_with("incomplete body"), "{errors:?}");
    assert_eq!(
        (errors["/bomb"].as_str(), site.requests("/cut").len()),
        ("too large: over 32 MiB", 2)
    );
    let (dir, _) = bulk(&site, &["/stall"], "--timeout-ms 500 --retries 0 --ignore-robots");
    assert!(dir.errors()["/stall"].starts_with("timeout"));
    assert_eq!(dir.markdown_files("out"), 0);
}

#[test]
fn compressed_and_legacy_encoded_pages_give_the_right_text() {
    let site = Server::site(0, |request| {
        let html = article("日本語のページ", "");
        let packed = match &request.path[1..] {
            "gzip" => gzip(html.as_bytes()),
            "zstd" => zstd::encode_all(html.as_bytes(), 1).unwrap(),
            "br" => {
                let mut packer = brotli::CompressorWriter::new(Vec::new(), 4096, 3, 20);
                packer.write_all(html.as_bytes()).unwrap();
                packer.into_inner()
            }
            _ => {
                return Reply::new(
                    "text/html; charset=Shift_JIS",
                    encoding_rs::SHIFT_JIS.encode(&html).0,
                );
            }
        };
        Reply::html(packed).header("Content-Encoding", &request.path[1..])
    });
    let pages = bulk(&site, &["/gzip", "/zstd", "/br", "/sjis"], "").0.pages("out");
    assert_eq!(pages.values().filter(|page| page.starts_with("# 日本語のページ\n")).count(), 4);
}

#[test]
fn every_spelling_of_a_content_coding_gives_the_whole_page() {
    let site = Server::site(0, |request| {
        let html = article("Whole", "<p>The very end.</p>").into_bytes();
        let (first, second) = html.split_at(html.len() - 30);
        let (name, packed) = match &request.path[1..] {
            "members" => ("GZIP", [gzip(first), gzip(second)].concat()),
            "litter" => ("x-gzip", [gzip(&html), b"\n".to_vec()].concat()),
            "twice" => ("gzip, zstd", zstd::encode_all(&*gzip(&html), 1).unwrap()),
            "raw" => ("deflate", gzip(&html)[10..].to_vec()),
            "repeated" => ("gzip, gzip", gzip(&html)),
            "empty" => ("gzip, gzip", gzip(&gzip(b"").repeat(500_000))),
            "cut" => ("gzip", gzip(&html)[..60].to_vec()),
            _ => ("UTF-8", html),
        };
        Reply::html(packed).header("Content-Encoding", name)
    });
    let (dir, _) = bulk(
        &site,
        &["/members", "/litter", "/twice", "/raw", "/none", "/repeated", "/empty", "/cut"],
        "",
    );
    assert_eq!(dir.pages("out").values().filter(|it| it.ends_with("The very end.\n")).count(), 6);
    assert!(dir.errors()["/empty"].starts_with("too large"));
    assert!(dir.errors()["/cut"].starts_with("incomplete body"));
}

#[test]
fn a_short_outage_of_robots_txt_loses_nothing_and_the_agent_that_is_sent_picks_its_group() {
    let site = Server::start(|request| match (request.path.as_str(), request.repeats) {
        ("/robots.txt", 0 | 1) => Reply::status(503),
        ("/robots.txt", _) => {
            Reply::text("User-agent: Acme_bot\nDisallow: /o'n\nDisallow: /*to=http%3A")
        }
        (path, _) => Reply::page(path),
    });
    for agent in ["--user-agent Acme_bot/1", "--header 'User-Agent: Acme_bot'"] {
        let (dir, _) = bulk(&site, &["/a", "/o%27n", "/?to=http%3A%2F%2Fb"], agent);
        assert_eq!(Vec::from_iter(dir.errors().values()), ["blocked by robots.txt"; 2]);
    }
}

#[test]
fn cookies_go_whole_and_in_order_and_a_new_one_replaces_the_users() {
    let site = Server::start(|request| match request.path.as_str() {
        "/in" => ["sid=new", "city=Zürich", "a=deep; Path=/p"]
            .into_iter()
            .chain(["x=1"; 120])
            .fold(Reply::redirect("/p/1"), |reply, cookie| reply.header("Set-Cookie", cookie)),
        path => Reply::page(path),
    });
    bulk(&site, &["/in"], "--header 'Cookie: sid=old; who=Zoë'").1.exits(0);
    assert_eq!(
        site.requests("/p/1")[0].headers["cookie"],
        "a=deep; city=Zürich; sid=new; x=1; who=Zoë"
    );
}

#[test]
fn many_hosts_fit_in_few_files_and_little_address_space() {
    let sites: Vec<_> = (0..120).map(|_| Server::site(0, |it| Reply::page(&it.path))).collect();
    let dir = Scratch::new();
    let urls = sites.iter().flat_map(|site| (0..3).map(|n| site.url(&format!("/{n}\n"))));
    dir.write("list.txt", urls.collect::<String>());
    let limits = "ulimit -n 100; ulimit -v $((3000000 + 700000 * $(nproc)))";
    let job = "sheaf bulk list.txt --out out --strict --concurrency 8";
    dir.run(&format!("sh -c '{limits}; exec \"$@\"' sh {job}")).exits(0).says("360 saved");
}

#[test]
fn a_429_for_robots_txt_is_tried_again_before_it_allows_everything() {
    for (refusals, saved) in [(3, 1), (usize::MAX, 2)] {
        let site = Server::start(move |request| match request.path.as_str() {
            "/robots.txt" => Reply::moved("/rules"),
            "/rules" if request.repeats < refusals => Reply::status(429),
            "/rules" => Reply::text("User-agent: *\nDisallow: /no"),
            path => Reply::page(path),
        });
        assert_eq!(bulk(&site, &["/yes", "/no"], "").0.pages("out").len(), saved);
        assert_eq!(site.requests("/rules").len(), 4);
    }
}

#[test]
fn a_refresh_header_is_a_redirect_where_its_meta_would_be() {
    let site = Server::site(0, |request| match request.path.as_str() {
        "/empty" => Reply::html("").header("Refresh", "0; url=\"to?a&lt;\""),
        "/late" => Reply::page("Late").header("Refresh", "600; url=/to"),
        "/itself" => Reply::page("Itself").header("Refresh", "5"),
        "/long" => Reply::html(article("Long", &"<p>Plenty to read here.</p>".repeat(40)))
            .header("Refresh", "0; url=/to"),
        _ => Reply::page("Target"),
    });
    let pages = bulk(&site, &["/empty", "/itself", "/late", "/long"], "").0.pages("out");
    let headings = Vec::from_iter(pages.values().filter_map(|page| page.lines().next()));
    assert_eq!(headings, ["# Target", "# Itself", "# Late", "# Long"]);
    assert_eq!(site.requests("/to")[0].path, "/to?a&lt;");
}

#[test]
fn a_choice_of_content_codings_stands_if_they_can_be_undone() {
    let site = Server::site(0, |request| Reply::page(&request.path));
    for (given, sent) in [("identity, gzip;q=0.5", "identity, gzip;q=0.5"), ("lzma", "gzip")] {
        site.forget();
        bulk(&site, &["/a"], &format!("--header 'Accept-Encoding: {given}'")).1.exits(0);
        assert!(site.requests("/a")[0].headers["accept-encoding"].contains(sent));
    }
}

#[test]
fn more_large_pages_than_fit_in_memory_at_once_are_all_saved() {
    static ASKED: AtomicUsize = AtomicUsize::new(0);
    let large = gzip(article("Large", &format!("<!--{}-->", " ".repeat(8 << 20))).as_bytes());
    let site = Server::site(48, move |_| {
        ASKED.fetch_add(1, SeqCst);
        wait_until(|| ASKED.load(SeqCst) >= 48);
        Reply::html(large.clone()).header("Content-Encoding", "gzip")
    });
    let line = format!("sheaf bulk {} --out out --concurrency 48 --retries 0", site.base);
    Scratch::new().run(&line).exits(0).says("48 saved");
}
