"""What becomes of one object once a deletion reaches it, and what would make that hang."""

from collections.abc import Collection, Iterator
from enum import StrEnum

from xpviz.core import names
from xpviz.core.details import Managed
from xpviz.core.fields import Manifest, dig, strings, text
from xpviz.core.health import Health
from xpviz.core.ids import GroupKind, ResourceId
from xpviz.core.kinds import PARENT_ROLES, Role
from xpviz.core.masking import is_hidden
from xpviz.core.records import Record
from xpviz.core.subjects import Relation
from xpviz.core.tree import Node, Tree

NAMESPACE = GroupKind("", "Namespace")
_WITH_RUNS = "Its Operations go with it. What they applied stays."
_CONTENTS = {
    NAMESPACE: "Everything in this namespace goes with it.",
    GroupKind("", "PersistentVolumeClaim"): "Its volume goes too, unless that is set to Retain.",
    names.XRD: "Every XR and claim of its kinds goes with it.",
    names.CRD: "Every object of its kind goes with it.",
    names.COMPOSITION: "Its revisions go with it.",
    names.PROVIDER: "Nothing reconciles its managed resources afterwards.",
    GroupKind(names.OPERATIONS_GROUP, "Operation"): "What it applied stays.",
    GroupKind(names.OPERATIONS_GROUP, "CronOperation"): _WITH_RUNS,
    GroupKind(names.OPERATIONS_GROUP, "WatchOperation"): _WITH_RUNS,
}
_ROUTINE_FINALIZERS = (names.MANAGED_FINALIZER, "foregroundDeletion")
_SERVING = (Relation.CONFIG, Relation.PACKAGE, Relation.DEFINITION, Relation.INPUT)


class Fate(StrEnum):
    DESTROYED = "destroyed"
    """The object goes, and the external resource that it manages."""
    DELETED = "deleted"
    """The object goes. It manages nothing outside the cluster."""
    ORPHANED = "orphaned"
    """The object goes, and its external resource stays."""
    KEPT = "kept"
    UNKNOWN = "unknown"
    ABSENT = "absent"


def fate_of(node: Node, manifest: Manifest | None) -> tuple[Fate, str]:
    if node.health is Health.MISSING or (manifest is None and node.summary == "Not created yet"):
        return Fate.ABSENT, "It does not exist."
    if is_hidden(node.id):
        return Fate.UNKNOWN, "You may not list it."
    # A kind that can no longer be listed leaves an old manifest, whose policy may have changed.
    if manifest is None or node.health is Health.UNKNOWN:
        if node.id.group_kind == names.SECRET:
            return Fate.DELETED, "xpviz has not read this Secret."
        return Fate.UNKNOWN, f"It cannot be read. {node.message}".strip()
    if node.role is Role.MANAGED:
        return _managed(node, manifest)
    if node.role is Role.CLAIM and deletes_in_foreground(manifest):
        return Fate.DELETED, "It stays until its XR has gone: compositeDeletePolicy is Foreground."
    if node.role in PARENT_ROLES:
        return Fate.DELETED, "What is under it is deleted, and may outlive it."
    if node.role is Role.CONFIG:
        return Fate.DELETED, "It stays in deletion for as long as a managed resource uses it."
    return Fate.DELETED, _CONTENTS.get(node.id.group_kind, "")


def deletes_in_foreground(claim: Manifest | None) -> bool:
    return text(claim, "spec", "compositeDeletePolicy") == "Foreground"


def _managed(node: Node, manifest: Manifest) -> tuple[Fate, str]:
    given = isinstance(dig(manifest, "spec", "managementPolicies"), list)
    policies = strings(manifest, "spec", "managementPolicies") if given else ("*",)
    # Namespaced managed resources have no deletionPolicy.
    orphan = not node.id.namespace and text(manifest, "spec", "deletionPolicy") == "Orphan"
    wrapped = f"It wraps {node.wraps.id.label}. " if node.wraps else ""
    if "Delete" in policies:
        overrides = ", which overrides deletionPolicy Orphan" * orphan
        return Fate.DESTROYED, f"{wrapped}managementPolicies has Delete{overrides}."
    if "*" not in policies:
        return Fate.ORPHANED, f"{wrapped}managementPolicies [{', '.join(policies)}] lacks Delete."
    if orphan:
        return Fate.ORPHANED, f"{wrapped}deletionPolicy is Orphan."
    return Fate.DESTROYED, f"{wrapped}No policy keeps it."


def snags(
    tree: Tree, node: Node, record: Record, fate: Fate, going: Collection[ResourceId]
) -> Iterator[str]:
    """Why a managed resource may stay in deletion."""
    if not isinstance(record.detail, Managed):
        return
    for finalizer in record.finalizers:
        if finalizer not in _ROUTINE_FINALIZERS:
            yield f"It waits until the finalizer {finalizer} has gone."
    # To orphan, a provider has only to be running: it never connects.
    connects = fate is Fate.DESTROYED
    for needed in _serving(tree, node):
        if not connects and needed.role is not Role.PACKAGE:
            continue
        if needed.health in (Health.FAILING, Health.MISSING):
            yield f"It needs {needed.id.label}, which is {needed.health}."
        # A config has a finalizer that waits for its users. Its credentials have none.
        elif needed.id in going and needed.role is not Role.CONFIG:
            yield f"It needs {needed.id.label}, which this deletion may remove first."
    message = record.condition("Synced").message if connects else ""
    if "delete failed" in message:
        yield f"Its deletion is failing: {message}"
    elif message.startswith("connect failed"):
        yield "Its provider cannot connect, and so cannot delete."
    if connects and record.detail.create_pending:
        yield f"The result of its creation is unknown: see {names.CREATE_PENDING}."


def _serving(tree: Tree, node: Node) -> list[Node]:
    """Its provider, its config and that config's credentials."""
    found, pending = {node.id: node}, [node]
    while pending:
        for link in (current := pending.pop()).links:
            own_input = current is node and link.relation is Relation.INPUT
            if link.relation in _SERVING and not own_input and not link.guess:
                target = tree.by_id.get(link.target)
                if target and target.id not in found:
                    found[target.id] = target
                    pending.append(target)
    return list(found.values())[1:]
