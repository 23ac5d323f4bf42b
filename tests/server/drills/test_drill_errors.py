"""One `xpviz serve`, never restarted, has errors in its own code."""

import contextlib
import sqlite3

import pytest

from tests.server.drills.drill import Drill
from tests.server.drills.faulty import Faults
from tests.sources.cluster.objects import BROKEN, QUEUE, READY, compose, config_map, id_of, managed
from xpviz.core.building import isolation
from xpviz.core.graph.records import read_record
from xpviz.core.objects.kinds import Role

NS = "drill-errors"
HASTE = {
    "xpviz.core.building.isolation.RETRY_SECONDS": 0.3,
    "xpviz.watcher.supervisor.FIRST_DELAY": 0.05,
    "xpviz.watcher.supervisor.MAX_DELAY": 0.1,
    "xpviz.watcher.supervisor.CHECK_SECONDS": 0.05,
    "xpviz.watcher.supervisor.RECOVERED_SECONDS": 1,
    "watch": 2,
}


@pytest.fixture(scope="module")
def drill(server, tmp_path_factory):
    folder, faults = tmp_path_factory.mktemp("errors"), Faults(tmp_path_factory.mktemp("faults"))
    with Drill(server, NS, server.kubeconfig(), folder, HASTE, faults=faults) as started:
        vars(started).update(faults=faults, database=folder / "xpviz.sqlite3")
        yield started


@pytest.fixture
def trees(drill, ns):
    """An XR with its child, and a bystander. All are healthy."""
    server, child = drill.server, managed(f"child-{ns}", NS)
    shop = compose(server, f"shop-{ns}", NS, child)
    other = server.create(managed(f"other-{ns}", NS))
    drill.until(lambda: drill.health(shop) == drill.health(other) == "healthy")
    yield shop, child, other
    drill.faults.clear()


def assert_others_go_on(drill, other):
    drill.server.patch_status(other, BROKEN)
    drill.until(lambda: drill.health(other) == "failing")
    assert drill.served.get("/healthz")[0] == 200


@pytest.mark.parametrize("place", ["read", "apply", "build"])
def test_a_bad_object_or_tree_is_unknown_until_the_fault_passes(drill, trees, place):
    shop, child, other = trees
    name = (shop if place == "build" else child)["metadata"]["name"]
    drill.faults.set(place, name)
    drill.server.patch_status(child, BROKEN)
    drill.until(lambda: drill.health(shop) == "unknown")
    tree = drill.api(f"trees/{id_of(shop)}")
    assert [node["id"] for node in tree["nodes"]] == [id_of(shop), id_of(child)]
    assert "ZeroDivisionError" in tree["causes"][0]["evidence"]
    assert_others_go_on(drill, other)
    assert drill.api()["state"] == "live"
    if place != "build":
        assert [entry["kind"] for entry in drill.api()["unreadable"]] == [QUEUE]

    drill.faults.clear()
    drill.until(lambda: drill.health(shop) == "failing" and not drill.api()["unreadable"])
    assert sum(name in line for line in drill.served.log.splitlines() if "Cannot" in line) == 1


@pytest.mark.parametrize(
    ("refused", "shown", "state"),
    [
        (["INSERT ON store_resource WHEN NEW.name = '{child}'"], "unknown", "live"),
        (["INSERT ON store_nodeversion WHEN NEW.root LIKE '%/{shop}'"], "unknown", "live"),
        (
            [
                f"{verb} ON store_currenttree WHEN NEW.name = '{{shop}}'"
                for verb in ("INSERT", "UPDATE")
            ],
            "healthy",
            "stale",
        ),
    ],
)
def test_what_the_database_refuses_freezes_nothing_else(drill, trees, refused, shown, state):
    shop, child, other = trees
    names = {"shop": shop["metadata"]["name"], "child": child["metadata"]["name"]}
    with contextlib.closing(sqlite3.connect(drill.database, timeout=30)) as database:
        for number, write in enumerate(refused):
            refusal = f"BEFORE {write.format(**names)} BEGIN SELECT RAISE(ABORT, 'no'); END"
            database.execute(f"CREATE TRIGGER t{number} {refusal}")
        try:
            drill.server.patch_status(child, BROKEN)
            drill.until(lambda: (drill.health(shop), drill.api()["state"]) == (shown, state))
            assert "failed to store" in drill.api()["unreadable"][0]["message"]
            assert_others_go_on(drill, other)
        finally:
            for number in range(len(refused)):
                database.execute(f"DROP TRIGGER t{number}")
    drill.until(lambda: drill.health(shop) == "failing" and not drill.api()["unreadable"])
    assert drill.api()["state"] == "live"


def test_a_summary_that_cannot_be_stored_stops_no_tree(drill, trees):
    drill.faults.set("violations")
    # Violations are written only when a report changes, or by a new watcher.
    drill.faults.set("refresh", once=True)
    drill.until(lambda: drill.api()["unreadable"] and drill.api()["state"] == "live")
    assert_others_go_on(drill, trees[2])
    assert "policy violations" in drill.api()["unreadable"][0]["message"]
    drill.faults.clear()
    drill.until(lambda: not drill.api()["unreadable"])


def test_a_stored_stub_reads_as_unknown_again():
    unknown = isolation.unknown_record(read_record(managed("jobs", NS), Role.MANAGED), "why")
    assert read_record(isolation.stub_manifest(unknown), Role.MANAGED).status == unknown.status


def test_a_deletion_that_cannot_be_applied_is_not_lost(drill, trees):
    *_, other = trees
    drill.faults.set("apply", "Removed", once=True)
    drill.server.delete(other)
    drill.until(lambda: drill.health(other) is None and drill.api()["state"] == "live")
    assert not drill.faults.has("apply")


def test_an_error_in_asking_the_source_for_more_is_not_lost(drill, ns):
    drill.faults.set("want", once=True)
    shop = compose(drill.server, f"shop-{ns}", NS, config_map(ns, NS))
    drill.until(lambda: drill.health(shop) == "healthy" and drill.api()["state"] == "live")
    assert not drill.faults.has("want")


@pytest.mark.parametrize("place", ["refresh", "discover"])
def test_a_thread_that_dies_is_stale_and_not_alive_until_a_rebuild_works(drill, trees, place):
    shop, child, _ = trees
    drill.faults.set(place)
    drill.server.patch_status(child, READY | {"poke": 1})
    drill.until(lambda: "failed with ZeroDivisionError" in (drill.api()["reason"] or ""))
    drill.server.patch_status(child, BROKEN)
    drill.until(lambda: drill.served.get("/healthz")[0] == 503)
    assert (drill.api()["state"] != "live", drill.health(shop)) == (True, "healthy")

    drill.faults.clear()
    drill.until(lambda: drill.health(shop) == "failing" and drill.api()["state"] == "live")
    drill.until(lambda: drill.served.get("/healthz")[0] == 200)
