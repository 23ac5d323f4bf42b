"""The timeline as a download."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from django.http import HttpRequest, HttpResponse

from xpviz.core.objects.fields import format_time
from xpviz.features.history import queries as history
from xpviz.features.history.excerpts import Excerpt, excerpt
from xpviz.features.history.filters import TimelineFilter
from xpviz.features.history.logic.entries import Gap, StoredEntry
from xpviz.features.history.logic.headlines import Row
from xpviz.features.history.parameters import parse_filter
from xpviz.render.markdown import escaped, fenced
from xpviz.render.spreadsheets import to_csv
from xpviz.store.models import Cluster
from xpviz.store.permissions import is_limited
from xpviz.web.caveats import unread
from xpviz.web.clusters import get_cluster
from xpviz.web.downloads import check_format, download
from xpviz.web.links import absolute, cluster_url

COLUMNS = (
    *("time", "type", "namespace", "resource", "tree", "summary", "health", "writer", "manager"),
    *("count", "last", "unwatched", "message", "details"),
)


def timeline(request: HttpRequest, cluster: str, format: str) -> HttpResponse:
    """Export the changes that match the page's filters, without pagination."""
    row = get_cluster(cluster)
    check_format(format)
    filters = parse_filter(request.GET, row.now)
    found = excerpt(row, filters, grouped=format == "markdown" and request.GET.get("view") != "all")
    notes = list(filter(None, (found.left_out, *caveats(row, filters))))
    if format == "csv":
        text = _csv(found, notes)
    else:
        query = request.GET.copy()
        for name in ("format", "page", "open"):
            query.pop(name, None)
        link = absolute(request, f"{cluster_url(row.name)}timeline?{query.urlencode()}")
        text = _markdown(found, _title(row, filters), notes, link.removesuffix("?"))
    return download(text, "timeline", format)


def caveats(cluster: Cluster, filters: TimelineFilter) -> Iterator[str]:
    first = history.first_watched(cluster.name)
    yield from unread(cluster)
    if is_limited():
        yield "Only changes that you may see are here."
    if cluster.origin == "file":
        yield "A file has no history. Only its Warning events are here."
    elif first and filters.since is not None and filters.since < first:
        yield f"History begins at {format_time(int(first))}. Earlier changes are not known."


def _title(cluster: Cluster, filters: TimelineFilter) -> str:
    parts = {
        "tree": filters.root,
        "resource": filters.resource,
        "namespace": "none" if filters.namespace == "" else filters.namespace,
        "type": filters.type,
        "text": filters.text,
        "since": format_time(filters.since and int(filters.since)),
        "until": format_time(int(min(filters.until or cluster.now, cluster.now))),
    }
    given = (f"{name} {value}" for name, value in parts.items() if value)
    return ", ".join([f"Timeline of {cluster.name}", *given])


def _csv(excerpt: Excerpt, notes: Sequence[str]) -> str:
    """A line for each entry. Gaps and notes have the types `gap` and `note`."""
    rows = map(_csv_row, excerpt.in_order)
    return to_csv(COLUMNS, [*rows, *({"type": "note", "summary": note} for note in notes)])


def _csv_row(item: Row | Gap) -> dict[str, str | None]:
    if isinstance(item, Gap):
        start, end = format_time(item.start), None if item.ongoing else format_time(item.end)
        return {"time": start, "type": "gap", "summary": _describe_gap(item), "last": end}
    entry = item.lead
    return {
        "time": format_time(entry.at),
        "type": entry.type,
        "namespace": entry.id.namespace or entry.namespace,
        "resource": entry.rid,
        "tree": entry.root,
        "summary": entry.summary,
        "health": entry.health,
        "writer": entry.writer,
        "manager": entry.manager,
        "count": str(entry.count),
        "last": format_time(entry.last),
        "unwatched": str(entry.unwatched).lower(),
        "message": entry.message,
        "details": _details(entry),
    }


def _markdown(excerpt: Excerpt, title: str, notes: Sequence[str], link: str) -> str:
    items = "\n".join(line for item in excerpt.in_order for line in _markdown_lines(item))
    blocks = [f"### {escaped(title)}", items if excerpt.rows else f"No change matches.\n\n{items}"]
    return "\n\n".join([*map(str.rstrip, blocks), *map(escaped, notes), f"<{link}>"]) + "\n"


def _markdown_lines(item: Row | Gap) -> Iterator[str]:
    if isinstance(item, Gap):
        yield f"- {format_time(int(item.start))} *{_describe_gap(item)}*"
    elif len(item.entries) == 1:
        yield _bullet(item.lead)
    else:
        yield _line(item.at, item.lead, item.headline)
        yield from (indent(_bullet(entry), "  ") for entry in item.entries)


def _bullet(entry: StoredEntry) -> str:
    summary = entry.summary + " (while not watching)" * entry.unwatched
    if entry.count > 1:
        summary += f" ({entry.count:,} times, last at {format_time(int(entry.ended))})"
    quoted = ((entry.message, "text"), (_details(entry), "diff"))
    blocks = (indent(fenced(_unix_newlines(text), kind), "  ") for text, kind in quoted if text)
    return "\n".join([_line(entry.at, entry, summary), *blocks])


def _line(at: float, entry: StoredEntry, summary: str) -> str:
    tree = f" (in {entry.root})" if entry.root not in ("", entry.rid) else ""
    return f"- {format_time(int(at))} **{escaped(entry.rid)}** {escaped(summary + tree)}"


def _unix_newlines(text: str) -> str:
    """Markdown would end the list item and its code block at a line that is not indented."""
    return "\n".join(text.splitlines())


def _details(entry: StoredEntry) -> str:
    was = [f"It was {entry.data.was}"] if entry.data.was else []
    return "\n".join([*was, *map(str, entry.drifted), *(entry.data.diff or ())])


def _describe_gap(gap: Gap) -> str:
    if gap.ongoing:
        return "xpviz has not been watching since this time."
    return f"xpviz was not watching until {format_time(int(gap.end))}."
