"""The fixed cast, and real servers."""

import pytest
from hypothesis import settings

from tests import cast
from tests.live import Server

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def analyse_here(monkeypatch):
    """Another process can't see into a test's transaction."""
    monkeypatch.setattr("annotation.results.apart.LARGE", 10**9)


@pytest.fixture
def researcher(db):
    return cast.account("researcher")


@pytest.fixture
def admin(db):
    return cast.account("admin")


@pytest.fixture
def study(researcher):
    """Open, with three dialogues and two raters per item."""
    return cast.dialogue_study(researcher)


@pytest.fixture
def grading(researcher):
    """Open, with one snippet that has two expansions."""
    return cast.grading_study(researcher)


@pytest.fixture
def serve(transactional_db):
    """Starts `clinnlp serve` on the tests' database, and stops it afterwards."""
    servers = []

    def start(*arguments, **options):
        servers.append(Server(*arguments, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
