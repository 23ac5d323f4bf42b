"""Health of claims, XRs, managed resources and Crossplane's own kinds."""

from xpviz.core.health.states import NO_STATUS, READY, Health, Status
from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.conditions import Conditions, find
from xpviz.core.objects.fields import Manifest, dig, text

# The target exists but has no value yet. The second message is from provider-kubernetes.
_EMPTY_REFERENCE = regex(r"referenced field was empty|cannot patch from referenced resource")
WAITING = "Waits for a reference"


def is_paused(manifest: Manifest) -> bool:
    return bool(
        dig(manifest, "metadata", "annotations", names.PAUSED) == "true"
        or dig(manifest, "spec", "managementPolicies") == []
    )


def reconciled(manifest: Manifest, conditions: Conditions) -> Status:
    """Assess any object that reports Synced and Ready."""
    synced, ready = find(conditions, "Synced"), find(conditions, "Ready")
    if is_paused(manifest) or synced.reason == "ReconcilePaused":
        return Status(Health.PAUSED, "Paused", synced.message or "Reconciliation is paused.")
    if synced.false and _EMPTY_REFERENCE.search(synced.message):
        return Status(Health.PROGRESSING, WAITING, synced.message)
    if synced.false:
        return Status(Health.FAILING, "Not synced", synced.words)
    if (operation := find(conditions, "LastAsyncOperation")).false:
        return Status(Health.FAILING, "Operation failed", operation.words)
    if ready.true:
        return READY
    if not conditions:
        return NO_STATUS
    return Status(Health.PROGRESSING, ready.reason or "Not ready", ready.message)


def package(manifest: Manifest, conditions: Conditions) -> Status:
    """A Provider, Function or Configuration, or a revision of one."""
    if is_paused(manifest):
        return Status(Health.PAUSED, "Paused")
    if text(manifest, "spec", "desiredState") == "Inactive":
        return Status(Health.PRESENT, "Inactive")
    types = ("Healthy", "RevisionHealthy", "RuntimeHealthy", "Verified", "Installed")
    reported = [found for name in types if (found := find(conditions, name)).type]
    for condition in reported:
        unpacking = condition.reason == "UnpackingPackage" and not condition.message
        if condition.false and not unpacking and not condition.reason.startswith("Awaiting"):
            summary = "Not installed" if condition.type == "Installed" else "Unhealthy"
            return Status(Health.FAILING, summary, condition.words)
    for condition in reported:
        if not condition.true:
            return Status(Health.PROGRESSING, "Not healthy yet", condition.words)
    return Status(Health.HEALTHY, "Healthy") if reported else NO_STATUS


def definition(manifest: Manifest, conditions: Conditions) -> Status:
    """An XRD, a ManagedResourceDefinition or a CRD."""
    if text(manifest, "spec", "state") == "Inactive":
        return Status(Health.PRESENT, "Inactive")
    wanted = ["Established"]
    if dig(manifest, "spec", "claimNames"):
        wanted.append("Offered")
    for name in wanted:
        if not (condition := find(conditions, name)).true:
            return Status(Health.PROGRESSING, f"Not {name.lower()}", condition.words)
    return Status(Health.HEALTHY, "Established")
