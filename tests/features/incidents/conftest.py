import pytest
from django.test import Client

from tests.features.alerts.conftest import receiver  # noqa: F401
from tests.store.viewers import FixedPermissions
from tests.support.recorder import START
from xpviz.store.models import Cluster
from xpviz.web.access import context


@pytest.fixture
def clock(monkeypatch):
    """Pages take the time of the last write for the present."""
    monkeypatch.setattr(Cluster, "now", property(lambda cluster: cluster.as_of or START))


@pytest.fixture
def client(db, clock):
    return Client(headers={"Host": "localhost"})


@pytest.fixture
def user(db, clock, settings, monkeypatch):
    """A client behind a login proxy. Without scopes it is an administrator's."""
    settings.AUTH, settings.ADMIN_GROUPS = "proxy", frozenset({"platform"})
    settings.TRUSTED_PROXIES = ["127.0.0.1"]
    rights = {}
    monkeypatch.setattr(context, "get_permissions", lambda viewer, _: rights[viewer.name])

    def make(name, *scopes):
        rights[name] = FixedPermissions(set(scopes), False)
        rights[name].page_deadline = 0
        groups = "" if scopes else "platform"
        return Client(
            headers={"Host": "localhost", "X-Forwarded-User": name, "X-Forwarded-Groups": groups}
        )

    return make
