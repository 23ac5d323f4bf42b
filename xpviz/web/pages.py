"""What every page shares: the frame around it, and reading its state from the URL."""

from collections.abc import Iterable
from typing import Any

import orjson
from django.core.exceptions import BadRequest
from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.template import Engine, RequestContext

from xpviz.core.objects import names
from xpviz.core.objects.fields import format_time, parse_time
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.causes import Category
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.store.permissions import is_limited
from xpviz.web.access.reviews import AccessCheckFailed
from xpviz.web.clusters import get_cluster, present_time, served_names
from xpviz.web.sidebar import sidebar_counts

# A time up to this many seconds in the future is accepted, because clocks differ.
CLOCK_SKEW = 30


def page(
    request: HttpRequest,
    cluster: Cluster,
    template: str,
    context: dict[str, Any],
    *,
    section: str = "",
    follow: Iterable[str] = (),
    follow_counts: bool = True,
    status: int = 200,
) -> HttpResponse:
    """Render a page that is updated whenever one of the topics in `follow` changes.

    Set `follow_counts` to false if the health of other trees affects only the sidebar.
    """
    frame = {
        "cluster": cluster,
        "now": cluster.now,
        "section": section,
        "clusters": served_names(),
        "has_operations": any(str(kind) in cluster.own_kinds for kind in names.OPERATIONS),
        "limited": is_limited(),
        "partial": is_partial(cluster),
        "follow": orjson.dumps([*follow, *[topics.COUNTS] * follow_counts]).decode(),
    }
    try:
        # A socket gets the sidebar's counts from `counts`, which all of a cluster's pages share.
        if not is_shared(request):
            frame |= sidebar_counts(cluster, context)
    except AccessCheckFailed:
        # An error page needs no counts. Without them, any other page would look like an empty
        # cluster.
        if status == 200:
            raise
    return HttpResponse(_render(request, template, frame | context), status=status)


def _render(request: HttpRequest, template: str, values: dict[str, Any]) -> str:
    """A `RequestContext` is a reference cycle, so `render` would leave the values in memory."""
    context = RequestContext(request)
    with context.push(values):
        return Engine.get_default().get_template(template).render(context)


def is_shared(request: HttpRequest) -> bool:
    """Whether the page is rendered for WebSockets, and so may be sent to several viewers."""
    return "shared" in vars(request)


def counts(request: HttpRequest, cluster: str) -> HttpResponse:
    """The sidebar's counts alone, which are sent over the WebSocket."""
    row = get_cluster(cluster)
    context = sidebar_counts(row, {}, every_namespace=True) | {"cluster": row}
    return HttpResponse(_render(request, "web/counts.html", context))


def is_partial(cluster: Cluster) -> bool:
    """Whether the cluster may hold objects that this viewer's pages do not show."""
    narrowed = cluster.origin == "file" or cluster.namespaces or cluster.unreadable
    return bool(is_limited() or narrowed or cluster.state != "live")


def paged(request: HttpRequest, rows: Any, size: int, parameter: str = "page") -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get(parameter))


def window_of(shown: Page[Any]) -> slice:
    """The page's range of rows, for slicing another list than the paginator's."""
    return slice(max(shown.start_index() - 1, 0), shown.end_index())


def parse_id(value: str) -> ResourceId:
    try:
        return ResourceId.parse(value)
    except ValueError as error:
        raise Http404(f"{error}.") from error


def parse_moment(value: str | None, name: str = "at", future_too: bool = False) -> float | None:
    if not value:
        return None
    # In a query string, the + of a time zone arrives as a space.
    moment = parse_time(value) or parse_time(value.replace(" ", "+"))
    if moment is None:
        raise BadRequest(
            f"{name} must be an RFC 3339 time such as 2026-01-31T09:30:00Z, not {value!r}."
        )
    if not future_too and moment > (now := present_time()) + CLOCK_SKEW:
        raise BadRequest(
            f"{name} is in the future: it is {format_time(moment)}, "
            f"and the time now is {format_time(int(now))}."
        )
    return moment


def parse_category(value: str) -> str:
    if value and value not in tuple(Category):
        raise BadRequest(f"category must be one of {', '.join(Category)}, not {value!r}.")
    return value
