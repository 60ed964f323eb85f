"""What only the edge does."""

import contextlib
import gzip
import re
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest
import requests
from edge_hosts import Edge
from hosts import ROOT, urls_of
from loopback import Reply, Site, article

Start = Callable[..., Edge]

CONFORMANCE = """
spin_manifest_version = 2
application.name = "conformance"
trigger.http = [{ route = "/...", component = "check" }]
[component.check]
source = "target/edge/wasm32-wasip2/release/examples/conformance.wasm"
sqlite_databases = ["default"]
key_value_stores = ["default"]
"""
# Too many elements for 128 MiB, in a page that is within the limit.
DENSE = "<p>a<b>b</b>" * 650_000
TRAPPED = "parser failed: it or its plugin trapped or ran out of memory: see the log of `parser`"


@pytest.fixture
def start(edge_kind: type[Edge], launch: Start) -> Start:
    return lambda **options: launch(edge_kind, **options)


def with_plugin() -> str:
    """spin.toml, changed as its last comment says."""
    before, after = (ROOT / "spin.toml").read_text().split("# To add a plugin")
    lines = re.findall(r"^# (.*)\n", after, re.MULTILINE)
    return before[: before.rindex("source = ")] + "\n".join(lines)


def batch(host: Edge, urls: list[str], **options: Any) -> Any:
    return host.ok("POST", "/v2/batch/scrape", {"urls": urls, **options})


def errors(host: Edge, started: Any) -> dict[str, str]:
    return {it["url"]: it["error"] for it in host.ok("GET", started["url"] + "/errors")["errors"]}


def stored_brotli(data: bytes) -> bytes:
    """One uncompressed meta-block and an empty last one, as RFC 7932 lays them out."""
    return ((len(data) - 1) << 4 | 1 << 20).to_bytes(3, "little") + data + b"\x03"


def test_the_store_keeps_the_engines_promises(start: Start) -> None:
    host = start(manifest=CONFORMANCE)
    assert host.call("GET", f"/{host.store}").text == "passed", host.log()


def test_with_no_key_it_says_how_to_set_one(start: Start, site: Site) -> None:
    host = start(key=None)
    host.refuses(401, "SPIN_VARIABLE_API_KEY", "/v2/scrape", {"url": site.url()})
    assert host.call("GET", "/sheaf/jobs", headers={"Authorization": "Bearer "}).status_code == 401
    assert site.hits() == []


def test_a_bad_variable_is_named(start: Start) -> None:
    host = start(variables={"store": "redis"})
    host.refuses(500, "`store` must be sqlite or key-value", "/sheaf/advance", {})


def test_the_runtime_configuration_blocks_loopback_by_itself(start: Start, site: Site) -> None:
    host = start(allow_private=True, blocks_private=True)
    host.refuses(403, "private address", "/v2/scrape", {"url": site.add(1)[0]})
    assert site.hits() == []


def test_the_parser_cannot_be_reached(start: Start, site: Site) -> None:
    host, name = start(), "parser.spin.internal"
    # Spin hangs up on this name, and the test host gives the request to the API.
    with contextlib.suppress(requests.ConnectionError):
        assert host.call("POST", "/", {}, {"Host": name, "Authorization": ""}).status_code == 401
    site.pages["/"] = Reply(status=302, headers={"Location": f"http://{name}/"})
    for url in [f"http://{name}/", site.url()]:
        host.refuses(422, "a part of this application", "/v2/scrape", {"url": url})


def test_bodies_are_decoded_and_must_be_whole(start: Start, site: Site) -> None:
    host, page = start(), article("Packed").encode()
    for coding, body in [
        ("gzip", gzip.compress(page)),
        ("deflate", zlib.compress(page)),
        ("deflate", zlib.compress(page, wbits=-15)),
        ("br", stored_brotli(page)),
    ]:
        site.pages["/"] = Reply(body, headers={"Content-Encoding": coding})
        assert host.scrape(site.url())["markdown"].startswith("# Packed")
        site.pages["/"] = Reply(body[:-9], headers={"Content-Encoding": coding})
        host.refuses(422, "incomplete body", "/v2/scrape", {"url": site.url()})
    site.pages["/"] = Reply(page, headers={"Content-Length": 9999, "Connection": "close"})
    host.refuses(422, "incomplete body", "/v2/scrape", {"url": site.url()})
    assert site.hits("/robots.txt") == ["/robots.txt"]
    assert all("Transfer-Encoding" not in headers for _, headers in site.log)


def test_large_pages_at_once_fit_in_memory(start: Start, site: Site) -> None:
    host, urls = start(), site.add(20)
    large = article("Large", f"<script>{'x' * (7 << 20)}</script>")
    site.pages |= {f"/p/{n}": large for n in range(18)}
    site.pages["/p/18"] = "x" * (9 << 20)
    site.pages["/p/19"] = Reply(
        gzip.compress(bytes(200 << 20)), headers={"Content-Encoding": "gzip"}
    )
    started = batch(host, urls)
    assert urls_of(host.documents(started)) == sorted(urls[:18])
    assert errors(host, started) == dict.fromkeys(urls[18:], "too large: over 8 MiB")


