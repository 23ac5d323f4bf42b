"""Decides whether an error is new, or is the same error from another attempt.

Patterns cannot match every variable part of a message, so each object also has a rate limit on
how often a changed message counts as a new error.
"""

import math
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from xpviz.core.graph.details import Managed
from xpviz.core.graph.records import Record
from xpviz.core.health import Health
from xpviz.core.objects.events import Event
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import HOUR, without_numbers, without_volatile_parts

_MAX_WORDINGS = 16


@dataclass(slots=True)
class RateLimit:
    """Allows `burst` at once, and then one every `seconds`."""

    burst: int
    seconds: float
    _next: float = -math.inf

    def allows(self, now: float) -> bool:
        start = max(self._next, now - (self.burst - 1) * self.seconds)
        if start <= now:
            self._next = start + self.seconds
        return start <= now


@dataclass(slots=True)
class _Attempts:
    """The recent error messages of one object, and the limits on how often they count as new."""

    new_wordings: RateLimit
    known_wordings: RateLimit
    seen: deque[int] = field(default_factory=lambda: deque(maxlen=_MAX_WORDINGS))
    counted_at: float = -math.inf
    repeats: int = 0
    last: int = 0

    @classmethod
    def of(cls, failing: bool) -> "_Attempts":
        if failing:
            return cls(RateLimit(5, 4 * HOUR), RateLimit(1, 6 * HOUR))
        # Progress messages, such as "2 of 5 updated", are more useful, so allow more of them.
        return cls(RateLimit(30, HOUR), RateLimit(10, 4 * HOUR))

    def is_new(self, key: Hashable) -> bool:
        if new := (digest := hash(key)) not in self.seen:
            self.seen.append(digest)
        return new

    def note(self, counts: bool, now: float) -> None:
        self.repeats = 0 if counts else self.repeats + 1
        if counts:
            self.counted_at = now


class Retries:
    """The attempts of each object since its health last changed. Most objects have none."""

    def __init__(self) -> None:
        self._records: dict[ResourceId, _Attempts] = {}
        self._events: dict[ResourceId, _Attempts] = {}

    def note_record(self, old: Record, new: Record, now: float) -> bool:
        """Return True if only the numbers and ids in its messages have changed."""
        failing = new.status.health is Health.FAILING
        same_state = _state(old) == _state(new)
        # A provider may switch a condition on and off at each attempt.
        if old.status.health is not new.status.health or not (same_state or failing):
            self._records.pop(new.id, None)
            return False
        before, after = _messages(old), _messages(new)
        if same_state and before == after:
            return False
        if (attempts := self._records.get(new.id)) is None:
            attempts = self._records[new.id] = _Attempts.of(failing)
        wordings = [
            (_state(record), *map(without_numbers, _messages(record))) for record in (old, new)
        ]
        attempts.is_new(wordings[0])
        stable = [list(map(without_volatile_parts, messages)) for messages in (before, after)]
        if same_state and stable[0] == stable[1]:
            counts = False
        elif attempts.is_new(wordings[1]):
            counts = attempts.new_wordings.allows(now)
        else:
            counts = attempts.known_wordings.allows(now)
        attempts.note(counts, now)
        return not counts and wordings[0] == wordings[1] and _stable_part(old) == _stable_part(new)

    def note_event(self, event: Event) -> bool:
        """Return True if it repeats the object's last warning, apart from numbers and ids."""
        if (attempts := self._events.get(event.about)) is None:
            attempts = self._events[event.about] = _Attempts.of(failing=True)
        wording = event.about_uid, event.reason, without_numbers(event.message)
        same, attempts.last = attempts.last == hash(wording), hash(wording)
        counts = attempts.is_new(wording) and attempts.new_wordings.allows(event.last)
        attempts.note(counts, event.last)
        return same

    def forget(self, id: ResourceId) -> None:
        self._records.pop(id, None)
        self._events.pop(id, None)

    def repeats(self, id: ResourceId, since: float, events: bool = False) -> int:
        """Count the attempts that repeated an error. 0 if there is a new error after `since`."""
        known = [self._records.get(id), self._events.get(id) if events else None]
        # Stored times are rounded to milliseconds.
        if any(each and each.counted_at > since + 0.001 for each in known):
            return 0
        return max((each.repeats for each in known if each), default=0)


def _state(record: Record) -> Hashable:
    return tuple([(each.type, each.status, each.reason) for each in record.conditions])


def _messages(record: Record) -> list[str]:
    status = record.status
    return [status.summary, status.message, *(each.message for each in record.conditions)]


def _stable_part(record: Record) -> Record:
    """Return the record without the messages and times that each attempt rewrites."""
    detail, wraps = record.detail, record.wraps
    if isinstance(detail, Managed):
        detail = detail._replace(create_pending=None, state_reason="")
    return replace(
        record,
        conditions=tuple([replace(each, message="", changed=None) for each in record.conditions]),
        status=replace(record.status, message=""),
        wraps=wraps and replace(wraps, status=replace(wraps.status, message="")),
        detail=detail,
    )
