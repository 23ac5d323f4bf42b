"""Tracking the repeated updates, edits and deletions of objects, to detect loops.

Only objects that changed recently have an entry, and each entry has a bounded size.
"""

import zlib
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

import orjson

from xpviz.core.fields.managers import Writer, writer_of, writer_of_edit
from xpviz.core.fields.paths import Path, changed_paths
from xpviz.core.graph.records import Record, content_of
from xpviz.core.objects import names
from xpviz.core.objects.events import Event
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import GroupKind, ResourceId

MIN_REPEATS = 4
"""The shortest series that is reported. A shorter one rebuilds no tree."""
EDIT_LOOP = 7
TURNS = 5
"""Two writers are in conflict once they have alternated this many times."""

# Flux's usual interval is 10 minutes, and some providers poll once an hour.
MAX_EDIT_PAUSE, MAX_EVENT_PAUSE = 15 * 60, 75 * 60
# After 25 events about an object, Kubernetes' client sends only one every five minutes.
_EVENT_DELAY, _EDIT_DELAY = 6 * 60, 2 * 60
_EVENT_LIFE = _EVENT_DELAY + 2 * MAX_EVENT_PAUSE
_EDIT_LIFE = _EDIT_DELAY + 2 * MAX_EDIT_PAUSE
MAX_BYTES = 8 * 2**20
MAX_FIELDS = 16


@dataclass(slots=True)
class Series:
    """Repeats of one thing, with no long pause between them."""

    count: int
    first: float
    last: float
    pause: float = 0
    """About the longest of the recent pauses."""
    delay: float = _EDIT_DELAY
    """How many seconds after a repeat xpviz may learn of it."""

    @property
    def interval(self) -> float:
        return (self.last - self.first) / max(self.count - 1, 1)

    @property
    def timeout(self) -> float:
        """The series has ended after this many seconds without a repeat."""
        return self.delay + 2 * self.pause

    def add(self, at: float, longest: float, count: int = 1) -> bool:
        """Add repeats. If the pause before them was too long, start again and return False."""
        pause = max(at - self.last, 0) / count
        if pause > (self.timeout if self.count > MIN_REPEATS else longest):
            self.count, self.first, self.last, self.pause = count, at, at, 0
            return False
        self.count += count
        self.last, self.pause = max(at, self.last), min(max(pause, self.pause / 2), longest)
        return True


@dataclass(slots=True)
class Writes:
    """A provider's creates, or its updates, of one external resource."""

    series: Series
    event: Event
    generation: int | None = None
    """The resource's generation when the series began, if that is known."""


@dataclass(slots=True)
class Edits:
    """The edits of one field."""

    series: Series
    turns: list[Writer]
    """The latest writers, without repeats in a row."""
    writer: Writer | None = None
    streak: int = 0
    """How many edits in a row `writer` has made."""

    def add_writer(self, writer: Writer | None) -> None:
        same = writer is None or self.writer is None or writer.manager == self.writer.manager
        self.writer, self.streak = writer or self.writer, self.streak + 1 if same else 1
        if self.streak >= EDIT_LOOP:
            self.turns = []
        if writer and not (self.turns and self.turns[-1].manager == writer.manager):
            self.turns = [*self.turns[1 - TURNS :], writer]


@dataclass(slots=True)
class Deletions:
    """An XR's deletions of one kind. One counts if its object was created after the last one."""

    series: Series
    latest: ResourceId
    renamed: bool = False
    rounds: dict[str, int] = field(default_factory=dict)
    """For the uid of each new object, the number of deletions before it was created."""


@dataclass(slots=True)
class Activity:
    """The recent writes, edits and deletions of one object."""

    uid: str
    expires: float = 0
    watched: bool = False
    """True once trees read the key `("repeats", id)`. Until then, the object's id is touched."""
    settled: bool = False
    """True if xpviz saw it go unedited for a while before its recent edits."""
    manifest: bytes = b""
    """The last manifest, compressed. The next edit is compared with it."""
    edited: float = 0
    writes: dict[str, Writes] = field(default_factory=dict)
    edits: dict[Path, Edits] = field(default_factory=dict)
    deletions: dict[GroupKind, Deletions] = field(default_factory=dict)


