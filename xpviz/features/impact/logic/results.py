"""The predicted impact of one manifest."""

from dataclasses import dataclass, field
from enum import StrEnum

from xpviz.core.objects.ids import ResourceId
from xpviz.features.compositions.logic.diff import Diff
from xpviz.features.deletion.logic.outcomes import Outcome


class ManifestChange(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    ROLLBACK = "rollback"
    UNCHANGED = "unchanged"
    UNKNOWN = "unknown"
    """The live object cannot be read."""


@dataclass(frozen=True, slots=True)
class XRMove:
    id: ResourceId
    claim: ResourceId | None
    moves: bool
    reason: str

    @property
    def namespace(self) -> str:
        return (self.claim or self.id).namespace


@dataclass(frozen=True, slots=True)
class Removal:
    xr: ResourceId
    entry: str
    certain: bool
    reason: str
    outcome: Outcome
    below: list[Outcome]
    """What is deleted with it, such as the resources of a nested XR."""
    destroys: bool
    """Whether an external resource or stored data would or may be lost."""


@dataclass(frozen=True, slots=True)
class Breakage:
    id: ResourceId
    reason: str
    certain: bool = True


@dataclass
class Impact:
    id: ResourceId
    change: ManifestChange
    diff: Diff | None = None
    xrs: list[XRMove] = field(default_factory=list)
    removals: list[Removal] = field(default_factory=list)
    breakages: list[Breakage] = field(default_factory=list)
    trees: list[ResourceId] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """What xpviz cannot tell."""
    unread_at_risk: bool = False
    """Objects that could not be read may be destroyed or broken."""

    @property
    def moving(self) -> list[ResourceId]:
        return sorted(xr.id for xr in self.xrs if xr.moves)

    @property
    def staying(self) -> list[ResourceId]:
        return sorted(xr.id for xr in self.xrs if not xr.moves)

    @property
    def removed(self) -> list[ResourceId]:
        return [removal.outcome.id for removal in self.removals]

    @property
    def broken(self) -> list[ResourceId]:
        return sorted({breakage.id for breakage in self.breakages})

    @property
    def harmful(self) -> bool:
        destroys = any(removal.destroys for removal in self.removals)
        return destroys or bool(self.breakages) or self.unread_at_risk
