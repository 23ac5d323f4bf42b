"""The period that a request asks for."""

from django.core.exceptions import BadRequest
from django.http import QueryDict

from xpviz.core.objects.fields import format_time
from xpviz.features.history.filters import RANGES
from xpviz.features.report.logic.watched import Period
from xpviz.web.pages import CLOCK_SKEW, parse_moment

DEFAULT_RANGE = "7d"


def read_period(asked: QueryDict, now: float) -> Period:
    """A range such as `7d` counts back from `until`."""
    until = parse_moment(asked.get("until"), "until", future_too=True)
    until = now if until is None else until
    start = asked.get("since") or DEFAULT_RANGE
    since = until - RANGES[start] if start in RANGES else _moment(start)
    if since > now + CLOCK_SKEW:
        raise BadRequest(
            f"The period is in the future: it starts at {format_time(since)}, "
            f"and the time now is {format_time(now)}."
        )
    if until <= since:
        raise BadRequest(
            f"The end is not after the start: until is {format_time(until)}, "
            f"and since is {format_time(since)}."
        )
    return since, until


def _moment(since: str) -> float:
    try:
        return parse_moment(since, "since", future_too=True) or 0
    except BadRequest as error:
        raise BadRequest(f"{error} It may also be one of {', '.join(RANGES)}.") from error
