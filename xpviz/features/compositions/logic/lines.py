"""Two texts compared line by line, with the changed words marked."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate, groupby, takewhile, zip_longest
from typing import NamedTuple

from xpviz.core.redaction import MASK
from xpviz.core.redaction.literals import MASK_WITHOUT_DIGEST
from xpviz.features.compositions.logic.matching import runs

CONTEXT = 4

_WORD = re.compile(rf"{MASK.pattern}|\w+|\s+|.", re.DOTALL)
# Above this many pairs, a removed line is compared only with the added line at the same offset.
_MAX_PAIRS = 900
# Marking of changed words stops after about this many characters of changed lines.
_MAX_MARKED = 100_000
_MIN_SIMILARITY = 0.45


class Op(StrEnum):
    SAME = "same"
    REMOVED = "removed"
    ADDED = "added"


class Span(NamedTuple):
    text: str
    changed: bool


@dataclass(frozen=True, slots=True)
class Line:
    op: Op
    old: int | None
    new: int | None
    spans: tuple[Span, ...]
    partner: int | None = None
    """For a removed line that was edited, the line number of the edited version."""

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)

    @property
    def marks(self) -> list[tuple[int, int]]:
        """The start and end of each changed span within `text`."""
        ends = accumulate(len(span.text) for span in self.spans)
        spans = zip(self.spans, ends, strict=True)
        return [(end - len(span.text), end) for span, end in spans if span.changed]


@dataclass(frozen=True, slots=True)
class Fold:
    count: int


def compare_lines(before: str | None, after: str | None) -> tuple[Line, ...]:
    """None means that the text does not exist on that side."""
    old, new = ([] if text is None else text.split("\n") for text in (before, after))
    # A final newline is shown only if it is what changed.
    if all(not side or not side[-1] for side in (old, new)):
        old, new = old[:-1], new[:-1]
    lines: list[Line] = []
    budget = _MAX_MARKED
    for same, olds, news in runs(old, new):
        if same:
            pairs = zip(olds, news, strict=True)
            lines += (Line(Op.SAME, i + 1, j + 1, _plain(old[i])) for i, j in pairs)
            continue
        removed = {i: Line(Op.REMOVED, i + 1, None, _plain(old[i])) for i in olds}
        added = {j: Line(Op.ADDED, None, j + 1, _plain(new[j])) for j in news}
        olds, news = _leading_lines(old, olds, budget / 2), _leading_lines(new, news, budget / 2)
        budget -= sum(len(old[i]) + 1 for i in olds) + sum(len(new[j]) + 1 for j in news)
        for i, j in _pair_lines(old, new, olds, news):
            was, now = _mark_words(old[i], new[j])
            removed[i] = Line(Op.REMOVED, i + 1, None, was, partner=j + 1)
            added[j] = Line(Op.ADDED, None, j + 1, now)
        lines += [*removed.values(), *added.values()]
    return tuple(lines)


def folded(lines: Sequence[Line], context: int = CONTEXT) -> Iterator[Line | Fold]:
    position = 0
    for same, group in groupby(lines, key=lambda line: line.op is Op.SAME):
        run = list(group)
        head = context if position else 0
        position += len(run)
        tail = context if position < len(lines) else 0
        hidden = len(run) - head - tail
        # A fold takes up a line itself, so folding one or two lines is not worthwhile.
        if same and hidden > 2:
            yield from run[:head]
            yield Fold(hidden)
            yield from run[head + hidden :]
        else:
            yield from run


def side_by_side(
    items: Sequence[Line | Fold],
) -> Iterator[tuple[Line | None, Line | None] | Fold]:
    """Rows in which the old and new versions of an edited line are next to each other."""
    for changed, group in groupby(items, key=lambda i: isinstance(i, Line) and i.op != Op.SAME):
        if not changed:
            yield from (item if isinstance(item, Fold) else (item, item) for item in group)
            continue
        run = [item for item in group if isinstance(item, Line)]
        added = [line for line in run if line.op is Op.ADDED]
        positions = {line.new: position for position, line in enumerate(added)}
        unpaired: list[Line] = []
        done = 0
        for line in (line for line in run if line.op is Op.REMOVED):
            if (position := positions.get(line.partner)) is None:
                unpaired.append(line)
                continue
            yield from zip_longest(unpaired, added[done:position])
            yield line, added[position]
            unpaired, done = [], position + 1
        yield from zip_longest(unpaired, added[done:])


def _leading_lines(lines: list[str], positions: range, characters: float) -> range:
    """The leading `positions` whose lines start within the first `characters` characters."""
    starts = accumulate((len(lines[n]) + 1 for n in positions), initial=0)
    return positions[: sum(1 for _ in takewhile(lambda start: start < characters, starts))]


def _pair_lines(old: list[str], new: list[str], olds: range, news: range) -> list[tuple[int, int]]:
    """Pairs removed lines with added lines, most similar first. Pairs never cross."""
    if not (olds and news):
        return []
    was, now = {i: _words(old[i]) for i in olds}, {j: _words(new[j]) for j in news}
    if len(olds) * len(news) > _MAX_PAIRS:
        aligned = zip(olds, news, strict=False)
        return [(i, j) for i, j in aligned if _similarity(was[i], now[j]) >= _MIN_SIMILARITY]
    scored = sorted((-_similarity(was[i], now[j]), i, j) for i in olds for j in news)
    pairs: list[tuple[int, int]] = []
    for score, i, j in scored:
        if -score >= _MIN_SIMILARITY and all((i - a) * (j - b) > 0 for a, b in pairs):
            pairs.append((i, j))
    return pairs


def _words(line: str) -> Counter[str]:
    return Counter(word for word in _WORD.findall(line) if word.strip())


def _similarity(old: Counter[str], new: Counter[str]) -> float:
    total = old.total() + new.total()
    return 2 * sum(min(old[word], new[word]) for word in old.keys() & new) / total if total else 1


def _mark_words(before: str, after: str) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
    old, new = _WORD.findall(before), _WORD.findall(after)
    was, now = [], []
    for same, olds, news in runs(old, new):
        was.append(Span("".join(old[olds.start : olds.stop]), not same))
        now.append(Span("".join(new[news.start : news.stop]), not same))
    return _joined(was), _joined(now)


def _joined(spans: list[Span]) -> tuple[Span, ...]:
    groups = groupby((span for span in spans if span.text), key=lambda span: span.changed)
    texts = (("".join(span.text for span in run), changed) for changed, run in groups)
    return tuple(Span(_hide_digests(text), changed) for text, changed in texts)


def _plain(line: str) -> tuple[Span, ...]:
    return (Span(_hide_digests(line), False),)


def _hide_digests(text: str) -> str:
    """Drops the digest of a redacted value. It is only needed for the comparison."""
    return MASK.sub(MASK_WITHOUT_DIGEST, text)
