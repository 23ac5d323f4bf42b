"""Reading the sync status of an Argo CD Application, a Flux Kustomization or a HelmRelease."""

from collections.abc import Mapping
from typing import NamedTuple

from xpviz.core.health import Health
from xpviz.core.health.builtin_kinds import is_behind
from xpviz.core.objects.conditions import Conditions, find
from xpviz.core.objects.fields import Manifest, dig, mapping, mappings, strings, text
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.names import APPLICATION, DELIVERERS

TRACKING_ID = "argocd.argoproj.io/tracking-id"

_ARGO_TONES = {"Synced": Health.HEALTHY, "OutOfSync": Health.PROGRESSING}
# With these reasons, Ready=False means only that Flux is waiting.
_FLUX_WAITING_REASONS = ("Progressing", "DependencyNotReady")


class Deliverer(NamedTuple):
    """The status of a GitOps object."""

    status: str
    tone: Health
    message: str = ""
    revision: str = ""
    health: str = ""
    controller_namespace: str = ""
    resources: Mapping[ResourceId, str] = {}
    """The sync status of each object that an Application lists."""


def read_deliverer(manifest: Manifest, kind: GroupKind, conditions: Conditions) -> Deliverer | None:
    if kind not in DELIVERERS:
        return None
    return _application(manifest) if kind == APPLICATION else _flux(manifest, conditions)


def _application(manifest: Manifest) -> Deliverer:
    status = mapping(manifest, "status")
    sync = text(status, "sync", "status") or "Unknown"
    tone, message = _ARGO_TONES.get(sync, Health.UNKNOWN), ""
    phase = text(status, "operationState", "phase")
    errors = [c for c in mappings(status, "conditions") if text(c, "type").endswith("Error")]
    if phase == "Running":
        sync, tone = "Syncing", Health.PROGRESSING
    # Argo CD keeps a failed operation in the status even after the cluster matches Git again.
    elif phase in ("Failed", "Error") and sync != "Synced":
        tone, message = Health.FAILING, text(status, "operationState", "message")
    elif errors:
        tone, message = Health.FAILING, text(errors[0], "message")
    resources = {
        GroupKind(text(entry, "group"), text(entry, "kind")).named(
            text(entry, "name"), text(entry, "namespace")
        ): text(entry, "status")
        for entry in mappings(status, "resources")
    }
    return Deliverer(
        sync,
        tone,
        message,
        revision=text(status, "sync", "revision")
        or ", ".join(strings(status, "sync", "revisions")),
        health=text(status, "health", "status"),
        controller_namespace=text(status, "controllerNamespace"),
        resources=resources,
    )


def _flux(manifest: Manifest, conditions: Conditions) -> Deliverer:
    ready, stalled = find(conditions, "Ready"), find(conditions, "Stalled")
    # A HelmRelease lists its releases newest first, including failed ones.
    deployed = (
        text(release, "chartVersion")
        for release in mappings(manifest, "status", "history")
        if release.get("status") == "deployed"
    )
    revision = next(deployed, "") or text(manifest, "status", "lastAppliedRevision")
    if dig(manifest, "spec", "suspend") is True:
        return Deliverer("Suspended", Health.PAUSED, "", revision)
    if stalled.true:
        return Deliverer("Stalled", Health.FAILING, ready.message or stalled.words, revision)
    if ready.false:
        tone = Health.PROGRESSING if ready.reason in _FLUX_WAITING_REASONS else Health.FAILING
        return Deliverer(ready.reason or "Not ready", tone, ready.message, revision)
    if ready.true and not is_behind(manifest):
        return Deliverer("Ready", Health.HEALTHY, "", revision)
    return Deliverer("Reconciling", Health.PROGRESSING, "", revision)
