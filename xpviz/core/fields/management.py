"""What a managed resource's policies let its provider do, and the badges that show this."""

from enum import StrEnum

from xpviz.core.objects.caching import shared
from xpviz.core.objects.fields import Manifest, strings, text

# Before Crossplane 1.13, and in provider-kubernetes's v1alpha1, one word named the policy.
_OLD_POLICIES = {
    "Observe": ("Observe",),
    "ObserveOnly": ("Observe",),
    "ObserveCreateUpdate": ("Observe", "Create", "Update"),
    "OrphanOnDelete": ("Observe", "Create", "Update"),
    "ObserveDelete": ("Observe", "Delete"),
}
_ALL = ("*",)
_WRITES = frozenset({"*", "Create", "Update", "Delete"})


def policies_of(spec: Manifest) -> tuple[str, ...]:
    if "managementPolicy" in spec and (old := _OLD_POLICIES.get(text(spec, "managementPolicy"))):
        return old
    given = spec.get("managementPolicies")
    return strings(given) if isinstance(given, list) and given != ["*"] else _ALL


def observes_only(spec: Manifest) -> bool:
    policies = policies_of(spec)
    return "Observe" in policies and _WRITES.isdisjoint(policies)


def orphans_on_delete(spec: Manifest, namespace: str) -> bool:
    """Whether the external resource outlives the object.

    `Delete` in the policies overrides `deletionPolicy`, which a namespaced resource does not have.
    An empty list of policies pauses the resource, which blocks its deletion.
    """
    policies = policies_of(spec)
    if not policies or "Delete" in policies:
        return False
    return "*" not in policies or (not namespace and spec.get("deletionPolicy") == "Orphan")


class Mark(StrEnum):
    DIFFERS = "differs"
    PAUSED = "paused"
    OBSERVE_ONLY = "observe-only"
    ORPHAN_ON_DELETE = "orphan-on-delete"


def policy_marks(spec: Manifest, namespace: str, paused: bool) -> tuple[Mark, ...]:
    """`spec` is a managed resource's, or empty. Observe-only implies orphan-on-delete."""
    marks = (Mark.PAUSED,) if paused else ()
    if not orphans_on_delete(spec, namespace):
        return marks
    return shared((*marks, Mark.OBSERVE_ONLY if observes_only(spec) else Mark.ORPHAN_ON_DELETE))
