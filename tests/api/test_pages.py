"""The routes that answer at once."""

import gzip

import pytest
from loopback import Reply, article
from openapi_spec_validator import validate

SCHEMA = {"base_selector": "li.item", "fields": [{"name": "size", "selector": "b"}]}


def test_each_format_comes_from_one_fetch(api, site):
    extra = "<p onclick='x()'>See <a href='b'>the next</a>.</p><script>x()</script>"
    site.pages["/a"] = page = article("Café", extra)
    document = api.scrape(
        site.url("/a"), formats=["markdown", {"type": "html"}, "rawHtml", "links"]
    )
    assert document["markdown"].startswith("# Café\n") and "Home" not in document["markdown"]
    assert f'<p>See <a href="{site.url("/b")}">' in document["html"]
    assert "script" not in document["html"] and "<nav" not in document["html"]
    assert (document["rawHtml"], document["links"]) == (page, [site.url("/"), site.url("/b")])
    facts = {"title": "Café", "language": "en", "statusCode": 200, "sourceURL": site.url("/a")}
    assert facts.items() <= document["metadata"].items()
    assert site.hits("/a") == ["/a"]


def test_content_options(api, site):
    site.pages["/"] = article("Top", "<p class=ad>Buy this now.</p>")
    assert "Home" in api.scrape(site.url(), onlyMainContent=False)["markdown"]
    assert api.scrape(site.url(), includeTags=[".ad"])["markdown"] == "Buy this now.\n"
    assert "Buy" not in api.scrape(site.url(), excludeTags=[".ad"])["markdown"]
    assert "markdown" not in api.scrape(site.url(), formats=["links"])


def test_redirects_compression_and_encodings(api, site):
    headers = {"Content-Encoding": "gzip", "Content-Type": "text/html; charset=shift_jis"}
    site.pages["/new"] = Reply(gzip.compress(article("日本").encode("sjis")), headers=headers)
    site.pages["/old"] = Reply(status=301, headers={"Location": "/new"})
    document = api.scrape(site.url("/old"), formats=["markdown", "rawHtml"])
    assert "# 日本" in document["markdown"] and "日本" in document["rawHtml"]
    assert document["metadata"]["url"] == site.url("/new")


def test_failures_name_their_cause(api, site):
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /hidden"
    site.pages["/pdf"] = Reply("%PDF-1.4", headers={"Content-Type": "application/pdf"})
    site.pages["/slow"] = Reply(article("Slow"), delay=5)
    api.refuses(403, "robots.txt", "/v2/scrape", {"url": site.url("/hidden")})
    api.refuses(422, "not html: application/pdf", "/v2/scrape", {"url": site.url("/pdf")})
    api.refuses(408, "timeout", "/v2/scrape", {"url": site.url("/slow"), "timeout": 500})
    gone = api.scrape(site.url("/gone"))
    assert (gone["metadata"]["statusCode"], gone.get("markdown")) == (404, None)


@pytest.mark.parametrize(
    "cause, options",
    [
        ("summary", {"formats": ["summary"]}),
        ("json", {"formats": [{"type": "json", "prompt": "x"}]}),
        ("screenshot", {"formats": ["screenshot"]}),
        ("waitFor", {"waitFor": 100}),
        ("actions", {"actions": [{"type": "click", "selector": "a"}]}),
        ("mobile", {"mobile": True}),
        ("proxy", {"proxy": "http://127.0.0.1:1"}),
        ("plugin", {"plugin": "a.wasm"}),
        ("onlyMainContnt", {"onlyMainContnt": False}),
        ("a[[", {"includeTags": ["a[["]}),
        ("Host", {"headers": {"Host": "elsewhere"}}),
        ("not an http", {"url": "file:///etc/hostname"}),
        ("not an http", {"url": "/etc/hostname"}),
    ],
)
def test_refusals_come_by_name_before_any_fetch(api, site, cause, options):
    api.refuses(400, cause, "/v2/scrape", {"url": site.url(), **options})
    assert site.hits() == []


def test_malformed_requests(api):
    assert api.call("POST", "/v2/scrape", data="{").status_code == 400
    api.refuses(400, "url", "/v2/scrape", {})
    api.refuses(404, "/v2/search", "/v2/search", {})
    assert api.call("GET", "/v2/scrape").status_code == 405
    assert api.call("GET", "/v2/crawl/none").status_code == 404


