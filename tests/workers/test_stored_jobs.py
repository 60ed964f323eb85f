"""Shared jobs that a released sheaf stored. Cosmos DB holds the same documents as MongoDB."""

import json

import pymongo
import pytest
import stored
from bson import json_util
from loopback import Reply


@pytest.fixture(params=["sqlite", "redis", "mongodb-1", "mongodb-2"])
def old(request, site, tmp_path):
    """A store's URL, and what gives it a later format."""
    if request.param == "sqlite":
        file = tmp_path / "jobs.sqlite"
        stored.run_sql(file, stored.read("shared-1.sql", site))
        return f"sqlite:{file}", lambda: stored.run_sql(file, "UPDATE sheaf_format SET version = 9")
    if request.param == "redis":
        server = request.getfixturevalue("start_redis")()
        for line in stored.read("shared-redis-1.jsonl", site).splitlines():
            server.client.execute_command(*json.loads(line))
        return server.url, lambda: server.client.hset("sheaf:job:job:meta", "format", 9)
    url = f"{request.getfixturevalue('mongod')}/{tmp_path.name}"
    state = pymongo.MongoClient(url).get_database().sheaf_state
    state.insert_many(
        map(json_util.loads, stored.read(f"shared-{request.param}.jsonl", site).splitlines())
    )
    return url, lambda: state.update_one({"part": "store"}, {"$set": {"text": "9"}})


def test_a_job_of_each_format_resumes_and_a_later_one_is_refused(sheaf, site, old):
    site.add(4)
    job = ["--state", old[0], "--name=job"]
    assert "4 saved" in sheaf.run("worker", *job)
    assert len(site.hits("/p/")) == 2
    sheaf.run("export", *job, "--out=out")
    titles = [page.split("\n")[0] for _, page in sorted(sheaf.files("out").items())]
    assert titles == [f"# Page /p/{n}" for n in range(4)]
    old[1]()
    assert "format version 9" in sheaf.run("status", *job, code=1)


def test_its_failures_are_tried_again(sheaf, site, old):
    site.add(4)
    site.pages["/p/3"] = [Reply(status=404), site.pages["/p/3"]]
    job = ["--state", old[0], "--name=job"]
    assert "3 saved, 1 failed" in sheaf.run("worker", *job)
    assert "4 saved" in sheaf.run(
        "bulk", site.url("/sitemap.xml"), "--no-shuffle", *job, "--resume"
    )
