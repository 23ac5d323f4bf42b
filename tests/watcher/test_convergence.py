"""Rows written change by change, through restarts and failed writes, are those of a first sync."""

import contextlib

import pytest
from django.apps import apps
from django.db import OperationalError, connection, transaction

from tests.core.drift import Estate, Tangle
from tests.support.mangling import seeds
from tests.support.recorder import ManualSource
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.kubectl import tree_in_cluster
from xpviz.sources.changes import Reachable
from xpviz.store.queries import trees
from xpviz.watcher.committer import Committer
from xpviz.watcher.first_sync import FirstSync
from xpviz.watcher.limits import Limits

pytestmark = pytest.mark.django_db

# The tables that hold the present, and which of their rows do.
PRESENT = {
    "CurrentTree": {},
    # A failed run stays a problem after it is pruned, and a first sync cannot know of it.
    "ProblemOccurrence": {"root__regex": r"^(?!Operation\.)"},
    "Placement": {},
    "TreeDependency": {},
    "CrossNamespaceMember": {},
    "ReferenceIndex": {},
    "DeliveryStatus": {},
    "PolicyResult": {},
    "Resource": {"deleted": None},
    "OperationRun": {"pruned": None},
    "Verdict": {"ended": None},
}
# What only a watcher that was running at the time can know.
REMEMBERED = {"id", "cluster", "since", "since_exact", "first_seen", "began", "numbers", "error"}
REMEMBERED |= {"changed", "repeat"}


class Writer:
    """A StoreWriter on a `World`, which builds the trees and answers their lookups."""

    def __init__(self, name, world):
        self.world = world
        committer = Committer(ManualSource(name), world.cache, announce=None, limits=Limits())
        first_sync = FirstSync(name, world.cache, committer, Limits(), want=None, stopping=None)
        self._writer = committer.writer
        world.apply(Reachable())
        self._unstored = dict.fromkeys(first_sync.begin_storing())

    def write(self):
        self._unstored |= dict.fromkeys(map(ResourceId.parse, self.world.refresh()))
        changed = {root: self.world.trees.get(root) for root in self._unstored}
        self._writer.write(changed, self.world.now, synced=True)
        self._unstored = {}


def present(cluster):
    rows = {}
    for name, filters in PRESENT.items():
        stored = apps.get_model("store", name).objects.filter(cluster=cluster, **filters)
        # A verdict keeps the wording that it began with; its digest is of what matters.
        ignored = REMEMBERED | ({"data"} if name == "Verdict" else set())
        kept = ({k: v for k, v in row.items() if k not in ignored} for row in stored.values())
        rows[name] = sorted(kept, key=repr)
    return rows


def outline(tree):
    nodes = {node.id: (node.uid, node.health, set(node.parents)) for node in tree.nodes}
    causes = [(cause.resource, cause.category) for cause in (*tree.causes, *tree.warnings)]
    return nodes, [(node.id, node.health) for node in tree.dependencies], causes


def write_to_a_filling_disk(writer, statements):
    left = iter(range(statements))

    def execute(run, sql, *rest):
        if sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE")) and next(left, None) is None:
            raise OperationalError("database or disk is full")
        return run(sql, *rest)

    with connection.execute_wrapper(execute), contextlib.suppress(OperationalError):
        writer.write()


@pytest.mark.parametrize(
    ("cluster", "seed", "rounds"),
    [*((Tangle, seed, 12) for seed in seeds(4)), *((Estate, seed, 3) for seed in seeds(1))],
)
def test_changes_one_by_one_give_the_rows_of_a_first_sync(cluster, seed, rounds, caplog):
    drift, past = cluster(seed), {}
    writer = Writer("test", drift.world)
    for _ in range(rounds):
        for _ in range(6):
            drift.step(drift.chance.choice([1, 1, 3]))
            if (roll := drift.chance.random()) < 0.1:
                drift.world = drift.afresh()
                writer = Writer("test", drift.world)
            elif roll < 0.3:
                write_to_a_filling_disk(writer, drift.chance.randrange(8))
            else:
                writer.write()
        drift.step(1)
        writer.write()
        with transaction.atomic():
            fresh = Writer("fresh", drift.afresh())
            fresh.write()
            expected = present("fresh")
            transaction.set_rollback(True)
        for table, rows in present("test").items():
            assert rows == expected[table], table
        for root, tree in fresh.world.trees.items():
            assert trees.containing("test", root).tree == tree_in_cluster(tree, "")
            past[root, drift.world.now] = then = trees.containing("test", root, drift.world.now)
            assert outline(then.tree) == outline(tree)
    for (root, moment), then in past.items():
        assert trees.containing("test", root, moment) == then
    assert not caplog.records
