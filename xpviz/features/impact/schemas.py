"""The reply of the API, and of `xpviz impact -o json`."""

from collections.abc import Iterable
from typing import Self

from pydantic import Field

from xpviz.features.compositions.schemas import ChangedPart
from xpviz.features.deletion.schemas import DeletionOutcome
from xpviz.features.impact.logic.prediction import summary
from xpviz.features.impact.logic.results import Impact, ManifestChange
from xpviz.render.schemas import Id, OrNull, Reply, read


class ReachedXR(Reply):
    resource: Id = read("id")
    claim: Id | None
    namespace: OrNull[str] = Field(description="Its own, or its claim's.")
    moves: bool
    reason: str


class RemovedResource(Reply):
    resource: Id = read("outcome.id")
    xr: Id
    entry: OrNull[str] = Field(description="Its composition resource name.")
    certain: bool = Field(description="False if its removal is possible but not certain.")
    reason: str
    destroys: bool = Field(description="An external resource or stored data would or may be lost.")
    outcome: DeletionOutcome = Field(description="What the delete preview says about it.")
    below: list[DeletionOutcome] = Field(description="The other objects that its deletion affects.")


class BrokenObject(Reply):
    resource: Id = read("id")
    certain: bool = Field(description="False if the breakage is possible but not certain.")
    reason: str


class ManifestImpact(Reply):
    resource: Id = read("id")
    change: ManifestChange
    summary: str
    harmful: bool = Field(description="Something would or may be destroyed or broken.")
    moving: list[Id]
    staying: list[Id]
    removed: list[Id] = Field(description="The composed resources that would or may be removed.")
    broken: list[Id]
    trees: list[Id] = Field(description="The roots of the trees that rely on a package.")
    xrs: list[ReachedXR]
    removals: list[RemovedResource]
    breakages: list[BrokenObject]
    changes: list[ChangedPart] = Field(description="The diff against the live object.")
    notes: list[str]
    gaps: list[str] = Field(description="What xpviz cannot tell.")


class Impacts(Reply):
    count: int
    items: list[ManifestImpact]
    harmful: bool
    skipped: list[str] = Field(description="The manifests of other kinds.")

    @classmethod
    def of_all(cls, impacts: Iterable[Impact], skipped: list[str]) -> Self:
        items = [
            ManifestImpact.of(
                impact,
                summary=summary(impact),
                changes=impact.diff.changes if impact.diff else [],
                gaps=list(dict.fromkeys(impact.gaps)),
            )
            for impact in impacts
        ]
        harmful = any(item.harmful for item in items)
        return cls.of(count=len(items), items=items, harmful=harmful, skipped=skipped)
