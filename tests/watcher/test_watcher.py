"""The watcher's loop, turn by turn: work comes in slices, and follows the size of the change."""

import asyncio
import gc
import re
import threading
import types
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.core.world import KINDS
from tests.support.objects import NOW, event, failing, id_of, managed, obj, xr
from tests.support.recorder import ManualSource
from tests.support.server import eventually
from xpviz.core.graph.queries import Query
from xpviz.core.graph.reader import Thresholds
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind
from xpviz.core.redaction import Redactor
from xpviz.sources.changes import (
    Discovered,
    Listed,
    Reachable,
    Removed,
    Started,
    Stopped,
    admit,
    emit_whole,
)
from xpviz.store import models
from xpviz.watcher.limits import Limits
from xpviz.watcher.watcher import SourceStopped, State, Watcher

pytestmark = pytest.mark.django_db

SMALL_SLICES = Limits(built_nodes=10, stored_nodes=20)
TREES = 40
CONFIG = obj("ClusterProviderConfig.aws.m.upbound.io/default")
REDACTOR = Redactor(b"test")


class Killed(BaseException):
    pass


class PausingSource(ManualSource):
    cached_lists = stalled = paused = False


@pytest.fixture
def start():
    """Makes a Watcher without its threads, which has received a list of `objects`."""

    def start(objects, at=0, announce=lambda cluster, topics: None, source=None, **limits):
        source = source or ManualSource(time=NOW + at)
        watcher = Watcher(source, Thresholds(), announce, replace(SMALL_SLICES, **limits))
        watcher.receive(Discovered(tuple(KINDS.values())))
        for id, kind in KINDS.items():
            held = (manifest for manifest in objects if GroupKind.of(manifest) == id)
            emit_whole(watcher.receive, REDACTOR, Query(id), kind.role, held)
        watcher.receive(Reachable())
        return watcher

    return start


def app(number, conditions=None):
    queue = managed(f"Queue.sqs.aws.m.upbound.io/a/q{number}", conditions)
    return [queue, xr(f"App.example.org/a/app{number}", queue)]


def fleet(conditions=None):
    return [CONFIG, *(manifest for n in range(TREES) for manifest in app(n, conditions))]


def put(watcher, manifest):
    kind = KINDS[GroupKind.of(manifest)]
    watcher.receive(admit(REDACTOR, Query(kind.id), manifest, kind.role))


def count(health):
    return models.CurrentTree.objects.filter(health=health).count()


def die_once_any_tree_is(health):
    def announce(cluster, topics):
        if count(health):
            raise Killed

    return announce


def test_a_first_sync_that_is_killed_half_way_was_never_ready_and_leaves_no_changes(start):
    with pytest.raises(Killed):
        start(fleet(), announce=die_once_any_tree_is("healthy")).turn()
    assert 0 < count("healthy") < TREES
    assert not models.Cluster.objects.get().ready

    start(fleet(), at=10).turn()
    assert count("healthy") == TREES
    assert models.Cluster.objects.get().ready
    assert not models.Change.objects.exists()
    assert not models.NodeVersion.objects.exclude(ended=None).exists()


def test_what_happened_in_a_gap_is_noted_once_though_a_restart_is_killed_half_way(start):
    start(fleet()).turn()
    with pytest.raises(Killed):
        start(fleet(failing()), at=10, announce=die_once_any_tree_is("failing")).turn()
    assert 0 < count("failing") < TREES

    start(fleet(failing())[:-2], at=20).turn()
    assert count("failing") == models.CurrentTree.objects.count() == TREES - 1
    changes = models.Change.objects.filter(type="health").exclude(rid__endswith=f"q{TREES - 1}")
    assert changes.count() == len({change.rid for change in changes}) == TREES - 1
    assert all(change.unwatched for change in models.Change.objects.all())


def test_one_change_overtakes_a_change_to_every_tree(start):
    watcher = start(fleet())
    watcher.turn()
    warned = models.ProblemOccurrence.objects.values("root").distinct()
    watcher.receive(Removed(Query(GroupKind.of(CONFIG)), id_of(CONFIG)))
    watcher.turn()
    last = next(n for n in range(TREES) if not warned.filter(root__endswith=f"app{n}"))
    put(watcher, app(last, failing())[0])
    watcher.turn()
    assert count("failing") == 1
    assert 0 < warned.count() < TREES / 2

    for _ in range(TREES):
        if warned.count() < TREES:
            watcher.turn()
    assert warned.count() == TREES


@pytest.mark.skipif(connection.vendor != "sqlite", reason="reads SQLite's query plans")
def test_storing_changes_looks_rows_up_by_key(start):
    watcher = start(fleet())
    watcher.turn()
    statements = []

    def note(execute, sql, values, many, context):
        statements.append((sql, values[0] if many else values))
        return execute(sql, values, many, context)

    for number in range(3):
        put(watcher, app(number, failing())[0])
    gone = app(9)[1]
    watcher.receive(Removed(Query(GroupKind.of(gone)), id_of(gone)))
    with connection.execute_wrapper(note):
        watcher.turn()
    with connection.cursor() as cursor:
        steps = [
            step
            for sql, values in statements
            for *_, step in cursor.execute(f"EXPLAIN QUERY PLAN {sql}", values).fetchall()
            if "store_" in step
        ]
    assert len(steps) > 10
    assert [
        step
        for step in steps
        if not re.search(r"\b(rowid|rid|root|holder|name|occurrence_id|problem)=", step)
        # These have one row for each histogram, and one for each gap in watching.
        and not re.search("store_readyhistogram|store_watch_", step)
    ] == []


