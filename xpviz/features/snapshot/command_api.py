"""`xpviz snapshot --server`. The client writes the YAML, which is too slow for the server."""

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
    contents_in_namespaces,
    event_manifest,
    status_in_namespaces,
)
from xpviz.features.snapshot.queries import stored_render_inputs
from xpviz.features.trees.discovery import stored_header
from xpviz.features.trees.targets import resolve
from xpviz.render.schemas import Id, Reply, read
from xpviz.sources.files.snapshot import Header, report_manifest, write_header
from xpviz.store import codec, models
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
        raise Http404(f"{row.name} has not been read completely yet, so there is no snapshot.")
    filters: dict[str, Any] = {"namespace": ["", *namespace]} if namespace else {}
    rows = select(models.Resource, cluster, "rid, uid, manifest", "deleted IS NULL", **filters)
    stored = dict(sorted((ResourceId.parse(rid), (uid, source)) for rid, uid, source in rows))
    kinds, violations = {kind.id: kind for kind in header.kinds}, _violations(cluster)
    items: list[Any] = [_header(row, header, list(stored), namespace)]
    for id, (uid, source) in stored.items():
        items.append(orjson.Fragment(source))
        if found := violations.get(str(id)):
            items.append(report_manifest(kinds, id, version_of(orjson.loads(source)), uid, found))
    items += _events(cluster, {id: uid for id, (uid, _) in stored.items()})
    # The stored JSON is passed on without being parsed, so pydantic cannot validate it.
    reply = Snapshot.model_construct(items=list(filter(None, items)))
    return HttpResponse(orjson.dumps(dict(reply)), "application/json")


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
    missing = _missing_objects(row, header)
    query_status = header.query_status | missing
    if is_limited():
        # A limited viewer may learn only which lists of their own objects are complete.
        lists = {queries.Query(id.group_kind, id.namespace) for id in ids}
        succeeded = {query for query, failure in header.query_status.items() if not failure}
        known = (q for q in lists if q in succeeded or q._replace(namespace="") in succeeded)
        query_status = missing | dict.fromkeys(known if row.origin != "file" else ())
        contents = Contents()
    if namespaces:
        query_status = status_in_namespaces(query_status, kinds, namespaces)
        contents = contents_in_namespaces(contents, namespaces)
    mentioned = {query.kind for query in query_status} | {id.group_kind for id in ids}
    # A file then shows which kinds were not read because of -n.
    all_roots = bool(namespaces or row.namespaces) and not is_limited()
    shown = (k for k in header.kinds if k.id in mentioned or (all_roots and k.role in ROOT_ROLES))
    taken = row.now if row.state == "live" else row.as_of or row.now
    context = "".join(split(row.kubectl_flags)[1:2])
    return write_header(row.name, taken, shown, query_status, contents, context)


def _missing_objects(row: models.Cluster, header: Header) -> QueryStatus:
    """The objects that trees refer to, and that are known not to exist."""
    served = {kind.id for kind in header.kinds}
    unhealthy = visible(models.CurrentTree, row.name).exclude(health=Health.HEALTHY)
    return {
        queries.Query.for_object(id): None
        for current in unhealthy.iterator()
        for id, node in StoredTree.of(current).tree.by_id.items()
        if not is_hidden(id)
        if node.health is Health.MISSING
        or (row.origin == "cluster" and id.group_kind not in served)
    }


def _violations(cluster: str) -> dict[str, list[Violation]]:
    found = defaultdict(list)
    rows = visible(models.PolicyResult, cluster).order_by("pk")
    for rid, data in rows.values_list("rid", "data"):
        found[rid].append(codec.decode(Violation, data))
    return found


def _events(cluster: str, uids: dict[ResourceId, str]) -> Iterator[Manifest]:
    columns = "rid, id, uid, type, reason, message, count, first, last"
    for position, (rid, _, uid, *rest) in enumerate(sorted(select(models.Event, cluster, columns))):
        id = ResourceId.parse(rid)
        if id in uids and uid in ("", uids[id]):
            yield event_manifest(Event(id, uid, *rest), position)
