"""A Composition's page: the finding, the board, a diff, the pipeline and the XRs."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from xpviz.core.health.crossplane import is_paused
from xpviz.core.objects import names
from xpviz.core.tree import kubectl
from xpviz.features.compositions import queries
from xpviz.features.compositions.effects import MAX_MOVES, effects
from xpviz.features.compositions.logic.board import Board
from xpviz.features.compositions.logic.diff import compare
from xpviz.features.compositions.logic.pinning import pin_commands
from xpviz.features.compositions.logic.suspect import SuspectRevision, find_suspect
from xpviz.features.compositions.queries import get_rollout
from xpviz.features.compositions.views.board import board_context
from xpviz.features.compositions.views.diff import diff_context
from xpviz.features.compositions.views.pipeline import pipeline_context
from xpviz.features.compositions.views.xrs import XRRow, xr_table
from xpviz.features.history import queries as history
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.store.queries import own_kinds, resources
from xpviz.web.clusters import get_cluster
from xpviz.web.pages import page, paged

# The page is rendered again after each change, so it reads more moves only on request.
MOVES_PER_PAGE = 200
FIELDS_PER_PAGE = 12


def composition(request: HttpRequest, cluster: str, name: str) -> HttpResponse:
    row = get_cluster(cluster)
    rollout = get_rollout(row, name)
    board, finding = rollout.board, find_suspect(rollout.board)
    xr_rows = [XRRow(resolved, board) for resolved in board.xrs]
    xr_id = request.GET.get("xr", "")
    selected = next((e for e in xr_rows if str(e.resolved.xr.id) == xr_id), None) if xr_id else None
    old, new = _revisions_to_compare(request, board, finding, selected)
    manifests = {rev: queries.revision_manifest(row, rev) for rev in (old, new) if rev}
    missing = [rev for rev, manifest in manifests.items() if not manifest]
    context: dict[str, Any] = {
        "rollout": rollout,
        "board": board,
        "finding": finding,
        "cause": finding and queries.shared_cause(row, name, finding.suspect.name),
        "time_to_ready": history.times_to_ready(cluster, [name], by="composition").get(name),
        "revisions_incomplete": own_kinds.why_incomplete(row, names.REVISION),
        "old": old,
        "new": new,
        "missing_revisions": missing,
        "new_row": board.by_name.get(new),
        "asked_xr": xr_id,
        **board_context(request, row, board, (old, new)),
        **xr_table(request, xr_rows),
    }
    if old and new and not missing:
        context |= diff_context(request, compare(manifests[old], manifests[new]))
        if old != new:
            context |= _effects_context(request, row, name, old, new)
    if manifest := manifests.get(new) or resources.manifest(cluster, names.COMPOSITION.named(name)):
        context |= pipeline_context(row, manifest)
    if selected:
        context |= _selected_xr_context(row, board, selected)
    ongoing = "effects" in context and context["effects"].ongoing
    url_is_wrong = {request.GET.get("from"), request.GET.get("to")}.intersection(missing)
    return page(
        request,
        row,
        "compositions/composition.html",
        context,
        section="compositions",
        # Edits of composed resources touch only the timeline, so it is followed after a move.
        follow=[topics.COMPOSITIONS, *([topics.TIMELINE] if ongoing else [])],
        status=404 if url_is_wrong else 200,
    )


def _effects_context(
    request: HttpRequest, cluster: Cluster, composition: str, old: str, new: str
) -> dict[str, Any]:
    read_all = request.GET.get("effects") == "all"
    found = effects(cluster, composition, old, new, MAX_MOVES if read_all else MOVES_PER_PAGE)
    return {
        "effects": found,
        "field_page": paged(request, found.fields, FIELDS_PER_PAGE, "fields"),
        "all_effects": read_all,
        "opened": request.GET.getlist("open"),
    }


def _selected_xr_context(cluster: Cluster, board: Board, selected: XRRow) -> dict[str, Any]:
    xr = selected.resolved.xr
    if not (detail := queries.composite(cluster, xr.id)):
        return {}
    # Crossplane does not copy a change from a paused claim to its XR.
    paused = detail.claim and is_paused(resources.manifest(cluster.name, detail.claim) or {})
    return {
        "selected_xr": selected,
        "moves": [] if paused else pin_commands(xr, detail, board, cluster.kubectl_flags),
        "nested": xr.root not in (xr.id, detail.claim),
        "claim": detail.claim,
        "claim_paused": paused,
        "context_warning": "" if cluster.kubectl_flags else kubectl.UNNAMED,
    }


def _revisions_to_compare(
    request: HttpRequest, board: Board, finding: SuspectRevision | None, selected: XRRow | None
) -> tuple[str, str]:
    """The old and new revision of the diff.

    The URL comes first, then the selected XR's move, then the finding, then the latest change.
    """
    old, new = request.GET.get("from", ""), request.GET.get("to", "")
    latest = board.latest or next((row.revision for row in board.rows), None)
    if not (old or new):
        if selected and not selected.on_latest:
            old = selected.resolved.xr.revision
        elif finding and not selected:
            old, new = finding.baseline.name, finding.suspect.name
    new = new or (latest.name if latest else "")
    row = board.by_name.get(new)
    return old or (row.previous.name if row and row.previous else ""), new
