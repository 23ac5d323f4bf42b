"""The composed resources that the steps of a Composition name."""

from dataclasses import dataclass, field
from enum import StrEnum

from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import GroupKind
from xpviz.core.redaction import MASK

ANY = "\0"
"""Stands for text that a template computes."""
_RUNS = regex(rf"(?:\x00|{MASK.pattern})+")


@dataclass(frozen=True, slots=True)
class Pattern:
    """Text of which some parts may be computed. By default all of it is."""

    text: str = ANY

    @classmethod
    def of(cls, text: str) -> "Pattern":
        return cls(_RUNS.sub(ANY, text))

    def __str__(self) -> str:
        return self.text.replace(ANY, "*")

    @property
    def literal(self) -> bool:
        return ANY not in self.text

    @property
    def unknown(self) -> bool:
        return self.text == ANY

    def fits(self, value: str) -> bool:
        if self.literal:
            return value == self.text
        first, *middle, last = self.text.split(ANY)
        if not value.startswith(first):
            return False
        position = len(first)
        for part in middle:
            if (position := value.find(part, position)) < 0:
                return False
            position += len(part)
        return value[position:].endswith(last)


class Language(StrEnum):
    PATCHES = "patch-and-transform"
    GO = "Go template"
    KCL = "KCL"
    PYTHON = "Python"
    CUE = "CUE"


class Listing(StrEnum):
    """How complete a step's list of entries is."""

    EXACT = "exact"
    TEMPLATE = "template"
    """The entries were read from code, which may create more resources than xpviz found."""
    NONE = "none"
    """The function is known to make no resources."""
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Entry:
    """One composed resource, or several if it is in a loop."""

    name: Pattern = Pattern()
    """The composition resource name."""
    kind: Pattern = Pattern()
    api_version: Pattern = Pattern()
    conditional: bool = False
    looped: bool = False
    first: int = 0
    """The first line of its block in the step's code, counted from 1. 0 if there is no code."""
    last: int = 0
    name_line: int = 0
    index: int = 0
    """Its position in `resources`, for patch-and-transform."""
    fields: Manifest = field(default_factory=dict, compare=False)
    """The patch-and-transform entry as it is written."""
    amends: bool = False
    """True if it only changes a resource that an earlier step makes."""

    def may_be(self, kind: GroupKind) -> bool:
        """The version is ignored, since one object has several."""
        group, slash, _ = self.api_version.text.rpartition("/")
        if not slash and not self.api_version.literal:
            group = ANY
        return self.kind.fits(kind.kind) and Pattern(group).fits(kind.group)


@dataclass(frozen=True, slots=True)
class Step:
    name: str
    """Empty in Resources mode, which has no pipeline."""
    function: str
    listing: Listing
    language: Language | None = None
    entries: tuple[Entry, ...] = ()
    code: str = ""
    """The code exactly as the function runs it, so that line numbers in its errors match."""
    reason: str = ""
    """Why the listing is unknown, as a clause: "its template is in a file"."""
    input: Manifest = field(default_factory=dict, compare=False)
    """In Resources mode, the Composition's spec."""

    @property
    def lines(self) -> list[str]:
        return self.code.removesuffix("\n").split("\n")

    def block(self, entry: Entry) -> list[tuple[int, str]]:
        """The entry's lines of code, each with its number."""
        return list(enumerate(self.lines, 1))[max(entry.first - 1, 0) : entry.last]


class UnreadableError(Exception):
    """The code has a syntax error, or is too large to analyse. The message is a step's `reason`."""
