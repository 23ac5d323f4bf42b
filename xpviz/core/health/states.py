from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

from xpviz.core.objects.conditions import Condition, Conditions
from xpviz.core.objects.fields import Manifest, text


class Health(StrEnum):
    """Worst first."""

    FAILING = "failing"
    MISSING = "missing"
    DELETING = "deleting"
    UNKNOWN = "unknown"
    PROGRESSING = "progressing"
    PAUSED = "paused"
    HEALTHY = "healthy"
    PRESENT = "present"

    def __init__(self, value: str) -> None:
        self.fine = value in ("healthy", "present")

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {health: rank for rank, health in enumerate(Health)}
BROKEN = (Health.FAILING, Health.MISSING)
TREE_HEALTHS = tuple(health for health in Health if health is not Health.PRESENT)


def worst(healths: Iterable[Health]) -> Health:
    """The health of a group, in which `present` counts as healthy."""
    return min((Health.HEALTHY, *healths), key=_RANKS.__getitem__)


class Unassessed(StrEnum):
    """Why xpviz cannot assess an object's health. It then uses what Crossplane reports."""

    NOT_UNDERSTOOD = "not-understood"
    NOT_READ = "not-read"


@dataclass(frozen=True, slots=True)
class Status:
    """The health that one object reports for itself."""

    health: Health
    summary: str
    """A few words for a node's card, such as "2/3 available"."""
    message: str = ""
    fails_at: float | None = None
    """When a progressing object starts to count as failing, if nothing changes."""
    rule: str = ""
    """The custom rule that decided it, in words."""
    unassessed: Unassessed | None = None
    since: float | None = None
    """When the condition that decided it last changed."""


def from_condition(condition: Condition, health: Health, about: str = "") -> Status:
    """Return a status with the reason and the message of one condition."""
    fact = f"{condition.type} is {condition.status}"
    message = ": ".join(filter(None, (about, condition.words or fact)))
    return Status(health, condition.reason or fact, message, since=condition.changed)


HealthRule = Callable[[Manifest, Conditions], Status]

READY = Status(Health.HEALTHY, "Ready")
PRESENT = Status(Health.PRESENT, "Present")
NO_STATUS = Status(Health.PROGRESSING, "No status yet")
UPDATING = Status(Health.PROGRESSING, "Updating", "Its controller has not seen the last change.")
NOT_UNDERSTOOD = Status(
    Health.PRESENT, "Status not understood", unassessed=Unassessed.NOT_UNDERSTOOD
)
NOT_CREATED = Status(Health.PROGRESSING, "Not created yet")
JUST_DELETED = Status(Health.PROGRESSING, "Just deleted")

# A stub is stored in place of an object on which xpviz has failed.
REASON_FIELD = "xpvizError"
_UNREADABLE = "Unreadable"


def unreadable(reason: str) -> Status:
    return Status(Health.UNKNOWN, _UNREADABLE, reason)


def is_unreadable(status: Status) -> bool:
    return status.health is Health.UNKNOWN and status.summary == _UNREADABLE


def stub_status(manifest: Manifest) -> Status | None:
    reason = text(manifest, REASON_FIELD)
    return unreadable(reason) if reason else None
