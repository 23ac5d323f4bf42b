"""Finds the entry that made a composed resource."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xpviz.core.compositions.entries import Entry, Listing, Step
from xpviz.core.objects.ids import GroupKind


class Match(NamedTuple):
    step: Step
    entry: Entry


@dataclass(frozen=True, slots=True)
class Location:
    matches: tuple[Match, ...]
    """The entries that may have made it, the most likely first."""
    certain: bool
    amendments: tuple[Match, ...]
    """The entries that change it after it is made."""
    unknown: tuple[Step, ...]
    """The steps that may make any resource."""


def locate(
    steps: Sequence[Step], name: str, kind: GroupKind, taken: Container[str] = ()
) -> Location:
    """`name` is the composition resource name, if any. `taken` has the names of its siblings."""
    candidates = [
        Match(step, entry)
        for step in steps
        for entry in step.entries
        if (entry.name.fits(name) if name else entry.name.text not in taken) and entry.may_be(kind)
    ]
    amendments = tuple(m for m in candidates if m.entry.amends and m.entry.name.text == name)
    # A later step replaces what an earlier one made under the same name.
    matches = [match for match in reversed(candidates) if not match.entry.amends]
    matches.sort(key=lambda m: (not m.entry.name.literal, -len(m.entry.name.text)))
    blocks: dict[tuple[str, int, int], Match] = {}
    for match in matches:
        blocks.setdefault((match.step.name, match.entry.first, match.entry.index), match)
    matches = list(blocks.values())
    unknown = tuple(step for step in steps if step.listing is Listing.UNKNOWN)
    named = [match for match in matches if name and match.entry.name.literal]
    if len(named) == 1 and not named[0].entry.conditional:
        return Location((named[0],), True, amendments, unknown)
    # An entry with unknown name and kind matches every resource, so use it only as a last resort.
    vague = [m for m in matches if m.entry.name.unknown and m.entry.kind.unknown]
    matches = [match for match in matches if match not in vague] or vague
    alone = len(matches) == 1 and bool(name) and not matches[0].entry.name.unknown
    certain = alone and not (unknown or vague)
    return Location(tuple(matches), certain, amendments, unknown)