class Repeats:
    """The activity of all objects. A `note_` method returns the keys that the graph must touch."""

    def __init__(self) -> None:
        self._by_id: dict[ResourceId, Activity] = {}
        self._bytes = 0

    def of(self, id: ResourceId, uid: str) -> Activity | None:
        found = self._by_id.get(id)
        return found if found and (found.uid == uid or not (found.uid and uid)) else None

    def note_write(self, event: Event, record: Record | None) -> list[Hashable]:
        id, uid = event.about, event.about_uid
        if record and uid and record.uid and record.uid != uid:
            return []
        # A single write is normal, and need not be kept: a repeat has the first time and the count.
        if event.count == 1 and not self.of(id, uid):
            return []
        activity = self._get_or_create(id, uid, event.last + _EVENT_LIFE)
        writes = activity.writes.get(event.reason)
        if writes is None:
            series = Series(event.count, event.first, event.last, delay=_EVENT_DELAY)
            series.pause = min(series.interval, MAX_EVENT_PAUSE)
            writes = activity.writes[event.reason] = Writes(series, event)
        else:
            # A provider that restarts begins a new Event, and counts from one again.
            before = writes.event.count if writes.event.first == event.first else 0
            if event.count <= before or event.last < writes.event.last:
                return []
            if not writes.series.add(event.last, MAX_EVENT_PAUSE, event.count - before):
                writes.generation = record.generation if record else None
            writes.event = event
        unedited = record and record.written and record.written <= writes.series.first
        if record and unedited:
            writes.generation = record.generation
        return self._touch(id, activity, writes.series)

    def note_edit(
        self, old: Record, new: Record, manifest: bytes, now: float, children: Iterable[ResourceId]
    ) -> list[Hashable]:
        """Record an edit. The first one is not counted, because no earlier manifest is held."""
        activity = self._get_or_create(new.id, new.uid, now + _EDIT_LIFE)
        activity.edited = now
        activity.settled |= now - (old.written or 0) > MAX_EDIT_PAUSE
        earlier = self._swap_manifest(activity, zlib.compress(manifest, 1))
        if not earlier:
            self._reset_children(activity, children)
            return []
        before, after = orjson.loads(zlib.decompress(earlier)), orjson.loads(manifest)
        paths = _edited_paths(before, after, new.id)
        if any(path[:2] != ("metadata", "annotations") for path in paths):
            self._reset_children(activity, children)
        touched = []
        for path in paths[:MAX_FIELDS]:
            edits = activity.edits.get(path)
            if edits is None or not edits.series.add(now, MAX_EDIT_PAUSE):
                owner = writer_of(before, path)
                edits = activity.edits[path] = Edits(Series(1, now, now), [owner] if owner else [])
            edits.add_writer(writer_of_edit(before, after, path) or _last_writer(after, new))
            touched += self._touch(new.id, activity, edits.series)
        if len(activity.edits) > MAX_FIELDS:
            kept = sorted(activity.edits.items(), key=lambda e: (-e[1].series.last, -e[1].streak))
            activity.edits = dict(kept[:MAX_FIELDS])
        return touched

    def note_creation(self, owner: ResourceId, record: Record) -> None:
        activity = self.of(owner, record.owner_uid)
        deletions = activity.deletions.get(record.id.group_kind) if activity else None
        if deletions and len(deletions.rounds) < MAX_FIELDS:
            deletions.rounds[record.uid] = deletions.series.count

    def note_deletion(self, owner: Record, record: Record, now: float) -> list[Hashable]:
        activity = self._get_or_create(owner.id, owner.uid, now + _EDIT_LIFE)
        deletions = activity.deletions.get(kind := record.id.group_kind)
        if deletions and deletions.rounds.pop(record.uid, 0) < deletions.series.count:
            if now - deletions.series.last <= MAX_EDIT_PAUSE:
                return []
            deletions = None
        if deletions is None or not deletions.series.add(now, MAX_EDIT_PAUSE):
            deletions = activity.deletions[kind] = Deletions(Series(1, now, now), record.id)
        deletions.renamed |= deletions.latest != record.id
        deletions.latest = record.id
        return self._touch(owner.id, activity, deletions.series)

    def forget(self, id: ResourceId) -> None:
        if activity := self._by_id.pop(id, None):
            self._bytes -= len(activity.manifest)

    def sweep(self, before: float) -> None:
        """Drop what is too old to be part of a series."""
        for id, activity in list(self._by_id.items()):
            if activity.expires < before:
                self.forget(id)
            elif activity.manifest and activity.edited + MAX_EDIT_PAUSE < before:
                self._swap_manifest(activity, b"")

    def _get_or_create(self, id: ResourceId, uid: str, until: float) -> Activity:
        activity = self.of(id, uid)
        if activity is None:
            self.forget(id)
            activity = self._by_id[id] = Activity(uid)
        activity.expires = max(activity.expires, until)
        return activity

    def _swap_manifest(self, activity: Activity, manifest: bytes) -> bytes:
        earlier = activity.manifest
        self._bytes -= len(earlier)
        activity.manifest = manifest if self._bytes + len(manifest) <= MAX_BYTES else b""
        self._bytes += len(activity.manifest)
        return earlier

    def _reset_children(self, parent: Activity, children: Iterable[ResourceId]) -> None:
        """An edit of a parent is expected to change its children, so restart their counts."""
        parent.deletions = {
            k: d for k, d in parent.deletions.items() if d.series.count >= MIN_REPEATS
        }
        for activity in filter(None, map(self._by_id.get, children)):
            for edits in activity.edits.values():
                if edits.streak < EDIT_LOOP:
                    edits.streak = 0

    @staticmethod
    def _touch(id: ResourceId, activity: Activity, series: Series) -> list[Hashable]:
        # The object's own key would rebuild every tree that only references it, at every repeat.
        if activity.watched:
            return [("repeats", id)]
        activity.watched = series.count >= MIN_REPEATS
        return [id] if activity.watched else []


def _edited_paths(before: Manifest, after: Manifest, id: ResourceId) -> list[Path]:
    if id.group_kind == names.SECRET:
        # A Secret's values are never read, so only the times of its managers show an edit.
        return [("data",)]
    return [
        path
        for path in changed_paths(content_of(before), content_of(after))
        if path[-1] not in names.PROVIDER_ANNOTATIONS and "resourceRefs" not in path[:3]
    ]


def _last_writer(manifest: Manifest, record: Record) -> Writer | None:
    """The managers of labels and annotations are not kept, so use the most recent writer."""
    sections = content_of(manifest).keys() - {"metadata"}
    writers = filter(None, (writer_of(manifest, (section,)) for section in sorted(sections)))
    return next((writer for writer in writers if writer.time == record.written), None)
