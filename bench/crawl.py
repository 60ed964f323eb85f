#!/usr/bin/env python3
"""Time `sheaf crawl`: crawl.py SHEAF SPIDER_PEER [--pages N].

It races spider on the small site, runs again unchanged, and crawls a million generated pages.
"""

import argparse
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import race
import sites

ROUNDS = 3
# `/p/N` links to `/p/0N` to `/p/9N`, so new URLs sort all over. The deepest link to their siblings.
GENERATED = """daemon off; master_process off; pid {root}/generated.pid; error_log stderr;
events {{ worker_connections 4096; }}
http {{
  log_format clock $msec; access_log {root}/generated.log clock buffer=64k;
  keepalive_requests 1000000; default_type text/html; charset utf-8;
  server {{
    listen 127.0.0.1:{port} backlog=4096;
    location ~ "^/p/(\\d{{0,{inner}}})$" {{ return 200 '{branch}'; }}
    location ~ "^/p/(\\d(\\d+))$" {{ return 200 '{leaf}'; }}
    location / {{ access_log off; return 404; }}
  }}
}}"""


def generated_page(target: str) -> str:
    links = "".join(f'<li><a href="/p/{digit}{target}">Part {digit}</a>' for digit in range(10))
    prose = f"<p>Entry $1 is about {' '.join(sites.WORDS)}.</p>" * 3
    return (
        f"<title>Entry $1</title><nav><ul>{links}</ul></nav><main><h1>Entry $1</h1>{prose}</main>"
    )


def show(name: str, runs: list[race.Run]) -> float:
    if any(run.saved != sites.SMALL_PAGES for run in runs):
        raise SystemExit(f"{name} saved {[run.saved for run in runs]} pages")
    run = race.Run(*map(median, zip(*runs)))
    print(f"{name:16} {run.wall_s:7.2f} s {run.cpu_s:7.2f} cpu s {run.peak_mib:5.0f} MiB")
    return run.wall_s


def against_spider(crawl: str, spider: str, urls: Path) -> None:
    commands = [f"{crawl} --out {{out}}", f"{spider} crawl {{urls}} {{out}}"]
    ours, theirs = zip(*([race.run_once(one, urls) for one in commands] for _ in range(ROUNDS)))
    wall = show("sheaf", list(ours))
    print(f"sheaf is {show('spider', list(theirs)) / wall:.2f} times as fast")


def rerun(crawl: str, urls: Path) -> None:
    first: list[race.Run] = []
    again: list[race.Run] = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as kept:
            flags = f"--out {kept}/out --http-cache {kept}/cache --max-age 1h --track-changes"
            for runs in (first, again):
                run = race.run_once(f"{crawl} {flags}", urls)
                runs.append(run._replace(saved=len(list(Path(kept, "out").glob("*.md")))))
            if Path(kept, "out/changes.csv").read_text().splitlines()[1:]:
                raise SystemExit("the rerun found changes")
    wall = show("first run", first)
    print(f"the rerun is {wall / show('unchanged rerun', again):.2f} times as fast")


def report(run: race.Run, log: Path, pages: int) -> None:
    """Rates come from the server's log, since a crawl admits pages long before it saves them."""
    times = [float(line) for line in log.read_text().split()]
    if run.saved != pages:
        raise SystemExit(f"saved {run.saved:,} of {pages:,} pages")
    print(f"{pages:,} pages  {run.wall_s:.1f} s  {run.peak_mib:.0f} MiB")
    tenth = pages // 10
    for name, part in (("first", times[:tenth]), ("last", times[-tenth:])):
        print(f"{name:5} tenth  {tenth / (part[-1] - part[0]):8,.0f} pages a second")


def generated(sheaf: str, root: Path, pages: int) -> None:
    port, inner = sites.free_port(), len(str(pages - 1)) - 1
    branch, leaf = generated_page("$1"), generated_page("$2")
    text = GENERATED.format(root=root, port=port, inner=inner, branch=branch, leaf=leaf)
    (root / "generated.conf").write_text(text)
    command = f"{sheaf} crawl http://127.0.0.1:{port}/p/ --max-pages {pages} --out {{out}}"
    with subprocess.Popen(["nginx", "-e", "stderr", "-c", root / "generated.conf"]) as nginx:
        try:
            time.sleep(0.5)
            run = race.run_once(command, root)
        finally:
            nginx.send_signal(signal.SIGQUIT)
    report(run, root / "generated.log", pages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheaf")
    parser.add_argument("spider")
    parser.add_argument("--pages", type=int, default=1_000_000, help="generated pages, or 0")
    args = parser.parse_args()
    with sites.serve() as (base, root):
        crawl, urls = f"{args.sheaf} crawl {base}/small/0.html", root / "small/urls.txt"
        against_spider(crawl, args.spider, urls)
        rerun(crawl, urls)
        if args.pages:
            generated(args.sheaf, root, args.pages)


if __name__ == "__main__":
    main()
