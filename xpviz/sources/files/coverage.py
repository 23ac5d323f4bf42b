"""Which namespaces and kinds the files cover. A snapshot states it; otherwise it is inferred."""

from collections.abc import Mapping
from dataclasses import replace

from xpviz.core.graph.contents import Contents, merged
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mappings, text
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES, Kind
from xpviz.core.redaction.readable import printable
from xpviz.sources.files.documents import Dump

_SET_BY_SERVER = ("uid", "resourceVersion", "creationTimestamp")

Objects = Mapping[GroupKind, list[Manifest]]


def contents_of(dump: Dump, objects: Objects, kinds: Mapping[GroupKind, Kind]) -> Contents:
    declared = {kind.id for header in dump.headers for kind in header.kinds}
    plain = {id: manifests for id, manifests in objects.items() if id not in declared}
    applied = (_was_applied(m, dump.rendered) for manifests in plain.values() for m in manifests)
    own = replace(
        _infer_coverage(plain, kinds),
        nesting={
            _printable(id): tuple(dict.fromkeys(map(_printable, below)))
            for id, below in dump.nesting.items()
        },
        left_out=tuple(dump.left_out),
        manifests_only=not any(applied),
    )
    return merged([*(header.contents for header in dump.headers), own])


def _printable(id: ResourceId) -> ResourceId:
    return ResourceId(*map(printable, id))


def _infer_coverage(objects: Objects, kinds: Mapping[GroupKind, Kind]) -> Contents:
    # An event about a cluster-scoped object is kept in `default`, whatever was dumped.
    found = {
        id: frozenset(printable(ResourceId.of(manifest).namespace) for manifest in manifests)
        for id, manifests in objects.items()
        if id != names.EVENT
    }
    with_trees = frozenset().union(*(found[id] for id in found if kinds[id].role in ROOT_ROLES))
    return Contents(
        namespaces=frozenset().union(*found.values()),
        # If all objects of a kind are in one namespace, only that one may have been listed.
        kind_namespaces={
            id: namespaces | with_trees
            for id, namespaces in found.items()
            if len(namespaces) == 1 and kinds[id].namespaced
        },
    )


def _was_applied(manifest: Manifest, rendered: bool) -> bool:
    if any(text(manifest, "metadata", field) for field in _SET_BY_SERVER):
        return True
    # Exports remove those fields but keep the status. `crossplane render` invents conditions.
    return not rendered and bool(mappings(manifest, "status", "conditions"))
