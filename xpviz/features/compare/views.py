"""The page that compares two trees."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse

from xpviz.core.objects.fields import format_time
from xpviz.core.objects.words import duration
from xpviz.features.compare import queries
from xpviz.features.compare.logic.comparison import compare
from xpviz.features.compare.queries import Side, SideRef
from xpviz.features.history import queries as history
from xpviz.store import topics
from xpviz.web.pages import page, paged, parse_id

NODES_PER_PAGE = 40
MAX_SUGGESTED = 24
_AGES = (3600, 86400, 7 * 86400)


def comparison(request: HttpRequest, cluster: str, id: str) -> HttpResponse:
    try:
        own = queries.get_side(SideRef(cluster, parse_id(id), None))
    except Http404:
        # The node may exist only in an earlier state of a tree.
        own = queries.get_side(queries.parse_sides(cluster, id, request.GET)[0])
    context: dict[str, Any] = {"own": own, "namespace": own.root.namespace}
    follow, status = [topics.tree(own.root)], 200
    try:
        refs = queries.parse_sides(cluster, id, request.GET)
        context["times"] = [format_time(each.at) for each in refs]
        if refs[0] != refs[1]:
            left, right = map(queries.get_side, refs)
            context |= _comparison_context(request, left, right)
            follow += [topics.tree(right.root)] if right.cluster.name == cluster else []
    except (BadRequest, Http404) as error:
        # The form stays, so that the other tree or the time can be corrected.
        context["error"], status = str(error), 404 if isinstance(error, Http404) else 400
    if "found" not in context:
        twins, unchecked = queries.twins(own)
        moments = list(_suggested_times(own))
        context |= {"twins": twins[:MAX_SUGGESTED], "unchecked": unchecked, "moments": moments}
    return page(request, own.cluster, "compare/compare.html", context, follow=follow, status=status)


def _comparison_context(request: HttpRequest, left: Side, right: Side) -> dict[str, Any]:
    found = compare(queries.tree_state(left), queries.tree_state(right))
    everything = request.GET.get("generated") == "1"
    listed = [
        (node, node.all_fields if everything else node.fields)
        for node in found.nodes
        if node.state != "same" or (everything and node.all_fields)
    ]
    return {
        "found": found,
        "same_versions": [version for version in found.versions if version.same],
        "other_versions": [version for version in found.versions if not version.same],
        "sides": (left, right),
        "in_one_cluster": left.cluster.name == right.cluster.name,
        "nodes": paged(request, listed, NODES_PER_PAGE),
        "same_count": len(found.nodes) - len(listed),
        "everything": everything,
    }


def _suggested_times(side: Side) -> Iterator[tuple[str, str | None]]:
    """Suggested past times, each with its label."""
    now, name = side.cluster.now, side.cluster.name
    first = history.first_watched(name)
    if first is None or side.cluster.origin == "file":
        return
    start = max(first, side.tree.root.created or 0)
    for switch in history.switches(name, (n.id for n in side.tree.nodes if n.revision), start, 3):
        # A child's edit can be stored a moment before the move that caused it.
        if switch.at - 2 > start:
            yield f"Before {switch.id.label} {switch.summary}", format_time(int(switch.at - 1))
    for age in _AGES:
        if now - age > start:
            yield f"{duration(age)} ago", format_time((now - age) // 60 * 60 + 60)
    if start == first:
        yield "When history begins", format_time(first)
