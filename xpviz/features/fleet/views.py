"""The overview, the problems and the resources of all clusters."""

from collections import defaultdict
from typing import Any

import orjson
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from xpviz.features.fleet.problems import merge_problems, with_details
from xpviz.features.fleet.status import ClusterStatus, cluster_statuses
from xpviz.features.problems.views import PROBLEMS_PER_PAGE
from xpviz.features.resources import views as inventory
from xpviz.features.trees import overview as one_cluster
from xpviz.store import topics
from xpviz.store.permissions import is_limited
from xpviz.store.queries import trees
from xpviz.store.queries.problems import for_overview
from xpviz.web.clusters import present_time, served
from xpviz.web.pages import paged, parse_category

CLUSTERS_WITH_DETAILS, TREES_LISTED = 3, 5


def home(request: HttpRequest) -> HttpResponse:
    several = (len(settings.SERVED_CLUSTERS) or served().count()) > 1
    return _overview(request) if several else one_cluster.home(request)


def _overview(request: HttpRequest) -> HttpResponse:
    statuses = cluster_statuses()
    counted = [(status.current, status.tally) for status in statuses if status.tally]
    all_problems = merge_problems(statuses)
    context = {
        "total": trees.combined(tally for current, tally in counted if current),
        "outdated": sum(tally.total for current, tally in counted if not current),
        "problems": with_details(for_overview(all_problems), 1, 1),
    }
    return _page(request, "overview", statuses, context)


def problems(request: HttpRequest) -> HttpResponse:
    statuses = cluster_statuses()
    key, category = request.GET.get("problem", ""), parse_category(request.GET.get("category", ""))
    found = merge_problems(statuses)
    matching = [p for p in found if key in ("", p.problem) and category in ("", p.category)]
    shown = paged(request, matching, PROBLEMS_PER_PAGE)
    detailed = with_details(shown, None if key else CLUSTERS_WITH_DETAILS, TREES_LISTED)
    return _page(request, "problems", statuses, {"problem_page": shown, "problems": detailed})


def resources(request: HttpRequest, is_search: bool = False) -> HttpResponse:
    def frame(context: dict[str, Any]) -> HttpResponse:
        template = "resources/resources.html"
        response = _page(request, "resources", cluster_statuses(), context, template)
        response.status_code = inventory.status_of(context)
        return response

    return inventory.respond(request, None, frame, is_search)


def _page(
    request: HttpRequest,
    section: str,
    statuses: list[ClusterStatus],
    context: dict[str, Any],
    template: str = "",
) -> HttpResponse:
    gaps = defaultdict(list)
    for status in sorted(statuses, key=lambda status: status.cluster.name):
        if status.gap:
            gaps[status.gap].append(status.cluster)
    common = {
        "section": section,
        "now": present_time(),
        "limited": is_limited(),
        "partial": is_limited() or bool(gaps),
        "statuses": statuses,
        "gaps": dict(gaps),
        "stale_count": sum(status.cluster.state == "stale" for status in statuses),
        "problem_count": len({g.problem for status in statuses for g in status.problems}),
        "version": sum(status.cluster.version for status in statuses),
        # Follow only the counts, because with many clusters some tree is always changing.
        "follow": orjson.dumps([topics.COUNTS]).decode(),
    }
    return render(request, template or f"fleet/{section}.html", common | context)
