"""A signal is one fact about health in a status. This module reads signals from conditions."""

from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from xpviz.core.health.states import Health, Status
from xpviz.core.health.vocabulary import FINISHED, VERDICT_WORDS, Level, level_of, words_of
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest, moment, text
from xpviz.core.objects.words import shortened, word_set

MAX_SUMMARY = 80


class Scope(IntEnum):
    """How much of the object a signal describes."""

    READY = auto()
    """Its Ready condition, which summarises everything else."""
    WHOLE = auto()
    """Its phase, or a condition such as Available."""
    PART = auto()
    """Something that it needs, as in `PodsHealthy` or a count of replicas."""
    DETAIL = auto()
    """Anything nested, and other conditions and fields."""
    HINT = auto()
    """Something that may have cleared, such as `lastError` or a count of failures."""


class Signal(NamedTuple):
    level: Level
    scope: Scope
    summary: str
    message: str = ""
    since: float | None = None

    def status(self, health: Health) -> Status:
        summary = shortened(self.summary, MAX_SUMMARY)
        if health.fine:
            return Status(health, summary)
        return Status(health, summary, self.message, since=self.since)


_SUMMARY_TYPES = word_set(
    "available healthy succeeded successful complete completed programmed established reconciled "
    "ack.resourcesynced accepted admitted valid scheduling watching validpipeline resolved synced"
)
# Types that describe the whole object, and that report a problem when they are True.
_TRUE_MEANS = {
    **dict.fromkeys(("ack.terminal", "ack.recoverable"), Level.ERROR),
    **dict.fromkeys(
        word_set("paused suspended stopped hibernated reconciliationpaused reconcilepaused"),
        Level.PAUSED,
    ),
    "fallback": Level.WARNING,
}
# The last word of a type that must be True for the object to work.
_REQUIRED_SUFFIXES = (VERDICT_WORDS - {"allowed", "supported"}) | word_set(
    "applied available deployed established healthy installed programmed provisioned ready "
    "reconciled resolved succeeded success successful synced synchronized validated"
)
_PROBLEMS = (Level.ERROR, Level.REFUSED, Level.WARNING, Level.PAUSED, Level.UNREADY)
# Reasons that mean a part is not ready because it is turned off.
_DISABLED_REASON = regex(r"(Disabled|Skipped|Not(Applicable|Enabled|Needed|Requested|Required))$")
_ADVISORY = ("Info", "Warning")


class _ConditionType(NamedTuple):
    """What a condition's type means."""

    level: Level
    """The level when the condition is True."""
    scope: Scope
    final: bool = False
    """True if False means a failure, and not that the object is waiting."""


@lru_cache(maxsize=1024)
def _read_type(name: str) -> _ConditionType:
    name = name.rpartition("/")[2]
    words, lower = words_of(name) or [""], name.lower()
    if lower == "ready":
        return _ConditionType(Level.GOOD, Scope.READY)
    if lower in _TRUE_MEANS:
        return _ConditionType(_TRUE_MEANS[lower], Scope.WHOLE)
    if lower in _SUMMARY_TYPES:
        return _ConditionType(Level.GOOD, Scope.WHOLE, lower in VERDICT_WORDS or lower == "synced")
    if lower in ("reconciling", "notready", "unavailable"):
        return _ConditionType(level_of(name), Scope.READY)
    # In `FailureDomainsReady` and `MigratingJobSucceeded`, the last word decides.
    if words[-1] in _REQUIRED_SUFFIXES and not _is_negated(words[-2:]):
        scope = Scope.HINT if _is_optional(words) else Scope.PART
        return _ConditionType(Level.GOOD, scope, words[-1] in VERDICT_WORDS)
    level = level_of(name)
    # As in `ScalingActive` and `ProvisioningCompleted`.
    if level is Level.IN_PROGRESS and words[-1] in ("active", "enabled", "done", *FINISHED):
        return _ConditionType(Level.GOOD, Scope.DETAIL)
    # A warning is often about the spec, and `AutoscalingPaused` pauses only a part.
    if level in (Level.WARNING, Level.PAUSED):
        return _ConditionType(Level.NONE, Scope.HINT)
    # `UpgradeBlocked` blocks one action, not the whole object.
    action = len(words) > 1 and words[-1] == "blocked"
    needed = level.fault or (level is Level.UNREADY and not action)
    return _ConditionType(level, Scope.PART if needed else Scope.DETAIL)


