"""`xpviz why --server` and `xpviz trace --server`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from django.db.models import Q
from django.http import Http404, HttpRequest
from ninja import Field, Query, Router, Schema

from xpviz.core.objects.fields import Manifest, format_time
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.kubectl import tree_in_cluster
from xpviz.core.tree.tree import Tree
from xpviz.features.history.advice import with_change
from xpviz.features.trees.api import get_tree
from xpviz.features.trees.captions import cluster_view, tree_view
from xpviz.features.trees.lookup import is_in_gap, require_history, whole_tree, with_own_faults
from xpviz.features.trees.source import with_sources
from xpviz.features.trees.targets import resolve, resolve_all
from xpviz.features.trees.terminal import trace_output, waiting_for, why_output, why_status
from xpviz.render.printout import ONLY_VISIBLE, Screen
from xpviz.render.schemas import Id, Reply, tree_document
from xpviz.render.terminal import node_states
from xpviz.store.models import Cluster, Verdict
from xpviz.store.permissions import is_limited
from xpviz.store.queries import trees
from xpviz.store.queries.trees import StoredTree, TreeFilter
from xpviz.store.visibility import visible
from xpviz.web.clusters import get_cluster
from xpviz.web.pages import parse_moment
from xpviz.web.printed import TAGS, Printed, Program

router = Router(tags=TAGS)


# Every object that is still stored was deleted after this moment, or not at all.
_EVER = 1.0


class Asked(Schema):
    target: str = Field(description="An id, TYPE/NAME, or the name of a claim or an XR.")
    namespace: list[str] = Field([], description="As -n.")
    at: str = Field("", description="An RFC 3339 time.")


class Resolving(Asked):
    deleted_too: bool = Field(False, description="If no object has this name, try deleted ones.")


class Resolved(Reply):
    id: Id
    root: Id


class Why(Asked):
    output: Literal["text", "wide", "json", "markdown"] = "text"
    width: int = Field(80, ge=40, le=500)
    height: int = Field(24, ge=24, le=500)
    program: Program = "xpviz"


class Trace(Asked):
    target: str = Field("", description="An id, TYPE/NAME or a TYPE. Empty means all trees.")
    output: Literal["tree", "wide", "json", "mermaid", "dot", "svg"] = "tree"
    watch: bool = False


@router.get("/clusters/{cluster}/commands/why", response=Printed)
def print_why(request: HttpRequest, cluster: str, asked: Query[Why]) -> Printed:
    """What `xpviz why` prints."""
    row, at = get_cluster(cluster), parse_moment(asked.at)
    top = resolve(row, asked.target, asked.namespace, at)
    whole = whole_tree(row, top, at)
    stored, doubt = _explained(row, whole, top, at), _doubt(row, whole, at)
    output = why_output(
        stored.tree,
        at or row.now,
        asked.output,
        Screen(asked.width, asked.height),
        asked.program,
        lambda tree: _with_history(request, row, tree, asked.at),
        since=stored.since if stored.since_exact else None,
        known=not doubt,
        view=tree_view(row, whole, top, at) if asked.output == "markdown" else None,
    )
    status = why_status(stored.tree)
    # A script must not take an old "healthy" for a present one.
    error = f"{doubt}, so it cannot say that {top} is healthy" if doubt and not status else ""
    return Printed.of_output(
        output,
        status=status,
        error=error,
        warnings=[doubt] if status and is_in_gap(row, whole, at) else [],
        waiting=doubt or waiting_for(stored.tree),
    )


@router.get("/clusters/{cluster}/commands/trace", response=Printed)
def print_trace(request: HttpRequest, cluster: str, asked: Query[Trace]) -> Printed:
    """What `xpviz trace` prints."""
    row, at, target = get_cluster(cluster), parse_moment(asked.at), asked.target
    one = "/" in target
    if at is not None:
        require_history(row, at)
    if one:
        top = resolve(row, target, asked.namespace, at)
        found = [(top, whole_tree(row, top, at))]
    elif target:
        found = list(_each(row, resolve_all(row, target, asked.namespace, at), at))
    else:
        found = list(_all(row, asked.namespace, at))
    # Only a document has the advice and the lines of Compositions, which take more queries.
    shown = [
        (_explained(row, whole, top, at) if asked.output == "json" else whole.under(top)).tree
        for top, whole in found
    ]
    shown.sort(key=lambda tree: (tree.health.rank, tree.root.id))
    warnings = sorted({_doubt(row, whole, at) for _, whole in found if is_in_gap(row, whole, at)})
    if not shown:
        warnings.append(f"found no {target or 'claims, XRs or managed resources'} in {row.name}")

    def document(tree: Tree) -> Manifest:
        if one:
            return _with_history(request, row, tree, asked.at)
        return tree_document(tree, at or row.now, row.name)

    view = tree_view(row, found[0][1], found[0][0], at) if one else cluster_view(row, shown, at)
    return Printed.of_output(
        trace_output(shown, asked.output, one, document, view),
        warnings=warnings if one else [*warnings, *[ONLY_VISIBLE] * is_limited()],
        states=node_states(shown) if asked.watch else {},
    )


@router.get("/clusters/{cluster}/resolve", response=Resolved)
def resolve_target(request: HttpRequest, cluster: str, asked: Query[Resolving]) -> Resolved:
    """The object that a target names, and its tree. If several match, status 400 lists them."""
    row = get_cluster(cluster)
    try:
        id = resolve(row, asked.target, asked.namespace, parse_moment(asked.at))
    except Http404:
        if not asked.deleted_too:
            raise
        id = resolve(row, asked.target, asked.namespace, at=_EVER)
    try:
        return Resolved.of(id=id, root=whole_tree(row, id, None, deleted_too=True).tree.root.id)
    except Http404:
        return Resolved.of(id=id, root=id)


def _explained(row: Cluster, whole: StoredTree, top: ResourceId, at: float | None) -> StoredTree:
    stored = with_sources(row.name, whole.under(top), at)
    if own := with_own_faults(row, stored, at):
        return own
    return with_change(row.name, whole.tree.root.id, stored)


def _with_history(request: HttpRequest, row: Cluster, tree: Tree, at: str) -> Manifest:
    """The API's reply, which has every field of a direct read's."""
    return get_tree(request, row.name, str(tree.root.id), at).document()


def _doubt(row: Cluster, whole: StoredTree, at: float | None) -> str:
    """Why this may not be how the tree is, or was at `at`."""
    if is_in_gap(row, whole, at):
        when = f"at {format_time(at)}" if at else "this namespace any more"
        return f"the server {'was' if at else 'is'} not watching {when}"
    if at or row.state == "live":
        return ""
    return f"the server's data is {'stale' if row.state == 'stale' else 'still being read'}"


def _each(
    row: Cluster, tops: Sequence[ResourceId], at: float | None
) -> Iterator[tuple[ResourceId, StoredTree]]:
    for top in tops:
        # It may be in a hidden tree, or younger than `at`.
        with suppress(Http404):
            yield top, whole_tree(row, top, at)


def _all(
    row: Cluster, namespaces: Sequence[str], at: float | None
) -> Iterator[tuple[ResourceId, StoredTree]]:
    """With namespaces, the trees that have a member in one of them."""
    if at is None:
        filters = [TreeFilter(namespace) for namespace in namespaces] or [TreeFilter()]
        lists = (find(row.name, f) for f in filters for find in (trees.matching, trees.visiting))
        for current in {each.root: each for rows in lists for each in rows}.values():
            stored = StoredTree.of(current)
            tree = tree_in_cluster(stored.tree, row.kubectl_flags)
            yield tree.root.id, replace(stored, tree=tree)
        return
    valid = visible(Verdict, row.name, Q(ended=None) | Q(ended__gt=at), began__lte=at)
    roots = sorted(map(ResourceId.parse, set(valid.values_list("root", flat=True))))
    for root, whole in _each(row, roots, at):
        if not namespaces or any(node.id.namespace in namespaces for node in whole.tree.nodes):
            yield root, whole
