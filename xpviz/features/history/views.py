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
from xpviz.features.history.excerpts import excerpt
from xpviz.features.history.filters import RANGES, TimelineFilter
from xpviz.features.history.logic.entries import Gap, StoredEntry
from xpviz.features.history.logic.excerpt import Excerpt
from xpviz.features.history.logic.headlines import Row
from xpviz.features.history.parameters import read_filter
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.store.queries import trees
from xpviz.web.clusters import get_cluster
from xpviz.web.links import resource_url, tree_url
from xpviz.web.pages import page, parse_id

ROWS_PER_PAGE = 60
MOST_GAPS = 60
MOST_FLAPPING = 10
# Closed folds come with this many entries in all. The others are fetched when they are opened.
MOST_PRELOADED = 120
MOST_IN_OPEN_FOLD = 400


class Shown(NamedTuple):
    """An entry with its links. A link is empty if there is no page for it."""

    entry: StoredEntry
    then: str
    link: str
    place: str


class Item(NamedTuple):
    row: Row
    lead: Shown
    inside: list[Shown]
    is_open: bool


def timeline(request: HttpRequest, cluster: str) -> HttpResponse:
    row, asked, status = get_cluster(cluster), request.GET, 200
    namespaces = trees.tallies(cluster, "namespace")
    known = {tally.name for tally in namespaces} | history.namespaces(cluster)
    slugs = {asked.get("namespace", ""), *(name or CLUSTER_SCOPED_SLUG for name in known)}
    context: dict[str, Any] = {
        "namespaces": namespaces,
        "slugs": sorted(slugs - {""}),
        "types": list(ChangeType),
        "ranges": RANGES,
        "is_filtered": bool(asked.keys() - {"open", "view"}),
        "first_watched": history.first_watched(cluster) or row.now,
    }
    try:
        context |= _changes(request, row, read_filter(asked, row.now))
    except BadRequest as error:
        # The form stays, because a time is often wrong only while it is being typed.
        context["error"], status = str(error), 400
    follow, template = [topics.TIMELINE], "history/timeline.html"
    return page(request, row, template, context, section="timeline", follow=follow, status=status)


def _changes(request: HttpRequest, cluster: Cluster, wanted: TimelineFilter) -> dict[str, Any]:
    before, fold = _position(request.GET.get("page", "")), request.GET.get("view") != "all"
    found = excerpt(cluster, wanted, fold, ROWS_PER_PAGE, before)
    is_past = before or (wanted.until is not None and wanted.until < cluster.now)
    return {
        "wanted": wanted,
        "since": format_time(wanted.since),
        "until": format_time(wanted.until),
        "found": found,
        "items": list(_items(cluster, found, request.GET.getlist("open"))),
        "more_gaps": max(len(found.gaps) - MOST_GAPS, 0),
        "is_first_page": not before,
        "older": found.cut_at and f"{found.cut_at.at!r}_{found.cut_at.pk}",
        "flapping": [] if is_past else _flapping(cluster, wanted),
    }


def _position(page: str) -> tuple[float, int] | None:
    """A page that is not understood is the first, as in the other lists."""
    at, _, pk = page.partition("_")
    try:
        return (float(at), int(pk)) if 0 < float(at) < 2**40 and 0 <= int(pk) < 2**63 else None
    except ValueError:
        return None


def _items(cluster: Cluster, found: Excerpt, opened: list[str]) -> Iterator[Item | Gap]:
    inside: dict[StoredEntry, list[StoredEntry]] = {}
    room = MOST_PRELOADED
    for row in found.rows:
        if str(row.lead.pk) in opened:
            inside[row.lead] = row.entries[:MOST_IN_OPEN_FOLD]
        elif 1 < len(row.entries) <= room:
            inside[row.lead], room = row.entries, room - len(row.entries)
    drawn = [entry for row in found.rows for entry in (row.lead, *inside.get(row.lead, ()))]
    present = history.still_there(cluster.name, drawn)
    first, gaps = history.first_watched(cluster.name) or 0, set(found.gaps[-MOST_GAPS:])

    def shown(entry: StoredEntry) -> Shown:
        moment = min(max(entry.visible_at, first), cluster.now)
        then = entry.root and tree_url(cluster, entry.root, entry.rid, moment)
        is_there = (entry.root, entry.rid) in present
        link = resource_url(cluster, entry.id, entry.root) if is_there else then
        return Shown(entry, then, link, _place(entry))

    for item in found.in_order:
        if isinstance(item, Row):
            entries = list(map(shown, inside.get(item.lead, ())))
            yield Item(item, shown(item.lead), entries, str(item.lead.pk) in opened)
        elif item in gaps:
            yield item


def _place(entry: StoredEntry) -> str:
    """The object's namespace and its tree."""
    own = entry.id.namespace
    if entry.root in ("", entry.rid):
        return own and f"in {own}"
    root = ResourceId.parse(entry.root)
    tree = f"{root.namespace}/{root.name}".removeprefix("/")
    return f"in {tree}" if own in ("", root.namespace) else f"in {own}, part of {tree}"


def _flapping(cluster: Cluster, wanted: TimelineFilter) -> list[tuple[ResourceId, ResourceId, int]]:
    counts = history.flapping(cluster.name, cluster.now, wanted.root and [wanted.root])
    flaps = [(parse_id(root), parse_id(rid), n) for (root, rid), n in counts.items() if root]
    here = [
        (root, id, count)
        for root, id, count in flaps
        if wanted.namespace in (None, root.namespace, id.namespace or None)
    ]
    return sorted(here, key=lambda flap: -flap[2])[:MOST_FLAPPING]
