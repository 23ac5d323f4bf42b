"""Finds the objects that may have a name similar to a missing one."""

from xpviz.core.graph.details import Config
from xpviz.core.graph.queries import Access, Query, watched_whole
from xpviz.core.graph.reader import EXAMPLES, GraphReader
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.drafts import DraftNode, Relation

MAX_COMPARED = 500


def request_samples(reader: GraphReader, near: ResourceId, limit: int = EXAMPLES) -> None:
    """Request some objects of the kind of `near`, and all that have its name."""
    kind, graph = reader.kind(near.group_kind), reader.graph
    if kind is None or Query(kind.id) in graph.query_status:
        return
    if kind.id.group in names.CROSSPLANE_GROUPS:
        reader.covers(kind.id)
        return
    if graph.access is Access.FETCH:
        for namespace in {"", near.namespace if kind.namespaced else ""}:
            reader.want(Query(kind.id, namespace, limit=limit))
    elif watched_whole(kind) or graph.namespaces:
        return
    if near.name and kind.namespaced:
        reader.ask(Query(kind.id, name=near.name))


def search_reader(reader: GraphReader, kind_id: GroupKind) -> GraphReader:
    """Return the reader to search a kind with. Read the results through `reader`.

    Thousands of trees may have one fault, so they depend on a whole kind only if it rarely changes.
    """
    kind = reader.kind(kind_id)
    rarely_changes = kind_id.group in names.CROSSPLANE_GROUPS or (kind and kind.role is Role.CONFIG)
    return reader if rarely_changes else reader.unrecorded()


def related_kinds(reader: GraphReader, kind: GroupKind) -> list[GroupKind]:
    """Return kinds often confused with this one: its other scope, or its vendor's other configs."""
    kind_names = names.CONFIG_KINDS if kind.kind in names.CONFIG_KINDS else (kind.kind,)
    served = (other for other in reader.graph.kinds if other.kind in kind_names and other != kind)
    if kind_names is names.CONFIG_KINDS:
        return sorted(other for other in served if vendor_of(other) == vendor_of(kind))
    return sorted(other for other in served if _labels(other)[:-2] == _labels(kind)[:-2] != [])


def vendor_of(kind: GroupKind) -> list[str]:
    """`aws` for `s3.aws.m.upbound.io`, and for `aws.crossplane.io`."""
    labels = _labels(kind)
    return labels[-3:-2] or labels


def _labels(kind: GroupKind) -> list[str]:
    return [label for label in kind.group.split(".") if label != "m"]


def targets_external_system(node: DraftNode) -> bool:
    """Whether its errors may be about another cluster, or about no cluster at all."""
    if node.role is not Role.MANAGED:
        return False
    configs = (config.detail for config in node.needed(Relation.CONFIG))
    local = any(isinstance(c, Config) and c.source == "InjectedIdentity" for c in configs)
    return not (local and node.id.kind in ("Object", "Release"))


def qualified_label(id: ResourceId, seen_from: ResourceId) -> str:
    """Return an object's label, with its namespace if that differs from `seen_from`'s."""
    elsewhere = id.namespace and id.namespace != seen_from.namespace
    return f"{id.label} in namespace {id.namespace}" if elsewhere else id.label
