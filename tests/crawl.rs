//! Following links.

use std::sync::Mutex;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::*;

/// A site from lines of `path target...`.
fn graph(lines: &'static str) -> Server {
    Server::site(0, move |request| {
        let mut lines = lines.lines().map(str::split_whitespace);
        let line = lines.find(|line| line.clone().next() == Some(&request.path));
        linking(&request.path, line.into_iter().flatten().skip(1))
    })
}

/// Page `n` links to its children in an endless tree, and back to pages that are already known.
fn endless(pause: Duration) -> Server {
    Server::site(0, move |request| {
        sleep(pause);
        let n: u64 = request.path[1..].parse().unwrap();
        if n % 10 == 9 {
            return Reply::status(404);
        }
        linking(
            &request.path,
            [3 * n + 1, 3 * n + 2, 3 * n + 3, 0, n / 2, n].map(|to| format!("/{to}")),
        )
    })
}

fn saved(dir: &Scratch) -> Vec<String> {
    dir.pages("out").into_keys().collect()
}

#[test]
fn spellings_and_redirects_of_a_page_are_one_page() {
    let site = Server::site(0, |request| {
        match request.path.as_str() {
        "/" => linking("Home", "/p /p#part /p?utm_source=x /old /p?page=2 /first /logo.PNG /a.css /hub mailto:a@b.example".split(' ')),
        "/old" => Reply::moved("/p"),
        "/first" => Reply::redirect("/dir/late"),
        "/dir/late" => linking("Late", ["sibling", "/dir/late"]),
        "/hub" => Reply::html("<base href=/based/><a href=deep></a>"),
        path => Reply::page(path),
    }
    });
    let dir = Scratch::new();
    dir.run(&format!("sheaf crawl {} --out out", site.base)).exits(0);
    assert_eq!(saved(&dir), ["/", "/based/deep", "/dir/late", "/dir/sibling", "/p", "/p?page=2"]);
    assert_eq!(dir.errors()["/old"], format!("duplicate of {}", site.url("/p")));
    assert_eq!(dir.errors()["/first"], format!("duplicate of {}", site.url("/dir/late")));
    assert_eq!((site.paths().len(), dir.read("out/urls.txt").lines().count()), (9, 9));
}

#[test]
fn the_scope_follows_the_seed_and_nothing_else() {
    let outside = graph("");
    let away = outside.url("/");
    let real = Server::site(0, move |request| match request.path.as_str() {
        "/exit" => Reply::redirect(&away),
        path => linking(path, ["/docs/a", "/docs/old/b", "/blog", "/exit", &away]),
    });
    let to = real.url("/home");
    let seed = Server::site(0, move |_| Reply::moved(&to));
    let dir = Scratch::new();
    let line = format!("sheaf crawl {} --allow-private --deny old --allow /docs/ exit", seed.base);
    dir.run(&format!("{line} --out out")).exits(0);
    assert_eq!(saved(&dir), ["/docs/a", "/home"]);
    assert!(dir.errors()["/exit"].starts_with("out of scope") && outside.requests("/").is_empty());
    let wider = dir.run(&format!(
        "sheaf crawl {} --allow-private --no-content --site {}",
        real.base, outside.base
    ));
    assert!(wider.exits(0).stdout.lines().any(|url| url == outside.url("/")));
    dir.run(&format!("{line} --out bad --deny 'a(b'"))
        .refuses(2, "`a(b`: unclosed group at character 2");
}

#[test]
fn each_strategy_has_its_order() {
    let site = graph("/ /a /b /rust\n/a /a1\n/a1 /a2\n/b /b1\n/rust /rust/book");
    let order = |flags: &str| {
        site.forget();
        Scratch::new()
            .run(&format!("sheaf crawl {} --out out --concurrency 1 {flags}", site.base))
            .exits(0);
        site.paths().join(" ")
    };
    assert_eq!(order(""), "/ /a /b /rust /a1 /b1 /rust/book /a2");
    assert_eq!(order("--strategy dfs"), "/ /a /a1 /a2 /b /b1 /rust /rust/book");
    assert_eq!(
        order("--strategy best-first --keyword RUST --max-pages 4"),
        "/ /rust /rust/book /a"
    );
}

#[test]
fn depth_is_the_shortest_path_even_when_it_is_found_last() {
    let site =
        graph("/ /long /short\n/long /longer\n/longer /x\n/short /x\n/x /y\n/y /z\n/z /too-far");
    let dir = Scratch::new();
    dir.run(&format!(
        "sheaf crawl {} --out out --strategy dfs --concurrency 1 --max-depth 4",
        site.base
    ))
    .exits(0);
    assert_eq!(site.paths().join(" "), "/ /long /longer /x /y /short /z");
}

