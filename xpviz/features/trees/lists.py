"""A namespace's trees, as flowcharts."""

from typing import Any

from django.core.exceptions import BadRequest
from django.db.models.query import EmptyQuerySet
from django.http import HttpRequest, HttpResponse

from xpviz.core.health import TREE_HEALTHS
from xpviz.features.trees.cards import cards
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.store.queries import trees
from xpviz.store.queries.trees import TreeFilter
from xpviz.store.visibility import failing_in_unseen_trees
from xpviz.web.clusters import get_cluster
from xpviz.web.links import namespace_named
from xpviz.web.pages import page, paged

TREES_PER_PAGE = 12
VISITORS_PER_PAGE = 6


def read_filter(request: HttpRequest, namespace: str | None) -> TreeFilter:
    return TreeFilter(
        namespace, *(request.GET.get(name, "").strip() for name in ("health", "kind", "label", "q"))
    )


def namespace(request: HttpRequest, cluster: str, slug: str) -> HttpResponse:
    row, name = get_cluster(cluster), namespace_named(slug)
    context = _listing(request, row, name) | {"namespace": name, "slug": slug}
    context["failing_elsewhere"] = failing_in_unseen_trees(cluster, name)
    status = 400 if context["mistake"] else 200
    return page(
        request,
        row,
        "trees/namespace.html",
        context,
        follow=[topics.namespace(name)],
        follow_counts=False,
        status=status,
    )


def _listing(request: HttpRequest, cluster: Cluster, name: str) -> dict[str, Any]:
    wanted = read_filter(request, name)
    try:
        own, elsewhere = trees.matching(cluster.name, wanted), trees.visiting(cluster.name, wanted)
        rows = paged(request, own, TREES_PER_PAGE)
        # Django would compile two queries to find that an empty QuerySet is empty.
        others = [] if isinstance(elsewhere, EmptyQuerySet) else elsewhere
        visitors, mistake = paged(request, others, VISITORS_PER_PAGE, "visitors"), ""
    except BadRequest as error:
        # The form stays on the page, since a selector is incomplete while it is being typed.
        rows = visitors = paged(request, [], TREES_PER_PAGE)
        mistake = str(error)
    kinds = trees.TreeCounts(cluster.name, name).by("kind")
    return {
        "filter": wanted,
        "mistake": mistake,
        "filtered": wanted != TreeFilter(name),
        "tree_page": rows,
        "cards": cards(cluster, rows, name),
        "visitor_page": visitors,
        "visitors": cards(cluster, visitors, name),
        "visitors_first": rows and visitors and visitors[0].rank < rows[0].rank,
        "match_count": rows.paginator.count + visitors.paginator.count,
        "total": trees.combined(kinds),
        "kinds": sorted({*(tally.name for tally in kinds), wanted.kind} - {""}),
        "healths": TREE_HEALTHS,
    }
