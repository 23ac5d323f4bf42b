"""`xpviz timeline`, as text."""

from math import inf

from django.core.exceptions import BadRequest
from django.http import HttpRequest
from ninja import Field, Query, Router
from rich.text import Text

from xpviz.features.history.excerpts import excerpt
from xpviz.features.history.exports import caveats
from xpviz.features.history.logic.entries import Gap
from xpviz.features.history.parameters import parse_filter
from xpviz.features.history.terminal import timeline_lines
from xpviz.web.clusters import get_cluster
from xpviz.web.listings import Window
from xpviz.web.printed import TAGS, Printed

router = Router(tags=TAGS)


class Params(Window):
    folded: bool = False
    width: int = Field(80, ge=40, le=500)


@router.get("/clusters/{cluster}/commands/timeline", response=Printed)
def print_timeline(request: HttpRequest, cluster: str, params: Query[Params]) -> Printed:
    """What `xpviz timeline` prints. It also takes the filters of `/timeline`."""
    row = get_cluster(cluster)
    filters = parse_filter(request.GET, row.now)
    if params.folded and not filters.can_group:
        raise BadRequest("--folded cannot be used with --type, --search or --resource")
    found = excerpt(row, filters, params.folded, size=max(params.rows.stop, 1))
    shown = found.rows[params.rows]
    shown_ids, skipped = set(map(id, shown)), found.rows[: params.offset]
    newest = skipped[-1].at if skipped else inf
    items = (
        item
        for item in found.in_order
        if (item.start <= newest if isinstance(item, Gap) else id(item) in shown_ids)
    )
    lines = list(timeline_lines(items, params.width))
    if not shown:
        lines.append(Text("No change matches."))
    elif found.cut_at or len(found.rows) > params.rows.stop:
        more = f"Older changes are left out. Add --offset {params.offset + len(shown)} for more."
        lines.append(Text(more, "dim"))
    return Printed.of_output(lines, warnings=list(caveats(row, filters)))
