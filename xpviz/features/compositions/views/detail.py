"""A Composition's page: the finding, the board, a diff, the pipeline and the XRs."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from xpviz.core.health.crossplane import is_paused
from xpviz.core.objects import names
from xpviz.core.tree import kubectl
from xpviz.features.compositions import queries as store
from xpviz.features.compositions.logic.board import Board
from xpviz.features.compositions.logic.diff import compare
from xpviz.features.compositions.logic.moves import moves_for
from xpviz.features.compositions.logic.suspect import SuspectRevision, find_suspect
from xpviz.features.compositions.queries import get_rollout
from xpviz.features.compositions.views.board import board_context
from xpviz.features.compositions.views.diff import diff_context
from xpviz.features.compositions.views.effects import effects_context
from xpviz.features.compositions.views.pipeline import pipeline_context
from xpviz.features.compositions.views.xrs import XRRow, xr_table
from xpviz.features.history import queries as history
from xpviz.store import topics
from xpviz.store.queries import own_kinds, resources
from xpviz.web.clusters import get_cluster
from xpviz.web.pages import page


def composition(request: HttpRequest, cluster: str, name: str) -> HttpResponse:
    row = get_cluster(cluster)
    rollout = get_rollout(row, name)
    board, finding = rollout.board, find_suspect(rollout.board)
    xr_rows = [XRRow(placed, board) for placed in board.xrs]
    xr_id = request.GET.get("xr", "")
    selected = next((e for e in xr_rows if str(e.placed.xr.id) == xr_id), None) if xr_id else None
    old, new = _compared(request, board, finding, selected)
    manifests = {rev: store.revision_manifest(row, rev) for rev in (old, new) if rev}
    missing = [rev for rev, manifest in manifests.items() if not manifest]
    context: dict[str, Any] = {
        "rollout": rollout,
        "board": board,
        "finding": finding,
        "cause": finding and store.shared_cause(row, name, finding.suspect.name),
        "time_to_ready": history.times_to_ready(cluster, [name], by="composition").get(name),
        "revisions_incomplete": own_kinds.lack(row, names.REVISION),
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
        context |= effects_context(request, row, name, old, new) if old != new else {}
    if manifest := manifests.get(new) or resources.manifest(cluster, names.COMPOSITION.named(name)):
        context |= pipeline_context(row, manifest)
    if selected and (detail := store.composite(row, selected.placed.xr.id)):
        # Crossplane does not copy a change from a paused claim to its XR.
        paused = detail.claim and is_paused(resources.manifest(cluster, detail.claim) or {})
        moves = [] if paused else moves_for(selected.placed.xr, detail, board, row.kubectl_flags)
        nested = selected.placed.xr.root not in (selected.placed.xr.id, detail.claim)
        context |= {"selected_xr": selected, "moves": moves, "nested": nested}
        context |= {"claim": detail.claim, "claim_paused": paused}
        context["context_warning"] = "" if row.kubectl_flags else kubectl.UNNAMED
    ongoing = "effects" in context and context["effects"].ongoing
    url_is_wrong = {request.GET.get("from"), request.GET.get("to")}.intersection(missing)
    return page(
        request,
        row,
        "compositions/composition.html",
        context,
        section="compositions",
        # Edits of composed resources change no XR, so they are followed while they are expected.
        follow=[topics.COMPOSITIONS, *([topics.TIMELINE] if ongoing else [])],
        status=404 if url_is_wrong else 200,
    )


def _compared(
    request: HttpRequest, board: Board, finding: SuspectRevision | None, selected: XRRow | None
) -> tuple[str, str]:
    """The old and new revision of the diff.

    The URL comes first, then the selected XR's move, then the finding, then the latest change.
    """
    old, new = request.GET.get("from", ""), request.GET.get("to", "")
    latest = board.latest or next((row.revision for row in board.rows), None)
    if not (old or new):
        if selected and not selected.on_latest:
            old = selected.placed.xr.revision
        elif finding and not selected:
            old, new = finding.baseline.name, finding.suspect.name
    new = new or (latest.name if latest else "")
    row = board.by_name.get(new)
    return old or (row.previous.name if row and row.previous else ""), new
