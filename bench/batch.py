#!/usr/bin/env python3
"""Race `sheaf batch` against crawl4ai's HTTP mode: batch.py SHEAF PYTHON [PAGES].

PYTHON has crawl4ai installed. Both run one schema on the small site, or on its first PAGES pages.
"""

import json
import sys
from pathlib import Path
from statistics import median

import race
import sites

ROUNDS = 3
PEER = Path(__file__).parent / "peers/python_peer.py"
FIELDS = [
    {"name": "text", "type": "text"},
    {"name": "term", "selector": "code", "type": "text"},
    {"name": "link", "selector": "a", "type": "attribute", "attribute": "href"},
    {"name": "stress", "selector": "em", "type": "text"},
]


def count_records(output: Path) -> int:
    with output.open() as lines:
        count = sum(len(json.loads(line).get("data", [])) for line in lines)
    output.unlink()
    return count


def main(sheaf: str, python: str, pages: str = str(sites.SMALL_PAGES)) -> None:
    commands = {"sheaf": f"{sheaf} batch {{urls}}"}
    commands["crawl4ai"] = f"{python} {PEER} crawl4ai {{urls}} {{out}}"
    runs: dict[str, list[race.Run]] = {name: [] for name in commands}
    with sites.serve() as (_, root):
        job, output = root / "job.json", root / "records.jsonl"
        urls = (root / "small/urls.txt").read_text().split()[: int(pages)]
        schema = {"base_selector": "main > p", "fields": FIELDS}
        job.write_text(json.dumps({"op": "extract", "urls": urls, "output": str(output), **schema}))
        for name, command in list(commands.items()) * ROUNDS:
            runs[name].append(race.run_once(command, job)._replace(saved=count_records(output)))
    walls = []
    for name, own in runs.items():
        run = race.Run(*map(median, zip(*own)))
        walls.append(run.wall_s)
        figures = f"{run.wall_s:7.2f} s {run.cpu_s:7.2f} cpu s {run.peak_mib:5.0f} MiB"
        print(f"{name:9} {figures} {run.saved:7,.0f} records")
    counts = {run.saved for own in runs.values() for run in own}
    if len(counts) > 1 or 0 in counts:
        raise SystemExit(f"the runs found {sorted(counts)} records")
    print(f"sheaf is {walls[1] / walls[0]:.1f} times as fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
