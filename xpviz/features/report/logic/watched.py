"""Measures watched time: the time within one period during which xpviz was watching.

It counts whole milliseconds, so sums are exact: a tree that was always healthy has exactly 100%.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

Period = tuple[float, float]


class WatchedTime:
    def __init__(self, periods: Iterable[Period], start: float, end: float) -> None:
        self.start, self.end = start, end
        self.periods: list[Period] = []
        """In order, cut to `start` and `end`, and with no overlap."""
        for began, ended in sorted(periods):
            began = max(began, self.periods[-1][1] if self.periods else start)
            if began < (ended := min(ended, end)):
                self.periods.append((began, ended))
        self._starts = [began for began, _ in self.periods]
        lengths = (round(ended * 1000) - round(began * 1000) for began, ended in self.periods)
        self._before = list(accumulate(lengths, initial=0))
        self.total = self._before[-1]

    def at(self, time: float) -> int:
        """The watched milliseconds before a time."""
        began, ended, offset = self.last_before(time)
        return round(min(max(time, began), ended) * 1000) - offset

    def last_before(self, time: float) -> tuple[float, float, int]:
        """The last period to begin before a time (or the first), and its offset to real time."""
        if not self.periods:
            return 0, 0, 0
        index = max(bisect_right(self._starts, time) - 1, 0)
        began, ended = self.periods[index]
        return began, ended, round(began * 1000) - self._before[index]

    def touches(self, start: float, end: float) -> bool:
        passed = bisect_right(self._starts, end)
        return passed > 0 and self.periods[passed - 1][1] >= start

    @property
    def gaps(self) -> list[Period]:
        edges = [self.start, *(time for period in self.periods for time in period), self.end]
        return [gap for gap in zip(edges[::2], edges[1::2], strict=True) if gap[0] < gap[1]]


def steps(start: float, end: float, length: float) -> list[Period]:
    """They begin at multiples of `length`, except for the first."""
    inner = range(math.floor(start / length) + 1, math.ceil(end / length))
    return list(pairwise([start, *(index * length for index in inner), end]))


class Overlaps:
    """Collects intervals, and sums the time that they cover in each step of a chart."""

    def __init__(self) -> None:
        self.starts: list[int] = []
        self.ends: list[int] = []

    def totals(self, edges: Sequence[int]) -> list[int]:
        """One sum for each pair of adjacent edges."""
        begun, ended = _time_since(self.starts, edges), _time_since(self.ends, edges)
        so_far = (a - b for a, b in zip(begun, ended, strict=True))
        return [after - before for before, after in pairwise(so_far)]


def _time_since(times: list[int], edges: Sequence[int]) -> Iterable[int]:
    """For each edge, the sum of the distances to it from all earlier times."""
    times.sort()
    passed = total = 0
    for edge in edges:
        reached = bisect_left(times, edge)
        passed, total = reached, total + sum(times[passed:reached])
        yield passed * edge - total
