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
from xpviz.features.trees.lookup import is_in_gap, require_history, whole_tree, with_own_causes
from xpviz.features.trees.source import with_sources
from xpviz.features.trees.targets import resolve, resolve_all
from xpviz.features.trees.terminal import trace_output, waiting_for, why_output, why_status
from xpviz.render.printout import ONLY_VISIBLE, Screen
from xpviz.render.schemas import Id, Reply, tree_document
from xpviz.render.terminal import node_states
from xpviz.store.models import Cluster, CurrentTree, Verdict
from xpviz.store.permissions import is_limited
from xpviz.store.queries import trees
from xpviz.store.queries.trees import StoredTree, TreeFilter
from xpviz.store.visibility import visible
from xpviz.web.clusters import get_cluster
from xpviz.web.pages import parse_moment
from xpviz.web.printed import TAGS, Printed, Program

router = Router(tags=TAGS)


# A time before all deletions, so that a lookup at this time finds deleted objects too.
_START_OF_TIME = 1.0


class TargetParams(Schema):
    target: str = Field(description="An id, TYPE/NAME, or the name of a claim or an XR.")
    namespace: list[str] = Field([], description="The same as the -n flag.")
    at: str = Field("", description="An RFC 3339 time.")


class ResolveParams(TargetParams):
    deleted_too: bool = Field(False, description="If no object has this name, try deleted ones.")


class Resolved(Reply):
    id: Id
    root: Id


class WhyParams(TargetParams):
    output: Literal["text", "wide", "json", "markdown"] = "text"
    width: int = Field(80, ge=40, le=500)
    height: int = Field(24, ge=24, le=500)
    program: Program = "xpviz"


class TraceParams(TargetParams):
    target: str = Field("", description="An id, TYPE/NAME or a TYPE. Empty means all trees.")
    output: Literal["tree", "wide", "json", "mermaid", "dot", "svg"] = "tree"
    watch: bool = False


@router.get("/clusters/{cluster}/commands/why", response=Printed)
def print_why(request: HttpRequest, cluster: str, params: Query[WhyParams]) -> Printed:
    """What `xpviz why` prints."""
    row, at = get_cluster(cluster), parse_moment(params.at)
    top = resolve(row, params.target, params.namespace, at)
    whole = whole_tree(row, top, at)
    stored, stale = _with_advice(row, whole, top, at), _why_stale(row, whole, at)
    output = why_output(
        stored.tree,
        at or row.now,
        params.output,
        Screen(params.width, params.height),
        params.program,
        lambda tree: _api_document(request, row, tree, params.at),
        since=stored.since if stored.since_exact else None,
        known=not stale,
        view=tree_view(row, whole, top, at) if params.output == "markdown" else None,
    )
    status = why_status(stored.tree)
    # A script must not treat an outdated "healthy" as current.
    error = f"{stale}, so it cannot say that {top} is healthy" if stale and not status else ""
    return Printed.of_output(
        output,
        status=status,
        error=error,
        warnings=[stale] if status and is_in_gap(row, whole, at) else [],
        waiting=stale or waiting_for(stored.tree),
    )


