"""Reads the part of the timeline that goes into one page, export or API reply."""

from dataclasses import dataclass
from functools import partial

from xpviz.core.objects.fields import format_time
from xpviz.core.objects.words import counted
from xpviz.features.history import queries as history
from xpviz.features.history.filters import TimelineFilter
from xpviz.features.history.logic import headlines
from xpviz.features.history.logic.entries import Gap, StoredEntry
from xpviz.features.history.logic.grouping import (
    POLL_SECONDS,
    SETTLE_SECONDS,
    EntryGroup,
    group_by_cause,
)
from xpviz.features.history.logic.headlines import Row
from xpviz.store.models import Cluster

MAX_ON_PAGE = 2000
# A rollout or an outage can make thousands of entries in minutes, and its cause is the oldest.
MAX_IN_BURST = 8000
MAX_IN_EXPORT = 20_000


@dataclass(frozen=True)
class Excerpt:
    rows: list[Row]
    gaps: list[Gap]
    count: int
    """How many entries were read."""
    complete: bool
    """True if every matching entry was read."""
    cut_at: StoredEntry | None
    """The oldest entry in `rows`, if older ones match too."""

    @property
    def in_order(self) -> list[Row | Gap]:
        """Rows and gaps, newest first. A gap that was left out would look like a quiet period."""
        return sorted(
            [*self.rows, *self.gaps],
            key=lambda item: -(item.start if isinstance(item, Gap) else item.at),
        )

    @property
    def left_out(self) -> str:
        if not self.cut_at:
            return ""
        return (
            f"Only the newest {counted(self.count, 'change')} are here. "
            f"For older ones, ask again with until={format_time(self.cut_at.at)}."
        )


def excerpt(
    cluster: Cluster,
    filters: TimelineFilter,
    grouped: bool,
    size: int | None = None,
    before: tuple[float, int] | None = None,
) -> Excerpt:
    """With `size`, return about that many rows. `before` is where the previous page ended."""
    limit = MAX_ON_PAGE if size else MAX_IN_EXPORT
    read = history.newest(cluster, filters, limit + 1, before)
    grouped = grouped and filters.can_group
    if grouped and size and len(read) > limit and read[limit // 2].at - read[-1].at < POLL_SECONDS:
        read += history.newest(cluster, filters, MAX_IN_BURST - limit, read[-1].position)
        limit = MAX_IN_BURST
    entries, complete = read[:limit], len(read) <= limit
    now = cluster.now
    end = min(now, filters.until or now, before[0] if before else now)
    start = None if complete else entries[-1]
    if grouped:
        groups = _group(cluster, entries)
        start = page_start(groups, size, complete) if size else start
        split = _cut_entries(groups, start, complete) if start else set()
        if start and start is not entries[-1]:
            groups = _group(cluster, entries[: entries.index(start) + 1])
        is_current = end == now and cluster.state == "live"
        rows = headlines.rows(groups, partial(history.healths, cluster.name), is_current)
        for row in rows:
            if not split.isdisjoint(row.entries):
                row.notes.append(headlines.Note("It may have begun earlier"))
    else:
        rows = list(map(headlines.single_row, entries[:size]))
        start = rows[-1].lead if len(rows) < len(read) else None
    since = start.at if start else filters.since or 0
    namespaces = history.namespaces_for(cluster.name, filters)
    gaps = history.overlapping_gaps(cluster, since, end, namespaces)
    return Excerpt(rows, gaps, len(entries), complete, start)


def _group(cluster: Cluster, entries: list[StoredEntry]) -> list[EntryGroup]:
    return group_by_cause(entries, partial(history.dependencies, cluster.name))


def page_start(groups: list[EntryGroup], size: int, complete: bool) -> StoredEntry | None:
    """The oldest entry on a page of about `size` rows, or None if all groups fit.

    The page ends between two groups if possible. `groups` are newest first. Unless `complete` is
    true, the oldest groups may be missing their first entries.
    """
    if not groups or (complete and len(groups) <= size):
        return None
    complete_from = 0 if complete else groups[-1].entries[0].at + SETTLE_SECONDS
    starts, start = [], groups[0].entries[0]
    for group in groups:
        starts.append(start := min(start, group.entries[0], key=lambda entry: entry.position))
    older, boundaries = (0.0, 0), []
    for count in range(len(groups), 0, -1):
        if older < starts[count - 1].position and starts[count - 1].at >= complete_from:
            boundaries.append(count)
        older = max(older, groups[count - 1].entries[-1].position)
    near = (count for count in boundaries if size // 3 <= count <= 2 * size)
    count = min(near, key=lambda count: abs(count - size), default=min(size, len(groups)))
    return None if complete and count == len(groups) else starts[count - 1]


def _cut_entries(groups: list[EntryGroup], start: StoredEntry, complete: bool) -> set[StoredEntry]:
    """The entries of the groups that may have begun before `start`."""
    complete_from = 0 if complete else min(group.entries[0].at for group in groups) + SETTLE_SECONDS
    return {
        entry
        for group in groups
        if group.entries[0].position < start.position or group.entries[0].at < complete_from
        for entry in group.entries
    }
