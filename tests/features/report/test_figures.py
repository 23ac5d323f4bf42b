"""The figures of histories that the real watcher stored, against values worked out by hand."""

import pytest
from django.db import connection

from tests.features.report.scenes import APP, QUEUE, app, by_name, queue, report, stamp
from tests.store.viewers import viewer_of
from tests.support.objects import claim, deleted
from tests.support.recorder import START, Recorder
from xpviz.core.building.isolation import unknown_tree
from xpviz.core.objects.ids import ResourceId
from xpviz.features.report import queries
from xpviz.store import pruning
from xpviz.store.database import recovery
from xpviz.store.models import Cluster, Incident, Verdict

pytestmark = pytest.mark.django_db


def spent(row):
    return {health: seconds for health, seconds in row["seconds"].items() if seconds}


def play(states, recorder=None):
    recorder = recorder or Recorder()
    for at, objects in states.items():
        recorder.show(objects, at)
    return recorder


def test_intervals_are_cut_at_the_periods_ends(client):
    fine, broken = [queue("a/q"), queue("b/q")], [queue("a/q", "failing"), queue("b/q")]
    play({0: fine, 100: broken, 300: fine, 1000: fine})
    found = report(client, 250, 750)
    assert spent(found["total"]) == {"failing": 50, "healthy": 950}
    assert (found["total"]["healthy_share"], found["notes"], found["gaps"]) == (0.95, [], [])
    shares = [(row["name"], row["healthy_share"]) for row in found["namespaces"]]
    assert shares == [("a", 0.9), ("b", 1)]
    assert [(row["id"], row["failure_count"]) for row in found["worst"]] == [(f"{QUEUE}/a/q", 1)]
    assert spent(report(client, 150, 160)["total"]) == {"failing": 10, "healthy": 10}


def test_unwatched_time_is_left_out_and_said(client, monkeypatch):
    fine, broken = [queue("a/q")], [queue("a/q", "failing")]
    play({0: fine, 60: broken, 120: broken})
    play({720: fine, 840: fine})
    monkeypatch.setattr(Cluster, "now", START + 840)
    found = report(client, -3600, 4440)
    assert spent(found["total"]) == {"failing": 60, "healthy": 180}
    assert (found["watched_seconds"], found["unwatched_seconds"]) == (240, 7800)
    assert found["gaps"][1] == {"start": stamp(120), "end": stamp(720)}
    assert found["notes"] == [
        "xpviz watched 2.98% of this period. The rest is left out: 60 min before the stored "
        "history begins, 10 min in 1 gap and 60 min in the future."
    ]
    nothing = report(client, 200, 300)["total"]
    assert (nothing["healthy_share"], nothing["tree_count"]) == (None, 0)


def test_a_tree_that_cannot_be_stored_does_not_keep_its_last_health(client):
    fine = [queue("a/q")]
    recorder = play({0: fine, 100: fine})
    unknown = unknown_tree(recorder.cache.graph, ResourceId.parse(f"{QUEUE}/a/q"), "refused")
    recorder.watcher._committer.writer.give_up_on(unknown, START + 100)
    play({300: [*fine, queue("b/q")], 400: [*fine, queue("b/q")]}, recorder)
    assert spent(report(client, 0, 300)["total"]) == {"healthy": 100}


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite's file is recovered")
def test_rows_lost_in_a_recovery_give_no_healthy_time_and_no_endless_incident(client):
    fine, broken = [queue("a/q"), queue("b/q")], [queue("a/q", "failing"), queue("b/q")]
    play({0: fine, 100: broken, 300: fine, 1000: fine})
    Verdict.objects.filter(health="failing").delete()
    uid = Incident.objects.get().uid
    Incident.objects.update(uid="memberless", ended=None)
    recovery._repair(connection.connection, ["store_verdict", "store_incident"])
    assert spent(report(client, 0, 1000)["total"]) == {"healthy": 1800}
    assert list(Incident.objects.values_list("uid", "began", "ended")) == [
        (uid, START + 100, START + 300)
    ]


def test_pruned_history_is_not_healthy_time(client):
    new, made = [queue("a/q", "creating", 10)], [queue("a/q", "ready", 10, 40)]
    play({0: [], 10: new, 40: made, 100: [queue("a/q", "failing", 10)], 200: made, 400: made})
    pruning.prune(before=START + 150)
    total = report(client, 0, 400)["total"]
    assert spent(total) == {"failing": 50, "healthy": 200}
    assert (total["time_to_ready"]["count"], total["time_to_ready"]["unmeasured_count"]) == (0, 1)


def test_unknown_health_is_in_neither_part_of_the_share(client):
    recorder = play({0: [queue("a/q")], 30: [queue("a/q", "failing")]})
    recorder.show([], 40, forbidden=["Queue"])
    recorder.show([], 100, forbidden=["Queue"])
    found = report(client, 0, 100)
    assert spent(found["total"]) == {"failing": 10, "healthy": 30, "unknown": 60}
    assert found["total"]["healthy_share"] == 0.75
    assert "Health was unknown for 60% of the trees' watched time." in found["notes"][0]


