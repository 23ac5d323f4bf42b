"""Builds the report for the period in a request, with notes on what it leaves out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlencode

from django.core.exceptions import BadRequest
from django.http import HttpRequest, QueryDict

from xpviz.core.objects.fields import format_time
from xpviz.core.objects.words import counted
from xpviz.features.history.filters import RANGES
from xpviz.features.history.queries import first_watched
from xpviz.features.report import queries
from xpviz.features.report.logic import wording
from xpviz.features.report.logic.report import Report
from xpviz.features.report.logic.watched import Period
from xpviz.store.models import Cluster
from xpviz.store.permissions import is_limited
from xpviz.web.pages import CLOCK_SKEW, parse_moment

DEFAULT_RANGE = "7d"


@dataclass(frozen=True)
class ReportWithNotes:
    report: Report
    as_of: int
    notes: list[str]

    @property
    def query(self) -> str:
        """A query string with absolute times, so that a link always gives the same period."""
        period = {"since": self.report.watched.start, "until": self.report.watched.end}
        return urlencode({name: format_time(at) for name, at in period.items()}, safe=":")


def load_report(request: HttpRequest, cluster: Cluster) -> ReportWithNotes:
    now = math.ceil(cluster.now)
    report = queries.report(cluster, *_parse_period(request.GET, now), now)
    return ReportWithNotes(report, now, list(_notes(cluster, report, now)))


def _notes(cluster: Cluster, report: Report, now: float) -> Iterator[str]:
    if cluster.origin == "file":
        yield "A file has no history, so there is nothing to report."
        return
    if cluster.origin == "demo":
        yield "This is a demo. The six hours before its start are scripted, and count as watched."
    yield from wording.left_out(report, first_watched(cluster.name), now)
    if is_limited():
        yield "Only the trees that you may see are counted."
    if queries.was_narrowed(cluster.name, report.watched.start, report.watched.end):
        yield "While only some namespaces were watched, the trees of the others are left out."
    if kinds := cluster.unreadable_kinds:
        yield f"{counted(len(kinds), 'kind')} cannot be read now, so trees may be missing."


def _parse_period(params: QueryDict, now: float) -> Period:
    """A range such as `7d` counts back from `until`."""
    until = parse_moment(params.get("until"), "until", future_too=True)
    until = now if until is None else until
    start = params.get("since") or DEFAULT_RANGE
    since = until - RANGES[start] if start in RANGES else _parse_since(start)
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


def _parse_since(since: str) -> float:
    try:
        return parse_moment(since, "since", future_too=True) or 0
    except BadRequest as error:
        raise BadRequest(f"{error} It may also be one of {', '.join(RANGES)}.") from error
