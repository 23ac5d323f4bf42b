"""The versions that a package has had, and the outcome of each upgrade for its trees."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from xpviz.core.graph.packages import split_image
from xpviz.core.health import BROKEN, Health, Status
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.features.history.logic import outcomes
from xpviz.features.history.logic.outcomes import (
    MAX_OBSERVATION_SECONDS,
    OBSERVATION_SECONDS,
    Outcome,
    Span,
    TreeGroup,
)


@dataclass(frozen=True)
class Upgrade:
    """A change of a package's image. A downgrade counts too."""

    at: float
    until: float | None
    """The time of the next upgrade."""
    old_image: str
    new_image: str
    writer: str
    manager: str
    unwatched: bool
    rollback: bool
    """The package has had this image before."""

    @property
    def lasted(self) -> float | None:
        return self.until and self.until - self.at

    @property
    def old_version(self) -> str:
        return self._version_label(self.old_image)

    @property
    def new_version(self) -> str:
        return self._version_label(self.new_image)

    def _version_label(self, image: str) -> str:
        same_source = split_image(self.old_image)[0] == split_image(self.new_image)[0]
        return (split_image(image)[1] if same_source else "") or image


@dataclass(frozen=True)
class UpgradeResult:
    upgrade: Upgrade
    health: Health = Health.UNKNOWN
    """The package's own health, at the end of the period that was examined."""
    message: str = ""
    unhealthy_seconds: float = 0
    trees: list[TreeGroup] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)
    ongoing: bool = False

    @property
    def tone(self) -> Health:
        tones = (group.tone for group in self.trees)
        return min((self.health, *tones), key=lambda health: health.rank)

    @property
    def summary(self) -> str:
        own = [] if self.health.fine else [f"the package's health was {self.health}"]
        trees = [group.summary for group in self.trees] or [self.why_no_trees]
        return "; ".join([*own, *trees])

    @property
    def why_no_trees(self) -> str:
        return "its effects are not known" if self.upgrade.unwatched else "no tree is counted"


def is_down(package: ResourceId, status: Status | None) -> bool:
    """A Configuration is never down, because what it installed keeps working without it."""
    has_runtime = package.group_kind in (names.PROVIDER, names.FUNCTION)
    return has_runtime and status is not None and not status.health.fine


def observation_end(package: Sequence[Span], at: float, until: float) -> float:
    """Trees are examined until `OBSERVATION_SECONDS` after the package became healthy."""
    running = at
    for span in sorted(package):
        if not span.health.fine and span.ended > at and span.began < running + OBSERVATION_SECONDS:
            running = span.ended
    return min(running + OBSERVATION_SECONDS, until)


def latest_end(end: float, until: float) -> float:
    return min(end + MAX_OBSERVATION_SECONDS - OBSERVATION_SECONDS, until)


def unhealthy_seconds(package: Sequence[Span], start: float, end: float) -> float:
    down = (span for span in package if not span.health.fine)
    return sum(max(min(span.ended, end) - max(span.began, start), 0) for span in down)


def tree_outcome(
    tree: Sequence[Span], at: float, end: float, until: float, was_down: bool, is_down: bool
) -> Outcome | None:
    """What an upgrade did to one tree. None if the tree did not exist at `end`.

    While a provider is down it updates no status, so a Ready condition may be stale.
    """
    if not any(span.began < end <= span.ended for span in tree):
        return None
    end = end if is_down else outcomes.settled(tree, end, latest_end(end, until))
    before, after = (outcomes.health_before(tree, time) for time in (at, end))
    if after is None:
        return None
    found = outcomes.outcome_of(before, after, outcomes.first_failure(tree, at, end) is not None)
    if after in BROKEN:
        return found
    if is_down:
        if after.fine:
            return Outcome.STALE
        return Outcome.BLOCKED if after in outcomes.CHANGING else found
    if was_down and before and after.fine:
        return Outcome.RESUMED if before.fine else Outcome.RECOVERED
    return found
