"""The Secrets, ConfigMaps and volume claims that a workload's Pods need in order to start."""

from collections.abc import Iterator
from typing import NamedTuple

from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest, mapping, mappings, text
from xpviz.core.objects.ids import GroupKind, ResourceId

MOUNTABLE = (names.SECRET, names.CONFIG_MAP, names.VOLUME_CLAIM)
WORKLOADS = (
    *(GroupKind("apps", kind) for kind in ("Deployment", "StatefulSet", "DaemonSet")),
    *(GroupKind("batch", kind) for kind in ("CronJob", "Job")),
)
_POD_SPECS = (("spec", "template", "spec"), ("spec", "jobTemplate", "spec", "template", "spec"))
_CONTAINERS = ("initContainers", "containers", "ephemeralContainers")
# The API server does not validate all of these fields. Other text cannot be an object's name.
_NAME = regex(r"[a-z0-9][a-z0-9.-]*")
_POD_OWNERS = frozenset({"ReplicaSet", *(kind.kind for kind in WORKLOADS)})


class Mount(NamedTuple):
    target: ResourceId
    field: str


def read_mounts(manifest: Manifest, id: ResourceId) -> tuple[Mount, ...]:
    """Read any kind that has a Pod template. Skip the Pods and Jobs that a workload owns."""
    paths = [("spec",)] if id.group_kind == names.POD else _POD_SPECS
    pod = next(filter(None, (mapping(manifest, *path) for path in paths)), None)
    owners = mappings(manifest, "metadata", "ownerReferences") if pod else ()
    if not pod or id.kind == "ReplicaSet" or any(text(o, "kind") in _POD_OWNERS for o in owners):
        return ()
    references = (each for each in _pod_references(pod) if _NAME.fullmatch(each[1]))
    found = {kind.named(name, id.namespace): field for kind, name, field in references}
    return tuple(Mount(*entry) for entry in sorted(found.items()))


def _pod_references(pod: Manifest) -> Iterator[tuple[GroupKind, str, str]]:
    for entry in mappings(pod, "imagePullSecrets"):
        yield names.SECRET, text(entry, "name"), "imagePullSecrets"
    for container in (each for field in _CONTAINERS for each in mappings(pod, field)):
        for entry in mappings(container, "env"):
            yield names.SECRET, text(entry, "valueFrom", "secretKeyRef", "name"), "env"
            yield names.CONFIG_MAP, text(entry, "valueFrom", "configMapKeyRef", "name"), "env"
        for entry in mappings(container, "envFrom"):
            yield names.SECRET, text(entry, "secretRef", "name"), "envFrom"
            yield names.CONFIG_MAP, text(entry, "configMapRef", "name"), "envFrom"
    for volume in mappings(pod, "volumes"):
        yield names.VOLUME_CLAIM, text(volume, "persistentVolumeClaim", "claimName"), "volumes"
        # Each type of volume names its Secret in one of these ways.
        for source in volume.values():
            yield names.SECRET, text(source, "secretName"), "volumes"
            yield names.SECRET, text(source, "secretRef", "name"), "volumes"
            yield names.SECRET, text(source, "nodePublishSecretRef", "name"), "volumes"
        for source in (volume, *mappings(volume, "projected", "sources")):
            yield names.SECRET, text(source, "secret", "name"), "volumes"
            yield names.CONFIG_MAP, text(source, "configMap", "name"), "volumes"
