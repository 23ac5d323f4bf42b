"""Storing the present: each tree's cached row, its share in problems, and its XRs' placements."""

from xpviz.core import masking
from xpviz.core.causes import Category, Cause
from xpviz.core.details import Composite
from xpviz.core.health import Health, worst
from xpviz.core.ids import ResourceId
from xpviz.core.kinds import Role
from xpviz.core.records import Record
from xpviz.core.tree import Tree
from xpviz.store import codec, topics
from xpviz.store.bulk import Values, chunks
from xpviz.store.models import CurrentTree, Finding, Placement
from xpviz.store.reading.problems import problem_key
from xpviz.store.writing.batch import Batch
from xpviz.store.writing.history import Records, Trees, write_history
from xpviz.store.writing.reliances import write_reliances

_PLACED = [field.name for field in Placement._meta.fields if field.name not in ("id", "root")]


def write_trees(batch: Batch, trees: Trees, records: Records) -> None:
    cache = batch.table(CurrentTree)
    for roots in chunks(trees, 200):
        chunk = {root: trees[root] for root in roots}
        _write_placements(batch, chunk, records)
        cached = cache.find("root", roots, "digest", "health", "since", "since_exact")
        known = {row["root"]: row for row in cached}
        changed: dict[ResourceId, Tree | None] = {}
        rows: dict[ResourceId, Values] = {}
        for root, tree in chunk.items():
            old = known.get(str(root))
            row = tree and _row(batch, tree, records.get(root), old)
            if (row and row["digest"]) != (old and old["digest"]):
                changed[root] = tree
                rows |= {root: row} if row else {}
                batch.topics.update(
                    (topics.TREES, topics.tree(root), topics.namespace(root.namespace))
                )
                if (row and row["health"]) != (old and old["health"]):
                    batch.topics.add(topics.COUNTS)
        if changed:
            cache.delete(known[str(root)] for root in changed.keys() - rows.keys())
            cache.insert(list(rows.values()), replacing=["root"])
            write_history(batch, changed, rows, records)
            _write_findings(batch, changed)
            write_reliances(batch, changed)


def _row(batch: Batch, tree: Tree, record: Record | None, old: Values | None) -> Values:
    root, data = tree.root.id, codec.encode_tree(tree)
    labels = (
        "".join(f"\n{key}={value}" for key, value in (record.labels if record else {}).items())
        + "\n"
    )
    if old and old["health"] == tree.health:
        since, exact = old["since"], old["since_exact"]
    else:
        since, exact = (tree.evidence_since, False) if batch.unwatched else (batch.now, True)
    words = (
        word for node in tree.nodes for word in (node.id.name, node.id.kind, node.external_name)
    )
    remarks = [
        *(delivery.by.name for delivery in tree.root.deliveries),
        *(violation.policy for node in tree.nodes for violation in node.violations),
    ]
    return {
        "root": str(root),
        "namespace": root.namespace,
        "kind": str(root.group_kind),
        "name": root.name,
        "health": tree.health.value,
        # A healthy tree that may be out of date comes before the others.
        "rank": 2 * tree.health.rank - (tree.health is Health.HEALTHY and bool(tree.warnings)),
        "since": since,
        "since_exact": exact,
        "node_count": len(tree.nodes),
        "digest": codec.digest(data + labels),
        "labels": labels,
        "search": " ".join(dict.fromkeys([root.namespace, *words, *remarks])).lower(),
        "data": data,
    }


def _write_findings(batch: Batch, trees: Trees) -> None:
    findings = batch.table(Finding)
    stored = findings.find("root", trees, "problem", "first_seen")
    known = {(row["root"], row["problem"]): row["first_seen"] for row in stored}
    rows: dict[tuple[str, str], Values] = {}
    for tree in filter(None, trees.values()):
        for cause in (*tree.causes, *tree.warnings):
            key = (str(tree.root.id), problem_key(cause))
            # What is merely under way is no problem.
            if cause.category is not Category.IN_PROGRESS and key not in rows:
                rows[key] = _finding(batch, tree, cause, known.get(key))
    if rows.keys() != known.keys():
        batch.topics.add(topics.COUNTS)
    findings.delete(stored)
    findings.insert(list(rows.values()))


def _finding(batch: Batch, tree: Tree, cause: Cause, first_seen: float | None) -> Values:
    evidence = min(cause.since or batch.now, batch.now) if batch.unwatched else batch.now
    scopes = map(masking.scope_of, masking.sources_of(tree, cause))
    return {
        "root": str(tree.root.id),
        "namespace": tree.root.id.namespace,
        "problem": problem_key(cause),
        "category": cause.category.value,
        "title": cause.problem,
        "warning": cause not in tree.causes,
        "first_seen": evidence if first_seen is None else first_seen,
        "cause": codec.encode(cause),
        "sources": " ".join(dict.fromkeys(scopes)),
    }


def _write_placements(batch: Batch, trees: Trees, records: Records) -> None:
    rows = {
        str(node.id): {
            "rid": str(node.id),
            "root": str(root),
            "kind": str(node.id.group_kind),
            "composition": xr.composition,
            "revision": xr.revision,
            "health": worst(member.health for member in tree.below(node.id)).value,
            "update_policy": xr.update_policy,
            "revision_selector": xr.revision_selector,
            "modern": xr.modern,
        }
        for root, tree in trees.items()
        if tree
        for node in tree.nodes
        if node.role is Role.XR
        and node.id in records
        and isinstance(xr := records[node.id].detail, Composite)
    }
    placements = batch.table(Placement)
    known = {row["rid"]: row for row in placements.find("root", trees, *_PLACED)}
    changed = [
        row for rid, row in rows.items() if rid not in known or known[rid] | row != known[rid]
    ]
    gone = [row for rid, row in known.items() if rid not in rows]
    placements.delete(gone)
    placements.insert(changed, replacing=["rid"])
    if changed or gone:
        batch.topics.add(topics.COMPOSITIONS)
