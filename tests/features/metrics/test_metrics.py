import re
import subprocess
import time
import urllib.error
import urllib.request
from collections import Counter
from pathlib import Path

import pytest
from django.test import RequestFactory
from prometheus_client.parser import text_string_to_metric_families

from tests.features.alerts.desk import BUCKET, Desk, bucket
from tests.features.compositions import builders
from tests.support.apiserver import free_port
from tests.support.objects import xr
from tests.support.paths import ROOT
from tests.support.programs import require
from tests.support.recorder import START, Recorder
from xpviz.errors import UserError
from xpviz.features.metrics import families, views
from xpviz.store.models import Cluster, PastMessage
from xpviz.store.models.cluster import Unreadable

pytestmark = pytest.mark.django_db

RULES = ROOT / "deploy/prometheus/rules.yaml"


def get(**headers):
    return views.view(RequestFactory().get("/metrics", headers=headers))


def scrape(name, *labels):
    """The values of one metric, by the given labels."""
    return {
        tuple(sample.labels[label] for label in labels): sample.value
        for family in text_string_to_metric_families(get().content.decode())
        for sample in family.samples
        if sample.name == f"xpviz_{name}"
    }


def promtool(*arguments, given=None):
    command = [require("promtool"), *map(str, arguments)]
    done = subprocess.run(command, input=given, capture_output=True, timeout=120)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def test_trees_and_problems_are_counted():
    broken = [bucket("a/one", "no room"), bucket("a/two", "no room"), bucket("b/one", "bad")]
    Recorder().show([*broken, bucket("a/fine"), bucket("shared")], at=0)
    assert scrape("trees", "cluster", "namespace", "kind", "health") == {
        ("test", "a", BUCKET, "failing"): 2,
        ("test", "a", BUCKET, "healthy"): 1,
        ("test", "b", BUCKET, "failing"): 1,
        ("test", "", BUCKET, "healthy"): 1,
    }
    problems, trees = scrape("problems", "category"), scrape("problem_trees", "category")
    assert (problems["provider-error",], trees["provider-error",]) == (2, 3)
    assert problems["credentials",] == 0


def test_xrs_are_behind_as_on_the_board():
    revisions = [builders.revision("db-old", 1), builders.revision("db-new", 2)]
    xrs = [
        builders.xr("current", "db-new"),
        builders.xr("moving", "db-old"),
        builders.xr("gone", "db-lost", policy="Manual"),
        builders.xr("pinned", "db-old", policy="Manual"),
    ]
    recorder, rest = Recorder(), [builders.composition(builders.spec()), *revisions]
    recorder.show([*rest, *xrs], at=0)
    assert scrape("xrs_behind", "composition") == {("db",): 2}
    xrs[1] = builders.xr("moving", "db-new")
    recorder.show([*rest, *xrs], at=1)
    assert scrape("xrs_behind", "composition") == {("db",): 1}
    recorder.show([*rest, *xrs, builders.revision("db-newer", 3)], at=2)
    assert scrape("xrs_behind", "composition") == {("db",): 3}


def test_a_cluster_gives_no_counts_before_its_first_sync_and_its_age_after():
    recorder = Recorder()
    assert scrape("watch_state", "state") == {("live",): 0, ("syncing",): 1, ("stale",): 0}
    assert scrape("problems") == scrape("sync_lag_seconds") == {}
    recorder.show([bucket("a/one")], at=0)
    assert scrape("last_sync_timestamp_seconds") == {(): START}
    unreadable = [Unreadable(BUCKET, name, False, "", None) for name in "ab"]
    Cluster.objects.update(heartbeat=0, as_of=time.time() - 1000, unreadable=unreadable)
    assert scrape("watch_state", "state")["stale",] == 1
    assert 1000 <= scrape("sync_lag_seconds")[()] < 1500
    assert scrape("unreadable_kinds") == {(): 1}


