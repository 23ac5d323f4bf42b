"""What the words in a state, a reason or a condition's type say about health."""

from enum import IntEnum, auto
from functools import lru_cache

from xpviz.core.objects.caching import RECENT, regex
from xpviz.core.objects.words import word_set


class Tone(IntEnum):
    """Worst first. A phrase has the tone of its worst word."""

    ERROR = auto()
    REFUSED = auto()
    WARNING = auto()
    PAUSED = auto()
    UNDER_WAY = auto()
    UNREADY = auto()
    GOOD = auto()
    NONE = auto()

    @property
    def fault(self) -> bool:
        return self <= Tone.REFUSED


_WORDS = {
    Tone.ERROR: """
        abandoned abnormal aborted aborting backoff bad broken cannot cant corrupt corrupted
        couldnt crash crashed crashing crashloop critical dead degraded err error errored
        errors evicted exceeded exception exhausted fail failed failing fails failure failures
        fatal fault faulted faulty impaired inaccessible incompatible lost misconfiguration
        misconfigured panic pressure severe stalled stuck timedout timeout unable unhealthy
        unreachable unrecoverable unsuccessful""",
    Tone.REFUSED: """
        conflict conflicted conflicting conflicts denied disconnected expired forbidden illegal
        invalid malformed mismatch noncompliant refused rejected rejection revoked unauthorized
        unfulfilled unsatisfiable unsupported violated violation violations""",
    Tone.WARNING: "warn warning warnings",
    Tone.PAUSED: "hibernated paused stopped suspended",
    Tone.UNDER_WAY: """
        applying awaiting bootstrap bootstrapping building canceling cancelling configuring
        creating deleting deploying draining expanding finalising finalizing initialising
        initializing inprogress installing issuing migrating modifying pausing pending
        preparing processing progress progressing promoting provisioning queued rebalancing
        reconciling recovering regenerating removing resizing restarting restoring resuming
        retrying rolling scaling starting stopping submitted syncing terminating uninstalling
        updating upgrading waiting""",
    Tone.UNREADY: """
        blocked canceled cancelled incomplete inconclusive insufficient missing notready
        offline partial partially terminated unavailable unbound unready unresolved
        unschedulable unsynced""",
    Tone.GOOD: """
        accepted active admitted allowed applied approved attached authorized available bound
        compatible complete completed compliant configured connected created deployed done
        enabled established exist exists finished found fulfilled happy healthy initialised
        initialized installed issued loaded normal ok online operational pass passed permitted
        programmed promoted provided provisioned reachable ready realized reconciled registered
        resolved running satisfied scheduled serving stable started succeed succeeded success
        successful successfully supported synced synchronized updated valid validated verified""",
}
_TONES = {word: tone for tone, words in _WORDS.items() for word in words.split()}

# These mean something only alone: `Down` is a fault, and `ScaledDown` is not.
_ALONE = {
    "new": Tone.UNDER_WAY,
    "red": Tone.ERROR,
    "down": Tone.ERROR,
    "yellow": Tone.WARNING,
    "amber": Tone.WARNING,
    "orange": Tone.WARNING,
    "green": Tone.GOOD,
    "up": Tone.GOOD,
}
# These phrases have a different tone from their separate words.
_PHRASES = {
    ("back", "off"): Tone.ERROR,
    ("timed", "out"): Tone.ERROR,
    ("could", "not"): Tone.ERROR,
    ("oom", "killed"): Tone.ERROR,
    ("missing", "capabilities"): Tone.ERROR,
    ("rolled", "back"): Tone.ERROR,
    ("disk", "full"): Tone.ERROR,
    ("storage", "full"): Tone.ERROR,
    ("limit", "reached"): Tone.REFUSED,
    ("already", "exists"): Tone.UNREADY,
    ("out", "of"): Tone.UNREADY,
    ("fail", "over"): Tone.UNDER_WAY,
    ("failing", "over"): Tone.UNDER_WAY,
    ("setting", "up"): Tone.UNDER_WAY,
    ("in", "sync"): Tone.GOOD,
    ("up", "to"): Tone.GOOD,
    ("as", "expected"): Tone.GOOD,
}
FINISHED = word_set("succeeded successful complete completed finished")
_NEGATIONS = word_set("no non not never without 0")
_FILLERS = word_set("yet be been fully all")
# With `not`, these words mean a refusal. In contrast, `not ready` may only mean waiting.
JUDGEMENTS = word_set(
    "accepted admitted allowed authorized compatible compliant permitted supported valid"
)
_OPTIONAL = word_set("applicable configured enabled needed requested required used")
# After a word for an error, these mean that there is none: `FailureDomain`, `ErrorCleared`.
_HARMLESS = word_set(
    "budget cleared domain domains free handling ignored policy rate recovered resolved safe "
    "threshold tolerance tolerant tolerated"
)

# For words that are run together in one case, as in `CREATEFAILED`.
_WITHIN = regex(r"failed|failure|error")

_LONGEST = 200
_WORD = regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# In a sentence, `error-page` and "failed" in quotes are names.
_NAME = regex(r"""\S*(?:[a-z\d][-./][a-z\d]|["'`]\w+["'`])\S*""")


def words_of(phrase: str) -> list[str]:
    """Split `NotReady`, `NOT_READY`, `not-ready` or `Not ready` into lower-case words."""
    phrase = phrase[:_LONGEST]
    if " " in phrase:
        phrase = _NAME.sub("name", phrase)
    return [word.lower() for word in _WORD.findall(phrase)]


def tone_of(phrase: str) -> Tone:
    return _tone_of(phrase[:_LONGEST])


@lru_cache(maxsize=RECENT)
def _tone_of(phrase: str) -> Tone:
    words = [word for word in words_of(phrase) if word not in _FILLERS]
    if len(words) == 1 and words[0] in _ALONE:
        return _ALONE[words[0]]
    worst, position = Tone.NONE, 0
    while position < len(words):
        word, following = words[position], "".join(words[position + 1 : position + 2])
        tone, length = _word_tone(word), 1
        if (word, following) in _PHRASES:
            tone, length = _PHRASES[word, following], 2
        elif word in _NEGATIONS and following:
            tone, length = _negated(word, following), 2
        elif tone.fault and following in _HARMLESS:
            tone, length = Tone.NONE, 2
        worst, position = min(worst, tone), position + length
    return worst


def _word_tone(word: str) -> Tone:
    run_together = _WITHIN.search(word) and not word.startswith(("no", "terror"))
    return _TONES.get(word, Tone.ERROR if run_together else Tone.NONE)


def _negated(negation: str, word: str) -> Tone:
    if word in JUDGEMENTS:
        return Tone.REFUSED
    tone = _TONES.get(word, Tone.NONE)
    if tone <= Tone.UNDER_WAY or word in _OPTIONAL:
        return Tone.NONE
    # `NotStarted` means waiting. `NoChanges` and `NonBlocking` do not.
    return Tone.UNREADY if tone is Tone.GOOD or negation == "not" else Tone.NONE
