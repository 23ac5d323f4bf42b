"""Stores events. Those that differ only as retries do share a row, with a count."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from xpviz.core.diagnosis import patterns
from xpviz.core.graph.records import Record
from xpviz.core.objects.events import UPDATED, Event
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import HOUR, shortened, without_numbers
from xpviz.core.redaction import MASK
from xpviz.core.redaction.known_secrets import equal_ignoring_masks
from xpviz.core.tree.changes import MAX_MESSAGE_LENGTH, ChangeData, ChangeType, Entry
from xpviz.store import models, topics
from xpviz.store.bulk import Values, chunks
from xpviz.store.codec import digest, encode
from xpviz.watcher.writing.batch import Batch
from xpviz.watcher.writing.drift import note_unexplained_update

MAX_WORDINGS = 5
"""For one reason of one object. Another wording overwrites the oldest."""
# The next attempt clears a race, so it is a warning only once it has happened this often.
PERSISTENT = 5
_COLUMNS = ("type", "reason", "message", "count", "first", "last")


def write_events(
    batch: Batch, events: Iterable[Event], records: Mapping[ResourceId, Record]
) -> None:
    table = batch.table(models.Event)
    for chunk in chunks(events):
        known: dict[tuple[str, str, str], list[Values]] = defaultdict(list)
        for row in table.find("rid", (event.about for event in chunk), "topic", "uid", *_COLUMNS):
            known[row["rid"], row["uid"], row["reason"]].append(row)
        replaced: list[Values] = []
        written: dict[tuple[str, str], Values] = {}
        for event in chunk:
            rows = known[str(event.about), event.about_uid, event.reason]
            new = _row(event)
            if old := _earlier(rows, event, new["topic"]):
                if not _merge(new, old):
                    continue
                rows.remove(old)
                written.pop((old["rid"], old["topic"]), None)
                replaced += [old] if "id" in old else []
            rows.append(new)
            written[new["rid"], new["topic"]] = new
            batch.topics.update((topics.resource(event.about), *topics.sections(event.about)))
            if old and (old["last"], old["count"]) == (new["last"], new["count"]):
                continue
            if event.type == "Warning":
                _note_warning(batch, event, old, new["count"])
            elif event.reason == UPDATED and event.about in records:
                note_unexplained_update(
                    batch, records[event.about], event, old["last"] if old else None
                )
        table.delete(replaced)
        table.insert(list(written.values()), replacing=["rid", "topic"])


def _row(event: Event) -> Values:
    copied = {name: getattr(event, name) for name in _COLUMNS}
    topic = digest(encode(event.topic))
    return {"rid": str(event.about), "topic": topic, "uid": event.about_uid, **copied}


def _earlier(rows: list[Values], event: Event, topic: str) -> Values | None:
    """The row that an event continues or overwrites."""
    wording, masked = without_numbers(event.message), MASK.search(event.message)
    for row in sorted(rows, key=lambda row: row["topic"] != topic):
        if row["topic"] == topic or without_numbers(row["message"]) == wording:
            return row
        # Earlier redaction rules may have masked the same event differently.
        if (
            masked
            and row["first"] == event.first
            and equal_ignoring_masks(row["message"], event.message)
        ):
            return row
    return min(rows, key=lambda row: row["last"]) if len(rows) >= MAX_WORDINGS else None


def _merge(new: Values, old: Values) -> bool:
    """Carry the old row's count over. False for an event that is listed again after a restart."""
    if new["last"] < old["last"]:
        return False
    new["count"] = min(max(new["count"], old["count"] + (new["last"] > old["last"])), 2**31 - 1)
    new["first"] = min(new["first"], old["first"])
    return any(new[name] != old[name] for name in _COLUMNS)


def _note_warning(batch: Batch, event: Event, old: Values | None, count: int) -> None:
    least = PERSISTENT if patterns.RACE.fits(event.message) else 1
    if count < least:
        return
    summary, message = f"warned {event.reason}", shortened(event.message, MAX_MESSAGE_LENGTH)
    # A repeated warning gets a row of its own again only after an hour without it.
    if not old or old["count"] < least or event.last - old["last"] > HOUR:
        data = ChangeData(message=message)
        times = 1 if old else event.count
        entry = Entry(
            ChangeType.WARNING, event.about, summary, data=data, count=times, last=event.last
        )
        batch.note(entry, at=min(event.last if old else event.first, batch.now))
        return
    rows = [r for r in batch.latest(event.about, ChangeType.WARNING) if r["summary"] == summary]
    wording = without_numbers(message)
    same = (row for row in rows if without_numbers(row["data"].message or "") == wording)
    if row := next(same, None) or next(iter(rows), None):
        batch.count(row, row["count"] + count - old["count"])
