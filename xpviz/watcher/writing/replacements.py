"""Timeline entries for an object that takes the place of a deleted one."""

from collections.abc import Iterable, Mapping

import orjson

from xpviz.core.fields.edits import authored
from xpviz.core.fields.management import Mark
from xpviz.core.fields.managers import author_of, writer_of
from xpviz.core.fields.paths import Path, changed_paths, value_at
from xpviz.core.graph.details import Composite
from xpviz.core.graph.records import Record, read_record
from xpviz.core.health.states import stub_status
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping, moment
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES, Role
from xpviz.core.tree.changes import ChangeData, ChangeType, Entry
from xpviz.store.bulk import Values
from xpviz.store.models import NodeVersion, Resource
from xpviz.watcher.writing.batch import Batch
from xpviz.watcher.writing.edits import diff_of

# A deletion and a creation that are further apart than this are unrelated.
RELATED_SECONDS = 600
_MAX_SIBLINGS = 50


def note_same_name(batch: Batch, record: Record, old: Values, new: Manifest) -> None:
    """`old` is the stored row of another object with the same id."""
    if batch.baseline or not (old["uid"] and record.uid):
        return
    soon = old["deleted"] is None or batch.now - old["deleted"] <= RELATED_SECONDS
    versions = batch.table(NodeVersion).find("rid", [record.id], "root", ended=None)
    still_listed = any(version["root"] for version in versions)
    if still_listed or (soon and (record.role in ROOT_ROLES or record.composed)):
        manifest = orjson.loads(old["manifest"])
        _note(batch, record, read_record(manifest, record.role), manifest, new)


def note_renames(
    batch: Batch,
    created: Iterable[Record],
    deleted: Iterable[Values],
    records: Mapping[ResourceId, Record],
) -> None:
    """Find composed resources that came back under another name, as when an entry is renamed.

    Either may happen first. Call this after the rows of both are stored.
    """
    if batch.baseline:
        return
    recent, pairs = batch.recent.deleted, {}
    for row in deleted:
        gone = read_record(orjson.loads(row["manifest"]), Role(row["role"]))
        if not (owner := _owner(gone, records)) or not isinstance(owner.detail, Composite):
            continue
        known = list(recent.get(owner.id, {}).items())[-_MAX_SIBLINGS:]
        recent[owner.id] = dict(known) | {gone.id: batch.now}
        for ref in owner.detail.refs:
            if sibling := records.get(ref._replace(namespace=gone.id.namespace)):
                pairs[gone.id, sibling.id] = sibling
    for record in created:
        if owner := _owner(record, records):
            for id, at in recent.get(owner.id, {}).items():
                if batch.now - at <= RELATED_SECONDS:
                    pairs[id, record.id] = record
    pairs = {(old, new): r for (old, new), r in pairs.items() if old[:3] == new[:3] and old != new}
    ids = (id for pair in pairs for id in pair)
    stored = batch.table(Resource).find("rid", ids, "manifest")
    manifests = {ResourceId.parse(row["rid"]): orjson.loads(row["manifest"]) for row in stored}
    matched: set[ResourceId] = set()
    for (id, _), record in pairs.items():
        if id in records or not matched.isdisjoint((id, record.id)) or id not in manifests:
            continue
        old, new = manifests[id], manifests.get(record.id, {})
        gone = read_record(old, record.role)
        if _replaces(batch, record, gone, old, new):
            matched |= {id, record.id}
            _note(batch, record, gone, old, new)


def _owner(record: Record, records: Mapping[ResourceId, Record]) -> Record | None:
    owner = record.owner
    return owner and (records.get(owner) or records.get(owner._replace(namespace="")))


def _replaces(batch: Batch, record: Record, gone: Record, old: Manifest, new: Manifest) -> bool:
    deleted_at = moment(old, "metadata", "deletionTimestamp") or batch.now
    is_newer = (record.created or 0) > (gone.created or 0)
    if not is_newer or (
        not batch.unwatched and (record.created or 0) < deleted_at - RELATED_SECONDS
    ):
        return False
    if gone.resource_name and gone.resource_name == record.resource_name:
        return True
    if gone.external_name and gone.external_name == record.external_name:
        return True
    # A name that the cloud generates is new each time, so compare the settings.
    name_writer = writer_of(new, ("metadata", "annotations", names.EXTERNAL_NAME))
    if (name_writer and not name_writer.fills_in) or len(mapping(new, "spec", "forProvider")) < 2:
        return False
    at_once = batch.unwatched or (record.created or 0) >= deleted_at - 60
    return at_once and all(path[0] != "spec" for path in _differences(record, old, new))


def _differences(record: Record, old: Manifest, new: Manifest) -> list[Path]:
    """Leave out what the provider and Crossplane added to the old object and will add again."""
    before, after = authored(old, record.role), authored(new, record.role)
    return [
        path
        for path in changed_paths(before, after)
        if value_at(after, path) is not None or _is_removed(old, path)
    ]


def _is_removed(old: Manifest, path: Path) -> bool:
    writer = writer_of(old, path)
    return writer is not None and not writer.fills_in


def _note(batch: Batch, record: Record, gone: Record, old: Manifest, new: Manifest) -> None:
    if stub_status(old) or stub_status(new):
        return
    paths = _differences(record, old, new)
    before, after = authored(old, record.role), authored(new, record.role)
    summary = "was replaced: deleted, and created again"
    if gone.id != record.id:
        summary = f"replaced {gone.id.name}, which was deleted"
    if destroyed := _destroys_external_resource(gone):
        summary += ". The old external resource was destroyed, with any data in it"
    writer = author_of(new)
    data = ChangeData(
        writer=writer.name if writer else None,
        diff=diff_of(before, after, paths),
        was=str(gone.id) if gone.id != record.id else None,
        destroyed=destroyed or None,
    )
    manager = writer.manager if writer else ""
    batch.note_or_count(Entry(ChangeType.REPLACED, record.id, summary, data=data, manager=manager))


def _destroys_external_resource(gone: Record) -> bool:
    """Without its finalizer, the provider deletes nothing, whatever the policy says."""
    kept = {Mark.OBSERVE_ONLY, Mark.ORPHAN_ON_DELETE, Mark.PAUSED}
    return names.MANAGED_FINALIZER in gone.finalizers and kept.isdisjoint(gone.policies)
