"""Manifests as controllers write them. The demo's API server adds the uids and times."""

from collections.abc import Mapping
from hashlib import sha256
from operator import itemgetter
from typing import Any

from xpviz.core.graph.records import read_record
from xpviz.core.objects import names
from xpviz.core.objects.conditions import find, read_conditions
from xpviz.core.objects.fields import Manifest, mapping
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import PARENT_ROLES, Kind
from xpviz.sources.demo import kinds

Manifests = list[Manifest]
"""An object, followed by the objects under it and by their events."""
TimedManifests = tuple[float, Manifests]
"""A time, and the manifests from that time on. Times are seconds from the demo's start."""

LATE_INITIALISED = {"storageType": "gp3", "autoMinorVersionUpgrade": True}
"""What AWS chooses for a database, and the provider copies into its spec."""

# Maps the first word of an error to the reason of its event.
_EVENT_REASONS = {
    "cannot": "CannotResolveResourceReferences",
    "connect": "CannotConnectToProvider",
    "create": "CannotCreateExternalResource",
    "observe": "CannotObserveExternalResource",
    "update": "CannotUpdateExternalResource",
}


def digest(seed: object, length: int) -> str:
    return sha256(str(seed).encode()).hexdigest()[:length]


def child_name(parent: str, resource_name: str) -> str:
    return f"{parent}-{digest((parent, resource_name), 12)}"


def manifest(
    kind: Kind, name: str, namespace: str = "", labels: Mapping[str, str] = {}, **fields: Any
) -> Manifest:
    metadata = {"name": name, "namespace": namespace, "labels": dict(labels)}
    return {
        "apiVersion": kind.api_version,
        "kind": kind.id.kind,
        "metadata": {key: value for key, value in metadata.items() if value},
        **fields,
    }


def condition(type: str, true: bool, reason: str, message: str = "") -> Manifest:
    return {"type": type, "status": str(true), "reason": reason} | (
        {"message": message} if message else {}
    )


def reconciled(ready: bool = True, error: str = "", unready: str = "") -> list[Manifest]:
    return [
        condition("Synced", not error, "ReconcileError" if error else "ReconcileSuccess", error),
        condition("Ready", ready, "Available" if ready else "Creating", unready),
    ]


def reference(target: Manifest, with_namespace: bool = False) -> Manifest:
    id = ResourceId.of(target)
    ref = {"apiVersion": target["apiVersion"], "kind": id.kind, "name": id.name}
    return ref | ({"namespace": id.namespace} if with_namespace and id.namespace else {})


def owned(child: Manifest, owner: Manifest) -> Manifest:
    controller = {"controller": True, "blockOwnerDeletion": True}
    child["metadata"]["ownerReferences"] = [reference(owner) | controller]
    return child


def annotated(target: Manifest, key: str, value: str) -> Manifest:
    target["metadata"].setdefault("annotations", {})[key] = value
    return target


def deleting(target: Manifest) -> Manifest:
    target["metadata"]["deletionTimestamp"] = "now"
    return target


def event(about: Manifest, reason: str, message: str, type: str = "Warning") -> Manifest:
    id = ResourceId.of(about)
    return manifest(
        kinds.EVENT,
        f"{id.name}.{digest((id, message), 16)}",
        id.namespace or "default",
        involvedObject=reference(about, with_namespace=True),
        type=type,
        reason=reason,
        message=message,
    )


def managed(
    kind: Kind,
    name: str,
    namespace: str,
    parameters: Manifest,
    *,
    ready: bool = True,
    error: str = "",
    config: str = "default",
    external_name: str = "",
) -> Manifests:
    config_ref = {"kind": "ClusterProviderConfig"} if namespace else {}
    region = {} if kind is kinds.OBJECT else {"region": "eu-west-1"}
    step, conditions = error.partition(" ")[0], reconciled(ready, error)
    unobserved = not ready and step in ("cannot", "connect")
    if unobserved:
        # The reconciler sets Ready only once it has looked for the external resource.
        del conditions[1]
    values = {k: v for k, v in (region | parameters).items() if not k.endswith(("Ref", "Refs"))}
    if kind is kinds.INSTANCE:
        values["arn"] = f"arn:aws:rds:eu-west-1:111122223333:db:{name}"
    resource = manifest(
        kind,
        name,
        namespace,
        spec={
            "forProvider": region | parameters,
            "managementPolicies": ["*"],
            "providerConfigRef": config_ref | {"name": config},
        },
        status={
            "atProvider": {**values, "id": external_name or name} if ready else {},
            "conditions": conditions,
        },
    )
    resource["metadata"]["finalizers"] = [names.MANAGED_FINALIZER]
    annotated(resource, names.EXTERNAL_NAME, external_name or name)
    if not unobserved:
        succeeded, failed = names.CREATE_OUTCOMES
        annotated(resource, names.CREATE_PENDING, "now")
        annotated(resource, failed if step == "create" else succeeded, "now")
    if not error:
        return [resource]
    return [resource, event(resource, _EVENT_REASONS[step], error.removeprefix(f"{step} failed: "))]


