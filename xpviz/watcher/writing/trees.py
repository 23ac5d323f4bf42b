"""Stores the current trees: the `CurrentTree` rows, and the tables that index them."""

from collections.abc import Callable, Iterable, Mapping
from operator import itemgetter

from django.db import transaction

from xpviz.core.health import Health
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.tree import Tree
from xpviz.store import codec, topics
from xpviz.store.bulk import Values, chunks
from xpviz.store.models import CrossNamespaceMember, CurrentTree, Placement
from xpviz.store.queries.trees import WARNED_RANK
from xpviz.store.unwritten import is_outage
from xpviz.watcher.writing.batch import Batch
from xpviz.watcher.writing.dependencies import write_dependencies
from xpviz.watcher.writing.history import Records, Trees, write_dependency_history, write_history
from xpviz.watcher.writing.integrations import write_deliveries
from xpviz.watcher.writing.placements import write_placements
from xpviz.watcher.writing.problems import write_problems
from xpviz.watcher.writing.tree_periods import withdraw_tree_periods, write_tree_periods
from xpviz.watcher.writing.unseen import is_in

# The `shape` of a partial tree.
_PARTIAL = "partial"
_MEMBER_KEY = itemgetter("root", "rid", "health")


def write_trees(batch: Batch, trees: Trees, records: Records) -> None:
    for roots in chunks(trees, 200):
        chunk = {root: trees[root] for root in roots}
        write_placements(batch, chunk, records)
        _write_changed(batch, chunk, records)


def write_partial_trees(batch: Batch, trees: Mapping[ResourceId, Tree], records: Records) -> None:
    rows = [
        _row(batch, tree, codec.encode_tree(tree), _PARTIAL, records, old=None)
        for tree in trees.values()
    ]
    batch.table(CurrentTree).insert(rows, replacing=["root"])
    batch.topics.add(topics.COUNTS)
    for root in trees:
        _touch(batch, root)


def withdraw_trees(batch: Batch, roots: Iterable[ResourceId]) -> None:
    """Delete the current rows of these trees, and keep their history."""
    table = batch.table(CurrentTree)
    for chunk in chunks(roots, 200):
        gone: Trees = dict.fromkeys(chunk)
        table.delete(table.find("root", chunk))
        withdraw_tree_periods(batch, chunk)
        write_placements(batch, gone, {})
        write_problems(batch, gone, {}, withdrawn=True)
        for write in (_write_cross_namespace, write_dependencies, write_deliveries):
            write(batch, gone)


def _write_changed(batch: Batch, trees: Trees, records: Records) -> None:
    table = batch.table(CurrentTree)
    stored = table.find("root", trees, "digest", "shape", "health", "since", "since_exact")
    known = {row["root"]: row for row in stored}
    changed: dict[ResourceId, Tree | None] = {}
    reshaped: dict[ResourceId, Tree | None] = {}
    rows: dict[ResourceId, Values] = {}
    encoded: dict[ResourceId, list[str]] = {}
    for root, tree in trees.items():
        old, row = known.get(str(root)), None
        if tree:
            encoded[root] = list(map(codec.encode_node, tree.nodes))
            data = codec.encode_tree(tree, encoded[root])
            row = _row(batch, tree, data, _shape_digest(tree), records, old)
        if (row and row["digest"]) == (old and old["digest"]):
            continue
        changed[root] = tree
        if row:
            rows[root] = row
        # The tables that index the shape are written only when it changes.
        if not (row and old and old["digest"] and row["shape"] == old["shape"]):
            reshaped[root] = tree
        if (row and row["health"]) != (old and old["health"]):
            batch.topics.add(topics.COUNTS)
        _touch(batch, root)
    table.delete(known[str(root)] for root in changed.keys() - rows.keys())
    table.insert(list(rows.values()), replacing=["root"])
    write_history(batch, changed, rows, encoded, records)
    write_tree_periods(batch, changed, records)
    write_dependency_history(batch, reshaped)
    write_problems(batch, changed, records)
    crossing = {root: t for root, t in changed.items() if t and _first_members_elsewhere(t)}
    _write_cross_namespace(batch, crossing | reshaped)
    write_dependencies(batch, reshaped)
    write_deliveries(batch, reshaped)


def _touch(batch: Batch, root: ResourceId) -> None:
    batch.topics.update((topics.TREES, topics.tree(root), topics.namespace(root.namespace)))


