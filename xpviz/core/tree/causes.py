from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import compress

from xpviz.core.compositions.excerpts import Excerpt
from xpviz.core.graph.usual_times import Usual
from xpviz.core.objects.caching import regex
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import duration, fine_duration, so_far

ON_OFFER = "For this kind the cluster has"
"""In advice that 0.2.0 stored, this starts the last sentence, which lists Compositions."""

_BLAMES_THE_COMPOSITION = regex(r"(?:^|(?<=\. ))Correct (?:(?!\. ).)*Composition.*?(?:\. |\.?\Z)")


class Category(StrEnum):
    PROVIDER_ERROR = "provider-error"
    CREDENTIALS = "credentials"
    PROVIDER_CONFIG = "provider-config"
    UNRESOLVED_REFERENCE = "unresolved-reference"
    FUNCTION_ERROR = "function-error"
    PACKAGE_UNHEALTHY = "package-unhealthy"
    COMPOSITION_SELECTION = "composition-selection"
    INVALID_RESOURCE = "invalid-resource"
    RBAC = "rbac"
    KIND_NOT_INSTALLED = "kind-not-installed"
    MISSING_RESOURCE = "missing-resource"
    PAUSED = "paused"
    CREATE_PENDING = "create-pending"
    READINESS_NOT_REPORTED = "readiness-not-reported"
    WORKLOAD = "workload"
    DELETION_BLOCKED = "deletion-blocked"
    THROTTLED = "throttled"
    NOT_RECONCILED = "not-reconciled"
    NOT_CONVERGING = "not-converging"
    CONFLICT = "conflict"
    STUCK = "stuck"
    IN_PROGRESS = "in-progress"
    UNREADABLE = "unreadable"


# With a fault in these categories nothing reconciles a resource, so its status is out of date.
FREEZING = (Category.PACKAGE_UNHEALTHY, Category.PROVIDER_CONFIG, Category.CREDENTIALS)
# The text of these includes a count, which changes while the fault stays the same.
COUNTING = (Category.NOT_CONVERGING, Category.CONFLICT)
ACCESS_CATEGORIES = (Category.CREDENTIALS, Category.PROVIDER_CONFIG)
# Work in progress is not a problem.
PROBLEM_CATEGORIES = [each.value for each in Category if each is not Category.IN_PROGRESS]


class Confidence(StrEnum):
    HIGH = "high"
    """The objects show it, or an error whose meaning is known."""
    MEDIUM = "medium"
    """The object is right; the category or the remedy is inferred."""
    LOW = "low"
    """It is the most likely explanation of incomplete evidence."""


class Overrules(StrEnum):
    """The part of a rule's advice that a hint contradicts."""

    NOTHING = "nothing"
    COMPOSITION = "composition"
    """Any sentence that says to correct the Composition."""
    ALL = "all"


@dataclass(frozen=True, slots=True)
class Hint:
    """A fact that was looked up for a cause. It is put into the advice."""

    text: str
    sources: tuple[ResourceId, ...] = ()
    """It is shown only to a viewer who may list all of these."""
    overrules: Overrules = Overrules.NOTHING
    evidence: str = ""
    command: str = ""
    change: bool = False
    """True if it names the change that came just before the fault."""
    last: bool = False
    """True if it goes after the rule's advice."""


@dataclass(frozen=True, slots=True)
class Plain:
    """The text of a cause before its hints were added."""

    advice: str
    evidence: str
    command: str


