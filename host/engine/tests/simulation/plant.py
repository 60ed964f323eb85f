#!/usr/bin/env python3
"""Plants bugs in a copy of the engine, one at a time, and requires the simulation to fail on each.

Usage: plant.py [BUG...]
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[4]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
COPY = TARGET / "planted"

# Release builds of the dependencies are reused, and the engine is built in the quickest way.
CARGO_TEST = [
    *("cargo", "test", "--locked", "--release", "-p", "sitesheaf-engine", "--test", "simulation"),
    *("--config", "profile.release.package.sitesheaf-engine.opt-level=1"),
    *("--config", "profile.release.package.sitesheaf-engine.incremental=true"),
]


class Bug(NamedTuple):
    file: str
    right: str
    wrong: str
    tests: str = "random_jobs"


WRITE = "pipeline.sink.write(outcomes.clone()).await?;"
ACKNOWLEDGE = "pipeline.frontier.acknowledge(outcomes).await?;"

BUGS = {
    "acknowledge-before-write": Bug(
        "run.rs",
        f"{WRITE}\n        {ACKNOWLEDGE}",
        f"pipeline.frontier.acknowledge(outcomes.clone()).await?; {WRITE}",
        "crash_at_every_step",
    ),
    "ignore-a-failed-write": Bug("run.rs", WRITE, f"let _ = {WRITE.replace('?', '')}"),
    "results-before-links": Bug(
        "shared/frontier.rs",
        "if let Some(links) = &self.links {",
        """for it in outcomes.iter().filter(|_| self.shift.rules.crawl.is_some()) {
            if let Ok(saved) = &it.result {
                let packed = duties.pack(&it.task, saved, &[]).await?;
                let record = self.record(it.task.index, it.task.url.to_string(), packed);
                store.complete(job, &[record]).await?;
            }
        }
        if let Some(links) = &self.links {""",
    ),
    "skip-robots-after-a-redirect": Bug(
        "client/mod.rs",
        "trail.end(), ask.obey_robots)",
        "trail.end(), ask.obey_robots && trail.hops.len() == 1)",
    ),
    "ignore-crawl-delay": Bug("client/attempt.rs", "delay.max(crawl_delay)", "delay"),
    "ignore-retry-after": Bug(
        "client/attempt.rs", "503 => self.retry_after(headers),", "503 => None,"
    ),
    "keep-a-cut-body": Bug("client/attempt.rs", "&chunk?", "&chunk.unwrap_or_default()"),
    "one-retry-too-few": Bug("client/attempt.rs", "retries >= allowed", "retries + 1 >= allowed"),
    "one-slot-too-many": Bug(
        "client/mod.rs", "settings.concurrency.max(1)", "settings.concurrency + 1"
    ),
    "forget-the-last-turn": Bug("pace.rs", "pace.last_turn = now;", ""),
    "one-page-too-many": Bug("shared/sql.rs", "max_pages - saved", "max_pages + 1 - saved"),
    "one-level-too-few": Bug("shared/links.rs", "depth > most", "depth >= most"),
    "one-level-too-many": Bug("shared/links.rs", "depth > most", "depth > most + 1"),
    "never-renew-leases": Bug(
        "shared/frontier.rs", "store.renew(job, holder, &indexes)", "store.renew(job, holder, &[])"
    ),
    "leases-never-lapse": Bug("shared/sql.rs", "AND until <= ?3 LIMIT", "AND until = 0 LIMIT"),
    "no-even-shares": Bug(
        "client/slots.rs", "held * self.eager_hosts < self.size", "true", "ten_others"
    ),
    "no-spare-slots": Bug("client/slots.rs", "self.held + spare <", "self.held <", "their_turns"),
    "never-lease-past-a-host": Bug("shared/frontier.rs", " + stuck", "", "a_paused_host"),
    "hoard-leases": Bug("shared/backlog.rs", "return 0;", "", "on_its_own"),
}


def copy_workspace() -> None:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    shutil.rmtree(COPY, ignore_errors=True)
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (COPY / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, COPY / name)


def cargo_test(*arguments: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"CARGO_TARGET_DIR": str(TARGET), "RUST_BACKTRACE": "0"}
    return subprocess.run(
        [*CARGO_TEST, *arguments], cwd=COPY, env=environment, capture_output=True, text=True
    )


def complaint(tests: str) -> str | None:
    """What the simulation has against the copy. Code that does not build is no catch."""
    result = cargo_test(tests)
    if result.returncode == 0:
        return None
    panic = re.search(r"panicked at host/engine/tests/.*\n(.*)", result.stdout)
    if not panic:
        sys.exit(f"the simulation did not run:\n{result.stdout}{result.stderr}")
    return panic[1]


def complaint_with(bug: Bug) -> str | None:
    path = COPY / "host/engine/src" / bug.file
    source = path.read_text()
    if source.count(bug.right) != 1:
        sys.exit(f"{bug.file} must have this exactly once: {bug.right}")
    path.write_text(source.replace(bug.right, bug.wrong))
    try:
        return complaint(bug.tests)
    finally:
        path.write_text(source)


def main() -> None:
    names = sys.argv[1:] or list(BUGS)
    if unknown := set(names) - set(BUGS):
        sys.exit(f"no such bug: {', '.join(sorted(unknown))}. There are: {', '.join(BUGS)}")
    copy_workspace()
    if found := complaint(""):
        sys.exit(f"the simulation fails with nothing planted: {found}")
    missed = 0
    for name in names:
        found = complaint_with(BUGS[name])
        missed += found is None
        print(f"{name:30}{'MISSED' if found is None else f'caught: {found:.80}'}", flush=True)
    print(f"{len(names) - missed} of {len(names)} caught")
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
