"""A signal is one fact about health in a status. This module reads signals from conditions."""

from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from xpviz.core.health.states import Health, Status
from xpviz.core.health.vocabulary import FINISHED, JUDGEMENTS, Tone, tone_of, words_of
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest, moment, text
from xpviz.core.objects.words import shortened, word_set

LONGEST_SUMMARY = 80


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
    tone: Tone
    scope: Scope
    summary: str
    message: str = ""
    since: float | None = None

    def status(self, health: Health) -> Status:
        summary = shortened(self.summary, LONGEST_SUMMARY)
        if health.fine:
            return Status(health, summary)
        return Status(health, summary, self.message, since=self.since)


_SUMMARY_TYPES = word_set(
    "available healthy succeeded successful complete completed programmed established reconciled "
    "ack.resourcesynced accepted admitted valid scheduling watching validpipeline resolved synced"
)
# Types that describe the whole object, and that report a problem when they are True.
_TRUE_MEANS = {
    **dict.fromkeys(("ack.terminal", "ack.recoverable"), Tone.ERROR),
    **dict.fromkeys(
        word_set("paused suspended stopped hibernated reconciliationpaused reconcilepaused"),
        Tone.PAUSED,
    ),
    "fallback": Tone.WARNING,
}
# The last word of a type that must be True for the object to work.
_NEEDED = (JUDGEMENTS - {"allowed", "supported"}) | word_set(
    "applied available deployed established healthy installed programmed provisioned ready "
    "reconciled resolved succeeded success successful synced synchronized validated"
)
_TROUBLES = (Tone.ERROR, Tone.REFUSED, Tone.WARNING, Tone.PAUSED, Tone.UNREADY)
# The reason of a part that is not ready because nobody asked for it.
_SWITCHED_OFF = regex(r"(Disabled|Skipped|Not(Applicable|Enabled|Needed|Requested|Required))$")
_ADVISORY = ("Info", "Warning")


class _Type(NamedTuple):
    """What a condition's type means."""

    tone: Tone
    """The tone when the condition is True."""
    scope: Scope
    final: bool = False
    """True if False means a failure, and not that the object is waiting."""


@lru_cache(maxsize=1024)
def _read_type(name: str) -> _Type:
    name = name.rpartition("/")[2]
    words, lower = words_of(name) or [""], name.lower()
    if lower == "ready":
        return _Type(Tone.GOOD, Scope.READY)
    if lower in _TRUE_MEANS:
        return _Type(_TRUE_MEANS[lower], Scope.WHOLE)
    if lower in _SUMMARY_TYPES:
        return _Type(Tone.GOOD, Scope.WHOLE, lower in JUDGEMENTS or lower == "synced")
    if lower in ("reconciling", "notready", "unavailable"):
        return _Type(tone_of(name), Scope.READY)
    # In `FailureDomainsReady` and `MigratingJobSucceeded`, the last word decides.
    if words[-1] in _NEEDED and not _is_negated(words[-2:]):
        scope = Scope.HINT if _is_optional(words) else Scope.PART
        return _Type(Tone.GOOD, scope, words[-1] in JUDGEMENTS)
    tone = tone_of(name)
    # As in `ScalingActive` and `ProvisioningCompleted`.
    if tone is Tone.UNDER_WAY and words[-1] in ("active", "enabled", "done", *FINISHED):
        return _Type(Tone.GOOD, Scope.DETAIL)
    # A warning is often about the spec, and `AutoscalingPaused` pauses only a part.
    if tone in (Tone.WARNING, Tone.PAUSED):
        return _Type(Tone.NONE, Scope.HINT)
    # `UpgradeBlocked` blocks one action, not the whole object.
    action = len(words) > 1 and words[-1] == "blocked"
    needed = tone.fault or (tone is Tone.UNREADY and not action)
    return _Type(tone, Scope.PART if needed else Scope.DETAIL)


def _is_negated(words: list[str]) -> bool:
    """As in `NotValid` and `PartiallyReady`."""
    return words[0] in ("not", "non") or tone_of(" ".join(words)) is Tone.UNREADY


def _is_optional(words: list[str]) -> bool:
    """`UpdateAvailable` and `LastBackupSucceeded` can be False on an object that works."""
    offer = words[-1] == "available" and words[-2].startswith(("update", "upgrade", "version"))
    return offer or words[0] == "last"


