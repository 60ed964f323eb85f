"""Shared jobs that a released sheaf stored. Cosmos DB holds the same documents as MongoDB."""

import json

import pymongo
import pytest
import stored
from bson import json_util


@pytest.fixture(params=["sqlite", "redis", "mongodb"])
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
        map(json_util.loads, stored.read("shared-mongodb-1.jsonl", site).splitlines())
    )
    return url, lambda: state.update_one({"part": "store"}, {"$set": {"text": "9"}})


def test_a_job_of_format_1_resumes_and_a_later_one_is_refused(sheaf, site, old):
    site.add(4)
    job = ["--state", old[0], "--name=job"]
    assert "4 saved" in sheaf.run("worker", *job)
    assert len(site.hits("/p/")) == 2
    sheaf.run("export", *job, "--out=out")
    titles = [page.split("\n")[0] for _, page in sorted(sheaf.files("out").items())]
    assert titles == [f"# Page /p/{n}" for n in range(4)]
    old[1]()
    assert "format version 9" in sheaf.run("status", *job, code=1)
