"""Service Bus's queue on RabbitMQ, and Cosmos DB as a sink, through the binary."""

from loopback import Reply, article
from test_workers import fill, job, until


def test_a_killed_workers_messages_come_back(sheaf, site, start_redis, next_queue):
    fill(site, 200, delay=0.05)
    flags = [*job(start_redis().url), "--concurrency=4"]
    first = sheaf.start("bulk", site.url(), *flags, "--queue", next_queue())
    others = [sheaf.start("worker", *flags) for _ in "ab"]
    until(lambda: len(site.hits("/p/")) > 50)
    first.kill()
    assert all("200 saved" in sheaf.end(worker) for worker in others)
    assert len(site.hits("/p/")) < 240
    sheaf.run("export", *flags[:-1], "--out=shared")
    sheaf.run("bulk", site.url(), "--out=alone")
    assert sheaf.files("shared") == sheaf.files("alone")


def test_a_crawl_on_a_queue_keeps_its_limit(sheaf, site, cosmos, next_queue):
    for n in range(200):
        site.pages[f"/{n}"] = Reply(
            article(f"Page {n}", links=[f"/{3 * n + it}" for it in (1, 2, 3)])
        )
    words, queue = ["crawl", site.url("/0"), "--max-pages=57", *job(cosmos)], next_queue()
    said = sheaf.run(*words, "--queue", queue.replace(":pass", ":hunter2"), code=1)
    assert "login was refused" in said and "hunter2" not in said and said.count("\n") == 1
    words += ["--queue", queue]
    for worker in [sheaf.start(*words, "--out=out"), sheaf.start(*words)]:
        sheaf.end(worker)
    assert len(set(sheaf.files("out").values())) == 57


def test_cosmos_as_a_sink(sheaf, site, cosmos, start_redis):
    fill(site, 40)
    site.pages["/p/0"] = article("Huge", "".join(f"<p>{'word ' * 2000}{n}" for n in range(300)))
    flags = job(start_redis().url)
    said = sheaf.run("bulk", site.url(), *flags, "--sink", cosmos)
    assert "39 saved" in said and "too large for the store" in said
    sheaf.run("export", *flags, "--out=out")
    assert len(set(sheaf.files("out").values())) == 39
