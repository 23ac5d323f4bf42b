import atexit
import gc
import os
import tempfile
from contextlib import ExitStack

# Before anything reads them: no test may find somebody's real cluster or settings.
_HOME = tempfile.TemporaryDirectory(prefix="xpviz-home-")
for name in list(os.environ):
    if name.startswith(("KUBERNETES_SERVICE_", "XPVIZ_", "XDG_")) or name == "KUBECONFIG":
        del os.environ[name]
os.environ["HOME"] = os.environ["USERPROFILE"] = _HOME.name

import django  # noqa: E402
import pytest  # noqa: E402
from django.db import connection  # noqa: E402
from hypothesis import settings  # noqa: E402

# So that a helper's failed assertion shows its values.
pytest.register_assert_rewrite("tests.support", "tests.server.drills")

from tests.support.apiserver import program  # noqa: E402
from tests.support.postgres import Postgres  # noqa: E402
from tests.support.programs import require  # noqa: E402
from xpviz.config import configuration  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Here and not in pyproject.toml, which pytest-django would read before the home above is set.
os.environ["DJANGO_SETTINGS_MODULE"] = "xpviz.config.settings"
# `make test` runs the tests that use the database a second time, with this set.
ON_POSTGRESQL = bool(os.environ.get("TEST_POSTGRESQL"))
_servers = ExitStack()
atexit.register(_servers.close)
_url = _servers.enter_context(Postgres()).url if ON_POSTGRESQL and program("postgres") else ""
os.environ["XPVIZ_DATABASE_URL"] = _url
django.setup()
# An xdist worker that inherited the settings' name would load them before this file, on SQLite.
del os.environ["XPVIZ_DATABASE_URL"], os.environ["DJANGO_SETTINGS_MODULE"]


@pytest.fixture(scope="session", autouse=ON_POSTGRESQL)
def _postgresql_is_used():
    require("postgres")
    assert connection.vendor == "postgresql"


@pytest.fixture(autouse=True)
def _restore_configuration():
    """A command that runs in this process leaves its configuration file in force."""
    before = configuration.current()
    yield
    configuration.use(before)


@pytest.fixture(autouse=True)
def _no_time_limits(monkeypatch):
    """In this process no watcher renews a heartbeat, and a busy machine must not fail a test."""
    monkeypatch.setattr("xpviz.store.models.cluster.SILENT_SECONDS", 3600)
    monkeypatch.setattr("xpviz.web.sockets.rendering.MAX_ROUND_SECONDS", 3600)


def pytest_collection_finish():
    """The collector would otherwise search every module and test again and again."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


def pytest_collection_modifyitems(items):
    """On PostgreSQL, only the tests that use the database have anything new to show."""
    if ON_POSTGRESQL:
        uses = {"db", "transactional_db", "django_db_setup"}
        items[:] = [
            item
            for item in items
            if item.get_closest_marker("django_db") or uses.intersection(item.fixturenames)
        ]
