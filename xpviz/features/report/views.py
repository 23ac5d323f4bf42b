"""The report's page."""

from collections import Counter
from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse

from xpviz.core.health import Health
from xpviz.features.history.filters import RANGES
from xpviz.features.report import charts
from xpviz.features.report.loading import DEFAULT_RANGE, load_report
from xpviz.features.report.logic import wording
from xpviz.features.report.logic.figures import Figures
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
        result = load_report(request, row)
    except BadRequest as error:
        # Keep the form on the page, because a time is often invalid only while it is being typed.
        context["error"], status = str(error), 400
    else:
        context |= {
            "result": result,
            "watched": result.report.watched,
            "total": _formatted(result.report.total),
            "charts": charts.of(result.report),
            "tables": [
                (table, shown, [(each, _formatted(each.figures)) for each in shown])
                for table in tables(row, result.report)
                for shown in [paged(request, table.rows, ROWS, f"{table.id}s")]
            ],
            "definitions": wording.DEFINITIONS,
        }
    options: dict[str, Any] = {"section": "overview", "follow_counts": False, "status": status}
    return page(request, row, "report/report.html", context, **options)


def _formatted(figures: Figures) -> dict[str, Any]:
    times = figures.milliseconds
    return {
        "figures": figures,
        "healthy": wording.healthy(figures),
        "breakdown": wording.breakdown(figures),
        "tally": Tally("", times - Counter({Health.UNKNOWN: times[Health.UNKNOWN]})),
        "failing": wording.failing(figures),
        "ready": wording.time_to_ready(figures),
        "recovery": wording.time_to_recover(figures),
    }
