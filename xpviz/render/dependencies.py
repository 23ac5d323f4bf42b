"""Which of a tree's dependencies are drawn. The others, such as definitions, are only listed."""

from itertools import pairwise
from typing import NamedTuple

import networkx as nx

from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.drafts import Relation
from xpviz.core.tree.tree import Link, Node, Tree

_VERBS = {
    Relation.REFERENCE: "refers to",
    Relation.PROTECTS: "protects",
    Relation.USER: "is on behalf of",
}


class Arrow(NamedTuple):
    source: ResourceId
    link: Link

    @property
    def verb(self) -> str:
        return "probably " * self.link.guess + _VERBS.get(self.link.relation, "depends on")


class Dependencies(NamedTuple):
    arrows: list[Arrow]
    drawn: list[Node]
    """The objects outside the tree that an arrow starts or ends at."""
    listed: list[Node]


def dependencies_of(tree: Tree) -> Dependencies:
    """References, Usages, and the path to each cause that is outside the tree."""
    links = (link for node in tree.nodes for link in node.links)
    usages = {link.target for link in links if link.relation is Relation.USAGE}
    sources = [*tree.nodes, *(node for node in tree.dependencies if node.id in usages)]
    arrows = [arrow for arrow in _arrows(tree, sources) if arrow.link.relation in _VERBS]
    by_ends = {(each.source, each.link.target): each for each in (*_to_causes(tree), *arrows)}
    ends = {id for pair in by_ends for id in pair}
    return Dependencies(
        list(by_ends.values()),
        [node for node in tree.dependencies if node.id in ends],
        [node for node in tree.dependencies if node.id not in ends],
    )


def awaited_references(tree: Tree) -> list[Arrow]:
    """The references that a member waits for. They explain its health, so they are always drawn."""
    return [
        arrow
        for arrow in _arrows(tree, [node for node in tree.nodes if not node.health.fine])
        if arrow.link.relation is Relation.REFERENCE
        and not tree.by_id[arrow.link.target].health.fine
    ]


def _arrows(tree: Tree, sources: list[Node]) -> list[Arrow]:
    return [
        Arrow(node.id, link) for node in sources for link in node.links if link.target in tree.by_id
    ]


def _to_causes(tree: Tree) -> list[Arrow]:
    outside = {node.id for node in tree.dependencies}
    causes = [cause for cause in (*tree.causes, *tree.warnings) if cause.resource in outside]
    if not causes:
        return []
    graph: nx.DiGraph[ResourceId] = nx.DiGraph()
    graph.add_nodes_from(tree.by_id)
    for arrow in _arrows(tree, list(tree.by_id.values())):
        graph.add_edge(arrow.source, arrow.link.target, arrow=arrow)
    members, found = tree.by_id.keys() - outside, []
    for cause in causes:
        paths = nx.shortest_path(graph, target=cause.resource)
        # One path is enough: a provider can be the cause for hundreds of members.
        starts = [id for id in (cause.seen_at, *cause.affected, *sorted(members)) if id in paths]
        for start in starts[:1]:
            found += [graph.edges[step]["arrow"] for step in pairwise(paths[start])]
    return found
