"""The `ClusterLookup` that reads from the database."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any

import orjson
from django.db.models import Q, QuerySet

from xpviz.core.building.masking import is_hidden
from xpviz.core.graph.records import Record, read_record
from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.mounts import MOUNTABLE, Mount
from xpviz.core.tree.tree import Tree
from xpviz.store import models
from xpviz.store.bulk import chunks
from xpviz.store.models import Cluster, NodeVersion, ReferenceIndex, Resource, TreeDependency
from xpviz.store.queries.trees import StoredTree
from xpviz.store.visibility import masked_ids, may_list, visible


class StoredLookup:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._name = cluster, cluster.name
        self._returned_roots: set[str] = set()
        self._listable: dict[tuple[str, ...], bool] = {}
        self._unreadable = set(cluster.unreadable_kinds)

    @cached_property
    def knows_usages(self) -> bool:
        cluster = self._cluster
        served = [kind for kind in names.USAGES if str(kind) in cluster.own_kinds]
        if cluster.syncing or cluster.namespaces or cluster.left_out:
            return False
        if cluster.origin == "file" and not served:
            return False
        readable = self._unreadable.isdisjoint(map(str, names.USAGES))
        return readable and all(may_list(self._name, kind) for kind in served)

    def masked_id(self, id: ResourceId) -> ResourceId:
        if self._listable.get(id[:3]):
            return id
        masked = masked_ids(self._name, [id])[id]
        self._listable[id[:3]] = masked == id
        return masked

    def read(self, ids: Collection[ResourceId]) -> Iterator[tuple[Record, Manifest]]:
        for chunk in _rid_chunks(set(ids).difference(self._no_longer_readable(ids))):
            rows = visible(Resource, self._name, rid__in=chunk)
            for role, deleted, source in rows.values_list("role", "deleted", "manifest"):
                if not deleted:
                    manifest = orjson.loads(source)
                    yield read_record(manifest, Role(role)), manifest

    def trees_containing(self, ids: Collection[ResourceId]) -> list[Tree]:
        chunked = _rid_chunks(ids)
        return self._trees(visible(NodeVersion, self._name, rid__in=c, ended=None) for c in chunked)

    def trees_relying_on(self, ids: Collection[ResourceId]) -> list[Tree]:
        chunked = _rid_chunks(ids)
        return self._trees(visible(TreeDependency, self._name, target__in=c) for c in chunked)

    def referring_to(self, keys: Collection[str]) -> Iterator[tuple[str, ResourceId]]:
        for chunk in chunks(keys):
            rows = visible(ReferenceIndex, self._name, subject__in=chunk)
            for key, holder in rows.values_list("subject", "holder"):
                yield key, ResourceId.parse(holder)

    def mounting(self, ids: Collection[ResourceId]) -> Iterator[tuple[ResourceId, Mount]]:
        for chunk in _rid_chunks(ids):
            rows = visible(models.Mount, self._name, subject__in=chunk)
            for holder, subject, field in rows.values_list("holder", "subject", "field"):
                yield ResourceId.parse(holder), Mount(ResourceId.parse(subject), field)

    def in_namespaces(self, namespaces: Collection[str]) -> set[ResourceId]:
        found: set[str] = set()
        for chunk in chunks(filter(None, namespaces)):
            rows = visible(Resource, self._name, deleted=None, namespace__in=chunk)
            found.update(rows.values_list("rid", flat=True))
            named = visible(ReferenceIndex, self._name, subject_namespace__in=chunk)
            found.update(named.values_list("subject", flat=True))
            mountable = Q(target_kind__in=list(map(str, MOUNTABLE)), target_namespace__in=chunk)
            needed = visible(TreeDependency, self._name, mountable)
            found.update(needed.values_list("target", flat=True))
        return set(map(ResourceId.parse, found))

    def in_groups(self, groups: Collection[str]) -> Iterator[ResourceId]:
        for chunk in chunks(groups):
            yield from _ids(visible(Resource, self._name, deleted=None, group__in=chunk))

    def using(self, config: ResourceId) -> Iterator[ResourceId]:
        named = Q(parent=config.name, parent_kind=config.kind, parent_namespace=config.namespace)
        rows = visible(Resource, self._name, named, role=Role.MANAGED, deleted=None)
        return (id for id in _ids(rows) if f".{id.group}".endswith(f".{config.group}"))

    def _no_longer_readable(self, ids: Collection[ResourceId]) -> Iterator[ResourceId]:
        """The stored manifests of these objects may have outdated policies."""
        if not self._unreadable:
            return
        candidates = [id for id in ids if str(id.group_kind) in self._unreadable]
        for chunk in _rid_chunks(candidates):
            rows = visible(NodeVersion, self._name, rid__in=chunk, ended=None)
            yield from _ids(rows.filter(health=Health.UNKNOWN))

    def _trees(self, querysets: Iterable[QuerySet[Any]]) -> list[Tree]:
        """The trees that the rows name in `root`, except those that were returned before."""
        roots = {root for rows in querysets for root in rows.values_list("root", flat=True) if root}
        new = chunks(sorted(roots - self._returned_roots))
        self._returned_roots |= roots
        stored = (visible(models.CurrentTree, self._name, root__in=chunk) for chunk in new)
        trees = [StoredTree.of(row).tree for rows in stored for row in rows]
        return sorted(trees, key=lambda tree: tree.root.id)


def _ids(rows: QuerySet[Any]) -> Iterator[ResourceId]:
    return map(ResourceId.parse, rows.values_list("rid", flat=True))


def _rid_chunks(ids: Iterable[ResourceId]) -> Iterator[list[str]]:
    return chunks(str(id) for id in ids if not is_hidden(id))
