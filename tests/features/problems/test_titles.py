"""A problem is grouped by a text without names, and shown by a real example."""

import pytest

from tests.features.alerts.conftest import receiver  # noqa: F401
from tests.features.alerts.desk import Desk, bucket
from tests.support.recorder import Recorder
from xpviz.core.diagnosis.rules import providers
from xpviz.store.models import Incident, ProblemOccurrence

pytestmark = pytest.mark.django_db

ERROR = "api error InvalidSubnets: Add subnets to cover at least {} AZs"
BROKEN = [bucket("team-a/logs", ERROR.format(2)), bucket("team-b/logs", ERROR.format(3))]
EXAMPLE = "InvalidSubnets: Add subnets to cover at least 2 AZs"


@pytest.fixture
def desk(receiver):  # noqa: F811
    desk = Desk({"urls": receiver.url("all")})
    desk.at(0, BROKEN)
    desk.at(600)
    return desk


def test_the_title_is_an_example_everywhere(desk, client, receiver):  # noqa: F811
    for path in ("/api/v1/clusters/test/problems", "/api/v1/problems"):
        [problem] = client.get(path).json()["items"]
        assert problem["summary"].endswith(EXAMPLE)
        assert problem["example"]["error"]["code"] == "InvalidSubnets"
    for path in ("/c/test/", "/c/test/problems", "/problems"):
        text = client.get(path).text
        assert EXAMPLE in text
        assert "least … AZs" not in text
    desk.at(700, [bucket("team-a/logs")])
    desk.at(2000)
    assert [alert["title"].endswith(EXAMPLE) for alert in receiver.got()] == [True, True]


def test_an_alert_survives_an_upgrade_that_changes_its_key(desk, receiver, monkeypatch):  # noqa: F811
    before = set(ProblemOccurrence.objects.values_list("problem", "first_seen"))
    monkeypatch.setattr(providers, "generalised", lambda *_: "in other words")
    desk.recorder = Recorder()
    desk.at(700)
    desk.at(3000)
    [(old_key, old_start)] = before
    [(key, start)] = set(ProblemOccurrence.objects.values_list("problem", "first_seen"))
    assert (key != old_key, start) == (True, old_start)
    assert receiver.types() == ["failure"]
    desk.at(3100, [bucket("team-a/logs")])
    desk.at(5000)
    assert receiver.types() == ["failure", "success"]
    assert list(Incident.objects.values_list("problem", "began")) == [(key, start)]


@pytest.mark.parametrize("place", ["/c/test", "", "/api/v1/clusters/test", "/api/v1"])
def test_an_unknown_category_is_refused(desk, client, place):
    reply = client.get(f"{place}/problems?category=nonsense")
    assert reply.status_code == 400
    assert "category must be one of provider-error, " in reply.text