def composite(
    xr: Manifest,
    revision: Manifest,
    parts: dict[str, Manifests],
    legacy: bool = False,
    **fields: Any,
) -> Manifests:
    """Makes `xr` the parent of `parts`, which are keyed by composition resource name."""
    id, revision_name = ResourceId.of(xr), revision["metadata"]["name"]
    children = {name: part[0] for name, part in parts.items()}
    refs = (reference(child, not id.namespace) for child in children.values())
    crossplane_fields = {
        "compositionRef": {"name": revision["metadata"]["labels"][names.COMPOSITION_LABEL]},
        "compositionRevisionRef": {"name": revision_name},
        "compositionUpdatePolicy": "Automatic",
        **fields,
        "resourceRefs": sorted(refs, key=itemgetter("apiVersion", "kind", "name")),
    }
    xr["spec"] = xr.get("spec", {}) | (
        crossplane_fields if legacy else {"crossplane": crossplane_fields}
    )
    unready = sorted(name for name, child in children.items() if not _is_ready(child))
    if len(unready) > 2:
        unready[3:] = [f"{len(unready) - 3} more"] if len(unready) > 3 else []
        unready[-1] = f"and {unready[-1]}"
    message = f"Unready resources: {', '.join(unready)}" if unready else ""
    responsive = condition("Responsive", True, "WatchCircuitClosed")
    xr["status"] = {"conditions": [*reconciled(not unready, unready=message), responsive]}
    xr["metadata"]["finalizers"] = [names.COMPOSITE_FINALIZER]
    for name, child in children.items():
        annotated(owned(child, xr), names.RESOURCE_NAME, name)
    objects = [xr, *(member for part in parts.values() for member in part)]
    for member in objects:
        if member is xr or names.RESOURCE_NAME in mapping(member, "metadata", "annotations"):
            member["metadata"].setdefault("labels", {})[names.COMPOSITE_LABEL] = id.name
    selected = f"Selected composition revision: {revision_name}"
    return [*objects, event(xr, "SelectComposition", selected, "Normal")]


def _is_ready(resource: Manifest) -> bool:
    """The rule of function-auto-ready."""
    role = kinds.SERVED[GroupKind.of(resource)].role
    ready = find(read_conditions(resource), "Ready")
    if ready.type or role in PARENT_ROLES:
        return ready.true
    return read_record(resource, role).status.health.fine


def deployment(name: str, namespace: str, image: str, wanted: int, available: int) -> Manifest:
    labels, enough = {"app": name}, available >= wanted - wanted // 4
    container = {
        "name": "app",
        "image": image,
        "ports": [{"containerPort": 8080}],
        "env": [
            {"name": "LOG_LEVEL", "value": "info"},
            {"name": "SESSION_SECRET", "value": digest(name, 24)},
        ],
    }
    availability = condition(
        "Available",
        enough,
        f"MinimumReplicas{'Available' if enough else 'Unavailable'}",
        f"Deployment {'has' if enough else 'does not have'} minimum availability.",
    )
    progress = "NewReplicaSetAvailable" if available == wanted else "ReplicaSetUpdated"
    return manifest(
        kinds.DEPLOYMENT,
        name,
        namespace,
        spec={
            "replicas": wanted,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
        status={
            "replicas": wanted,
            "updatedReplicas": wanted,
            "readyReplicas": available,
            "availableReplicas": available,
            "conditions": [availability, condition("Progressing", True, progress)],
        },
    )


def with_image_pull_error(workload: Manifest, overdue: bool) -> Manifests:
    """A Deployment with the Pod that cannot pull its image."""
    id, template = ResourceId.of(workload), workload["spec"]["template"]
    image, replica_set = template["spec"]["containers"][0]["image"], f"{id.name}-6d8f7c9b54"
    waiting = {"reason": "ImagePullBackOff", "message": f'Back-off pulling image "{image}"'}
    container = {"name": "app", "image": image, "ready": False, "state": {"waiting": waiting}}
    pod = manifest(
        kinds.POD,
        f"{replica_set}-x7k2p",
        id.namespace,
        template["metadata"]["labels"],
        spec=template["spec"],
        status={
            "phase": "Pending",
            "conditions": [condition("Ready", False, "ContainersNotReady")],
            "containerStatuses": [container],
        },
    )
    if overdue:
        timeout = f'ReplicaSet "{replica_set}" has timed out progressing.'
        late = condition("Progressing", False, "ProgressDeadlineExceeded", timeout)
        workload["status"]["conditions"][1] = late
    failure = (
        f'Failed to pull image "{image}": rpc error: code = NotFound desc = '
        f'failed to resolve reference "{image}": {image}: not found'
    )
    return [workload, pod, event(pod, "Failed", failure)]