@dataclass(frozen=True, slots=True)
class Cause:
    """One reason why a tree is not healthy, with its evidence and advice. Warnings use it too."""

    resource: ResourceId
    category: Category
    statement: str
    """One sentence, without its full stop."""
    evidence: str = ""
    excerpt: str = ""
    """The important part of the evidence. Empty if all of it is important."""
    advice: str = ""
    command: str = ""
    caution: str = ""
    confidence: Confidence = Confidence.HIGH
    since: float | None = None
    timed: bool = False
    """True if the summary should say how long it has lasted."""
    problem: str = ""
    """The fault, without the names of one tree. Causes with the same text are one problem."""
    minor: bool = False
    """True if it ranks below the faults that keep the tree from becoming ready."""
    seen_at: ResourceId | None = None
    """The member nearest to the fault, which may itself lie outside the tree."""
    affected: tuple[ResourceId, ...] = ()
    limit: str = ""
    involves: tuple[ResourceId, ...] = ()
    """Other objects that it names, which may be in other trees."""
    hints: tuple[Hint, ...] = ()
    """The advice, evidence and command already include these. Change them with `with_hints`."""
    plain: Plain | None = None
    usual: tuple[Usual, ...] = ()
    """How long its kind takes to create. The first that the viewer may see is shown."""
    source: Excerpt | None = None
    """The part of the Composition that the error names. It is added when the cause is shown."""

    def with_hints(self, hints: Iterable[Hint]) -> "Cause":
        """Return the cause with these hints in place of those that it has."""
        hints = tuple(hints)
        if hints == self.hints:
            return self
        plain = self.plain or Plain(self.advice, self.evidence, self.command)
        advice, overruled = plain.advice, {hint.overrules for hint in hints}
        if Overrules.COMPOSITION in overruled:
            advice = _BLAMES_THE_COMPOSITION.sub("", advice).strip()
        sentences = [
            *(hint.text for hint in hints if not hint.last),
            "" if Overrules.ALL in overruled else advice,
            *(hint.text for hint in hints if hint.last),
        ]
        old, new = (_command(each, plain) for each in (self.hints, hints))
        return replace(
            self,
            advice="\n".join(filter(None, sentences)),
            evidence="\n".join(filter(None, [plain.evidence, *(hint.evidence for hint in hints)])),
            # Keep the present command if possible, because flags may have been added to it.
            command=self.command if old == new else new,
            hints=hints,
            plain=plain if hints else None,
        )

    def revealing_only(self, may_list: Callable[[ResourceId], bool]) -> "Cause":
        cause = self.with_hints(hint for hint in self.hints if all(map(may_list, hint.sources)))
        usual = tuple(compress(self.usual, map(may_list, self.usual_sources)))
        return cause if usual == self.usual else replace(cause, usual=usual)

    @property
    def usual_sources(self) -> list[ResourceId]:
        """For each of `usual`, the kind and the namespace that it was learnt from."""
        return [self.resource.group_kind.named("", usual.namespace) for usual in self.usual]

    def summary(self, now: float) -> str:
        if self.usual and self.since:
            return f"{self.statement} for {_compared_with_usual(now - self.since, self.usual[0])}."
        if self.timed and self.since:
            return f"{self.statement} for {duration(now - self.since)}."
        return f"{self.statement}."

    @property
    def next(self) -> str:
        caution = self.caution and f"Warning: {self.caution}"
        return " ".join(
            filter(None, (self.advice, caution, self.command and f"Run: {self.command}"))
        )

    @property
    def changes(self) -> list[str]:
        """The sentences of the advice that name a change that came just before the fault."""
        return [hint.text for hint in self.hints if hint.change]

    @property
    def advice_alone(self) -> str:
        """The advice without `changes`, for output that shows those separately."""
        change_lines = "\n".join(self.changes).split("\n")
        return "\n".join(line for line in self.advice.split("\n") if line not in change_lines)

    @property
    def heading(self) -> str:
        """The heading to use when the cause is shown as a warning."""
        if self.category in FREEZING:
            return "Possibly out of date"
        at_risk = self.category in (Category.DELETION_BLOCKED, Category.CREATE_PENDING)
        return "At risk" if at_risk else "Warning"

    def within(self, members: Container[ResourceId]) -> "Cause":
        affected = tuple(id for id in self.affected if id in members)
        seen_at = self.seen_at if self.seen_at in affected else affected[-1]
        return replace(self, affected=affected, seen_at=seen_at)


def _compared_with_usual(seconds: float, usual: Usual) -> str:
    times = [so_far(seconds), fine_duration(usual.median), fine_duration(usual.nine_in_ten)]
    # A unit that all three share is written once.
    if len({time.partition(" ")[2] for time in times}) == 1:
        times[1:] = (time.partition(" ")[0] for time in times[1:])
    return "{} so far; this kind usually takes {}, and nine in ten are done by {}".format(*times)


def _command(hints: Iterable[Hint], plain: Plain) -> str:
    return next((hint.command for hint in hints if hint.command), plain.command)