#[test]
fn the_page_limit_is_exact_also_across_kills_and_resumes() {
    let (site, dir) = (endless(Duration::from_millis(5)), Scratch::new());
    let line = format!("sheaf crawl {} --out out --max-pages 300 --resume", site.url("/0"));
    for files in [1, 40, 150] {
        dir.kill_at(files, &format!("{line} --concurrency 4"));
    }
    for _ in 0..2 {
        dir.run(&format!("{line} --concurrency 32")).exits(0);
        assert_eq!((saved(&dir).len(), dir.markdown_files("out")), (300, 300));
        assert_eq!(dir.read("out/urls.txt").lines().count(), 300 + dir.errors().len());
    }
}

#[test]
fn traps_end_and_are_named() {
    let site = Server::site(0, |Request { path, .. }| {
        let number =
            path.rsplit(['=', '/']).next().and_then(|it| it.parse::<u64>().ok()).unwrap_or(0);
        let token = format!("{:016x}11", fastrand::u64(..));
        match path.split(['?', '/']).nth(1).unwrap() {
            "" => linking("Home", ["/deep/", "/calendar?month=1", "/shop", "/odd", "/list?page=1"]),
            "deep" => linking(path, ["more/"]),
            "calendar" => {
                linking(&format!("Month {number}"), [format!("/calendar?month={}", number + 1)])
            }
            "shop" => linking("Shop", [format!("/shop?PHPSESSID={token}")]),
            "odd" => linking("Odd", [format!("/odd?visit={token}")]),
            _ => linking(path, [format!("/list?page={}", (number + 1).min(150))]),
        }
    });
    let dir = Scratch::new();
    let ran = dir.run(&format!("sheaf crawl {} --out out", site.base)).exits(0);
    ran.says("trap: a path or query that repeats")
        .says("endless calendar")
        .says("session ids")
        .says("endless URLs");
    assert_eq!(
        [site.requests("/deep").len(), site.requests("/shop").len(), site.requests("/list").len()],
        [9, 1, 150]
    );
    assert!(dir.read("out/summary.json").contains("endless calendar"));
}

#[test]
fn versions_with_one_front_page_frames_and_next_pages_are_followed() {
    let site = Server::site(0, |request| match request.path.as_str() {
        "/" => Reply::html("<p>Manuals</p><iframe src=/all></iframe>"),
        "/all" => Reply::html("<link rel=next href=/more><p>First <a href=/all>page</a>"),
        "/more" => linking("Versions", (0..30).map(|n| format!("/1.{n}/"))),
        path if path.ends_with('/') => linking("Welcome", ["install"]),
        path => Reply::page(path),
    });
    Scratch::new().run(&format!("sheaf crawl {} --out out", site.base)).exits(0).says("63 saved");
}

#[test]
fn a_list_ends_when_it_only_counts_on() {
    for (item, pages) in [("", 2_099), ("Item", 2_199)] {
        let site = Server::site(0, move |request| {
            let n: usize = request.path.trim_start_matches("/list?page=").parse().unwrap_or(0);
            let row = if item.is_empty() { String::new() } else { format!("{item} {}", 7 * n) };
            linking(&format!("Page {n} {row}"), [format!("/list?page={}", n + 1)])
        });
        let line = format!("sheaf crawl '{}/list?page=1' --out out --max-pages 2200", site.base);
        Scratch::new().run(&line).exits(0);
        assert_eq!(site.requests("/list").len(), pages);
    }
}

