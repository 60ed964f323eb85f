"""Firecrawl's own clients, with only the base URL changed."""

import asyncio
import subprocess
from pathlib import Path

import pytest
from firecrawl import AsyncFirecrawl, Firecrawl
from firecrawl.v2.types import ScrapeOptions
from firecrawl.v2.utils.error_handler import BadRequestError, UnauthorizedError
from hosts import Serve


def test_python(api, site):
    urls, client = site.add(5), Firecrawl(api_key=api.key, api_url=api.base)
    assert client.scrape(urls[0]).metadata.title == "Page /p/0"
    tracking = {"type": "changeTracking", "modes": ["git-diff"]}
    document = client.scrape(urls[0], formats=["markdown", "html", "raw_html", "links", tracking])
    assert document.html.startswith("<main>") and document.raw_html and document.links
    assert (document.change_tracking["changeStatus"], document.metadata.status_code) == ("new", 200)
    assert [link.url for link in client.map(site.url()).links] == [site.url(), *urls]

    options = ScrapeOptions(formats=["markdown"])
    crawl = client.crawl(site.url(), limit=4, scrape_options=options, poll_interval=1)
    assert (crawl.status, crawl.completed, len(crawl.data)) == ("completed", 4, 4)
    started = client.start_batch_scrape([*urls, site.url("/gone")], formats=["markdown"])
    api.wait({"url": started.url})
    assert len(client.get_batch_scrape_status(started.id).data) == 5
    assert client.get_batch_scrape_errors(started.id).errors[0].error == "http 404"

    site.add(50, delay=1)
    started = client.start_crawl(site.url(), max_concurrency=1)
    assert started.id in [it.id for it in client.get_active_crawls().crawls]
    assert client.cancel_crawl(started.id)
    assert client.get_crawl_status(started.id).status == "cancelled"
    assert client.get_crawl_errors(started.id).errors == []
    with pytest.raises(BadRequestError, match="summary"):
        client.scrape(urls[0], formats=["summary"])
    with pytest.raises(UnauthorizedError):
        Firecrawl(api_key="wrong", api_url=api.base).scrape(urls[0])


def test_python_with_asyncio(api, site):
    async def run(urls):
        client = AsyncFirecrawl(api_key=api.key, api_url=api.base)
        batch = await client.batch_scrape(urls, poll_interval=1)
        crawl = await client.crawl(url=site.url(), poll_interval=1)
        return (await client.scrape(urls[0])).markdown[:6], len(batch.data), len(crawl.data)

    assert asyncio.run(run(site.add(3))) == ("# Page", 3, 4)


def test_node(api, site):
    site.add(5)
    script = Path(__file__).with_name("client.mjs")
    words = ["node", script, api.base, api.key, site.base] + ["watch"] * isinstance(api, Serve)
    subprocess.run(words, check=True, timeout=120)
