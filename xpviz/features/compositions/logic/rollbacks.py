"""Finds rollbacks.

When a Composition goes from state A to B and back to A, Crossplane creates no new revision. It
gives revision A the next number, and A's old number is left unused.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from math import inf

from xpviz.features.compositions.logic.revision import CompositionRevision


def find_rollbacks(revisions: Sequence[CompositionRevision]) -> dict[str, tuple[int, ...]]:
    """For each renumbered revision, the numbers that it had before, if those can be known."""
    observed = {
        r.name: earlier
        for r in revisions
        if (earlier := tuple(dict.fromkeys(n for n in r.numbers if n < r.number)))
    }
    taken = sorted({n for r in revisions for n in (r.number, *r.numbers) if n > 0})
    dated = sorted((r for r in revisions if r.live and r.created), key=lambda r: r.created or 0)
    batches = [list(batch) for _, batch in groupby(dated, key=lambda r: r.created)]

    # A rollback from before xpviz watched shows as an edited spec, or as a newer revision with a
    # lower number. A restore from backup also changes creation times, but leaves no number unused.
    deduced: set[str] = set()
    ceilings: dict[str, float] = {}
    lowest = inf
    for batch in reversed(batches):
        for r in batch:
            renumbered = r.generation > 1 or r.number > lowest
            if renumbered and r.name not in observed and _count_unused(taken, 0, r.number):
                deduced.add(r.name)
                ceilings[r.name] = min(lowest, r.number)
        lowest = min(lowest, *(_first_number(r) for r in batch))

    # Numbers are first given in order of creation. So if exactly one number is unused between
    # those of a revision's neighbours, it was that revision's first number.
    found, floor = dict(observed), 0
    for batch in batches:
        for r in (r for r in batch if r.name in deduced):
            ceiling = int(ceilings[r.name])
            only = _count_unused(taken, floor, ceiling) == 1
            unused = (n for n in range(floor + 1, ceiling) if _count_unused(taken, n - 1, n + 1))
            found[r.name] = (next(unused),) if only else ()
        floor = max([floor, *(_first_number(r) for r in batch if r.name not in deduced)])
    return found


def predecessors(
    revisions: Sequence[CompositionRevision], rollbacks: Mapping[str, tuple[int, ...]]
) -> Iterator[tuple[int | None, CompositionRevision | None]]:
    """For each revision: its predecessor's number at the time, and that predecessor."""
    # A Composition that is created again starts at 1, so each owner has numbers of its own.
    by_number = {
        (r.owner_uid, n): r for r in revisions for n in (*rollbacks.get(r.name, ()), r.number)
    }
    keys = sorted(by_number)
    # The first numbers of these revisions are unknown, so they are ordered by creation time.
    unnumbered = [r for r in revisions if rollbacks.get(r.name) == ()]
    for revision in revisions:
        below = (keys[n] for n in reversed(range(bisect_left(keys, _key(revision)))))
        key = next((key for key in below if by_number[key] is not revision), None)
        number, previous = None, None
        if key and key[0] == revision.owner_uid:
            number, previous = key[1], by_number[key]
        if number != revision.number - 1 and revision.name not in rollbacks:
            start = (previous.created or 0) if previous else 0
            between = (
                r
                for r in unnumbered
                if r.owner_uid == revision.owner_uid
                and start <= (r.created or 0) <= (revision.created or 0)
            )
            if last := max(between, key=lambda r: r.created or 0, default=None):
                number, previous = None, last
        yield number, previous


def _key(revision: CompositionRevision) -> tuple[str, int]:
    return revision.owner_uid, revision.number


def _first_number(revision: CompositionRevision) -> int:
    return min((revision.number, *revision.numbers))


def _count_unused(taken: list[int], above: int, below: int) -> int:
    used = bisect_left(taken, below) - bisect_right(taken, above)
    return max(below - above - 1 - max(used, 0), 0)
