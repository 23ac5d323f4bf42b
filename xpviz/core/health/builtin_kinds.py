"""Health of the kinds that Kubernetes defines: workloads, networking and storage."""

from xpviz.core.health.states import PRESENT, READY, Health, Status
from xpviz.core.objects.conditions import Conditions, find
from xpviz.core.objects.fields import Manifest, dig, mappings, moment, number, text

# Seconds for a cluster autoscaler to add a node, before an unschedulable Pod counts as failing.
SCHEDULING_GRACE = 120
_SUSPENDED = Status(Health.PAUSED, "Suspended")


def deployment(manifest: Manifest, conditions: Conditions) -> Status:
    wanted = number(manifest, "spec", "replicas", default=1)
    available, updated = _count(manifest, "availableReplicas"), _count(manifest, "updatedReplicas")
    summary = f"{available}/{wanted} available"
    if dig(manifest, "spec", "paused") is True:
        return Status(Health.PAUSED, "Paused", f"The rollout is paused, with {summary}.")
    if is_behind(manifest):
        return _rollout(summary, done=False)
    if (failure := find(conditions, "ReplicaFailure")).true:
        return Status(Health.FAILING, summary, failure.words)
    if (progress := find(conditions, "Progressing")).reason == "ProgressDeadlineExceeded":
        return Status(Health.FAILING, summary, progress.words)
    availability = find(conditions, "Available")
    if availability.false:
        return Status(Health.PROGRESSING, summary, availability.message)
    if available < wanted:
        return Status(Health.PROGRESSING, summary, since=last_progress(manifest))
    if updated < wanted or _count(manifest, "replicas") > updated:
        summary = f"{updated}/{wanted} updated"
        return Status(Health.PROGRESSING, summary, since=last_progress(manifest))
    return _rollout(summary, done=True)


def stateful_set(manifest: Manifest, _conditions: Conditions) -> Status:
    wanted = number(manifest, "spec", "replicas", default=1)
    ready = _count(manifest, "readyReplicas")
    partition = number(manifest, "spec", "updateStrategy", "rollingUpdate", "partition")
    if _updates_on_delete(manifest):
        updated = True
    elif partition:
        updated = _count(manifest, "updatedReplicas") >= wanted - partition
    else:
        status = manifest.get("status")
        updated = text(status, "currentRevision") == text(status, "updateRevision")
    done = ready >= wanted and updated and not is_behind(manifest)
    return _rollout(f"{ready}/{wanted} ready", done)


def daemon_set(manifest: Manifest, _conditions: Conditions) -> Status:
    wanted = _count(manifest, "desiredNumberScheduled")
    available = _count(manifest, "numberAvailable")
    updated = _updates_on_delete(manifest) or _count(manifest, "updatedNumberScheduled") >= wanted
    # "0 of 0" counts as ready only after the controller has observed the DaemonSet.
    seen = bool(_count(manifest, "observedGeneration") or wanted) and not is_behind(manifest)
    return _rollout(f"{available}/{wanted} available", seen and updated and available >= wanted)


def replica_set(manifest: Manifest, conditions: Conditions) -> Status:
    wanted = number(manifest, "spec", "replicas", default=1)
    available = _count(manifest, "availableReplicas")
    summary = f"{available}/{wanted} available"
    if (failure := find(conditions, "ReplicaFailure")).true:
        return Status(Health.FAILING, summary, failure.words)
    return _rollout(summary, available >= wanted and not is_behind(manifest))


def job(manifest: Manifest, conditions: Conditions) -> Status:
    if (failed := find(conditions, "Failed")).true:
        return Status(Health.FAILING, "Failed", failed.words)
    if find(conditions, "Complete").true:
        return Status(Health.HEALTHY, "Complete")
    if dig(manifest, "spec", "suspend") is True or find(conditions, "Suspended").true:
        return _SUSPENDED
    return Status(Health.PROGRESSING, "Running" if _count(manifest, "active") else "Not started")


def cron_job(manifest: Manifest, _conditions: Conditions) -> Status:
    if dig(manifest, "spec", "suspend") is True:
        # This is not `paused`: suspending is a normal setting, and nothing waits for the next run.
        return Status(Health.PRESENT, "Suspended")
    if dig(manifest, "status", "active"):
        return Status(Health.HEALTHY, "Running")
    scheduled = moment(manifest, "status", "lastScheduleTime")
    succeeded = moment(manifest, "status", "lastSuccessfulTime")
    if scheduled and (succeeded or 0) < scheduled:
        return Status(Health.FAILING, "Last run failed", "The last scheduled run did not succeed.")
    return Status(Health.HEALTHY, "Scheduled")


