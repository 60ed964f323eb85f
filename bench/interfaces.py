#!/usr/bin/env python3
"""Time one page through each interface: interfaces.py SHEAF EDGE_HOST FILE.html...

Needs the wheel installed, and the npm package where `node` finds it from the working folder.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import edge
import sitesheaf

RUNS = 15
IN_NODE = f"""
import {{ convert }} from "sitesheaf";
import {{ text }} from "node:stream/consumers";
const [html, times] = [await text(process.stdin), []];
for (let run = 0; run < {RUNS}; run++) {{
  const start = performance.now();
  await convert(html);
  times.push(performance.now() - start);
}}
console.log(times.sort((a, b) => a - b)[{RUNS // 2}]);
"""


def millis(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return (time.perf_counter() - start) * 1000

    return median(once() for _ in range(RUNS))


def row(sheaf: str, serve: str, spin: str, file: Path) -> dict[str, float]:
    html, node = file.read_text(), ["node", "--input-type=module", "--eval", IN_NODE]
    return {
        "convert": millis(lambda: subprocess.check_output([sheaf, "convert", file])),
        "serve": millis(lambda: edge.call(f"{serve}/sheaf/convert", {"html": html})),
        "edge": millis(lambda: edge.call(f"{spin}/sheaf/convert", {"html": html})),
        "wheel": millis(lambda: sitesheaf.convert(html)),
        "npm": float(subprocess.check_output(node, input=html.encode())),
    }


def main(sheaf: str, edge_host: str, *files: str) -> None:
    with edge.host(Path(sheaf), None) as serve, edge.host(Path(edge_host), "sqlite") as spin:
        for file in map(Path, files):
            times = ", ".join(
                f"{name} {it:.1f}" for name, it in row(sheaf, serve, spin, file).items()
            )
            print(f"{file.name}, {file.stat().st_size // 1000} KB: {times} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
