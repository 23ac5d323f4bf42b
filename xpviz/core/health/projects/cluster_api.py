"""Cluster API. In v1beta1 a condition has a severity. In v1beta2 only its reason shows a fault."""

from xpviz.core.health.builtin_kinds import is_behind
from xpviz.core.health.states import NO_STATUS, READY, UPDATING, Health, Status, from_condition
from xpviz.core.health.vocabulary import level_of
from xpviz.core.objects.conditions import Condition, Conditions, find
from xpviz.core.objects.fields import Manifest, dig, mapping, number, text

_PAUSED = Status(Health.PAUSED, "Paused", "Cluster API does not reconcile it.")
_PROGRESSING_PHASES = ("Pending", "Provisioning", "ScalingUp", "ScalingDown", "Updating")


def provisioned(manifest: Manifest, conditions: Conditions) -> Status:
    """A Cluster, its control plane, a Machine or a set of Machines."""
    if _is_paused(manifest, conditions):
        return _PAUSED
    status = mapping(manifest, "status")
    for place in (status, mapping(status, "deprecated", "v1beta1")):
        reason, message = text(place, "failureReason"), text(place, "failureMessage")
        if reason or message:
            return Status(Health.FAILING, reason or "Failed", message)
    for condition in conditions:
        if _is_fault(condition, conditions):
            return from_condition(condition, Health.FAILING)
    phase, ready = text(status, "phase"), find(conditions, "Ready")
    summary = ready if ready.type else find(conditions, "Available")
    if phase == "Failed":
        return Status(Health.FAILING, phase, summary.message)
    if is_behind(manifest):
        return UPDATING
    if summary.type and not summary.true:
        return from_condition(summary, Health.PROGRESSING)
    if (rollout := find(conditions, "RollingOut")).true:
        return from_condition(rollout, Health.PROGRESSING)
    # In v1beta2, a MachineSet has neither a phase nor a summary.
    running = phase == "Running" or find(conditions, "MachinesReady").true
    if phase not in _PROGRESSING_PHASES and (summary.true or running):
        return READY
    return Status(Health.PROGRESSING, phase or "Not ready") if status else NO_STATUS


def health_check(manifest: Manifest, conditions: Conditions) -> Status:
    if _is_paused(manifest, conditions):
        return _PAUSED
    if (allowed := find(conditions, "RemediationAllowed")).false:
        return from_condition(allowed, Health.FAILING)
    if not allowed.type and not number(manifest, "status", "expectedMachines"):
        return NO_STATUS
    healthy = number(manifest, "status", "currentHealthy")
    expected = number(manifest, "status", "expectedMachines")
    # A Machine that is still starting does not count as healthy either.
    health = Health.HEALTHY if healthy >= expected else Health.PROGRESSING
    return Status(health, f"{healthy}/{expected} healthy")


def _is_paused(manifest: Manifest, conditions: Conditions) -> bool:
    annotated = "cluster.x-k8s.io/paused" in mapping(manifest, "metadata", "annotations")
    return annotated or dig(manifest, "spec", "paused") is True or find(conditions, "Paused").true


def _is_fault(condition: Condition, conditions: Conditions) -> bool:
    if not condition.false or condition.severity == "Info":
        return False
    if condition.type == "RemoteConnectionProbe":
        # The probe fails until there is a control plane to answer it.
        return find(conditions, "ControlPlaneInitialized").true
    reason = condition.reason.partition(" @ ")[0]
    return condition.severity == "Error" or reason == "NodeDeleted" or level_of(reason).fault
