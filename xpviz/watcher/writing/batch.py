"""One write to the store, with the topics and timeline entries that it produces."""

from collections.abc import Set
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache
from django.db.backends.utils import CursorWrapper

from xpviz.core.graph.retries import RateLimit, Retries
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.names import DELIVERERS
from xpviz.core.objects.words import HOUR
from xpviz.core.tree.changes import ChangeData, ChangeType, Entry
from xpviz.store import topics
from xpviz.store.bulk import Table, Values
from xpviz.store.models import Change, NodeVersion, Row
from xpviz.watcher.writing.observations import Observation
from xpviz.watcher.writing.unseen import Unseen

# After this many similar entries in an hour, an object gets one row an hour, with a count.
MAX_SIMILAR = 10
_RECENT_ENTRIES = 4 * MAX_SIMILAR
_OBJECTS = 1024


class Recent:
    """What the writer remembers between writes. Losing it costs a few rows of history at most."""

    def __init__(self, retries: Retries) -> None:
        self.retries = retries
        self.limits: LRUCache[tuple[ResourceId, bool], RateLimit] = LRUCache(8 * _OBJECTS)
        """How often each object's manifest is kept, for edits and for changes of status."""
        self.deleted: LRUCache[ResourceId, dict[ResourceId, float]] = LRUCache(_OBJECTS)
        """For each XR, the composed resources that were deleted, and when."""
        self.superseded: LRUCache[tuple[ResourceId, str], list[Any]] = LRUCache(_OBJECTS)
        """For each field, the values that were edited again before the provider reported them."""

    def forget(self, id: ResourceId) -> None:
        """Without this, names that are used only once would fill `limits`, like a leak."""
        for is_edit in (False, True):
            self.limits.pop((id, is_edit), None)


@dataclass
class Batch:
    cursor: CursorWrapper
    cluster: str
    now: float
    baseline: bool
    """There is nothing to compare with, so nothing counts as a change."""
    unwatched: bool
    """The changes happened during a gap, when xpviz was not watching."""
    recent: Recent
    unseen: Unseen = field(default_factory=Unseen)
    baseline_trees: Set[ResourceId] = frozenset()
    """The trees for which this write is the baseline."""
    topics: set[str] = field(default_factory=set)
    observations: list[Observation] = field(default_factory=list)
    """The trees, packages and Operations whose problems have changed."""
    _entries: list[tuple[Entry, ResourceId | None, float]] = field(default_factory=list)

    def table(self, model: type[Row]) -> Table:
        return Table(model, self.cluster, self.cursor)

    def note(self, entry: Entry, root: ResourceId | None = None, at: float | None = None) -> None:
        """Add to the timeline. Only an entry with its own time is added during the baseline."""
        if at or not (self.baseline or root in self.baseline_trees):
            self._entries.append((entry, root, at or self.now))

    def note_or_count(self, entry: Entry) -> None:
        """Add to the timeline, or to the count of a similar entry if there have been many."""
        rows = [
            row
            for row in self.latest(entry.resource, entry.type)
            if (row["last"] or row["at"]) > self.now - HOUR
        ]
        similar = [row for row in rows if row["summary"] == entry.summary]
        # With this many recent entries, ignore the fields: some loops write a new one each time.
        if len(rows) < _RECENT_ENTRIES:
            similar = [row for row in similar if row["data"].paths == entry.data.paths]
        if (
            sum(row["count"] for row in similar) >= MAX_SIMILAR
            and similar[0]["at"] > self.now - HOUR
        ):
            self.count(similar[0], similar[0]["count"] + 1)
        else:
            self.note(entry)

    def latest(self, id: ResourceId, type: ChangeType, most: int = _RECENT_ENTRIES) -> list[Values]:
        """An object's stored entries of one type, the newest first."""
        columns = ("at", "last", "count", "root", "summary", "data")
        return self.table(Change).newest("at", most, *columns, rid=str(id), type=type.value)

    def is_noted(self, id: ResourceId, type: ChangeType) -> bool:
        """Whether this write has such an entry that is not stored yet."""
        return any(entry.resource == id and entry.type is type for entry, _, _ in self._entries)

    def count(self, row: Values, count: int, data: ChangeData | None = None) -> None:
        """Record that a row from `latest` has happened `count` times by now."""
        self.table(Change).update([row], count=count, last=self.now, data=data or row["data"])
        self._touch(row["root"] and ResourceId.parse(row["root"]))

    def write_timeline(self) -> None:
        without_root = (entry.resource for entry, root, _ in self._entries if not root)
        versions = self.table(NodeVersion).find("rid", without_root, "root", ended=None)
        roots = {version["rid"]: version["root"] for version in versions if version["root"]}
        rows = []
        for entry, root, at in self._entries:
            if root is None and (stored_root := roots.get(str(entry.resource))):
                root = ResourceId.parse(stored_root)
            # Argo CD and Flux also deliver objects that are unrelated to Crossplane.
            if root is None and entry.resource.group_kind in DELIVERERS:
                continue
            self._touch(root)
            unwatched = self.unwatched or self.unseen.covers(entry.resource)
            rows.append(
                {
                    "at": at,
                    "type": entry.type.value,
                    "rid": str(entry.resource),
                    "root": str(root or ""),
                    "namespace": (root or entry.resource).namespace,
                    "summary": entry.summary,
                    "health": str(entry.health or ""),
                    "composition": entry.composition,
                    "unwatched": unwatched and at == self.now,
                    "data": entry.data,
                    "manager": entry.manager,
                    "count": entry.count,
                    "last": min(entry.last or self.now, self.now) if entry.count > 1 else None,
                }
            )
        self.table(Change).insert(rows)

    def _touch(self, root: ResourceId | None) -> None:
        self.topics.update([topics.TIMELINE, *([topics.tree(root)] if root else [])])
