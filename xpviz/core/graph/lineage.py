"""Which edges of the graph join a parent to its child, and which objects are roots."""

from collections.abc import Iterable, Iterator

import networkx as nx

from xpviz.core.graph.details import Composite
from xpviz.core.graph.graph import CLAIMED, LISTED, OWNED, Graph
from xpviz.core.graph.records import Record
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES, Role


def controlled_elsewhere(parent: Record, child: Record) -> bool:
    """Crossplane ignores an object that an XR lists if another uid controls it."""
    if parent.role is not Role.XR or child.owner is None:
        return False
    if parent.uid and child.owner_uid:
        return parent.uid != child.owner_uid
    return (child.owner.kind, child.owner.name) != (parent.id.kind, parent.id.name)


def is_child(graph: Graph, parent: Record, child: Record) -> bool:
    """Whether the edge between two records makes the second a child of the first."""
    reasons = graph.edges.get_edge_data(parent.id, child.id)
    if parent.role is Role.CLAIM:
        unbound = isinstance(parent.detail, Composite) and not parent.detail.refs
        return LISTED in reasons or (CLAIMED in reasons and unbound)
    joined = LISTED in reasons or (OWNED in reasons and parent.role is Role.XR)
    return joined and not controlled_elsewhere(parent, child)


def parents(graph: Graph, record: Record) -> Iterator[Record]:
    for id in graph.above(record.id):
        if (parent := graph.records.get(id)) and is_child(graph, parent, record):
            yield parent


def children(graph: Graph, record: Record) -> Iterator[Record]:
    for id in graph.below(record.id):
        if (child := graph.records.get(id)) and is_child(graph, record, child):
            yield child


def listed_besides(graph: Graph, parent: Record, found: set[ResourceId]) -> set[ResourceId]:
    """Return the other ids that a parent lists. A Crossplane 1.x ref has no namespace."""
    others = set(graph.listed_children(parent)) - found
    return others and others - {id._replace(namespace="") for id in found}


def tree_edges(graph: Graph, root: ResourceId) -> Iterator[tuple[ResourceId, ResourceId]]:
    """Yield a parent and a child for each object under `root`, depth first."""

    def is_tree_edge(parent: ResourceId, child: ResourceId) -> bool:
        above, below = graph.records.get(parent), graph.records.get(child)
        return above is not None and below is not None and is_child(graph, above, below)

    if root in graph.edges:
        view = nx.subgraph_view(graph.edges, filter_edge=is_tree_edge)
        # Without a limit, networkx would count the nodes of the view one by one.
        yield from nx.dfs_edges(view, root, len(graph.edges), sort_neighbors=sorted)


def is_root(graph: Graph, record: Record) -> bool:
    return bool(roots_among(graph, [record.id]))


def roots_among(graph: Graph, ids: Iterable[ResourceId]) -> set[ResourceId]:
    """Return those of `ids` that are the root of a tree."""
    roots, inner = set(), set()
    for id in ids:
        record = graph.records.get(id)
        if record is None or not _may_be_root(graph, record):
            continue
        if not any(parents(graph, record)):
            roots.add(id)
        elif any(graph.below(id)):
            inner.add(id)
    return roots | (inner & _cycle_roots(graph, inner)) if inner else roots


def _cycle_roots(graph: Graph, ids: set[ResourceId]) -> set[ResourceId]:
    """A cycle with no parent outside it would be in no tree, so its smallest id is a root."""
    upwards: nx.DiGraph[ResourceId] = nx.DiGraph()
    for record in filter(None, map(graph.records.get, graph.with_ancestors(ids))):
        upwards.add_edges_from((record.id, parent.id) for parent in parents(graph, record))
    return {min(component) for component in nx.attracting_components(upwards)}


def _may_be_root(graph: Graph, record: Record) -> bool:
    traced = record.id in graph.contents.nesting
    return record.role in ROOT_ROLES or traced or _was_composed(graph, record)


def _was_composed(graph: Graph, record: Record) -> bool:
    """Whether an XR composed the object.

    A label alone is not proof: a ReplicaSet copies the labels and annotations of its Deployment.
    """
    if record.owner is None:
        # Exported manifests have no owner references. Only a Deployment sets this label.
        return record.composed and "pod-template-hash" not in record.labels
    owner_kind = graph.kinds.get(record.owner.group_kind)
    if owner_kind is None:
        return record.composed and "." in record.owner.group
    return record.composed and owner_kind.role is Role.XR
