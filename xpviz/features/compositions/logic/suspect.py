"""Finds a revision whose XRs fail much more often than the rest. That does not prove a cause."""

from dataclasses import dataclass
from math import exp, lgamma

from xpviz.core.health import Health
from xpviz.core.objects.words import listed
from xpviz.features.compositions.logic.board import Board, RevisionRow
from xpviz.features.compositions.logic.revision import CompositionRevision

SIGNIFICANCE = 0.05


@dataclass(frozen=True, slots=True)
class SuspectRevision:
    suspect: CompositionRevision
    baseline: CompositionRevision
    """The best revision to compare the suspect with."""
    summary: str


def find_suspect(board: Board) -> SuspectRevision | None:
    used = [row for row in board.rows if _xr_count(row)]
    total, failing = sum(map(_xr_count, used)), sum(row.failing for row in used)
    candidates = []
    for row in used if len(used) > 1 else ():
        size = _xr_count(row)
        others, others_failing = total - size, failing - row.failing
        if row.failing * others <= 2 * others_failing * size:
            continue
        p_value = _p_value(row.failing, size, failing, total)
        # Even a small sample is worth reporting if most XRs fail here and none fails elsewhere.
        clean_split = not others_failing and others > 1 and row.failing > max(size / 2, 1)
        # Bonferroni correction: among many revisions, one will look bad by chance.
        if clean_split or p_value * (len(used) - 1) <= SIGNIFICANCE:
            candidates.append((p_value, -row.revision.number, row))
    if not candidates:
        return None
    suspect = min(candidates, key=lambda entry: entry[:2])[2]
    rest = [row for row in used if row is not suspect]
    # Among the revisions that fail least, the nearest one gives the smallest diff.
    number = suspect.revision.number
    baseline = min(rest, key=lambda r: (r.failing / _xr_count(r), abs(r.revision.number - number)))
    return SuspectRevision(suspect.revision, baseline.revision, _summary(suspect, rest))


def _xr_count(row: RevisionRow) -> int:
    """How many of its XRs can be read. The others count as neither failing nor healthy."""
    return len(row.xrs) - row.healths.get(Health.UNKNOWN, 0)


def _p_value(observed: int, size: int, failing: int, total: int) -> float:
    """Fisher's exact test: the probability of `observed` or more failures here by chance."""
    whole = _log_binomial(total, size)
    return sum(
        exp(_log_binomial(failing, count) + _log_binomial(total - failing, size - count) - whole)
        for count in range(observed, min(size, failing) + 1)
    )


def _log_binomial(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def _summary(suspect: RevisionRow, rest: list[RevisionRow]) -> str:
    size, failing = _xr_count(suspect), suspect.failing
    noun = "XR" if size == len(suspect.xrs) else "readable XR"
    if size == 1:
        here = f"The one {noun}"
    elif failing == size:
        here = f"Both {noun}s" if size == 2 else f"All {size:,} {noun}s"
    else:
        here = f"{failing:,} of the {size:,} {noun}s"
    numbers = [str(row.revision.number) for row in reversed(rest)]
    where = f"revision{'s' * (len(rest) > 1)} {listed(numbers)}"
    where = where if len(rest) <= 3 else "other revisions"
    others, others_failing = sum(map(_xr_count, rest)), sum(row.failing for row in rest)
    if others == 1:
        there = f"the one on {where} is not"
    else:
        count = f"{others_failing:,}" if others_failing else "none"
        there = f"{count} of the {others:,} on {where} {_be(others_failing)}"
    return f"{here} on revision {suspect.revision.number} {_be(failing)} failing; {there}."


def _be(count: int) -> str:
    return "is" if count == 1 else "are"
