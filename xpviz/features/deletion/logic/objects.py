"""The objects that a preview examines, and the Usages between them. They are read in batches."""

from collections.abc import Collection, Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from xpviz.core.building.masking import is_hidden
from xpviz.core.graph.details import Composite, Detail, Usage
from xpviz.core.graph.records import Record
from xpviz.core.graph.usages import UsageEffect, usage_effect
from xpviz.core.health import Health
from xpviz.core.health.states import JUST_DELETED, NOT_CREATED
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.mounts import Mount
from xpviz.core.tree.tree import Node, Tree
from xpviz.core.tree.walks import discover
from xpviz.features.deletion.logic.index import either_scope, keys_of


class ClusterLookup(Protocol):
    """Looks up the objects of one cluster. It returns only what the viewer may list."""

    @property
    def knows_usages(self) -> bool:
        """Whether every Usage in the cluster is known."""

    def masked_id(self, id: ResourceId) -> ResourceId:
        """`id`, or its masked form if the viewer may not list it."""

    def read(self, ids: Collection[ResourceId]) -> Iterable[tuple[Record, Manifest]]: ...

    def trees_containing(self, ids: Collection[ResourceId]) -> Iterable[Tree]:
        """The trees that have one of `ids` as a member. No tree is returned twice."""

    def trees_relying_on(self, ids: Collection[ResourceId]) -> Iterable[Tree]:
        """The trees that depend on one of `ids`. No tree is returned twice."""

    def referring_to(self, keys: Collection[str]) -> Iterable[tuple[str, ResourceId]]:
        """Each key with an object that is indexed under it."""

    def mounting(self, ids: Collection[ResourceId]) -> Iterable[tuple[ResourceId, Mount]]:
        """The workloads that are in no tree, each with one of `ids` that it mounts."""

    def in_namespaces(self, namespaces: Collection[str]) -> Iterable[ResourceId]:
        """Includes the Secrets and ConfigMaps that are only known because an object uses them."""

    def in_groups(self, groups: Collection[str]) -> Iterable[ResourceId]: ...

    def using(self, config: ResourceId) -> Iterable[ResourceId]:
        """The managed resources that use a provider config."""


@dataclass(slots=True, eq=False)
class Item:
    """What is known about one object. For an unread object, that is only its id."""

    id: ResourceId
    """Masked if the viewer may not list the object."""
    real: ResourceId | None
    """The unmasked id. None for a hidden object that is known only from a masked tree."""
    record: Record | None = None
    manifest: Manifest = field(default_factory=dict)
    node: Node | None = None
    tree: Tree | None = None
    children: list[ResourceId] = field(default_factory=list)

    @property
    def label(self) -> str:
        return label(self.id)

    @property
    def role(self) -> Role:
        known = self.record or self.node
        return known.role if known else Role.RESOURCE

    @property
    def detail(self) -> Detail | None:
        return self.record.detail if self.record else None

    @property
    def finalizers(self) -> tuple[str, ...]:
        return self.record.finalizers if self.record else ()

    @property
    def deleting(self) -> bool:
        return bool(self.record and self.record.deleted)

    @property
    def absent(self) -> bool:
        if self.record or self.node is None:
            return False
        expected = self.node.summary in (NOT_CREATED.summary, JUST_DELETED.summary)
        return self.node.health is Health.MISSING or expected

    @property
    def keys(self) -> Iterable[str]:
        return keys_of(self.real, self.record, self.manifest) if self.real else ()


def label(id: ResourceId) -> str:
    return f"a hidden {id.kind}" if is_hidden(id) else id.label


