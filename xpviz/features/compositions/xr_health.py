"""The health of a Composition's XRs. Whole trees are built only where they are needed."""

from collections.abc import Container, Iterable
from itertools import chain
from typing import NamedTuple

import networkx as nx
import orjson

from xpviz.core.building.builder import settled_members
from xpviz.core.graph import lineage
from xpviz.core.graph.graph import Graph
from xpviz.core.graph.memo import Memo
from xpviz.core.graph.queries import Query
from xpviz.core.health import Health, worst
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping, mappings
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.redaction import Redactor
from xpviz.core.tree.drafts import DraftNode, DraftTree
from xpviz.core.tree.tree import Tree
from xpviz.core.tree.walks import bfs_edges
from xpviz.features.compositions.set_aside import SetAside
from xpviz.sources.one_shot import OneShot

# For more XRs than this, one list of each kind is quicker than a request for each object.
FEW_XRS = 10


class XRHealth(NamedTuple):
    root: ResourceId
    health: Health
    """The worst health of the XR and of everything under it."""


class BoardRedactor(Redactor):
    """Redacts only what `xpviz revisions` prints, and the errors that the diagnosis reads.

    Everything else is left as it is, so nothing that passes through here may be stored.
    """

    def redact(self, manifest: Manifest) -> Manifest:
        mapping(manifest, "metadata").pop("managedFields", None)
        kind, spec = GroupKind.of(manifest), mapping(manifest, "spec")
        conditions = mappings(manifest, "status", "conditions")
        if not kind.kind or kind in (names.EVENT, names.SECRET) or _is_too_deep(manifest):
            return super().redact(manifest)
        if kind == names.REVISION:
            # Specs are only compared. But a message may repeat a secret value from the spec.
            has_message = any(condition.get("message") for condition in conditions)
            printed = manifest if has_message else manifest | {"spec": {}}
            return super().redact(printed) | {"spec": spec}
        is_xr = "compositionRef" in spec or "crossplane" in spec
        if is_xr or any(condition.get("status") != "True" for condition in conditions):
            return super().redact(manifest)
        self.secrets = {}
        return manifest


def needs_lists(source: OneShot, xrs: list[ResourceId]) -> bool:
    return source.fetcher is None or len(xrs) > FEW_XRS or bool(source.namespaces)


async def fetch_lists(source: OneShot) -> None:
    """Lists every kind that a tree's health may depend on.

    That includes the managed kinds that no XR refers to. A resource that a new revision has
    removed is in no reference, but it belongs to its XR until it is deleted.
    """
    standing = [query for query in source.switch_to_lists() if not query.optional]
    graph, reader = source.cache.graph, source.reader()
    for id in {(id.group_kind, id.namespace): id for id in graph.edges}.values():
        reader.look(id, composed=True, fetch=False)
    await source.fetch([*standing, *reader.wants])


async def read_health(
    source: OneShot, xrs: list[ResourceId], aside: SetAside
) -> dict[ResourceId, XRHealth]:
    """With -n, an XR is left out if its tree has nothing in those namespaces."""
    if not needs_lists(source, xrs):
        roots = {id: await _fetch_root(source, id) for id in xrs}
        trees = await source.trees_of(set(roots.values()))
        return {id: _health_in(trees[root], id) for id, root in roots.items()}
    await fetch_lists(source)
    graph = source.cache.graph
    roots = {id: _root(graph, id) for id in xrs if id in graph.records}
    # With -n, every tree's members are needed, for their namespaces.
    doubtful = {r for r in roots.values() if source.namespaces or not _is_healthy(graph, r, aside)}
    members = await _settle(source, doubtful, aside)
    # A full build reports why a tree has no members, and gives an `unknown` one.
    trees = await source.trees_of(root for root in doubtful if not members[root])
    found = {}
    for id, root in roots.items():
        ids: Iterable[ResourceId] = members.get(root) or [root]
        if source.namespaces and not any(each.namespace in source.namespaces for each in ids):
            continue
        if root in trees:
            found[id] = _health_in(trees[root], id)
        else:
            health = _worst_below(members[root], id) if root in doubtful else Health.HEALTHY
            found[id] = XRHealth(root, health)
    return found


def _is_healthy(graph: Graph, root: ResourceId, aside: Container[ResourceId]) -> bool:
    """Whether every object that could be a member exists and is fine."""
    for id in graph.with_descendants([root]):
        if id not in aside:
            record = graph.records.get(id)
            if not (record and record.status.health.fine) or record.status.unassessed:
                return False
    return True


async def _settle(
    source: OneShot, roots: set[ResourceId], aside: SetAside
) -> dict[ResourceId, dict[ResourceId, DraftNode]]:
    """Each root's members."""
    aside.restore(source.cache.graph.with_descendants(roots))
    while True:
        memo, members = Memo(), {}
        reader = source.reader(memo)
        for root in roots:
            try:
                members[root] = settled_members(reader, root)
            except Exception:
                members[root] = {}
        reads = reader.reads.union(*(answer.reads for answer in memo.answers.values()))
        if not (aside.restore(reads) or await source.fetch(reader.wants)):
            return members


def _root(graph: Graph, id: ResourceId) -> ResourceId:
    def parents(child: ResourceId) -> Iterable[ResourceId]:
        return (parent.id for parent in lineage.parents(graph, graph.records[child]))

    upwards = chain([id], (parent for _, parent in bfs_edges([id], parents)))
    return next((each for each in upwards if lineage.is_root(graph, graph.records[each])), id)


async def _fetch_root(source: OneShot, id: ResourceId) -> ResourceId:
    """Goes up through claims and parent XRs, while the tree of each still holds the XR."""
    graph, path = source.cache.graph, [id]
    while parents := [parent for parent in graph.above(path[-1]) if parent not in path]:
        await source.fetch([Query.for_object(parents[0])])
        if parents[0] not in graph.records:
            break
        if all(node.id != id for node in (await source.tree(parents[0])).nodes):
            break
        path.append(parents[0])
    return path[-1]


def _worst_below(members: dict[ResourceId, DraftNode], top: ResourceId) -> Health:
    below: Iterable[DraftNode] = members.values()
    if top != next(iter(members)):
        below = nx.dfs_preorder_nodes(DraftTree(members).graph, members[top])
    return worst(node.health for node in below)


def _health_in(tree: Tree, id: ResourceId) -> XRHealth:
    health = worst(node.health for node in tree.below(id)) if id in tree.children else None
    return XRHealth(tree.root.id, health or Health.UNKNOWN)


def _is_too_deep(manifest: Manifest) -> bool:
    """orjson cannot write a deeply nested manifest until redaction has cut it."""
    try:
        orjson.dumps(manifest)
    except orjson.JSONEncodeError:
        return True
    return False
