"""Which package depends on which, as Crossplane's Lock records it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import networkx as nx

from xpviz.core.graph.packages import split_image
from xpviz.core.health import Health, Status
from xpviz.core.objects import names
from xpviz.core.objects.conditions import find, read_conditions
from xpviz.core.objects.fields import Manifest, mappings, text
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.tree import Node, Tree
from xpviz.features.packages.logic.packages import InstalledPackage

LOCK_ID = names.LOCK.named("lock")


@dataclass(frozen=True)
class LockedPackage:
    """A package in the Lock. If xpviz has not read it, the id is made from its source."""

    id: ResourceId
    source: str
    version: str
    status: Status
    is_read: bool
    """xpviz has read the package, so it has a page."""


@dataclass(frozen=True)
class PackageDependency:
    of: LockedPackage
    on: LockedPackage
    constraints: str


@dataclass(frozen=True)
class Lock:
    status: Status
    requirements: tuple[PackageDependency, ...]

    def needs(self, id: ResourceId) -> list[PackageDependency]:
        return [each for each in self.requirements if each.of.id == id]

    def needed_by(self, id: ResourceId) -> list[PackageDependency]:
        return [each for each in self.requirements if each.on.id == id]

    def trees(self) -> list[Tree]:
        """The whole graph. Deep branches become separate trees, so that no line crosses a node."""
        graph = self._acyclic_graph(LOCK_ID)
        roots = [id for id in graph if not graph.in_degree(id)]
        deep = [id for id in roots if any(graph.out_degree(child) for child in graph.succ[id])]
        graph.add_edges_from((LOCK_ID, id) for id in roots if id not in deep)
        return [tree for id in (LOCK_ID, *deep) if (tree := self._tree_from(graph.copy(), id))]

    def tree(self, top: ResourceId) -> Tree | None:
        """Everything that a package depends on. None if it has no dependencies."""
        return self._tree_from(self._acyclic_graph(top), top)

    def _acyclic_graph(self, start: ResourceId) -> "nx.DiGraph[ResourceId]":
        graph: nx.DiGraph[ResourceId] = nx.DiGraph()
        graph.add_edges_from(sorted((each.of.id, each.on.id) for each in self.requirements))
        # Crossplane refuses a cycle, but one can remain in the Lock.
        while not nx.is_directed_acyclic_graph(graph):
            cycle = nx.find_cycle(graph, start if _on_cycle(graph, start) else None)
            graph.remove_edge(*cycle[-1][:2])
        return graph

    def _tree_from(self, graph: "nx.DiGraph[ResourceId]", top: ResourceId) -> Tree | None:
        if top not in graph or not graph.out_degree(top):
            return None
        graph.remove_nodes_from(set(graph) - nx.descendants(graph, top) - {top})
        # Each package goes under its deepest parent, so that all lines run from left to right.
        levels = enumerate(nx.topological_generations(graph))
        depth = {id: level for level, ids in levels for id in ids}
        parents = {id: sorted(graph.pred[id], key=lambda p: (-depth[p], p)) for id in graph}
        entries = {e.id: e for each in self.requirements for e in (each.of, each.on)}
        entries[LOCK_ID] = LockedPackage(LOCK_ID, "", "", self.status, is_read=True)
        graph.remove_edges_from((other, id) for id in parents for other in parents[id][1:])
        order = nx.dfs_preorder_nodes(graph, top, sort_neighbors=sorted)
        return Tree(tuple(replace(_node(entries[id]), parents=tuple(parents[id])) for id in order))


def read_lock(
    manifest: Manifest,
    packages: Iterable[InstalledPackage],
    unlisted: Mapping[GroupKind, Status] | None = None,
) -> Lock:
    """`unlisted` gives a status for each package kind that could not be listed."""
    installed = list(packages)
    by_revision = {revision.id.name: p for p in installed for revision in p.revisions}
    by_source = {package.source: package for package in installed}
    entries: dict[str, LockedPackage] = {}

    def entry(fields: Manifest, source: str, absent: Status) -> LockedPackage:
        if source not in entries:
            found = by_revision.get(text(fields, "name")) or by_source.get(source)
            kind_name = text(fields, "kind") or text(fields, "type") or "Package"
            kind = GroupKind(names.PACKAGE_GROUP, kind_name)
            entries[source] = LockedPackage(
                found.id if found else kind.named("-".join(source.split("/")[-2:]) or "unnamed"),
                source,
                text(fields, "version") or (found.version if found else ""),
                found.status if found else (unlisted or {}).get(kind, absent),
                is_read=found is not None,
            )
        return entries[source]

    unread, missing = Status(Health.UNKNOWN, "Not read"), Status(Health.MISSING, "Not installed")
    locked = [
        (entry(fields, split_image(text(fields, "source"))[0], unread), fields)
        for fields in mappings(manifest, "packages")
    ]
    requirements = (
        PackageDependency(
            of,
            entry(dependency, split_image(text(dependency, "package"))[0], missing),
            text(dependency, "constraints"),
        )
        for of, fields in locked
        for dependency in mappings(fields, "dependencies")
    )
    return Lock(_lock_status(manifest), tuple(requirements))


def _lock_status(manifest: Manifest) -> Status:
    resolved = find(read_conditions(manifest), "Resolved")
    if resolved.false:
        return Status(Health.FAILING, "Not resolved", resolved.words)
    if resolved.true:
        return Status(Health.HEALTHY, "Resolved")
    return Status(Health.PRESENT, "Present")


def _on_cycle(graph: "nx.DiGraph[ResourceId]", id: ResourceId) -> bool:
    return id in graph and any(nx.has_path(graph, child, id) for child in graph.succ[id])


def _node(entry: LockedPackage) -> Node:
    status = entry.status
    return Node(
        entry.id,
        Role.RESOURCE,
        status.health,
        status.summary,
        status.message,
        resource_name=entry.version,
    )
