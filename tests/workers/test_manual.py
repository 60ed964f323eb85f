"""Runs the `sheaf` commands that the manual and `--help` show, on a site and stores on loopback."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from hosts import ROOT, SHEAF
from loopback import article

SCHEMA = {"base_selector": "main", "fields": [{"name": "title", "selector": "h1"}]}
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These never end, or need a plugin built. The API's tests and `.ci/plugins` run them.
ELSEWHERE = re.compile(r"sheaf (serve|mcp)|\.wasm")


def commands(text):
    lines = [line.strip() for line in text.splitlines()]
    return [it for it in lines if it.startswith("sheaf ") and not ELSEWHERE.search(it)]


def in_fences(page):
    return commands("\n".join(re.findall(r"(?s)```sh\n(.*?)```", page.read_text())))


@pytest.fixture
def run_all(site, start_redis, mongod, tmp_path):
    paths = ["/", "/guide.html", "/docs/", "/docs/start", "/shop?page=1"]
    site.pages |= {path: article(f"Getting started {path}", links=paths) for path in paths}
    site.sitemap(paths)
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved/a.html").write_text(article("Saved"))
    (tmp_path / "urls.txt").write_text(site.url())
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    (tmp_path / "job.json").write_text(
        json.dumps({"op": "extract", "urls": [site.url()], **SCHEMA})
    )
    places = {
        r"(https://)?example\.com": site.base,
        "redis://store": start_redis().url,
        r"mongodb://db\.internal": mongod,
        # Standard input names no origin, and this site is on a private address.
        " - ": " - --allow-private ",
    }

    def run_all(lines, **variables):
        variables |= {"PATH": f"{Path(SHEAF).parent}:{os.environ['PATH']}", "HOME": str(tmp_path)}
        for line in lines:
            for pattern, place in places.items():
                line = re.sub(pattern, place, line)
            words = ["bash", "-o", "pipefail", "-c", line]
            ran = subprocess.run(
                words, cwd=tmp_path, env=variables, capture_output=True, timeout=120
            )
            assert ran.returncode == 0, (line, ran.stderr)

    return run_all


@pytest.mark.parametrize("page", [it for it in PAGES if in_fences(it)], ids=lambda page: page.name)
def test_the_manual(page, run_all, request):
    lines = in_fences(page)
    earlier = ["sheaf bulk example.com --out pages"] * lines[0].startswith("sheaf status")
    queue = request.getfixturevalue("next_queue")() if "$QUEUE" in lines[0] else ""
    run_all(earlier + lines, QUEUE=queue)


def test_the_help(run_all):
    def help_of(*words):
        return subprocess.check_output([SHEAF, *words, "--help"], text=True)

    names = re.findall(r"(?m)^  ([a-z]+)  ", help_of())
    examples = [help_of(name).split("Examples:")[1] for name in names if name != "help"]
    lines = commands(help_of().split("Examples:")[1] + "".join(examples))
    assert len(lines) > 20
    run_all(["sheaf bulk example.com --state redis://store --name docs", *dict.fromkeys(lines)])
