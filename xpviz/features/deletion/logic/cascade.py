"""Finds every object that a deletion would reach if nothing blocked it."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import networkx as nx

from xpviz.core.building.masking import is_hidden
from xpviz.core.graph.details import Composite, Usage
from xpviz.core.graph.graph import package_of
from xpviz.core.graph.records import Record
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.walks import discover
from xpviz.features.deletion.logic import definitions, wrappers
from xpviz.features.deletion.logic.fates import Fate, deletes_in_foreground, fate_of
from xpviz.features.deletion.logic.index import (
    NAMESPACE,
    either_scope,
    installed_by,
    is_byproduct,
    owner_id,
    owner_references,
    release_of,
)
from xpviz.features.deletion.logic.objects import (
    Item,
    ItemCache,
    UsageLink,
    label,
    resolve_ref,
    usage_link,
    usages_of,
)

BACKGROUND, FOREGROUND, ORPHAN = "Background", "Foreground", "Orphan"


class Via(Enum):
    """The mechanism that passes a deletion on to an object."""

    REQUEST = auto()
    OWNERS = auto()
    """The garbage collector deletes it once all of its owners are gone."""
    CLAIM = auto()
    WRAPPER = auto()
    RELEASE = auto()
    NAMESPACE = auto()
    XRD = auto()
    CRD = auto()
    PROVIDER = auto()
    """Its CRD is deleted together with the provider that would delete its external resource."""
    RETRY = auto()
    """A delete request that Usages refused is repeated once they are gone."""


@dataclass(frozen=True, slots=True)
class DeletePath:
    """How a deletion reaches an object: the deletion of all of `sources` causes it."""

    via: Via
    sources: tuple[ResourceId, ...]
    reason: str = ""
    uncertain: bool = False
    policy: str = BACKGROUND
    """The request's propagation policy."""

    def is_certain(self, certain: set[ResourceId]) -> bool:
        """`certain` holds the objects that the deletion is known to reach."""
        return not self.uncertain and certain.issuperset(self.sources)


