"""Argo Rollouts."""

from xpviz.core.health.builtin_kinds import is_behind, last_progress
from xpviz.core.health.states import NO_STATUS, UPDATING, Health, Status, from_condition
from xpviz.core.objects.conditions import Conditions, find
from xpviz.core.objects.fields import Manifest, dig, mappings, number, text

_FAILURE_REASONS = ("RolloutAborted", "ProgressDeadlineExceeded")
_ANALYSIS_PHASES = {"Successful": Health.HEALTHY, "Failed": Health.FAILING, "Error": Health.FAILING}


def rollout(manifest: Manifest, conditions: Conditions) -> Status:
    status = manifest.get("status")
    phase, message = text(status, "phase"), text(status, "message")
    if not status:
        return NO_STATUS
    if is_behind(manifest):
        return UPDATING
    for condition in conditions:
        refused = condition.type in ("InvalidSpec", "ReplicaFailure") and not condition.false
        if refused or condition.reason in _FAILURE_REASONS:
            return from_condition(condition, Health.FAILING)
    if phase == "Degraded" or dig(status, "abort") is True:
        return Status(Health.FAILING, "Degraded", message or "The update was aborted.")
    pauses = [text(pause, "reason") for pause in mappings(status, "pauseConditions")]
    if phase == "Paused" or pauses or dig(manifest, "spec", "paused") is True:
        why = message or ", ".join(pauses) or "spec.paused"
        return Status(Health.PAUSED, "Paused", f"The rollout is paused ({why}).")
    wanted = number(manifest, "spec", "replicas", default=1)
    available = number(status, "availableReplicas")
    summary = f"{available}/{wanted} available"
    # Before version 1.0 there is no phase.
    promoted = text(status, "stableRS") in ("", text(status, "currentPodHash"))
    done = promoted and min(available, number(status, "updatedReplicas")) >= wanted
    if phase == "Healthy" or (not phase and done):
        return Status(Health.HEALTHY, summary)
    message = message or find(conditions, "Progressing").message
    return Status(Health.PROGRESSING, summary, message, since=last_progress(manifest))


def analysis(manifest: Manifest, _conditions: Conditions) -> Status:
    """An AnalysisRun or an Experiment. Its phase already allows for the failures it tolerates."""
    phase = text(manifest, "status", "phase")
    health = _ANALYSIS_PHASES.get(phase, Health.PROGRESSING)
    message = "" if health.fine else text(manifest, "status", "message")
    return Status(health, phase, message) if phase else NO_STATUS
