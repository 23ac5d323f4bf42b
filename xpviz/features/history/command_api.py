"""`xpviz timeline`, as text."""

from math import inf

from django.core.exceptions import BadRequest
from django.http import HttpRequest
from ninja import Field, Query, Router
from rich.text import Text

from xpviz.features.history.excerpts import excerpt
from xpviz.features.history.exports import limits
from xpviz.features.history.logic.entries import Gap
from xpviz.features.history.parameters import read_filter
from xpviz.features.history.terminal import timeline_lines
from xpviz.web.clusters import get_cluster
from xpviz.web.listings import Window
from xpviz.web.printed import TAGS, Printed

router = Router(tags=TAGS)


class Layout(Window):
    folded: bool = False
    width: int = Field(80, ge=40, le=500)


@router.get("/clusters/{cluster}/commands/timeline", response=Printed)
def print_timeline(request: HttpRequest, cluster: str, layout: Query[Layout]) -> Printed:
    """What `xpviz timeline` prints. It also takes the filters of `/timeline`."""
    row = get_cluster(cluster)
    wanted = read_filter(request.GET, row.now)
    if layout.folded and not wanted.can_fold:
        raise BadRequest("--folded cannot be used with --type, --search or --resource")
    found = excerpt(row, wanted, layout.folded, size=max(layout.rows.stop, 1))
    shown = found.rows[layout.rows]
    kept, skipped = set(map(id, shown)), found.rows[: layout.offset]
    newest = skipped[-1].at if skipped else inf
    items = (
        item
        for item in found.in_order
        if (item.start <= newest if isinstance(item, Gap) else id(item) in kept)
    )
    lines = [*timeline_lines(items, layout.width), *([] if shown else [Text("No change matches.")])]
    if shown and (found.cut_at or len(found.rows) > layout.rows.stop):
        more = f"Older changes are left out. Add --offset {layout.offset + len(shown)} for more."
        lines.append(Text(more, "dim"))
    return Printed.of_output(lines, warnings=list(limits(row, wanted)))
