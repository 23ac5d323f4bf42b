"""Stores history: a new version and a timeline entry for each change in a tree."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import orjson

from xpviz.core.fields.managers import writer_of
from xpviz.core.graph.records import Record
from xpviz.core.health import Health
from xpviz.core.objects.fields import mapping
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import duration, shortened, without_volatile_parts
from xpviz.core.tree.causes import Cause
from xpviz.core.tree.changes import MAX_MESSAGE_LENGTH, ChangeData, ChangeType, Entry, node_changes
from xpviz.core.tree.tree import Node, Tree
from xpviz.store import codec, topics
from xpviz.store.bulk import Values
from xpviz.store.models import NodeVersion, Resource, Verdict
from xpviz.store.rewriting import UNCOMPARABLE
from xpviz.watcher.writing.batch import Batch

Trees = Mapping[ResourceId, Tree | None]
Records = Mapping[ResourceId, Record]
Encoded = Mapping[ResourceId, Sequence[str]]
"""The JSON of each tree's members, in the tree's order."""

_STORED = ("digest", "data", "began")
# One new request id is not worth a row on the timeline.
RETRIES_SHOWN = 3


class _NodeUpdate(NamedTuple):
    """A node's open version and its present state. Either is None if it does not exist."""

    root: ResourceId | None
    """None for a dependency."""
    row: Values | None
    node: Node | None
    data: str


def write_history(
    batch: Batch,
    trees: Trees,
    rows: Mapping[ResourceId, Values],
    encoded: Encoded,
    records: Records,
) -> None:
    """`rows` are the trees' new `CurrentTree` rows."""
    changed = _write_members(batch, trees, encoded, records)
    _write_verdicts(batch, trees, rows, changed)


def node_state(node: Node) -> Node:
    """Equal for two nodes that differ only in times, or as one retry's error does from the next."""
    conditions = tuple(
        replace(
            condition, message=without_volatile_parts(condition.message), changed=None, severity=""
        )
        for condition in node.conditions
    )
    node = replace(node, created=None, create_sent=None, since=None, health_rule="")
    return replace(node, message=without_volatile_parts(node.message), conditions=conditions)


def _write_members(
    batch: Batch, trees: Trees, encoded: Encoded, records: Records
) -> set[ResourceId | None]:
    """Return the roots of the trees that have a new version."""
    known: dict[str, dict[str, Values]] = defaultdict(dict)
    for row in batch.table(NodeVersion).find("root", trees, "rid", *_STORED, ended=None):
        known[row["root"]][row["rid"]] = row
    updates: list[_NodeUpdate] = []
    for root, tree in trees.items():
        before = known[str(root)]
        for node, data in zip(tree.nodes, encoded[root], strict=True) if tree else ():
            updates.append(_NodeUpdate(root, before.pop(str(node.id), None), node, data))
        updates += [_NodeUpdate(root, row, None, "") for row in before.values()]
    changes = _write_versions(batch, updates)
    for owner, old, new in changes:
        if owner and not batch.baseline:
            _note_node_change(batch, owner, old, new, records)
        if old:
            batch.topics.add(topics.namespace(old.id.namespace))
    namespaces = {node.id.namespace for tree in trees.values() if tree for node in tree.nodes}
    batch.topics.update(map(topics.namespace, namespaces))
    return {owner for owner, _, _ in changes}


def write_dependency_history(batch: Batch, trees: Trees) -> None:
    """One row serves all the trees that share a dependency, so a provider's failure is one row."""
    nodes = {node.id: node for tree in trees.values() if tree for node in tree.dependencies}
    stored = batch.table(NodeVersion).find("rid", nodes, "root", *_STORED, ended=None)
    known = {row["rid"]: row for row in stored if not row["root"]}
    updates = [
        _NodeUpdate(None, known.get(str(id)), node, codec.encode_node(node))
        for id, node in nodes.items()
    ]
    for _, old, new in _write_versions(batch, updates):
        if old and new and new.role is Role.PACKAGE and old.health is not new.health:
            for entry in node_changes(old, new):
                batch.note(entry)


def _write_versions(
    batch: Batch, updates: Iterable[_NodeUpdate]
) -> list[tuple[ResourceId | None, Node | None, Node | None]]:
    """End and begin versions. Return the root, the old node and the new node of each change.

    A row's digest is that of the latest JSON with the same state. It saves decoding the row.
    """
    versions = batch.table(NodeVersion)
    changes, ended, begun = [], [], []
    for root, row, new, data in updates:
        digest = codec.digest(data)
        if row and row["digest"] == digest:
            continue
        old = codec.decode_node(row["data"]) if row else None
        comparable = row and row["digest"] != UNCOMPARABLE
        if row and comparable and old and new:
            retries = batch.recent.retries.repeats(new.id, since=row["began"])
            state = _without_error if retries else node_state
            # A version that an earlier release stored has no facts, which is no change.
            if state(old) == state(new if old.facts else replace(new, facts=())):
                versions.update([row], digest=digest)
                if root and retries >= RETRIES_SHOWN:
                    _count_retries(batch, root, new, retries, since=row["began"])
                continue
        changes.append((root, old, new))
        if row:
            ended.append(row)
        if new:
            begun.append(
                {
                    "root": str(root or ""),
                    "rid": str(new.id),
                    "health": new.health.value,
                    "digest": digest,
                    "data": data,
                    "began": batch.now,
                }
            )
    versions.update(ended, ended=batch.now)
    versions.insert(begun)
    return changes


