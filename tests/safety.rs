//! Private addresses and secrets.

use std::fs;

use crate::support::*;

/// A site whose sitemap and redirect both lead to another loopback origin.
fn leading_to(other: &Server) -> Server {
    let other = other.base.clone();
    Server::start(move |Request { path, base, .. }| match path.as_str() {
        "/robots.txt" => Reply::status(404),
        "/sitemap.xml" => Reply::text(urlset([
            format!("{base}/own"),
            format!("{base}/away"),
            format!("{other}/listed"),
        ])),
        "/away" => Reply::redirect(&format!("{other}/redirected")),
        path => Reply::page(path),
    })
}

#[test]
fn only_named_origins_may_be_private() {
    let other = Server::site(0, |request| Reply::page(&request.path));
    let site = leading_to(&other);
    let dir = Scratch::new();
    dir.run(&format!("sheaf bulk {} --out out", site.base)).exits(0);
    dir.run("sheaf bulk --out out --resume").exits(0);
    assert_eq!(dir.errors().values().filter(|it| it.starts_with("private address")).count(), 2);
    dir.run("sheaf bulk out/urls.txt --out again").exits(1).says("3  private address");
    dir.pipe(other.url("/piped"), "sheaf bulk - --out piped").exits(1).says("private address");
    assert!(other.requests("/").is_empty());
    dir.run(&format!("sheaf bulk {} --out allowed --allow-private --strict", site.base)).exits(0);
}

#[test]
fn secrets_reach_their_origin_and_nothing_else() {
    let other = Server::site(0, |request| Reply::page(&request.path));
    let site = leading_to(&other);
    let dir = Scratch::new();
    dir.write(
        "jar.txt",
        "\u{feff}# Netscape\r\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tid\tsecret-c\r\n",
    );
    let source = site.base.replace("//", "//me:secret-p@");
    let flags = "--out out --allow-private --header 'X-Key: secret-h' --cookies jar.txt";
    let ran = dir.run(&format!("sheaf bulk {source} {flags} --strict")).exits(0);

    let sent = &site.requests("/own")[0].headers;
    assert_eq!((&*sent["x-key"], &*sent["cookie"]), ("secret-h", "id=secret-c"));
    assert_eq!(sent["authorization"], "Basic bWU6c2VjcmV0LXA=");
    assert_eq!(other.requests("/").len(), 3);
    for request in other.requests("/") {
        assert!(
            ["x-key", "cookie", "authorization"]
                .iter()
                .all(|it| !request.headers.contains_key(*it))
        );
    }
    assert!(!ran.stderr.contains("secret-"));
    for file in walkdir::WalkDir::new(dir.path("out"))
        .into_iter()
        .flatten()
        .filter(|it| it.path().is_file())
    {
        assert!(
            !String::from_utf8_lossy(&fs::read(file.path()).unwrap()).contains("secret-"),
            "{file:?}"
        );
    }
    dir.run("sheaf bulk --out out --resume").refuses(2, "--header 'x-key: <VALUE>', --cookies");
    dir.run(&format!("sheaf bulk {source} {flags} --resume")).exits(0);
    assert!(!dir.run("sheaf map x.xml --header secret-h").exits(2).stderr.contains("secret-"));
}

#[test]
fn a_cookie_file_that_is_of_no_use_is_named() {
    let site = Server::site(0, |request| Reply::page(&request.path));
    let dir = Scratch::new();
    let convert = |file| dir.run(&format!("sheaf convert {} --cookies {file}", site.url("/a")));
    dir.write("old.txt", "127.0.0.1\tFALSE\t/\tFALSE\t1\tid\tx\n");
    convert("old.txt").exits(0).says("all have expired");
    dir.write("other.txt", "a.example\tFALSE\t/\tFALSE\t0\tid\tx\n");
    convert("other.txt").exits(0).says("has nothing for http://127.0.0.1");
    dir.write("bad.json", "[\n\n{\"name\": \"id\", \"value\": \"x\"}]");
    convert("bad.json").refuses(1, "at line 3");
}

