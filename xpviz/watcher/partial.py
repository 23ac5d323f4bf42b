"""Partial trees, which pages show while the first sync of an empty database is still listing.

A partial tree has only the members that have arrived, each with its own status. It is never
healthy and nothing in it is missing, because any list may still add to it. It has no diagnosis.
It has no messages either, because one may repeat a credential that has not arrived yet.
"""

from dataclasses import replace

import networkx as nx

from xpviz.core.graph import lineage
from xpviz.core.graph.details import Composite
from xpviz.core.graph.graph import Graph
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.records import Record
from xpviz.core.health import Health
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES, Role
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.drafts import resolve_node
from xpviz.core.tree.tree import Node, Tree
from xpviz.core.tree.walks import discover

# Deeper objects, and those in a cycle, wait for the whole trees.
MAX_DEPTH = 20


def known_root(graph: Graph, record: Record) -> ResourceId | None:
    """The root above an object, or None if the top object has a parent that has not arrived."""
    for _ in range(MAX_DEPTH):
        if parent := next(lineage.parents(graph, record), None):
            record = parent
            continue
        claimed = isinstance(record.detail, Composite) and record.detail.claim
        composed = record.composed and (record.owner or record.role is Role.MANAGED)
        return record.id if record.role in ROOT_ROLES and not (claimed or composed) else None
    return None


def partial_tree(reader: GraphReader, root: ResourceId) -> Tree | None:
    graph = reader.graph
    if root not in graph.records or known_root(graph, graph.records[root]) != root:
        return None
    members = discover([root], lambda id: sorted(_children(graph, id)))
    nodes = {root: _node(reader, root, ())}
    nodes |= {id: _node(reader, id, (parent,)) for parent, id in nx.dfs_edges(members, root)}
    if graph.namespaces and not any(id.namespace in graph.namespaces for id in nodes):
        return None
    if nodes[root].health.fine:
        nodes[root] = replace(nodes[root], health=Health.UNKNOWN, summary="Still loading")
    cause = Cause(
        root,
        Category.IN_PROGRESS,
        "This tree is partial, because xpviz is still reading the cluster",
        advice="The whole tree and its causes appear when the first sync ends.",
        seen_at=root,
        affected=(root,),
    )
    return Tree(tuple(nodes.values()), causes=(cause,))


def _children(graph: Graph, id: ResourceId) -> set[ResourceId]:
    if (record := graph.records.get(id)) is None:
        return set()
    arrived = {child.id for child in lineage.children(graph, record)}
    listed = lineage.listed_besides(graph, record, arrived)
    return arrived | {ref for ref in listed if ref not in graph.records}


def _node(reader: GraphReader, id: ResourceId, parents: tuple[ResourceId, ...]) -> Node:
    if (record := reader.graph.records.get(id)) is None:
        kind = reader.graph.kinds.get(id.group_kind)
        role = kind.role if kind else Role.RESOURCE
        return Node(id, role, Health.UNKNOWN, "Not read yet", parents=parents)
    status = resolve_node(reader, id, record).status
    return Node(
        id,
        record.role,
        status.health,
        status.summary,
        uid=record.uid,
        created=record.created,
        conditions=tuple(replace(c, message="") if c.message else c for c in record.conditions),
        resource_name=record.resource_name,
        external_name=record.external_name,
        parents=parents,
        unassessed=status.unassessed,
    )
