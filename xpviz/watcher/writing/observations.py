"""What a write has found out about the problems of one tree, package or Operation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.causes import Cause
from xpviz.core.tree.tree import Tree

Sources = list[tuple[str, str]]
"""The kind and the namespace of each object that a cause names or quotes, in order."""


class FoundProblem(NamedTuple):
    cause: Cause
    warning: bool
    sources: Sources


@dataclass(slots=True)
class Observation:
    root: ResourceId
    in_tree: bool
    found: dict[str, FoundProblem]
    """All of its problems, by key."""
    tree: Tree | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    new_keys: Mapping[str, str] = field(default_factory=dict)
    """The new key of each problem that an upgrade of xpviz has reworded."""
    withdrawn: bool = False
    """The tree is no longer watched, and may still exist."""
