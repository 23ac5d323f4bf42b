"""How a change, such as a new revision or a package upgrade, affected each tree."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from xpviz.core.health import BROKEN, Health, worst
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import counted

# For how many seconds a tree is followed after a change. Providers poll every 10 minutes.
OBSERVATION_SECONDS = 900
# The limit, in seconds, for a tree that is still changing after that.
MAX_OBSERVATION_SECONDS = 3600
MAX_NAMED = 100

CHANGING = (Health.PROGRESSING, Health.DELETING)


class Outcome(StrEnum):
    """Worst first."""

    BROKE = "broke"
    BLOCKED = "blocked"
    STALE = "stale"
    UNSETTLED = "unsettled"
    INTERRUPTED = "interrupted"
    RECOVERED = "recovered"
    RESUMED = "resumed"
    ALREADY_FAILING = "already_failing"
    UNAFFECTED = "unaffected"


_WORDS = {
    Outcome.BROKE: ("broke", Health.FAILING),
    Outcome.BLOCKED: ("could not become healthy while the package was down", Health.FAILING),
    Outcome.STALE: ("still said Ready, but the package was down", Health.UNKNOWN),
    Outcome.UNSETTLED: ("had not become healthy", Health.PROGRESSING),
    Outcome.INTERRUPTED: ("failed for a while, then became healthy again", Health.PROGRESSING),
    Outcome.RECOVERED: ("recovered", Health.HEALTHY),
    Outcome.RESUMED: ("had a working package again", Health.HEALTHY),
    Outcome.ALREADY_FAILING: ("already failed before, and did not recover", Health.PRESENT),
    Outcome.UNAFFECTED: ("did not fail", Health.HEALTHY),
}


class Span(NamedTuple):
    began: float
    ended: float
    """Infinite if the span has not ended."""
    health: Health

    @classmethod
    def of(cls, began: float, ended: float | None, health: str) -> "Span":
        return cls(began, math.inf if ended is None else ended, Health(health))


@dataclass(frozen=True)
class TreeGroup:
    outcome: Outcome
    tree_count: int
    trees: list[ResourceId]
    """The first `MAX_NAMED` of the trees."""

    @property
    def summary(self) -> str:
        return f"{counted(self.tree_count, 'tree')} {_WORDS[self.outcome][0]}"

    @property
    def tone(self) -> Health:
        return _WORDS[self.outcome][1]


def health_before(spans: Iterable[Span], at: float) -> Health | None:
    """The worst health just before a time. None if nothing existed."""
    healths = [span.health for span in spans if span.began < at <= span.ended]
    return worst(healths) if healths else None


def settled(spans: Sequence[Span], earliest: float, latest: float) -> float:
    """The first time from `earliest` to `latest` at which the tree is not changing."""
    ends = sorted({span.ended for span in spans if earliest <= span.ended < latest})
    for at, until in zip([earliest, *ends], [*ends, latest], strict=True):
        if at < until and health_before(spans, after := at + 0.0001) not in CHANGING:
            return after
    return latest


def first_failure(spans: Iterable[Span], start: float, end: float) -> float | None:
    failures = (span.began for span in spans if span.health in BROKEN)
    return min((at for at in failures if start <= at < end), default=None)


def outcome_of(before: Health | None, after: Health, failed: bool) -> Outcome:
    """`failed` is true if the tree started to fail between `before` and `after`."""
    if after in BROKEN:
        return Outcome.ALREADY_FAILING if before in BROKEN else Outcome.BROKE
    if not after.fine:
        return Outcome.UNSETTLED
    if before in BROKEN:
        return Outcome.RECOVERED
    return Outcome.INTERRUPTED if failed else Outcome.UNAFFECTED


def grouped(outcomes: Mapping[str, Outcome]) -> list[TreeGroup]:
    roots: dict[Outcome, list[str]] = defaultdict(list)
    for root in sorted(outcomes):
        roots[outcomes[root]].append(root)
    return [
        TreeGroup(each, len(roots[each]), list(map(ResourceId.parse, roots[each][:MAX_NAMED])))
        for each in Outcome
        if each in roots
    ]
