"""The stored rows from which the figures are computed."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from xpviz.features.report.logic.watched import WatchedTime

UnhealthyVerdict = tuple[str, str, float, float | None]
"""A verdict that is not healthy: its root, health, beginning and end."""


@dataclass(slots=True)
class TreePeriod:
    """The columns of a `TreePeriod` row, followed by values that are computed for it."""

    root: str
    kind: str
    namespace: str
    composition: str
    began: float
    ended: float | None
    ready: float | None
    seconds: int | None
    deleted: bool
    start: int = field(default=0, init=False)
    end: int = field(default=0, init=False)
    """`start` and `end` are in watched milliseconds, as `Watched.at` returns them."""
    unhealthy_ms: dict[str, int] = field(default_factory=lambda: defaultdict(int), init=False)
    """The milliseconds in each health other than healthy."""


class Member(NamedTuple):
    """Columns of an `IncidentMember`: a tree, a package or an Operation in an incident."""

    incident: str
    root: str
    kind: str
    namespace: str
    composition: str
    in_tree: bool
    began: float
    noticed: float | None
    ended: float | None
    last_seen: float | None
    deleted: bool


Trees = dict[str, list[TreePeriod]]
"""For each root, its periods in order."""


def watched_trees(periods: Iterable[TreePeriod], watched: WatchedTime) -> Trees:
    trees: Trees = defaultdict(list)
    for period in sorted(periods, key=attrgetter("began")):
        period.start, period.end = watched.at(period.began), watched.at(period.ended or math.inf)
        if period.start < period.end:
            trees[period.root].append(period)
    return trees


def split_by_period(
    verdicts: Iterable[UnhealthyVerdict], trees: Trees, watched: WatchedTime
) -> Iterator[tuple[TreePeriod, str, int, int]]:
    """Convert each verdict to watched milliseconds, and split it between its tree's periods."""
    end_of, (first, last, offset) = attrgetter("end"), watched.last_before(0)
    for root, health, began, ended in verdicts:
        # A month of flapping has many rows. Two fast paths avoid a binary search for most of them.
        if ended and first <= began and ended <= last:
            start, end = round(began * 1000) - offset, round(ended * 1000) - offset
        else:
            start, end = watched.at(began), watched.at(ended or math.inf)
            first, last, offset = watched.last_before(ended or math.inf)
        periods = trees.get(root)
        if not periods or start >= end:
            continue
        if (period := periods[-1]).start <= start and end <= period.end:
            yield period, health, start, end
            continue
        index = bisect_right(periods, start, key=end_of)
        while index < len(periods) and (period := periods[index]).start < end:
            yield period, health, max(start, period.start), min(end, period.end)
            index += 1
