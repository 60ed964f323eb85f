"""The agent tools, through the official client."""

import json
import re
import subprocess
import time
from contextlib import contextmanager

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from hosts import KEY, SHEAF, Serve
from loopback import Reply, article
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

TOOLS = {"scrape", "batch", "crawl", "map", "validate", "rank", "list_jobs", "read_job"}
TOOLS |= {"read_failures", "cancel_job", "resume_job", "save_job"}
LINES = [f"Paragraph {n} of a long page, in which naïve 日本語 is cut." for n in range(1500)]
LONG = article("Long", "".join(f"<p>{line}</p>" for line in LINES))


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def answer(self, is_error, tool, arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        text = result.content[0].text
        assert result.is_error == is_error, text
        assert len(text) < 32_000
        return text

    def ok(self, tool, **arguments):
        return self.answer(False, tool, arguments)

    def error(self, tool, **arguments):
        return self.answer(True, tool, arguments)

    def parts(self, tool, **arguments):
        """Does as each part's last line says, until one says nothing."""
        parts = [self.ok(tool, **arguments)]
        while hint := re.search(r"\[.*For more, (.*)\]$", parts[-1]):
            numbers = {name: int(it) for name, it in re.findall(r"(\w+)=(\d+)", hint[1])}
            parts.append(self.ok(tool, **arguments | numbers))
        return parts


@contextmanager
def connect(server, mode="auto"):
    with start_blocking_portal() as portal:
        with portal.wrap_async_context_manager(Client(server, mode=mode)) as client:
            yield Agent(portal, client)


def stdio(folder, *flags):
    words = ["mcp", "--data-dir", str(folder / "data"), *map(str, flags)]
    return StdioServerParameters(command=SHEAF, args=words)


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    with connect(stdio(tmp_path_factory.mktemp("mcp"), "--allow-private")) as agent:
        yield agent


def job_id(text):
    return re.search(r"Job ([\w-]+) ", text)[1]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_each_transport_has_the_tools(transport, mode, site, launch, tmp_path):
    [url] = site.add(1)
    server = stdio(tmp_path, "--allow-private")
    if transport == "http":
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {KEY}"}, timeout=60)
        server = streamable_http_client(launch(Serve).base + "/mcp", http_client=http)
    with connect(server, mode) as agent:
        tools = agent.portal.call(agent.client.list_tools).tools
        assert {tool.name for tool in tools} == TOOLS
        assert all(tool.description for tool in tools)
        assert "# Page /p/0" in agent.ok("scrape", url=url)
        assert "# Page /p/0" in agent.ok("batch", urls=[url])


def test_http_is_behind_the_guards(launch, site):
    host, [url] = launch(Serve), site.add(1)
    params = {"name": "scrape", "arguments": {"url": url}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    for status, headers in [(401, {"Authorization": ""}), (403, {"Origin": site.base})]:
        assert host.call("POST", "/mcp", body, headers).status_code == status
    assert host.call("POST", "/mcp", data=iter([b" " * (32 << 20), b" "])).status_code == 413
    assert site.hits() == []


def test_failures_are_tool_errors_that_name_the_cause(agent, site, tmp_path):
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /closed"
    assert "http 404" in agent.error("scrape", url=site.url("/gone"))
    assert "robots.txt" in agent.error("scrape", url=site.url("/closed"))
    assert "http 404" in agent.error("batch", urls=[site.url("/gone")])
    assert "http 404" in agent.error("crawl", url=site.url("/gone"))
    assert "not an http" in agent.error("scrape", url="no address")
    assert "`url`" in agent.error("scrape")
    assert "not found" in agent.error("read_job", job_id="nothing")
    assert "--files-dir" in agent.error("save_job", job_id="nothing")
    with connect(stdio(tmp_path)) as guarded:
        assert "--allow-private" in guarded.error("scrape", url=site.url("/private"))
    assert site.hits("/private") == []


def test_a_long_page_comes_in_parts_from_one_fetch(agent, site):
    site.pages["/long"] = LONG
    parts = agent.parts("scrape", url=site.url("/long"))
    assert len(parts) > 2
    assert re.findall(r"Paragraph.*", "\n".join(parts)) == LINES
    assert site.hits("/long") == ["/long"]
    assert "past the end" in agent.error("scrape", url=site.url("/long"), offset=10**9)


def test_a_jobs_pages_and_failures_are_read_to_the_end(agent, site):
    urls, gone = site.add(300), [site.url(f"/gone/{n}") for n in range(12)]
    site.pages["/long"] = LONG
    first = agent.ok("batch", urls=[site.url("/long"), "no address", *urls, *gone], wait_seconds=50)
    assert "301 saved, 12 failed" in first and "no address" in first and "read_failures" in first
    text = "\n".join(agent.parts("read_job", job_id=job_id(first)))
    assert sorted(re.findall(r"^URL: (.*/p/.*)", text, re.M)) == sorted(urls)
    assert re.findall(r"Paragraph.*", text) == LINES
    titles = "\n".join(agent.parts("read_job", job_id=job_id(first), titles_only=True))
    assert re.findall(r"^page (\d+):", titles, re.M) == [str(n) for n in range(301)]
    failures = agent.ok("read_failures", job_id=job_id(first))
    assert sorted(re.findall(r"(\S+) \(http 404\)", failures)) == sorted(gone)


def test_what_is_partial_or_elsewhere_says_so(agent, site):
    site.add(5)
    site.pages |= {"/account": Reply(status=302, headers={"Location": "/p/0"}), "/long": LONG}
    assert "stopped at its `limit`" in agent.ok("crawl", url=site.url(), limit=2)
    whole = agent.ok("crawl", url=site.url("/p/0"), entire_domain=True, limit=6)
    assert "6 saved" in whole and "`limit`" not in whole
    assert "6 saved" in agent.ok("rank", query="absent", job_id=job_id(whole))
    assert f"(redirected to {site.url('/p/0')})" in agent.ok("batch", urls=[site.url("/account")])
    assert "fetched again" in agent.ok("scrape", url=site.url("/long"), offset=9)
    assert "selector matched nothing" in agent.error("scrape", url=site.url(), selector=".none")


def test_a_cancelled_call_stops_its_requests(agent, site):
    urls = site.add(500, delay=0.3)
    call = agent.portal.start_task_soon(agent.client.call_tool, "validate", {"urls": urls})
    while not site.hits("/p/"):
        assert not call.done()
        time.sleep(0.01)
    call.cancel()
    seen = 0
    while seen < (seen := len(site.hits("/p/"))):
        time.sleep(1)
    assert seen < 500


def test_map_is_paged_and_searched(agent, site):
    paths = [f"/listed/page-{n}" for n in range(2000)] + ["/listed/otters"]
    site.sitemap(paths)
    parts = agent.parts("map", url=site.url("/sitemap.xml"))
    assert len(parts) > 1
    assert re.findall(r"/listed/\S+", "\n".join(parts)) == paths
    assert "Found 1 URL." in agent.ok("map", url=site.url("/sitemap.xml"), search="otters")


def test_validate_and_rank(agent, site):
    urls = site.add(3)
    site.pages["/p/1"] = article("Rivers", "<p>Otters live here.</p>")
    checked = agent.ok("validate", urls=[urls[0], site.url("/gone")])
    assert f"dead {site.url('/gone')} (http 404)\nalive {urls[0]}" in checked
    assert "item 1 " in agent.ok("rank", query="otters", items=["cats", "sea otters"])
    job = job_id(agent.ok("crawl", url=site.url()))
    [best] = re.findall(r"^page (\d+) ", agent.ok("rank", query="otters", job_id=job), re.M)
    assert "Otters live here" in agent.ok("read_job", job_id=job, page=int(best), count=1)


def test_jobs_outlive_the_server(site, tmp_path):
    urls = site.add(5, delay=30)
    with connect(stdio(tmp_path, "--allow-private")) as agent:
        started = [agent.ok("batch", urls=it, wait_seconds=0) for it in (urls[:2], urls[2:])]
        assert all("is running" in text and "read_job" in text for text in started)
        left, cancelled = map(job_id, started)
        assert "is cancelled" in agent.ok("cancel_job", job_id=cancelled)
    site.add(5)
    with connect(stdio(tmp_path, "--allow-private")) as agent:
        assert re.search(f"{cancelled}.* is cancelled", agent.ok("list_jobs"))
        assert "completed: 2 saved" in agent.ok("read_job", job_id=left, wait_seconds=50)
        agent.ok("resume_job", job_id=cancelled)
        assert "completed: 3 saved" in agent.ok("read_job", job_id=cancelled, wait_seconds=50)


def test_files_stay_under_the_configured_folder(site, tmp_path):
    shelf, outside = tmp_path / "shelf", tmp_path / "outside"
    shelf.mkdir()
    outside.mkdir()
    (shelf / "link").symlink_to(outside)
    (shelf / "dangling").symlink_to(outside / "new")
    paths = ["/a", "/a.html", "/..%2F..%2Foutside%2Fb"]
    site.pages |= {path: Reply(article(f"Page {n}")) for n, path in enumerate(paths)}
    with connect(stdio(tmp_path, "--allow-private", "--files-dir", shelf)) as agent:
        job = job_id(agent.ok("batch", urls=[site.url(path) for path in paths]))
        assert "Wrote 3 pages" in agent.ok("save_job", job_id=job, folder="docs/v1")
        refused = ["../outside/x", str(outside / "x"), "link", "link/x", "dangling", "docs/v1", ""]
        for folder in refused:
            assert "`folder`" in agent.error("save_job", job_id=job, folder=folder)
    assert list(outside.iterdir()) == []
    index = (shelf / "docs/v1/index.jsonl").read_text().splitlines()
    assert len(index) == 3
    for entry in map(json.loads, index):
        assert f"# {entry['title']}" in (shelf / "docs/v1" / entry["file"]).read_text()


@pytest.mark.parametrize("count", [0, 1])
def test_it_writes_only_protocol_and_ends_with_its_input(count, tmp_path):
    client = {"name": "test", "version": "1"}
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    line = json.dumps({"jsonrpc": "2.0", "id": 7, "method": "initialize", "params": params}) + "\n"
    words = [SHEAF, *stdio(tmp_path).args]
    run = subprocess.run(words, input=line * count, capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stderr
    assert [json.loads(line)["id"] for line in run.stdout.splitlines()] == [7] * count


def test_the_browser_is_offered_only_when_it_is_on(agent, site, tmp_path):
    site.pages["/"] = article("Top", "<button onclick=\"outerHTML = '<p>Clicked.'\">go</button>")
    arguments = {"url": site.url(), "actions": [{"type": "click", "selector": "button"}]}
    assert "no browser" in agent.error("scrape", **arguments)
    with connect(stdio(tmp_path, "--allow-private", "--render=auto")) as own:
        arguments["screenshot"] = True
        text, picture = own.portal.call(own.client.call_tool, "scrape", arguments).content
    assert "Clicked." in text.text and picture.data.startswith("iVBOR")
