"""The edge as a host: on the test host, or on the Spin that the variable SPIN names.

`.ci/edge` builds what they run.
"""

import contextlib
import os
import signal
import time
from pathlib import Path

import requests
from hosts import ROOT, Host

TEST_HOST = os.environ.get("EDGE_HOST") or str(ROOT / "target/edge-host/debug/edge-host")
MAX_MEMORY = 128 << 20


class Edge(Host):
    """Also takes the options manifest (its text), variables and blocks_private."""

    store = "sqlite"
    stored_as = "sqlite.db", "api-1.sql"

    def program(self) -> str:
        return TEST_HOST

    def command(self) -> tuple[list[str], dict[str, str]]:
        manifest: Path = self.folder / "spin.toml"
        text = self.options.get("manifest") or (ROOT / "spin.toml").read_text()
        manifest.write_text(text.replace('= "target/', f'= "{ROOT}/target/'))
        # Spin serves from a second process, so the two get a group that can be killed.
        words = ["setsid", self.program(), "up", "--from", str(manifest), "--listen", self.address]
        words += ["--state-dir", str(self.folder), "--max-instance-memory", str(MAX_MEMORY)]
        if self.options.get("blocks_private", not self.allow_private):
            words += ["--runtime-config-file", str(ROOT / "runtime-config.toml")]
        keep = self.options.get("keep_secs")
        variables = {
            "api_key": self.key,
            "store": self.store,
            "allow_private": str(self.allow_private).lower(),
            "max_jobs": self.options.get("max_jobs"),
            "max_pages": self.options.get("max_pages"),
            "keep": keep and f"{keep}s",
        } | self.options.get("variables", {})
        given = {name.upper(): str(value) for name, value in variables.items() if value}
        return words, {f"SPIN_VARIABLE_{name}": value for name, value in given.items()}

    def kill(self) -> None:
        if self.process.returncode is not None:
            return
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        # The second process can hold the port a moment longer.
        with contextlib.suppress(requests.ConnectionError):
            while True:
                requests.get(f"{self.base}/health", timeout=10)
                time.sleep(0.05)


class EdgeOnKeyValue(Edge):
    store = "key-value"
    stored_as = "values.db", "edge-key-value-1.sql"


class Spin(Edge):
    def program(self) -> str:
        return os.environ["SPIN"]


class SpinOnKeyValue(Spin):
    store = "key-value"


EDGE_HOSTS = {
    "edge-sqlite": Edge,
    "edge-key-value": EdgeOnKeyValue,
    "spin-sqlite": Spin,
    "spin-key-value": SpinOnKeyValue,
}
