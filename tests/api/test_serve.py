"""What only `sheaf serve` does."""

import gzip
import os
import signal
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import stored
from hosts import SHEAF, Serve, urls_of
from loopback import Reply, article
from prometheus_client.openmetrics.parser import text_string_to_metric_families


@pytest.mark.parametrize("listen, variables", [("0.0.0.0:0", {}), ("0", {"SHEAF_API_KEY": ""})])
def test_it_does_not_start_open_by_mistake(tmp_path, listen, variables):
    words = [SHEAF, "serve", "--listen", listen, "--data-dir", tmp_path]
    ran = subprocess.run(words, env=os.environ | variables, capture_output=True, timeout=60)
    assert ran.returncode == 2 and b"SHEAF_API_KEY" in ran.stderr


def test_without_a_key_it_answers_only_to_loopback_names(launch):
    host = launch(Serve, key=None)
    assert host.call("GET", "/sheaf/jobs", headers={"Host": "rebound.test"}).status_code == 403
    assert host.call("GET", "/sheaf/jobs", headers={"Host": "localhost:1"}).status_code == 200


def test_a_websocket_opens_only_on_a_job_and_with_the_key(launch):
    host = launch(Serve)

    def handshake(path, protocol):
        headers = {
            "Authorization": None,
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
            "Sec-WebSocket-Protocol": protocol,
        }
        return host.call("GET", path, headers=headers).status_code

    assert handshake("/v2/crawl/x", host.key) == 101
    assert handshake("/v2/crawl/x", "wrong") == 401
    assert handshake("/sheaf/jobs", host.key) == 200


def test_a_signal_stops_it_cleanly_and_the_job_goes_on(launch, site):
    host, urls = launch(Serve), site.add(60, delay=0.1)
    started = host.ok("POST", "/v2/batch/scrape", {"urls": urls, "maxConcurrency": 2})
    host.wait(started, lambda job: job["completed"] > 3)
    host.process.send_signal(signal.SIGTERM)
    assert host.process.wait(30) == 0
    host.start()
    assert urls_of(host.documents(started)) == sorted(urls)

    families = text_string_to_metric_families(host.call("GET", "/metrics").text)
    samples = {(it.name, *it.labels.values()): it.value for each in families for it in each.samples}
    assert samples["sheaf_job_pages", "saved"] == 60
    assert samples["sheaf_http_requests_total", "/v2/batch/scrape/{id}", "200"] > 0


def test_a_body_with_no_stated_length_is_limited_too(launch):
    host, chunks = launch(Serve), (b" " * (1 << 20) for _ in range(33))
    assert host.call("POST", "/sheaf/convert", data=chunks).status_code == 413


def test_certificates_are_verified_unless_both_sides_say_otherwise(launch, sites, tmp_path):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    words = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -days 1".split()
    subprocess.run([*words, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    site = sites(tls=tls)
    site.pages["/"] = article("Secure")
    skipping = {"url": site.url(), "skipTlsVerification": True}
    launch(Serve).refuses(422, "certificate is marked as an authority's", "/v2/scrape", skipping)
    lenient = launch(Serve, flags=["--allow-skip-tls"])
    assert "# Secure" in lenient.ok("POST", "/v2/scrape", skipping)["data"]["markdown"]
    lenient.refuses(422, "certificate", "/v2/scrape", {"url": site.url()})


def test_a_server_with_other_settings_leaves_a_job_alone(launch, site):
    first, urls = launch(Serve), site.add(40, delay=0.1)
    other = Serve(first.folder, allow_private=False, keep_secs="1s")
    try:
        body = {"urls": urls, "maxConcurrency": 1, "headers": {"X-Token": "hunter2"}}
        started = first.ok("POST", "/v2/batch/scrape", body)
        assert "other settings" in other.ok("GET", f"/v2/crawl/{started['id']}")["warning"]
        assert urls_of(first.documents(started)) == sorted(urls)
        time.sleep(1.5)
        assert len(other.ok("GET", "/sheaf/jobs")["jobs"]) == 1
    finally:
        other.kill()
    first.process.terminate()
    first.process.wait()
    assert not any(b"hunter2" in it.read_bytes() for it in first.folder.glob("jobs.sqlite*"))


def test_a_job_that_was_only_just_stored_goes_on_under_its_own_settings(launch, site):
    host, urls = launch(Serve), site.add(3)
    site.pages["/robots.txt"] = Reply(status=404, delay=60)
    body, key = {"url": site.url()}, {"x-idempotency-key": "once"}
    started = host.ok("POST", "/v2/crawl", body, headers=key)
    host.kill()
    del site.pages["/robots.txt"]
    stored.run_sql(host.folder / "jobs.sqlite", "UPDATE sheaf_jobs SET marks = '{}'")
    other = Serve(host.folder, flags=["--ignore-robots"])
    try:
        job = other.wait({"url": f"/v2/crawl/{started['id']}"}, lambda job: job.get("warning"))
        assert "other settings" in job["warning"] and job["completed"] == 0
        host.start()
        assert urls_of(host.documents(started)) == sorted([site.url(), *urls])
        assert other.ok("POST", "/v2/crawl", body, headers=key)["id"] == started["id"]
    finally:
        other.kill()


@pytest.mark.parametrize("refused", ["/p/0", "/robots.txt"])
def test_a_scrape_is_told_of_a_pause_that_it_cannot_wait_out(launch, site, refused):
    host, urls = launch(Serve), site.add(2)
    site.pages[refused] = Reply(status=429, headers={"Retry-After": 500})
    started = host.ok("POST", "/v2/batch/scrape", {"urls": urls[:1]})
    host.wait(started, lambda _: site.hits(refused))
    for url in urls:
        answer = host.call("POST", "/v2/scrape", {"url": url, "timeout": 300_000})
        assert (answer.status_code, answer.json()["code"]) == (429, "HOST_PAUSED")
        seconds = int(answer.headers["Retry-After"])
        assert f"ends in {seconds} s" in answer.json()["error"] and 300 < seconds <= 501
    assert not site.hits("/p/1")
    assert host.ok("GET", started["url"])["status"] == "scraping"


def test_bodies_in_flight_share_one_budget(launch, site):
    host, urls = launch(Serve), site.add(1)
    bomb = gzip.compress(b" " * (40 << 20))
    site.pages["/bomb"] = Reply(bomb, headers={"Content-Encoding": "gzip"}, delay=1)

    def scrape(url):
        return host.call("POST", "/v2/scrape", {"url": url, "timeout": 300_000}).json()

    with ThreadPoolExecutor(97) as pool:
        *bombs, page = pool.map(scrape, [site.url("/bomb")] * 96 + urls)
    assert {it["error"] for it in bombs} == {"too large: over 32 MiB"} and page["success"]
    status = Path(f"/proc/{host.process.pid}/status").read_text()
    assert int(status.split("VmHWM:")[1].split()[0]) < 900 << 10


@pytest.mark.parametrize("rules, options", [("", {"delay": 60}), ("Crawl-delay: 1", {})])
def test_a_slow_crawl_holds_up_no_other_caller(launch, site, rules, options):
    host = launch(Serve)
    site.add(40)
    site.sitemap([f"/p/{n}" for n in range(40)])
    site.pages |= {"/robots.txt": f"User-agent: *\n{rules}", "/own": article("Own")}
    host.ok("POST", "/v2/crawl", {"url": site.url(), **options})
    time.sleep(3)
    assert host.ok("POST", "/v2/scrape", {"url": site.url("/own"), "timeout": 15_000})["success"]