def test_a_failure_is_stored_without_reading_the_tables_that_index_a_trees_shape(start):
    watcher = start(fleet(), heartbeat=600)
    watcher.turn()
    put(watcher, app(0, failing())[0])
    with CaptureQueriesContext(connection) as queries:
        watcher.turn()
    statements = [query["sql"] for query in queries if "SAVEPOINT" not in query["sql"]]
    assert count("failing") == 1
    # Seven of them open its incident, and find the change that came before.
    assert len(statements) <= 29
    shape = (models.CrossNamespaceMember, models.TreeDependency, models.DeliveryStatus)
    tables = [model._meta.db_table for model in shape]
    assert not [sql for sql in statements if any(table in sql for table in tables)]


def test_a_lookup_that_changes_nothing_is_not_a_write(start):
    watcher = start(fleet(), heartbeat=600)
    watcher.turn()
    lookup = Query(names.EVENT, "a", fields="involvedObject.uid=1", occasion="failing")
    for change in (Started(lookup), Listed(lookup, frozenset()), Stopped(lookup)):
        watcher.receive(change)
    with CaptureQueriesContext(connection) as queries:
        watcher.turn()
    assert not queries.captured_queries


def test_rows_with_the_digests_of_an_earlier_release_are_no_change(start):
    start(fleet(failing())).turn()
    before = list(models.NodeVersion.objects.order_by("pk").values())
    for model in (models.CurrentTree, models.NodeVersion):
        model.objects.update(digest="5651109117dee5cd")
    # 0.2.0 stored no shape.
    models.CurrentTree.objects.update(shape="")
    start(fleet(failing()), at=10).turn()
    assert list(models.NodeVersion.objects.order_by("pk").values()) == before
    assert not models.Change.objects.exists()


def test_lists_may_be_cached_only_for_an_empty_database(start):
    first, second = PausingSource(), PausingSource()
    start(fleet(), source=first).turn()
    start(fleet(), source=second)
    assert (first.cached_lists, second.cached_lists) == (True, False)


def test_the_first_write_after_a_pause_is_not_live(start):
    watcher = start(fleet(), source=(source := PausingSource()))
    watcher.turn()
    assert models.Cluster.objects.get().state == "live"
    source.paused = True
    put(watcher, app(0, failing())[0])
    watcher.turn()
    assert "did not run for a while" in models.Cluster.objects.get().trouble


@pytest.mark.django_db(transaction=True)
def test_a_source_that_stays_stalled_fails_the_watcher():
    class Stuck(PausingSource):
        stalled = True

        async def run(self, emit):
            await asyncio.Event().wait()

    watcher = Watcher(Stuck(), Thresholds(), lambda *_: None, Limits(stuck=0, progress=0.01))
    assert watcher.state is State.SYNCING
    watcher.start()
    try:
        eventually(lambda: watcher.state is State.FAILED)
    finally:
        watcher.stop()
    assert isinstance(watcher.failure, SourceStopped)


def test_a_full_queue_blocks_the_source_until_it_is_taken(start):
    watcher = start([CONFIG], batch=len(KINDS) + 3, longest_block=600)
    watcher.turn()
    changes = [app(number, failing())[0] for number in range(len(KINDS) + 4)]
    source = threading.Thread(target=lambda: [put(watcher, change) for change in changes])
    source.start()
    source.join(0.2)
    assert source.is_alive()
    while count("failing") < len(changes):
        watcher.turn()
    source.join()


def references_from(top):
    """How many references there are among the objects that `top` holds, not counting code."""
    seen, pending, total = {id(top)}, [top], 0
    while pending:
        held = gc.get_referents(pending.pop())
        total += len(held)
        for each in held:
            is_code = isinstance(each, type | types.ModuleType | types.FunctionType)
            if not is_code and id(each) not in seen:
                seen.add(id(each))
                pending.append(each)
    return total


def test_names_that_come_and_go_leave_nothing_in_memory(start):
    watcher = start(fleet(), source=(source := ManualSource()), sweep=0)
    watcher.turn()

    def come_and_go(numbers):
        for number in numbers:
            objects = app(number, failing())
            lookup = Query(names.EVENT, "a", fields=f"uid={number}", occasion="failing")
            watcher.receive(Started(lookup))
            for manifest in (event(objects[0], "the queue is full"), *objects):
                put(watcher, manifest)
            watcher.receive(Listed(lookup, frozenset()))
            watcher.turn()
            assert count("failing") == 1
            watcher.receive(Stopped(lookup))
            for manifest in objects:
                watcher.receive(Removed(Query(GroupKind.of(manifest)), id_of(manifest)))
            source.time += 3600
            watcher.turn()
        return references_from(watcher)

    warm = come_and_go(range(100, 105))
    assert come_and_go(range(105, 145)) - warm < 40
