"""Reads the rows from which a report is computed."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from xpviz.core.objects.words import DAY
from xpviz.features.report.logic import rows
from xpviz.features.report.logic.report import Report, build
from xpviz.features.report.logic.watched import Period, WatchedTime, steps
from xpviz.store.bulk import quoted
from xpviz.store.models import Cluster, Incident, IncidentMember, TreePeriod, Verdict, WatchPeriod
from xpviz.store.permissions import is_limited
from xpviz.store.visibility import select

PERIOD_COLUMNS = rows.TreePeriod.__match_args__
# SQLite uses a partial index only if its condition is written in the same way.
_NOT_HEALTHY = "NOT (health = 'healthy')"
# A query takes a limited number of parameters.
_MAX_NAMESPACES = 400


def report(cluster: Cluster, since: float, until: float, now: float) -> Report:
    name, watched = cluster.name, watched_time(cluster, since, until, now)
    if not watched.total:
        return build(watched, (), (), ())
    overlapping = "began < %s AND (ended IS NULL OR ended > %s)"
    stored = select(TreePeriod, name, quoted(PERIOD_COLUMNS), overlapping, (until, since))
    periods = [rows.TreePeriod(*row) for row in stored]
    # Filter by namespace, so that a tenant's report does not read the whole cluster's verdicts.
    namespaces = list({period.namespace for period in periods})
    can_filter = is_limited() and len(namespaces) < _MAX_NAMESPACES
    filters = {"namespace": namespaces} if can_filter else {}
    start, end = watched.periods[0][0], watched.periods[-1][1]
    found = unhealthy_verdicts(name, start, end, now, DAY, **filters)
    return build(watched, periods, found, _members(name, start, end))


def _members(cluster: str, start: float, end: float) -> list[rows.Member]:
    """The members of a period's incidents. `incidents.between` would read far more columns."""
    during = "cluster = %s AND began <= %s AND (ended IS NULL OR ended >= %s)"
    where = f"incident IN (SELECT uid FROM {Incident._meta.db_table} WHERE {during})"
    columns = quoted(rows.Member._fields)
    stored = select(IncidentMember, cluster, columns, where, (cluster, end, start))
    return list(map(rows.Member._make, stored))


def watched_time(cluster: Cluster, start: float, end: float, now: float) -> WatchedTime:
    if cluster.origin == "file":
        return WatchedTime((), start, end)
    periods = watch_periods(cluster.name, start, end)
    if cluster.state == "live" and cluster.as_of:
        # The end of the current period is stored only with each heartbeat.
        periods.append((cluster.as_of, now))
    return WatchedTime(periods, start, end)


def watch_periods(cluster: str, start: float, end: float) -> list[Period]:
    return select(WatchPeriod, cluster, "began, ended", "ended >= %s AND began < %s", (start, end))


def was_narrowed(cluster: str, start: float, end: float) -> bool:
    """Whether -n was given for some of a period."""
    stored = select(WatchPeriod, cluster, "namespaces", "ended > %s AND began < %s", (start, end))
    return any(namespaces != "[]" for (namespaces,) in stored)


def unhealthy_verdicts(
    cluster: str, start: float, end: float, now: float, page_seconds: float, **equal: Any
) -> Iterator[rows.UnhealthyVerdict]:
    """The verdicts of a period that are not healthy, in the order in which they ended.

    They are read `page_seconds` at a time, because a month of flapping would take much memory.
    """

    def read(where: str, *values: float) -> list[Any]:
        columns, test = "root, health, began, ended", f"{_NOT_HEALTHY} AND began < %s AND {where}"
        return select(Verdict, cluster, columns, test, (end, *values), **equal)

    # Read open verdicts first, so that one that ends meanwhile is not lost. Its copy is skipped.
    still_open = {(row[0], row[2]): row for row in read("ended IS NULL")}
    pages = steps(start, max(start, now), page_seconds)
    for after, until in (*pages, (pages[-1][1], float(2**40))):
        found = sorted(read("ended > %s AND ended <= %s", after, until), key=itemgetter(3))
        if until > now - DAY:
            found = [row for row in found if (row[0], row[2]) not in still_open]
        yield from found
    yield from still_open.values()
