"""What an object's own timestamps say about its creation."""

from enum import StrEnum
from typing import NamedTuple, Protocol

from xpviz.core.objects.conditions import UNREPORTED, Condition, Conditions, find
from xpviz.core.objects.kinds import Role

MAX_CREATION_SECONDS = 6 * 3600
"""In seconds. If a creation seems to have taken longer, the object was probably Ready before."""
SOON = 120
"""A controller reacts within this many seconds."""
# The clocks of a provider and the API server differ a little.
_SKEW = 30


class Timestamped(Protocol):
    """A `Record` or a `Node`."""

    @property
    def role(self) -> Role: ...
    @property
    def created(self) -> float | None: ...
    @property
    def create_sent(self) -> float | None: ...
    @property
    def conditions(self) -> Conditions: ...


class Doubt(StrEnum):
    """Why an object's timestamps do not show how long it took to create."""

    IMPORTED = "imported"
    RESTORED = "restored"
    READY_AGAIN = "ready-again"
    CREATED_AGAIN = "created-again"
    NO_LONGER_READY = "no-longer-ready"
    JOINED_LATER = "joined-later"


class Creation(NamedTuple):
    started: float
    """When the provider was asked to create it. For other objects, their creation time."""
    ready: float
    seen: bool = False
    """True if xpviz saw it become Ready for the first time."""

    @property
    def seconds(self) -> float:
        return self.ready - self.started


def readiness(conditions: Conditions) -> Condition:
    """Return Ready, or its equivalent on a Deployment, a Job or a package."""
    for name in ("Ready", "Available", "Complete", "Healthy"):
        if (condition := find(conditions, name)).type:
            return condition
    return UNREPORTED


def start_of(obj: Timestamped) -> float:
    return max(obj.created or 0, obj.create_sent or 0)


def is_restored(obj: Timestamped, ready: Condition) -> bool:
    """An object restored from a backup has annotations or conditions older than itself."""
    earliest = (obj.created or 0) - _SKEW
    return (obj.create_sent or earliest) < earliest or (ready.changed or earliest) < earliest


def read_creation(obj: Timestamped, ready: Condition, seen: bool = False) -> Creation | Doubt:
    """Return how long a Ready object took to create, or why that is not known."""
    if is_restored(obj, ready):
        return Doubt.RESTORED
    if obj.role is Role.MANAGED and not obj.create_sent:
        return Doubt.IMPORTED
    started = start_of(obj)
    # A provider can create the external resource again without a change to Ready.
    if ready.changed and ready.changed < started - _SKEW:
        return Doubt.CREATED_AGAIN
    if not ready.changed or (ready.changed - started > MAX_CREATION_SECONDS and not seen):
        return Doubt.READY_AGAIN
    return Creation(started, max(started, ready.changed), seen)


def was_never_ready(obj: Timestamped, ready: Condition) -> bool:
    """Whether an unready object was never Ready. False if its timestamps do not show that."""
    # An XR's reason is Creating even if it was Ready before.
    if not ready.type or (obj.role is Role.MANAGED and ready.reason == "Creating"):
        return True
    return (ready.changed or 0) - start_of(obj) < SOON and ready.reason != "Deleting"
