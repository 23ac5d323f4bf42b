"""Finds the equal parts of two sequences, in about linear time for any input.

difflib gives the best result, but can take minutes. So long sequences are first split at items
that occur exactly once in both, as in `git diff --patience`.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import count

# difflib is used only if the length multiplied by the number of equal pairs is at most this.
_MAX_WORK = 200_000
# If no single item is unique, sequences of this many items are tried as anchors.
_WINDOW_SIZE = 8
_MAX_DEPTH = 3
# With more items than this between the first and last difference, all of them count as changed.
_MAX_ITEMS = 150_000

Pair = tuple[int, int]


def runs(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[bool, range, range]]:
    """Pairs of ranges that cover both sequences, and whether they are equal."""
    start = end = (0, 0)
    for pair in (*_equal_pairs(old, new, (0, 0), _MAX_DEPTH), (len(old), len(new))):
        if pair != end or pair == (len(old), len(new)):
            yield True, range(start[0], end[0]), range(start[1], end[1])
            yield False, range(end[0], pair[0]), range(end[1], pair[1])
            start = pair
        end = pair[0] + 1, pair[1] + 1


def _equal_pairs(old: Sequence[str], new: Sequence[str], at: Pair, depth: int) -> Iterator[Pair]:
    """The positions of the unchanged items, in order. `at` is the offset of the two slices."""
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[~n] != new[~n]), shortest - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    yield from ((at[0] + n, at[1] + n) for n in range(head))
    if head + tail < shortest:
        middle = at[0] + head, at[1] + head
        yield from _in_middle(old[head:old_end], new[head:new_end], middle, depth)
    yield from ((at[0] + old_end + n, at[1] + new_end + n) for n in range(tail))


def _in_middle(old: Sequence[str], new: Sequence[str], at: Pair, depth: int) -> Iterator[Pair]:
    if len(old) + len(new) > _MAX_ITEMS or set(old).isdisjoint(new):
        return
    repeats = Counter(new)
    if sum(repeats[item] for item in old) * min(len(old), len(new)) <= _MAX_WORK:
        for i, j, size in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
            yield from ((at[0] + i + n, at[1] + j + n) for n in range(size))
        return
    anchors = depth and (_anchors(old, new) or _anchors(_windows(old), _windows(new)))
    if not anchors:
        yield from ((at[0] + i, at[1] + j) for i, j in _anchors(_numbered(old), _numbered(new)))
        return
    a = b = 0
    for i, j in (*anchors, (len(old), len(new))):
        if a < i and b < j:
            yield from _equal_pairs(old[a:i], new[b:j], (at[0] + a, at[1] + b), depth - 1)
        if i < len(old):
            yield at[0] + i, at[1] + j
        a, b = i + 1, j + 1


def _windows(items: Sequence[str]) -> list[Hashable]:
    return list(zip(*(items[start:] for start in range(_WINDOW_SIZE)), strict=False))


def _numbered(items: Sequence[str]) -> list[Hashable]:
    counters = {item: count() for item in set(items)}
    return [(item, next(counters[item])) for item in items]


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """The longest common subsequence of the items that occur exactly once in both."""
    in_old, in_new = Counter(old), Counter(new)
    positions = {item: j for j, item in enumerate(new) if in_new[item] == 1 == in_old.get(item)}
    ends: list[int] = []
    ranked = []
    for i, item in enumerate(old):
        if (j := positions.get(item)) is not None:
            length = bisect_left(ends, j)
            ends[length : length + 1] = [j]
            ranked.append((length, i, j))
    series: list[Pair] = []
    for length, i, j in reversed(ranked):
        if length == len(ends) - len(series) - 1:
            series.append((i, j))
    return series[::-1]