def test_headers_and_cookies_stay_with_their_caller_and_origin(api, site, sites):
    other = sites()
    other.pages["/"] = site.pages["/"] = article("Here")
    site.pages["/away"] = Reply(status=302, headers={"Location": other.url(), "Set-Cookie": "a=1"})
    api.scrape(site.url("/away"), headers={"X-Secret": "s"})
    api.scrape(site.url())
    seen = dict(site.log)
    assert seen["/away"]["X-Secret"] == "s"
    assert not any(headers["X-Secret"] for _, headers in other.log)
    assert (seen["/"]["X-Secret"], seen["/"]["Cookie"]) == (None, None)


def test_change_tracking(api, site):
    def track(**format):
        formats = ["markdown", {"type": "changeTracking", "modes": ["git-diff"], **format}]
        return api.scrape(site.url(), formats=formats)["changeTracking"]

    site.pages["/"] = article("Price", "<p>It costs five.</p>")
    assert (track()["previousScrapeAt"], track()["changeStatus"]) == (None, "same")
    site.pages["/"] = article("Price", "<p>It costs six.</p>")
    change = track()
    assert change["changeStatus"] == "changed" and change["previousScrapeAt"]
    assert "-It costs five.\n+It costs six." in change["diff"]["text"]
    assert track(tag="other")["changeStatus"] == "new"
    signed_in = api.scrape(site.url(), formats=["changeTracking"], headers={"Cookie": "me=1"})
    assert signed_in["changeTracking"]["changeStatus"] == "new"
    del site.pages["/"]
    assert track()["changeStatus"] == "removed"


def test_map(api, site):
    def urls(path="/", **options):
        links = api.ok("POST", "/v2/map", {"url": site.url(path), **options})["links"]
        return [link["url"].removeprefix(site.base) for link in links]

    site.pages["/"] = article("Home", links=["/linked", "/docs/oven", "https://elsewhere.test/"])
    assert urls() == ["/", "/linked", "/docs/oven"]
    site.sitemap(["/docs/oven", "/docs/dough", "/blog/a"])
    assert urls() == ["/docs/oven", "/docs/dough", "/blog/a", "/", "/linked"]
    assert urls(sitemap="only") == urls("/sitemap.xml") == ["/docs/oven", "/docs/dough", "/blog/a"]
    assert urls("/docs") == urls(limit=2) == ["/docs/oven", "/docs/dough"]
    assert urls(search="dough") == ["/docs/dough"]


def test_our_own_routes(api, site):
    html = (
        "<meta charset=latin1><h1>Größe</h1><ul><li class=item><b>Large</b> <a href=x>more</a></ul>"
    )
    site.pages["/"] = html
    converted = api.ok("POST", "/sheaf/convert", {"html": html, "url": "https://a.test/"})["data"]
    assert "# Größe" in converted["markdown"] and "(https://a.test/x)" in converted["markdown"]
    for page in [{"html": html}, {"url": site.url()}]:
        found = api.ok("POST", "/sheaf/records", {"schema": SCHEMA, **page})
        assert found["data"]["records"] == [{"size": "Large"}]
    api.refuses(400, "fields", "/sheaf/records", {"schema": {"fields": 1}, "html": html})

    checked = api.ok("POST", "/sheaf/validate", {"urls": [site.url(), site.url("/no"), "a b"]})
    assert [it["alive"] for it in checked["data"]] == [True, False, False]
    assert checked["data"][1]["error"] == "http 404"
    items = ["wheat bread", {"text": "rye and more rye"}, "rye among many other grains"]
    ranked = api.ok("POST", "/sheaf/rank", {"query": "rye", "items": items})
    assert [it["index"] for it in ranked["data"]] == [1, 2]


def test_the_openapi_document_is_valid(api):
    document = api.ok("GET", "/openapi.json")
    validate(document)
    assert {"/v2/scrape", "/v2/crawl/{id}", "/sheaf/rank"} <= document["paths"].keys()
    assert "onlyMainContent" in document["components"]["schemas"]["ScrapeRequest"]["properties"]


def test_a_page_with_no_content_still_has_its_source(api, site):
    site.pages["/"] = "<canvas></canvas>"
    assert api.scrape(site.url(), formats=["rawHtml"])["rawHtml"] == "<canvas></canvas>"
