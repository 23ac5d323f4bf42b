"""How Crossplane selects an XR's revision, and whether the XR is on that revision."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from xpviz.core.health import Health
from xpviz.core.objects.ids import ResourceId
from xpviz.features.compositions.logic.revision import CompositionRevision

MANUAL, AUTOMATIC = "Manual", "Automatic"


class Standing(StrEnum):
    """An XR's revision compared with the one that Crossplane selects. Most urgent first."""

    GONE = "gone"
    """It names a revision that does not exist."""
    UNMATCHED = "unmatched"
    """No revision matches it."""
    MOVING = "moving"
    """Crossplane selects a different revision from the one that it names."""
    UNKNOWN = "unknown"
    """Revisions cannot be read."""
    HELD = "held"
    """It is on the newest revision that its selector matches, and a newer one exists."""
    PINNED = "pinned"
    CURRENT = "current"

    @property
    def behind(self) -> bool:
        """A pinned or held XR is not behind, because a user chose its revision."""
        return self in (Standing.GONE, Standing.UNMATCHED, Standing.MOVING)


@dataclass(frozen=True, slots=True)
class XR:
    id: ResourceId
    root: ResourceId
    health: Health
    """The health of its subtree."""
    revision: str = ""
    policy: str = ""
    selector: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ResolvedXR:
    xr: XR
    standing: Standing
    target: CompositionRevision | None = None
    """The revision that Crossplane selects next, if it belongs to this Composition."""


class RevisionResolver:
    """Selects a revision of one Composition for each XR, as Crossplane does."""

    def __init__(
        self,
        revisions: Iterable[CompositionRevision],
        uid: str = "",
        default_selector: dict[str, str] | None = None,
        foreign: Collection[str] = (),
        readable: bool = True,
    ) -> None:
        """`foreign` names other Compositions' revisions, to which an XR can also be pinned."""
        self._live = {revision.name: revision for revision in revisions if revision.live}
        candidates = sorted(self._live.values(), key=lambda r: (r.number, r.name), reverse=True)
        # Files written by hand have no owners, and would otherwise have no latest revision.
        if uid and any(revision.owner_uid for revision in candidates):
            candidates = [revision for revision in candidates if revision.owner_uid == uid]
        self._candidates = candidates
        self._default_selector = default_selector or {}
        self._foreign = foreign
        self._readable = readable
        self._newest: dict[frozenset[tuple[str, str]], CompositionRevision | None] = {}
        self.latest = self.newest({})

    def newest(self, selector: dict[str, str]) -> CompositionRevision | None:
        key = frozenset(selector.items())
        if key not in self._newest:
            matches = (r for r in self._candidates if selector.items() <= r.labels.items())
            self._newest[key] = next(matches, None)
        return self._newest[key]

    def resolve(self, xr: XR) -> ResolvedXR:
        pinned = xr.policy == MANUAL and bool(xr.revision)
        if not self._readable:
            return ResolvedXR(xr, Standing.PINNED if pinned else Standing.UNKNOWN)
        exists = xr.revision in self._live or xr.revision in self._foreign
        if pinned:
            standing = Standing.PINNED if exists else Standing.GONE
            return ResolvedXR(xr, standing, self._live.get(xr.revision))
        selector = xr.selector if xr.revision or xr.selector else self._default_selector
        # Crossplane uses the selector only if the policy is explicitly Automatic.
        target = self.newest(selector if xr.policy == AUTOMATIC else {})
        if xr.revision and not exists:
            return ResolvedXR(xr, Standing.GONE, target)
        if target is None:
            return ResolvedXR(xr, Standing.UNMATCHED)
        if target.name != xr.revision:
            return ResolvedXR(xr, Standing.MOVING, target)
        return ResolvedXR(xr, Standing.CURRENT if target is self.latest else Standing.HELD, target)