def test_creating_paused_and_deleting_are_not_healthy_and_absence_is_nothing(client):
    def made():
        return queue("a/q", "ready", 100, 110)

    paused = made()
    paused["metadata"]["annotations"] = {"crossplane.io/paused": "true"}
    going = deleted(made())
    going["metadata"]["deletionTimestamp"] = stamp(190)
    new = queue("a/q", "creating", 100)
    play({0: [], 100: [new], 110: [made()], 170: [paused], 190: [going], 200: [], 300: []})
    found = report(client, 0, 300)
    assert spent(found["total"]) == {"progressing": 10, "healthy": 60, "paused": 20, "deleting": 10}
    assert (found["total"]["healthy_share"], found["worst"][0]["deleted"]) == (0.6, True)


def test_a_tree_counts_under_the_composition_that_it_had(client):
    def site(composition, state):
        composite = app("big", composition, state, legacy=True)
        return [claim("Site.example.org/a/big", composite), composite]

    old, new = site("old", "failing"), site("new", "failing")
    play(
        {
            0: site("old", "ready"),
            30: old,
            40: new,
            60: site("new", "ready"),
            100: site("new", "ready"),
        }
    )
    found = report(client, 0, 100)
    assert {name: spent(row) for name, row in by_name(found["compositions"]).items()} == {
        "old": {"healthy": 30, "failing": 10},
        "new": {"healthy": 40, "failing": 20},
    }
    assert [(row["name"], row["tree_count"]) for row in found["apis"]] == [("Site.example.org", 1)]
    assert found["worst"][0]["failure_count"] == 1


def test_time_outside_the_watched_namespaces_is_left_out(client):
    both = [queue("a/q"), queue("b/q", "failing")]
    play({0: both, 10: both})
    play({20: both[:1], 50: both[:1]}, Recorder(namespaces=("a",)))
    play({60: both, 65: both})
    found = report(client, 0, 65)
    assert [spent(row) for row in found["namespaces"]] == [{"failing": 15}, {"healthy": 45}]
    assert "only some namespaces" in found["notes"][-1]


def test_time_to_ready_counts_every_outcome(client):
    def new(name, at, ready=None):
        return app(f"a/{name}", "one", "creating" if ready is None else "ready", at, ready)

    old, stuck, slow = app("a/old", "one"), new("stuck", 10), new("slow", 10, 310)
    quick, at_once = new("quick", 10, 40), new("at-once", 48, 50)
    settled = [old, stuck, quick, at_once]
    first = {0: [old], 10: [old, stuck, new("quick", 10), new("slow", 10), new("gone", 10)]}
    play(
        first
        | {40: [old, stuck, quick, new("slow", 10)], 50: [*settled, new("slow", 10)]}
        | {310: [*settled, slow], 320: [*settled, slow, new("unseen", 320)]}
    )
    after = [*settled, slow, new("unseen", 320, 400)]
    # A recovery is not a creation.
    again = [app("a/old", "one", "creating", changed=510), *after[1:]]
    play({500: after, 510: again, 520: after, 600: after})

    def times(since, until):
        return list(report(client, since, until)["total"]["time_to_ready"].values())

    # The count, the median, the 90th percentile, not measured, and never Ready.
    assert times(0, 600) == [3, 30, 300, 2, 2]
    assert times(5, 100) == [2, 16, 30, 0, 3]
    assert times(505, 600) == [0, None, None, 0, 1]


def test_incidents_that_are_open_or_cross_the_periods_ends(client):
    def states(*broken):
        return [queue(at, "failing" if at in broken else "ready") for at in ("a/q", "b/q")]

    hour = 3600
    play(
        {0: states(), 100: states("a/q"), 200: states("a/q", "b/q"), 500: states("b/q")}
        | {700: states(), hour: states("b/q"), hour + 100: states()}
        | {2 * hour: states("a/q"), 2 * hour + 10: states("a/q")}
    )

    def counts(row):
        return [row["incident_count"], *row["time_to_recover"].values()]

    # Incidents, then the count, the median, the 90th percentile, not measured, and open.
    found = report(client, 600, 2 * hour + 10)
    assert counts(found["total"]) == [3, 2, 350, 600, 0, 1]
    namespaces = by_name(found["namespaces"])
    assert counts(namespaces["a"]) == [1, 0, None, None, 0, 1]
    assert counts(namespaces["b"]) == [2, 2, 300, 500, 0, 0]
    assert counts(report(client, 0, 300)["total"]) == [1, 0, None, None, 0, 1]
    assert counts(report(client, 800, 900)["total"]) == [0, 0, None, None, 0, 0]
    play({3 * hour: states(), 3 * hour + 10: states()})
    assert counts(report(client, 2 * hour, 3 * hour + 10)["total"]) == [1, 0, None, None, 1, 0]


def test_a_tenants_report_is_of_their_own_trees():
    def states(state):
        return [queue("a/q"), app("a/shop", "one", state), queue("b/q", state)]

    play({0: states("ready"), 10: states("failing"), 30: states("ready"), 40: states("ready")})
    cluster = Cluster.objects.get()
    for rights, share, incidents in (([f"{QUEUE}/a/"], 1, 0), ([f"{APP}/a/"], 0.5, 1)):
        with viewer_of(rights):
            found = queries.report(cluster, START, START + 40, START + 40)
        total = found.total
        assert (total.tree_count, total.healthy_share, total.incident_count) == (
            1,
            share,
            incidents,
        )
        assert [row.name for row in (*found.apis, *found.namespaces)] == [rights[0][:-3], "a"]
        assert max(sum(step.trees.values()) for step in found.steps) == incidents
