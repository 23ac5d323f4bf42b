"""Charts over time, as inline SVG that needs no script. Their styles are static/css/charts.css."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape
from itertools import accumulate
from typing import NamedTuple

_WIDTH, _HEIGHT = 1000, 100
# The minimum width of a step or a gap, as a fraction of the chart, so that a short one is visible.
_MIN_WIDTH = 1 / 250
# A value above zero is drawn at least this high.
_MIN_BAR_HEIGHT = 1.5
_TIME_LABELS = 5
# The time labels of a shorter chart include seconds.
_MINUTE_LABELS_FROM = 1800


class Series(NamedTuple):
    name: str
    tone: str
    """The name of a health, `accent` or `faint`."""


class Step(NamedTuple):
    start: float
    end: float
    values: Sequence[float]
    """One for each series."""


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def round_top(highest: float, least: float = 2) -> float:
    """A round number for the top of an axis. Its half is round too."""
    highest = max(highest, least)
    unit = 10.0 ** math.floor(math.log10(highest))
    tops = (round(unit * factor) for factor in (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10))
    return next(top for top in tops if top >= highest and top % 2 == 0)


def steps_between(points: Iterable[tuple[float, float]], end: float) -> list[Step]:
    """For one series whose value holds from each point's time until the next point."""
    ordered = sorted(points, key=lambda point: point[0])
    ends = [*(at for at, _ in ordered[1:]), end]
    return [Step(at, until, [value]) for (at, value), until in zip(ordered, ends, strict=False)]


@dataclass(frozen=True)
class Chart:
    id: str
    description: str
    """What the chart shows, for a reader who cannot see it."""
    start: float
    end: float
    series: Sequence[Series]
    steps: Sequence[Step]
    """In order of time. Nothing is drawn where there is no step."""
    unwatched: Sequence[tuple[float, float]] = ()
    stacked: bool = True
    """If false, each series starts at zero, and a later one is drawn over an earlier one."""
    label: Callable[[float], str] = number
    top: Callable[[float], float] = round_top
    """Gives the top of the axis for the highest value."""

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def html(self) -> str:
        steps = list(self._visible(self.steps))
        levels = [list(accumulate(s.values)) if self.stacked else s.values for s in steps]
        top = self.top(max((value for level in levels for value in level), default=0))
        gaps = list(self._visible(Step(*gap, ()) for gap in self.unwatched))
        # A short gap is drawn wider than it is, so it must not cover a step.
        short = [gap for gap in gaps if gap.end - gap.start < self.seconds * _MIN_WIDTH]
        id, order = escape(self.id), range(len(self.series))
        areas = (
            self._area(index, steps, levels, top)
            for index in (reversed(order) if self.stacked else order)
        )
        # One element per line, since a live page is sent only the lines that have changed.
        return "\n".join(
            (
                f'<figure class="chart" id="{id}">',
                f'<svg class="plot" role="img" aria-label="{escape(self.description)}">',
                f'<pattern id="{id}-hatch" width="7" height="7" patternUnits="userSpaceOnUse" '
                'patternTransform="rotate(45)"><rect width="7" height="7"/><path d="M1 0v7"/>'
                "</pattern>",
                *(self._grid_line(share, top) for share in (0, 0.5, 1)),
                *map(self._gap, short),
                f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" preserveAspectRatio="none">',
                *areas,
                "</svg>",
                *(self._rect(step, 'class="step"', self._values(step)) for step in steps),
                *(self._gap(gap) for gap in gaps if gap not in short),
                "</svg>",
                f'<div class="times">{self._times()}</div>',
                f"<figcaption>{self._legend(bool(gaps))}</figcaption>",
                "</figure>",
            )
        )

    def _visible(self, steps: Iterable[Step]) -> Iterator[Step]:
        """Clips the steps to the chart. Merges very narrow ones, and keeps the highest values."""
        min_seconds = self.seconds * _MIN_WIDTH
        previous: Step | None = None
        for start, end, values in steps:
            step = Step(max(start, self.start), min(end, self.end), values)
            if step.end <= step.start:
                continue
            if previous and step.end - previous.start <= min_seconds:
                previous = Step(previous.start, step.end, max(previous.values, values, key=sum))
                continue
            if previous:
                yield previous
            previous = step
        if previous:
            yield previous

    def _edges(self, step: Step) -> tuple[float, float]:
        """The left and right edges, as fractions of the width."""
        left = min((step.start - self.start) / self.seconds, 1 - _MIN_WIDTH)
        return left, max((step.end - self.start) / self.seconds, left + _MIN_WIDTH)

    def _area(
        self, index: int, steps: list[Step], levels: Sequence[Sequence[float]], top: float
    ) -> str:
        outline = []
        for step, level in zip(steps, levels, strict=True):
            if step.values[index] > 0:
                left, right = (edge * _WIDTH for edge in self._edges(step))
                y = _HEIGHT - max(level[index] / top * _HEIGHT, _MIN_BAR_HEIGHT)
                outline.append(f"M{left:.1f} {_HEIGHT}V{y:.1f}H{right:.1f}V{_HEIGHT}z")
        return f'<path class="area {escape(self.series[index].tone)}" d="{"".join(outline)}"/>'

    def _grid_line(self, share: float, top: float) -> str:
        y = f"{1 - share:.0%}"
        return (
            f'<line x2="100%" y1="{y}" y2="{y}"/>'
            f'<text x="-8" y="{y}">{escape(self.label(top * share))}</text>'
        )

    def _values(self, step: Step) -> str:
        pairs = zip(self.series, step.values, strict=True)
        return ", ".join(f"{self.label(value)} {series.name}" for series, value in pairs)

    def _gap(self, gap: Step) -> str:
        return self._rect(gap, f'fill="url(#{escape(self.id)}-hatch)"', "not watched")

    def _rect(self, step: Step, style: str, words: str) -> str:
        left, right = self._edges(step)
        return (
            f'<rect {style} x="{left:.2%}" width="{right - left:.2%}" height="100%">'
            f"<title>{_clock(step.start)} to {_clock(step.end)}: {escape(words)}</title></rect>"
        )

    def _times(self) -> str:
        """The time axis labels. The page's script converts them to the reader's time zone."""
        part = self.seconds / (_TIME_LABELS - 1)
        precision = "minute" if self.seconds >= _MINUTE_LABELS_FROM else "second"
        return "".join(
            f'<time datetime="{datetime.fromtimestamp(at, UTC):%FT%TZ}" data-local="{precision}">'
            f"{_clock(at)}</time>"
            for at in (self.start + part * index for index in range(_TIME_LABELS))
        )

    def _legend(self, has_gaps: bool) -> str:
        keys = [*self.series, *[Series("not watched", "hatched")] * has_gaps]
        return "".join(f'<span class="{escape(tone)}">{escape(name)}</span>' for name, tone in keys)


def _clock(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%d %b, %H:%M:%S} UTC"
