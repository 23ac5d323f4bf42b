"""Stores the revision that each XR uses, with the worst health of the XR and its descendants."""

from collections.abc import Iterator

from xpviz.core.graph.details import Composite
from xpviz.core.graph.lineage import controlled_elsewhere
from xpviz.core.health import worst
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.tree import Node, Tree
from xpviz.store import topics
from xpviz.store.bulk import Values
from xpviz.store.models import Placement
from xpviz.watcher.writing.batch import Batch
from xpviz.watcher.writing.history import Records, Trees

_COLUMNS = [field.name for field in Placement._meta.fields if field.name not in ("id", "root")]


def write_placements(batch: Batch, trees: Trees, records: Records) -> None:
    placements = batch.table(Placement)
    wanted = (row for tree in trees.values() if tree for row in _rows(tree, records))
    rows = {(row["rid"], row["root"]): row for row in wanted}
    known = {(row["rid"], row["root"]): row for row in placements.find("root", trees, *_COLUMNS)}
    changed = [
        row for key, row in rows.items() if key not in known or known[key] | row != known[key]
    ]
    gone = [row for key, row in known.items() if key not in rows]
    placements.delete(gone)
    placements.insert(changed, replacing=["rid", "root"])
    if changed or gone:
        batch.topics.add(topics.COMPOSITIONS)


def _rows(tree: Tree, records: Records) -> Iterator[Values]:
    for node in tree.nodes:
        record = records.get(node.id) if node.role is Role.XR else None
        if record and isinstance(xr := record.detail, Composite) and _is_whole(node, records):
            below = tree.below(node.id) if node.parents else tree.nodes
            yield {
                "rid": str(node.id),
                "root": str(tree.root.id),
                "composition": xr.composition,
                "revision": xr.revision,
                "health": worst(member.health for member in below).value,
                "update_policy": xr.update_policy,
                "revision_selector": xr.revision_selector,
                "modern": xr.modern,
            }


def _is_whole(xr: Node, records: Records) -> bool:
    """A tree that lists an XR but does not control it lacks the XR's children and their health."""
    return not xr.parents or any(
        parent not in records or not controlled_elsewhere(records[parent], records[xr.id])
        for parent in xr.parents
    )
