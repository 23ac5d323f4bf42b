"""The page of one tree."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.safestring import mark_safe

from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.tree import Node, Tree
from xpviz.features.history.swimlanes import swimlanes
from xpviz.features.integrations.context import tree_context
from xpviz.features.trees.drawer import drawer
from xpviz.features.trees.lookup import is_in_gap, whole_tree
from xpviz.features.trees.source import renderable_xr, with_sources
from xpviz.features.trees.verdict import verdict
from xpviz.features.trees.waterfall import waterfall_context, waterfall_of
from xpviz.render import svg
from xpviz.render.outline import Folding, outline
from xpviz.render.scene import scene
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.store.queries.trees import StoredTree
from xpviz.web.clusters import get_cluster
from xpviz.web.pages import page, parse_id, parse_moment


def tree(request: HttpRequest, cluster: str, id: str) -> HttpResponse:
    row, top, at = get_cluster(cluster), parse_id(id), parse_moment(request.GET.get("at"))
    try:
        whole = whole_tree(row, top, at, deleted_too=True)
    except Http404 as error:
        if at is None:
            raise
        return _absent_page(request, row, top, at, str(error))
    stored, root = with_sources(cluster, whole.under(top), at), whole.tree.root.id
    selected = next((id for id in ids_in(request, "node") if id in stored.tree.by_id), None)
    context = {
        **_heading(row, whole, stored, at),
        **_body(request, row, stored.tree, selected, at or stored.ended or row.now),
        **verdict(row, root, stored, live=at is None and not stored.ended),
        "lanes": swimlanes(request, row, root, stored, at) if row.origin != "file" else None,
        "render_xr": renderable_xr(cluster, stored.tree.nodes[:2]),
        "around": tree_context(row, whole.tree.root, stored.tree),
        "drawer": selected and drawer(request, row, whole.tree, selected, at),
    }
    follow = [topics.tree(root), topics.resource(selected or top)]
    # The verdict says how many other trees have the same cause.
    counts = bool(stored.tree.causes)
    return page(request, row, "trees/tree.html", context, follow=follow, follow_counts=counts)


def _absent_page(
    request: HttpRequest, cluster: Cluster, top: ResourceId, at: float, reason: str
) -> HttpResponse:
    """Keep the swimlanes, so that a user who drags to before the tree existed can drag back."""
    whole = whole_tree(cluster, top, None, deleted_too=True)
    stored, root = whole.under(top), whole.tree.root.id
    context = {
        **_heading(cluster, whole, stored, at),
        "absent": reason,
        "lanes": swimlanes(request, cluster, root, stored, at),
    }
    return page(
        request, cluster, "trees/tree.html", context, follow=[topics.tree(root)], status=404
    )


def _heading(
    cluster: Cluster, whole: StoredTree, stored: StoredTree, at: float | None
) -> dict[str, Any]:
    top = stored.tree.root
    return {
        "stored": stored,
        "tree": stored.tree,
        "top": top,
        "ancestors": whole.tree.path_to(top.id)[:-1],
        "namespace": whole.tree.root.id.namespace,
        "composed_by": next((node for node in stored.tree.nodes[:2] if node.composition), None),
        "at": at,
        "then": at or stored.ended or cluster.now,
        "in_gap": is_in_gap(cluster, whole, at),
    }


def _body(
    request: HttpRequest, cluster: Cluster, shown: Tree, selected: ResourceId | None, then: float
) -> dict[str, Any]:
    if request.GET.get("view") == "waterfall":
        found = waterfall_of(cluster.name, shown, then)
        return {"selected": selected, "waterfall": waterfall_context(found, then)}
    folding = read_folding(request, Folding(), selected)
    dependencies = request.GET.get("deps") == "1"
    body: dict[str, Any] = {"folding": folding, "selected": selected, "dependencies": dependencies}
    if request.GET.get("view") == "table":
        items = outline(shown, folding)
        return body | {"rows": [(item, items[item.parent].node) for item in items]}
    drawn = scene(shown, folding, dependencies)
    return body | {
        "scene": drawn,
        "listed": _by_kind(drawn.listed),
        "drawing": mark_safe(svg.draw(drawn, selected=selected, link="")),
    }


def _by_kind(nodes: list[Node]) -> list[tuple[str, list[Node]]]:
    """Kinds with an unhealthy node come first."""
    kinds: dict[str, list[Node]] = {}
    for node in sorted(nodes, key=lambda node: (node.health.fine, node.id.kind)):
        kinds.setdefault(node.id.kind, []).append(node)
    return list(kinds.items())


def read_folding(request: HttpRequest, defaults: Folding, selected: ResourceId | None) -> Folding:
    return replace(
        defaults,
        only_problems=request.GET.get("problems") == "1",
        collapsed=frozenset(ids_in(request, "collapse")),
        unfolded=frozenset(ids_in(request, "unfold")),
        selected=selected,
    )


def ids_in(request: HttpRequest, parameter: str) -> list[ResourceId]:
    """Ids that cannot be parsed are ignored, so that a damaged link still opens the page."""
    found = []
    for value in request.GET.getlist(parameter):
        with suppress(ValueError):
            found.append(ResourceId.parse(value))
    return found
