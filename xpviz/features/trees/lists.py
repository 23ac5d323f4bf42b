"""A namespace's trees, as flowcharts."""

from django.core.exceptions import BadRequest
from django.db.models.query import EmptyQuerySet
from django.http import HttpRequest, HttpResponse

from xpviz.core.health import TREE_HEALTHS
from xpviz.features.trees.cards import cards
from xpviz.store import topics
from xpviz.store.queries import trees
from xpviz.store.queries.trees import TreeFilter
from xpviz.store.visibility import failing_in_unseen_trees
from xpviz.web.clusters import get_cluster
from xpviz.web.links import namespace_named
from xpviz.web.pages import page, paged

TREES_PER_PAGE = 12
ELSEWHERE_PER_PAGE = 6


def read_filter(request: HttpRequest, namespace: str | None) -> TreeFilter:
    return TreeFilter(
        namespace, *(request.GET.get(name, "").strip() for name in ("health", "kind", "label", "q"))
    )


def namespace(request: HttpRequest, cluster: str, slug: str) -> HttpResponse:
    row, name = get_cluster(cluster), namespace_named(slug)
    wanted = read_filter(request, name)
    try:
        rows = paged(request, trees.matching(cluster, wanted), TREES_PER_PAGE)
        others = trees.rooted_elsewhere(cluster, wanted)
        # Django would compile two queries to find that an empty QuerySet is empty.
        is_empty = isinstance(others, EmptyQuerySet)
        elsewhere = paged(request, [] if is_empty else others, ELSEWHERE_PER_PAGE, "visitors")
        filter_error = ""
    except BadRequest as error:
        # Keep the form on the page, because a selector is invalid while it is being typed.
        rows = elsewhere = paged(request, [], TREES_PER_PAGE)
        filter_error = str(error)
    kinds = trees.TreeCounts(cluster, name).by("kind")
    context = {
        "namespace": name,
        "slug": slug,
        "filter": wanted,
        "filter_error": filter_error,
        "filtered": wanted != TreeFilter(name),
        "tree_page": rows,
        "cards": cards(row, rows, name),
        "elsewhere_page": elsewhere,
        "elsewhere_cards": cards(row, elsewhere, name),
        "elsewhere_first": rows and elsewhere and elsewhere[0].rank < rows[0].rank,
        "match_count": rows.paginator.count + elsewhere.paginator.count,
        "total": trees.combined(kinds),
        "kinds": sorted({*(tally.name for tally in kinds), wanted.kind} - {""}),
        "healths": TREE_HEALTHS,
        "failing_elsewhere": failing_in_unseen_trees(cluster, name),
    }
    return page(
        request,
        row,
        "trees/namespace.html",
        context,
        follow=[topics.namespace(name)],
        follow_counts=False,
        status=400 if filter_error else 200,
    )
