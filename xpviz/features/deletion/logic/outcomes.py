"""What a preview reports for each object: its fate, what blocks it, and why it may hang."""

from collections.abc import Iterator
from dataclasses import dataclass

import networkx as nx

from xpviz.core.graph.details import Managed
from xpviz.core.health import BROKEN
from xpviz.core.objects import names
from xpviz.core.objects.fields import mapping
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES, Role
from xpviz.core.objects.mounts import MOUNTABLE
from xpviz.core.tree.tree import Link, Node
from xpviz.features.deletion.logic import wrappers
from xpviz.features.deletion.logic.cascade import Cascade, Via
from xpviz.features.deletion.logic.definitions import needed_to_delete
from xpviz.features.deletion.logic.fates import Fate
from xpviz.features.deletion.logic.index import NAMESPACE, target_namespace
from xpviz.features.deletion.logic.objects import Item, label, resolve_ref, usages_of
from xpviz.features.deletion.logic.simulation import REFERRED_BY, Simulation

_STANDARD_FINALIZERS = (
    names.MANAGED_FINALIZER,
    names.COMPOSITE_FINALIZER,
    names.CLAIM_FINALIZER,
    "foregroundDeletion",
)
_DELETION_PROTECTION_FIELDS = (
    "deletionProtection",
    "deletionProtectionEnabled",
    "enableDeletionProtection",
    "deleteProtection",
    "disableApiTermination",
    "terminationProtection",
)


@dataclass(frozen=True, slots=True)
class Outcome:
    id: ResourceId
    fate: Fate
    reason: str
    external_name: str = ""
    held: str = ""
    """What currently blocks its deletion."""
    snags: tuple[str, ...] = ()
    """Why it may get stuck in deletion."""
    possible: Fate | None = None
    """What may still happen to it, although its fate is unknown or it is blocked."""
    root: ResourceId | None = None


class HangRisks:
    """Finds the reasons why an object may get stuck in deletion. None of them is certain."""

    def __init__(self, cascade: Cascade, simulation: Simulation) -> None:
        self._cascade, self._objects, self._simulation = cascade, cascade.objects, simulation
        self._namespaces_with_managed = {
            path.sources[0]
            for id in cascade.certain
            for path in cascade.paths[id]
            if path.via is Via.NAMESPACE and self._objects[id].role is Role.MANAGED
        }
        self._cache: dict[tuple[tuple[Link, ...], bool], list[Node]] = {}

    def of(self, item: Item, fate: Fate) -> tuple[str, ...]:
        found = []
        if item.id in self._namespaces_with_managed:
            found.append(
                "A provider cannot create a ProviderConfigUsage in a namespace that is being "
                "deleted. Delete the managed resources first."
            )
        for finalizer in item.finalizers if item.role in ROOT_ROLES else ():
            if finalizer not in _STANDARD_FINALIZERS and not finalizer.startswith(REFERRED_BY):
                found.append(f"It waits until the finalizer {finalizer} is removed.")
        if isinstance(item.detail, Managed):
            found += self._dependency_risks(item, needs_credentials=fate is Fate.DESTROYED)
            found += _provider_risks(item, item.detail) if fate is Fate.DESTROYED else ()
        return tuple(dict.fromkeys(found))

    def _dependencies_of(self, item: Item, needs_credentials: bool) -> list[Node]:
        """To orphan a resource, a provider must run, but it needs no config or credentials."""
        if item.tree is None or item.node is None:
            return []
        # Thousands of resources have the same links.
        if (key := (item.node.links, needs_credentials)) not in self._cache:
            needed = needed_to_delete(item.tree, item.node)
            needed = [node for node in needed if needs_credentials or node.role is Role.PACKAGE]
            self._cache[key] = sorted(needed, key=lambda n: n.id.group_kind != names.PROVIDER)
        return self._cache[key]

    def _dependency_risks(self, item: Item, needs_credentials: bool) -> Iterator[str]:
        # A provider, its revision and its MRD count as one risk, so only the first is named.
        provider_named = False
        for node in self._dependencies_of(item, needs_credentials):
            is_provider = node.role is Role.PACKAGE or node.id.group_kind == names.MRD
            if not (provider_named and is_provider) and (problem := self._problem_with(item, node)):
                provider_named |= is_provider
                yield f"It needs {label(node.id)}, which {problem}."

    def _problem_with(self, item: Item, needed: Node) -> str:
        if needed.health in BROKEN:
            return f"is {needed.health}"
        # A finalizer keeps a provider config until its users are gone. Nothing keeps its Secret.
        if needed.id not in self._simulation.gone or needed.role is Role.CONFIG:
            return ""
        if item.id not in self._simulation.gone or self._is_deleted_before(item, needed.id):
            return ""
        return "this deletion may remove first"

    def _is_deleted_before(self, item: Item, needed: ResourceId) -> bool:
        """Whether a Usage by `item` protects `needed`, or an object whose deletion leads to it."""
        return any(
            link.effect.guards and resolve_ref(self._objects, link.spec.by) is item
            for id in (needed, *nx.ancestors(self._cascade.graph, needed))
            for link in usages_of(self._objects, self._objects[id])
        )


