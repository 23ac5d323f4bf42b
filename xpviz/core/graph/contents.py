"""What is known about a set of files besides their objects. For a cluster it is empty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xpviz.core.objects.ids import GroupKind, ResourceId


class LeftOut(NamedTuple):
    """A file in a folder or an archive that could not be read."""

    file: str
    reason: str
    kinds: frozenset[str] | None = None
    """The kinds that appear in its text. None if the text could not be read."""

    def may_hold(self, kind: GroupKind) -> bool:
        return self.kinds is None or kind.kind in self.kinds


@dataclass(frozen=True)
class Contents:
    """What a set of files covers, and how its objects are nested."""

    nesting: Mapping[ResourceId, tuple[ResourceId, ...]] = field(default_factory=dict)
    """The children that `crossplane trace` shows under each object."""
    left_out: tuple[LeftOut, ...] = ()
    namespaces: frozenset[str] | None = None
    """The namespaces that the files were dumped from. An empty name means cluster scope."""
    kind_namespaces: Mapping[GroupKind, frozenset[str]] = field(default_factory=dict)
    """The namespaces of each kind that was dumped from fewer namespaces than the rest."""
    manifests_only: bool = False
    """Nothing in the files came from a cluster, as in a Git repository."""

    def may_lack(self, kind: GroupKind, namespace: str) -> bool:
        """Whether an object could be left out although the files have others of its kind."""
        dumped = self.kind_namespaces.get(kind, self.namespaces)
        if namespace and dumped is not None and namespace not in dumped:
            return True
        return any(left.may_hold(kind) for left in self.left_out)


def merged(parts: Sequence[Contents]) -> Contents:
    namespaces = [part.namespaces for part in parts if part.namespaces is not None]
    return Contents(
        nesting={id: below for part in parts for id, below in part.nesting.items()},
        left_out=tuple(left for part in parts for left in part.left_out),
        namespaces=frozenset().union(*namespaces) if len(namespaces) == len(parts) else None,
        kind_namespaces={id: held for part in parts for id, held in part.kind_namespaces.items()},
        manifests_only=all(part.manifests_only for part in parts),
    )
