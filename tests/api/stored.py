"""Fixtures of stored formats. Each was written by its release, and is never rewritten.

Each holds a job of four pages under /p/, of which two were saved. Their site is at ADDRESS.
"""

import sqlite3
from contextlib import closing

from hosts import ROOT

ADDRESS = "127.0.0.1:11111"


def read(name, site):
    """The fixture, moved to `site`. The address keeps its length, which stored bytes may record."""
    text, address = (ROOT / "tests/formats" / name).read_text(), site.base.removeprefix("http://")
    assert len(address) == len(ADDRESS)
    hexed = [it.encode().hex().upper() for it in (ADDRESS, address)]
    return text.replace(ADDRESS, address).replace(*hexed)


def run_sql(file, script):
    with closing(sqlite3.connect(file)) as db:
        db.executescript(script)
