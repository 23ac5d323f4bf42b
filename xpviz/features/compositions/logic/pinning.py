"""The kubectl commands that pin or unpin an XR. xpviz shows them and never runs them."""

from dataclasses import dataclass

from xpviz.core.diagnosis import commands
from xpviz.core.graph.details import Composite
from xpviz.core.objects import names
from xpviz.core.tree.kubectl import in_cluster
from xpviz.features.compositions.logic.board import Board, RevisionRow
from xpviz.features.compositions.logic.revision import CompositionRevision
from xpviz.features.compositions.logic.selection import AUTOMATIC, MANUAL, XR


@dataclass(frozen=True, slots=True)
class PinCommand:
    title: str
    command: str
    caution: str = ""


def pin_commands(xr: XR, detail: Composite, board: Board, flags: str = "") -> list[PinCommand]:
    """`flags` are the kubectl flags that select the cluster."""
    offers: list[tuple[str, list[str], CompositionRevision]] = []
    latest, row = board.latest, board.by_name.get(xr.revision)
    selected = board.resolver.newest(xr.selector)
    if xr.policy != MANUAL and row and row.revision.live:
        title = f"Pin it to revision {row.revision.number}, where it is"
        offers.append((title, _pin(xr, detail, xr.revision), row.revision))
    if latest and latest.name != xr.revision:
        title = f"Move it to revision {latest.number} and pin it there"
        offers.append((title, _pin(xr, detail, latest.name), latest))
    elif row:
        for earlier in _earlier_revisions(board, row):
            title = f"Move it back to revision {earlier.number} and pin it there"
            offers.append((title, _pin(xr, detail, earlier.name), earlier))
    if xr.policy == MANUAL and selected:
        follows = "its selector" if xr.selector else "the latest"
        title = f"Unpin it: it follows {follows}, now revision {selected.number}"
        offers.append((title, [_patch(xr, detail, compositionUpdatePolicy=AUTOMATIC)], selected))
    if xr.selector and latest and selected is not latest:
        title = f"Drop its selector: it follows the latest, now revision {latest.number}"
        offers.append((title, _drop_selector(xr, detail), latest))
    return [
        PinCommand(title, in_cluster(" && ".join(steps), flags), _caution(board, target))
        for title, steps, target in offers
    ]


def _patch(xr: XR, detail: Composite, **fields: object) -> str:
    # A claim overwrites these fields on its XR, so a patch to the XR would not last.
    return commands.merge_patch(detail.claim or xr.id, detail.patch(**fields))


def _pin(xr: XR, detail: Composite, revision: str) -> list[str]:
    ref = {"name": revision}
    if detail.claim is None or revision == xr.revision:
        return [_patch(xr, detail, compositionUpdatePolicy=MANUAL, compositionRevisionRef=ref)]
    # While the XR's policy is Automatic, Crossplane copies the XR's revision over the claim's.
    policy = f"--for=jsonpath={{.spec.compositionUpdatePolicy}}={MANUAL}"
    return [
        _patch(xr, detail, compositionUpdatePolicy=MANUAL),
        commands.on(xr.id, "wait", policy, "--timeout=2m"),
        _patch(xr, detail, compositionRevisionRef=ref),
    ]


def _drop_selector(xr: XR, detail: Composite) -> list[str]:
    if detail.claim is None:
        return [
            _patch(xr, detail, compositionUpdatePolicy=AUTOMATIC, compositionRevisionSelector=None)
        ]
    # Crossplane copies the selector both ways, so the claim is paused while the two differ. An
    # empty selector matches every revision, and is not replaced by the XRD's default.
    selector = {"matchLabels": dict.fromkeys(xr.selector)}
    spec = {"compositionUpdatePolicy": AUTOMATIC, "compositionRevisionSelector": selector}
    paused = {"metadata": {"annotations": {names.PAUSED: "true"}}, "spec": spec}
    return [
        commands.merge_patch(detail.claim, commands.compact_json(paused)),
        commands.patch_spec(xr.id, **spec),
        commands.on(detail.claim, "annotate", f"{names.PAUSED}-"),
    ]


def _earlier_revisions(board: Board, row: RevisionRow) -> list[CompositionRevision]:
    """Revisions to move back to. Those that a rollback undid come last."""
    owner_uid, number = row.revision.owner_uid, row.revision.number
    older = (r.revision for r in board.rows if r.revision.number < number)
    before = next((r for r in older if r.owner_uid == owner_uid and not _undone_by(row, r)), None)
    # The previous revision may have been renumbered since. If it is now newer, it is not offered.
    previous = row.previous if row.previous and row.previous.number < number else None
    choices = [before] if before is previous else [before, previous]
    return [revision for revision in choices if revision and revision.live]


def _undone_by(row: RevisionRow, revision: CompositionRevision) -> bool:
    """Whether the rollback to `row` undid `revision`."""
    if not row.rollback or row.previous is None:
        return False
    left_at = max(row.earlier_numbers, default=row.previous.number - 1)
    return left_at < revision.number < row.revision.number


def _caution(board: Board, target: CompositionRevision) -> str:
    row = board.by_name[target.name]
    cautions = []
    if undoing := next((other for other in board.rows if _undone_by(other, target)), None):
        cautions.append(
            f"Revision {target.number} was rolled back: the Composition returned to an earlier "
            f"state, as revision {undoing.revision.number}."
        )
    if row.failing:
        cautions.append(f"XRs that fail on it now: {row.failing:,} of {len(row.xrs):,}.")
    return " ".join(cautions)
