//! Pages with no content to keep, and their look-alikes that have some.

use super::*;

#[test]
fn other_kinds_of_file() {
    let cases: [(&[u8], _, _); 6] = [
        (b"%PDF-1.7", Some("text/html"), "application/pdf"),
        (b"<p>source code", Some("Text/Plain; charset=utf-8"), "text/plain"),
        (b"{\"a\": 1}", None, "application/json"),
        (b"<?xml version='1.0'?>\n<rss>", None, "application/xml"),
        (b"\x01\x02\0\0\0\x03abc", None, "application/octet-stream"),
        (b"", Some("image/webp"), "image/webp"),
    ];
    for (body, header, kind) in cases {
        let source = Source { content_type: header.map(String::from), ..source(body) };
        assert_eq!(
            extract(source, &options()).unwrap().content,
            Err(Absence::NotHtml(kind.into()))
        );
    }
}

#[test]
fn html_in_disguise() {
    let content_type = Some("application/octet-stream".into());
    let mislabelled = Source { content_type, ..source("<!DOCTYPE html><p>Hi") };
    for source in [mislabelled, source(b"\xff\xfe<\0p\0>\0H\0i\0")] {
        assert_eq!(extract(source, &options()).unwrap().content.unwrap(), "Hi\n");
    }
}

#[test]
fn nothing_visible() {
    for html in ["", "<title>T</title><p> </p>", "<p hidden>Hi"] {
        assert_eq!(content(html), Err(Absence::Empty), "{html}");
    }
}

#[test]
fn a_refresh_counts_only_on_a_tiny_page_and_to_another() {
    let refresh = |value: &str| format!("<meta http-equiv=Refresh content=\"{value}\"><p>Moved");
    for value in ["0; url=../new", "1;URL='/new#top'", "0, /new"] {
        assert_eq!(content(&refresh(value)), Err(Absence::Refresh("https://a.test/new".into())));
    }
    for value in ["5", "0; url=page", "900; url=/out", "0; url=javascript:go()"] {
        assert_eq!(content(&refresh(value)).unwrap(), "Moved\n", "{value}");
    }
    assert!(content(&(refresh("0; url=/new") + &PROSE.repeat(9))).is_ok());
}

#[test]
fn challenges() {
    for html in [
        "<title>Just a moment...</title><script>go()</script>",
        "<title>Access Denied</title><p>You may not open this. Reference #18.2f",
        "<h1>a.test</h1><p>Verifying you are human. This may take a few seconds.",
        "<title>Host Security Checkpoint</title><p>We’re verifying your browser",
        "<title>Web Firewall - Access Denied</title><p>Block reason: your address is listed.",
        "<title>Robot check</title><p>Tick the box.<div class=g-recaptcha></div>",
        "<body><iframe>Request unsuccessful. Incapsula incident ID: 1</iframe>",
        "<meta http-equiv=refresh content='0;/.well-known/captcha/?r=1'>",
        "<p>a.test</p><script>window._cf_chl_opt = {}</script>",
    ] {
        assert_eq!(content(html), Err(Absence::Challenge), "{html}");
    }
    assert!(content("<title>Access denied</title><p>Run chmod on the folder.").is_ok());
    let article =
        format!("<title>Just a moment</title><p>Verify you are human? {}", PROSE.repeat(20));
    assert!(content(&article).is_ok());
}

#[test]
fn script_shells() {
    for body in [
        "<div id=root></div>",
        "<noscript>You need to enable JavaScript to run this app.</noscript>",
        "<div>Loading...</div>",
        "<div id=root><p>Please wait…</p></div>",
        "<a href=#m>Skip to content</a><app-root></app-root>",
        "<h1>Shop</h1><p>Bitte <a href=/js>aktivieren</a> Sie JavaScript.</p>",
        "<nav><a href=/>Home</a></nav><div id=app></div>",
        "<div id=root></div><div class=cookie-bar><p>We use cookies to count visits.</div>",
        "<div id=app></div><div role=dialog><p>Sign up for our letter, and save.</div>",
        "<div id=app>Loading...</div><div id=blazor-error-ui>An unhandled error has occurred.</div>",
        "<p>Wird geladen…",
        "<p>Please wait while we load the application for you.",
        "<div id=app><h1>{{ title }}</h1><p>{{ body }}</div>",
        "<p>If you are not redirected automatically, follow <a href=/b>this link</a>.",
    ] {
        let html = format!("<body>{body}<script src=app.js></script>");
        assert_eq!(content(&html), Err(Absence::ScriptShell), "{body}");
    }
    assert_eq!(content("<body onload='location=\"/b\"'>"), Err(Absence::ScriptShell));
    assert_eq!(
        content("<p>Closed today.</p><script src=count.js></script>").unwrap(),
        "Closed today.\n"
    );
}

#[test]
fn short_pages_that_use_the_same_words_are_ordinary() {
    for html in [
        "<h1>Contact</h1><p>Verify you are human, then write to us.<textarea></textarea>",
        "<title>Are you a robot?</title><p>A captcha asks a human to tick “I am not a robot”.",
        "<p>If you see “Checking your browser” or “Verify you are human”, wait a little.",
        "<title>Access denied | Help</title><p>If your browser shows this, ask for a role.",
        "<h1>Hours</h1><p>Nine to five.</p><div id=map>Loading...</div>",
        "<p>Old pond, a frog jumps in.</p><div>Please enable JavaScript to see comments.</div>",
        "<h1>Ann Lee</h1><ul><li>Painter<li>Leeds</ul><div id=app></div>",
        "<h1>Cookies</h1><div class=cookie-policy><p>We set none.</div>",
        "<h1>Status 301</h1><p>A page has moved.<p>Readers are redirected.",
        "<h1>Route 12</h1><p>Buses are redirected via Mill Lane on Sunday.",
        "<p>Unser Laden öffnet bald…",
        "<h1>Print a name</h1><pre>{{ user.name }}</pre>",
        "<div class='post tag-consent'><p>We asked first.</div><div id=app></div>",
        "<h1>Loading bay</h1><p>Loading is from six.",
    ] {
        assert!(content(&format!("{html}<script src=a.js></script>")).is_ok(), "{html}");
    }
}

#[test]
fn a_shell_gives_up_the_content_it_carries() {
    let topic = serde_json::json!({ "posts": [{ "cooked": format!("<p>{PROSE}</p>") }] });
    let preloaded = serde_json::json!({ "topic": topic.to_string() }).to_string();
    let article = serde_json::json!({ "@type": "Article", "articleBody": PROSE });
    for carrier in [
        format!("<noscript><h1>Barley</h1><p>{PROSE}</p></noscript>"),
        format!("<div hidden data-preloaded='{preloaded}'></div>"),
        format!("<script>window.state = {topic};start()</script>"),
        format!("<script>data=JSON.parse({:?})</script>", topic.to_string()),
        format!("<script type=application/json>{topic}</script>"),
        format!("<script type=application/ld+json>{article}</script>"),
    ] {
        let html =
            format!("<title>Barley</title><div id=app></div>{carrier}<script src=a></script>");
        assert_eq!(content(&html).unwrap(), format!("Barley\n\n{PROSE}\n"), "{carrier}");
    }
}
