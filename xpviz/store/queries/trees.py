"""Reading trees, now or at a past time."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import orjson
from django.core.exceptions import BadRequest
from django.db.models import Count, Q, QuerySet

from xpviz.core.graph.records import read_record
from xpviz.core.health import TREE_HEALTHS, Health
from xpviz.core.objects.filtering import query_words
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import PARENT_ROLES, ROOT_ROLES, Role
from xpviz.core.objects.selectors import BadSelector, Selector
from xpviz.core.tree.kubectl import tree_in_cluster
from xpviz.core.tree.tree import Node, Tree, reachable
from xpviz.store import codec, probes
from xpviz.store.bulk import chunks, with_keys
from xpviz.store.models import (
    Cluster,
    CrossNamespaceMember,
    CurrentTree,
    NodeVersion,
    Resource,
    ResourceIndex,
    Verdict,
)
from xpviz.store.permissions import is_limited
from xpviz.store.queries import integrations, resources
from xpviz.store.visibility import (
    masked,
    masks_nodes,
    outside_unseen_trees,
    select,
    select_unmasked,
    visible,
)

WARNED = "warnings"
"""The health filter for trees that are healthy and have a warning."""
WARNED_RANK = 2 * Health.HEALTHY.rank - 1


@dataclass(frozen=True)
class StoredTree:
    tree: Tree
    since: float | None = None
    since_exact: bool = False
    """False if the tree already had this health when xpviz started to watch it."""
    ended: float | None = None
    """When the tree was deleted, if this is its last known state."""
    unwatched: bool = False
    """If true, the tree was not deleted at `ended`, but -n has excluded it since then."""

    @classmethod
    def of(cls, row: CurrentTree) -> "StoredTree":
        return cls(masked(row.cluster, codec.decode_tree(row.data)), row.since, row.since_exact)

    def under(self, top: ResourceId) -> "StoredTree":
        part = self.tree.subtree(top)
        if part.health is self.tree.health:
            return replace(self, tree=part)
        return replace(self, tree=part, since=part.evidence_since, since_exact=False)


@dataclass(frozen=True)
class TreeFilter:
    namespace: str | None = None
    health: str = ""
    kind: str = ""
    label: str = ""
    text: str = ""


@dataclass(frozen=True)
class Tally:
    name: str
    counts: Counter[Health]

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def troubled(self) -> int:
        return self.total - self.counts[Health.HEALTHY]

    @property
    def parts(self) -> list[tuple[Health, int]]:
        return [(health, self.counts[health]) for health in TREE_HEALTHS if self.counts[health]]

    @property
    def worst(self) -> Health:
        return self.parts[0][0] if self.total else Health.HEALTHY


def matching(cluster: str, wanted: TreeFilter) -> QuerySet[CurrentTree]:
    """Trees with problems come first."""
    where = Q() if wanted.namespace is None else Q(namespace=wanted.namespace)
    rows = visible(CurrentTree, cluster, where)
    if wanted.health == "problems":
        rows = rows.exclude(health=Health.HEALTHY)
    elif wanted.health == WARNED:
        rows = rows.filter(rank=WARNED_RANK)
    elif wanted.health:
        rows = rows.filter(health__in=wanted.health.split(","))
    if wanted.kind:
        rows = rows.filter(kind__iexact=wanted.kind) | rows.filter(
            kind__istartswith=f"{wanted.kind}."
        )
    if wanted.label:
        rows = _with_labels(rows, wanted.label)
    for word in query_words(wanted.text):
        rows = rows.filter(_containing_word(cluster, word))
    return rows.order_by("rank", "name", "root")


def _with_labels(rows: QuerySet[CurrentTree], text: str) -> QuerySet[CurrentTree]:
    """Labels are matched in Python, because a selector can have more terms than SQL allows."""
    try:
        selector = Selector(text)
    except BadSelector as error:
        raise BadRequest(str(error)) from error
    stored = rows.values_list("pk", "labels")
    return rows.filter(with_keys(pk for pk, labels in stored if selector.matches(labels)))


def _containing_word(cluster: str, word: str) -> Q:
    """The `search` column includes hidden names, so a viewer with masked nodes cannot use it."""
    if not masks_nodes(cluster):
        return Q(search__contains=word)
    named = visible(ResourceIndex, cluster, search__contains=word).values("rid")
    return Q(root__in=visible(NodeVersion, cluster, ended=None, rid__in=named).values("root"))


def rooted_elsewhere(cluster: str, wanted: TreeFilter) -> QuerySet[CurrentTree]:
    """Trees that have a member in the filter's namespace and their root elsewhere."""
    table, name = CrossNamespaceMember, wanted.namespace
    # Usually there are none, and SQLite would scan every tree to find that out.
    if not name or not select(table, cluster, "namespace", totals="COUNT(*)", namespace=name):
        return QuerySet(CurrentTree).none().order_by("root")
    roots = visible(table, cluster, namespace=name).values("root")
    return matching(cluster, replace(wanted, namespace=None)).filter(root__in=roots)