#[test]
fn calendars_and_catch_alls_of_any_shape_end() {
    const MONTHS: [&str; 4] = ["january", "april", "july", "october"];
    let shapes: [fn(usize) -> String; 8] = [
        |n| format!("/events/{}/{}", 2020 + n / 4, MONTHS[n % 4]),
        |n| format!("/events/{}", 20_270_101 + n / 28 * 100 + n % 28),
        |n| format!("/archive/{}", 2027 + n),
        |n| format!("/x?y={}&m={}", 2027 + n / 12, n % 12 + 1),
        |n| format!("/x?day={n}"),
        |n| format!("/events?from={}", 1_800_000_000 + n * 86_400),
        |n| format!("/s/{:x}a1/page", (n as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1 << 63),
        |_| "/any/".into(),
    ];
    for shape in shapes {
        let site =
            Server::site(0, move |request| match (0..600).find(|n| shape(*n) == request.path) {
                _ if request.path.starts_with("/any") => {
                    linking(&request.path, ["about/", "blog/", "shop/"])
                }
                Some(n) if request.path.starts_with("/s/") => linking("Shop", [shape(n + 1)]),
                n => linking(
                    &format!("Nothing on in {}", MONTHS[n.unwrap() % 4]),
                    [shape(n.unwrap() + 1)],
                ),
            });
        Scratch::new()
            .run(&format!("sheaf crawl '{}' --out out --max-pages 500", site.url(&shape(0))))
            .exits(0)
            .says("trap: ");
        assert!(site.paths().len() < 200, "{}", shape(0));
    }
}

#[test]
fn empty_calendars_with_grids_and_in_other_languages_end() {
    const MONTHS: [&str; 4] = ["Januar", "März", "Juli", "Oktober"];
    const DAYS: [&str; 3] = ["Montag", "Dienstag", "Freitag"];
    let pages: [fn(usize) -> String; 5] = [
        |n| format!("<p>{}<p>{}<p>{}", DAYS[n % 3], n % 30 + 1, MONTHS[n / 30 % 4]),
        |n| {
            format!(
                "<h2>KW {}</h2><p>ab {}. {}",
                n % 52 + 1,
                n * 7 % 30 + 1,
                MONTHS[n * 7 / 30 % 4]
            )
        },
        |n| (1..=28 + n % 4).map(|day| format!("<p>keine Termine, {day}")).collect(),
        |n| format!("<h2>{}, {}. {} 2027</h2>", DAYS[n % 3], n % 31 + 1, MONTHS[n / 31 % 4]),
        |n| {
            let days = (32 - n % 7..32).chain(1..=28 + n % 4).chain(1..7).collect::<Vec<_>>();
            let rows = days.chunks(7).zip(n * 4..).map(|(days, week)| {
                let cells: String = days.iter().map(|day| format!("<td>{day}")).collect();
                format!("<tr><th>{}{cells}", week % 52 + 1)
            });
            format!("<table>{}</table>", rows.collect::<String>())
        },
    ];
    for page in pages {
        let site = Server::site(0, move |request| {
            let n: usize = request.path["/events?from=".len()..].parse().unwrap();
            let next = format!("<p><a href='/events?from={}'>{} »</a>", n + 1, MONTHS[(n + 1) % 4]);
            Reply::html(article("Termine", &format!("<p>Raum 5, bis 17 Uhr</p>{}{next}", page(n))))
        });
        Scratch::new()
            .run(&format!("sheaf crawl '{}/events?from=0' --out out --max-pages 200", site.base))
            .exits(0)
            .says("endless calendar");
        assert_eq!(site.requests("/events").len(), 64);
    }
}

#[test]
fn long_lists_and_ids_that_look_random_are_no_traps() {
    let site = Server::site(0, |Request { path, .. }| match path.split_once("?page=") {
        Some((_, page)) => {
            let page: u64 = page.parse().unwrap();
            linking(
                "Stories",
                [
                    format!("/story/{page}?sid=5f3a9c{page:018x}"),
                    format!("/list?page={}", (page + 1).min(100)),
                ],
            )
        }
        None => Reply::page(path),
    });
    let ran = Scratch::new().run(&format!("sheaf crawl '{}' --out out", site.url("/list?page=1")));
    assert!(!ran.exits(0).says("201 saved").stderr.contains("trap"));
}

#[test]
fn a_spider_job_stops_at_its_time_cap_and_continues_from_its_crawldir() {
    let (site, dir) = (endless(Duration::from_millis(50)), Scratch::new());
    let job = |cap: u32| {
        let job = serde_json::json!({
            "seed_url": site.url("/0"), "max_pages": 100, "strategy": "bestfirst", "keywords": ["7"],
            "deny": "/1$", "crawldir": "state", "checkpoint_every": 10, "crawl_timeout_secs": cap, "max_depth": null,
        });
        dir.write("job.json", format!("\u{feff}{job}"));
    };
    dir.write("state/mine.txt", "mine");
    job(1);
    dir.run("sheaf crawl --job job.json --out out --concurrency 1").exits(3).says("--resume");
    job(0);
    dir.run("sheaf crawl --job job.json --concurrency 32").exits(0).says("100 saved");
    assert_eq!(std::fs::read_dir(dir.path("state")).unwrap().count(), 1);
    assert!(dir.path("out/.sheaf").exists() && !site.paths().contains(&"/1".into()));

    dir.write("job.json", r#"{"seed_url": "http://127.0.0.1:1", "crawldir": "x", "max_dept": 1}"#);
    dir.run("sheaf crawl --job job.json").refuses(2, "unknown key `max_dept`");
    dir.write("job.json", "{\n\"seed_url\" 1}");
    dir.run("sheaf crawl --job job.json").refuses(2, "line 2 column 12");
}

#[test]
fn autothrottle_finds_the_rate_that_a_server_allows() {
    let last = Mutex::new(None::<Instant>);
    let site = Server::site(80, move |request| {
        let mut last = last.lock().unwrap();
        if last.is_some_and(|at| at.elapsed() < Duration::from_millis(30)) {
            return Reply::status(429).header("Retry-After", "0");
        }
        *last = Some(Instant::now());
        Reply::page(&request.path)
    });
    let dir = Scratch::new();
    dir.run(&format!("sheaf bulk {} --out hasty --strict --retries 0", site.base))
        .exits(1)
        .says("http 429");
    site.forget();
    dir.run(&format!("sheaf bulk {} --out out --strict --autothrottle", site.base)).exits(0);
    assert!(site.requests("/p/").len() < 130);
}

#[test]
fn a_folder_and_its_index_file_are_one_page_if_they_say_the_same() {
    let site = Server::site(0, |request| {
        let own_part = "<p>Go to the <a href='#end'>end</a> of this very page, if you like.</p>";
        match request.path.as_str() {
            "/" | "/index.html" => linking(
                "Home",
                "/index.html /a/index.html /a/ /b/ /b/index.html /c/index.html /d/ /d/index.php"
                    .split(' '),
            ),
            "/a/" | "/a/index.html" => Reply::html(article("A", own_part)),
            "/d/" => Reply::redirect("/d/index.php"),
            path => Reply::page(path),
        }
    });
    for place in PLACES {
        let dir = Scratch::new();
        dir.run(&format!("sheaf crawl {} --out out --strict {place}", site.base)).exits(0);
        let pages = ["/", "/a/index.html", "/b/", "/b/index.html", "/c/index.html", "/d/index.php"];
        assert_eq!(saved(&dir), pages);
        assert_eq!(dir.errors()["/index.html"], format!("duplicate of {}", site.url("/")));
    }
    assert!(site.paths().iter().all(|path| path != "/c/"));
}

#[test]
fn a_list_and_its_first_page_are_one_if_they_say_the_same() {
    let site = Server::site(0, |request| match request.path.as_str() {
        "/" | "/?page=1" => linking("List", ["/?page=1", "/?page=2", "/b", "/b?page=1"]),
        path => Reply::page(path),
    });
    let dir = Scratch::new();
    dir.run(&format!("sheaf crawl {} --out out --strict", site.base)).exits(0);
    assert_eq!(saved(&dir), ["/", "/?page=2", "/b", "/b?page=1"]);
}

#[test]
fn pages_that_differ_in_their_pictures_names_or_numbers_are_no_trap() {
    type Body = fn(usize) -> String;
    let shapes: [(&str, Body); 7] = [
        ("/diary?day=", |n| {
            let mut words = ["rain", "wind", "sun", "fog", "hail", "frost"];
            fastrand::Rng::with_seed(n as u64).shuffle(&mut words);
            format!("<p>{}</p>", words.join(" "))
        }),
        ("/park?day=", |n| format!("<p>On 3 March 2025, {} people came</p>", 9 + n * n * 5 % 41)),
        ("/weather?day=", |n| format!("<p>High {} and low {}</p>", 10 + n * 7 % 20, n * 5 % 9)),
        ("/draw?week=", |n| format!("<p>Week {n}: {} {} {}</p>", n % 9, 20 + n % 7, 40 + n % 5)),
        ("/rota?day=", |n| format!("<p>On duty: {}</p>", ["Ana", "Bo", "Cy", "Di", "Ed"][n % 5])),
        ("/photo?id=", |n| format!("<p><img src=/i/{n}.jpg alt=Photo></p>")),
        ("/members?start=", |n| {
            let letter = |at: usize| char::from(b'a' + (at % 26) as u8);
            format!("<p>A{0}{1} B{0}{1} C{0}{1}</p>", letter(n), letter(n / 26))
        }),
    ];
    for (start, body) in shapes {
        let site = Server::site(0, move |request| {
            let n: usize = request.path[start.len()..].parse().unwrap();
            let next = format!("<p><a href='{start}{}'>Next</a></p>", (n + 1) % 90);
            Reply::html(article("Page", &(body(n) + &next)))
        });
        let dir = Scratch::new();
        dir.run(&format!("sheaf crawl '{}{start}0' --out out", site.base)).exits(0);
        assert_eq!(saved(&dir).len(), 90, "{start}");
    }
}
