"""The Problems page."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from xpviz.features.incidents.problems import with_incidents
from xpviz.store import topics
from xpviz.store.queries import incidents
from xpviz.store.queries import problems as store
from xpviz.web.clusters import get_cluster
from xpviz.web.pages import page, paged, parse_category

PROBLEMS_PER_PAGE = 20
TREES_NAMED, TREES_NAMED_WHEN_ALONE = 8, 1000


def problems(request: HttpRequest, cluster: str) -> HttpResponse:
    row, key = get_cluster(cluster), request.GET.get("problem", "")
    category = parse_category(request.GET.get("category", ""))
    groups = paged(request, store.grouped(cluster, key, category), PROBLEMS_PER_PAGE)
    shown = store.detailed(cluster, groups, TREES_NAMED_WHEN_ALONE if key else TREES_NAMED)
    context: dict[str, Any] = {
        "problem_page": groups,
        "problem_count": store.count(cluster) if key or category else groups.paginator.count,
        "problems": with_incidents(cluster, shown),
    }
    if key and not shown:
        context["past"] = incidents.first_with(cluster, key, incidents.spans(cluster, problem=key))
    return page(
        request, row, "problems/problems.html", context, section="problems", follow=[topics.TREES]
    )