def pod(manifest: Manifest, conditions: Conditions) -> Status:
    phase = text(manifest, "status", "phase")
    if phase == "Succeeded":
        return Status(Health.HEALTHY, "Complete")
    for container in container_statuses(manifest):
        reason = text(container, "state", "waiting", "reason")
        if reason.startswith(("Err", "Invalid")) or reason.endswith(("Error", "BackOff")):
            message = text(container, "state", "waiting", "message")
            return Status(Health.FAILING, reason, message or reason)
    if phase == "Failed":
        reason = text(manifest, "status", "reason") or "Failed"
        return Status(Health.FAILING, reason, text(manifest, "status", "message"))
    if (scheduled := find(conditions, "PodScheduled")).reason == "Unschedulable":
        fails_at = (scheduled.changed or 0) + SCHEDULING_GRACE
        return Status(Health.PROGRESSING, "Unschedulable", scheduled.words, fails_at)
    if (ready := find(conditions, "Ready")).true:
        return READY
    return Status(Health.PROGRESSING, phase or "Pending", ready.message)


def autoscaler(_manifest: Manifest, conditions: Conditions) -> Status:
    for condition in conditions:
        if condition.false and condition.reason.startswith(("Failed", "Invalid")):
            return Status(Health.FAILING, "Cannot scale", condition.words)
    if any(condition.true for condition in conditions):
        return READY
    return Status(Health.PROGRESSING, "Not active yet")


def disruption_budget(_manifest: Manifest, conditions: Conditions) -> Status:
    allowed = find(conditions, "DisruptionAllowed")
    if allowed.false and allowed.reason != "InsufficientPods":
        return Status(Health.FAILING, allowed.reason, allowed.words)
    return READY


def container_statuses(manifest: Manifest) -> list[Manifest]:
    status = manifest.get("status")
    return mappings(status, "initContainerStatuses") + mappings(status, "containerStatuses")


def is_behind(manifest: Manifest) -> bool:
    """Whether the status describes an earlier generation of the spec."""
    # Some controllers write the number as a string.
    observed = text(manifest, "status", "observedGeneration")[:18]
    return observed.isdecimal() and 0 < int(observed) < number(manifest, "metadata", "generation")


def last_progress(manifest: Manifest) -> float | None:
    """Return when a rollout last made progress. Progressing stays True between rollouts."""
    entries = mappings(manifest, "status", "conditions")
    progress = next((entry for entry in entries if text(entry, "type") == "Progressing"), None)
    return moment(progress, "lastUpdateTime")


def _count(manifest: Manifest, field: str) -> int:
    return number(manifest, "status", field)


def _updates_on_delete(manifest: Manifest) -> bool:
    return text(manifest, "spec", "updateStrategy", "type") == "OnDelete"


def _rollout(summary: str, done: bool) -> Status:
    return Status(Health.HEALTHY if done else Health.PROGRESSING, summary)


def service(manifest: Manifest, conditions: Conditions) -> Status:
    if text(manifest, "spec", "type") == "LoadBalancer":
        return ingress(manifest, conditions)
    return READY


def ingress(manifest: Manifest, _conditions: Conditions) -> Status:
    if dig(manifest, "status", "loadBalancer", "ingress"):
        return READY
    return Status(Health.PROGRESSING, "No address yet", "No load balancer address is assigned.")


def volume_claim(manifest: Manifest, _conditions: Conditions) -> Status:
    phase = text(manifest, "status", "phase") or "Pending"
    if phase == "Lost":
        return Status(Health.FAILING, phase, "Its volume no longer exists.")
    return Status(Health.HEALTHY if phase == "Bound" else Health.PROGRESSING, phase)


def namespace(manifest: Manifest, _conditions: Conditions) -> Status:
    return Status(Health.HEALTHY, "Active") if dig(manifest, "status", "phase") else PRESENT


def quota(_manifest: Manifest, _conditions: Conditions) -> Status:
    """A quota's status only counts what is used."""
    return PRESENT
