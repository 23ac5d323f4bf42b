"""Stores manifests, with the history of their changes."""

import zlib
from collections.abc import Mapping

import orjson

from xpviz.core.building.secret_tracker import hidden_in_manifest
from xpviz.core.fields.edits import authored
from xpviz.core.fields.paths import changed_paths
from xpviz.core.graph.details import Composition, Managed
from xpviz.core.graph.graph import composition_of
from xpviz.core.graph.records import Record
from xpviz.core.health.states import stub_status
from xpviz.core.objects import names
from xpviz.core.objects.ids import MAX_PART_LENGTH, GroupKind, ResourceId, bounded
from xpviz.core.objects.kinds import Role
from xpviz.core.redaction.known_secrets import KnownSecrets, hide_all
from xpviz.core.tree.changes import ChangeData, ChangeType, Entry
from xpviz.store import models, topics
from xpviz.store.bulk import Values, chunks
from xpviz.store.codec import digest
from xpviz.store.indexing import index_row, index_state
from xpviz.store.rewriting import UNCOMPARABLE, Redactors, each_row, rewrite, save, save_manifest
from xpviz.watcher.writing.batch import Batch
from xpviz.watcher.writing.drift import note_drift
from xpviz.watcher.writing.edits import as_redacted_now, edits
from xpviz.watcher.writing.operations import keep_replaced_runs, write_runs
from xpviz.watcher.writing.past_manifests import is_bookkeeping, is_repeat, past_row
from xpviz.watcher.writing.replacements import note_renames, note_same_name

_ON_COMPOSITION_PAGES = (names.COMPOSITION, names.REVISION, names.XRD, names.FUNCTION)
# Their deletion matters to many trees, and they are members of none.
_SHARED = {names.COMPOSITION, names.REVISION, names.XRD, *names.PACKAGES}
_NO_PARENT = ResourceId("", "", "", "")
_STORED = ("deleted", "digest", "uid", "role", "parent", "manifest", "numbers", "changed", "repeat")


def write_resources(
    batch: Batch, manifests: Mapping[ResourceId, bytes | None], records: Mapping[ResourceId, Record]
) -> None:
    keep_replaced_runs(batch, manifests, records)
    resources = batch.table(models.Resource)
    created: list[Record] = []
    deleted: list[Values] = []
    for ids in chunks(manifests):
        known = {row["rid"]: row for row in resources.find("rid", ids, *_STORED)}
        rows, gone, past, same = [], [], [], {}
        for id in ids:
            manifest, old = manifests[id], known.get(str(id))
            exists = old is not None and old["deleted"] is None
            if manifest is None or id not in records:
                if old and exists:
                    gone.append(old)
                    batch.recent.forget(id)
                    _note_deletion(batch, id, old)
                batch.topics.add(topics.SPECS)
            elif old is None:
                created.append(records[id])
                rows.append(_row(batch, records[id], manifest, None))
            elif not exists or old["digest"] != digest(manifest):
                rows.append(row := _row(batch, records[id], manifest, old))
                past.append(past_row(batch, old) if row["changed"] != old["changed"] else None)
            else:
                same[id] = manifest
                continue
            batch.topics.update((topics.resource(id), *topics.sections(id)))
            if id.group_kind in _ON_COMPOSITION_PAGES:
                batch.topics.add(topics.COMPOSITIONS)
        resources.update(gone, deleted=batch.now)
        resources.insert(rows, replacing=["rid"])
        batch.table(models.PastManifest).insert(list(filter(None, past)))
        write_index(batch, same, {id: manifests[id] for id in ids if id not in same}, records)
        deleted += gone
    note_renames(batch, created, deleted, records)
    write_runs(batch, manifests, records)


def write_index(
    batch: Batch,
    same: Mapping[ResourceId, bytes],
    changed: Mapping[ResourceId, bytes | None],
    records: Mapping[ResourceId, Record],
) -> None:
    """An unchanged manifest is indexed again only if its row is missing or rules have changed."""
    index = batch.table(models.ResourceIndex)
    stored = {row["rid"]: row for row in index.find("rid", same, "health", "marks")}
    outdated = {
        id: manifest
        for id, manifest in same.items()
        if not index_state(records[id]).items() <= stored.get(str(id), {}).items()
    }
    existing = {id: new for id, new in changed.items() if new and id in records} | outdated
    index.delete(index.find("rid", changed.keys() - existing.keys()))
    index.insert([index_row(records[id], existing[id]) for id in existing], replacing=["rid"])
    if changed or outdated:
        batch.topics.add(topics.MANIFESTS)


