"""Indexes the runs of Operations, so that no page has to read all of their manifests."""

from collections.abc import Iterable, Iterator, Mapping

import orjson

from xpviz.core.graph.records import Record
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.features.operations.logic.runs import applied_by, current_error, parent_of
from xpviz.store.bulk import chunks
from xpviz.store.models import Applied, OperationRun, Resource
from xpviz.watcher.writing.batch import Batch


def keep_replaced_runs(
    batch: Batch, manifests: Mapping[ResourceId, bytes | None], records: Mapping[ResourceId, Record]
) -> None:
    """A name has one `Resource` row, so copy a run's manifest before a new run overwrites it."""
    runs = batch.table(OperationRun)
    uids = {id.name: records[id].uid for id in _runs_in(manifests) if id in records}
    for old in runs.find("name", uids, "uid", "pruned", manifest=""):
        if old["uid"] != uids[old["name"]]:
            id = names.OPERATION.named(old["name"])
            stored = batch.table(Resource).find("rid", [id], "manifest", uid=old["uid"])
            if stored:
                runs.update(
                    [old], manifest=stored[0]["manifest"], pruned=old["pruned"] or batch.now
                )
            else:
                runs.delete([old])


def _runs_in(ids: Iterable[ResourceId]) -> Iterator[ResourceId]:
    return (id for id in ids if id.kind == "Operation" and id.group == names.OPERATION.group)


def write_runs(
    batch: Batch, manifests: Mapping[ResourceId, bytes | None], records: Mapping[ResourceId, Record]
) -> None:
    runs, effects = batch.table(OperationRun), batch.table(Applied)
    for ids in chunks(_runs_in(manifests)):
        columns = ("uid", "parent_uid", "error", "pruned")
        stored = runs.find("name", (id.name for id in ids), *columns, manifest="")
        known = {run["name"]: run for run in stored}
        rows, applied, gone = {}, set(), []
        for id in ids:
            manifest, record, old = manifests[id], records.get(id), known.get(id.name)
            if manifest is None or record is None:
                gone += [old] if old and old["pruned"] is None else []
                continue
            parent = parent_of(record)
            parent_uid = record.owner_uid if parent and parent == record.owner else ""
            rows[id.name] = {
                "name": id.name,
                "uid": record.uid,
                "parent": str(parent or ""),
                # Deleting a parent with --cascade=orphan removes the reference to it.
                "parent_uid": parent_uid or (old["parent_uid"] if old else ""),
                "started": record.created or 0,
                "health": record.status.health.value,
                "error": current_error(record.conditions) or (old["error"] if old else ""),
                "pruned": None,
                "manifest": "",
            }
            ids_applied = applied_by(orjson.loads(manifest))
            applied |= {(id.name, record.uid, str(rid)) for rid in ids_applied}
        runs.update(gone, pruned=batch.now)
        runs.insert(list(rows.values()), replacing=["name", "uid"])
        earlier = effects.find("run", rows, "run_uid")
        effects.delete(row for row in earlier if row["run_uid"] == rows[row["run"]]["uid"])
        effects.insert([{"run": run, "run_uid": uid, "rid": rid} for run, uid, rid in applied])
