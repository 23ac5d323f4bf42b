"""What the prediction needs to know about a control plane."""

from collections.abc import Collection
from typing import Protocol

from xpviz.core.objects.fields import Manifest, text
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.features.deletion.logic.objects import ClusterLookup


class ControlPlane(Protocol):
    """Every method returns only what the viewer may list."""

    def manifests(self, kind: GroupKind) -> list[Manifest]: ...

    def revisions(self, composition: str) -> list[Manifest]: ...

    def kind_gap(self, kind: GroupKind) -> str:
        """Why some objects of a kind may be missing. Empty if all were read."""

    def roots_relying_on(self, ids: Collection[ResourceId]) -> list[ResourceId]: ...

    def lookup(self) -> ClusterLookup: ...

    def tree_gaps(self) -> list[str]:
        """Why some trees, or some objects that a deletion affects, may be missing."""


def find(plane: ControlPlane, id: ResourceId) -> Manifest:
    """A cluster-scoped object. Empty if it is not known."""
    found = (m for m in plane.manifests(id.group_kind) if text(m, "metadata", "name") == id.name)
    return next(found, {})
