"""Finding the tree that a URL names, for pages, exports and the API alike."""

from dataclasses import replace

from django.http import Http404

from xpviz.core.objects.fields import format_time
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES
from xpviz.core.objects.words import listed
from xpviz.core.tree.kubectl import tree_in_cluster
from xpviz.features.history import queries as history
from xpviz.store import codec
from xpviz.store.models import Cluster
from xpviz.store.permissions import is_limited
from xpviz.store.queries import trees
from xpviz.store.queries.trees import StoredTree
from xpviz.store.visibility import may_list, select_problems


def whole_tree(
    cluster: Cluster,
    id: ResourceId,
    at: float | None,
    *,
    deleted_too: bool = False,
    unwatched_too: bool = True,
) -> StoredTree:
    """The tree that `id` is a member of, now or at a past moment."""
    if at is not None:
        require_history(cluster, at)
    found = trees.containing(cluster.name, id, at) or trees.standalone(cluster.name, id, at)
    if found is None and at is None and unwatched_too:
        found = trees.unwatched(cluster.name, id)
    if found is None and at is None and deleted_too:
        found = trees.as_last_seen(cluster.name, id)
    if found is None:
        raise Http404(_why_not_found(cluster, id, at))
    return found


def _why_not_found(cluster: Cluster, id: ResourceId, at: float | None) -> str:
    if is_limited():
        # The message must not show whether the object exists.
        return f"{id} is in no tree that you may see."
    if at and not history.was_watching(cluster, at, {id.namespace} if id.namespace else None):
        return f"xpviz was not watching at {format_time(at)}, and had not seen {id} before."
    if not at and cluster.namespaces and id.namespace not in cluster.namespaces:
        return f"{id} is in no tree that xpviz watches: it reads only {listed(cluster.namespaces)}."
    when = f"was in no tree at {format_time(at)}" if at else "is in no tree"
    syncing = " The first sync is still running." if cluster.syncing else ""
    return f"{id} {when}.{syncing}"


def with_own_causes(cluster: Cluster, stored: StoredTree, at: float | None) -> StoredTree | None:
    """Add the causes of a package or an Operation, or return None if there are none to add.

    These objects are in no tree, so their causes are stored only as problems.
    """
    name, tree = cluster.name, stored.tree
    if at is not None or tree.root.role in ROOT_ROLES or tree.causes:
        return None
    found = select_problems(name, "cause", root=str(tree.root.id), in_tree=False)
    causes = tuple(
        replace(codec.decode_cause(cause), affected=()).revealing_only(
            lambda id: may_list(name, id.group_kind, id.namespace)
        )
        for (cause,), hidden_kind in found
        if not hidden_kind
    )
    explained = tree_in_cluster(replace(tree, causes=causes), cluster.kubectl_flags)
    return replace(stored, tree=explained) if causes else None


def require_history(cluster: Cluster, at: float) -> None:
    start = history.first_watched(cluster.name)
    if start is None or at < start:
        kept = f"begins at {format_time(start)}" if start else "is empty"
        raise Http404(f"xpviz has no data for {format_time(at)}: its history {kept}.")


def is_in_gap(cluster: Cluster, whole: StoredTree, at: float | None) -> bool:
    if at is None:
        return whole.unwatched
    return not history.was_watching(cluster, at, history.namespaces_of(whole.tree))
