"""Stores when each tree existed, with which Composition, and how long it took to become Ready."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping

from xpviz.core.graph.creation import (
    MAX_CREATION_SECONDS,
    SOON,
    is_restored,
    readiness,
    was_never_ready,
)
from xpviz.core.health import Health
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.tree import Node, Tree
from xpviz.store.bulk import Values
from xpviz.store.models import ReadyHistogram, TreePeriod
from xpviz.store.models.report import OTHER, READY_BUCKETS
from xpviz.watcher.writing.batch import Batch
from xpviz.watcher.writing.history import Records, Trees

# After this many pairs of kind and Composition, further pairs share one histogram.
MAX_HISTOGRAMS = 100

_WAITING: Values = {"ready": None, "seconds": None}
_READY_EARLIER: Values = {"ready": 0, "seconds": None}


def write_tree_periods(batch: Batch, trees: Trees, records: Records) -> None:
    table = batch.table(TreePeriod)
    stored = table.find("root", trees, "uid", "composition", "ready", "began", ended=None)
    known = {row["root"]: row for row in stored}
    begun = []
    samples: dict[tuple[str, str], list[int]] = {}
    for root, tree in trees.items():
        row = known.get(str(root))
        if row and not (tree and _is_same(row, tree.root)):
            _end(batch, row, deleted=bool(tree) or root not in records)
            row = None
        if tree is None:
            continue
        # A new XR has no Composition for a moment, and one that cannot be read shows none.
        composition = _composition(tree) or (row["composition"] if row else "")
        is_waiting = row is None or row["ready"] is None
        timing = (
            _time_to_ready(batch, tree.root, is_first=row is None) if is_waiting else _READY_EARLIER
        )
        values = {"uid": tree.root.uid or (row["uid"] if row else ""), "composition": composition}
        if row and row["composition"] in ("", composition):
            values |= timing if is_waiting else {}
            if all(row.get(name) == value for name, value in values.items()):
                continue
            table.update([row], **values)
        else:
            table.update([row] if row else (), ended=batch.now)
            begun.append({"root": str(root), "began": batch.now, **values, **timing})
        # A series starts at zero, so that Prometheus sees its first increase.
        if composition or tree.root.role is Role.MANAGED or timing["seconds"] is not None:
            own = samples.setdefault((str(root.group_kind), composition), [])
            own += [] if timing["seconds"] is None else [timing["seconds"]]
    table.insert(begun)
    if samples:
        _count(batch, samples)


def withdraw_tree_periods(batch: Batch, roots: Iterable[ResourceId]) -> None:
    table = batch.table(TreePeriod)
    table.update(table.find("root", roots, ended=None), ended=batch.now)


def _is_same(row: Values, root: Node) -> bool:
    return not (row["uid"] and root.uid) or row["uid"] == root.uid


def _end(batch: Batch, row: Values, deleted: bool) -> None:
    # Each kind has its own watch, so a child can be a root until its parent is seen.
    if not deleted and batch.now - row["began"] < SOON:
        batch.table(TreePeriod).delete([row])
    else:
        batch.table(TreePeriod).update([row], ended=batch.now, deleted=deleted)


def _composition(tree: Tree) -> str:
    """A claim has the Composition of its XR."""
    return tree.nodes[: 2 if tree.root.role is Role.CLAIM else 1][-1].composition


def _time_to_ready(batch: Batch, root: Node, is_first: bool) -> Values:
    """For a root that has not been Ready yet. `is_first` means that xpviz has just found it."""
    ready, unmeasured = readiness(root.conditions), {"ready": batch.now, "seconds": None}
    if root.health is Health.UNKNOWN and not ready.true:
        return unmeasured if is_first else _WAITING
    watched = not (batch.unwatched or batch.unseen.covers(root.id))
    is_young = abs(batch.now - (root.created or 0)) < SOON
    if ready.true:
        is_seen = watched and (is_young or not is_first)
        if not (is_seen and root.created) or is_restored(root, ready):
            return unmeasured
        seconds = max(round((ready.changed or batch.now) - root.created), 0)
        return {"ready": batch.now, "seconds": seconds}
    missed = is_first or (not watched and (ready.changed or 0) >= (batch.unseen.since or 0))
    # A provider says Creating again when somebody has deleted the external resource.
    is_recreated = (root.create_sent or 0) - (root.created or 0) > MAX_CREATION_SECONDS
    is_new = is_young or (was_never_ready(root, ready) and not is_recreated)
    return unmeasured if root.health.fine or (missed and not is_new) else _WAITING


def _count(batch: Batch, samples: Mapping[tuple[str, str], list[int]]) -> None:
    table, columns = batch.table(ReadyHistogram), ("kind", "composition", "counts", "seconds")
    stored = table.newest("id", MAX_HISTOGRAMS + 1, *columns)
    rows = {(row["kind"], row["composition"]): row for row in stored}
    for key, times in samples.items():
        kind, composition = key if key in rows or len(rows) < MAX_HISTOGRAMS else (OTHER, OTHER)
        empty = (kind, composition, [0] * (len(READY_BUCKETS) + 1), 0)
        row = rows.setdefault((kind, composition), dict(zip(columns, empty, strict=True)))
        for seconds in times:
            row["counts"][bisect_left(READY_BUCKETS, seconds)] += 1
            row["seconds"] += seconds
        if times and "id" in row:
            table.update([row], counts=row["counts"], seconds=row["seconds"])
    table.insert([row for row in rows.values() if "id" not in row])
