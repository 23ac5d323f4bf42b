"""An export is what its page shows, with the page's notices and its time."""

import html
import re

import pytest

from tests.features.history.scenes import app, app_id, when
from tests.support.objects import failing, managed, obj, xr
from tests.support.recorder import START
from xpviz.store.models import Cluster
from xpviz.store.models.cluster import Unreadable

TREE = f"tree/{app_id()}"


def exports(client, what):
    """The words of each format, without its escapes and line breaks."""
    for format in ("markdown", "mermaid", "dot", "svg"):
        response = client.get(f"/c/test/export/{format}/{what}")
        assert response.status_code == 200
        text = re.sub(r"<style>.*</style>|<[^>]*>|\\n", " ", response.text, flags=re.S)
        text = html.unescape(re.sub(r"&?#(\d+;)", r"&#\1", text))
        yield " ".join(text.replace("\\", "").split())


@pytest.mark.parametrize(
    ("state", "query", "words"),
    [
        (
            {"trouble": "no route", "as_of": START + 9},
            "",
            ["was healthy", "stale: no route", f"As of {when(9)}"],
        ),
        ({}, f"?at={when(0)}", ["was healthy", f"As of {when(0)}"]),
        (
            {"unreadable": [Unreadable("Job.batch", None, True, "forbidden", None)]},
            "",
            ["looks healthy", "Job.batch"],
        ),
        ({"syncing": True, "as_of": None}, "", ["first sync"]),
    ],
    ids=["unreachable", "past", "unreadable", "syncing"],
)
def test_a_tree_is_healthy_only_if_that_is_known(recorder, client, state, query, words):
    recorder.show(app(), 0)
    assert all("shop is healthy" in text for text in exports(client, TREE))
    Cluster.objects.update(**state)
    for text in exports(client, TREE + query):
        assert [each for each in words if each not in text] == []
        assert "is healthy" not in text


def test_a_deleted_tree_says_when_it_left(recorder, client):
    recorder.show(app(), 0)
    recorder.show([], 60)
    for text in exports(client, TREE):
        assert "shop was deleted" in text
        assert f"left the cluster at {when(60)}" in text
        assert "is healthy" not in text


def test_trouble_has_the_time_and_the_error_that_its_page_gives(recorder, client):
    def since(what):
        return re.search("Since: (.*)", client.get(f"/c/test/export/markdown/{what}").text)[1]

    recorder.show(app(first=failing()), 0)
    assert since(TREE).endswith(" or earlier")
    recorder.show(app(), 30)
    for second, error in ((60, "no room"), (120, "no way")):
        changed = [each | {"lastTransitionTime": when(second)} for each in failing(error)]
        recorder.show(app(first=changed), second)
    for what in (TREE, "ns/team-a"):
        assert since(what) == when(60)
        assert "no way" in client.get(f"/c/test/export/svg/{what}").text


def test_the_toggles_of_the_page_apply(recorder, client):
    error = 'cannot get ProviderConfig: ClusterProviderConfig.aws.m.upbound.io "lake" not found'
    objects = app(first=failing(error))
    objects[1]["spec"]["providerConfigRef"] = {"kind": "ClusterProviderConfig", "name": "lake"}
    recorder.show([*objects, obj("ClusterProviderConfig.aws.m.upbound.io/other")], 0)
    plain, toggled = exports(client, TREE), exports(client, f"{TREE}?deps=1&problems=1")
    for before, after in zip(plain, toggled, strict=True):
        assert ("∅" in before, "shop-1" in before) == (False, True)
        assert ("∅" in after, "shop-1" in after, "1 healthy" in after) == (True, False, True)


def test_a_namespace_has_its_filters_and_the_trees_that_are_rooted_elsewhere(recorder, client):
    queue = managed("Queue.sqs.aws.m.upbound.io/team-a/mail", failing())
    recorder.show([*app(), queue, xr("Tenant.example.org/retail", queue)], 0)
    for text in exports(client, "ns/team-a"):
        assert "1 failing, 1 healthy" in text
        assert "1 tree rooted elsewhere" in text
        assert text.index("retail") < text.index("shop")
    for text in exports(client, "ns/team-a?health=failing"):
        assert "1 of 2 trees" in text
        assert "shop" not in text
    assert all("Trees in empty: none" in text for text in exports(client, "ns/empty"))