@router.get("/clusters/{cluster}/commands/trace", response=Printed)
def print_trace(request: HttpRequest, cluster: str, params: Query[TraceParams]) -> Printed:
    """What `xpviz trace` prints."""
    row, at, target = get_cluster(cluster), parse_moment(params.at), params.target
    one = "/" in target
    if at is not None:
        require_history(row, at)
    if one:
        top = resolve(row, target, params.namespace, at)
        found = [(top, whole_tree(row, top, at))]
    elif target:
        found = list(_trees_of(row, resolve_all(row, target, params.namespace, at), at))
    else:
        found = list(_all_trees(row, params.namespace, at))
    # Only JSON includes the advice and the Compositions' lines, which take more queries.
    shown = [
        (_with_advice(row, whole, top, at) if params.output == "json" else whole.under(top)).tree
        for top, whole in found
    ]
    shown.sort(key=lambda tree: (tree.health.rank, tree.root.id))
    warnings = sorted(
        {_why_stale(row, whole, at) for _, whole in found if is_in_gap(row, whole, at)}
    )
    if not shown:
        warnings.append(f"found no {target or 'claims, XRs or managed resources'} in {row.name}")

    def document(tree: Tree) -> Manifest:
        if one:
            return _api_document(request, row, tree, params.at)
        return tree_document(tree, at or row.now, row.name)

    view = tree_view(row, found[0][1], found[0][0], at) if one else cluster_view(row, shown, at)
    if not one and is_limited():
        warnings.append(ONLY_VISIBLE)
    return Printed.of_output(
        trace_output(shown, params.output, one, document, view),
        warnings=warnings,
        states=node_states(shown) if params.watch else {},
    )


@router.get("/clusters/{cluster}/resolve", response=Resolved)
def resolve_target(request: HttpRequest, cluster: str, params: Query[ResolveParams]) -> Resolved:
    """The object that a target names, and its tree. If several match, status 400 lists them."""
    row = get_cluster(cluster)
    try:
        id = resolve(row, params.target, params.namespace, parse_moment(params.at))
    except Http404:
        if not params.deleted_too:
            raise
        id = resolve(row, params.target, params.namespace, at=_START_OF_TIME)
    root = trees.only_root(cluster, id)
    if root is None:
        with suppress(Http404):
            root = whole_tree(row, id, None, deleted_too=True).tree.root.id
    return Resolved.of(id=id, root=root or id)


def _with_advice(row: Cluster, whole: StoredTree, top: ResourceId, at: float | None) -> StoredTree:
    stored = with_sources(row.name, whole.under(top), at)
    if own := with_own_causes(row, stored, at):
        return own
    return with_change(row.name, whole.tree.root.id, stored)


def _api_document(request: HttpRequest, row: Cluster, tree: Tree, at: str) -> Manifest:
    """The API's reply. It has every field that the command prints without --server."""
    return get_tree(request, row.name, str(tree.root.id), at).document()


def _why_stale(row: Cluster, whole: StoredTree, at: float | None) -> str:
    """Why the stored tree may differ from the cluster, now or at `at`. Empty if it is current."""
    if is_in_gap(row, whole, at):
        if at:
            return f"the server was not watching at {format_time(at)}"
        return "the server is not watching this namespace any more"
    if at or row.state == "live":
        return ""
    return f"the server's data is {'stale' if row.state == 'stale' else 'still being read'}"


def _trees_of(
    row: Cluster, tops: Sequence[ResourceId], at: float | None
) -> Iterator[tuple[ResourceId, StoredTree]]:
    for top in tops:
        # The object may be in a hidden tree, or may have been created after `at`.
        with suppress(Http404):
            yield top, whole_tree(row, top, at)


def _all_trees(
    row: Cluster, namespaces: Sequence[str], at: float | None
) -> Iterator[tuple[ResourceId, StoredTree]]:
    """With namespaces, the trees that have a member in one of them."""
    if at is None:
        rows: list[CurrentTree] = []
        for wanted in [TreeFilter(namespace) for namespace in namespaces] or [TreeFilter()]:
            rows += [*trees.matching(row.name, wanted), *trees.rooted_elsewhere(row.name, wanted)]
        for current in {each.root: each for each in rows}.values():
            stored = StoredTree.of(current)
            tree = tree_in_cluster(stored.tree, row.kubectl_flags)
            yield tree.root.id, replace(stored, tree=tree)
        return
    valid = visible(Verdict, row.name, Q(ended=None) | Q(ended__gt=at), began__lte=at)
    roots = sorted(map(ResourceId.parse, set(valid.values_list("root", flat=True))))
    for root, whole in _trees_of(row, roots, at):
        if not namespaces or any(node.id.namespace in namespaces for node in whole.tree.nodes):
            yield root, whole
