"""The rollout board: every revision of one Composition, and the XRs on each."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from xpviz.core.health import Health
from xpviz.features.compositions.logic.revision import CompositionRevision
from xpviz.features.compositions.logic.rollbacks import find_rollbacks, predecessors
from xpviz.features.compositions.logic.selection import XR, ResolvedXR, RevisionResolver, Standing


@dataclass(frozen=True)
class XRGroup:
    """A group of XRs, worst health first."""

    xrs: tuple[ResolvedXR, ...]

    @cached_property
    def healths(self) -> dict[Health, int]:
        counts = Counter(resolved.xr.health for resolved in self.xrs)
        return {health: counts[health] for health in Health if health in counts}

    @cached_property
    def standings(self) -> dict[Standing, int]:
        counts = Counter(resolved.standing for resolved in self.xrs)
        return {standing: counts[standing] for standing in Standing if standing in counts}

    @property
    def failing(self) -> int:
        return self.healths.get(Health.FAILING, 0)

    @property
    def behind(self) -> int:
        return sum(count for standing, count in self.standings.items() if standing.behind)


@dataclass(frozen=True)
class RevisionRow(XRGroup):
    revision: CompositionRevision
    latest: bool
    rollback: bool
    earlier_numbers: tuple[int, ...]
    previous: CompositionRevision | None
    """The revision that this one replaced when it got its current number."""
    previous_number: int | None
    """The number that `previous` had at that time. None if that is not known."""
    metadata_only: bool
    """Only the Composition's labels or annotations changed since the previous revision."""

    @property
    def rolled_back(self) -> float | None:
        return self.revision.renumbered if self.rollback else None

    def replaced(self, name: str) -> bool:
        return self.previous is not None and self.previous.name == name


@dataclass(frozen=True)
class Board(XRGroup):
    composition: str
    rows: tuple[RevisionRow, ...]
    """Highest number first."""
    unlisted: dict[str, XRGroup]
    """The XRs whose revision has no row, by revision name. "" holds XRs without a revision."""
    resolver: RevisionResolver
    gap: str
    """Why some XRs may be missing. Empty if all were read."""

    @cached_property
    def by_name(self) -> dict[str, RevisionRow]:
        return {row.revision.name: row for row in self.rows}

    @property
    def latest(self) -> CompositionRevision | None:
        return self.resolver.latest

    @cached_property
    def active(self) -> set[str]:
        """The names of the latest revision, and of those that an XR uses or is moving to."""
        targets = {resolved.target.name for resolved in self.xrs if resolved.target}
        return targets | {row.revision.name for row in self.rows if row.xrs or row.latest}

    @cached_property
    def unused(self) -> set[str]:
        """The names of the other existing revisions. Empty if some XRs may be missing."""
        existing = {row.revision.name for row in self.rows if row.revision.live}
        return set() if self.gap else existing - self.active


def build_board(
    composition: str,
    revisions: Iterable[CompositionRevision],
    xrs: Iterable[XR],
    resolver: RevisionResolver,
    gap: str = "",
) -> Board:
    order = {standing: rank for rank, standing in enumerate(Standing)}
    resolved = sorted(
        map(resolver.resolve, xrs), key=lambda p: (p.xr.health.rank, order[p.standing], p.xr.id)
    )
    by_revision: dict[str, list[ResolvedXR]] = {}
    for entry in resolved:
        by_revision.setdefault(entry.xr.revision, []).append(entry)
    ascending = sorted(revisions, key=lambda r: (r.number, r.live, r.created or 0, r.name))
    rollbacks = find_rollbacks(ascending)
    replaced = predecessors(ascending, rollbacks)
    rows = [
        RevisionRow(
            xrs=tuple(by_revision.pop(revision.name, ())),
            revision=revision,
            latest=revision is resolver.latest,
            rollback=revision.name in rollbacks,
            earlier_numbers=rollbacks.get(revision.name, ()),
            previous=previous,
            previous_number=number,
            metadata_only=number == revision.number - 1 and _same_spec(revision, previous),
        )
        for revision, (number, previous) in zip(ascending, replaced, strict=True)
    ]
    unlisted = {name: XRGroup(tuple(entries)) for name, entries in sorted(by_revision.items())}
    return Board(tuple(resolved), composition, tuple(reversed(rows)), unlisted, resolver, gap)


def _same_spec(revision: CompositionRevision, before: CompositionRevision | None) -> bool:
    return before is not None and before.spec_digest == revision.spec_digest
