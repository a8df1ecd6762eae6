import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and some tests send one.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def _private_state(tmp_path_factory):
    """No test's panel is offered back to the person who runs the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BALANCE_STATE_DIR", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def outside():
    """Other people's games, which their licences keep out of this repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "outside"
    if not folder.is_dir():
        pytest.skip("other people's data is not part of the repository")
    return folder


@pytest.fixture
def serve(monkeypatch):
    """Starts a server on loopback, with these routes."""
    from balance.cards.formats import download
    from tests.cards.formats.servers import Server

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 0.001)
    servers = []

    def start(routes, other=None):
        servers.append(Server(routes, other))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