@pytest.mark.parametrize(("namespaces", "kinds", "kept"), [(300, 1, 200), (300, 60, 19)])
def test_labels_are_bounded_and_totals_stay_right(monkeypatch, namespaces, kinds, kept):
    counts = Counter(
        {(f"n{n}", f"K{k}", "healthy"): n + 1 for n in range(namespaces) for k in range(kinds)}
    )
    Recorder().show([], at=0)
    monkeypatch.setattr(families.queries, "trees", lambda cluster: counts)
    series = scrape("trees", "namespace", "kind")
    assert sum(series.values()) == counts.total()
    largest = {f"n{n}" for n in range(namespaces - kept, namespaces)}
    assert {namespace for namespace, _ in series} == {*largest, "_other"}
    assert scrape("folded_label_values", "label") == {
        ("namespace",): namespaces - kept,
        ("kind",): max(0, kinds - 50),
        ("composition",): 0,
    }


def test_a_small_namespace_with_a_broken_tree_keeps_its_name(monkeypatch):
    monkeypatch.setattr(families, "MAX_NAMESPACES", 1)
    Recorder().show([bucket("big/one"), bucket("big/two"), bucket("small/one", "no room")], at=0)
    expected = {("small", "failing"): 1, ("_other", "healthy"): 2}
    assert scrape("trees", "namespace", "health") == expected


def test_prometheus_accepts_the_output_and_it_has_every_documented_metric():
    desk = Desk({"name": "ops", "urls": f"json://127.0.0.1:{free_port()}"}, threshold=0)
    revision = builders.revision("db-old", 1)
    broken = [bucket("a/one", "no room"), bucket("a/two", "bad")]
    desk.at(0, [*broken, xr("Tenant.example.org/retail", broken[0]), revision])
    assert scrape("alert_deliveries_pending", "route") == {("ops",): 2}
    assert scrape("alert_deliveries_failing", "route") == {("ops",): 1}
    given_up = {"route": "ops", "queued": 0, "finished": time.time(), "error": "refused"}
    PastMessage.objects.create(cluster="test", **given_up)
    output = get().content
    promtool("check", "metrics", given=output)
    served = set(re.findall(r"^(xpviz_\w+)\{", output.decode(), re.MULTILINE))
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    documented = set(re.findall(r"^\| `(xpviz_\w+)", manual, re.MULTILINE))
    assert {re.sub("_(bucket|count|sum)$", "", name) for name in served} == documented
    assert served >= set(re.findall(r"xpviz_\w+", RULES.read_text()))


def test_the_example_rules_fire_when_they_should():
    promtool("check", "rules", "--lint-fatal", RULES)
    promtool("test", "rules", Path(__file__).with_name("rules_test.yaml"))


@pytest.mark.parametrize(
    ("auth", "token", "port", "sent", "status"),
    [
        ("none", "", 0, "", 200),
        ("oidc", "", 0, "", 403),
        ("proxy", "", 0, "Bearer ", 403),
        ("oidc", "right", 0, "Bearer right", 200),
        ("oidc", "right", 0, "Bearer wröng", 401),
        ("oidc", "right", 0, "Basic right", 401),
        ("none", "right", 0, "", 401),
        ("oidc", "right", 9100, "Bearer right", 404),
    ],
)
def test_who_may_read(settings, auth, token, port, sent, status):
    settings.AUTH, settings.METRICS_TOKEN, settings.METRICS_PORT = auth, token, port
    response = get(Authorization=sent)
    assert response.status_code == status
    assert (b"xpviz_trees" in response.content) == (status == 200)


def test_a_port_of_its_own_serves_nothing_else(settings, monkeypatch):
    def status(path, **headers):
        request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", headers=headers)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as got:
                return got.status
        except urllib.error.HTTPError as error:
            return error.code

    monkeypatch.setattr(families, "clusters", list)
    settings.AUTH = "oidc"
    settings.METRICS_PORT = port = free_port()
    with views.own_port("127.0.0.1"):
        assert (status("/metrics"), status("/")) == (200, 404)
        assert status("/metrics", Host="other.example.org") == 400
        settings.METRICS_TOKEN = "right"
        assert (status("/metrics"), status("/metrics", Authorization="Bearer right")) == (401, 200)
        with pytest.raises(UserError, match="cannot listen"), views.own_port("127.0.0.1"):
            pass
