"""The report on one period."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from itertools import chain
from operator import attrgetter

from xpviz.core.health import BROKEN, Health
from xpviz.core.objects.words import DAY, HOUR, MINUTE
from xpviz.features.report.logic.figures import Figures, Times, became_ready, incidents
from xpviz.features.report.logic.rows import (
    Member,
    TreePeriod,
    Trees,
    UnhealthyVerdict,
    split_by_period,
    watched_trees,
)
from xpviz.features.report.logic.watched import Overlaps, WatchedTime, steps

MAX_OFFENDERS = 10
MAX_STEPS = 90
_STEP_LENGTHS = (1, 10, MINUTE, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 12 * HOUR, DAY, 7 * DAY)


@dataclass(frozen=True)
class Offender:
    figures: Figures
    failure_count: int
    """How many separate times it was failing or missing."""
    deleted: bool


@dataclass(frozen=True)
class Step:
    start: float
    end: float
    watched_seconds: float
    trees: dict[Health, float]
    """The average number of trees in each health other than healthy."""
    time_to_ready: Times
    incidents_begun: int


@dataclass(frozen=True)
class Report:
    watched: WatchedTime
    total: Figures
    apis: list[Figures]
    compositions: list[Figures]
    namespaces: list[Figures]
    worst: list[Offender]
    steps: list[Step]


def build(
    watched: WatchedTime,
    periods: Iterable[TreePeriod],
    verdicts: Iterable[UnhealthyVerdict],
    members: Sequence[Member],
) -> Report:
    """Each tree's `verdicts` must be in order of time. All its other time is healthy."""
    trees = watched_trees(periods, watched)
    overlaps: dict[str, Overlaps] = defaultdict(Overlaps)
    failures: dict[str, int] = defaultdict(int)
    failed_until: dict[str, int] = {}
    for period, health, start, end in split_by_period(verdicts, trees, watched):
        period.unhealthy_ms[health] += end - start
        all_trees = overlaps[health]
        all_trees.starts.append(start)
        all_trees.ends.append(end)
        if health in BROKEN:
            root = period.root
            failures[root] += failed_until.get(root) != start
            failed_until[root] = end
    all_periods = list(chain.from_iterable(trees.values()))
    in_trees = [member for member in members if member.in_tree]
    return Report(
        watched,
        Figures.of("", all_periods, members, watched),
        _groups("kind", all_periods, in_trees, watched),
        _groups("composition", all_periods, in_trees, watched),
        _groups("namespace", all_periods, in_trees, watched),
        _worst(trees, failures, in_trees, watched),
        _steps(overlaps, all_periods, members, watched) if watched.total else [],
    )


def _groups(
    column: str, periods: list[TreePeriod], members: list[Member], watched: WatchedTime
) -> list[Figures]:
    """The group that was failing for the largest share of its time comes first."""
    name_of = attrgetter(column)
    groups: dict[str, tuple[list[TreePeriod], list[Member]]] = defaultdict(lambda: ([], []))
    for period in periods:
        groups[name_of(period)][0].append(period)
    for member in members:
        if group := groups.get(name_of(member)):
            group[1].append(member)
    found = (Figures.of(name, *group, watched) for name, group in groups.items())

    def worst_first(each: Figures) -> tuple[float, float, str]:
        return -each.failing_seconds / (each.known or 1), each.healthy_share or 0, each.name

    return sorted(found, key=worst_first)


def _worst(
    trees: Trees, failures: dict[str, int], members: list[Member], watched: WatchedTime
) -> list[Offender]:
    failing: dict[str, int] = defaultdict(int)
    unhealthy: dict[str, int] = defaultdict(int)
    for period in chain.from_iterable(trees.values()):
        for health, length in period.unhealthy_ms.items():
            if health != Health.UNKNOWN:
                unhealthy[period.root] += length
                failing[period.root] += length * (health in BROKEN)
    roots = nsmallest(MAX_OFFENDERS, unhealthy, key=lambda r: (-failing[r], -unhealthy[r], r))
    by_root: dict[str, list[Member]] = {root: [] for root in roots}
    for member in members:
        if member.root in by_root:
            by_root[member.root].append(member)

    def offender(root: str) -> Offender:
        last = trees[root][-1]
        deleted = bool(last.deleted and last.ended and last.ended < watched.end)
        figures = Figures.of(root, trees[root], by_root[root], watched)
        return Offender(figures, failures[root], deleted)

    return list(map(offender, roots))


def _steps(
    overlaps: dict[str, Overlaps],
    periods: list[TreePeriod],
    members: Sequence[Member],
    watched: WatchedTime,
) -> list[Step]:
    """The steps cover the time from the first watched moment to the last."""
    first, last = watched.periods[0][0], watched.periods[-1][1]
    fitting = (each for each in _STEP_LENGTHS if each * MAX_STEPS >= last - first)
    bounds = steps(first, last, next(fitting, (last - first) / MAX_STEPS))
    starts = [start for start, _ in bounds]
    edges = [*map(watched.at, starts), watched.total]
    totals = {Health(health): each.totals(edges) for health, each in overlaps.items()}
    ready: dict[int, list[int | None]] = defaultdict(list)
    for at, seconds in became_ready(periods, watched):
        ready[max(bisect_right(starts, at) - 1, 0)].append(seconds)
    begun = Counter(bisect_right(starts, each.began) - 1 for each in incidents(members, watched))
    found = []
    for index, (start, end) in enumerate(bounds):
        if length := edges[index + 1] - edges[index]:
            trees = {health: each[index] / length for health, each in totals.items()}
            times = Times.of(ready[index])
            found.append(Step(start, end, length / 1000, trees, times, begun[index]))
    return found
