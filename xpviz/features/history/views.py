"""The timeline page."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse

from xpviz.core.objects.fields import format_time
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.names import CLUSTER_SCOPED_SLUG
from xpviz.core.tree.changes import ChangeType
from xpviz.features.history import queries as history
from xpviz.features.history.excerpts import Excerpt, excerpt
from xpviz.features.history.filters import RANGES, TimelineFilter
from xpviz.features.history.logic.entries import Gap, StoredEntry
from xpviz.features.history.logic.headlines import Row
from xpviz.features.history.parameters import parse_filter
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.store.queries import trees
from xpviz.web.clusters import get_cluster
from xpviz.web.links import resource_url, tree_url
from xpviz.web.pages import page, parse_id

ROWS_PER_PAGE = 60
MAX_GAPS = 60
MAX_FLAPPING = 10
# The page includes this many entries of collapsed groups. The rest are fetched on demand.
MAX_PRELOADED = 120
MAX_IN_OPEN_GROUP = 400


class LinkedEntry(NamedTuple):
    """An entry with its links. A link is empty if there is no page for it."""

    entry: StoredEntry
    past_url: str
    """The entry's tree at the time of the entry."""
    url: str
    location: str


class Item(NamedTuple):
    row: Row
    lead: LinkedEntry
    entries: list[LinkedEntry]
    is_open: bool


def timeline(request: HttpRequest, cluster: str) -> HttpResponse:
    row, params, status = get_cluster(cluster), request.GET, 200
    namespaces = trees.tallies(cluster, "namespace")
    known = {tally.name for tally in namespaces} | history.namespaces(cluster)
    slugs = {params.get("namespace", ""), *(name or CLUSTER_SCOPED_SLUG for name in known)}
    context: dict[str, Any] = {
        "namespaces": namespaces,
        "slugs": sorted(slugs - {""}),
        "types": list(ChangeType),
        "ranges": RANGES,
        "is_filtered": bool(params.keys() - {"open", "view"}),
        "first_watched": history.first_watched(cluster) or row.now,
    }
    try:
        context |= _changes(request, row, parse_filter(params, row.now))
    except BadRequest as error:
        # Keep the form on the page, because a time is often invalid only while it is being typed.
        context["error"], status = str(error), 400
    follow, template = [topics.TIMELINE], "history/timeline.html"
    return page(request, row, template, context, section="timeline", follow=follow, status=status)


def _changes(request: HttpRequest, cluster: Cluster, filters: TimelineFilter) -> dict[str, Any]:
    before, grouped = _parse_cursor(request.GET.get("page", "")), request.GET.get("view") != "all"
    found = excerpt(cluster, filters, grouped, ROWS_PER_PAGE, before)
    is_past = before or (filters.until is not None and filters.until < cluster.now)
    return {
        "wanted": filters,
        "since": format_time(filters.since),
        "until": format_time(filters.until),
        "found": found,
        "items": list(_items(cluster, found, request.GET.getlist("open"))),
        "more_gaps": max(len(found.gaps) - MAX_GAPS, 0),
        "is_first_page": not before,
        "older": found.cut_at and f"{found.cut_at.at!r}_{found.cut_at.pk}",
        "flapping": [] if is_past else _flapping(cluster, filters),
    }


def _parse_cursor(page: str) -> tuple[float, int] | None:
    """An invalid cursor gives the first page, as in the other lists."""
    at, _, pk = page.partition("_")
    try:
        return (float(at), int(pk)) if 0 < float(at) < 2**40 and 0 <= int(pk) < 2**63 else None
    except ValueError:
        return None


def _items(cluster: Cluster, found: Excerpt, opened: list[str]) -> Iterator[Item | Gap]:
    loaded: dict[StoredEntry, list[StoredEntry]] = {}
    remaining = MAX_PRELOADED
    for row in found.rows:
        if str(row.lead.pk) in opened:
            loaded[row.lead] = row.entries[:MAX_IN_OPEN_GROUP]
        elif 1 < len(row.entries) <= remaining:
            loaded[row.lead], remaining = row.entries, remaining - len(row.entries)
    drawn = [entry for row in found.rows for entry in (row.lead, *loaded.get(row.lead, ()))]
    present = history.existing(cluster.name, drawn)
    first, gaps = history.first_watched(cluster.name) or 0, set(found.gaps[-MAX_GAPS:])

    def with_links(entry: StoredEntry) -> LinkedEntry:
        moment = min(max(entry.visible_at, first), cluster.now)
        past_url = entry.root and tree_url(cluster, entry.root, entry.rid, moment)
        exists = (entry.root, entry.rid) in present
        url = resource_url(cluster, entry.id, entry.root) if exists else past_url
        return LinkedEntry(entry, past_url, url, _location(entry))

    for item in found.in_order:
        if isinstance(item, Row):
            entries = list(map(with_links, loaded.get(item.lead, ())))
            yield Item(item, with_links(item.lead), entries, str(item.lead.pk) in opened)
        elif item in gaps:
            yield item


def _location(entry: StoredEntry) -> str:
    """The object's namespace and its tree."""
    namespace = entry.id.namespace
    if entry.root in ("", entry.rid):
        return namespace and f"in {namespace}"
    root = ResourceId.parse(entry.root)
    tree = f"{root.namespace}/{root.name}".removeprefix("/")
    return f"in {tree}" if namespace in ("", root.namespace) else f"in {namespace}, part of {tree}"


def _flapping(
    cluster: Cluster, filters: TimelineFilter
) -> list[tuple[ResourceId, ResourceId, int]]:
    counts = history.flapping(cluster.name, cluster.now, filters.root and [filters.root])
    flaps = [(parse_id(root), parse_id(rid), n) for (root, rid), n in counts.items() if root]
    matching = [
        (root, id, count)
        for root, id, count in flaps
        if filters.namespace in (None, root.namespace, id.namespace or None)
    ]
    return sorted(matching, key=lambda flap: -flap[2])[:MAX_FLAPPING]