def _without_error(node: Node) -> Node:
    """The parts of a node that stay the same from one retry to the next."""
    return replace(node_state(node), summary="", message="", conditions=(), wraps=None)


def _count_retries(batch: Batch, root: ResourceId, node: Node, retries: int, since: float) -> None:
    """All the retries of one version share a row, which has the latest message."""
    message = shortened(node.message, MAX_MESSAGE_LENGTH)
    for row in batch.latest(node.id, ChangeType.CONDITION, 1):
        if row["at"] >= since and row["data"].retries:
            batch.count(row, max(retries, row["count"] + 1), replace(row["data"], message=message))
            return
    if node.health is Health.FAILING:
        data = ChangeData(message=message, retries=True)
        summary = "keeps failing in the same way"
        entry = Entry(ChangeType.CONDITION, node.id, summary, node.health, data=data, count=retries)
        batch.note(entry, root)


def _note_node_change(
    batch: Batch, root: ResourceId, old: Node | None, new: Node | None, records: Records
) -> None:
    for entry in node_changes(old, new, survives=old is not None and old.id in records):
        batch.note(_with_writer(batch, entry) if entry.type is ChangeType.REVISION else entry, root)
    if old and new and new.role is Role.XR and new.ready == "True" and old.ready != "True":
        _note_first_ready(batch, root, new)


def _with_writer(batch: Batch, entry: Entry) -> Entry:
    """Crossplane moves an XR to each new revision, unless a person has pinned it."""
    for row in batch.table(Resource).find("rid", [entry.resource], "manifest"):
        manifest = orjson.loads(row["manifest"])
        under = ("spec", "crossplane") if mapping(manifest, "spec", "crossplane") else ("spec",)
        if writer := writer_of(manifest, (*under, "compositionRevisionRef", "name")):
            data = replace(entry.data, writer=writer.name)
            return replace(entry, manager=writer.manager, data=data)
    return entry


def _note_first_ready(batch: Batch, root: ResourceId, xr: Node) -> None:
    """Only for an XR that xpviz saw when it was new. For any other, this may be a recovery."""
    joined, ready = (
        max((row["at"] for type in types for row in batch.latest(xr.id, type, 1)), default=0)
        for types in ((ChangeType.JOINED, ChangeType.REPLACED), (ChangeType.READY,))
    )
    if not xr.created or ready >= joined or joined - xr.created > 60:
        return
    reported = next(condition.changed for condition in xr.conditions if condition.type == "Ready")
    seconds = (reported if reported and reported >= xr.created else batch.now) - xr.created
    summary = f"became Ready in {duration(seconds)}"
    data = ChangeData(revision=xr.revision, seconds=seconds)
    batch.note(Entry(ChangeType.READY, xr.id, summary, Health.HEALTHY, xr.composition, data), root)


def _write_verdicts(
    batch: Batch,
    trees: Trees,
    rows: Mapping[ResourceId, Values],
    with_new_versions: set[ResourceId | None],
) -> None:
    verdicts = batch.table(Verdict)
    stored = verdicts.find("root", trees, "health", *_STORED, ended=None)
    known = {row["root"]: row for row in stored}
    digests = {root: tree and codec.verdict_digest(tree) for root, tree in trees.items()}
    changed = [
        root
        for root, tree in trees.items()
        if digests[root] != (old := known.get(str(root), {})).get("digest")
        and (root in with_new_versions or not (tree and old and _is_retry(batch, tree, old)))
    ]
    verdicts.update(filter(None, map(known.get, map(str, changed))), ended=batch.now)
    begun = [
        {name: rows[root][name] for name in ("root", "health", "since", "since_exact")}
        | {"digest": digests[root], "data": codec.encode_verdict(tree), "began": batch.now}
        for root in changed
        if (tree := trees[root])
    ]
    verdicts.insert(begun)


def _is_retry(batch: Batch, tree: Tree, verdict: Values) -> bool:
    """Whether the causes differ from the stored ones only in the errors of retried objects."""
    retried = {
        id
        for id in tree.by_id
        if batch.recent.retries.repeats(id, since=verdict["began"], events=True)
    }
    if not retried or verdict["health"] != tree.health or verdict["digest"] == UNCOMPARABLE:
        return False

    def summary_of(each: Tree) -> tuple[set[ResourceId], str]:
        def others(causes: tuple[Cause, ...]) -> tuple[Cause, ...]:
            return tuple(c for c in causes if retried.isdisjoint((c.resource, c.seen_at)))

        blamed = {cause.resource for cause in (*each.causes, *each.warnings)}
        rest = replace(tree, causes=others(each.causes), warnings=others(each.warnings))
        return blamed, codec.verdict_digest(rest)

    return summary_of(tree) == summary_of(codec.decode_tree(verdict["data"]))
