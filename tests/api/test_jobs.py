"""Crawls and batches."""

import time
from concurrent.futures import ThreadPoolExecutor

from hosts import urls_of
from loopback import Reply, article


def crawl(api, site, path="/", **options):
    started = api.ok("POST", "/v2/crawl", {"url": site.url(path), **options})
    return [url.removeprefix(site.base) for url in urls_of(api.documents(started))]


def test_a_batch_accounts_for_every_url(api, site):
    urls = site.add(40)
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /hidden"
    listed = [*urls, urls[0], site.url("/gone"), site.url("/hidden"), "not a url"]
    started = api.ok("POST", "/v2/batch/scrape", {"urls": listed, "formats": ["links"]})
    assert started["invalidURLs"] == ["not a url"]
    assert urls_of(api.documents(started)) == sorted(urls)
    failed = api.ok("GET", started["url"] + "/errors")
    assert [(it["url"], it["error"]) for it in failed["errors"]] == [(listed[-3], "http 404")]
    assert failed["robotsBlocked"] == [site.url("/hidden")]
    page = api.ok("GET", started["url"] + "?skip=30&limit=4")
    assert len(page["data"]) == 4 and page["next"].endswith("?skip=34&limit=4")
    proxies = {"Proto": "https, http", "Host": "outer.test, inner.test", "Prefix": "/sheaf/"}
    headers = {f"X-Forwarded-{name}": value for name, value in proxies.items()}
    page = api.ok("GET", started["url"] + "?limit=4", headers=headers)
    assert page["next"].startswith("https://outer.test/sheaf/v2/batch/scrape/")


def test_a_crawl_keeps_to_its_bounds(api, site, sites):
    other = sites()
    other.pages["/"] = article("Other", links=["/further"])
    links = ["a", "a#part", "a?utm_source=x", "old", "/blog/x", "skip/me", other.url()]
    site.pages |= {
        "/docs/": article("Docs", links=links),
        "/docs/a": article("A", links=["deep"]),
        "/docs/old": Reply(status=301, headers={"Location": "/docs/a"}),
    }
    site.pages |= {
        it: article(it) for it in ["/docs/deep", "/docs/skip/me", "/blog/x", "/docs/map"]
    }
    site.sitemap(["/docs/map", "/blog/x"])
    linked = ["/docs/", "/docs/a", "/docs/deep", "/docs/skip/me"]
    assert crawl(api, site, "/docs/") == sorted([*linked, "/docs/map"])
    assert crawl(api, site, "/docs/", sitemap="only") == ["/docs/", "/docs/map"]
    plain = {"path": "/docs/", "sitemap": "skip"}
    assert crawl(api, site, **plain, excludePaths=["^/docs/skip"]) == linked[:3]
    assert crawl(api, site, **plain, includePaths=["/a$"]) == linked[:2]
    assert "/docs/deep" not in crawl(api, site, **plain, maxDiscoveryDepth=1)
    assert crawl(api, site, **plain, crawlEntireDomain=True) == ["/blog/x", *linked]
    assert other.hits() == []
    assert other.url() in crawl(api, site, **plain, allowExternalLinks=True)
    assert other.hits("/further") == []


def test_the_limit_is_exact_and_failures_do_not_count(api, site):
    site.add(60)
    for number in range(0, 60, 3):
        del site.pages[f"/p/{number}"]
    assert len(set(crawl(api, site, limit=25))) == 25


def test_the_scope_follows_the_seed(api, site, sites):
    moved = sites()
    moved.pages["/"] = Reply(status=301, headers={"Location": site.url("/en/")})
    site.pages |= {"/en/": article("Top", links=["a"]), "/en/a": article("A", links=["./"])}
    documents = api.documents(api.ok("POST", "/v2/crawl", {"url": moved.url()}))
    assert [it["metadata"]["url"] for it in documents] == [site.url("/en/"), site.url("/en/a")]


def test_cancel_resume_and_delete(api, site):
    urls = site.add(60, delay=0.25)
    started = api.ok("POST", "/v2/batch/scrape", {"urls": urls, "maxConcurrency": 3})
    api.wait(started, lambda job: job["completed"] > 0)
    assert api.ok("DELETE", started["url"])["status"] == "cancelled"
    time.sleep(1)
    fetched, job = len(site.hits()), api.ok("GET", started["url"])
    time.sleep(0.5)
    assert (job["status"], len(site.hits())) == ("cancelled", fetched) and job["completed"] < 60

    api.ok("POST", f"/sheaf/jobs/{started['id']}/resume")
    assert urls_of(api.documents(started)) == sorted(urls)
    assert api.call("DELETE", started["url"]).status_code == 409
    best = api.ok("POST", "/sheaf/rank", {"query": "17", "job": started["id"]})["data"]
    assert [it["item"]["url"] for it in best] == [urls[17]]
    api.ok("DELETE", f"/sheaf/jobs/{started['id']}")
    assert api.call("GET", started["url"]).status_code == 404


