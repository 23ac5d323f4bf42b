"""The figures for a set of trees. `wording.DEFINITIONS` defines each of them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from xpviz.core.health import BROKEN, TREE_HEALTHS, Health
from xpviz.features.report.logic.rows import Member, TreePeriod
from xpviz.features.report.logic.watched import WatchedTime


class Times(NamedTuple):
    """Durations in seconds. `measured` says how many there are."""

    measured: int
    median: float | None
    p90: float | None
    unmeasured: int
    """How many ended in the period with an unknown duration."""
    unfinished: int

    @classmethod
    def of(cls, seconds: Sequence[float | None], unfinished: int = 0) -> "Times":
        known = sorted(each for each in seconds if each is not None)
        if not known:
            return cls(0, None, None, len(seconds), unfinished)
        p90 = known[math.ceil(len(known) * 9 / 10) - 1]
        return cls(len(known), median(known), p90, len(seconds) - len(known), unfinished)


class Incident(NamedTuple):
    """The part of an incident that affected one set of trees."""

    began: float
    ended: float
    """Infinite while it is open."""
    measurable: bool
    """xpviz saw it begin and end, and it did not end by a deletion."""


@dataclass(frozen=True)
class Figures:
    name: str
    tree_count: int
    milliseconds: Counter[Health]
    """The watched time in each health, added up over the trees."""
    time_to_ready: Times
    incident_count: int
    time_to_recover: Times

    @classmethod
    def of(
        cls,
        name: str,
        periods: Sequence[TreePeriod],
        members: Iterable[Member],
        watched: WatchedTime,
    ) -> "Figures":
        overlapping = list(incidents(members, watched))
        lengths = [
            round(each.ended - each.began, 3) if each.measurable else None
            for each in overlapping
            if each.ended < watched.end
        ]
        waiting = sum(_never_ready(period, watched.end) for period in periods)
        return cls(
            name,
            len({period.root for period in periods}),
            _milliseconds(periods),
            Times.of([seconds for _, seconds in became_ready(periods, watched)], waiting),
            len(overlapping),
            Times.of(lengths, len(overlapping) - len(lengths)),
        )

    @property
    def known(self) -> int:
        return self.milliseconds.total() - self.milliseconds[Health.UNKNOWN]

    @property
    def healthy_share(self) -> float | None:
        return self.milliseconds[Health.HEALTHY] / self.known if self.known else None

    @property
    def failing_seconds(self) -> float:
        return sum(self.milliseconds[health] for health in BROKEN) / 1000

    @property
    def seconds(self) -> dict[Health, float]:
        return {health: self.milliseconds[health] / 1000 for health in TREE_HEALTHS}


def _milliseconds(periods: Sequence[TreePeriod]) -> Counter[Health]:
    unhealthy_ms: dict[str, int] = defaultdict(int)
    for period in periods:
        for health, length in period.unhealthy_ms.items():
            unhealthy_ms[health] += length
    found = Counter({Health(health): length for health, length in unhealthy_ms.items()})
    whole = sum(period.end - period.start for period in periods)
    # A verdict that ends while the rows are read can overlap the next one by a moment.
    found[Health.HEALTHY] = max(whole - found.total(), 0)
    return found


def became_ready(
    periods: Iterable[TreePeriod], watched: WatchedTime
) -> Iterator[tuple[float, int | None]]:
    """When each tree became Ready, and how many seconds that took if it is known."""
    for period in periods:
        if (at := period.ready) and watched.start <= at < watched.end:
            # After pruning only the trees that still exist are left, which is a biased sample.
            is_measurable = period.seconds is not None and watched.touches(at, at)
            yield at, period.seconds if is_measurable else None


def _never_ready(period: TreePeriod, until: float) -> bool:
    """A tree that changed its Composition counts in its later period."""
    is_last = period.deleted or period.ended is None or period.ended >= until
    return is_last and (period.ready is None or period.ready >= until)


def incidents(members: Iterable[Member], watched: WatchedTime) -> Iterator[Incident]:
    first: dict[str, tuple[float, bool]] = {}
    last: dict[str, tuple[float, bool]] = {}
    for id, _, _, _, _, _, began, noticed, ended, last_seen, deleted in members:
        start, end = (began, bool(noticed)), (ended or math.inf, not (last_seen or deleted))
        if start < first.setdefault(id, start):
            first[id] = start
        if end > last.setdefault(id, end):
            last[id] = end
    for id, (began, began_unwatched) in first.items():
        ended, recovered = last[id]
        if began < watched.end and watched.touches(began, ended):
            yield Incident(began, ended, recovered and not began_unwatched)
