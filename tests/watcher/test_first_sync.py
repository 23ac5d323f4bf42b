"""What is stored while a first sync is still listing."""

import pytest

from tests.core.redaction.test_secret_tracker import ERROR, WEAK, stored
from tests.core.world import KINDS
from tests.support.objects import NOW, failing, id_of, managed, xr
from tests.support.recorder import ManualSource, Recorder
from tests.watcher.test_watcher import CONFIG, app, fleet, put, start  # noqa: F401
from xpviz.core.graph.queries import Access, Query
from xpviz.core.graph.reader import Thresholds
from xpviz.sources.changes import Discovered, Reachable, Started
from xpviz.store import codec, models
from xpviz.store.database import registration
from xpviz.store.models.cluster import Progress
from xpviz.watcher.limits import Limits
from xpviz.watcher.watcher import Watcher

pytestmark = pytest.mark.django_db

UNENDING = Query(id_of(app(0)[0]).group_kind)


def listing(objects, **limits):
    """A watcher that has received `objects`, and whose list of queues has not ended."""
    source = ManualSource(access=Access.WATCH)
    watcher = Watcher(source, Thresholds(absent=0), lambda *_: None, Limits(**limits))
    for change in (Discovered(tuple(KINDS.values())), Started(UNENDING)):
        watcher.receive(change)
    for manifest in objects:
        put(watcher, manifest)
    watcher.receive(Reachable())
    watcher.turn()
    return watcher


def trees():
    return {row.name: codec.decode_tree(row.data) for row in models.CurrentTree.objects.all()}


def test_it_does_not_wait_for_pydantic_on_an_empty_database(monkeypatch):
    monkeypatch.delattr(codec, "_adapter")
    Recorder().show([*app(0), *app(1, failing())], 0)
    assert models.IncidentMember.objects.exists()
    models.Cluster.objects.update(progress=Progress(1, 2, 3))
    assert len(registration.clusters_named("test")) == 1


def test_a_partial_tree_is_never_healthy_and_nothing_in_it_is_missing():
    _, lacking = app(1)
    listing([*app(0), lacking, *app(2, failing())])
    healths = {name: [node.health for node in tree.nodes] for name, tree in trees().items()}
    assert healths == {
        "app0": ["unknown", "healthy"],
        "app1": ["unknown", "unknown"],
        "app2": ["unknown", "failing"],
    }
    assert all("partial" in tree.causes[0].statement for tree in trees().values())
    for model in (models.NodeVersion, models.Verdict, models.Change, models.ProblemOccurrence):
        assert not model.objects.exists()
    cluster = models.Cluster.objects.get()
    assert (cluster.state, cluster.ready, cluster.as_of) == ("syncing", False, None)


def test_an_object_whose_xr_has_not_arrived_is_no_tree():
    queue, _ = app(0)
    listing([queue])
    assert not trees()


def test_partial_trees_with_a_problem_come_first_and_the_rest_follow():
    watcher = listing([*app(0), *app(1), *app(2, failing())], partial_nodes=1, progress=0)
    assert list(trees()) == ["app2"]
    watcher.turn()
    assert len(trees()) == 3


def test_whole_trees_replace_the_partial_ones_of_a_killed_run(start):  # noqa: F811
    listing([*app(0, failing()), *app(99)])
    start([CONFIG, *app(0, failing())], at=10).turn()
    after_kill = list(models.CurrentTree.objects.values("root", "digest", "since", "since_exact"))
    assert not models.Change.objects.exists()
    assert not models.NodeVersion.objects.exclude(ended=None).exists()

    fresh = ManualSource("fresh", time=NOW + 10)
    start([CONFIG, *app(0, failing())], source=fresh).turn()
    expected = models.CurrentTree.objects.filter(cluster="fresh")
    assert after_kill == list(expected.values("root", "digest", "since", "since_exact"))


def test_a_restart_keeps_the_stored_trees_until_it_has_listed_everything(start):  # noqa: F811
    start(fleet()).turn()
    before = trees()
    listing([*app(0, failing()), *app(99)], progress=0)
    assert trees() == before


def test_a_partial_tree_has_no_message_that_may_repeat_a_credential():
    queue = managed("Queue.sqs.aws.m.upbound.io/a/q", for_provider={"password": WEAK})
    listing([xr("App.example.org/a/app", queue, conditions=failing(ERROR))], progress=0)
    assert trees()["app"].health == "failing"
    assert WEAK not in stored()


def test_a_first_sync_never_stores_a_credential_that_a_later_object_reveals():
    queue = managed("Queue.sqs.aws.m.upbound.io/a/q", failing(ERROR))
    parent = xr("App.example.org/a/app", queue, spec={"password": WEAK})
    limits = Limits(batch=1, longest_block=0, progress=0)
    watcher = Watcher(ManualSource(), Thresholds(), lambda *_: None, limits)
    watcher.receive(Discovered(tuple(KINDS.values())))
    for manifest in (queue, parent):
        put(watcher, manifest)
    for _ in range(3):
        watcher.turn()
        assert WEAK not in stored()
    watcher.receive(Reachable())
    watcher.turn()
    assert "is too weak" in models.Resource.objects.get(name="q").manifest
    assert WEAK not in stored()


def test_trouble_makes_a_first_sync_ready_only_once_its_lists_have_stopped(monkeypatch):
    monkeypatch.setattr("xpviz.watcher.writer.UNREACHABLE_SECONDS", 0)
    watcher, readiness = listing(app(0), progress=0), []
    watcher.receive(Reachable("changes to one kind are not arriving"))
    watcher.turn()
    for arrived in (app(1), app(2), app(3), [], []):
        for manifest in arrived:
            put(watcher, manifest)
        watcher.turn()
        readiness.append(models.Cluster.objects.get().ready)
    assert readiness == [False, False, False, False, True]
