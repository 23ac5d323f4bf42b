"""Reading single objects."""

import zlib
from dataclasses import dataclass
from typing import NamedTuple

import orjson
from django.db.models import QuerySet

from xpviz.core.health import Health
from xpviz.core.health.states import Unassessed
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.store import models
from xpviz.store.codec import decode_node
from xpviz.store.models import Event, NodeVersion, Resource
from xpviz.store.visibility import select, visible

MAX_EVENTS = 50


@dataclass(frozen=True)
class Hit:
    id: ResourceId
    root: ResourceId | None
    health: Health | None
    external_name: str
    unassessed: Unassessed | None


class PastManifest(NamedTuple):
    manifest: Manifest
    exact: bool
    """If false, this is the last stored manifest. Later retries or rapid edits were not stored."""


def manifest(cluster: str, id: ResourceId, deleted_too: bool = True) -> Manifest | None:
    """The last known manifest."""
    for source, deleted in select(Resource, cluster, "manifest, deleted", rid=str(id)):
        if deleted_too or not deleted:
            return dict(orjson.loads(source))
    return None


def manifest_at(cluster: str, id: ResourceId, at: float) -> PastManifest | None:
    """None if the object did not exist at that time, or if its manifest was not kept."""
    for source, changed, deleted in select(
        Resource, cluster, "manifest, changed, deleted", rid=str(id)
    ):
        if changed is not None and changed <= at:
            return None if deleted and deleted <= at else PastManifest(orjson.loads(source), True)
    kept = visible(models.PastManifest, cluster, rid=str(id), began__lte=at)
    row = kept.order_by("-began", "-pk").first()
    if row is None or row.ended is None or (row.deleted and row.ended <= at):
        return None
    return PastManifest(orjson.loads(zlib.decompress(row.compressed)), at < row.ended)


def events(cluster: str, id: ResourceId, uid: str, until: float | None = None) -> list[Event]:
    rows = visible(Event, cluster, rid=str(id))
    if uid:
        rows = rows.filter(uid__in=(uid, ""))
    if until is not None:
        rows = rows.filter(first__lte=until)
    return list(rows.order_by("-last")[:MAX_EVENTS])


def hits(cluster: str, rows: QuerySet[Resource]) -> list[Hit]:
    rids = list(rows.values_list("rid", flat=True))
    versions = select(NodeVersion, cluster, "root, rid, data", "ended IS NULL", rid=rids)
    # An object can be both a dependency and a member. The member's row sorts last, and is used.
    by_rid = {rid: (root, data) for root, rid, data in sorted(versions)}
    results = []
    for rid in rids:
        id, (root, data) = ResourceId.parse(rid), by_rid.get(rid, ("", ""))
        node = decode_node(data) if data else None
        results.append(
            Hit(
                id,
                ResourceId.parse(root) if root else None,
                node.health if node else None,
                node.external_name if node and node.external_name != id.name else "",
                node.unassessed if node else None,
            )
        )
    return results
