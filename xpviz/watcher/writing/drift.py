"""Timeline entries for drift: an external resource changed, and nobody edited its spec."""

from typing import Any

import orjson

from xpviz.core.fields.compare import Field, State, compared, differences, reports_values
from xpviz.core.fields.paths import Path, value_at
from xpviz.core.graph.details import Managed
from xpviz.core.graph.records import Record
from xpviz.core.objects.events import Event
from xpviz.core.objects.fields import Manifest, moment
from xpviz.core.objects.names import CREATE_OUTCOMES
from xpviz.core.objects.words import shortened
from xpviz.core.tree.changes import MAX_MESSAGE_LENGTH, ChangeData, ChangeType, Entry, FieldValues
from xpviz.store.models import Resource
from xpviz.watcher.writing.batch import Batch
from xpviz.watcher.writing.edits import MAX_PATHS

# A provider often updates a resource just after it has created it or reached it again.
SETTLING_SECONDS = 10
# Providers poll every 10 minutes by default, and a busy one can take as long to act on an edit.
POLL_SECONDS = 900


def note_drift(batch: Batch, record: Record, old: Manifest, new: Manifest) -> None:
    before = {field.path: field for field in differences(old)}
    if not (before or record.differing) or record.deleted:
        return
    after = {field.path: field for field in differences(new)}
    edited = {
        path: field
        for path, field in (after | before).items()
        if value_at(old, field.steps) != value_at(new, field.steps)
    }
    for path in edited.keys() & before.keys():
        values = batch.recent.superseded.get((record.id, path), [])
        batch.recent.superseded[record.id, path] = [*values[-3:], before[path].wanted]
    changed = [
        field
        for path, field in after.items()
        if path not in edited and (path not in before or before[path].observed != field.observed)
    ]
    resolved = [field for path, field in before.items() if path not in after]
    if not (changed or resolved):
        return
    drifting = _drifting(batch, record)
    earlier = compared(old) if changed and reports_values(old) else None
    drifted = [
        field
        for field in changed
        if (field.path in drifting or (earlier is not None and _was_same(field.steps, earlier)))
        and field.observed not in batch.recent.superseded.get((record.id, field.path), ())
    ]
    _note(batch, record, "was changed outside Crossplane", drifted)
    for field in resolved:
        if field.path not in edited:
            batch.recent.superseded.pop((record.id, field.path), None)
    # A difference that is no longer enforced, or no longer reported, was not corrected.
    now = compared(new) if drifting else []
    ended = [f for f in resolved if f.path in drifting and _was_same(f.steps, now)]
    for summary, fields in (
        ("was set back to the wanted value", [f for f in ended if f.path not in edited]),
        (
            "had its spec changed to match the observed value",
            [f for f in ended if f.path in edited],
        ),
    ):
        _note(batch, record, summary, fields, corrected=True)


def note_unexplained_update(
    batch: Batch, record: Record, event: Event, previous: float | None
) -> None:
    """Where a provider reports no values, an update is the only sign of drift.

    `previous` is the time of the update before this one. Many updates in a row are a loop.
    """
    if batch.baseline or (event.count > 2 and event.last - (previous or event.last) < POLL_SECONDS):
        return
    rows = batch.table(Resource).find("rid", [record.id], "manifest")
    manifest = orjson.loads(rows[0]["manifest"]) if rows else {}
    if not rows or reports_values(manifest) or _follows_an_edit(batch, record, previous):
        return
    starts = [
        record.created,
        moment(manifest, "metadata", "annotations", CREATE_OUTCOMES[0]),
        *(condition.changed for condition in record.conditions),
    ]
    # With two updates, also check whether the first came just after the start.
    times = (event.last, event.first) if event.count == 2 else (event.last,)
    if any(start and abs(at - start) <= SETTLING_SECONDS for start in starts for at in times):
        return
    summary = "was updated with no edit before it, so it was probably changed outside Crossplane"
    if isinstance(record.detail, Managed) and record.detail.inputs:
        summary += ", unless a Secret or ConfigMap that it reads has changed"
    data = ChangeData(paths=[], fields=[], inferred=True)
    batch.note_or_count(Entry(ChangeType.DRIFT, record.id, summary, data=data))


def _follows_an_edit(batch: Batch, record: Record, previous: float | None) -> bool:
    """Whether it, or an object that it reads, was edited since the last update."""
    # An event's time has whole seconds, and the edit that it answered may be in the same second.
    since = max(batch.now - POLL_SECONDS, (previous or 0) + 2)
    inputs = record.detail.inputs if isinstance(record.detail, Managed) else ()
    return any(
        batch.is_noted(id, ChangeType.SPEC)
        or any(
            (row["last"] or row["at"]) > since and not row["data"].routine
            for row in batch.latest(id, ChangeType.SPEC)
        )
        for id in (record.id, *inputs)
    )


def _drifting(batch: Batch, record: Record) -> set[str]:
    """The fields whose last entry is a drift, and not its correction."""
    rows = batch.latest(record.id, ChangeType.DRIFT)
    corrected = {
        path: row["data"].corrected
        for row in sorted(rows, key=lambda row: (row["last"] or row["at"], row["id"]))
        for path in row["data"].paths or ()
    }
    return {path for path, done in corrected.items() if not done}


def _was_same(steps: Path, fields: list[Field]) -> bool:
    """Whether a field, the fields in it and the field around it all have their wanted values."""
    related = (f for f in fields if f.steps[: len(steps)] == steps[: len(f.steps)])
    return all(field.state is State.SAME for field in related)


def _note(
    batch: Batch, record: Record, summary: str, fields: list[Field], corrected: bool = False
) -> None:
    if not (fields := fields[:MAX_PATHS]):
        return
    values = [
        FieldValues(path=field.path, wanted=_short(field.wanted), observed=_short(field.observed))
        for field in fields
    ]
    paths = [field.path for field in fields]
    data = ChangeData(paths=paths, fields=values, corrected=corrected or None)
    batch.note_or_count(Entry(ChangeType.DRIFT, record.id, summary, data=data))


def _short(value: Any) -> Any:
    if isinstance(value, dict | list):
        value = orjson.dumps(value).decode()
    return shortened(value, MAX_MESSAGE_LENGTH) if isinstance(value, str) else value
