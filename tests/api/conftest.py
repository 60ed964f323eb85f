"""One suite for every host of the API. SHEAF_HOSTS names those to run it on."""

import os

import pytest
from edge_hosts import EDGE_HOSTS
from hosts import Serve
from loopback import Site

HOSTS = {"serve": Serve} | EDGE_HOSTS
CHOSEN = os.environ.get("SHEAF_HOSTS", "serve").split(",")
collect_ignore = ["test_browser.py", "test_mcp.py", "test_serve.py"] * ("serve" not in CHOSEN)
# The fixtures are files of the test host.
collect_ignore += ["test_formats.py"] * any(name.startswith("spin") for name in CHOSEN)
collect_ignore += ["test_edge.py"] * EDGE_HOSTS.keys().isdisjoint(CHOSEN)


@pytest.fixture(scope="session", params=CHOSEN)
def kind(request):
    return HOSTS[request.param]


@pytest.fixture(scope="session", params=[name for name in CHOSEN if name in EDGE_HOSTS])
def edge_kind(request):
    return HOSTS[request.param]


@pytest.fixture(scope="session")
def api(kind, tmp_path_factory):
    """A host that tests share, with a key, and allowed to fetch from loopback."""
    host = kind(tmp_path_factory.mktemp("api"))
    yield host
    host.kill()


@pytest.fixture
def launch(tmp_path_factory):
    """Starts a host of a given class for one test."""
    hosts = []

    def launch(kind, **options):
        hosts.append(kind(tmp_path_factory.mktemp("host"), **options))
        return hosts[-1]

    yield launch
    for host in hosts:
        host.kill()


@pytest.fixture
def sites():
    made = []

    def make(**options):
        made.append(Site(**options))
        return made[-1]

    yield make
    # Their ports stay taken, so that no later site meets what a host remembers of these.
    for site in made:
        site.pages.clear()


@pytest.fixture
def site(sites):
    return sites()
