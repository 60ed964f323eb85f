#!/usr/bin/env python3
"""Time the smallest and the largest jobs: scale.py SHEAF.

The smallest is a warm `convert` of one page. The largest is `map` of a sitemap index, at half a
million URLs and at five million.
"""

import gzip
import hashlib
import sys
from pathlib import Path
from statistics import median

import race
import sites

URLS_PER_SITEMAP = 50_000


def write_index(root: Path, base: str, children: int) -> str:
    names = [f"part-{child}.xml.gz" for child in range(children)]
    for name in (name for name in names if not (root / name).exists()):
        slugs = (hashlib.md5(f"{name}{n}".encode()).hexdigest() for n in range(URLS_PER_SITEMAP))
        entries = "".join(f"<url><loc>{base}/articles/{slug}</loc></url>" for slug in slugs)
        (root / name).write_bytes(gzip.compress(f"<urlset>{entries}</urlset>".encode(), 1))
    entries = "".join(f"<sitemap><loc>{base}/{name}</loc></sitemap>" for name in names)
    (root / "index.xml").write_text(f"<sitemapindex>{entries}</sitemapindex>")
    return f"{base}/index.xml"


def main(sheaf: str) -> None:
    with sites.serve() as (base, root):
        runs = [race.run_once(f"{sheaf} convert {root}/small/0.html", root) for _ in range(21)]
        print(f"convert, one small page  {median(run.wall_s for run in runs) * 1000:6.1f} ms")
        for children in (10, 100):
            run = race.run_once(f"{sheaf} map {write_index(root, base, children)}", root)
            urls = children * URLS_PER_SITEMAP
            print(f"map, {urls:9,} URLs      {run.wall_s:6.1f} s {run.peak_mib:5.0f} MiB")


if __name__ == "__main__":
    main(sys.argv[1])