def warned_count(cluster: str) -> int:
    return visible(CurrentTree, cluster, rank=WARNED_RANK).count()


class TreeCounts:
    """Exact counts of trees, from one pass over an index.

    A tree counts once in each namespace where it has a node, and once in the cluster's total.
    """

    def __init__(self, cluster: str, namespace: str | None = None) -> None:
        self._cluster, self._namespace = cluster, namespace
        self._filter: dict[str, Any] = {} if namespace is None else {"namespace": namespace}
        columns, totals = "namespace, kind, health", "COUNT(*), SUM(node_count)"
        self._rooted_here = select(CurrentTree, cluster, columns, totals=totals, **self._filter)

    @cached_property
    def _rooted_elsewhere(self) -> list[tuple[Any, ...]]:
        table, columns = CrossNamespaceMember, "namespace, health, kind"
        groups = select(
            table, self._cluster, columns, totals="COUNT(DISTINCT root)", **self._filter
        )
        if groups and is_limited():
            # `select` groups by the members' kinds too, so it has counted some trees twice.
            rows = visible(table, self._cluster, **self._filter)
            fields = rows.values_list("namespace", "health", "kind")
            groups = list(fields.annotate(Count("root", distinct=True)))
        return [(namespace, kind, health, count) for namespace, health, kind, count in groups]

    @property
    def node_count(self) -> int:
        return sum(nodes for *_, nodes in self._rooted_here)

    @property
    def total(self) -> Tally:
        return combined(self.by("kind"))

    def by(self, column: Literal["namespace", "kind"]) -> list[Tally]:
        """The worst tally comes first."""
        count_once = column == "kind" and self._namespace is None
        groups = self._rooted_here if count_once else self._rooted_here + self._rooted_elsewhere
        counts: dict[str, Counter[Health]] = defaultdict(Counter)
        for namespace, kind, health, trees, *_ in groups:
            counts[kind if column == "kind" else namespace][Health(health)] += trees

        def worst_first(name: str) -> tuple[list[int], bool, str]:
            return [-counts[name].get(health, 0) for health in TREE_HEALTHS[:-1]], not name, name

        return [Tally(name, counts[name]) for name in sorted(counts, key=worst_first)]


def tallies(cluster: str, by: Literal["namespace", "kind"]) -> list[Tally]:
    return TreeCounts(cluster).by(by)


def combined(parts: Iterable[Tally]) -> Tally:
    total = Counter[Health]()
    for tally in parts:
        total.update(tally.counts)
    return Tally("", total)


def containing(cluster: str, id: ResourceId, at: float | None = None) -> StoredTree | None:
    """The whole tree that an object is a member of, with commands that are ready to copy."""
    found: Sequence[StoredTree | None]
    if at is None:
        found = _current(cluster, [str(id)]) or _current(cluster, _roots_of(cluster, id))
    else:
        roots = map(ResourceId.parse, _roots_of(cluster, id, at))
        found = [_tree_at(cluster, root, at) for root in roots]
    stored = _with_largest_subtree(id, [each for each in found if each])
    if stored and (stored.tree.causes or stored.tree.warnings):
        return replace(stored, tree=tree_in_cluster(stored.tree, kubectl_flags(cluster)))
    return stored


def only_root(cluster: str, id: ResourceId) -> ResourceId | None:
    """The root of an object's current tree, if that is known without decoding any tree."""
    roots = _roots_of(cluster, id)
    if len(roots) == 1 and select(CurrentTree, cluster, "root", root=roots):
        return ResourceId.parse(roots[0])
    return None


def standalone(cluster: str, id: ResourceId, at: float | None = None) -> StoredTree | None:
    """An object that is in no tree, such as a provider or a config, as a tree with one node."""
    row = outside_unseen_trees(cluster, visible(Resource, cluster, rid=str(id))).first()
    if row is None:
        return None
    if at is None:
        manifest = None if row.deleted else orjson.loads(row.manifest)
    else:
        # This role is always in a tree. If the tree is lost, do not show one node in its place.
        past = None if row.role in ROOT_ROLES else resources.manifest_at(cluster, id, at)
        manifest = past.manifest if past else None
    if manifest is None:
        return None
    record = read_record(manifest, Role(row.role))
    status = record.status
    node = Node(
        id,
        record.role,
        status.health,
        status.summary,
        status.message,
        uid=record.uid,
        created=record.created,
        conditions=record.conditions,
        violations=integrations.violations(cluster, id) if at is None else (),
        health_rule=status.rule,
        differing=record.differing,
        policies=record.policies,
        facts=record.facts,
    )
    return StoredTree(Tree((node,)))


