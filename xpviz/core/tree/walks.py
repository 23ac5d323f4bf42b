"""networkx for graphs in which a node's neighbors are known only once the node is reached."""

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar

import networkx as nx

Item = TypeVar("Item", bound=Hashable)

# With a `neighbors` function and a depth limit, networkx needs nothing from the graph.
_EMPTY: "nx.DiGraph[Any]" = nx.DiGraph()
_START: Any = object()


def bfs_edges(
    sources: Iterable[Item], neighbors: Callable[[Item], Iterable[Item]]
) -> Iterator[tuple[Item, Item]]:
    """Yield the edge by which each node other than `sources` is first reached, breadth first.

    `neighbors` is called once for each node.
    """
    edges = nx.generic_bfs_edges(
        _EMPTY, _START, lambda node: sources if node is _START else neighbors(node), sys.maxsize
    )
    return (edge for edge in edges if edge[0] is not _START)


def discover(
    sources: Iterable[Item], neighbors: Callable[[Item], Iterable[Item]]
) -> "nx.DiGraph[Item]":
    """Return all that is reachable from `sources`, which come first. Neighbors keep their order."""
    graph: nx.DiGraph[Item] = nx.DiGraph()
    graph.add_nodes_from(sources)

    def expand(node: Item) -> Iterable[Item]:
        graph.add_edges_from((node, neighbor) for neighbor in neighbors(node))
        return graph.neighbors(node)

    for _ in bfs_edges(list(graph), expand):
        pass
    return graph
