"""Real stores on loopback, for jobs that several `sheaf` processes share."""

import contextlib
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import redis

sys.path.append(str(Path(__file__).parents[1] / "api"))
from hosts import ROOT, SHEAF  # noqa: E402
from loopback import Site  # noqa: E402


class Server:
    """A program that listens on `{port}`."""

    def __init__(self, words):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.words = [str(word).format(port=self.port) for word in words]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.words, stdout=subprocess.DEVNULL)
        for _ in range(1200):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            assert self.process.poll() is None
            time.sleep(0.05)
        raise AssertionError(f"{self.words[0]} never listened")

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def start_redis(tmp_path):
    servers = []

    def start(*flags):
        folder = tmp_path / f"redis{len(servers)}"
        folder.mkdir()
        words = "redis-server --bind 127.0.0.1 --port {port} --appendonly yes --dir".split()
        servers.append(server := Server([*words, folder, *flags]))
        server.url = f"redis://127.0.0.1:{server.port}"
        server.client = redis.Redis("127.0.0.1", server.port, decode_responses=True)
        return server

    yield start
    for server in servers:
        server.kill()


@pytest.fixture(scope="session")
def mongod(tmp_path_factory):
    words = "mongod --bind_ip 127.0.0.1 --port {port} --nounixsocket --dbpath".split()
    server = Server([*words, tmp_path_factory.mktemp("mongo")])
    yield f"mongodb://127.0.0.1:{server.port}"
    server.kill()


@contextlib.contextmanager
def example(name, *words):
    """A back end's own test server, which prints its URLs and ends with its input."""
    program = ROOT / "target/release/examples" / name
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([program, *words], **pipes) as process:
        yield lambda: process.stdout.readline().strip()


@pytest.fixture
def cosmos():
    with example("gateway") as next_url:
        yield next_url()


@pytest.fixture(scope="session")
def next_queue():
    with example("broker", "first", "second", "third") as next_url:
        yield next_url


@pytest.fixture(params=["redis", "sqlite", "mongodb", "cosmos"])
def state(request, tmp_path):
    """Each kind of store's URL."""
    if request.param == "redis":
        return request.getfixturevalue("start_redis")().url
    if request.param == "mongodb":
        return f"{request.getfixturevalue('mongod')}/{tmp_path.name}"
    if request.param == "cosmos":
        return request.getfixturevalue("cosmos")
    return f"sqlite:{tmp_path}/jobs.sqlite"


@pytest.fixture
def site():
    return Site()


class Sheaf:
    def __init__(self, folder):
        self.folder, self.started = folder, []

    def start(self, *words, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.started.append(subprocess.Popen([SHEAF, *words], cwd=self.folder, **pipes, **options))
        return self.started[-1]

    def end(self, process, code=0):
        """Gives what it printed: its output, or else its errors."""
        out, error = process.communicate(timeout=180)
        assert process.returncode == code, error
        return out or error

    def run(self, *words, code=0, **options):
        return self.end(self.start(*words, **options), code)

    def files(self, folder, pattern="**/*.md"):
        root = self.folder / folder
        return {str(path.relative_to(root)): path.read_text() for path in root.glob(pattern)}


@pytest.fixture
def sheaf(tmp_path):
    sheaf = Sheaf(tmp_path)
    yield sheaf
    for process in sheaf.started:
        process.kill()
        process.wait()
