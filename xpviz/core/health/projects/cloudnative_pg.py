"""CloudNativePG."""

import re

from xpviz.core.health.builtin_kinds import is_behind
from xpviz.core.health.generic import by_convention
from xpviz.core.health.states import NO_STATUS, READY, UPDATING, Health, Status, from_condition
from xpviz.core.objects.caching import regex
from xpviz.core.objects.conditions import Conditions, find
from xpviz.core.objects.fields import Manifest, dig, number, text

# Ready looks the same for a cluster that is starting and for one that cannot start.
_FAULT = regex(r"unrecoverable|unable to|cannot|invalid|unknown", re.IGNORECASE)
# The cluster serves as usual in these phases.
_SERVING = ("", "Cluster in healthy state", "Cluster upgrade delayed")


def cluster(manifest: Manifest, conditions: Conditions) -> Status:
    if dig(manifest, "metadata", "annotations", "cnpg.io/hibernation") == "on":
        return Status(Health.PAUSED, "Hibernated", "cnpg.io/hibernation is on.")
    phase, phase_text = text(manifest, "status", "phase"), _phase_text(manifest)
    if _FAULT.search(phase):
        return Status(Health.FAILING, "Failed", phase_text)
    if (archiving := find(conditions, "ContinuousArchiving")).false:
        return Status(Health.FAILING, "Not archiving", archiving.words, since=archiving.changed)
    # These are also False while a backup runs, and before any instance has reported.
    for name, reason in (
        ("LastBackupSucceeded", "LastBackupFailed"),
        ("ConsistentSystemID", "Mismatch"),
    ):
        if (condition := find(conditions, name)).false and condition.reason == reason:
            return from_condition(condition, Health.FAILING)
    if phase == "Waiting for user action":
        return Status(Health.PAUSED, "Awaiting a switchover", phase_text)
    ready = find(conditions, "Ready")
    if not phase and not ready.type:
        return NO_STATUS
    if phase in _SERVING and (ready.true or not ready.type):
        return READY
    return Status(Health.PROGRESSING, "Not ready", phase_text or ready.words)


def backup(manifest: Manifest, conditions: Conditions) -> Status:
    phase = text(manifest, "status", "phase")
    if phase in ("", "started", "running"):
        return Status(Health.PROGRESSING, "Running") if phase else NO_STATUS
    return by_convention(manifest, conditions)


def scheduled_backup(manifest: Manifest, conditions: Conditions) -> Status:
    status = by_convention(manifest, conditions)
    checked = status.unassessed and text(manifest, "status", "lastCheckTime")
    return Status(Health.HEALTHY, "Scheduled") if checked else status


def pooler(manifest: Manifest, conditions: Conditions) -> Status:
    phase = text(manifest, "status", "phase")
    if phase == "inactive":
        return Status(Health.PROGRESSING, "Inactive", _phase_text(manifest))
    if phase or text(manifest, "status", "error"):
        return by_convention(manifest, conditions)
    # Earlier versions give only a count.
    running = number(manifest, "status", "instances")
    wanted = number(manifest, "spec", "instances", default=1)
    health = Health.HEALTHY if running >= wanted else Health.PROGRESSING
    return Status(health, f"{running}/{wanted} instances")


def applied(manifest: Manifest, _conditions: Conditions) -> Status:
    """A Database, a Publication or a Subscription. `applied` is unset until the first attempt."""
    outcome, message = dig(manifest, "status", "applied"), text(manifest, "status", "message")
    if outcome is False:
        return Status(Health.FAILING, "Not applied", message)
    if outcome is not True:
        return Status(Health.PROGRESSING, "Not applied yet", message)
    return UPDATING if is_behind(manifest) else Status(Health.HEALTHY, "Applied")


def _phase_text(manifest: Manifest) -> str:
    parts = (text(manifest, "status", "phase"), text(manifest, "status", "phaseReason"))
    return ": ".join(filter(None, parts))
