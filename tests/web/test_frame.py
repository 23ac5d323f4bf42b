"""The sidebar, and the frame around an error."""

import re

import pytest

from tests.support.objects import failing, managed, obj, unready
from tests.support.recorder import Recorder

QUEUE = "Queue.sqs.aws.m.upbound.io"


def sidebar(response):
    return response.text.partition('id="sidebar"')[2].partition("</nav>")[0]


def test_namespaces_in_trouble_come_first_and_all_can_be_fetched(recorder, client):
    conditions = {44: failing(), 43: unready()}
    recorder.show([managed(f"{QUEUE}/team-{n:02}/jobs", conditions.get(n)) for n in range(45)], 0)
    listed = re.findall('id="nav-team-(..)"', sidebar(client.get("/c/test/ns/team-42")))
    assert listed == ["44", "43", *(f"{n:02}" for n in range(38)), "42"]
    assert client.get("/c/test/counts").text.count('id="nav-') == 45


def test_operations_are_in_the_sidebar_only_where_they_are_installed(recorder, client):
    recorder.show([], 0)
    assert "Operations" not in sidebar(client.get("/c/test/timeline"))
    recorder.show([obj("CronOperation.ops.crossplane.io/backup")], 5)
    entries = re.findall(r'<a href="/c/test/[^>]*>(\w+)', sidebar(client.get("/c/test/timeline")))
    assert "Operations" in entries
    assert len(entries) <= 7


@pytest.mark.parametrize(
    ("path", "framed_as"),
    [
        ("/c/zone/no/such/page", ["zone"]),
        ("/c/zone/tree/App.example.org/team-a/absent", ["zone"]),
        ("/c/absent/problems", []),
        ("/no-such-page", []),
    ],
)
def test_a_404_is_never_framed_as_another_clusters(recorder, client, settings, path, framed_as):
    settings.SERVED_CLUSTERS = ["test", "zone"]
    for each in (recorder, Recorder("zone")):
        each.show([], 0)
    response = client.get(path)
    assert response.status_code == 404
    assert re.findall('data-socket="/c/([^/]+)', response.text) == framed_as
