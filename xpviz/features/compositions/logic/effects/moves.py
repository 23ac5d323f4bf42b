"""Finds the moves that took an XR from one revision to another."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xpviz.features.history.logic.outcomes import LONGEST

# An edit is stored at once, and the move that caused it up to this many seconds later.
_LEAD = 5


class Switch(NamedTuple):
    """A timeline entry for an XR that got another revision."""

    at: float
    root: str
    unwatched: bool


class Move(NamedTuple):
    xr: str
    root: str
    at: float
    edits_from: float
    edits_until: float
    until: float
    """The XR's next move, or the time after which this move explains nothing."""


def latest_passage(left: Iterable[float], arrived: Sequence[float]) -> tuple[float, float] | None:
    """The last time that an XR left one revision and then reached the other, and when it did."""
    start = max((at for at in left if at <= max(arrived)), default=None)
    return None if start is None else (start, min(at for at in arrived if at >= start))


def moves_between(xr: str, switches: Iterable[Switch], start: float, end: float) -> list[Move]:
    # An XR that several trees list has an entry in each.
    roots = {switch.at: switch.root for switch in sorted(switches, key=lambda s: s.root == xr)}
    times = [-math.inf, *sorted(roots), math.inf]
    return [
        Move(
            xr,
            roots[at],
            at,
            _with_lead(at, previous),
            _with_lead(following, at),
            min(following, at + LONGEST),
        )
        for previous, at, following in zip(times, times[1:], times[2:], strict=False)
        if start <= at <= end
    ]


def _with_lead(at: float, previous: float) -> float:
    """Shortly after another move, an edit more likely belongs to that one."""
    return at - min(_LEAD, (at - previous) / 20)
