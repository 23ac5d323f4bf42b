"""The report's page."""

from collections import Counter
from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse

from xpviz.core.health import Health
from xpviz.features.history.filters import RANGES
from xpviz.features.report import charts
from xpviz.features.report.logic import wording
from xpviz.features.report.logic.figures import Figures, Times
from xpviz.features.report.periods import DEFAULT_RANGE
from xpviz.features.report.reading import read
from xpviz.features.report.tables import tables
from xpviz.store.queries.trees import Tally
from xpviz.web.clusters import get_cluster
from xpviz.web.pages import page, paged

ROWS = 20


def report(request: HttpRequest, cluster: str) -> HttpResponse:
    """The page is not live, because it is slow to compute and changing figures are hard to read."""
    row, status = get_cluster(cluster), 200
    since, until = request.GET.get("since") or DEFAULT_RANGE, request.GET.get("until")
    context: dict[str, Any] = {"ranges": RANGES, "range": "" if until else since}
    try:
        reading = read(request, row)
    except BadRequest as error:
        # The form stays, because a time is often wrong only while it is being typed.
        context["error"], status = str(error), 400
    else:
        context |= {
            "reading": reading,
            "watched": reading.report.watched,
            "total": _shown(reading.report.total),
            "charts": charts.of(reading.report),
            "tables": [
                (table, shown, [(each, _shown(each.figures)) for each in shown])
                for table in tables(row, reading.report)
                for shown in [paged(request, table.rows, ROWS, f"{table.id}s")]
            ],
            "definitions": wording.DEFINITIONS,
        }
    options: dict[str, Any] = {"section": "overview", "follow_counts": False, "status": status}
    return page(request, row, "report/report.html", context, **options)


def _shown(figures: Figures) -> dict[str, Any]:
    ready, recovery, known = figures.time_to_ready, figures.time_to_recover, figures.milliseconds
    return {
        "figures": figures,
        "healthy": wording.healthy(figures),
        "breakdown": wording.breakdown(figures),
        "tally": Tally("", known - Counter({Health.UNKNOWN: known[Health.UNKNOWN]})),
        "failing": wording.length(figures.failing_seconds or None),
        "ready": _times(ready, wording.ready_counts(ready)),
        "recovery": _times(recovery, wording.recovery_counts(recovery)),
    }


def _times(times: Times, counts: str) -> dict[str, str]:
    p90 = wording.length(times.p90) if times.measured else ""
    return {"median": wording.length(times.median), "p90": p90, "counts": counts}
