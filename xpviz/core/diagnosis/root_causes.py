"""Applies the rules to each unhealthy object, and follows their results to the root causes."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

import networkx as nx

from xpviz.core.diagnosis.outcomes import Outcome
from xpviz.core.diagnosis.rules import RULES
from xpviz.core.diagnosis.rules.fallback import cycle, unexplained
from xpviz.core.graph.graph import with_descendants
from xpviz.core.graph.reader import GraphReader
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.drafts import DraftNode
from xpviz.core.tree.walks import bfs_edges

# The API server can reject several resources of one XR, each for a different reason.
_REJECTIONS = (Category.INVALID_RESOURCE, Category.RBAC)


def find_causes(members: list[DraftNode], reader: GraphReader) -> list[Cause]:
    """Return each cause once, with the members that it affects."""
    troubled = [member for member in members if member.troubled]
    if not troubled:
        return []
    search = _CauseSearch(reader)
    search.follow(troubled)
    search.explain_cycles()
    return search.causes({member: position for position, member in enumerate(members)})


class _CauseSearch:
    def __init__(self, reader: GraphReader) -> None:
        self._reader = reader
        # An edge leads from an object to another object whose problem it explains.
        self._explains: nx.DiGraph[DraftNode] = nx.DiGraph()
        self._nearest_member: dict[DraftNode, DraftNode] = {}
        self._found: dict[Hashable, Cause] = {}
        self._sources: dict[Hashable, list[DraftNode]] = {}

    def follow(self, troubled: list[DraftNode]) -> None:
        self._nearest_member = {member: member for member in troubled}
        self._explains.add_nodes_from(troubled)
        for node, reason in bfs_edges(troubled, self._reasons_for):
            self._nearest_member[reason] = reason if reason.member else self._nearest_member[node]

    def explain_cycles(self) -> None:
        """If objects only explain each other, the cycle itself is the cause."""
        sources = [source for found in self._sources.values() for source in found]
        rest = self._nearest_member.keys() - self._symptoms(sources)
        if not rest:
            return
        waits_for = self._explains.subgraph(rest).reverse()
        cycles = nx.attracting_components(waits_for)
        for nodes in sorted(cycles, key=lambda nodes: min(node.id for node in nodes)):
            self._add_cause(*cycle(nodes))

    def causes(self, positions: dict[DraftNode, int]) -> list[Cause]:
        causes = []
        for key, cause in self._found.items():
            sources = self._sources[key]
            affected = sorted(self._symptoms(sources) & positions.keys(), key=positions.__getitem__)
            starts = [since for source in sources if (since := source.since)]
            located = replace(
                cause,
                seen_at=self._nearest_member[sources[0]].id,
                since=cause.since or min(starts, default=None),
                affected=tuple(node.id for node in affected),
            )
            causes.append(located)
        return causes

    def _reasons_for(self, node: DraftNode) -> Iterator[DraftNode]:
        """Record the node's own causes, and yield the other objects that explain its problem."""
        for answer in self._apply_rules(node):
            if isinstance(answer, Cause):
                self._add_cause(answer, node)
            else:
                self._explains.add_edge(answer, node)
                yield answer

    def _apply_rules(self, node: DraftNode) -> Outcome:
        for rule in RULES:
            if outcome := rule(node, self._reader):
                return outcome
        return [unexplained(node)]

    def _add_cause(self, cause: Cause, source: DraftNode) -> None:
        reason = cause.statement if cause.category in _REJECTIONS else ""
        key = (cause.resource, cause.category, reason)
        self._found.setdefault(key, cause)
        self._sources.setdefault(key, []).append(source)

    def _symptoms(self, sources: Iterable[DraftNode]) -> set[DraftNode]:
        """Return the sources, and every object whose problem they explain."""
        return with_descendants(self._explains, sources)
