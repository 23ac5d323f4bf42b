"""What a managed resource's policies let its provider do."""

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
