"""The `ControlPlane` of a command, which has read its source into memory."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from xpviz.core.graph.details import Managed
from xpviz.core.graph.graph import composition_of
from xpviz.core.graph.queries import Query
from xpviz.core.graph.records import Record
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.mounts import Mount
from xpviz.core.objects.words import listed
from xpviz.core.tree.tree import Tree
from xpviz.features.deletion.logic.index import reference_keys
from xpviz.sources.one_shot import OneShot


class InMemoryControlPlane:
    def __init__(self, source: OneShot, trees: list[Tree], is_file: bool) -> None:
        self._source, self._is_file, self._graph = source, is_file, source.cache.graph
        self.trees, self.records = trees, self._graph.records
        self._by_kind: dict[GroupKind, list[ResourceId]] = defaultdict(list)
        for id in self.records:
            self._by_kind[id.group_kind].append(id)

    def manifest(self, id: ResourceId) -> Manifest:
        return self._source.manifest(id) or {}

    def manifests(self, kind: GroupKind) -> list[Manifest]:
        return [*map(self.manifest, self._by_kind[kind])]

    def revisions(self, composition: str) -> list[Manifest]:
        ids = self._by_kind[names.REVISION]
        return [
            self.manifest(i) for i in ids if composition_of(self.records[i]).name == composition
        ]

    def kind_gap(self, kind: GroupKind) -> str:
        graph = self._graph
        for query, failure in graph.query_status.items():
            if failure and query.broad and query.kind == kind:
                return f"Cannot read {kind}: {failure.message}"
        if unread := [id for id in self._source.cache.unreadable if id.group_kind == kind]:
            return f"Cannot read {unread[0]}."
        if self._source.namespaces and kind.group not in names.CROSSPLANE_GROUPS:
            return f"Only objects in {listed(self._source.namespaces)} are read."
        if not self._is_file:
            return ""
        in_unread_file = any(file.may_hold(kind) for file in graph.contents.left_out)
        if in_unread_file or Query(kind) not in graph.query_status:
            holds = "may not hold every" if self._by_kind[kind] else "holds no"
            return f"The file {holds} {kind}."
        return ""

    def roots_relying_on(self, ids: Collection[ResourceId]) -> list[ResourceId]:
        return sorted(tree.root.id for tree in self.trees if not tree.by_id.keys().isdisjoint(ids))

    def lookup(self) -> "InMemoryLookup":
        return InMemoryLookup(self)

    def tree_gaps(self) -> list[str]:
        failed = (query for query, failure in self._graph.query_status.items() if failure)
        kinds = sorted({str(q.kind) for q in failed if q.broad and not q.optional})
        namespaces = self._source.namespaces
        gaps = (
            self._is_file and "Only the objects and Usages that the file holds are known.",
            namespaces and f"Only objects in {listed(namespaces)} are read.",
            kinds and f"Cannot read {listed(kinds)}.",
        )
        return [gap for gap in gaps if isinstance(gap, str)]

    @cached_property
    def referrers(self) -> dict[str, list[ResourceId]]:
        found = defaultdict(list)
        for id, record in self.records.items():
            for key in reference_keys(record, self.manifest(id)):
                found[key].append(id)
        return found


class InMemoryLookup:
    """The delete preview's `ClusterLookup`."""

    def __init__(self, plane: InMemoryControlPlane) -> None:
        self._plane, self._records = plane, plane.records
        self._remaining = {tree.root.id: tree for tree in plane.trees}
        self.knows_usages = not plane.tree_gaps()

    def masked_id(self, id: ResourceId) -> ResourceId:
        return id

    def read(self, ids: Collection[ResourceId]) -> list[tuple[Record, Manifest]]:
        return [(self._records[id], self._plane.manifest(id)) for id in ids if id in self._records]

    def trees_containing(self, ids: Collection[ResourceId]) -> list[Tree]:
        return self._pop_trees(root for id in ids for root in self._roots_by_member.get(id, ()))

    def trees_relying_on(self, ids: Collection[ResourceId]) -> list[Tree]:
        return self._pop_trees(self._plane.roots_relying_on(ids))

    def referring_to(self, keys: Collection[str]) -> list[tuple[str, ResourceId]]:
        return [(key, id) for key in keys for id in self._plane.referrers.get(key, ())]

    def mounting(self, ids: Collection[ResourceId]) -> list[tuple[ResourceId, Mount]]:
        """A command does not read the workloads that are in no tree."""
        return []

    def in_namespaces(self, namespaces: Collection[str]) -> list[ResourceId]:
        return [id for id in self._records if id.namespace and id.namespace in namespaces]

    def in_groups(self, groups: Collection[str]) -> list[ResourceId]:
        return [id for id in self._records if id.group in groups]

    def using(self, config: ResourceId) -> Iterator[ResourceId]:
        for id, record in self._records.items():
            if (
                isinstance(managed := record.detail, Managed)
                and (managed.config_kind, managed.config_name) == (config.kind, config.name)
                and config.namespace in ("", id.namespace)
                and f".{id.group}".endswith(f".{config.group}")
            ):
                yield id

    @cached_property
    def _roots_by_member(self) -> dict[ResourceId, list[ResourceId]]:
        roots = defaultdict(list)
        for tree in self._plane.trees:
            for node in tree.nodes:
                roots[node.id].append(tree.root.id)
        return roots

    def _pop_trees(self, roots: Iterable[ResourceId]) -> list[Tree]:
        """Each tree is returned only once."""
        return [self._remaining.pop(root) for root in sorted(set(roots)) if root in self._remaining]
