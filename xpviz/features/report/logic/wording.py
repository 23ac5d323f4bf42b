"""The report in words, which its page, its exports and the API share."""

from collections.abc import Iterator

from xpviz.core.health import Health
from xpviz.core.objects.words import DAY, HOUR, counted, fine_duration, listed
from xpviz.features.report.logic.figures import Figures, Times
from xpviz.features.report.logic.report import Report
from xpviz.features.report.logic.watched import Watched

NONE = "\N{EN DASH}"
DEFINITIONS = {
    "Healthy": "The time in which trees were healthy, as a share of the time in which their "
    "health was known. Time spent progressing (as during creation), paused or deleting counts as "
    "not healthy. Time that was not watched, or had unknown health, is left out of both.",
    "Failing": "The time in which trees were failing or missing, added up over the trees. "
    "Failures is how many separate times a tree was so.",
    "Time to Ready": "From the creation of a tree's root until it was first Ready, for roots that "
    "became Ready in the period. It is not measured if xpviz was not watching at that moment. "
    "Never Ready counts the trees that were deleted before that moment, or had not reached it at "
    "the period's end.",
    "Incidents": "Those that lasted during any watched part of the period, warnings too. A row "
    "counts an incident from the first of its own trees to the last. A problem that returns "
    "within 30 minutes continues its incident.",
    "Time to recover": "From an incident's beginning, even before the period, to its end in the "
    "period. It is not measured if xpviz did not see both, or if a deletion ended it.",
    "90th percentile": "The shortest measured time that at least 90% do not exceed. Of fewer than "
    "ten, it is the longest.",
    "Rows": "A tree counts under its root's kind and namespace, while it existed, and under the "
    "Composition that it had at the time. The worst offenders were failing for longest, and then "
    "not healthy for longest.",
}


def percent(part: int, whole: int, digits: int = 2) -> str:
    """A number without its sign. It is rounded down, so that only the whole is 100."""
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


def ready_counts(times: Times) -> str:
    return _counts(times, "never Ready")


def recovery_counts(times: Times) -> str:
    return _counts(times, "still open")


def _counts(times: Times, unfinished: str) -> str:
    words = {"measured": times.measured, "not measured": times.unmeasured}
    words[unfinished] = times.unfinished
    return ", ".join(f"{count:,} {word}" for word, count in words.items() if count)


def left_out(report: Report, first_watched: float | None, now: float) -> Iterator[str]:
    if report.watched.gaps:
        yield _unwatched(report.watched, first_watched or now, now)
    if unknown := report.total.milliseconds[Health.UNKNOWN]:
        part = share(unknown, report.total.milliseconds.total())
        yield f"Health was unknown for {part} of the trees' watched time. That is left out."


def _unwatched(watched: Watched, first: float, now: float) -> str:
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
