import re

import pytest
from django.test.utils import override_script_prefix

from tests.support.objects import failing, managed, xr
from tests.support.recorder import Recorder
from xpviz.store.models import Cluster

FULL, DENIED = "create failed: the queue is full", "create failed: the region is closed"
FORBIDDEN = {"kind": "Role.iam", "namespace": None, "forbidden": True, "message": "no", "rbac": ""}


def record(cluster, **apps):
    """Each app has one queue. If the app has a message, the queue fails with it."""
    recorder, objects = Recorder(cluster), []
    for name, message in apps.items():
        queue = managed(f"Queue.sqs.example.org/team/{name}-q", message and failing(message))
        objects += [xr(f"App.example.org/team/{name}", queue), queue]
    recorder.show(objects, 0)


def change(cluster, **fields):
    Cluster.objects.filter(name=cluster).update(**fields)


@pytest.fixture
def fleet(db):
    record("calm", shop=None, shopfront=None)
    record("east", shop=FULL, blog=DENIED)
    record("west", shop=FULL, mail=FULL, wiki=FULL)


def rows(page):
    return dict(re.findall(r'<li id="cluster-([^"]+)"(.*?)</li>', page, re.S))


def test_one_cluster_keeps_its_overview(db, client):
    record("only", shop=None)
    page = client.get("/").text
    assert "By namespace" in page
    assert "All clusters" not in page


def test_the_worst_cluster_comes_first_and_a_stale_one_before_it(fleet, client):
    assert list(rows(client.get("/").text)) == ["west", "east", "calm"]
    change("calm", trouble="connection refused")
    change("east", unreadable=[FORBIDDEN | {"namespace": name} for name in ("blue", "green")])
    page = client.get("/").text
    assert list(rows(page)) == ["calm", "west", "east"]
    assert re.search("Stale since .*Connection refused", rows(page)["calm"])
    assert "No problems" not in rows(page)["calm"]
    assert "1 kind cannot be read</a>: Role.iam." in rows(page)["east"]
    for path in ("/c/east/", "/c/east/problems"):
        assert "1 kind cannot be read" in client.get(path).text
    assert "total-healthy" not in page
    assert re.search(r'id="total-outdated"[^>]*><b>2<', page)


def test_a_cluster_that_was_never_watched_is_listed(fleet, client, settings):
    settings.SERVED_CLUSTERS = ["calm", "new"]
    assert "No watcher has started for it yet" in rows(client.get("/").text)["new"]
    for path in ("problems", "search?q=shop"):
        reply = client.get(f"/api/v1/{path}").json()
        assert reply["incomplete"] == [{"cluster": "new", "reason": "stale"}]


def test_a_problem_in_several_clusters_is_one(fleet, client):
    reply = client.get("/api/v1/problems").json()
    shared, local = reply["items"]
    assert (reply["count"], reply["incomplete"]) == (2, [])
    assert (shared["tree_count"], shared["cluster_count"], local["tree_count"]) == (4, 2, 1)
    assert [(c["cluster"], len(c["trees"])) for c in shared["clusters"]] == [
        ("west", 3),
        ("east", 1),
    ]
    assert client.get("/api/v1/problems?offset=1").json()["items"] == [local]
    assert client.get("/api/v1/problems?category=paused").json()["count"] == 0
    page = client.get(f"/problems?problem={shared['id']}").text
    assert "4 trees in 2 clusters" in page
    assert "/c/east/tree/App.example.org/team/shop" in page
    assert "region is closed" not in page


def test_a_problem_that_clears_during_the_request_keeps_its_counts(fleet, client, monkeypatch):
    monkeypatch.setattr("xpviz.store.queries.problems.detailed", lambda *_: [])
    shared, _ = client.get("/api/v1/problems").json()["items"]
    shares = [(c["tree_count"], c["trees"], c["incident"]) for c in shared["clusters"]]
    assert shares == [(3, [], None), (1, [], None)]


def test_search_ranks_across_clusters_and_pages_without_loss(fleet, client):
    def found(window=""):
        items = client.get(f"/api/v1/search?q=shop{window}").json()["items"]
        return [(item["cluster"], item["id"].rpartition("/")[2]) for item in items]

    whole = found()
    assert whole[:4] == [
        ("calm", "shop"),
        ("east", "shop"),
        ("west", "shop"),
        ("calm", "shopfront"),
    ]
    assert len(whole) == client.get("/api/v1/search?q=shop&limit=0").json()["count"] == 8
    assert [hit for at in (0, 3, 6) for hit in found(f"&limit=3&offset={at}")] == whole
    assert "8 results in 3 clusters" in client.get("/search?q=shop").text
    assert client.get("/search?q=shop&suggest=1").text.count('class="hit"') == 8
    assert client.get("/api/v1/search?q=").json()["count"] == 0


def test_results_name_the_stale_clusters(fleet, client):
    change("calm", trouble="connection refused")
    for path in ("/problems", "/search?q=shop"):
        assert "notice-stale" in client.get(path).text
    assert "Was healthy" in client.get("/search?q=shopfront").text


def test_a_cluster_that_cannot_check_access_shows_nothing_and_is_not_healthy(
    fleet, client, settings
):
    settings.AUTH, settings.TRUSTED_PROXIES = "proxy", ["127.0.0.1"]
    settings.ADMIN_GROUPS = frozenset(["ops"])
    admin = {"X-Forwarded-User": "root", "X-Forwarded-Groups": "ops"}
    assert "4 trees in 2 clusters" in client.get("/", headers=admin).text
    viewer = {"X-Forwarded-User": "ada"}
    page = client.get("/", headers=viewer).text
    assert ["access cannot be checked" in row for row in rows(page).values()] == [True] * 3
    assert "No problems" not in page
    assert "No problems in what" in client.get("/problems", headers=viewer).text
    for path in ("problems", "search?q=shop"):
        reply = client.get(f"/api/v1/{path}", headers=viewer).json()
        assert reply["items"] == []
        assert [gap["reason"] for gap in reply["incomplete"]] == ["unchecked"] * 3


@pytest.mark.parametrize(
    ("here", "there", "all"),
    [
        ("problems", "problems", "/problems"),
        ("packages/kinds", "packages", "/"),
        ("upgrade-check", "upgrade-check", "/"),
        ("ns/team", "ns/team", "/"),
        ("search?q=a+b", "search?q=a+b", "/search?q=a+b"),
        ("tree/App.example.org/team/blog", "", "/"),
    ],
)
def test_the_switcher_keeps_the_section(fleet, client, here, there, all):
    change("west", trouble="connection refused")
    page = client.get(f"/c/east/{here}").text
    assert re.search(f'id="switch-west" href="/c/west/{re.escape(there)}".*Stale', page)
    assert f'id="switch" href="{all}"' in page


def test_every_address_has_the_path_prefix(fleet, client):
    paths = ["/", "/problems", "/search?q=shop", "/c/east/", "/c/east/ns/team", "/c/east/problems"]
    for path in [*paths, "/c/east/tree/App.example.org/team/shop"]:
        client.get(path)
        with override_script_prefix("/ops/"):
            page = client.get(path).text
        addresses = re.findall(r'(?:href|action|data-(?:socket|png|copy-from))="(/[^"]*)', page)
        assert {a.split("/")[1] for a in addresses} - {"static"} == {"ops"}, path


def test_a_problem_may_clear_while_the_page_is_made(fleet, client, monkeypatch):
    monkeypatch.setattr("xpviz.store.queries.problems.detailed", lambda *_: [])
    assert "4 trees in 2 clusters" in client.get("/problems").text