def _is_negated(words: list[str]) -> bool:
    """As in `NotValid` and `PartiallyReady`."""
    return words[0] in ("not", "non") or level_of(" ".join(words)) is Level.UNREADY


def _is_optional(words: list[str]) -> bool:
    """`UpdateAvailable` and `LastBackupSucceeded` can be False on an object that works."""
    offer = words[-1] == "available" and words[-2].startswith(("update", "upgrade", "version"))
    return offer or words[0] == "last"


def names_a_problem(condition_type: str) -> bool:
    """Whether True reports a problem, as it does for Degraded and Warning."""
    is_warning = level_of(condition_type) is Level.WARNING
    return is_warning or _read_type(condition_type).level in _PROBLEMS


def read_signal(condition: Manifest, within: Scope = Scope.READY) -> Signal | None:
    """`within` is the widest scope that a condition at this path can have."""
    name, state = text(condition, "type")[:200], text(condition, "status").capitalize()
    reason, message = text(condition, "reason"), text(condition, "message")
    meaning, severity = _read_type(name), text(condition, "severity")
    scope = max(meaning.scope, within)
    if severity in _ADVISORY and meaning.scope > Scope.WHOLE:
        scope = Scope.HINT
    if meaning.level < Level.GOOD:
        # Some controllers list a condition only while it holds, and give it no status.
        is_true = state in ("True", "")
        level = _abnormal_level(meaning.level, reason, message) if is_true else Level.NONE
        # Progressing=False with ProgressDeadlineExceeded is a fault too.
        if meaning.level is Level.IN_PROGRESS and level_of(reason) is Level.ERROR:
            level = Level.ERROR
        if name == "Progressing" and level_of(reason) is Level.IN_PROGRESS:
            scope = max(Scope.PART, within)
        summary = reason if level_of(reason) < Level.GOOD else name
        if level is Level.PAUSED:
            summary = words_of(name)[-1].capitalize()
    elif state == "True":
        level = _true_level(meaning, reason)
        summary = reason if level.fault else name
    else:
        level = _not_true_level(meaning, state, reason, message, severity)
        summary = reason or " ".join(["Not", *words_of(name.rpartition("/")[2])])
        # An unknown type may be about an optional feature, even if its message says "cannot".
        if meaning.scope > Scope.PART and not (level_of(reason).fault or severity == "Error"):
            scope = Scope.HINT
    if level is Level.NONE:
        return None
    if level <= Level.PAUSED and not message:
        message = f"{name} is {state or 'reported'}" + (f": {reason}" if reason else ".")
    return Signal(level, scope, summary, message, moment(condition, "lastTransitionTime"))


def _abnormal_level(level: Level, reason: str, message: str) -> Level:
    """Return the level of a True condition such as Degraded or Reconciling."""
    reported = level_of(reason)
    if level is Level.IN_PROGRESS:
        # As on a Deployment, Progressing stays True when the work is done.
        return Level.NONE if reported is Level.GOOD else level
    if level is Level.UNREADY:
        return _unready_level(reason, message)
    return level


def _true_level(meaning: _ConditionType, reason: str) -> Level:
    reported = level_of(reason)
    if meaning.level is Level.NONE:
        return Level.GOOD if reported is Level.GOOD else Level.NONE
    # Complete is also True for a run that failed.
    failed = (
        meaning.scope is not Scope.PART
        and reported is Level.ERROR
        and reason.lower().endswith(("failed", "failure", "error"))
    )
    return Level.ERROR if failed else Level.GOOD


def _not_true_level(
    meaning: _ConditionType, state: str, reason: str, message: str, severity: str
) -> Level:
    if state != "False":
        # Some controllers put a word in place of True or False, as in Available=Degraded.
        reported = level_of(state)
        if reported.fault or reported is Level.GOOD:
            return reported
        return Level.UNREADY if meaning.scope <= Scope.WHOLE else Level.NONE
    level = _unready_level(reason, message)
    if severity == "Error" or (meaning.final and level is Level.UNREADY):
        return Level.ERROR
    if meaning.scope > Scope.WHOLE and _DISABLED_REASON.search(reason[-100:]):
        return Level.NONE
    if level.fault or meaning.scope <= Scope.PART:
        return level
    return Level.UNREADY if meaning.level is Level.GOOD else Level.NONE


def _unready_level(reason: str, message: str) -> Level:
    """Decide whether an object that is not ready has an error, or is still in progress."""
    reported = level_of(reason)
    if reported.fault or reported is Level.IN_PROGRESS:
        return reported
    reported = level_of(message)
    return reported if reported.fault else Level.UNREADY