def test_overlapping_polls_double_nothing(api, site):
    urls = site.add(150, delay=0.05)
    started = api.ok("POST", "/v2/crawl", {"url": site.url()})
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(api.wait, [started] * 4))
    assert urls_of(api.documents(started)) == sorted([site.url(), *urls])


def test_a_request_that_is_sent_again_is_one_job(api, site):
    urls, headers = site.add(2), {"x-idempotency-key": site.base}
    ids = {api.ok("POST", "/v2/batch/scrape", {"urls": urls}, headers=headers)["id"] for _ in "ab"}
    assert len(ids) == 1
    assert api.call("POST", "/v2/batch/scrape", {"urls": urls[:1]}, headers).status_code == 409


def test_a_job_tracks_changes_and_sends_its_headers(api, site):
    urls = site.add(2)
    options = {"formats": ["markdown", "changeTracking"], "headers": {"X-Secret": "s"}}

    def changes():
        documents = api.documents(api.ok("POST", "/v2/batch/scrape", {"urls": urls, **options}))
        return sorted(it["changeTracking"]["changeStatus"] for it in documents)

    assert changes() == ["new", "new"]
    site.pages["/p/1"] = article("Another")
    assert changes() == ["changed", "same"]
    assert dict(site.log)["/p/0"]["X-Secret"] == "s"
    page = site.pages.pop("/p/1")
    assert (changes(), changes()) == (["removed", "same"], ["same"])
    site.pages["/p/1"] = page
    assert changes() == ["new", "same"]
    api.refuses(400, "origin", "/v2/batch/scrape", {"urls": [*urls, "http://a.test/"], **options})


def test_jobs_go_on_after_a_kill(kind, launch, site):
    host, urls = launch(kind), site.add(120, delay=0.2)
    started = host.ok("POST", "/v2/crawl", {"url": site.url(), "maxConcurrency": 4})
    before = host.wait(started, lambda job: job["completed"] > 5)
    host.kill()
    assert before["status"] == "scraping"
    host.start()
    assert urls_of(host.documents(started)) == sorted([site.url(), *urls])
    assert len(site.hits("/p/")) < 140


def test_limits(kind, launch, site):
    host, urls = launch(kind, max_jobs=1, max_pages=30, keep_secs=3), site.add(31, delay=1)
    host.refuses(413, "30", "/v2/batch/scrape", {"urls": urls})
    host.refuses(413, "30", "/v2/crawl", {"url": site.url(), "limit": 31})
    started = host.ok("POST", "/v2/batch/scrape", {"urls": urls[:30], "maxConcurrency": 1})
    host.refuses(429, "jobs at once", "/v2/crawl", {"url": site.url()})
    host.ok("DELETE", started["url"])
    host.ok("POST", "/v2/batch/scrape", {"urls": urls[:1]})
    time.sleep(4.5)
    assert host.call("GET", started["url"]).status_code == 404


def test_callers_with_other_secrets_never_share_a_job(api, site):
    urls, key = site.add(2), {"x-idempotency-key": site.base}
    bodies = [{"urls": urls, "headers": {"X-User": user}} for user in ["ann", "ann", "bo"]]
    ids = [api.ok("POST", "/v2/batch/scrape", body, headers=key)["id"] for body in bodies]
    assert ids[0] == ids[1] != ids[2]
    rivals = [url.replace("//", f"//{user}:pw@") for user, url in zip(["ann", "bo"], urls)]
    assert "different logins" in api.call("POST", "/v2/batch/scrape", {"urls": rivals}).text


def test_a_crawl_takes_the_sitemap_of_where_it_lands_and_no_excluded_redirect(api, site):
    site.pages |= {path: article(path) for path in ["/v2/unlinked", "/v2/private"]}
    site.pages["/v2/"] = article("Two", links=["/v2/old"])
    for path, to in {"/latest/": "/v2/", "/v2/old": "/v2/private"}.items():
        site.pages[path] = Reply(status=302, headers={"Location": to})
    site.sitemap(["/v2/", "/v2/unlinked"])
    assert crawl(api, site, "/latest/", excludePaths=["private"]) == ["/latest/", "/v2/unlinked"]
    assert site.hits("/v2/private") == []


def test_a_crawl_that_could_follow_no_link_says_why(api, site):
    site.pages["/docs/intro"] = article("Intro", links=["/docs/next"])
    started = api.ok("POST", "/v2/crawl", {"url": site.url("/docs/intro")})
    assert len(api.documents(started)) == 1
    assert "crawlEntireDomain" in api.ok("GET", started["url"])["warning"]
