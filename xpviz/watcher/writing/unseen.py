"""What xpviz could not see before a write. The time of a change to such an object is unknown."""

from collections.abc import Collection, Set
from dataclasses import dataclass

from xpviz.core.objects.ids import ResourceId

KindScope = tuple[str, str]
"""A `Kind.group` and a namespace, which is empty for all of them."""


@dataclass(frozen=True)
class Unseen:
    since: float | None = None
    """The last time at which the cluster was watched."""
    earlier_namespaces: Collection[str] = ()
    """If -n has changed: its earlier value, outside of which nothing was seen."""
    unreadable: Set[KindScope] = frozenset()
    readable_again: Set[KindScope] = frozenset()
    unreadable_now: Set[KindScope] = frozenset()
    """What this write cannot see. It includes Events."""

    def covers(self, id: ResourceId) -> bool:
        outside = self.earlier_namespaces and id.namespace not in self.earlier_namespaces
        return bool(outside) or is_in(id, self.unreadable)


def is_in(id: ResourceId, scopes: Set[KindScope]) -> bool:
    if not scopes:
        return False
    kind = str(id.group_kind)
    return (kind, "") in scopes or (kind, id.namespace) in scopes