def _shape_digest(tree: Tree) -> str:
    members = [(node.id, node.links) for node in tree.nodes]
    shape = codec.encode((members, tree.root.deliveries))
    return codec.digest(shape + codec.encode_dependencies(tree))


def _row(
    batch: Batch, tree: Tree, data: str, shape: str, records: Records, old: Values | None
) -> Values:
    root = tree.root.id
    labels = records[root].labels if root in records else {}
    if old and old["health"] == tree.health and old["shape"] != _PARTIAL:
        since, exact = old["since"], old["since_exact"]
    else:
        since, exact = _since(batch, tree, old)
    words = (
        word for node in tree.nodes for word in (node.id.name, node.id.kind, node.external_name)
    )
    integrations = [
        *(delivery.by.name for delivery in tree.root.deliveries),
        *(violation.policy for node in tree.nodes for violation in node.violations),
    ]
    warned = tree.health is Health.HEALTHY and tree.warnings
    return {
        "root": str(root),
        "name": root.name,
        "health": tree.health.value,
        # A healthy tree with a warning comes before other healthy trees.
        "rank": WARNED_RANK if warned else 2 * tree.health.rank,
        "since": since,
        "since_exact": exact,
        "node_count": len(tree.nodes),
        "digest": codec.digest(data + codec.encode(labels)),
        "shape": shape,
        "labels": labels,
        "search": " ".join(dict.fromkeys([root.namespace, *words, *integrations])).lower(),
        "data": data,
    }


def _since(batch: Batch, tree: Tree, old: Values | None) -> tuple[float | None, bool]:
    """When a tree got its new health, and whether xpviz saw that happen."""
    again = batch.unseen.readable_again
    if not (batch.unwatched or (again and any(is_in(node.id, again) for node in tree.nodes))):
        return batch.now, True
    evidence = tree.evidence_since
    # Ignore a condition's time from before the gap, because the tree had another health then.
    known = old and old["health"] != Health.UNKNOWN and old["shape"] != _PARTIAL
    too_old = known and evidence and evidence + 1 < (batch.unseen.since or 0)
    return batch.now if too_old else evidence, False


def _write_cross_namespace(batch: Batch, trees: Trees) -> None:
    rows = [
        {
            "root": str(root),
            "namespace": member.namespace,
            "rid": str(member),
            "health": tree.health.value,
        }
        for root, tree in trees.items()
        if tree
        for member in _first_members_elsewhere(tree)
    ]
    table = batch.table(CrossNamespaceMember)
    stored = table.find("root", trees, "rid", "health", "namespace")
    batch.topics.update(topics.namespace(row["namespace"]) for row in (*stored, *rows))
    if set(map(_MEMBER_KEY, stored)) != set(map(_MEMBER_KEY, rows)):
        table.delete(stored)
        table.insert(rows)
        batch.topics.add(topics.COUNTS)


def _first_members_elsewhere(tree: Tree) -> list[ResourceId]:
    """The first member of each kind, in each namespace other than the root's."""
    home = ("", tree.root.id.namespace)
    ids = sorted((node.id for node in tree.nodes if node.id.namespace not in home), reverse=True)
    return list({(id.group_kind, id.namespace): id for id in ids}.values())


def mark_unknown(batch: Batch, tree: Tree) -> bool:
    """Mark the stored rows of a tree that cannot be written. False if its own row is unchanged."""
    root, current, unknown = tree.root.id, batch.table(CurrentTree), Health.UNKNOWN
    rows = current.find("root", [root], "health")
    if not rows or rows[0]["health"] == unknown:
        return bool(rows)
    # Its verdict cannot be ended, so the report must stop counting its time.
    _try_write(lambda: withdraw_tree_periods(batch, [root]))
    # Without a digest, the next write of the tree is never skipped.
    columns = {"health": unknown.value, "rank": 2 * unknown.rank, "digest": "", "shape": ""}
    since = {"since": batch.now, "since_exact": True}
    if not _try_write(
        lambda: current.update(rows, data=codec.encode_tree(tree), **columns, **since)
    ):
        return False
    for table in map(batch.table, (Placement, CrossNamespaceMember)):
        _try_write(lambda: table.update(table.find("root", [root]), health=unknown.value))  # noqa: B023
    _try_write(lambda: write_problems(batch, {root: tree}, {}))
    batch.topics.add(topics.EVERYTHING)
    return True


def _try_write(write: Callable[[], object]) -> bool:
    try:
        with transaction.atomic():
            write()
    except Exception as error:
        if is_outage(error):
            raise
        return False
    return True