def hide_exposed(batch: Batch, exposed: Mapping[ResourceId, list[KnownSecrets]]) -> None:
    """Remove credentials from rows that were stored before they were known as credentials."""
    for ids in chunks(exposed, 100):
        secrets = list({id(each): each for about in ids for each in exposed[about]}.values())
        rids = list(map(str, ids))
        for row in models.Resource.objects.filter(cluster=batch.cluster, rid__in=rids):
            manifest = hidden_in_manifest(row.manifest.encode(), secrets)
            save_manifest(row, manifest.decode(), digest=row.digest and digest(manifest))
        past = models.PastManifest.objects.filter(cluster=batch.cluster, rid__in=rids)
        for kept in each_row(past):
            manifest = zlib.decompress(kept.compressed)
            if (hidden := hidden_in_manifest(manifest, secrets)) != manifest:
                save(kept, compressed=zlib.compress(hidden))
        roots = {row["root"] for row in batch.table(models.NodeVersion).find("rid", rids, "root")}

        def hide(text: str, _about: str, secrets: list[KnownSecrets] = secrets) -> str:
            return hide_all(secrets, text)

        rewrite(batch.cluster, Redactors(hide, hide), {*rids, *roots} - {""})
        batch.topics.add(topics.EVERYTHING)


def _row(batch: Batch, record: Record, manifest: bytes, old: Values | None) -> Values:
    id = record.id
    same_object = old is not None and old["uid"] == record.uid
    history: Values = {"changed": batch.now, "repeat": False}
    if old and same_object:
        history = _note_change(batch, record, old, orjson.loads(manifest))
    elif old:
        note_same_name(batch, record, old, orjson.loads(manifest))
    if not (old and same_object) or old["deleted"]:
        batch.topics.add(topics.SPECS)
    numbers, parent = list(old["numbers"]) if old and same_object else [], _NO_PARENT
    if id.group_kind == names.REVISION and isinstance(record.detail, Composition):
        parent, number = composition_of(record), record.detail.number
        if numbers[-1:] != [number]:
            _note_revision(batch, record, parent.name, [*numbers, number])
            numbers.append(number)
    elif isinstance(record.detail, Managed):
        parent = _config_of(id, record.detail)
    return {
        "rid": str(id),
        **id._asdict(),
        "uid": record.uid,
        "role": record.role.value,
        "parent": parent.name,
        "parent_kind": parent.kind,
        "parent_namespace": parent.namespace,
        "numbers": numbers,
        "deleted": None,
        **history,
        "digest": digest(manifest),
        "manifest": manifest.decode(),
    }


def _config_of(id: ResourceId, managed: Managed) -> ResourceId:
    kind = GroupKind("", bounded(managed.config_kind, MAX_PART_LENGTH))
    namespace = "" if kind.kind == "ClusterProviderConfig" else id.namespace
    return kind.named(managed.config_name, namespace)


def _note_change(batch: Batch, record: Record, row: Values, new: Values) -> Values:
    """Note edits and drift. Return the new row's `changed` and `repeat`."""
    old = orjson.loads(row["manifest"])
    if row["digest"] == UNCOMPARABLE:
        old = as_redacted_now(old, new)
    paths = changed_paths(old, new)
    if row["deleted"] is None and row["changed"] and all(map(is_bookkeeping, paths)):
        return {"changed": row["changed"], "repeat": row["repeat"]}
    if stub_status(old) or stub_status(new):
        return {"changed": batch.now, "repeat": False}
    before, after = authored(old, record.role), authored(new, record.role)
    if before != after:
        batch.topics.add(topics.SPECS)
    if not batch.baseline:
        for entry in edits(record, old, new, before, after):
            batch.note_or_count(entry)
        if record.role is Role.MANAGED:
            note_drift(batch, record, old, new)
    repeat = row["deleted"] is None and is_repeat(batch, record, old, new, paths)
    return {"changed": batch.now, "repeat": repeat}


def _note_deletion(batch: Batch, id: ResourceId, old: Values) -> None:
    if id.group_kind in _SHARED or old["role"] == Role.CONFIG:
        if any(
            row["root"]
            for row in batch.table(models.NodeVersion).find("rid", [id], "root", ended=None)
        ):
            return
        own = id.name if id.group_kind == names.COMPOSITION else ""
        composition = old["parent"] if id.group_kind == names.REVISION else own
        batch.note(Entry(ChangeType.LEFT, id, "was deleted", composition=composition))


def _note_revision(batch: Batch, revision: Record, composition: str, numbers: list[int]) -> None:
    summary = f"got revision {numbers[-1]}"
    if len(numbers) > 1:
        summary = f"was rolled back: revision {numbers[-2]} became {numbers[-1]}"
    about, data = names.COMPOSITION.named(composition), ChangeData(to=revision.id.name)
    batch.note(Entry(ChangeType.REVISION, about, summary, composition=composition, data=data))
