from typing import Annotated, Any, Literal

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router
from pydantic import PlainSerializer

from xpviz.core.health import Health
from xpviz.core.tree.changes import ChangeData, ChangeType
from xpviz.features.history import exports, queries
from xpviz.features.history.excerpts import excerpt
from xpviz.features.history.logic.grouping import Trigger
from xpviz.features.history.logic.headlines import Row
from xpviz.features.history.parameters import parse_filter
from xpviz.render.schemas import Id, OrNull, Reply, Time, read
from xpviz.store.codec import as_json
from xpviz.web.clusters import get_cluster
from xpviz.web.listings import Listing, Window

router = Router()

Details = Annotated[ChangeData, PlainSerializer(as_json, return_type=dict[str, Any])]
"""As stored, with only the fields that are set."""


class Change(Reply):
    at: Time
    resource: Id = read("rid")
    tree: OrNull[Id] = read("root")
    namespace: OrNull[str]
    type: ChangeType
    summary: str
    health: OrNull[Health]
    unwatched: bool = Field(description="It happened before `at`, while xpviz was not watching.")
    details: Details = read("data")
    manager: OrNull[str] = Field(description="The field manager that made the change.")
    writer: OrNull[str] = Field(description="A readable name for it, such as `Argo CD`.")
    count: int = Field(description="How often it happened, from `at` until `last`.")
    last: Time | None
    entries: list["Change"] | None = Field(
        None, description="With `folded`: all entries of this row, oldest first."
    )
    cause: Trigger | None = Field(None, description="With `folded`: what started this row.")


class Unwatched(Reply):
    start: Time
    end: Time
    ongoing: bool


class Timeline(Listing):
    items: list[Change]
    gaps: list[Unwatched] = Field(description="When xpviz was not watching, oldest first.")
    left_out: OrNull[str] = Field(None, description="With `folded`: which changes are left out.")


@router.get("/clusters/{cluster}/timeline", response=Timeline)
def list_changes(
    request: HttpRequest,
    cluster: str,
    window: Query[Window],
    tree: str = "",
    resource: str = "",
    namespace: str = "",
    since: str = "",
    until: str = "",
    type: ChangeType | None = None,
    q: str = "",
    folded: bool = False,
    format: Literal["json", "csv", "markdown"] = "json",
) -> Timeline | HttpResponse:
    """What changed, newest first.

    `folded` groups the changes as the page does: one item per cause, whose `summary` describes it.
    """
    if format != "json":
        return exports.timeline(request, cluster, format)
    row = get_cluster(cluster)
    filters = parse_filter(request.GET, row.now)
    if not folded:
        rows = queries.timeline(row.name, filters)
        namespaces, end = queries.namespaces_for(row.name, filters), filters.until or row.now
        gaps = queries.overlapping_gaps(row, filters.since or 0, end, namespaces)
        return Timeline.of(count=rows.count(), items=queries.entries(rows[window.rows]), gaps=gaps)
    if not filters.can_group:
        raise BadRequest(
            "folded cannot be used with type, q or resource, which pick single entries."
        )
    found = excerpt(row, filters, grouped=True)
    items = list(map(_group_as_change, found.rows[window.rows]))
    return Timeline.of(count=len(found.rows), items=items, gaps=found.gaps, left_out=found.left_out)


def _group_as_change(row: Row) -> Change:
    return Change.of(row, row.lead, summary=row.headline, cause=row.group.trigger)
