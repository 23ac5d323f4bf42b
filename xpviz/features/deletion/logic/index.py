"""The keys of the reference index, which finds the objects that refer to a deleted one.

An object is stored under a key for each id, Helm release and external id that it refers to.
"""

import re
from collections.abc import Iterator
from typing import Any

from xpviz.core.graph.details import Config, Usage
from xpviz.core.graph.records import Record
from xpviz.core.objects.fields import Manifest, mapping, mappings, text
from xpviz.core.objects.ids import MAX_PART_LENGTH, GroupKind, ResourceId, bounded
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.mounts import Mount, read_mounts

NAMESPACE = GroupKind("", "Namespace")
# Controllers create and delete so many of these that a preview leaves them out.
_BYPRODUCTS = frozenset(
    {"Pod", "ReplicaSet", "ControllerRevision", "EndpointSlice", "ProviderConfigUsage"}
)
_ID_FIELD = re.compile(r"(?:Id|ID|Arn|ARN|SelfLink)s?\Z")
_ID_VALUE = re.compile(r"arn:|/subscriptions/|projects/[^/]+/|[a-z]+-[0-9a-f]{8,}\Z")
_MIN_ID_LENGTH = 8


def reference_keys(record: Record, manifest: Manifest) -> Iterator[str]:
    detail, id = record.detail, record.id
    targets = [mount.target for mount in mounts_of(record, manifest)]
    if isinstance(detail, Usage):
        targets += [each for end in (detail.of, detail.by) if end for each in either_scope(end)]
    elif isinstance(detail, Config):
        targets += detail.inputs
    for owner in () if is_byproduct(record, manifest) else owner_references(manifest):
        # The tree already links a composed resource to its XR.
        if not (record.composed and owner.get("controller") is True):
            targets += either_scope(owner_id(owner, id))
    if record.wraps:
        targets.append(record.wraps.id)
    if namespace := target_namespace(record, manifest):
        targets.append(NAMESPACE.named(namespace))
    yield from map(str, targets)
    if release := installed_by(record, manifest):
        yield release
    yield from literal_ids(record, manifest)


def keys_of(id: ResourceId, record: Record | None, manifest: Manifest) -> Iterator[str]:
    """The keys under which the objects that refer to this one are stored."""
    yield from map(str, either_scope(id))
    if record and record.role is Role.MANAGED:
        yield from external_ids(record, manifest)
        if release := release_of(record, manifest):
            yield release


def either_scope(id: ResourceId) -> tuple[ResourceId, ...]:
    """Owner references and Usages do not say whether the kind that they name is namespaced."""
    return (id, id._replace(namespace="")) if id.namespace else (id,)


def owner_references(manifest: Manifest) -> list[Manifest]:
    return mappings(manifest, "metadata", "ownerReferences")


def owner_id(reference: Manifest, owned: ResourceId) -> ResourceId:
    return GroupKind.of(reference).named(text(reference, "name"), owned.namespace)


def is_byproduct(record: Record, manifest: Manifest) -> bool:
    return record.id.kind in _BYPRODUCTS and bool(owner_references(manifest))


def mounts_of(record: Record, manifest: Manifest) -> tuple[Mount, ...]:
    if record.wraps:
        return read_mounts(mapping(manifest, "spec", "forProvider", "manifest"), record.wraps.id)
    return read_mounts(manifest, record.id) if record.role is Role.RESOURCE else ()


def is_release(id: ResourceId) -> bool:
    return id.kind == "Release" and id.group.startswith("helm.")


def target_namespace(record: Record, manifest: Manifest) -> str:
    """The namespace into which an Object or a Helm release deploys."""
    if record.wraps:
        return "" if record.wraps.id.group_kind == NAMESPACE else record.wraps.id.namespace
    if is_release(record.id):
        return text(manifest, "spec", "forProvider", "namespace") or record.id.namespace
    return ""


def release_of(record: Record, manifest: Manifest) -> str:
    if not is_release(record.id):
        return ""
    return _release_key(target_namespace(record, manifest), record.external_name or record.id.name)


def installed_by(record: Record, manifest: Manifest) -> str:
    """The key of the Helm release whose uninstall deletes an object."""
    annotations = mapping(manifest, "metadata", "annotations")
    name = text(annotations, "meta.helm.sh/release-name")
    # A claim copies its annotations to its XR, and a Deployment to its ReplicaSets.
    copied = record.owner or text(manifest, "spec", "claimRef", "name")
    if not name or copied or text(annotations, "helm.sh/resource-policy") == "keep":
        return ""
    return _release_key(text(annotations, "meta.helm.sh/release-namespace"), name)


def external_ids(record: Record, manifest: Manifest) -> set[str]:
    observed = mapping(manifest, "status", "atProvider")
    values = (record.external_name, *(text(observed, key) for key in ("id", "arn", "selfLink")))
    return {_id_key(value) for value in values if len(value) >= _MIN_ID_LENGTH}


def literal_ids(record: Record, manifest: Manifest) -> dict[str, str]:
    """The keys of the external ids in a managed resource's spec, each with its field."""
    if record.role is not Role.MANAGED or record.wraps:
        return {}
    return dict(_literal_ids(mapping(manifest, "spec", "forProvider"), ""))


def _literal_ids(value: Any, field: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        if _is_id(value, field):
            yield _id_key(value), field
    elif isinstance(value, list):
        for item in value:
            yield from _literal_ids(item, field)
    elif isinstance(value, dict):
        for key, item in value.items():
            # Most values are not ids. Skipping them here makes a first sync noticeably faster.
            if not (_is_id(item, key) if isinstance(item, str) else isinstance(item, (list, dict))):
                continue
            # Crossplane sets a field from its `Ref`, and the tree already shows that link.
            if f"{key}Ref" not in value and f"{key.removesuffix('s')}Refs" not in value:
                yield from _literal_ids(item, key)


def _is_id(value: str, field: str) -> bool:
    return len(value) >= _MIN_ID_LENGTH and bool(_ID_FIELD.search(field) or _ID_VALUE.match(value))


def _release_key(namespace: str, name: str) -> str:
    return bounded(f"release {namespace} {name}", MAX_PART_LENGTH)


def _id_key(value: str) -> str:
    return bounded(f"id {value}", MAX_PART_LENGTH)
