"""Classifies the fields of a status by their names."""

from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from xpviz.core.health.signals import Scope
from xpviz.core.health.vocabulary import words_of
from xpviz.core.objects.words import word_set

ERRORS = word_set("err error errors fail failure failures issues problems")
# In the order in which they are quoted.
MESSAGES = ("message", "msg", "reason", "description", "details", "detail")

_STATES = word_set("state status phase stage health result verdict outcome compliance compliant")
_OVERALL = word_set("current overall health operational lifecycle provisioning printable display")
_FLAGS = word_set("ready healthy available valid applied synced succeeded success successful")
_FAILED = word_set("failed failing errored invalid unhealthy degraded")
_PAST = word_set("last latest recent attempt attempts")
_NOT_CURRENT = word_set("default desired expected old previous")
# Settings, copies of other data and histories do not describe the present state.
_IGNORED = _NOT_CURRENT | word_set(
    "action actions allow annotations config configuration consecutive continue criteria delay env "
    "events executions filter filters history ignore labels log manifest match max measurements on "
    "output outputs parameters pattern policy predicate prevent prior request response revisions "
    "rule rules runs schema selector settings spec tags template threshold tolerated trigger "
    "triggers values variables"
)
# These count only as the last word: `userData` is ignored, but `dataNodes` is not.
_IGNORED_AT_END = word_set("data metadata")


class FieldType(Enum):
    IGNORED = auto()
    OTHER = auto()
    CONDITIONS = auto()
    STATE = auto()
    SEVERITY = auto()
    FLAG = auto()
    ERROR = auto()
    MESSAGE = auto()


class Key(NamedTuple):
    type: FieldType
    words: list[str]
    scope: Scope = Scope.DETAIL

    @property
    def last_word(self) -> str:
        return self.words[-1]

    @property
    def current(self) -> bool:
        """Whether the field can describe the present state."""
        return self.type is not FieldType.IGNORED and self.scope < Scope.HINT


def read_key(name: object) -> Key:
    return _read_key(str(name)[:100])


@lru_cache(maxsize=2048)
def is_irrelevant(name: object) -> bool:
    """Whether the name says nothing about health. Most names do not."""
    return read_key(name).type is FieldType.OTHER


@lru_cache(maxsize=1024)
def _read_key(name: str) -> Key:
    words = words_of(name) or [""]
    first, last = words[0], words[-1]
    scope = Scope.DETAIL if _PAST.isdisjoint(words) else Scope.HINT
    # `configStatus` is a state, and `desiredState` is a setting.
    state = last in _STATES and first not in _NOT_CURRENT
    ignored = last in _IGNORED_AT_END or not _IGNORED.isdisjoint(words)
    if ignored and not state and last != "conditions":
        return Key(FieldType.IGNORED, words)
    if last in ("condition", "conditions"):
        return Key(FieldType.CONDITIONS, words, scope)
    if _names_an_error(first, last):
        return Key(FieldType.ERROR, words, scope)
    if state:
        whole = len(words) == 1 or (len(words) == 2 and first in _OVERALL)
        return Key(FieldType.STATE, words, Scope.WHOLE if whole else scope)
    if words in (["level"], ["severity"]):
        return Key(FieldType.SEVERITY, words)
    # As in `ready`, `isReady` and `readyToUse`.
    if words in ([last], ["is", last], [first, "to", "use"]) and not _FLAGS.isdisjoint(words):
        return Key(FieldType.FLAG, words, Scope.WHOLE)
    return Key(FieldType.MESSAGE if last in MESSAGES else FieldType.OTHER, words, scope)


def _names_an_error(first: str, last: str) -> bool:
    """As in `syncError`, `failureReason` and `failedNodes`."""
    if first in ERRORS and last in (*MESSAGES, "messages", "result", "count", "list"):
        return True
    return last in ERRORS or (first in _FAILED and last not in ("at", "time"))
