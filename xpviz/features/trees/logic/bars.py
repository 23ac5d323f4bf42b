"""When one node of a waterfall was created and became Ready."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from xpviz.core.building.masking import is_hidden
from xpviz.core.graph.creation import (
    MAX_CREATION_SECONDS,
    Creation,
    Doubt,
    is_restored,
    read_creation,
    readiness,
    start_of,
    was_never_ready,
)
from xpviz.core.graph.usual_times import Usual, longest_like
from xpviz.core.health import Health
from xpviz.core.objects.kinds import PARENT_ROLES, Role
from xpviz.core.tree.tree import Node

# A creation time over its kind's limit is not trusted. No limit is lower than this.
_MIN_LIMIT = 10 * 60
# The limit for a kind that has no usual time.
_DEFAULT_LIMIT = 2 * 3600


class WaitReason(StrEnum):
    REFERENCE = "reference"
    SELECTOR = "selector"
    SEQUENCE = "sequence"
    CHILDREN = "children"
    PROVIDER = "provider"


class Wait(NamedTuple):
    reason: WaitReason
    began: float
    ended: float | None
    """None if the node is still waiting."""
    on: tuple["Bar", ...] = ()
    """The bars that the node waited for. The one that finished last is first."""


@dataclass(eq=False)
class Bar:
    node: Node
    usual: Usual | None = None
    started: float | None = None
    """When it stopped waiting and began to be created."""
    ready: float | None = None
    open: bool = False
    """It is still being created."""
    from_history: bool = False
    seen: bool = False
    doubt: Doubt | None = None
    later: float | None = None
    """When it joined or was created again, if that was after the tree's own creation."""
    waits: list[Wait] = field(default_factory=list)
    critical: bool = False
    depth: int = 0

    @property
    def created(self) -> float:
        return self.node.created or 0

    @property
    def hidden(self) -> bool:
        return is_hidden(self.node.id)

    def end(self, now: float) -> float | None:
        return max(now, self.created) if self.open else self.ready

    def seconds(self, now: float) -> float | None:
        end = self.end(now)
        return end and end - max(self.created, self.later or 0)

    def discard_ready(self, estimate: float | None = None) -> None:
        """The Ready time is probably not the first one, so replace it with an estimate or None."""
        self.doubt, self.ready = self.doubt or Doubt.READY_AGAIN, estimate


def bar_of(node: Node, recorded: Creation | None, usual: Usual | None, now: float) -> Bar:
    """`recorded` has the times of the node's first Ready, if the history has them."""
    bar, ready = Bar(node, usual), readiness(node.conditions)
    if not node.created:
        return bar
    found = recorded or (read_creation(node, ready) if ready.true else None)
    bar.started = start_of(node)
    if isinstance(found, Creation):
        bar.started, bar.ready, bar.seen = found
        bar.from_history = recorded is not None
        if not (found.seen or node.role in PARENT_ROLES or _is_plausible(found, usual)):
            bar.discard_ready()
    elif found:
        bar.doubt = found
        changed = ready.changed
        if found is Doubt.IMPORTED and changed and changed - node.created < _DEFAULT_LIMIT:
            bar.ready = max(changed, node.created)
    elif node.health.fine:
        # It has no condition to wait for, as with a ConfigMap.
        bar.ready = node.created
    elif is_restored(node, ready):
        bar.doubt = Doubt.RESTORED
    else:
        undated = (
            not ready.type
            and node.role is Role.RESOURCE
            and now - node.created > MAX_CREATION_SECONDS
        )
        bar.open = was_never_ready(node, ready) and not (undated or node.health is Health.DELETING)
        bar.doubt = None if bar.open else Doubt.NO_LONGER_READY
    if bar.started - node.created > MAX_CREATION_SECONDS and not bar.seen:
        bar.doubt, bar.later = bar.doubt or Doubt.CREATED_AGAIN, bar.started
    return bar


def _is_plausible(creation: Creation, usual: Usual | None) -> bool:
    if usual is None:
        return creation.seconds <= _DEFAULT_LIMIT
    return creation.seconds <= max(longest_like(usual.nine_in_ten), _MIN_LIMIT)
