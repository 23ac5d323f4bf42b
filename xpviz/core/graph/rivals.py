"""Queries for objects that conflict with a tree. A command needs them, as it reads one tree."""

from collections import defaultdict
from collections.abc import Iterable

from xpviz.core.graph.details import Composite, Managed
from xpviz.core.graph.external import without_scope
from xpviz.core.graph.graph import Graph
from xpviz.core.graph.queries import Query
from xpviz.core.graph.records import Record
from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest, mappings, text
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import Role

# No other XR would compose a name that ends in Crossplane's hash, or in Kubernetes' random letters.
_GENERATED = regex(r"-(?:[0-9a-f]{12}|[bcdfghj-np-tv-xz24-9]{5})\Z")


def rival_queries(graph: Graph, members: Iterable[Record], everywhere: bool) -> set[Query]:
    """Without `everywhere`, the queries cover only each member's own namespace."""
    wanted: dict[tuple[GroupKind, str], set[str]] = defaultdict(set)
    for record in members:
        id, detail = record.id, record.detail
        if isinstance(detail, Composite) and record.role is Role.XR:
            fixed = {ref.name for ref in detail.refs if not _GENERATED.search(ref.name)}
            wanted[id.group_kind, id.namespace] |= fixed - {""}
        elif isinstance(detail, Managed) and record.external_key:
            if not everywhere or (id.namespace and detail.config_kind == "ProviderConfig"):
                wanted[id.group_kind, id.namespace].add(record.external_name)
                continue
            for kind in graph.kinds:
                if kind.kind == id.kind and without_scope(kind.group) == without_scope(id.group):
                    wanted[kind, ""].add(record.external_name)
    return {
        Query(kind, namespace, naming=tuple(sorted(found)))
        for (kind, namespace), found in wanted.items()
        if found
    }


def is_rival(query: Query, manifest: Manifest) -> bool:
    """Whether an object has one of the query's names as its external name, or composes one."""
    refs = mappings(manifest, "spec", "crossplane", "resourceRefs")
    named = {text(ref, "name") for ref in refs or mappings(manifest, "spec", "resourceRefs")}
    named.add(text(manifest, "metadata", "annotations", names.EXTERNAL_NAME))
    return not named.isdisjoint(query.naming)