#[test]
fn two_logins_for_one_origin_are_refused() {
    let (site, dir) = (Server::site(0, |request| Reply::page(&request.path)), Scratch::new());
    let urls =
        ["ann:a", "bo:b"].map(|it| site.url(&format!("/{it}")).replace("//", &format!("//{it}@")));
    dir.write("list.txt", urls.join("\n"));
    dir.run("sheaf bulk list.txt --out out").refuses(2, "different logins");
    dir.write("job.json", serde_json::json!({"op": "fetch", "urls": urls}).to_string());
    dir.run("sheaf batch job.json").refuses(2, "different logins");
}

#[test]
fn a_list_with_several_origins_must_say_where_secrets_go() {
    let [one, two] = [(); 2].map(|()| Server::site(0, |request| Reply::page(&request.path)));
    let dir = Scratch::new();
    dir.write("both.txt", format!("{}\n{}", one.url("/a"), two.url("/a")));
    dir.run("sheaf bulk both.txt --out out --header 'K: v'").refuses(2, "--credentials-for");
    dir.run(&format!(
        "sheaf bulk both.txt --out out --header 'K: v' --credentials-for {}",
        two.base
    ))
    .exits(0);
    let keyed = |site: &Server, path| site.requests(path)[0].headers.contains_key("k");
    assert!(!keyed(&one, "/a") && keyed(&two, "/a"));
    dir.write("one.txt", one.url("/b"));
    dir.run("sheaf bulk one.txt --out single --header 'K: v'").exits(0);
    assert!(keyed(&one, "/b"));
}

#[test]
fn a_proxy_carries_requests_and_is_no_way_round_the_address_rule() {
    let unnamed = Server::site(0, |request| Reply::page(&request.path));
    let listed = [String::from("http://site.invalid/a"), unnamed.url("/b")];
    let proxy = Server::start(move |request| match request.path.as_str() {
        "http://site.invalid/robots.txt" => Reply::status(404),
        "http://site.invalid/sitemap.xml" => Reply::text(urlset(listed.clone())),
        path => Reply::page(path),
    });
    let dir = Scratch::new();
    let with_login = proxy.base.replace("//", "//me:secret@");
    dir.run(&format!("sheaf bulk http://site.invalid --out out --proxy {with_login}")).exits(0);
    assert!(proxy.requests("http://site.invalid/a")[0].headers.contains_key("proxy-authorization"));
    assert!(dir.errors()["/b"].starts_with("private address"));
    assert!(proxy.requests(&unnamed.base).is_empty());
    dir.run("sheaf bulk --out out --resume").refuses(2, "--proxy");
}

#[test]
fn an_export_resumes_through_its_jobs_proxy() {
    let site = Server::site(0, |request| Reply::page(&request.path));
    let proxy = Server::start(|Request { path, repeats, .. }| match repeats {
        0 if path.ends_with("/b") => Reply::status(500),
        _ => Reply::page(path),
    });
    let dir = Scratch::new();
    dir.write("list.txt", format!("{}\n{}", site.url("/a"), site.url("/b")));
    let shared = format!("--state sqlite:s.db --name j --retries 0 --proxy {}", proxy.base);
    dir.run(&format!("sheaf bulk list.txt --out out {shared}")).exits(0);
    dir.run("sheaf bulk --out out --resume --strict").exits(0);
    assert!(site.paths().is_empty());
}

#[test]
fn secrets_that_stay_behind_on_one_site_are_mentioned() {
    let other = Server::site(0, |request| Reply::page(&request.path));
    let listed = other.url("/p");
    let site = Server::start(move |_| Reply::text(urlset([listed.clone()])));
    let line =
        format!("sheaf bulk {} --out out --allow-private --header 'X-Key: k'", site.url("/map"));
    Scratch::new().run(&line).exits(0).says(&format!("not sent to {}", other.base));
    assert!(!other.requests("/p")[0].headers.contains_key("x-key"));
}
