"""The report's text, which its page, its exports and the API share."""

from collections.abc import Iterator
from typing import NamedTuple

from xpviz.core.health import Health
from xpviz.core.objects.words import DAY, HOUR, counted, fine_duration, listed
from xpviz.features.report.logic.figures import Figures, Times
from xpviz.features.report.logic.report import Report
from xpviz.features.report.logic.watched import WatchedTime

NONE = "\N{EN DASH}"
DEFINITIONS = {
    "Healthy": "The time in which trees were healthy, as a share of the time in which their "
    "health was known. Time spent progressing (as during creation), paused or deleting counts as "
    "not healthy. Time that was not watched, or had unknown health, is not counted.",
    "Failing": "The time in which trees were failing or missing, added up over the trees. "
    "Failures is the number of separate times that this happened to a tree.",
    "Time to Ready": "From the creation of a tree's root until it was first Ready, for roots that "
    "became Ready in the period. It is not measured if xpviz was not watching at that moment. "
    "Never Ready counts the trees that were deleted before that moment, or had not reached it at "
    "the period's end.",
    "Incidents": "Incidents that were open during any watched part of the period, including "
    "warnings. In each row, an incident lasts from when it reached the first of the row's trees "
    "until it left the last. A problem that returns within 30 minutes continues its incident.",
    "Time to recover": "From an incident's beginning, even before the period, to its end in the "
    "period. It is not measured if xpviz did not see both, or if a deletion ended it.",
    "90th percentile": "The shortest measured time that at least 90% of the times do not exceed. "
    "With fewer than ten times, it is the longest one.",
    "Rows": "A tree counts under its root's kind and namespace, while it existed, and under the "
    "Composition that it had at the time. The worst offenders were failing for longest, and then "
    "not healthy for longest.",
}


def percent(part: int, whole: int, digits: int = 2) -> str:
    """A percentage without the `%`. It is rounded down, so 99.999 is not shown as 100."""
    scale = 10**digits
    return f"{part * 100 * scale // whole / scale:.{digits}f}".rstrip("0").rstrip(".")


def share(part: int, whole: int) -> str:
    if not whole:
        return NONE
    number = percent(part, whole)
    return "<0.01%" if part and number == "0" else f"{number}%"


def healthy(figures: Figures) -> str:
    return share(figures.milliseconds[Health.HEALTHY], figures.known)


def breakdown(figures: Figures) -> str:
    """The shares of the time that was not healthy."""
    return ", ".join(
        f"{share(figures.milliseconds[health], figures.known)} {health}"
        for health in Health
        if figures.milliseconds[health] and not health.fine and health is not Health.UNKNOWN
    )


def length(seconds: float | None) -> str:
    if seconds is None:
        return NONE
    if seconds >= 3 * HOUR:
        # Whole days would show 71 hours as 2 days.
        size, unit = (HOUR, "h") if seconds < 2 * DAY else (DAY, "days")
        return f"{seconds / size:,.1f}".removesuffix(".0") + f" {unit}"
    return "<1 s" if 0 < seconds < 1 else fine_duration(seconds)


def failing(figures: Figures) -> str:
    return length(figures.failing_seconds or None)


class FormattedTimes(NamedTuple):
    median: str
    p90: str
    """Empty if nothing was measured."""
    counts: str

    def __str__(self) -> str:
        times = f"{self.median} / {self.p90}" if self.p90 else self.median
        return f"{times} ({self.counts})" if self.counts else times


def time_to_ready(figures: Figures) -> FormattedTimes:
    return _format_times(figures.time_to_ready, "never Ready")


def time_to_recover(figures: Figures) -> FormattedTimes:
    return _format_times(figures.time_to_recover, "still open")


def _format_times(times: Times, unfinished: str) -> FormattedTimes:
    by_label = {"measured": times.measured, "not measured": times.unmeasured}
    by_label[unfinished] = times.unfinished
    counts = ", ".join(f"{count:,} {label}" for label, count in by_label.items() if count)
    return FormattedTimes(length(times.median), length(times.p90) if times.measured else "", counts)


def left_out(report: Report, first_watched: float | None, now: float) -> Iterator[str]:
    if report.watched.gaps:
        yield _unwatched(report.watched, first_watched or now, now)
    if unknown := report.total.milliseconds[Health.UNKNOWN]:
        part = share(unknown, report.total.milliseconds.total())
        yield f"Health was unknown for {part} of the trees' watched time. That is left out."


def _unwatched(watched: WatchedTime, first: float, now: float) -> str:
    start, end = watched.start, watched.end
    clipped = ((max(began, first), min(ended, now)) for began, ended in watched.gaps)
    gaps = [ended - began for began, ended in clipped if began < ended]
    lengths = {
        "before the stored history begins": min(first, now, end) - start,
        f"in {counted(len(gaps), 'gap')}": sum(gaps),
        "in the future": end - max(now, start),
    }
    parts = [f"{length(seconds)} {when}" for when, seconds in lengths.items() if seconds > 0]
    if not watched.total:
        return f"xpviz watched none of this period: {listed(parts)}."
    part = share(watched.total, round((end - start) * 1000))
    return f"xpviz watched {part} of this period. The rest is left out: {listed(parts)}."
