"""The tree: the one value that every page, export, API reply and past moment renders."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import networkx as nx

from xpviz.core.fields.management import Mark
from xpviz.core.graph.details import Composite, Composition
from xpviz.core.graph.facts import Facts
from xpviz.core.graph.graph import with_descendants
from xpviz.core.graph.policy import Violation
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.records import Wrapped
from xpviz.core.health import Health, worst
from xpviz.core.health.states import Unassessed
from xpviz.core.objects.caching import RECENT, shared
from xpviz.core.objects.conditions import Conditions, find
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Cause
from xpviz.core.tree.delivery import GitOpsSync, deliveries
from xpviz.core.tree.drafts import DraftNode, Relation


@dataclass(frozen=True, slots=True)
class Link:
    """Something that a node depends on."""

    relation: Relation
    target: ResourceId
    label: str = ""
    guess: bool = False


@dataclass(frozen=True, slots=True)
class Node:
    """One member or dependency of a tree."""

    id: ResourceId
    role: Role
    health: Health
    summary: str
    message: str = ""
    uid: str = ""
    created: float | None = None
    since: float | None = None
    """For an unhealthy node, the earliest time at which it is known to have been unhealthy."""
    conditions: Conditions = ()
    resource_name: str = ""
    external_name: str = ""
    parents: tuple[ResourceId, ...] = ()
    links: tuple[Link, ...] = ()
    wraps: Wrapped | None = None
    composition: str = ""
    revision: str = ""
    revision_number: int = 0
    orphan: bool = False
    notes: tuple[str, ...] = ()
    deliveries: tuple[GitOpsSync, ...] = ()
    """Only a root has these, because Crossplane copies a claim's labels to its XR."""
    violations: tuple[Violation, ...] = ()
    health_rule: str = ""
    unassessed: Unassessed | None = None
    differing: tuple[str, ...] = ()
    """The paths of the fields whose observed value is not the wanted one."""
    policies: tuple[Mark, ...] = ()
    create_sent: float | None = None
    facts: Facts = ()

    @property
    def marks(self) -> tuple[Mark, ...]:
        return (Mark.DIFFERS, *self.policies) if self.differing else self.policies

    @property
    def synced(self) -> str | None:
        return find(self.conditions, "Synced").status or None

    @property
    def ready(self) -> str | None:
        return find(self.conditions, "Ready").status or None

    @property
    def stale(self) -> bool:
        return any(condition.stale for condition in self.conditions)


# Trees share many links and dependencies, and a first sync holds many trees in memory.
_shared_link = lru_cache(maxsize=RECENT)(Link)
_shared_node = lru_cache(maxsize=RECENT)(Node)


def build_node(reader: GraphReader, draft: DraftNode) -> Node:
    status, record = draft.status, draft.record
    links = [_shared_link(n.relation, n.target.id, n.label, n.guess) for n in draft.needs]
    composite = draft.detail if isinstance(draft.detail, Composite) else None
    if draft.role is Role.CLAIM:
        composite = None
    # An unhealthy node is not cached: its error can be long, and can differ with each retry.
    new_node = Node if draft.member or draft.troubled else _shared_node
    return new_node(
        id=draft.id,
        role=draft.role,
        health=status.health,
        summary=status.summary,
        message=status.message,
        uid=record.uid if record else "",
        created=record.created if record else None,
        since=draft.since if draft.troubled else None,
        conditions=record.conditions if record else (),
        resource_name=record.resource_name if record else "",
        external_name=record.external_name if record else "",
        parents=shared(tuple([parent.id for parent in draft.parents])),
        links=shared(tuple(links)),
        wraps=record.wraps if record else None,
        composition=composite.composition if composite else "",
        revision=composite.revision if composite else "",
        revision_number=_revision_number(draft),
        orphan=draft.orphan,
        notes=tuple(draft.notes),
        deliveries=deliveries(reader, record) if draft.member and not draft.parents else (),
        violations=reader.graph.violations(draft.id),
        health_rule=status.rule,
        unassessed=status.unassessed,
        differing=record.differing if record else (),
        policies=record.policies if record else (),
        create_sent=record.create_sent if record else None,
        facts=record.facts if record else (),
    )


def _revision_number(draft: DraftNode) -> int:
    if not isinstance(draft.detail, (Composite, Composition)):
        return 0
    details = (used.detail for used in (draft, *draft.needed(Relation.COMPOSITION)))
    return max((detail.number for detail in details if isinstance(detail, Composition)), default=0)