def test_large_scrapes_at_once_fit_in_memory(start: Start, site: Site) -> None:
    """Spin gives all of these to one instance."""
    host, page = start(), article("Large", f"<script>{'x' * (7 << 20)}</script>")
    site.pages["/"] = Reply(page, delay=0.3)
    with ThreadPoolExecutor(12) as pool:
        scrapes = [pool.submit(host.scrape, site.url(), formats=["rawHtml"]) for _ in range(12)]
        assert [len(it.result()["rawHtml"]) for it in scrapes] == [len(page)] * 12


def test_a_page_that_traps_fails_alone_and_once(start: Start, site: Site) -> None:
    host, urls = start(), site.add(30)
    site.pages["/p/3"] = DENSE
    started = batch(host, urls)
    assert urls_of(host.documents(started)) == sorted(urls[:3] + urls[4:])
    assert errors(host, started) == {urls[3]: TRAPPED}
    assert site.hits().count("/p/3") == 1


def test_a_plugin_answers_and_fails_only_its_own_pages(start: Start, site: Site) -> None:
    host = start(manifest=with_plugin(), variables={"plugin_options": "cause=not+this+one"})
    urls, faults = site.add(8), ["/refuse", "/trap", "/loop"]
    site.pages |= {path: article(path) for path in faults}
    document = host.scrape(urls[0], formats=["markdown", "html"])
    assert document["markdown"].endswith("\nMade by my plugin.\n") and "<h1>" in document["html"]
    started = batch(host, [*urls, *map(site.url, faults)])
    assert urls_of(host.documents(started)) == sorted(urls)
    assert errors(host, started) == {
        site.url("/refuse"): "plugin faulty failed: not this one",
        site.url("/trap"): TRAPPED,
        site.url("/loop"): "parser failed: over the limit of 8 s",
    }
    assert [site.hits(path) for path in faults] == [[path] for path in faults]


def test_a_scheduler_moves_every_job_on_a_slice_at_a_time(start: Start, site: Site) -> None:
    host, urls = start(), site.add(24, delay=0.5)
    jobs = [batch(host, half, maxConcurrency=2) for half in [urls[:12], urls[12:]]]
    time.sleep(0.5)
    assert site.hits() == []
    first = host.ok("POST", "/sheaf/advance")["jobs"]
    assert [0 < job["completed"] < 12 for job in first] == [True, True]
    for _ in range(12):
        last = host.ok("POST", "/sheaf/advance")["jobs"]
    assert [job["status"] for job in last] == ["completed"] * 2
    assert urls_of([it for job in jobs for it in host.documents(job)]) == sorted(urls)
    assert len(site.hits("/p/")) == 24


def test_no_request_waits_for_a_page_that_never_comes(start: Start, site: Site) -> None:
    host, urls = start(), site.add(1, delay=600)
    started = batch(host, urls, timeout=300_000)
    with ThreadPoolExecutor() as pool:
        scrape = pool.submit(host.call, "POST", "/v2/scrape", {"url": urls[0], "timeout": 300_000})
        assert host.documents(started) == []
    assert "20000 ms" in scrape.result().json()["error"]
    assert errors(host, started)[urls[0]].startswith("timeout")


def test_overlapping_and_dropped_polls_lose_and_double_nothing(start: Start, site: Site) -> None:
    host, urls = start(), site.add(120, delay=0.15)
    for number in range(1, 120):
        links = [f"/p/{n}" for n in [2 * number, 2 * number + 1] if n < 120]
        site.pages[f"/p/{number}"].body = article(f"Page {number}", links=links)
    site.pages["/"] = article("Home", links=["/p/0", "/p/1"])
    started = host.ok("POST", "/v2/crawl", {"url": site.url()})
    with pytest.raises(requests.Timeout):
        key = {"Authorization": f"Bearer {host.key}"}
        requests.get(started["url"], headers=key, timeout=0.9)

    def read_as_it_grows(_: int) -> list[str]:
        found: list[Any] = []
        for _ in range(2000):
            page = host.ok("GET", f"{started['url']}?skip={len(found)}")
            found += page["data"]
            if page["status"] != "scraping" and len(found) >= page["completed"]:
                break
            time.sleep(0.05)
        return list(urls_of(found))

    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(read_as_it_grows, range(5))) == [sorted([site.url(), *urls])] * 5


def test_a_job_says_when_its_store_cannot_hold_it(start: Start, site: Site) -> None:
    host = start()
    started = batch(host, [site.url(f"/{n}/{'x' * 2000}") for n in range(600)])
    [job] = host.ok("GET", "/sheaf/jobs")["jobs"]
    is_cut = host.store == "key-value"
    assert job["id"] == started["id"]
    assert (job["total"] < 600, "left out" in job.get("warning", "")) == (is_cut, is_cut)
