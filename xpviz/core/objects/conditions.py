from dataclasses import dataclass
from functools import lru_cache

from xpviz.core.objects.caching import RECENT, intern
from xpviz.core.objects.fields import Manifest, mappings, moment, number, text


@dataclass(frozen=True, slots=True)
class Condition:
    """One entry of `status.conditions`."""

    type: str
    status: str
    reason: str = ""
    message: str = ""
    changed: float | None = None
    stale: bool = False
    """True if the condition describes an earlier generation of the object."""
    severity: str = ""

    @property
    def true(self) -> bool:
        return self.status == "True"

    @property
    def false(self) -> bool:
        return self.status == "False"

    @property
    def words(self) -> str:
        return self.message or self.reason


Conditions = tuple[Condition, ...]

UNREPORTED = Condition("", "")
"""Used in place of a missing condition. It is neither true nor false."""


_MAX_CACHED_MESSAGE_LENGTH = 200
_FIELDS = ("lastTransitionTime", "type", "status", "reason", "message", "severity")


def find(conditions: Conditions, wanted: str) -> Condition:
    for condition in conditions:
        if condition.type == wanted:
            return condition
    return UNREPORTED


def read_conditions(manifest: Manifest) -> Conditions:
    entries = mappings(manifest, "status", "conditions")
    if not entries:
        return ()
    generation = number(manifest, "metadata", "generation")
    conditions = [read_condition(entry, generation) for entry in entries]
    return tuple([condition for condition in conditions if condition.type])


def read_condition(entry: Manifest, generation: int) -> Condition:
    observed = entry.get("observedGeneration")
    stale = type(observed) is int and 0 < observed < generation
    if len(text(entry, "message")) < _MAX_CACHED_MESSAGE_LENGTH:
        try:
            return _shared_condition(stale, *map(entry.get, _FIELDS))
        except TypeError:
            pass  # A field is a list or a map, which cannot be part of a cache's key.
    return _condition(stale, *map(entry.get, _FIELDS))


def _condition(stale: bool, changed: object, *fields: object) -> Condition:
    type, status, reason, message, severity = map(text, fields)
    status = status.capitalize()
    return Condition(
        intern(type),
        intern(status) if status in ("True", "False") else "Unknown",
        intern(reason),
        message,
        moment(changed),
        stale,
        severity,
    )


# Objects that were created together report the same conditions, so they can share them.
_shared_condition = lru_cache(maxsize=RECENT, typed=True)(_condition)