def outcomes(cascade: Cascade, simulation: Simulation) -> Iterator[Outcome]:
    objects, risks = cascade.objects, HangRisks(cascade, simulation)
    worst_case = Simulation(cascade, worst_case=True) if simulation.has_worse_case else simulation
    for id in cascade.paths:
        if _is_listed(cascade, item := objects[id]):
            yield _outcome(cascade, simulation, worst_case, risks, item)
    objects.read(cascade.kept)
    for id, why in cascade.kept.items():
        item = objects[id]
        yield Outcome(id, Fate.KEPT, _sentences(why), _external_name(item), root=_root(item))


def _is_listed(cascade: Cascade, item: Item) -> bool:
    """An unread object is left out if the outcome of its Object or Namespace describes it."""
    if item.record or item.node or item.id == cascade.top:
        return True
    for path in cascade.paths[item.id]:
        if path.via is Via.WRAPPER:
            if not path.uncertain and wrappers.deletes_others(cascade.objects[path.sources[0]]):
                return True
        elif path.via is not Via.NAMESPACE or item.id.group_kind not in MOUNTABLE:
            return True
    return False


def _outcome(
    cascade: Cascade, simulation: Simulation, worst_case: Simulation, risks: HangRisks, item: Item
) -> Outcome:
    id, (fate, reason) = item.id, cascade.fates[item.id]
    name, root = _external_name(item), _root(item)
    if fate is Fate.ABSENT:
        return Outcome(id, fate, reason, root=root)
    paths, certain = cascade.paths[id], id in cascade.certain
    snags = risks.of(item, fate) if certain else ()
    hold = simulation.hold(id)
    held = hold.explanation if hold else ""
    if fate is Fate.ORPHANED and (found := _deleted_container(cascade, item)):
        container, sure = found
        fate, certain = Fate.DESTROYED, certain and sure
        verb = "is" if sure else "may be"
        reason += f" But {container.label} {verb} deleted, which deletes what this one manages."
        if not held and simulation.hold(container.id) and container.id not in simulation.accepted:
            held = f"What it manages stays for as long as {container.label} does."
    # Prefer the owner's path. Its reason is empty if the tree already shows the owner.
    why = next((path.reason for path in paths if path.via is Via.OWNERS), paths[0].reason)
    if not certain:
        if id not in cascade.certain:
            source = label(paths[0].sources[0])
            why = paths[0].reason if paths[0].uncertain else f"It is deleted if {source} is."
        known = None if fate is Fate.UNKNOWN else fate
        return Outcome(id, Fate.UNKNOWN, _sentences(why, reason), name, possible=known, root=root)
    possible = fate if held and id in worst_case.gone and id not in simulation.gone else None
    return Outcome(id, fate, _sentences(why, reason), name, held, snags, possible, root)


def _deleted_container(cascade: Cascade, wrapper: Item) -> tuple[Item, bool] | None:
    """A deleted object that is or contains what `wrapper` orphans, and whether that is certain."""
    objects = cascade.objects
    if wrapper.record is None or not wrappers.is_wrapper(wrapper):
        return None
    namespace = target_namespace(wrapper.record, wrapper.manifest)
    cluster = wrappers.cluster_of(objects, wrapper)
    candidates = (NAMESPACE.named(namespace) if namespace else None, wrappers.wrapped(wrapper))
    for container in (objects[id] for id in candidates if id and objects[id].id in cascade.paths):
        if cluster == wrappers.LOCAL and container.id in cascade.certain:
            return container, True
        sources = (
            objects[path.sources[0]]
            for path in cascade.paths[container.id]
            if path.via is Via.WRAPPER and path.sources[0] in cascade.certain
        )
        return container, any(wrappers.cluster_of(objects, each) == cluster for each in sources)
    return None


def _sentences(*sentences: str) -> str:
    joined = " ".join(filter(None, sentences))
    return joined[:1].upper() + joined[1:] if joined.startswith("a hidden") else joined


def _external_name(item: Item) -> str:
    known = item.record or item.node
    return known.external_name if known else ""


def _root(item: Item) -> ResourceId | None:
    return item.tree.root.id if item.tree else None


def _provider_risks(item: Item, managed: Managed) -> Iterator[str]:
    message = item.record.condition("Synced").message if item.record else ""
    if "delete failed" in message:
        yield f"Its deletion is failing: {message}"
    elif message.startswith("connect failed"):
        yield "Its provider cannot connect, and so cannot delete."
    if managed.create_pending:
        yield f"The result of its creation is unknown: see {names.CREATE_PENDING}."
    desired = mapping(item.manifest, "spec", "forProvider")
    observed = mapping(item.manifest, "status", "atProvider")
    for field in _DELETION_PROTECTION_FIELDS:
        if observed.get(field, desired.get(field)) is True:
            yield f"{field} is true, so the external system may refuse."
