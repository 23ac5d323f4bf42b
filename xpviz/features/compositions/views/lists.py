"""The list of Compositions, and an XRD's page."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.http import Http404, HttpRequest, HttpResponse

from xpviz.core.objects import names
from xpviz.core.objects.selectors import label_text
from xpviz.features.compositions import queries
from xpviz.features.compositions.logic.definition import schema_fields
from xpviz.features.compositions.logic.selection import ResolvedXR, Standing
from xpviz.features.compositions.logic.suspect import SuspectRevision, find_suspect
from xpviz.features.compositions.queries import Rollout
from xpviz.features.compositions.views.xrs import XRCounts, XRRow, xr_table
from xpviz.features.history import queries as history
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.store.queries import own_kinds
from xpviz.web.clusters import get_cluster
from xpviz.web.pages import page, paged

COMPOSITIONS_PER_PAGE = 50
FIELDS_PER_PAGE = 150
FOLLOW = [topics.COMPOSITIONS]


@dataclass(frozen=True)
class CompositionRow:
    rollout: Rollout
    counts: XRCounts
    finding: SuspectRevision | None
    time_to_ready: tuple[float, int] | None


def compositions(request: HttpRequest, cluster: str) -> HttpResponse:
    row, text = get_cluster(cluster), request.GET.get("q", "").strip()
    rollouts = queries.rollouts(row)
    composition_page = paged(request, queries.matching(rollouts, text), COMPOSITIONS_PER_PAGE)
    composed = {rollout.composes for rollout in rollouts}
    context = {
        "text": text,
        "total": len(rollouts),
        "behind": sum(rollout.board.behind for rollout in rollouts),
        "failing": sum(rollout.board.failing for rollout in rollouts),
        "composition_page": composition_page,
        "rows": _rows(row, composition_page),
        "compositions_incomplete": own_kinds.why_incomplete(row, names.COMPOSITION),
        "revisions_incomplete": own_kinds.why_incomplete(row, names.REVISION),
        "unused_xrds": [xrd for xrd in queries.xrds(row) if xrd.kind not in composed],
    }
    template = "compositions/list.html"
    return page(request, row, template, context, section="compositions", follow=FOLLOW)


def xrd(request: HttpRequest, cluster: str, name: str) -> HttpResponse:
    row = get_cluster(cluster)
    found = next((xrd for xrd in queries.xrds(row) if xrd.name == name), None)
    if found is None:
        message = f"{cluster} has no XRD {name}. {own_kinds.why_incomplete(row, names.XRD)}".strip()
        raise Http404(own_kinds.why_forbidden(row, names.XRD) or message)
    rollouts = [rollout for rollout in queries.rollouts(row) if rollout.composes == found.kind]
    xr_rows = [XRRow(resolved, r.board) for r in rollouts for resolved in r.board.xrs]
    xr_rows += (
        XRRow(ResolvedXR(xr, Standing.UNMATCHED), None)
        for xr in queries.xrs_without_composition(row, found.kind)
    )
    xr_rows.sort(key=lambda xr_row: (xr_row.resolved.xr.health.rank, xr_row.resolved.xr.id))
    wanted = request.GET.get("version")
    version = max(found.versions, key=lambda v: (v.name == wanted, v.referenceable), default=None)
    fields = list(schema_fields(version.schema)) if version else []
    context = {
        "xrd": found,
        "version": version,
        "default_selector": label_text(found.default_selector),
        "compositions_incomplete": own_kinds.why_incomplete(row, names.COMPOSITION),
        "revisions_incomplete": own_kinds.why_incomplete(row, names.REVISION),
        "field_page": paged(request, fields, FIELDS_PER_PAGE, "fields"),
        "rows": _rows(row, rollouts),
        "gap": queries.gap(row, found.kind, [xr_row.resolved.xr for xr_row in xr_rows]),
        **xr_table(request, xr_rows),
    }
    template = "compositions/xrd.html"
    return page(request, row, template, context, section="compositions", follow=FOLLOW)


def _rows(cluster: Cluster, rollouts: Iterable[Rollout]) -> list[CompositionRow]:
    rollouts = list(rollouts)
    times = history.times_to_ready(cluster.name, (r.name for r in rollouts), by="composition")
    return [
        CompositionRow(r, XRCounts(r.board), find_suspect(r.board), times.get(r.name))
        for r in rollouts
    ]
