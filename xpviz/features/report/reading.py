"""The report that a request asks for, with its caveats."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import HttpRequest

from xpviz.core.objects.fields import format_time
from xpviz.core.objects.words import counted
from xpviz.features.history.queries import first_watched
from xpviz.features.report import queries
from xpviz.features.report.logic import wording
from xpviz.features.report.logic.report import Report
from xpviz.features.report.periods import read_period
from xpviz.store.models import Cluster
from xpviz.store.permissions import is_limited


@dataclass(frozen=True)
class Reading:
    report: Report
    as_of: int
    notes: list[str]

    @property
    def query(self) -> str:
        """Asks for the same period at any later time."""
        period = {"since": self.report.watched.start, "until": self.report.watched.end}
        return urlencode({name: format_time(at) for name, at in period.items()}, safe=":")


def read(request: HttpRequest, cluster: Cluster) -> Reading:
    now = math.ceil(cluster.now)
    report = queries.report(cluster, *read_period(request.GET, now), now)
    return Reading(report, now, list(_notes(cluster, report, now)))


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
    if kinds := {entry["kind"] for entry in cluster.unreadable}:
        yield f"{counted(len(kinds), 'kind')} cannot be read now, so trees may be missing."