class Cascade:
    """Follows a deletion from `top`, breadth first. The objects of each level are one batch."""

    def __init__(self, objects: ItemCache, top: ResourceId) -> None:
        self.objects, self.top = objects, top
        self.paths: dict[ResourceId, list[DeletePath]] = {}
        """Each object that the deletion reaches, with all paths to it."""
        self.fates: dict[ResourceId, tuple[Fate, str]] = {}
        self.kept: dict[ResourceId, str] = {}
        """The dependents that stay, each with the reason."""
        self._queue: list[ResourceId] = []
        self._waiting: dict[Item, Item] = {}
        """Dependents for which only some owners are reached so far, each with one such owner."""
        self._add(top, DeletePath(Via.REQUEST, ()))
        while self._queue:
            self._process_queue()
        self._find_kept()
        self.certain = self._find_certain()
        """The objects that are reached without any uncertain path."""

    @cached_property
    def graph(self) -> "nx.DiGraph[ResourceId]":
        """An edge leads from an object to each object that its deletion causes to be deleted."""
        graph: nx.DiGraph[ResourceId] = nx.DiGraph()
        for id, paths in self.paths.items():
            graph.add_node(id)
            graph.add_edges_from((source, id) for path in paths for source in path.sources)
        return graph

    def policy(self, id: ResourceId) -> str:
        if "foregroundDeletion" in self.objects[id].finalizers:
            return FOREGROUND
        return self.paths[id][0].policy

    def destroys(self, id: ResourceId) -> bool:
        return self.fates[id][0] is Fate.DESTROYED

    def _add(self, id: ResourceId, path: DeletePath) -> None:
        if id not in self.paths:
            self._queue.append(id)
        if path not in (paths := self.paths.setdefault(id, [])):
            paths.append(path)

    def _process_queue(self) -> None:
        ids, self._queue = self._queue, []
        self.objects.open(ids)
        items = [self.objects[id] for id in ids]
        self.fates |= {item.id: fate_of(item) for item in items}
        items = [item for item in items if not item.absent]
        self.objects.read(id for item in items for id in _ids_to_prefetch(item))
        for item in items:
            self._add_dependents(item)
            if self.destroys(item.id) and wrappers.is_wrapper(item):
                self._add_wrapped(item)
            if isinstance(item.detail, Usage):
                self._add_usage_target(item, item.detail)
        self._add_namespace_contents(items)
        self._add_instances(items)
        for dependent, owner in list(self._waiting.items()):
            self._garbage_collect(dependent, owner)

    def _add_dependents(self, item: Item) -> None:
        children = [self.objects[id] for id in self.objects.children(item)]
        if item.role is Role.CLAIM:
            for xr in children:
                self._add_xr(item, xr)
            children = []
        others = [each for each in self.objects.referring_to(item) if _is_owned_by(each, item)]
        if item.record and item.record.connection_secret:
            others.append(self.objects[item.record.connection_secret])
        others += (self.objects[id] for id in definitions.installed(item))
        for dependent in dict.fromkeys((*children, *others)):
            if self.policy(item.id) == ORPHAN:
                self.kept[dependent.id] = f"{item.label} is deleted with the policy Orphan."
            else:
                self._garbage_collect(dependent, item)

    def _add_xr(self, claim: Item, xr: Item) -> None:
        if is_bound_elsewhere(claim, xr):
            self.kept[xr.id] = "It is bound to another claim."
        else:
            policy = FOREGROUND if deletes_in_foreground(claim.manifest) else BACKGROUND
            self._add(xr.id, DeletePath(Via.CLAIM, (claim.id,), policy=policy))

    def _garbage_collect(self, dependent: Item, owner: Item) -> None:
        """The garbage collector deletes an object only when all of its owners are gone."""
        references = owner_references(dependent.manifest)
        # A Usage that is being deleted waits only for its user.
        if isinstance(dependent.detail, Usage) and dependent.deleting:
            references = []
        owners = [self._reached_owner(dependent, reference) for reference in references]
        if others := [each for each, found in zip(references, owners, strict=True) if not found]:
            self._waiting.setdefault(dependent, owner)
            if all(self._is_hidden(owner_id(each, dependent.id)) for each in others):
                reason = "It is deleted only if an owner that you may not list is deleted too."
                self._add(dependent.id, DeletePath(Via.OWNERS, (owner.id,), reason, uncertain=True))
            return
        self._waiting.pop(dependent, None)
        sources = tuple(dict.fromkeys(filter(None, owners))) or self._presumed_owners(owner)
        if staying := [id for id in sources if id not in self.paths]:
            self.kept[dependent.id] = f"It has an owner that stays: {label(staying[0])}."
            return
        policy = FOREGROUND if FOREGROUND in map(self.policy, sources) else BACKGROUND
        reason = ""
        if owner.record and dependent.real and owner.record.connection_secret == dependent.real:
            reason = f"The connection Secret of {owner.label}."
        elif dependent.id not in owner.children:
            reason = f"It belongs to {owner.label}."
        self._add(dependent.id, DeletePath(Via.OWNERS, sources, reason, policy=policy))

    def _presumed_owners(self, owner: Item) -> tuple[ResourceId, ...]:
        """The likely owners of a dependent that is unread, or was exported without its owners."""
        if owner.record and owner.id.group_kind in names.PACKAGE_REVISIONS:
            # A package also owns what its revision installs, so those objects outlive the revision.
            return owner.id, self.objects[package_of(owner.record)].id
        return (owner.id,)

    def _reached_owner(self, dependent: Item, reference: Manifest) -> ResourceId | None:
        for id in either_scope(owner_id(reference, dependent.id)):
            id = id if id in self.paths else self.objects.lookup.masked_id(id)
            if id in self.paths and self.policy(id) != ORPHAN:
                record, uid = self.objects[id].record, text(reference, "uid")
                if not (record and record.uid and uid) or record.uid == uid:
                    return id
        return self._owning_package(dependent, reference)

    def _owning_package(self, dependent: Item, reference: Manifest) -> ResourceId | None:
        """An unread revision is deleted with its package, which owns the same objects."""
        revision = owner_id(reference, dependent.id)
        if revision.group_kind not in names.PACKAGE_REVISIONS or self.objects[revision].record:
            return None
        owners = (owner_id(each, dependent.id) for each in owner_references(dependent.manifest))
        packages = (self.objects[id].id for id in owners if id.group_kind in names.PACKAGES)
        return next((id for id in packages if id in self.paths), None)

    def _is_hidden(self, id: ResourceId) -> bool:
        return all(is_hidden(self.objects.lookup.masked_id(each)) for each in either_scope(id))

    def _add_wrapped(self, wrapper: Item) -> None:
        uncertain = wrappers.cluster_of(self.objects, wrapper) != wrappers.LOCAL
        condition = ", if its provider config leads to this cluster" if uncertain else ""
        if target := wrappers.local_object(self.objects, wrapper):
            policy = text(wrapper.manifest, "spec", "forProvider", "deletionPropagationPolicy")
            reason = f"{wrapper.label} deletes it{condition}."
            path = DeletePath(Via.WRAPPER, (wrapper.id,), reason, uncertain, policy or BACKGROUND)
            self._add(target.id, path)
        elif wrapper.record:
            release = release_of(wrapper.record, wrapper.manifest)
            reason = f"Uninstalling {wrapper.label} deletes it{condition}."
            for each in self.objects.referring_to(wrapper):
                if each.record and installed_by(each.record, each.manifest) == release:
                    self._add(each.id, DeletePath(Via.RELEASE, (wrapper.id,), reason, uncertain))

    def _add_usage_target(self, usage: Item, spec: Usage) -> None:
        target = resolve_ref(self.objects, spec.of, self.paths)
        link = usage_link(usage, target) if target and target.id != self.top else None
        if link and (path := _retry_path(self.objects, link, self.paths)):
            self._add(link.of.id, path)

    def _add_namespace_contents(self, items: list[Item]) -> None:
        namespaces = {i.real.name: i for i in items if i.real and i.id.group_kind == NAMESPACE}
        members = self.objects.lookup.in_namespaces(namespaces) if namespaces else ()
        for member in self._without_byproducts(members):
            if member.real:
                namespace = namespaces[member.real.namespace]
                reason = f"It is in {namespace.label}."
                self._add(member.id, DeletePath(Via.NAMESPACE, (namespace.id,), reason))

    def _add_instances(self, items: list[Item]) -> None:
        by_group: dict[str, list[Item]] = {}
        for item in items:
            if item.real and item.id.group_kind in definitions.KINDS:
                by_group.setdefault(definitions.group_of(item), []).append(item)
            elif item.id.group_kind == names.PROVIDER:
                self._add_provider_resources(item)
        by_kind: dict[tuple[str, str], list[ResourceId]] = {}
        for id in self.objects.lookup.in_groups(by_group) if by_group else ():
            by_kind.setdefault(id.group_kind, []).append(id)
        for (group, kind), ids in sorted(by_kind.items()):
            for definition in by_group[group]:
                if definitions.defines(definition, kind) and (
                    path := self._instance_path(definition)
                ):
                    for instance in self._without_byproducts(ids):
                        self._add(instance.id, path)

    def _instance_path(self, definition: Item) -> DeletePath | None:
        reason = f"{definition.label} defines its kind."
        if definition.id.group_kind == names.XRD:
            return DeletePath(Via.XRD, (definition.id,), reason)
        kinds = {id.group_kind for path in self.paths[definition.id] for id in path.sources}
        if kinds & {names.PROVIDER, names.PROVIDER_REVISION}:
            reason = "Its CRD is deleted with its provider."
            return DeletePath(Via.PROVIDER, (definition.id,), reason)
        # The revision that installed an MRD also owns that MRD's CRD, which therefore stays.
        if definition.id.group_kind == names.MRD and definition.record and definition.record.owner:
            return None
        return DeletePath(Via.CRD, (definition.id,), reason)

    def _add_provider_resources(self, provider: Item) -> None:
        """If no revision lists what a provider installed, find its resources in the trees."""
        if definitions.lists_installed(self.objects, provider):
            return
        self.objects.add_trees(self.objects.lookup.trees_relying_on([provider.id]))
        reason = f"Its kind seems to come from {provider.label}, whose CRDs are deleted."
        for id in definitions.served_by(self.objects.trees, provider.id):
            self._add(id, DeletePath(Via.PROVIDER, (provider.id,), reason, uncertain=True))

    def _without_byproducts(self, found: Iterable[ResourceId]) -> Iterator[Item]:
        ids = sorted(found)
        self.objects.read(ids)
        for item in map(self.objects.__getitem__, ids):
            if not (item.record and is_byproduct(item.record, item.manifest)):
                yield item

    def _find_kept(self) -> None:
        for dependent, owner in self._waiting.items():
            # A Usage that stays is listed among the Usages, unless it is a member of the tree.
            if dependent.id in owner.children or not isinstance(dependent.detail, Usage):
                self.kept[dependent.id] = self._remaining_owner_reason(dependent)
        self.kept = {id: reason for id, reason in self.kept.items() if id not in self.paths}

        def also_kept(parent: ResourceId) -> list[ResourceId]:
            children = self.objects[parent].children
            return [id for id in children if id not in self.kept and id not in self.paths]

        below = discover(reversed(self.kept), also_kept)
        for parent in nx.dfs_preorder_nodes(below, sort_neighbors=lambda ids: list(ids)[::-1]):
            for id in below[parent]:
                self.kept.setdefault(id, f"It is under {self.objects[parent].label}, which stays.")

    def _remaining_owner_reason(self, dependent: Item) -> str:
        references = owner_references(dependent.manifest)
        other = next(each for each in references if not self._reached_owner(dependent, each))
        owner = resolve_ref(self.objects, owner_id(other, dependent.id))
        return f"It has an owner that stays: {owner.label if owner else 'one with no name'}."

    def _find_certain(self) -> set[ResourceId]:
        """This is not graph reachability, because a path needs all of its sources."""
        certain: set[ResourceId] = set()
        pending = list(self.paths)
        while True:
            for id in pending:
                if any(path.is_certain(certain) for path in self.paths[id]):
                    certain.add(id)
            if len(rest := [id for id in pending if id not in certain]) == len(pending):
                return certain
            pending = rest


