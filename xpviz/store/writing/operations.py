"""Indexing runs as they change, so that no page has to read them all."""

from collections.abc import Mapping

import orjson

from xpviz.core import names
from xpviz.core.ids import ResourceId
from xpviz.core.operations.runs import applied_by, parent_of, present_error
from xpviz.core.records import Record
from xpviz.store.bulk import chunks
from xpviz.store.models import Applied, OperationRun
from xpviz.store.writing.batch import Batch


def write_runs(
    batch: Batch, manifests: Mapping[ResourceId, bytes | None], records: Mapping[ResourceId, Record]
) -> None:
    runs, effects = batch.table(OperationRun), batch.table(Applied)
    changed = (
        id for id in manifests if id.kind == "Operation" and id.group == names.OPERATION.group
    )
    for ids in chunks(changed):
        stored = runs.find("name", (id.name for id in ids), "uid", "error", "pruned")
        known = {run["name"]: run for run in stored}
        rows, applied, gone = {}, set(), []
        for id in ids:
            manifest, record, old = manifests[id], records.get(id), known.get(id.name)
            if manifest is None or record is None:
                gone += [old] if old and old["pruned"] is None else []
                continue
            earlier = old["error"] if old and old["uid"] == record.uid else ""
            rows[id.name] = {
                "name": id.name,
                "uid": record.uid,
                "parent": str(parent_of(record) or ""),
                "started": record.created or 0,
                "health": record.status.health.value,
                "error": present_error(record.conditions) or earlier,
                "pruned": None,
            }
            applied |= {(id.name, str(rid)) for rid in applied_by(orjson.loads(manifest))}
        runs.update(gone, pruned=batch.now)
        runs.insert(list(rows.values()), replacing=["name"])
        effects.delete(effects.find("run", rows))
        effects.insert([{"run": run, "rid": rid} for run, rid in applied])
