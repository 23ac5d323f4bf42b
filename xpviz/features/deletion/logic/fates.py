"""What happens to one object when a deletion reaches it."""

from enum import StrEnum

from xpviz.core.building.masking import is_hidden
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, dig, strings, text
from xpviz.core.objects.kinds import PARENT_ROLES, ROOT_ROLES, Role
from xpviz.features.deletion.logic.index import NAMESPACE
from xpviz.features.deletion.logic.objects import Item

_DELETES_OPERATIONS = "Its Operations are deleted too. What they applied stays."
_SIDE_EFFECTS = {
    NAMESPACE: "Everything in this namespace is deleted too.",
    names.VOLUME_CLAIM: "Its volume is deleted too, unless its reclaim policy is Retain.",
    names.XRD: "The XRs and claims of its kinds must be deleted first.",
    names.CRD: "Every object of its kind is deleted too.",
    names.COMPOSITION: "Its revisions are deleted too.",
    names.PROVIDER: "Its CRDs are deleted too, and nothing reconciles its managed resources.",
    names.OPERATION: "What it applied stays.",
    names.CRON_OPERATION: _DELETES_OPERATIONS,
    names.WATCH_OPERATION: _DELETES_OPERATIONS,
}
# provider-kubernetes's v1alpha1 Object has a single managementPolicy. True means that it deletes.
_LEGACY_POLICIES = {"Observe": False, "ObserveCreateUpdate": False, "ObserveDelete": True}


class Fate(StrEnum):
    DESTROYED = "destroyed"
    """The object and its external resource are both deleted."""
    DELETED = "deleted"
    """The object is deleted. It manages nothing outside the cluster."""
    ORPHANED = "orphaned"
    """The object is deleted, and its external resource stays."""
    KEPT = "kept"
    UNKNOWN = "unknown"
    ABSENT = "absent"


def fate_of(item: Item) -> tuple[Fate, str]:
    if item.absent:
        return Fate.ABSENT, "It does not exist."
    if item.record is None:
        return _fate_of_unread(item)
    if item.role is Role.MANAGED:
        fate, reason = _fate_of_managed(item)
        wraps = item.record.wraps
        return fate, f"It wraps {wraps.id.label}. {reason}" if wraps else reason
    if item.role is Role.CLAIM and deletes_in_foreground(item.manifest):
        return Fate.DELETED, "It stays until its XR is gone: compositeDeletePolicy is Foreground."
    if item.role in PARENT_ROLES:
        return Fate.DELETED, "Its children are deleted too, possibly after it is gone."
    return Fate.DELETED, _SIDE_EFFECTS.get(item.id.group_kind, "")


def deletes_in_foreground(claim: Manifest) -> bool:
    return text(claim, "spec", "compositeDeletePolicy") == "Foreground"


def is_paused(item: Item) -> bool:
    """Whether a pause keeps its controller from removing its finalizer."""
    if item.record is None or not item.record.paused or _never_reconciled(item):
        return False
    return item.role in ROOT_ROLES or item.id.group_kind in names.PACKAGE_REVISIONS


def recreates(owner: Item) -> bool:
    """Whether its controller would create a missing child or external resource again."""
    if owner.deleting or (owner.record and owner.record.paused):
        return False
    legacy = text(owner.manifest, "spec", "managementPolicy")
    if owner.role is not Role.MANAGED or legacy == "ObserveCreateUpdate":
        return True
    return legacy not in _LEGACY_POLICIES and not {"*", "Create"}.isdisjoint(_policies(owner))


def _policies(item: Item) -> tuple[str, ...]:
    is_set = isinstance(dig(item.manifest, "spec", "managementPolicies"), list)
    return strings(item.manifest, "spec", "managementPolicies") if is_set else ("*",)


def _never_reconciled(item: Item) -> bool:
    """Whether it has been paused since its creation, and so has no finalizer."""
    record = item.record
    if record is None or not record.paused or record.finalizers:
        return False
    return record.condition("Synced").false and not record.condition("Ready").type


def _fate_of_unread(item: Item) -> tuple[Fate, str]:
    kind = item.id.group_kind
    # These kinds have no external resource, so their fate is known without a manifest.
    built_in = kind.group.startswith(("apiextensions.", "admissionregistration.")) or not kind.group
    if kind == names.SECRET or (built_in and item.node is None):
        return Fate.DELETED, _SIDE_EFFECTS.get(kind, "")
    if is_hidden(item.id):
        return Fate.UNKNOWN, "You may not list it."
    return Fate.UNKNOWN, f"It cannot be read. {item.node.message if item.node else ''}".strip()


def _fate_of_managed(item: Item) -> tuple[Fate, str]:
    spec = item.manifest.get("spec")
    if not isinstance(spec, dict):
        return Fate.UNKNOWN, "Its policies cannot be read."
    if _never_reconciled(item):
        return Fate.ORPHANED, "It is paused and has no finalizer, so its provider does nothing."
    policies = _policies(item)
    # Namespaced managed resources have no deletionPolicy.
    orphan = not item.id.namespace and text(spec, "deletionPolicy") == "Orphan"
    overrides = ", which overrides deletionPolicy Orphan" if orphan else ""
    if (legacy := text(spec, "managementPolicy")) in _LEGACY_POLICIES:
        if _LEGACY_POLICIES[legacy]:
            return Fate.DESTROYED, f"managementPolicy is {legacy}{overrides}."
        return Fate.ORPHANED, f"managementPolicy {legacy} never deletes."
    if not policies:
        return Fate.ORPHANED, "managementPolicies is empty. With * or Delete, it is destroyed."
    if "Delete" in policies:
        return Fate.DESTROYED, f"managementPolicies has Delete{overrides}."
    if "*" not in policies:
        return Fate.ORPHANED, f"managementPolicies [{', '.join(policies)}] lacks Delete."
    if orphan:
        return Fate.ORPHANED, "deletionPolicy is Orphan."
    return Fate.DESTROYED, "No policy keeps it."
