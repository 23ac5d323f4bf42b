"""Queries for the kinds and Functions that pipelines name, which count as in use."""

from collections.abc import Callable
from dataclasses import dataclass

from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.features.packages.logic.pipelines import PipelineReferences, read_references
from xpviz.store.bulk import chunks
from xpviz.store.models import Cluster, Placement
from xpviz.store.queries import own_kinds
from xpviz.store.visibility import visible

_PARSED = own_kinds.Parsed(read_references)
_PIPELINE_KINDS = (names.COMPOSITION, names.CRON_OPERATION, names.WATCH_OPERATION)


@dataclass(frozen=True)
class Pipelines:
    references: list[tuple[ResourceId, PipelineReferences]]
    """A revision that an XR uses is listed under its Composition."""
    unread: str
    """Why some pipelines may be missing."""

    def where(self, predicate: Callable[[PipelineReferences], bool]) -> list[ResourceId]:
        return sorted({id for id, references in self.references if predicate(references)})

    def why_incomplete(self) -> str:
        """Why a kind may be in use although no pipeline names it."""
        opaque = self.where(lambda references: references.opaque)
        if opaque and not self.unread:
            return f"xpviz cannot tell all the kinds that {opaque[0].label} makes."
        return self.unread


def pipelines(cluster: Cluster) -> Pipelines:
    found = [
        (kind.named(row["name"]), references)
        for kind in _PIPELINE_KINDS
        for references, row in _PARSED.of(own_kinds.rows_of(cluster, kind), "deleted")
        if not row["deleted"]
    ]
    in_use = visible(Placement, cluster.name).values_list("revision", flat=True).distinct()
    revisions = own_kinds.rows_of(cluster, names.REVISION)
    found += (
        (names.COMPOSITION.named(row["parent"]), references)
        for chunk in chunks(in_use)
        for references, row in _PARSED.of(revisions.filter(name__in=chunk), "deleted", "parent")
        if row["parent"] and not row["deleted"]
    )
    unread = own_kinds.unreadable(cluster, *_PIPELINE_KINDS, names.REVISION)
    return Pipelines(found, unread[0] if unread else "")
