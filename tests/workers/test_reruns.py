"""Rounds of a shared job, whose sink on a server must end as its folder does."""

import json

import pytest
from loopback import Reply, article
from test_workers import fill, job


@pytest.fixture
def server(start_redis):
    return start_redis()


def sunk(server, site):
    pages = server.client.hgetall("sheaf:pages:job").items()
    return {url.removeprefix(site.base): json.loads(page)["markdown"] for url, page in pages}


def moved(to):
    return Reply(status=301, headers={"Location": to})


@pytest.mark.parametrize("command", ["bulk", "crawl"])
def test_a_moved_page_is_in_the_sink_once(sheaf, site, server, command):
    site.add(3)
    site.sitemap(["/", "/p/0", "/p/1", "/p/2"])
    words = [command, site.url(), *job(server.url), "--track-changes", "--sink", server.url]
    sheaf.run(*words)
    site.pages |= {"/new": site.pages["/p/1"], "/p/1": moved("/new")}
    site.sitemap(["/", "/p/0", "/p/1", "/p/2", "/new"])
    for _ in range(2):
        sheaf.run(*words)
        assert sorted(sunk(server, site)) == ["/", "/new", "/p/0", "/p/2"]


def test_a_crawl_exports_a_redirected_page_from_its_sink(sheaf, site, server):
    site.add(1)
    site.pages |= {"/new": article("New"), "/p/0": moved("/new")}
    sheaf.run("crawl", site.url(), *job(server.url), "--sink", server.url, "--out=out", "--strict")
    assert sorted(sheaf.files("out").values()) == sorted(sunk(server, site).values())
    assert "/new" in sunk(server, site)


def test_pages_outlast_the_rounds_that_could_not_check_them(sheaf, site, state, server):
    site.add(3)
    words = ["crawl", site.url(), *job(state), "--track-changes", "--sink", server.url]
    words += ["--retries=0", "--sink=news.jsonl"]
    sheaf.run(*words)
    site.pages["/"] = Reply(status=503)
    for _ in range(2):
        assert "http 503" in sheaf.run(*words)
        assert len(sunk(server, site)) == 4
    site.pages["/"] = article("Home", links=["/p/0", "/p/2"])
    assert "removed from the sinks: 1" in sheaf.run(*words)
    assert sorted(sunk(server, site)) == ["/", "/p/0", "/p/2"]
    news = map(json.loads, (sheaf.folder / "news.jsonl").read_text().splitlines()[4:])
    assert [(it["change"], it["url"]) for it in news] == [("removed", site.url("/p/1"))]


def test_the_template_is_kept(sheaf, site, server):
    fill(site, 30)
    words = ["bulk", site.url(), *job(server.url), "--track-changes", "--sink", server.url]
    sheaf.run(*words)
    site.sitemap(["/p/0", "/p/1"])
    sheaf.run(*words)
    sheaf.run(*words, "--out=out")
    pages = [*sunk(server, site).values(), *sheaf.files("out").values()]
    assert len(pages) == 4 and not any("notice" in page for page in pages)


def test_a_round_of_another_form_is_refused_before_it_starts(sheaf, site, server):
    fill(site, 2)
    words = ["bulk", site.url(), *job(server.url), "--track-changes"]
    sheaf.run(*words, "--front-matter")
    site.log.clear()
    assert "--front-matter" in sheaf.run(*words, code=2)
    assert site.hits() == []


def test_resuming_replaces_a_sinks_password(sheaf, site, start_redis, tmp_path):
    server = start_redis()
    fill(site, 2)
    for password in ["old", "new"]:
        server.client.execute_command("ACL SETUSER me resetpass on ~* +@all", f">{password}")
        sink = server.url.replace("//", f"//me:{password}@")
        words = ["bulk", site.url(), *job(f"sqlite:{tmp_path}/jobs.db"), "--sink", sink]
        assert "2 saved" in sheaf.run(*words, "--resume", f"--out={password}")