def unwatched(cluster: str, id: ResourceId) -> StoredTree | None:
    """The last state of the tree that an object is in, if -n excludes that tree."""
    roots = _roots_of(cluster, id)
    times = select(Verdict, cluster, "unwatched", "ended IS NULL AND unwatched > 0", root=roots)
    stored = containing(cluster, id, sys.float_info.max) if times else None
    return stored and replace(stored, ended=times[0][0], unwatched=True)


def as_last_seen(cluster: str, id: ResourceId) -> StoredTree | None:
    """The last tree that an object belonged to, just before the object left it."""
    versions = visible(NodeVersion, cluster, rid=str(id), ended__isnull=False)
    last = versions.exclude(root="").order_by("-ended").first()
    if last is None or last.ended is None:
        return None
    stored = containing(cluster, id, max(last.began, last.ended - 0.001))
    return stored and replace(stored, ended=last.ended)


def _current(cluster: str, roots: list[str]) -> list[StoredTree]:
    rows = sorted(select(CurrentTree, cluster, "root, data, since, since_exact", root=roots))
    return [
        StoredTree(masked(cluster, codec.decode_tree(data)), *since) for _, data, *since in rows
    ]


def _roots_of(cluster: str, id: ResourceId, at: float | None = None) -> list[str]:
    if at is None:
        versions = select(NodeVersion, cluster, "root", "ended IS NULL", rid=str(id))
    else:
        keys = probes.valid_at(NodeVersion, cluster, str(id), at)
        versions = select(NodeVersion, cluster, "root", keys=keys)
    roots = sorted(root for (root,) in versions if root)
    if str(id) in roots:
        return [str(id)]
    # For an XR or a claim, return all roots, because only some of its trees show its children.
    if len(roots) > 1 and visible(Resource, cluster, rid=str(id), role__in=PARENT_ROLES).exists():
        return roots
    return roots[:1]


def _with_largest_subtree(id: ResourceId, found: list[StoredTree]) -> StoredTree | None:
    """Prefer the tree that controls an XR. A tree that only lists the XR omits its children."""
    if len(found) == 1 and found[0].tree.root.id == id:
        return found[0]
    holding = [each for each in found if id in each.tree.children]
    return max(holding, key=lambda each: len(each.tree.below(id)), default=None)


def _tree_at(cluster: str, root: ResourceId, at: float) -> StoredTree | None:
    """A tree as it was at a past time."""
    columns = "id, data, health, since, since_exact"
    verdicts = select(
        Verdict, cluster, columns, keys=probes.valid_at(Verdict, cluster, str(root), at)
    )
    if not verdicts:
        return None
    _, verdict, health, *since = min(verdicts)

    members = _nodes(cluster, root, probes.versions_at(cluster, str(root), at))
    tree = replace(codec.decode_tree(verdict), nodes=tuple(members))
    if not _is_complete(tree, root, Health(health)):
        return None
    nodes = tuple(tree.below(root))
    tree = replace(tree, nodes=nodes, dependencies=_dependencies_at(cluster, nodes, at))
    return StoredTree(masked(cluster, tree), *since)


def _dependencies_at(cluster: str, members: tuple[Node, ...], at: float) -> tuple[Node, ...]:
    """A node's links are known only after it is read, so each level takes its own query."""
    known, level = {node.id: node for node in members}, list(members)
    while wanted := {link.target for node in level for link in node.links} - known.keys():
        queries = (probes.versions_at(cluster, "", at, rids) for rids in chunks(map(str, wanted)))
        level = [node for query in queries for node in _nodes(cluster, members[0].id, query)]
        known |= {node.id: node for node in level}
    return reachable(members, known)


def _nodes(cluster: str, root: ResourceId, query: probes.Sql) -> list[Node]:
    return [codec.decode_node(data) for (data,) in select_unmasked(cluster, root, query)]


def _is_complete(tree: Tree, root: ResourceId, health: Health) -> bool:
    """False if versions are missing, as in a recovered database. A partial tree is never shown."""
    named = {root, *(parent for node in tree.nodes for parent in node.parents)}
    named.update(cause.seen_at for cause in tree.causes if cause.seen_at)
    return named <= tree.by_id.keys() and (health.fine or not tree.health.fine)


def kubectl_flags(cluster: str) -> str:
    row = Cluster.objects.named(cluster)
    return row.kubectl_flags if row else ""
