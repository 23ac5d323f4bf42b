"""The objects that would stay, and that rely on an object that would be deleted."""

from collections.abc import Iterator
from typing import NamedTuple

from xpviz.core.graph.details import Config
from xpviz.core.graph.graph import composition_of, package_of
from xpviz.core.graph.packages import split_image
from xpviz.core.objects import names
from xpviz.core.objects.fields import mappings, text
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.mounts import MOUNTABLE
from xpviz.core.tree.drafts import Relation
from xpviz.core.tree.tree import Tree
from xpviz.features.deletion.logic import wrappers
from xpviz.features.deletion.logic.cascade import Cascade, Via
from xpviz.features.deletion.logic.index import (
    NAMESPACE,
    external_ids,
    literal_ids,
    mounts_of,
    target_namespace,
)
from xpviz.features.deletion.logic.objects import Item
from xpviz.features.deletion.logic.simulation import Simulation
from xpviz.features.packages.logic.lock import LOCK_ID

MOUNTS, WRAPS, COMPOSES, IN_NAMESPACE = "mounts", "wraps", "composes", "namespace"
# Usages are reported separately. The other three link a creator to what it creates.
_NOT_DEPENDENCIES = frozenset(
    {Relation.USAGE, Relation.PROTECTS, Relation.USER}
    | {Relation.WRITER, Relation.CONNECTION, Relation.POD}
)
_BREAKS_AN_XR = (Relation.COMPOSITION, Relation.FUNCTION)


class Referrer(NamedTuple):
    target: ResourceId
    source: ResourceId
    relation: str
    field: str = ""
    guess: bool = False


def referrers(cascade: Cascade, simulation: Simulation) -> list[Referrer]:
    objects = cascade.objects
    deleted = {id: item for id in cascade.paths if not (item := objects[id]).absent}
    parents = {
        id: objects[parent].id
        for id, item in deleted.items()
        if (parent := _parent_of_revision(item))
    }
    objects.add_trees(objects.lookup.trees_relying_on({*deleted, *parents.values()}))
    real_ids = [item.real for item in deleted.values() if item.real]
    namespaces = {id.name for id in real_ids if id.group_kind == NAMESPACE}
    found = [each for tree in objects.trees for each in _linked_referrers(tree, deleted)]
    others = (other for item in deleted.values() for other in objects.referring_to(item))
    objects.read(id for other in others for id in wrappers.candidate_ids(other))
    for item in deleted.values():
        found += _indexed_referrers(cascade, item)
    mounted = [id for id in real_ids if id.group_kind in MOUNTABLE]
    for workload, (target, field) in objects.lookup.mounting(mounted):
        if workload.namespace not in namespaces:
            found.append(Referrer(objects[target].id, workload, MOUNTS, field))
    found += _dependent_packages(cascade)
    unique: dict[tuple[ResourceId, ResourceId], Referrer] = {}
    for each in sorted(found, key=lambda each: (each.guess, each)):
        # An XR whose own deletion is blocked still loses its Composition or function.
        broken = each.relation in _BREAKS_AN_XR and each.target in simulation.gone
        if each.source not in deleted or (broken and each.source not in simulation.accepted):
            parent = parents.get(each.target)
            target = parent if parent and parent in deleted else each.target
            # An XR is named once, however many of its resources it loses.
            key = each.source if each.relation == COMPOSES else target
            unique.setdefault((key, each.source), each._replace(target=target))
    return sorted(unique.values())


def _dependent_packages(cascade: Cascade) -> Iterator[Referrer]:
    """The packages that depend on a deleted package. Crossplane installs it again for them."""
    objects = cascade.objects
    deleted = {id.name: id for id in cascade.paths if id.group_kind in names.PACKAGE_REVISIONS}
    entries = mappings(objects[LOCK_ID].manifest, "packages") if deleted else []
    sources = {
        split_image(text(entry, "source"))[0]: objects[package_of(record)].id
        for entry in entries
        if (id := deleted.get(text(entry, "name"))) and (record := objects[id].record)
    }
    for entry in entries:
        package_kind = text(entry, "kind") or text(entry, "type")
        kind = GroupKind(names.PACKAGE_GROUP, f"{package_kind}Revision")
        for dependency in mappings(entry, "dependencies"):
            target = sources.get(split_image(text(dependency, "package"))[0])
            if target and target in cascade.paths:
                revision = objects[kind.named(text(entry, "name"))]
                source = objects[_parent_of_revision(revision) or revision.id].id
                yield Referrer(target, source, Relation.PACKAGE.value)


def _parent_of_revision(item: Item) -> ResourceId | None:
    """The Composition or package of a revision."""
    if item.record and item.id.group_kind == names.REVISION:
        return composition_of(item.record)
    if item.record and item.id.group_kind in names.PACKAGE_REVISIONS:
        return package_of(item.record)
    return None


def _linked_referrers(tree: Tree, deleted: dict[ResourceId, Item]) -> Iterator[Referrer]:
    for node in tree.by_id.values():
        for link in node.links:
            if link.relation is Relation.COMPOSITION and (revision := tree.by_id.get(link.target)):
                # Report the XR, not its revision, as the user of the revision's functions.
                steps = (step for step in revision.links if step.target in deleted)
                yield from (Referrer(s.target, node.id, s.relation.value, s.label) for s in steps)
            skipped = link.relation in _NOT_DEPENDENCIES or link.relation is Relation.FUNCTION
            if link.target in deleted and not skipped:
                yield Referrer(link.target, node.id, link.relation.value, link.label, link.guess)


def _indexed_referrers(cascade: Cascade, item: Item) -> Iterator[Referrer]:
    if item.node and item.id != cascade.top:
        yield from (Referrer(item.id, parent, COMPOSES) for parent in item.node.parents)
    in_namespace = any(path.via is Via.NAMESPACE for path in cascade.paths[item.id])
    for other in cascade.objects.referring_to(item):
        record, manifest = other.record, other.manifest
        if record is None or other.id in cascade.paths:
            continue
        # A wrapper's references point into its target cluster, which may be another one.
        guess = wrappers.is_wrapper(other) and not _in_same_cluster(cascade, other, item)
        if isinstance(record.detail, Config) and item.real in record.detail.inputs:
            yield Referrer(item.id, other.id, Relation.INPUT.value)
        for target, field in mounts_of(record, manifest):
            if target == item.real:
                yield Referrer(item.id, other.id, MOUNTS, field, guess)
        if item.real and wrappers.wrapped(other) == item.real and not in_namespace:
            yield Referrer(item.id, other.id, WRAPS, guess=guess)
        if item.real == NAMESPACE.named(target_namespace(record, manifest)):
            yield Referrer(item.id, other.id, IN_NAMESPACE, guess=guess)
        if item.record and cascade.destroys(item.id):
            fields = literal_ids(record, manifest)
            for key in external_ids(item.record, item.manifest) & fields.keys():
                yield Referrer(item.id, other.id, Relation.REFERENCE.value, fields[key], guess=True)


def _in_same_cluster(cascade: Cascade, wrapper: Item, target: Item) -> bool:
    """Whether the wrapper targets this cluster, or the one in which a wrapper deletes `target`."""
    objects = cascade.objects
    if (cluster := wrappers.cluster_of(objects, wrapper)) == wrappers.LOCAL:
        return True
    sources = (objects[id] for path in cascade.paths[target.id] for id in path.sources)
    return cluster in {wrappers.cluster_of(objects, s) for s in sources if wrappers.is_wrapper(s)}
