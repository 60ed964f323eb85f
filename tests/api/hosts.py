"""The API's hosts, as processes that a test starts and calls."""

import os
import socket
import subprocess
import time
from pathlib import Path

import requests

ROOT = Path(__file__).parents[2]
SHEAF = os.environ.get("SHEAF") or str(ROOT / "target/release/sheaf")
KEY = "a-test-key"


class Host:
    """Every host takes the options key, allow_private, max_jobs, max_pages and keep_secs."""

    def __init__(self, folder, key=KEY, allow_private=True, **options):
        self.folder, self.key, self.allow_private = folder, key, allow_private
        self.options = options
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.base = f"http://{self.address}"
        self.start()

    def command(self):
        """The words to run, and the variables to add."""
        raise NotImplementedError

    def start(self):
        words, variables = self.command()
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                words, env=os.environ | variables, cwd=self.folder, stdout=log, stderr=log
            )
        for _ in range(6000):
            assert self.process.poll() is None, self.log()
            try:
                return requests.get(f"{self.base}/health", timeout=120)
            except requests.ConnectionError:
                time.sleep(0.05)
        raise AssertionError(f"it never listened: {self.log()}")

    def log(self):
        return (self.folder / "log").read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def call(self, method, path, body=None, headers=None, **more):
        url = path if path.startswith("http") else self.base + path
        own = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        headers = own | (headers or {})
        return requests.request(method, url, json=body, headers=headers, timeout=90, **more)

    def ok(self, method, path, body=None, **more):
        response = self.call(method, path, body, **more)
        assert response.status_code == 200, response.text
        return response.json()

    def scrape(self, url, **options):
        return self.ok("POST", "/v2/scrape", {"url": url, **options})["data"]

    def refuses(self, status, cause, path, body):
        response = self.call("POST", path, body)
        assert (response.status_code, response.json()["success"]) == (status, False), response.text
        assert cause in response.json()["error"]

    def wait(self, started, until=lambda job: job["status"] != "scraping"):
        """Polls a job, and gives its status."""
        deadline = time.monotonic() + 180
        while not until(job := self.ok("GET", started["url"] + "?limit=0")):
            assert time.monotonic() < deadline, job
            time.sleep(0.05)
        return job

    def documents(self, started):
        """Every page of a job, once it has completed."""
        assert self.wait(started)["status"] == "completed"
        found, page = [], {"next": started["url"]}
        while page.get("next"):
            page = self.ok("GET", page["next"])
            found += page["data"]
        assert len(found) == page["completed"] == page["total"]
        return found


class Serve(Host):
    # Its store's file, and the fixture of that.
    stored_as = "jobs.sqlite", "api-1.sql"

    def command(self):
        words = [SHEAF, "serve", "--listen", self.address, "--data-dir", str(self.folder)]
        words += ["--allow-private"] * self.allow_private + self.options.get("flags", [])
        flags = {"max_jobs": "--max-jobs", "max_pages": "--max-pages", "keep_secs": "--keep"}
        words += [f"{flags[name]}={it}" for name, it in self.options.items() if name in flags]
        return words, {"SHEAF_API_KEY": self.key} if self.key else {}


def urls_of(documents):
    return sorted(document["metadata"]["sourceURL"] for document in documents)
