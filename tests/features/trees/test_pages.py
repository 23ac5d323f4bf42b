import gc
import re
from urllib.parse import quote

import pytest

from tests.support.objects import event, failing, managed, obj, xr
from xpviz.core.graph.queries import Failure, Query
from xpviz.core.objects.ids import GroupKind
from xpviz.features.trees import lists
from xpviz.features.trees.cards import Card
from xpviz.store.models import Cluster

MARKUP = '<img src=x onerror="alert(1)">'


def ids_on(response):
    assert response.status_code == 200
    return re.findall(r'data-id="([^"]+)"', response.text)


def test_markup_from_a_cluster_stays_text_on_every_page(client, recorder):
    queue = managed(
        f"Queue.sqs.aws.m.upbound.io/team-a/{MARKUP}", failing(f"create failed: {MARKUP}")
    )
    root = xr(f"App.example.org/team-a/{MARKUP}", queue, metadata={"labels": {MARKUP: MARKUP}})
    recorder.show([], 0)
    recorder.show([root, queue, event(queue, MARKUP, reason=MARKUP)], 5)
    tree = f"/c/test/tree/{quote(f'App.example.org/team-a/{MARKUP}')}"
    node = f"{tree}?node={quote(f'Queue.sqs.aws.m.upbound.io/team-a/{MARKUP}')}"
    pages = ["/c/test/ns/team-a", "/c/test/trees", "/c/test/problems", "/c/test/timeline"]
    pages += ["/c/test/search?q=img", "/c/test/search?q=img&suggest", f"{tree}?view=table"]
    pages += [f"{node}&deps=1&tab={tab}" for tab in ("status", "events", "yaml", "history")]
    for path in (*pages, tree.replace("/tree/", "/export/svg/tree/")):
        text = client.get(path).text
        assert "&lt;img" in text, path
        assert "<img src=x" not in text, path


def test_search_shows_an_external_name_in_its_own_case(client, recorder):
    queue = managed("Queue.sqs.aws.m.upbound.io/team-a/jobs")
    queue["metadata"]["annotations"] = {"crossplane.io/external-name": "Jobs-EU"}
    recorder.show([queue], 0)
    assert "· Jobs-EU" in client.get("/c/test/search?q=jobs-eu").text


def test_a_page_leaves_no_trees_for_the_garbage_collector(rf, recorder):
    recorder.show([managed("Queue.sqs.aws.m.upbound.io/team-a/jobs")], 0)
    request = rf.get("/c/test/ns/team-a")
    request.viewer = None
    gc.collect()
    gc.disable()
    try:
        before = sum(type(each) is Card for each in gc.get_objects())
        assert "jobs" in lists.namespace(request, "test", "team-a").text
        assert sum(type(each) is Card for each in gc.get_objects()) == before
    finally:
        gc.enable()


def test_a_namespace_pages_its_trees_and_lists_visitors(client, recorder):
    roots = [managed(f"Queue.sqs.aws.m.upbound.io/team-a/q{n:02}") for n in range(13)]
    settings = obj("ConfigMap/team-a/settings")
    broken = managed("Queue.sqs.aws.m.upbound.io/team-a/zz", failing())
    recorder.show([*roots, broken, settings, xr("Tenant.example.org/retail", settings)], 0)
    first = ids_on(client.get("/c/test/ns/team-a"))
    assert first[0].endswith("/zz")
    assert first[12:] == ["Tenant.example.org/retail", "ConfigMap/team-a/settings"]
    assert len(ids_on(client.get("/c/test/ns/team-a?page=2&kind=Queue"))) == 2
    assert ids_on(client.get("/c/test/ns/_cluster"))[0] == "Tenant.example.org/retail"
    exported = client.get("/c/test/export/mermaid/ns/team-a").text
    assert len(re.findall(r"^ +n\d+\[", exported, re.MULTILINE)) == 16


def test_an_unreadable_kind_is_named_with_its_rule(client, recorder):
    queue = managed("Queue.sqs.aws.m.upbound.io/team-a/jobs")
    recorder.show([queue], 0)
    kind = GroupKind.of(queue)
    recorder.cache.graph.set_query_status(
        Query(kind, "team-b"), Failure(True, "queues is forbidden")
    )
    recorder.show([queue], 5)
    overview = client.get("/").text
    assert "queues is forbidden" in overview
    assert "apiGroups: [&quot;sqs.aws.m.upbound.io&quot;]" in overview
    assert "may be incomplete" in client.get("/c/test/problems").text


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({"has_crossplane": False}, "Crossplane is not installed"),
        ({"syncing": True, "progress": {"listed": 3, "kinds": 9, "objects": 40}}, "3 of 9 kinds"),
        ({"trouble": "cannot reach the API server"}, "Cannot reach the API server"),
        ({"heartbeat": 1}, "The watcher has stopped"),
    ],
)
def test_the_overview_says_why_it_is_empty(client, recorder, state, words):
    recorder.show([], 0)
    assert words not in client.get("/").text
    Cluster.objects.update(**state)
    assert words in client.get("/").text


def test_other_hosts_are_refused_except_by_the_probes(client, recorder):
    elsewhere = {"Host": "rebound.example.org"}
    assert client.get("/readyz", headers=elsewhere).status_code == 503
    recorder.show([], 0)
    for path in ("/", "/api/v1/clusters/test", "/static/js/main.js"):
        assert client.get(path, headers=elsewhere).status_code == 400
    assert [
        client.get(path, headers=elsewhere).status_code for path in ("/healthz", "/readyz")
    ] == [200, 200]
    assert client.post("/").status_code == 405


def test_a_search_hit_says_that_its_status_is_not_understood(client, recorder):
    widget = obj("Widget.example.org/team-a/odd-one", status={"phase": "Zorbing"})
    plain = obj("ConfigMap/team-a/odd-settings")
    recorder.show([xr("App.example.org/team-a/shop", widget, plain), widget, plain], 0)
    for path in ("/c/test/search?q=odd", "/c/test/search?q=odd&suggest"):
        hits = re.split('class="(?:hit|health)"', client.get(path).text)[1:]
        assert [re.search(r"</i>([^<]+)", hit)[1] for hit in hits] == ["Not understood", "Present"]
    items = client.get("/api/v1/clusters/test/search?q=odd").json()["items"]
    assert [item["unassessed"] for item in items] == ["not-understood", None]
