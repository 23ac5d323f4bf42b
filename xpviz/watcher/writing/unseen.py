"""What xpviz could not see before a write. A change to it happened at an unknown time."""

from collections.abc import Collection, Set
from dataclasses import dataclass

from xpviz.core.objects.ids import ResourceId

Place = tuple[str, str]
"""A `Kind.group` and a namespace, which is empty for all of them."""


@dataclass(frozen=True)
class Unseen:
    since: float | None = None
    """The last time at which the cluster was watched."""
    earlier_namespaces: Collection[str] = ()
    """If -n has changed: its earlier value, outside of which nothing was seen."""
    unreadable: Set[Place] = frozenset()
    readable_again: Set[Place] = frozenset()
    unreadable_now: Set[Place] = frozenset()
    """What this write cannot see. It includes Events."""

    def covers(self, id: ResourceId) -> bool:
        outside = self.earlier_namespaces and id.namespace not in self.earlier_namespaces
        return bool(outside) or is_in(id, self.unreadable)


def is_in(id: ResourceId, places: Set[Place]) -> bool:
    if not places:
        return False
    kind = str(id.group_kind)
    return (kind, "") in places or (kind, id.namespace) in places
