"""`--resume` on a shared job that missed some pages."""

import json

import pytest
from loopback import Reply, article
from test_workers import fill, job

DOWN = Reply(status=503)


def test_failures_reach_the_store_the_sink_and_the_folder(sheaf, site, state, start_redis):
    server = start_redis()
    fill(site, 40)
    sheaf.run("bulk", site.url(), "--out=alone")
    healthy = dict(site.pages)
    site.pages |= {"/p/3": DOWN, "/p/5": DOWN}
    words = ["bulk", site.url(), *job(state), "--retries=0", "--out=out", "--resume"]
    words += ["--sink", server.url, "--sink=pages.jsonl"]
    assert "38 saved" in sheaf.run(*words)
    site.pages["/p/3"] = healthy["/p/3"]
    assert "39 saved" in sheaf.run(*words)
    site.pages |= healthy
    site.log.clear()
    assert "40 saved" in sheaf.run(*words, "--strict")
    assert site.hits("/p/") == ["/p/5"]

    sheaf.run("export", *job(state), "--out=fresh")
    alone = sheaf.files("alone")
    assert sheaf.files("out") == sheaf.files("fresh") == alone
    sunk = map(json.loads, server.client.hvals("sheaf:pages:job"))
    assert sorted(page["markdown"] for page in sunk) == sorted(alone.values())
    assert len((sheaf.folder / "pages.jsonl").read_text().splitlines()) == 40


def test_a_retried_page_is_as_deep_as_before(sheaf, site, state):
    paths = ["/", "/1", "/2", "/3", "/4"]
    healthy = {path: article(path, links=paths[n + 1 : n + 2]) for n, path in enumerate(paths)}
    words = ["crawl", site.url(), *job(state), "--retries=0", "--max-depth=3", "--resume"]
    for saved, down in enumerate(paths[:4]):
        site.pages = healthy | {down: DOWN}
        assert f"{saved} saved, 1 failed" in sheaf.run(*words, code=int(saved == 0))
    site.pages = healthy
    assert "4 saved, 0 failed" in sheaf.run(*words)
    assert site.hits("/4") == []


def test_a_sitemap_is_read_again(sheaf, site, start_redis):
    fill(site, 3)
    index = "".join(f"<sitemap><loc>{site.url(it)}</loc></sitemap>" for it in ["/a.xml", "/b.xml"])
    site.pages |= {"/b.xml": DOWN, "/index.xml": f"<sitemapindex>{index}</sitemapindex>"}
    whole = site.pages["/sitemap.xml"]
    site.sitemap(["/p/0"])
    site.pages["/a.xml"] = site.pages["/sitemap.xml"]
    words = ["bulk", site.url("/index.xml"), *job(start_redis().url), "--retries=0", "--resume"]
    words += ["--lease-secs=600", "--out=out"]
    assert "1 saved" in sheaf.run(*words)
    site.pages["/index.xml"] = [DOWN, site.pages["/index.xml"]]
    assert "1 saved" in sheaf.run(*words)
    site.pages["/b.xml"] = whole
    assert "3 saved" in sheaf.run(*words, "--strict")
    assert len(site.hits("/p/")) == len(sheaf.files("out")) == 3


@pytest.mark.parametrize("sink", ["pages.jsonl", "pages.csv"])
def test_a_file_gets_each_page_once_in_whatever_order(sheaf, site, sink):
    fill(site, 4)
    site.pages["/p/1"] = [DOWN, site.pages["/p/1"]]
    words = ["bulk", site.url(), *job("sqlite:jobs.db"), "--retries=0", "--no-shuffle", "--resume"]
    for _ in range(3):
        sheaf.run(*words, "--sink", sink)
    text = (sheaf.folder / sink).read_text()
    assert [text.count(f"# /p/{n}") for n in range(4)] == [1] * 4


def test_retries_end_at_the_page_limit(sheaf, site):
    site.add(6)
    healthy = dict(site.pages)
    site.pages |= {f"/p/{n}": DOWN for n in range(5)}
    words = ["crawl", site.url(), *job("sqlite:jobs.db"), "--retries=0", "--max-pages=4"]
    assert "2 saved, 5 failed" in sheaf.run(*words, "--out=out")
    site.pages = healthy
    assert "4 saved" in sheaf.run(*words, "--out=out", "--resume")
