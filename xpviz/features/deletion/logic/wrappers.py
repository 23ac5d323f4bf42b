"""Wrappers: Objects and Helm releases, whose external resources are Kubernetes objects."""

from collections.abc import Hashable

from xpviz.core.graph.details import Config, Managed
from xpviz.core.objects import names
from xpviz.core.objects.fields import mapping, text
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.features.deletion.logic.index import NAMESPACE, either_scope, is_release
from xpviz.features.deletion.logic.objects import Item, ItemCache

LOCAL = "this cluster"
_CONTAINER_KINDS = (NAMESPACE, names.CRD, names.XRD, *names.PACKAGES)
_CROSSPLANE_FIELDS = frozenset(
    {"crossplane", "resourceRefs", "resourceRef", "compositionRef", "forProvider"}
)


def wrapped(item: Item) -> ResourceId | None:
    if item.record is None or item.record.wraps is None:
        return None
    id = item.record.wraps.id
    return id._replace(namespace="") if id.group_kind in _CONTAINER_KINDS else id


def candidate_ids(item: Item) -> tuple[ResourceId, ...]:
    """The ids that an Object's wrapped object could have in this cluster."""
    if (wrapped_id := wrapped(item)) is None:
        return ()
    # A manifest without a namespace gets the Object's. A cluster-scoped kind ignores it.
    return either_scope(wrapped_id._replace(namespace=wrapped_id.namespace or item.id.namespace))


def local_object(objects: ItemCache, wrapper: Item) -> Item | None:
    """The object in this cluster that has the id of an Object's wrapped object."""
    known = (id for id in candidate_ids(wrapper) if objects[id].record)
    id = next(known, wrapped(wrapper))
    return objects[id] if id else None


def is_wrapper(item: Item) -> bool:
    return isinstance(item.detail, Managed) and (is_release(item.id) or wrapped(item) is not None)


def cluster_of(objects: ItemCache, item: Item) -> Hashable:
    """`LOCAL`, or else a key that is equal for two wrappers with the same target cluster.

    xpviz never reads the Secret that holds a kubeconfig, so any key may also mean this cluster.
    """
    managed = item.detail
    assert isinstance(managed, Managed)
    namespace = "" if managed.config_kind == "ClusterProviderConfig" else item.id.namespace
    id = GroupKind(item.id.group, managed.config_kind).named(managed.config_name, namespace)
    config = objects[id]
    credentials = mapping(config.manifest, "spec", "credentials")
    if text(credentials, "source") == "InjectedIdentity" or _wraps_local_object(objects, item):
        return LOCAL
    if isinstance(config.detail, Config) and text(credentials, "secretRef", "name"):
        return config.detail.inputs, text(credentials, "secretRef", "key")
    return id


def _wraps_local_object(objects: ItemCache, wrapper: Item) -> bool:
    """Compares uids, which are unique across clusters."""
    uid = text(wrapper.manifest, "status", "atProvider", "manifest", "metadata", "uid")
    local = local_object(objects, wrapper) if uid else None
    return bool(local and local.record and local.record.uid == uid)


def deletes_others(item: Item) -> bool:
    """Whether deleting an Object's wrapped object deletes further objects."""
    wrapped_id = wrapped(item)
    if wrapped_id is None or wrapped_id.group_kind in _CONTAINER_KINDS:
        return wrapped_id is not None
    fields = (("spec", "forProvider"), ("status", "atProvider"))
    specs = (mapping(item.manifest, *field, "manifest", "spec") for field in fields)
    return any(not _CROSSPLANE_FIELDS.isdisjoint(spec) for spec in specs)
