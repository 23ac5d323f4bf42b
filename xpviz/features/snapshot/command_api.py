"""`xpviz snapshot --server`. The command makes the YAML, which would hold up the server."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from shlex import split
from typing import Annotated, Any

import orjson
from django.http import Http404, HttpRequest, HttpResponse
from ninja import Field, Query, Router

from xpviz.core.building.masking import is_hidden
from xpviz.core.graph import queries
from xpviz.core.graph.contents import Contents
from xpviz.core.graph.policy import Violation
from xpviz.core.health import Health
from xpviz.core.objects.events import Event
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId, version_of
from xpviz.core.objects.kinds import ROOT_ROLES
from xpviz.features.snapshot.logic.documents import (
    QueryStatus,
    event_manifest,
    narrowed,
    narrowed_contents,
)
from xpviz.features.snapshot.queries import stored_render_inputs
from xpviz.features.trees.discovery import stored_header
from xpviz.features.trees.targets import resolve
from xpviz.render.schemas import Id, Reply, read
from xpviz.sources.files.snapshot import Header, report_manifest, write_header
from xpviz.store import models
from xpviz.store.permissions import is_limited
from xpviz.store.queries.trees import StoredTree
from xpviz.store.visibility import select, visible
from xpviz.web.clusters import get_cluster
from xpviz.web.listings import Limited
from xpviz.web.printed import TAGS

router = Router(tags=TAGS)

Namespaces = Annotated[list[str], Query(default_factory=list)]


class Snapshot(Limited):
    items: list[dict[str, Any]] = Field(description="The documents, with the header first.")


class RenderFiles(Reply):
    xr: Id = read("xr.id")
    files: dict[str, str]
    notes: list[str]
    command: str


@router.get("/clusters/{cluster}/commands/snapshot", response=Snapshot)
def get_snapshot(request: HttpRequest, cluster: str, namespace: Namespaces) -> HttpResponse:
    """The redacted objects that `xpviz snapshot` prints."""
    row = get_cluster(cluster)
    header = stored_header(row)
    if header is None:
        raise Http404(f"{row.name} has not been read to its end yet, so there is no snapshot.")
    place: dict[str, Any] = {"namespace": ["", *namespace]} if namespace else {}
    rows = select(models.Resource, cluster, "rid, uid, manifest", "deleted IS NULL", **place)
    stored = dict(sorted((ResourceId.parse(rid), (uid, source)) for rid, uid, source in rows))
    kinds, violations = {kind.id: kind for kind in header.kinds}, _violations(cluster)
    items: list[object] = [_header(row, header, list(stored), namespace)]
    for id, (uid, source) in stored.items():
        items.append(orjson.Fragment(source))
        if found := violations.get(str(id)):
            items.append(report_manifest(kinds, id, version_of(orjson.loads(source)), uid, found))
    items += _events(cluster, {id: uid for id, (uid, _) in stored.items()})
    body = orjson.dumps({"limited": is_limited(), "items": list(filter(None, items))})
    return HttpResponse(body, "application/json")


@router.get("/clusters/{cluster}/commands/render-inputs", response=RenderFiles)
def get_render_inputs(
    request: HttpRequest, cluster: str, target: str, namespace: Namespaces
) -> RenderFiles:
    """The files that `xpviz snapshot TARGET --render` writes."""
    row = get_cluster(cluster)
    return RenderFiles.of(stored_render_inputs(row, resolve(row, target, namespace), None))


def _header(
    row: models.Cluster, header: Header, ids: list[ResourceId], namespaces: Sequence[str]
) -> Manifest:
    kinds, contents = {kind.id: kind for kind in header.kinds}, header.contents
    read = header.query_status | _absences(row, header)
    if is_limited():
        # Of what the watcher read, a viewer may learn only that their own objects are complete.
        places = {queries.Query(id.group_kind, id.namespace) for id in ids}
        whole = {query for query, failure in header.query_status.items() if not failure}
        known = (q for q in places if q in whole or q._replace(namespace="") in whole)
        read = _absences(row, header) | dict.fromkeys(known if row.origin != "file" else ())
        contents = Contents()
    if namespaces:
        read = narrowed(read, kinds, namespaces)
        contents = narrowed_contents(contents, namespaces)
    mentioned = {query.kind for query in read} | {id.group_kind for id in ids}
    # A file then shows which kinds were not read because of -n.
    all_roots = bool(namespaces or row.namespaces) and not is_limited()
    shown = (k for k in header.kinds if k.id in mentioned or (all_roots and k.role in ROOT_ROLES))
    taken = row.now if row.state == "live" else row.as_of or row.now
    context = "".join(split(row.kubectl_flags)[1:2])
    return write_header(row.name, taken, shown, read, contents, context)


def _absences(row: models.Cluster, header: Header) -> QueryStatus:
    """The objects that trees name, and that are known not to exist."""
    served = {kind.id for kind in header.kinds}
    troubled = visible(models.CurrentTree, row.name).exclude(health=Health.HEALTHY)
    return {
        queries.Query.for_object(id): None
        for current in troubled.iterator()
        for id, node in StoredTree.of(current).tree.by_id.items()
        if not is_hidden(id)
        if node.health is Health.MISSING
        or (row.origin == "cluster" and id.group_kind not in served)
    }


def _violations(cluster: str) -> dict[str, list[Violation]]:
    found = defaultdict(list)
    for rid, data in (
        visible(models.PolicyResult, cluster).order_by("pk").values_list("rid", "data")
    ):
        found[rid].append(Violation(**orjson.loads(data)))
    return found


def _events(cluster: str, uids: dict[ResourceId, str]) -> Iterator[Manifest]:
    columns = "rid, id, uid, type, reason, message, count, first, last"
    for position, (rid, _, uid, *rest) in enumerate(sorted(select(models.Event, cluster, columns))):
        id = ResourceId.parse(rid)
        if id in uids and uid in ("", uids[id]):
            yield event_manifest(Event(id, uid, *rest), position)
