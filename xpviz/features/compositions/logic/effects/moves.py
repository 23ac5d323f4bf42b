"""Finds the moves that took an XR from one revision to another."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xpviz.features.history.logic.outcomes import MAX_OBSERVATION_SECONDS

# A move can be stored up to this long after the edits that it caused.
_MARGIN_SECONDS = 5


class RevisionEntry(NamedTuple):
    """A timeline entry for an XR that changed its revision."""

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
    """When observation ends: at the XR's next move, or at the time limit."""


def last_transition(left: Iterable[float], arrived: Sequence[float]) -> tuple[float, float] | None:
    """When an XR last left the old revision, and when it then reached the new one."""
    start = max((at for at in left if at <= max(arrived)), default=None)
    return None if start is None else (start, min(at for at in arrived if at >= start))


def moves_between(
    xr: str, entries: Iterable[RevisionEntry], start: float, end: float
) -> list[Move]:
    # An XR that is in several trees has an entry in each. Its own tree is preferred.
    roots = {entry.at: entry.root for entry in sorted(entries, key=lambda s: s.root == xr)}
    times = [-math.inf, *sorted(roots), math.inf]
    return [
        Move(
            xr,
            roots[at],
            at,
            _edits_start(at, previous),
            _edits_start(following, at),
            min(following, at + MAX_OBSERVATION_SECONDS),
        )
        for previous, at, following in zip(times, times[1:], times[2:], strict=False)
        if start <= at <= end
    ]


def _edits_start(at: float, previous: float) -> float:
    """When the edits of a move begin. The margin is smaller soon after the previous move."""
    return at - min(_MARGIN_SECONDS, (at - previous) / 20)
