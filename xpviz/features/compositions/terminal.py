"""The text that `xpviz revisions` and `xpviz diff` print."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from xpviz.core.health import Health
from xpviz.core.objects.selectors import label_text
from xpviz.core.objects.words import counted, duration
from xpviz.features.compositions.logic.board import Board, XRGroup
from xpviz.features.compositions.logic.diff import Block, Diff, Part
from xpviz.features.compositions.logic.lines import Fold, Op, folded
from xpviz.features.compositions.logic.selection import ResolvedXR
from xpviz.features.compositions.logic.suspect import find_suspect
from xpviz.features.compositions.logic.wording import (
    SECRET_CHANGED,
    SIGNS,
    STANDINGS,
    block_title,
    collapse_unchanged,
    part_facts,
    part_title,
    previous_title,
    row_notes,
    standing_sentence,
    unlisted_title,
)
from xpviz.render.labels import MARKS
from xpviz.render.printout import Output

_LISTED_XRS = 20
_STYLES = {Op.SAME: "", Op.REMOVED: "red", Op.ADDED: "green"}


def board_output(board: Board, now: float, format: str, program: str) -> Output:
    if format != "json":
        return _board_lines(board, now, program)
    from xpviz.features.compositions.schemas import Revisions

    return Revisions.of_board(board).document()


def diff_output(diff: Diff, format: str) -> Output:
    if format != "json":
        return diff_lines(diff)
    from xpviz.features.compositions.schemas import RevisionDiff

    return RevisionDiff.of(diff).document()


def _board_lines(board: Board, now: float, program: str) -> Iterator[Text]:
    totals = f"{counted(len(board.rows), 'revision')}, {counted(len(board.xrs), 'XR')}"
    yield Text.assemble((board.composition, "bold"), f": {totals}")
    if board.gap:
        yield Text(f"XRs may be left out. {board.gap}", "yellow")
    if finding := find_suspect(board):
        yield Text(finding.summary, "bold red")
        names = f"{finding.baseline.name} {finding.suspect.name}"
        yield Text(f"See what changed: {program} diff {names}")
    table = [["REVISION", "NAME", "AGE", "REPLACED", "LABELS", "XRS", "HEALTH", "NOTES"]]
    for row in board.rows:
        revision = row.revision
        notes = [
            "Latest" if row.latest else "Unused" if revision.name in board.unused else "",
            *row_notes(row, now),
            *(f"{c.type}={c.status}: {c.words}" for c in revision.conditions if not c.true),
        ]
        age = duration(now - revision.created) if revision.created else ""
        cells = [str(revision.number), revision.name, age, previous_title(row)]
        cells.append(label_text(revision.own_labels))
        table.append([*cells, *_group_cells(row, notes)])
    for name, group in board.unlisted.items():
        table.append(["", name, "", "", "", *_group_cells(group, [unlisted_title(name, group)])])
    if len(table) > 1:
        yield Text()
        yield from _aligned(table)
    notable = [p for p in board.xrs if p.standing.behind or p.xr.health is not Health.HEALTHY]
    if notable:
        yield Text()
        shown = (_xr_cells(board, resolved) for resolved in notable[:_LISTED_XRS])
        yield from _aligned([["NEEDS ATTENTION", "HEALTH", "REVISION", "STANDING"], *shown])
    if len(notable) > _LISTED_XRS:
        yield Text(f"… and {len(notable) - _LISTED_XRS:,} more; -o json lists every XR", "dim")


def _group_cells(group: XRGroup, notes: list[str]) -> list[str]:
    healths = ", ".join(f"{count:,} {health}" for health, count in group.healths.items())
    standings = ", ".join(f"{count:,} {STANDINGS[s]}" for s, count in group.standings.items())
    return [f"{len(group.xrs):,}", healths, " · ".join(filter(None, [*notes, standings]))]


def _xr_cells(board: Board, resolved: ResolvedXR) -> list[str]:
    xr, row = resolved.xr, board.by_name.get(resolved.xr.revision)
    revision = str(row.revision.number) if row else xr.revision
    return [str(xr.id), f"{MARKS[xr.health]} {xr.health}", revision, standing_sentence(resolved)]


def _aligned(table: list[list[str]]) -> Iterator[Text]:
    rows = [[" ".join(cell.split()) or "-" for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        line = Text("  ".join(cells).rstrip(), "bold" if row is rows[0] else "")
        line.highlight_regex(r"(?:\d[\d,]*|✕) failing", "red")
        yield line


def diff_lines(diff: Diff) -> Iterator[Text]:
    for sign, revision in (("---", diff.old), ("+++", diff.new)):
        yield Text(f"{sign} {revision.name} (revision {revision.number})", "bold")
    yield Text(diff.summary)
    if diff.note:
        yield Text(diff.note)
    if diff.changes:
        yield from _parts_lines(diff.parts, "")


def _parts_lines(parts: Sequence[Part], prefix: str) -> Iterator[Text]:
    for part in collapse_unchanged(parts):
        yield Text()
        if isinstance(part, str):
            yield Text(f"⋯ {part}", "dim")
            continue
        title = prefix + ("step " if part.kind == "step" else "") + part_title(part)
        facts = "".join(f" · {fact}" for fact in part_facts(part))
        yield Text.assemble((title, "bold"), f": {part.change}{facts}")
        for block in part.blocks:
            yield from _block_lines(block)
        yield from _parts_lines(part.parts, f"{title} / ")


def _block_lines(block: Block) -> Iterator[Text]:
    if title := block_title(block):
        yield Text(f"@@ {title}", "cyan")
    if block.secret_changed:
        yield Text(f"! {SECRET_CHANGED}", "yellow")
    for item in folded(block.lines):
        if isinstance(item, Fold):
            yield Text(f"  ⋯ {counted(item.count, 'unchanged line')}", "dim")
        else:
            spans = ((span.text, "reverse" if span.changed else "") for span in item.spans)
            yield Text.assemble(f"{SIGNS[item.op]} ", *spans, style=_STYLES[item.op])