class ItemCache:
    """Holds one Item for each object, so that nothing is read twice."""

    def __init__(self, lookup: ClusterLookup) -> None:
        self.lookup = lookup
        self.trees: list[Tree] = []
        self._items: dict[ResourceId, Item] = {}
        self._read: set[ResourceId] = set()
        self._opened: set[ResourceId] = set()
        self._referrers: dict[ResourceId, list[Item]] = {}

    def __getitem__(self, id: ResourceId) -> Item:
        """Reads the manifest now, unless it was read in a batch."""
        item = self._item(id)
        if item.id not in self._read:
            self.read([item.id])
        return item

    def read(self, ids: Iterable[ResourceId]) -> None:
        new = {self._item(id).id for id in ids} - self._read
        self._read |= new
        for record, manifest in self.lookup.read(new) if new else ():
            item = self._item(record.id)
            item.record, item.manifest = record, manifest

    def open(self, ids: Iterable[ResourceId]) -> None:
        """Read the trees of `ids`, their descendants, and the objects that refer to any of them."""
        tops = [id for id in ids if id not in self._opened]
        if not tops:
            return
        without_tree = [id for id in tops if not self._item(id).tree]
        self.add_trees(self.lookup.trees_containing(without_tree))
        found = discover(
            tops, lambda id: [c for c in self._item(id).children if c not in self._opened]
        )
        self._opened.update(found)
        new = list(map(self._item, found))
        self.read(item.id for item in new)
        self._find_referrers(new)

    def add_trees(self, trees: Iterable[Tree]) -> None:
        for tree in trees:
            self.trees.append(tree)
            for node in tree.nodes:
                item = self._item(node.id)
                children = [child.id for child in tree.children[node.id]]
                # An XR that belongs to another tree appears here without its children.
                if item.tree is None or (children and not item.children):
                    item.node, item.tree, item.children = node, tree, children

    def referring_to(self, item: Item) -> list[Item]:
        self.open([item.id])
        return self._referrers.get(item.id, [])

    def children(self, item: Item) -> list[ResourceId]:
        """Falls back on the object's resource references if its tree could not be built."""
        if item.children or not isinstance(item.detail, Composite) or item.deleting:
            return item.children
        namespace = item.id.namespace if item.role is Role.XR else ""
        refs = (ref._replace(namespace=namespace or ref.namespace) for ref in item.detail.refs)
        return [self._item(ref).id for ref in refs if ref.name]

    def _item(self, id: ResourceId) -> Item:
        if item := self._items.get(id):
            return item
        real = None if is_hidden(id) else id
        masked = self.lookup.masked_id(id) if real else id
        item = self._items[id] = self._items.setdefault(masked, Item(masked, real))
        item.real = item.real or real
        return item

    def _find_referrers(self, items: list[Item]) -> None:
        by_key: dict[str, list[Item]] = {}
        for item in items:
            for key in item.keys:
                by_key.setdefault(key, []).append(item)
        found = sorted(set(self.lookup.referring_to(by_key)))
        self.read(id for _, id in found)
        referrers: dict[ResourceId, dict[Item, None]] = {}
        for key, id in found:
            for item in by_key[key]:
                referrers.setdefault(item.id, {})[self._item(id)] = None
        self._referrers |= {id: list(each) for id, each in referrers.items()}


@dataclass(frozen=True, slots=True)
class UsageLink:
    """A Usage and the object that its `spec.of` names."""

    usage: Item
    spec: Usage
    of: Item
    effect: UsageEffect


def usage_link(usage: Item, target: Item) -> UsageLink | None:
    if not (usage.record and isinstance(usage.detail, Usage) and target.real):
        return None
    effect = usage_effect(usage.record, target.real, target.record)
    link = UsageLink(usage, usage.detail, target, effect)
    return None if effect is UsageEffect.UNRELATED else link


def usages_of(objects: ItemCache, target: Item) -> Iterator[UsageLink]:
    found = (usage_link(usage, target) for usage in objects.referring_to(target))
    return filter(None, found)


def resolve_ref(
    objects: ItemCache, ref: ResourceId | None, among: Container[ResourceId] = ()
) -> Item | None:
    """The object that a reference names, in either scope. An id in `among` counts as existing.

    None for a Usage's `of` or `by` whose selector is not resolved yet.
    """
    if ref is None or not ref.name:
        return None
    for id in either_scope(ref):
        if (item := objects[id]).record or item.node or item.id in among:
            return item
    return objects[ref]