class Edge(NamedTuple):
    parent: ResourceId
    child: ResourceId
    type: str


@dataclass(frozen=True)
class Tree:
    """A root and its descendants, with their dependencies and the diagnosis."""

    nodes: tuple[Node, ...]
    """The root first, then depth first."""
    dependencies: tuple[Node, ...] = ()
    causes: tuple[Cause, ...] = ()
    warnings: tuple[Cause, ...] = ()

    @property
    def root(self) -> Node:
        return self.nodes[0]

    @cached_property
    def health(self) -> Health:
        return worst(node.health for node in self.nodes)

    @cached_property
    def unassessed(self) -> list[Node]:
        """The members whose health xpviz takes from Crossplane without checking it."""
        return [node for node in self.nodes if node.unassessed]

    @cached_property
    def differing(self) -> list[Node]:
        """The members that have an observed value that is not the wanted one."""
        return [node for node in self.nodes if node.differing]

    def count(self, why: Unassessed) -> int:
        return sum(node.unassessed is why for node in self.unassessed)

    @property
    def evidence_since(self) -> float | None:
        """The earliest time at which the tree is known to have had its present health."""
        return min(
            (n.since for n in self.nodes if n.health is self.health and n.since), default=None
        )

    @cached_property
    def by_id(self) -> dict[ResourceId, Node]:
        """Members and dependencies."""
        return {node.id: node for node in (*self.dependencies, *self.nodes)}

    @cached_property
    def like_named_kinds(self) -> frozenset[str]:
        """The kind names that occur in more than one API group here, such as `Secret`."""
        names = Counter(kind.kind for kind in {node.id.group_kind for node in self.nodes})
        return frozenset(name for name, count in names.items() if count > 1)

    @cached_property
    def children(self) -> dict[ResourceId, list[Node]]:
        children: dict[ResourceId, list[Node]] = {node.id: [] for node in self.nodes}
        for node in sorted(self.nodes, key=lambda node: node.id):
            for parent in node.parents:
                children[parent].append(node)
        return children

    @property
    def edges(self) -> Iterator[Edge]:
        for node in self.nodes:
            for parent in node.parents:
                claims = self.by_id[parent].role is Role.CLAIM
                yield Edge(parent, node.id, "claims" if claims else "composes")

    @cached_property
    def graph(self) -> "nx.DiGraph[ResourceId]":
        """The members, with an edge from each parent to each of its children. It is read-only."""
        graph: nx.DiGraph[ResourceId] = nx.DiGraph()
        graph.add_edges_from(
            (parent, child.id) for parent, children in self.children.items() for child in children
        )
        graph.add_nodes_from(self.children)
        nx.freeze(graph)
        return graph

    def below(self, top: ResourceId) -> list[Node]:
        """Return `top` and everything under it, depth first."""
        return [self.by_id[id] for id in nx.dfs_preorder_nodes(self.graph, top)]

    def path_to(self, id: ResourceId) -> list[ResourceId]:
        """Return the ids from the root down to a member."""
        path = [id]
        while path[-1] != self.root.id:
            path.append(self.by_id[path[-1]].parents[0])
        return path[::-1]

    def subtree(self, top: ResourceId) -> "Tree":
        """Return the part under one member, with the causes that affect it."""
        if top == self.root.id:
            return self
        below = self.below(top)
        order = {node.id: position for position, node in enumerate(below)}
        nodes = tuple(
            replace(node, parents=tuple(sorted(order.keys() & node.parents, key=order.__getitem__)))
            for node in below
        )
        return Tree(
            nodes,
            reachable(nodes, self.by_id),
            tuple(c.within(order) for c in self.causes if order.keys() & c.affected),
            tuple(c.within(order) for c in self.warnings if order.keys() & c.affected),
        )


def reachable(members: tuple[Node, ...], known: dict[ResourceId, Node]) -> tuple[Node, ...]:
    """Return the nodes of `known` that the members depend on, directly or indirectly."""
    inside = {node.id for node in members}
    direct = {link.target for node in members for link in node.links} - inside
    outside = {id: node for id, node in known.items() if id not in inside}
    links: nx.DiGraph[ResourceId] = nx.DiGraph()
    links.add_nodes_from(outside)
    links.add_edges_from(
        (id, link.target)
        for id, node in outside.items()
        for link in node.links
        if link.target in outside
    )
    found = with_descendants(links, direct & outside.keys())
    return tuple(replace(outside[id], parents=()) for id in sorted(found))