def is_bound_elsewhere(claim: Item, xr: Item) -> bool:
    bound = xr.detail.claim if isinstance(xr.detail, Composite) else None
    return bound is not None and claim.real is not None and bound != claim.real


def _is_owned_by(dependent: Item, owner: Item) -> bool:
    owners = [owner_id(each, dependent.id) for each in owner_references(dependent.manifest)]
    # Crossplane makes a Usage's user its owner.
    if isinstance(spec := dependent.detail, Usage) and spec.by:
        owners.append(spec.by)
    return any(owner.real in either_scope(id) for id in owners)


def _ids_to_prefetch(item: Item) -> Iterator[ResourceId]:
    """The objects that the next steps look up, so that they can be read in one batch."""
    yield from definitions.installed(item)
    yield from wrappers.candidate_ids(item)
    if item.record and item.record.connection_secret:
        yield item.record.connection_secret


def _retry_path(
    objects: ItemCache, link: UsageLink, reached: Container[ResourceId]
) -> DeletePath | None:
    """The path from a deleted Usage to its target, if an earlier delete request is then repeated.

    Every other Usage of the target must be deleted too.
    """
    usage, target, record = link.usage, link.of, link.of.record
    links = [each for each in usages_of(objects, target) if each.effect.guards]
    sources = tuple(sorted({usage.id, *(each.usage.id for each in links)}))
    if target.absent or not all(id in reached for id in sources):
        return None
    if record is None:
        if not link.spec.replay:
            return None
        reason = f"If a delete was refused earlier, {usage.label} replays it when it is deleted."
        return DeletePath(Via.RETRY, sources, reason, uncertain=True)
    policy = text(target.manifest, "metadata", "annotations", names.DELETION_ATTEMPT) or BACKGROUND
    if target.node and target.node.orphan and record.owner:
        reason = "Its owner is gone, and only a Usage kept it."
        return DeletePath(Via.RETRY, sources, reason, policy=policy)
    if not record.deletion_refused:
        return None
    if ancestor := _deleting_ancestor(objects, target):
        reason = f"{ancestor.label} is being deleted, and only a Usage kept it."
        return DeletePath(Via.RETRY, sources, reason, policy=policy)
    if link.spec.replay:
        reason = f"A delete was refused earlier, and {usage.label} replays it when it is deleted."
        # Crossplane replays a delete only once, and it fails if another Usage still exists.
        uncertain = not all(each.spec.replay for each in links)
        return DeletePath(Via.RETRY, sources, reason, uncertain, policy)
    if _has_unread_owner(objects, record):
        reason = "A delete was refused earlier. If its owner is gone, the delete is tried again."
        return DeletePath(Via.RETRY, sources, reason, uncertain=True)
    return None


def _deleting_ancestor(objects: ItemCache, target: Item) -> Item | None:
    """An object that is being deleted, and that makes a controller keep deleting `target`."""
    above = [*(target.node.parents if target.node else ()), *definitions.definitions_of(target)]
    if target.real and target.real.namespace:
        above.append(NAMESPACE.named(target.real.namespace))
    above += (
        each.id
        for each in objects.referring_to(target)
        if wrappers.wrapped(each) == target.real and fate_of(each)[0] is Fate.DESTROYED
    )
    return next((item for id in above if (item := objects[id]).deleting), None)


def _has_unread_owner(objects: ItemCache, record: Record) -> bool:
    owners = either_scope(record.owner) if record.owner else ()
    return bool(owners) and not any(objects[id].record for id in owners)
