"""The timeline as a download."""

from collections.abc import Iterator

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from xpviz.core.objects.fields import format_time
from xpviz.features.history import queries as history
from xpviz.features.history.excerpts import excerpt
from xpviz.features.history.filters import TimelineFilter
from xpviz.features.history.logic.excerpt import as_csv, as_markdown
from xpviz.features.history.parameters import read_filter
from xpviz.store.models import Cluster
from xpviz.store.permissions import is_limited
from xpviz.web.caveats import unread
from xpviz.web.clusters import get_cluster
from xpviz.web.links import absolute, cluster_url

FORMATS = {"csv": ("text/csv", "csv"), "markdown": ("text/markdown", "md")}


def timeline(request: HttpRequest, cluster: str, format: str) -> HttpResponse:
    """Every change that matches the page's filters, and not only one page of them."""
    row = get_cluster(cluster)
    if format not in FORMATS:
        raise Http404(f"There is no export as {format}. The formats are {', '.join(FORMATS)}.")
    wanted = read_filter(request.GET, row.now)
    found = excerpt(row, wanted, fold=format == "markdown" and request.GET.get("view") != "all")
    notes = list(filter(None, (found.left_out, *limits(row, wanted))))
    if format == "csv":
        text = as_csv(found, notes)
    else:
        query = request.GET.copy()
        for name in ("format", "page", "open"):
            query.pop(name, None)
        link = absolute(request, f"{cluster_url(row.name)}timeline?{query.urlencode()}")
        text = as_markdown(found, _title(row, wanted), notes, link.removesuffix("?"))
    content_type, suffix = FORMATS[format]
    headers = {"Content-Disposition": content_disposition_header(True, f"timeline.{suffix}") or ""}
    return HttpResponse(text, f"{content_type}; charset=utf-8", headers=headers)


def limits(cluster: Cluster, wanted: TimelineFilter) -> Iterator[str]:
    first = history.first_watched(cluster.name)
    yield from unread(cluster)
    if is_limited():
        yield "Only changes that you may see are here."
    if cluster.origin == "file":
        yield "A file has no history. Only its Warning events are here."
    elif first and wanted.since is not None and wanted.since < first:
        yield f"History begins at {format_time(int(first))}. Earlier changes are not known."


def _title(cluster: Cluster, wanted: TimelineFilter) -> str:
    parts = {
        "tree": wanted.root,
        "resource": wanted.resource,
        "namespace": "none" if wanted.namespace == "" else wanted.namespace,
        "type": wanted.type,
        "text": wanted.text,
        "since": format_time(wanted.since and int(wanted.since)),
        "until": format_time(int(min(wanted.until or cluster.now, cluster.now))),
    }
    filters = (f"{name} {value}" for name, value in parts.items() if value)
    return ", ".join([f"Timeline of {cluster.name}", *filters])
