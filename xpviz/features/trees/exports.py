"""Downloads of what a page shows, with its notices. The browser makes the PNG, from the SVG."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.http import Http404, HttpRequest, HttpResponse

from xpviz.core.objects.words import counted, listed
from xpviz.core.tree.kubectl import tree_in_cluster
from xpviz.core.tree.tree import Tree
from xpviz.features.history.advice import with_change
from xpviz.features.trees.captions import cluster_view, since_by_root, tree_view
from xpviz.features.trees.lists import read_filter
from xpviz.features.trees.lookup import whole_tree
from xpviz.features.trees.source import with_sources
from xpviz.features.trees.views import ids_in, read_folding
from xpviz.render.diagrams import CLUSTER_SCOPED
from xpviz.render.exports import EXPORTS
from xpviz.render.markdown import MAX_CAUSES
from xpviz.render.view import WHOLE, View
from xpviz.store.models import Cluster
from xpviz.store.queries import trees
from xpviz.store.queries.trees import StoredTree, Tally, TreeFilter
from xpviz.store.visibility import failing_in_unseen_trees
from xpviz.web.clusters import get_cluster
from xpviz.web.downloads import attachment
from xpviz.web.links import absolute, namespace_named, namespace_url, tree_url
from xpviz.web.pages import parse_id, parse_moment


def tree(request: HttpRequest, cluster: str, format: str, id: str) -> HttpResponse:
    row, top, at = get_cluster(cluster), parse_id(id), parse_moment(request.GET.get("at"))
    whole = whole_tree(row, top, at, deleted_too=True)
    stored = whole.under(top)
    if format == "markdown":
        stored = with_change(cluster, whole.tree.root.id, with_sources(cluster, stored, at))
    folding = read_folding(request, WHOLE, next(iter(ids_in(request, "node")), None))
    view = tree_view(row, whole, top, at)
    notes = view.notes
    if folding.only_problems:
        notes += ("Only problems are shown, and healthy nodes are folded.",)
    view = replace(
        view,
        notes=notes,
        link=absolute(request, tree_url(row, top, at=at)),
        folding=folding,
        dependencies=request.GET.get("deps") == "1",
    )
    return _download([stored.tree], view, format, top.name)


def namespace(request: HttpRequest, cluster: str, format: str, slug: str) -> HttpResponse:
    """All trees that match the page's filters, from every page of the list."""
    row, name = get_cluster(cluster), namespace_named(slug)
    wanted = read_filter(request, name)
    elsewhere = list(trees.rooted_elsewhere(cluster, wanted))
    rows = sorted([*trees.matching(cluster, wanted), *elsewhere], key=lambda each: each.rank)
    found = list(map(StoredTree.of, rows))
    if format == "markdown":
        with_causes = [index for index, each in enumerate(found) if each.tree.causes]
        for index in with_causes[:MAX_CAUSES]:
            found[index] = with_change(cluster, found[index].tree.root.id, found[index])
    exported = [tree_in_cluster(each.tree, row.kubectl_flags) for each in found]
    parts = Tally(name, Counter(each.health for each in exported)).parts
    counts = ", ".join(f"{count:,} {health}" for health, count in parts) or "none"
    view, query = cluster_view(row, exported), request.GET.urlencode()
    caveat = " when last read" if not view.current else "" if view.complete else " (incomplete)"
    view = replace(
        view,
        title=f"Trees in {name or CLUSTER_SCOPED}{caveat}: {counts}",
        notes=(*view.notes, *_list_notes(row, wanted, len(exported), len(elsewhere))),
        link=absolute(request, namespace_url(row, name)) + (query and f"?{query}"),
        is_list=True,
        since=since_by_root(found),
    )
    return _download(exported, view, format, slug.lstrip("_"))


def _list_notes(
    cluster: Cluster, wanted: TreeFilter, matching: int, elsewhere: int
) -> Iterator[str]:
    name = wanted.namespace or ""
    filters = {
        "text": wanted.text,
        "health": wanted.health,
        "kind": wanted.kind,
        "label": wanted.label,
    }
    if used := [f"{key} “{value}”" for key, value in filters.items() if value]:
        total = counted(trees.TreeCounts(cluster.name, name).total.total, "tree")
        yield f"Filtered by {listed(used, len(used))}: {matching:,} of {total}."
    if elsewhere:
        yield f"This includes {counted(elsewhere, 'tree')} rooted elsewhere, with nodes in {name}."
    if name and cluster.namespaces and name not in cluster.namespaces:
        yield "This namespace is not watched, so it may have more trees."
    if unseen := len(failing_in_unseen_trees(cluster.name, name)):
        yield f"Left out: {counted(unseen, 'failing resource')} under a root that is hidden."


def _download(exported: Sequence[Tree], view: View, format: str, name: str) -> HttpResponse:
    export = EXPORTS.get(format)
    if export is None:
        raise Http404(f"There is no export as {format}. The formats are {', '.join(EXPORTS)}.")
    filename = f"{' '.join(name.split())}.{export.suffix}"
    return attachment(export.render(exported, view), export.content_type, filename)