def names_a_trouble(condition_type: str) -> bool:
    """Whether True reports a problem, as it does for Degraded and Warning."""
    return tone_of(condition_type) is Tone.WARNING or _read_type(condition_type).tone in _TROUBLES


def read_signal(condition: Manifest, within: Scope = Scope.READY) -> Signal | None:
    """`within` is the widest scope that a condition in its place can have."""
    name, state = text(condition, "type")[:200], text(condition, "status").capitalize()
    reason, message = text(condition, "reason"), text(condition, "message")
    meaning, severity = _read_type(name), text(condition, "severity")
    scope = max(meaning.scope, within)
    if severity in _ADVISORY and meaning.scope > Scope.WHOLE:
        scope = Scope.HINT
    if meaning.tone < Tone.GOOD:
        # Some controllers list a condition only while it holds, and give it no status.
        tone = _when_held(meaning.tone, reason, message) if state in ("True", "") else Tone.NONE
        # Progressing=False with ProgressDeadlineExceeded is a fault too.
        if meaning.tone is Tone.UNDER_WAY and tone_of(reason) is Tone.ERROR:
            tone = Tone.ERROR
        if name == "Progressing" and tone_of(reason) is Tone.UNDER_WAY:
            scope = max(Scope.PART, within)
        summary = reason if tone_of(reason) < Tone.GOOD else name
        if tone is Tone.PAUSED:
            summary = words_of(name)[-1].capitalize()
    elif state == "True":
        tone = _when_true(meaning, reason)
        summary = reason if tone.fault else name
    else:
        tone = _when_not_true(meaning, state, reason, message, severity)
        summary = reason or " ".join(["Not", *words_of(name.rpartition("/")[2])])
        # An unknown type may be about an optional feature, even if its message says "cannot".
        if meaning.scope > Scope.PART and not (tone_of(reason).fault or severity == "Error"):
            scope = Scope.HINT
    if tone is Tone.NONE:
        return None
    if tone <= Tone.PAUSED and not message:
        message = f"{name} is {state or 'reported'}" + (f": {reason}" if reason else ".")
    return Signal(tone, scope, summary, message, moment(condition, "lastTransitionTime"))


def _when_held(tone: Tone, reason: str, message: str) -> Tone:
    """Return the tone of a True condition such as Degraded or Reconciling."""
    said = tone_of(reason)
    if tone is Tone.UNDER_WAY:
        # As on a Deployment, Progressing stays True when the work is done.
        return Tone.NONE if said is Tone.GOOD else tone
    if tone is Tone.UNREADY:
        return _why_not(reason, message)
    return tone


def _when_true(meaning: _Type, reason: str) -> Tone:
    said = tone_of(reason)
    if meaning.tone is Tone.NONE:
        return Tone.GOOD if said is Tone.GOOD else Tone.NONE
    # Complete is also True for a run that ended badly.
    ended_badly = (
        meaning.scope is not Scope.PART
        and said is Tone.ERROR
        and reason.lower().endswith(("failed", "failure", "error"))
    )
    return Tone.ERROR if ended_badly else Tone.GOOD


def _when_not_true(meaning: _Type, state: str, reason: str, message: str, severity: str) -> Tone:
    if state != "False":
        # Some controllers put a word in place of True or False, as in Available=Degraded.
        said = tone_of(state)
        if said.fault or said is Tone.GOOD:
            return said
        return Tone.UNREADY if meaning.scope <= Scope.WHOLE else Tone.NONE
    tone = _why_not(reason, message)
    if severity == "Error" or (meaning.final and tone is Tone.UNREADY):
        return Tone.ERROR
    if meaning.scope > Scope.WHOLE and _SWITCHED_OFF.search(reason[-100:]):
        return Tone.NONE
    if tone.fault or meaning.scope <= Scope.PART:
        return tone
    return Tone.UNREADY if meaning.tone is Tone.GOOD else Tone.NONE


def _why_not(reason: str, message: str) -> Tone:
    """Decide whether an object that is not ready has an error, or is still in progress."""
    said = tone_of(reason)
    if said.fault or said is Tone.UNDER_WAY:
        return said
    said = tone_of(message)
    return said if said.fault else Tone.UNREADY
