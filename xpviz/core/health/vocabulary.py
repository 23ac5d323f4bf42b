"""What the words in a state, a reason or a condition's type say about health."""

from enum import IntEnum, auto
from functools import lru_cache

from xpviz.core.objects.caching import RECENT, regex
from xpviz.core.objects.words import word_set


class Level(IntEnum):
    """Worst first. A phrase has the level of its worst word."""

    ERROR = auto()
    REFUSED = auto()
    WARNING = auto()
    PAUSED = auto()
    IN_PROGRESS = auto()
    UNREADY = auto()
    GOOD = auto()
    NONE = auto()

    @property
    def fault(self) -> bool:
        return self <= Level.REFUSED


_WORDS = {
    Level.ERROR: """
        abandoned abnormal aborted aborting backoff bad broken cannot cant corrupt corrupted
        couldnt crash crashed crashing crashloop critical dead degraded err error errored
        errors evicted exceeded exception exhausted fail failed failing fails failure failures
        fatal fault faulted faulty impaired inaccessible incompatible lost misconfiguration
        misconfigured panic pressure severe stalled stuck timedout timeout unable unhealthy
        unreachable unrecoverable unsuccessful""",
    Level.REFUSED: """
        conflict conflicted conflicting conflicts denied disconnected expired forbidden illegal
        invalid malformed mismatch noncompliant refused rejected rejection revoked unauthorized
        unfulfilled unsatisfiable unsupported violated violation violations""",
    Level.WARNING: "warn warning warnings",
    Level.PAUSED: "hibernated paused stopped suspended",
    Level.IN_PROGRESS: """
        applying awaiting bootstrap bootstrapping building canceling cancelling configuring
        creating deleting deploying draining expanding finalising finalizing initialising
        initializing inprogress installing issuing migrating modifying pausing pending
        preparing processing progress progressing promoting provisioning queued rebalancing
        reconciling recovering regenerating removing resizing restarting restoring resuming
        retrying rolling scaling starting stopping submitted syncing terminating uninstalling
        updating upgrading waiting""",
    Level.UNREADY: """
        blocked canceled cancelled incomplete inconclusive insufficient missing notready
        offline partial partially terminated unavailable unbound unready unresolved
        unschedulable unsynced""",
    Level.GOOD: """
        accepted active admitted allowed applied approved attached authorized available bound
        compatible complete completed compliant configured connected created deployed done
        enabled established exist exists finished found fulfilled happy healthy initialised
        initialized installed issued loaded normal ok online operational pass passed permitted
        programmed promoted provided provisioned reachable ready realized reconciled registered
        resolved running satisfied scheduled serving stable started succeed succeeded success
        successful successfully supported synced synchronized updated valid validated verified""",
}
_LEVELS = {word: level for level, words in _WORDS.items() for word in words.split()}

# These count only as the whole phrase: `Down` is a fault, but `ScaledDown` is not.
_STANDALONE_WORDS = {
    "new": Level.IN_PROGRESS,
    "red": Level.ERROR,
    "down": Level.ERROR,
    "yellow": Level.WARNING,
    "amber": Level.WARNING,
    "orange": Level.WARNING,
    "green": Level.GOOD,
    "up": Level.GOOD,
}
# These phrases have a different level from their separate words.
_PHRASES = {
    ("back", "off"): Level.ERROR,
    ("timed", "out"): Level.ERROR,
    ("could", "not"): Level.ERROR,
    ("oom", "killed"): Level.ERROR,
    ("missing", "capabilities"): Level.ERROR,
    ("rolled", "back"): Level.ERROR,
    ("disk", "full"): Level.ERROR,
    ("storage", "full"): Level.ERROR,
    ("limit", "reached"): Level.REFUSED,
    ("already", "exists"): Level.UNREADY,
    ("out", "of"): Level.UNREADY,
    ("fail", "over"): Level.IN_PROGRESS,
    ("failing", "over"): Level.IN_PROGRESS,
    ("setting", "up"): Level.IN_PROGRESS,
    ("in", "sync"): Level.GOOD,
    ("up", "to"): Level.GOOD,
    ("as", "expected"): Level.GOOD,
}
FINISHED = word_set("succeeded successful complete completed finished")
_NEGATIONS = word_set("no non not never without 0")
_FILLERS = word_set("yet be been fully all")
# With `not`, these words mean a refusal. In contrast, `not ready` may only mean waiting.
VERDICT_WORDS = word_set(
    "accepted admitted allowed authorized compatible compliant permitted supported valid"
)
_OPTIONAL = word_set("applicable configured enabled needed requested required used")
# After a word for an error, these mean that there is none: `FailureDomain`, `ErrorCleared`.
_HARMLESS = word_set(
    "budget cleared domain domains free handling ignored policy rate recovered resolved safe "
    "threshold tolerance tolerant tolerated"
)

# For words that are run together in one case, as in `CREATEFAILED`.
_EMBEDDED_ERROR = regex(r"failed|failure|error")

_MAX_LENGTH = 200
_WORD = regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# In a sentence, `error-page` and "failed" in quotes are names.
_NAME = regex(r"""\S*(?:[a-z\d][-./][a-z\d]|["'`]\w+["'`])\S*""")


def words_of(phrase: str) -> list[str]:
    """Split `NotReady`, `NOT_READY`, `not-ready` or `Not ready` into lower-case words."""
    phrase = phrase[:_MAX_LENGTH]
    if " " in phrase:
        phrase = _NAME.sub("name", phrase)
    return [word.lower() for word in _WORD.findall(phrase)]


def level_of(phrase: str) -> Level:
    return _level_of(phrase[:_MAX_LENGTH])


@lru_cache(maxsize=RECENT)
def _level_of(phrase: str) -> Level:
    words = [word for word in words_of(phrase) if word not in _FILLERS]
    if len(words) == 1 and words[0] in _STANDALONE_WORDS:
        return _STANDALONE_WORDS[words[0]]
    worst, position = Level.NONE, 0
    while position < len(words):
        word, following = words[position], "".join(words[position + 1 : position + 2])
        level, length = _word_level(word), 1
        if (word, following) in _PHRASES:
            level, length = _PHRASES[word, following], 2
        elif word in _NEGATIONS and following:
            level, length = _negated(word, following), 2
        elif level.fault and following in _HARMLESS:
            level, length = Level.NONE, 2
        worst, position = min(worst, level), position + length
    return worst


def _word_level(word: str) -> Level:
    run_together = _EMBEDDED_ERROR.search(word) and not word.startswith(("no", "terror"))
    return _LEVELS.get(word, Level.ERROR if run_together else Level.NONE)


def _negated(negation: str, word: str) -> Level:
    if word in VERDICT_WORDS:
        return Level.REFUSED
    level = _LEVELS.get(word, Level.NONE)
    if level <= Level.IN_PROGRESS or word in _OPTIONAL:
        return Level.NONE
    # `NotStarted` means waiting. `NoChanges` and `NonBlocking` do not.
    return Level.UNREADY if level is Level.GOOD or negation == "not" else Level.NONE
